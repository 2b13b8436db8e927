"""Reading a design table: which run had which inputs, in which units."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from emulation import files
from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import DIRECTION, FRICTION, VOLUME, about_input, names_an_id
from emulation.ensemble.readers import titan2d
from emulation.ensemble.readers.input_units import (
    BEARING,
    FROM_EAST,
    as_bearings,
    in_own_unit,
    stated_convention,
)
from emulation.ensemble.readers.tables import Table, normalise
from emulation.errors import InputError
from emulation.keywords import Keyword
from emulation.words import some

RUN = "run"
NAMED_COLUMN = Keyword("columns", {"NAME": "COLUMN"})
_BEARINGS = ("bearing", "azimuth", "direction_bearing", "initial_bearing", "initial_azimuth")
_LOGARITHM = re.compile(r"^(?:log_?10|log|ln)_?|_(?:log_?10|log|ln)(?=_|$)")
# A column with fewer different values than this share of its rows is no id, even a faulty one.
_MOSTLY_DISTINCT = 0.8


def _frictions(*kinds: str) -> list[str]:
    words = ("friction", "friction_angle", "frict", "fric", "frictang")
    return [f"{kind}{gap}{word}" for kind in kinds for gap in ("_", "") for word in words]


ALIASES: dict[str, tuple[str, ...]] = {
    VOLUME: ("volume", "vol", "v", "flow_volume", "pile_volume"),
    DIRECTION: (
        *_BEARINGS, "direction", "dir", "angle", "theta", "orientation", "initial_angle",
        "initiation_angle", "initial_direction", "initiation_direction", "direction_angle",
        "flow_direction",
    ),
    FRICTION: ("friction", "friction_angle", "phi_bed", *_frictions("basal", "bed")),
    "internal_friction": ("phi_int", *_frictions("internal", "int")),
    "vent_x": ("vent_x", "ventx", "x_vent", "vent_easting", "easting", "utm_e", "utme", "x"),
    "vent_y": ("vent_y", "venty", "y_vent", "vent_northing", "northing", "utm_n", "utmn", "y"),
}  # fmt: skip


@dataclass(frozen=True)
class Conventions:
    """What a table cannot say for itself. `columns` maps an input, or "run", to its column."""

    angles: str | None = None
    volume_unit: str | None = None
    angle_unit: str | None = None
    friction_unit: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None

    def unit_of(self, name: str) -> tuple[str, str]:
        """The unit that is given for an input, if any, and how to give one."""
        familiar = about_input(name)
        if familiar.unit == "m3":
            keyword = Keyword("volume_unit", ("m3", "log10", "million-m3", "km3"))
        elif familiar.compass:
            keyword = Keyword("angle_unit", ("degrees", "radians"))
        elif familiar.unit == "degree":
            keyword = Keyword("friction_unit", ("degrees", "radians", "coefficient"))
        else:
            return "", f"Put it in {familiar.unit}."
        return getattr(self, keyword.name) or "", f"Give {keyword}."


@dataclass(frozen=True)
class IdColumn:
    """A column that could hold the runs' ids. A `familiar` one says so in its heading."""

    heading: str
    values: list[str]
    familiar: bool

    @property
    def numeric(self) -> bool:
        """Whether its values are whole numbers."""
        return all(value.isdecimal() for value in self.values if value)


@dataclass(frozen=True)
class DesignTable:
    """`id_columns` are all that could hold ids, and `unused` those that vary but are no input."""

    source: Table
    design: Design
    id_columns: list[IdColumn]
    unused: list[str]
    notes: list[str]

    def check_ids(self, column: IdColumn) -> None:
        """Refuse an id that is empty or repeated."""
        seen = set()
        for line, each in zip(self.source.lines, column.values, strict=True):
            if not each or each in seen:
                fault = "repeated" if each else "empty"
                raise InputError(
                    f"{self.source.name}, line {line}: the run id {each!r} is {fault}."
                )
            seen.add(each)

    def labels(self) -> Array:
        """The runs' ids, or else their positions, where there are no results to pair them with."""
        for column in self.id_columns:
            if column.familiar or not column.heading:
                self.check_ids(column)
                return run_labels(column.values)
        return np.arange(len(self.design))


