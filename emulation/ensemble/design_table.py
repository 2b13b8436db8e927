"""Reading a design table: which run had which inputs, in which units."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import DIRECTION, FRICTION, VOLUME, about_input
from emulation.ensemble.tables import Table, normalise
from emulation.ensemble.units import tidy
from emulation.errors import InputError
from emulation.words import some

RUN = "run"
_BEARINGS = ("bearing", "azimuth", "direction_bearing", "initial_bearing", "initial_azimuth")
_LOG10 = (
    "log10_volume",
    "log10volume",
    "volume_log10",
    "log10_v",
    "log10v",
    "log10_vol",
    "log_10_volume",
)


def _frictions(*kinds: str) -> list[str]:
    words = ("friction", "friction_angle", "frict", "fric")
    return [f"{kind}{gap}{word}" for kind in kinds for gap in ("_", "") for word in words]


ALIASES: dict[str, tuple[str, ...]] = {
    RUN: (
        "run", "id", "run_id", "runid", "run_no", "run_number", "sim", "simulation", "sample",
        "case", "index",
    ),
    VOLUME: (
        "volume", "vol", "v", "flow_volume", "pile_volume", "log_volume", "logvolume", "log_v",
        "logv", *_LOG10,
    ),
    DIRECTION: (
        *_BEARINGS, "direction", "dir", "angle", "theta", "orientation", "initial_angle",
        "initiation_angle", "initial_direction", "initiation_direction", "direction_angle",
        "flow_direction",
    ),
    FRICTION: ("friction", "friction_angle", "phi_bed", *_frictions("basal", "bed")),
    "internal_friction": ("phi_int", *_frictions("internal", "int")),
    "vent_x": ("vent_x", "ventx", "x_vent", "vent_easting", "easting", "utm_e", "x"),
    "vent_y": ("vent_y", "venty", "y_vent", "vent_northing", "northing", "utm_n", "y"),
}  # fmt: skip

_VOLUME_UNITS: dict[str, Callable[[Array], Array]] = {
    "m3": np.positive,
    "log10": lambda value: 10.0 ** np.minimum(value, 300),
    "million-m3": lambda value: value * 1e6,
    "km3": lambda value: value * 1e9,
}
_ANGLE_UNITS: dict[str, Callable[[Array], Array]] = {"degrees": np.positive, "radians": np.degrees}
_FRICTION_UNITS = _ANGLE_UNITS | {"coefficient": lambda value: np.degrees(np.arctan(value))}
_SPELLINGS = {
    "m3": "m3", "km3": "km3", "mm3": "million-m3", "106m3": "million-m3", "1e6m3": "million-m3",
    "millionm3": "million-m3", "log10": "log10", "log10m3": "log10", "deg": "degrees",
    "degree": "degrees", "degrees": "degrees", "rad": "radians", "radian": "radians",
    "radians": "radians",
}  # fmt: skip
_SUFFIXES = ("m3", "m³", "km3", "deg", "degrees", "rad", "radians", "m")


@dataclass(frozen=True)
class Conventions:
    """What a table cannot say for itself. `columns` maps an input, or "run", to its column."""

    angles: str | None = None
    volume_unit: str | None = None
    angle_unit: str | None = None
    friction_unit: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class DesignTable:
    """`ids` is None where the table has none. `notes` say how it was understood."""

    ids: list[str] | None
    design: Design
    notes: list[str]

    def labels(self) -> Array:
        return run_labels(self.ids) if self.ids else np.arange(len(self.design))


def run_labels(ids: list[str]) -> Array:
    return np.array([int(run) for run in ids] if all(run.isdecimal() for run in ids) else ids)


def _spellings(names: tuple[str, ...]) -> list[str]:
    return [*names, *(f"{name}_{suffix}" for name in names for suffix in _SUFFIXES)]


def _stated_unit(table: Table, column: int, option: str, known: Mapping[str, object]) -> str | None:
    name, bracket = normalise(table.header[column]), table.unit(column)
    text = re.sub(r"[\W_]", "", bracket.casefold().translate(str.maketrans("³⁶", "36")))
    if "log10" in name.replace("_", ""):
        return "log10"
    if "log" in name:
        raise InputError(
            f"{table.name}: {table.header[column]!r} does not say its base. Give {option} log10."
        )
    unit = _SPELLINGS.get(text or name.rpartition("_")[2].replace("³", "3"))
    if (text or unit) and unit not in known:
        raise InputError(
            f"{table.name}: the unit of {table.header[column]!r} is not known. Give {option}."
        )
    return unit


def _converted(table: Table, column: int, name: str, conventions: Conventions) -> tuple[Array, str]:
    """In m³ or degrees. Values that look like another unit are refused unless theirs is stated."""
    values = table.numbers(column)
    if about_input(name).unit not in ("m3", "degree"):
        return values, ""
    if name == VOLUME:
        option, unit, units = "--volume-unit", conventions.volume_unit, _VOLUME_UNITS
        doubtful = np.median(values) < 1000 and "is too small to be m³: it may be log₁₀ or millions"
    elif name == DIRECTION:
        option, unit, units = "--angle-unit", conventions.angle_unit, _ANGLE_UNITS
        doubtful = (
            np.abs(values).max() < 6.3
            and np.ptp(values % 1) > 0
            and "is within 2π: it may be radians"
        )
    else:
        option, unit, units = "--friction-unit", conventions.friction_unit, _FRICTION_UNITS
        doubtful = (
            values.max() < 1.6 and "is too small to be degrees: it may be radians or a coefficient"
        )
    unit = unit or _stated_unit(table, column, option, units)
    if unit is None and doubtful:
        raise InputError(
            f"{table.name}: {table.header[column]!r} {doubtful}. Give {option} {'|'.join(units)}."
        )
    unit = unit or next(iter(units))
    if unit not in units:
        raise InputError(f"{option} must be {' or '.join(units)}; got {unit!r}.")
    return units[unit](values), unit


def _bearings(values: Array, header: str, source: str, angles: str | None) -> tuple[Array, str]:
    speaks = normalise(header) in _spellings(_BEARINGS)
    if angles not in ("bearing", "ccw-from-east") and not (speaks and angles is None):
        raise InputError(
            f"{source}: "
            f"{header!r} could be a compass bearing or an angle counter-clockwise from east. "
            "Give --angles bearing or --angles ccw-from-east."
        )
    if angles != "ccw-from-east":
        return values % 360, "compass bearings"
    if speaks:
        raise InputError(
            f"{source}: {header!r} is a compass bearing, but --angles says ccw-from-east."
        )
    return ((90 - values) % 360).round(
        10
    ) % 360, "counter-clockwise from east, turned into bearings"


def _workflow_table(text: str, name: str) -> Table:
    """The TITAN2D workflow's uncertain_input_list.txt, which has counts in place of a header."""
    numbered = [(i, line.replace(",", " ").split()) for i, line in enumerate(text.splitlines(), 1)][
        1:
    ]
    lines, rows = zip(
        *[(i, row) for i, row in numbered if row and not row[0].startswith("%")] or [(0, [])],
        strict=True,
    )
    body = list(rows[2:])
    if [row[:1] for row in rows[:2]] != [["4"], [str(len(body))]] or any(
        len(row) != 4 for row in body
    ):
        raise InputError(
            f"{name} should give 4 inputs, the number of runs, then that many rows of 4 values."
        )
    header = ["log10 volume", "direction (degrees)", "bed friction", "internal friction"]
    return Table(name, header, body, list(lines[2:]), " ")


