"""Tables of places."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.readers.columns import NAMES, PEOPLE_HEADING, named, tidy_name
from emulation.ensemble.readers.coordinates import degrees, parse_point, project
from emulation.ensemble.readers.tables import Table, normalise
from emulation.errors import InputError
from emulation.words import some

MAX_PLACES = 500
LABEL_ONLY = "a label only: its position is too rough"

_AFTER = r"(?:_(?:deg(?:rees)?|dd|dms|wgs_?84|[nsew]|north|south|east|west))*"
_LATITUDE = rf"(?:decimal_?)?lat(?:itude?)?{_AFTER}|deg(?:rees)?_(?:[ns]|north|south)"
_LONGITUDE = rf"(?:decimal_?)?(?:lon(?:g(?:itude?)?)?|lng){_AFTER}|deg(?:rees)?_(?:[ew]|east|west)"
_X = r"(?:utm_?)?(?:x|e|east|easting)(?:_utm)?(?:_k?m|_ft)?"
_Y = r"(?:utm_?)?(?:y|n|north|northing)(?:_utm)?(?:_k?m|_ft)?"
_BOTH = r"coord(?:inate)?s?|position|lat(?:itude)?_?lon(?:g(?:itude)?)?"


def _no_position(name: str) -> InputError:
    return InputError(f"{name} needs columns latitude and longitude, or x and y.")


def _plain(heading: str) -> str:
    return normalise(re.sub(r"^\W*[°º]", "deg ", heading))


def _find(table: Table, pattern: str) -> int | None:
    return table.find(lambda heading: bool(re.fullmatch(pattern, _plain(heading))))


def _angles(table: Table, column: int, letters: str) -> Array:
    """Under a heading such as "Longitude (°W)", a value with no letter of its own is west."""
    words = re.findall(r"[^\W\d_º]+", table.header[column].upper())
    marks = [word[0] for word in words if word in ("N", "S", "E", "W", "SOUTH", "WEST")]
    unmarked = marks[0] if len(marks) == 1 else ""
    return np.array(table.parsed(column, partial(degrees, letters=letters, unmarked=unmarked)))


def _metres(table: Table, column: int) -> Array:
    stated = table.unit(column) or _plain(table.header[column]).rpartition("_")[2]
    unit = stated if units.is_unit(stated) else ""
    return units.converted(table.numbers(column), unit, "m", f"{table.name}: its position")


def _position_columns(table: Table, grid: Grid) -> tuple[str, list[int]]:
    forms = {"degrees": (_LONGITUDE, _LATITUDE), "metres": (_X, _Y), "text": (_BOTH,)}
    for form in forms if grid.crs else ("metres", "text", "degrees"):
        columns = [found for each in forms[form] if (found := _find(table, each)) is not None]
        if len(columns) == len(forms[form]):
            return form, columns
    raise _no_position(table.name)


def _positions(table: Table, grid: Grid, form: str, columns: list[int]) -> Sequence[Array]:
    if form == "text":
        return list(np.transpose(table.parsed(columns[0], partial(parse_point, grid))))
    if form == "degrees":
        longitude = _angles(table, columns[0], "EW")
        latitude = _angles(table, columns[1], "NS")
        return project(grid, longitude, latitude, table.name)
    x, y = (_metres(table, column) for column in columns)
    if grid.crs and max(np.abs(x).max(), np.abs(y).max()) <= 360:
        raise InputError(
            f"{table.name}: x and y look like degrees. Name them longitude and latitude."
        )
    return x, y


def _names(table: Table, taken: list[int]) -> list[str]:
    """Failing a heading that says so, they are the first other column of text."""
    others = [i for i in range(len(table.header)) if i not in (*taken, _find(table, "label_only"))]
    likely = [i for name in NAMES for i in others if re.fullmatch(name, _plain(table.header[i]))]
    worded = [i for i in others if any(re.search(r"[^\W\d]", cell) for cell in table.text(i))]
    found = sorted(likely + worded, key=lambda column: column not in worded)
    if not found:
        raise InputError(f"{table.name} needs a column of names.")
    return table.parsed(found[0], tidy_name)


def _label_only(table: Table) -> list[bool]:
    column = _find(table, "label_only")
    return [
        LABEL_ONLY in row
        or (column is not None and row[column].casefold() in ("yes", "y", "true", "1", "x"))
        for row in table.rows
    ]


@dataclass(frozen=True, eq=False)
class Points:
    """A table's rows that have a position, which is in its `columns`; and a word on the rest."""

    table: Table
    x: Array
    y: Array
    columns: list[int]
    note: str

    @classmethod
    def read(
        cls, content: bytes, name: str, grid: Grid, encoding: str | None, most: int, what: str
    ) -> Points:
        """In the grid's coordinates. Over `most` rows are refused; `what` is the word for them."""
        position = re.compile("|".join([_LATITUDE, _LONGITUDE, _X, _Y, _BOTH]))
        table = Table.read(
            content, name, lambda heading: bool(position.fullmatch(_plain(heading))), encoding
        )
        if table is None:
            raise _no_position(name)
        if len(table.rows) > most:
            raise InputError(f"{name} has {len(table.rows):,} {what}; the limit is {most:,}.")
        form, columns = _position_columns(table, grid)
        has_digit = re.compile(r"[^#]*?\d").match
        known = [all(has_digit(row[column]) for column in columns) for row in table.rows]
        if not any(known):
            raise InputError(f"No row of {name} has coordinates.")
        lines = [f"line {line}" for line, has in zip(table.lines, known, strict=True) if not has]
        note = f"{name}: left out {some(lines)}, with no coordinates." if lines else ""
        table = table.select(known)
        x, y = _positions(table, grid, form, columns)
        return cls(table, x, y, columns, note)


def _populations(table: Table) -> list[float | None]:
    """None where a place has none."""
    found = named(table.header, PEOPLE_HEADING)
    if len(found) != 1:
        return [None] * len(table.rows)
    given = [bool(re.search(r"\d", text)) for text in table.text(found[0])]
    counts = iter(table.select(given).counts(found[0]).tolist())
    return [next(counts) if has else None for has in given]


def read_places(
    content: bytes, name: str, grid: Grid, encoding: str | None = None
) -> tuple[tuple[Place, ...], str]:
    """The places in the grid's coordinates, and a sentence on anything that is left out."""
    points = Points.read(content, name, grid, encoding, MAX_PLACES, "places")
    table = points.table
    x = points.x.tolist()
    y = points.y.tolist()
    names = _names(table, points.columns)
    places = map(Place, names, x, y, _label_only(table), _populations(table), strict=True)
    notes = [points.note]
    if len(named(table.header, PEOPLE_HEADING)) > 1:
        notes.append(f"{name} has several columns of people, so none is used. Keep one.")
    return tuple(dict.fromkeys(places)), " ".join(filter(None, notes))