def run_labels(ids: list[str]) -> Array:
    """Ids as integers if they all are, or else as text."""
    return np.array([int(run) for run in ids] if all(run.isdecimal() for run in ids) else ids)


def canonical(name: str) -> str:
    """An input's own name, given any of its usual ones."""
    if name in ("id", "run_id", "sim", "sample", "case"):
        return RUN
    return next((key for key, aliases in ALIASES.items() if name in aliases), name)


def canonically_named[Value](given: Mapping[str, Value]) -> dict[str, Value]:
    """Under the inputs' own names. Two names for one input are refused."""
    names = [canonical(name) for name in given]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{twice[0]} is given twice, under two names. Keep one.")
    return dict(zip(names, given.values(), strict=True))


def _heading_parts(heading: str, name: str) -> tuple[str, str]:
    """A heading without the unit that ends it, as in "volume_km3", and that unit."""
    text = stated_convention(normalise(heading))[1]
    words = (_LOGARITHM.sub("", text) if name == VOLUME else text).split("_")
    for cut in range(1, len(words)):
        unit = " ".join(words[cut:]).removeprefix("in ")
        if units.factor(unit, about_input(name).unit):
            return "_".join(words[:cut]), unit
    return "_".join(words), ""


def is_heading_of(name: str, heading: str) -> bool:
    """Whether a heading is one of those that the familiar input `name` usually has."""
    return _heading_parts(heading, name)[0] in ALIASES[name]


def _stated_unit(table: Table, column: int, name: str, conventions: Conventions) -> str:
    """An option overrides the heading's unit, but the logarithm and the unit are told apart."""
    heading = table.header[column]
    option, remedy = conventions.unit_of(name)
    bracket = stated_convention(table.unit(column))[1]
    mention = _LOGARITHM.search(normalise(heading)) or _LOGARITHM.search(normalise(bracket))
    logarithm = mention[0].replace("_", "") if mention else ""
    unit = re.sub(r"(?i)^(log_?[1₁][0₀]|log|ln)[\s_,]*", "", bracket)
    unit = unit or _heading_parts(heading, name)[1]
    if option == "log10":
        logarithm = option
    elif option:
        unit = option
    if logarithm == "log":
        raise InputError(f"{table.name}: {heading!r} does not say its base. {remedy}")
    return f"{logarithm} {unit}".strip()


def _bearings(values: Array, heading: str, source: str, angles: str | None) -> tuple[Array, str]:
    stated = stated_convention(heading)[0]
    if stated is None and _heading_parts(heading, DIRECTION)[0] in _BEARINGS:
        stated = BEARING
    if stated and angles and stated != angles:
        raise InputError(
            f"{source}: {heading!r} says {stated}, but {Keyword('angles')} says {angles}."
        )
    if (stated or angles) == BEARING:
        return values % 360, "bearings from grid north"
    if (stated or angles) == FROM_EAST:
        return as_bearings(values), "counter-clockwise from east, now bearings from grid north"
    raise InputError(
        f"{source}: {heading!r} could be a compass bearing or an angle counter-clockwise from "
        f"east. Give {Keyword('angles', BEARING)} or {Keyword('angles', FROM_EAST)}."
    )


def read_input(table: Table, column: int, name: str, conventions: Conventions) -> tuple[Array, str]:
    """A column's values, in a familiar input's own unit; and how the table gave them."""
    heading = table.header[column]
    familiar = about_input(name)
    values = table.numbers(column, small=familiar.unit == "degree")
    if not familiar.unit:
        return values, units.tidy(table.unit(column))
    unit = _stated_unit(table, column, name, conventions)
    label = f"{table.name}: {heading!r}"
    remedy = conventions.unit_of(name)[1]
    values = in_own_unit(name, values, unit, label, remedy)
    if name != DIRECTION:
        return values, unit or familiar.unit
    values, turned = _bearings(values, heading, table.name, conventions.angles)
    return values, f"{unit or familiar.unit}, {turned}"


