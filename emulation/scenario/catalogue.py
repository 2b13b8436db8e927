"""A catalogue of observed flows, from a table of dates, volumes and bearings."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.design_table import Conventions, is_heading_of, read_input
from emulation.ensemble.familiar import DIRECTION, VOLUME, about_input
from emulation.ensemble.readers import columns
from emulation.ensemble.readers.dates import Dates, Order
from emulation.ensemble.readers.tables import Table
from emulation.errors import InputError

# In order of preference.
_DATES = (
    r"date|date_?time|(?:start|onset|event|flow|eruption)_?date|date_[a-z_]+",
    "time|timestamp|onset|start|when",
    "(?:decimal_)?year",
)
_POINTS = (
    "n", "nne", "ne", "ene", "e", "ese", "se", "sse",
    "s", "ssw", "sw", "wsw", "w", "wnw", "nw", "nnw",
)  # fmt: skip
_AS_STATED = Conventions()
_UNKNOWN = re.compile(r"[-–?]*|n/?a|nan|none|null|unknown", re.IGNORECASE)


def _compass_point(text: str) -> float:
    """Such as NE or north-east; NaN for anything else."""
    letters = re.sub(r"orth|outh|ast|est|[- ]", "", text.casefold())
    return 22.5 * _POINTS.index(letters) if letters in _POINTS else np.nan


def _bearings(table: Table, column: int, conventions: Conventions) -> Array:
    texts = table.text(column)
    found = np.array(list(map(_compass_point, texts)))
    in_figures = np.isnan(found) & [not _UNKNOWN.fullmatch(text) for text in texts]
    if in_figures.any():
        rows = table.select(in_figures.tolist())
        found[in_figures] = read_input(rows, column, DIRECTION, conventions)[0]
    return found


def _volumes(table: Table, column: int, conventions: Conventions) -> Array:
    volumes = read_input(table, column, VOLUME, conventions)[0]
    least, most = about_input(VOLUME).limits
    possible = (volumes > least) & (volumes < most)
    if not possible.all():
        row = int(possible.argmin())
        raise InputError(
            f"{table.name}, line {table.lines[row]}: a volume must be above {least:g} and below "
            f"{most:g} m³; got {volumes[row]:g}."
        )
    return volumes


def _dates(table: Table) -> tuple[Table, int]:
    """The column of dates. Columns of year, month and day are joined into one more."""
    found = [*columns.named(table.header, pattern)[:1] for pattern in _DATES]
    parts = [columns.named(table.header, name) for name in ("year", "month", "day")]
    if parts[0] and parts[1] and not columns.named(table.header, _DATES[0]):
        rows = [[*row, " ".join(row[at[0]] for at in parts if at)] for row in table.rows]
        return replace(table, header=[*table.header, "date"], rows=rows), len(table.header)
    if not found:
        raise InputError(f"{table.name} has no column named date.")
    return table, found[0]


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Flows in order of `time`, in years. Volumes are in m³; an unknown bearing is NaN.

    `dates` is how its file wrote them.
    """

    name: str
    time: Array
    volume: Array
    bearing: Array
    dates: Dates = field(default_factory=Dates)

    @classmethod
    def of(
        cls,
        time: ArrayLike,
        volume: ArrayLike,
        bearing: ArrayLike = np.nan,
        name: str = "catalogue",
    ) -> Catalogue:
        """From values in any order."""
        given = np.array(np.broadcast_arrays(time, volume, bearing), float)
        if not (np.isfinite(given[:2]).all() and (given[1] > 0).all()):
            raise InputError("Every flow needs a time, and a volume above zero.")
        when, size, toward = given[:, np.argsort(given[0], kind="stable")]
        return cls(name, when, size, toward % 360)

    @classmethod
    def read(
        cls,
        content: bytes,
        name: str,
        conventions: Conventions = _AS_STATED,
        order: Order | None = None,
    ) -> Catalogue:
        """`order` is that of dates such as 03/04/1997, where the table does not prove it."""
        is_volume = partial(is_heading_of, VOLUME)
        table = Table.read(content, name, is_volume, conventions.encoding)
        if table is None or (volume := table.find(is_volume)) is None:
            raise InputError(f"{name} has no header with columns named date and volume.")
        bearing = table.find(partial(is_heading_of, DIRECTION))
        dated, date = _dates(table)
        dates = Dates.of(dated.text(date), order)
        found = cls.of(
            [span.middle for span in dated.parsed(date, dates.read)],
            _volumes(table, volume, conventions),
            np.nan if bearing is None else _bearings(table, bearing, conventions),
            name,
        )
        return replace(found, dates=dates)

    @classmethod
    def open(
        cls,
        path: files.PathLike,
        conventions: Conventions = _AS_STATED,
        order: Order | None = None,
    ) -> Catalogue:
        """`read`, from a file."""
        return cls.read(files.read_bytes(path), str(path), conventions, order)