def _columns(table: Table, named: Mapping[str, str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for name, header in named.items():
        if not re.fullmatch(r"\w[^/\x00-\x1f\x7f]{0,39}", name):  # What netCDF allows.
            raise InputError(
                f"{name!r} cannot name an input: start with a letter, and use at most 40 "
                "characters and no /."
            )
        exact = [i for i, cell in enumerate(table.header) if cell == header]
        column = exact[0] if exact else table.find([normalise(header)])
        if column is None:
            raise InputError(
                f"{table.name} has no column {header!r}; it has {some(table.header, 30)}."
            )
        columns[canonical(name)] = column
    for name, aliases in ALIASES.items():
        free = set(_spellings(aliases)) - {normalise(table.header[i]) for i in columns.values()}
        if name not in columns and (column := table.find(free)) is not None:
            columns[name] = column
    if (
        RUN not in columns and not table.header[0] and any(table.text(0))
    ):  # R's and pandas' row names
        columns[RUN] = 0
    if not columns.keys() - {RUN}:
        raise InputError(f"{table.name} has no input that is known. Give --column NAME=COLUMN.")
    return columns


def canonical(name: str) -> str:
    """An input's own name, given any of its usual ones."""
    return next((key for key, aliases in ALIASES.items() if name in aliases), name)


def read_design(path: files.PathLike, conventions: Conventions) -> DesignTable:
    content, name, angles = files.read_bytes(path), str(path), conventions.angles
    if b"additional file format lines" in content[:60]:
        table, angles = (
            _workflow_table(files.decode(content, name), name),
            angles or "ccw-from-east",
        )
    else:
        wanted = [normalise(header) for header in conventions.columns.values()]
        usual = [_spellings(aliases) for key, aliases in ALIASES.items() if key != RUN]
        table = Table.read(content, name, [*wanted, *chain(*usual)])
    columns = _columns(table, conventions.columns)
    values, notes = {}, []
    unused = [
        repr(cell)
        for i, cell in enumerate(table.header)
        if cell and i not in columns.values() and len(set(table.text(i))) > 1
    ]
    ids = table.text(columns.pop(RUN)) if RUN in columns else None
    for key, column in columns.items():
        values[key], unit = _converted(table, column, key, conventions)
        if key == DIRECTION:
            values[key], turned = _bearings(values[key], table.header[column], name, angles)
            unit = f"{unit}, {turned}"
        notes.append(
            f"{key} is the column {table.header[column]!r}" + (f" ({unit})." if unit else ".")
        )
    if unused:
        notes.append(
            f"Not used, though they vary: {some(unused)}. "
            "To emulate one, give --column NAME=COLUMN."
        )
    if ids is not None:
        whole = [re.fullmatch(r"(\d{1,15})(?:[.,]0{1,2})?", each) for each in ids]
        if all(whole):  # Among hashes, one that is all digits keeps its leading zeros.
            ids = [str(int(number[1])) for number in whole if number]
        seen = set()
        for line, each in zip(table.lines, ids, strict=True):
            if not each or each in seen:
                raise InputError(
                    f"{name}, line {line}: "
                    f"the run id {each!r} is {'repeated' if each else 'empty'}."
                )
            seen.add(each)
    stated = {key: tidy(table.unit(column)) for key, column in columns.items()}
    units = {key: unit for key, unit in stated.items() if unit and not about_input(key).unit}
    try:
        return DesignTable(ids, Design(values, units=units), notes)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