def _columns(table: Table, named: Mapping[str, str], optional: Collection[str]) -> dict[str, int]:
    def headed(heading: str) -> int | None:
        exact = [i for i, cell in enumerate(table.header) if cell == heading]
        return exact[0] if exact else table.find(lambda cell: normalise(cell) == normalise(heading))

    columns = {name: found for name in optional if (found := headed(name)) is not None}
    for name, heading in canonically_named(named).items():
        if not re.fullmatch(r"\w[^/\x00-\x1f\x7f]{0,39}", name):  # What netCDF allows.
            raise InputError(
                f"{name!r} cannot name an input: start with a letter, and use at most 40 "
                "characters and no /."
            )
        if (column := headed(heading)) is None:
            raise InputError(
                f"{table.name} has no column {heading!r}; it has {some(table.header, 30)}."
            )
        columns[name] = column
    taken = {table.header[column] for column in columns.values()}
    for name in [name for name in ALIASES if name not in columns]:
        column = table.find(lambda cell, n=name: cell not in taken and is_heading_of(n, cell))
        if column is not None:
            columns[name] = column
    if not columns.keys() - {RUN}:
        raise InputError(f"{table.name} has no input that is known. Give {NAMED_COLUMN}.")
    return columns


def _id_column(table: Table, column: int, *, named: bool) -> IdColumn | None:
    """None if its values are measurements, or mostly repeat."""
    heading = table.header[column]
    values = table.text(column)
    familiar = named or names_an_id(normalise(heading))
    given = [value for value in values if value]
    whole = {each: re.fullmatch(r"(\d{1,15})(?:[.,]0{1,2})?", each) for each in given}
    if all(whole.values()):  # Among hashes, one that is all digits keeps its leading zeros.
        values = [str(int(number[1])) if (number := whole.get(each)) else "" for each in values]
    elif not named and all(re.fullmatch(r"[-+−]?[\d.,]+([eE][-+]?\d+)?", each) for each in given):
        return None
    distinct = len(set(given)) >= _MOSTLY_DISTINCT * len(values)
    return IdColumn(heading, values, familiar) if distinct or named or heading == RUN else None


def _read_table(path: files.PathLike, conventions: Conventions, known: Collection[str]) -> Table:
    content = files.read_bytes(path)
    name = str(path)
    if titan2d.LIST_OPENING.search(content[:120].replace(b"\0", b"")):
        return titan2d.input_list(files.decode(content, name, conventions.encoding), name)
    wanted = {normalise(heading) for heading in (*conventions.columns.values(), *known)}

    def expected(cell: str) -> bool:
        return normalise(cell) in wanted or any(is_heading_of(each, cell) for each in ALIASES)

    table = Table.read(content, name, expected, conventions.encoding)
    if table is None:
        example = next(iter(conventions.columns.values()), VOLUME)
        raise InputError(
            f"{name} has no header with a column named {example}, or the like. "
            f"Name its inputs with {NAMED_COLUMN}."
        )
    return table


def read_design(
    path: files.PathLike, conventions: Conventions, known: Collection[str] = ()
) -> DesignTable:
    """Inputs that are `known` by an unfamiliar name are read too, if the table has them."""
    table = _read_table(path, conventions, known)
    if titan2d.is_input_list(table):
        conventions = replace(conventions, angles=conventions.angles or FROM_EAST)
    columns = _columns(table, conventions.columns, [n for n in known if n not in ALIASES])
    others = [i for i in range(len(table.header)) if i not in columns.values()]
    run = columns.pop(RUN, None)
    ids = [_id_column(table, i, named=i == run) for i in (others if run is None else [run])]
    values: dict[str, Any] = {}
    own_units = {}
    notes = []
    for name, column in columns.items():
        values[name], unit = read_input(table, column, name, conventions)
        if unit and not about_input(name).unit:
            own_units[name] = unit
        in_unit = f" ({unit})" if unit else ""
        notes.append(f"{name} is the column {table.header[column]!r}{in_unit}.")
    try:
        design = Design(values, units=own_units)
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from error
    unused = [table.header[i] for i in others if table.header[i] and len(set(table.text(i))) > 1]
    return DesignTable(table, design, [each for each in ids if each], unused, notes)
