"""Reading exposure: a table of points, a vector file of points or zones, or a raster of counts."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import columns, vector
from emulation.ensemble.readers.places import Points
from emulation.ensemble.readers.tables import Table, normalise
from emulation.ensemble.readers.zones import MAX_NOTE, names_in, zones_of
from emulation.errors import InputError
from emulation.risk import exposure_raster
from emulation.risk.exposure import PEOPLE, Exposure
from emulation.words import some

MAX_SHAPES = 250_000
MOST_NAMED = 200  # More named parts than this are buildings, and no table wants a row for each.
RASTERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}  # GDAL's driver for each.
_ITEMS = "people or buildings"
# In order of preference: what is counted, by the headings that say so.
_COUNTS = {
    PEOPLE: columns.PEOPLE_HEADING,
    "buildings": r"(?:(?:n|no|num|number)_(?:of_)?)?(?:buildings|houses|dwellings)(?:_count)?",
    _ITEMS: r"count|exposure|exposed",
}
_PRESENCE = (
    r"(?:(?:share|fraction|percent|pct)_(?:of_)?)?(?:presence|present|time_present)"
    r"(?:_(?:share|fraction|percent|pct|rate))?|(?:share|fraction)_of_time|time_(?:share|fraction)"
)
_NO_COUNTS = r"(?:\w*_)?[fu]?id|objectid|shape_\w+|tessellate|extrude|visibility|draworder"


def _is_numeric(table: Table, column: int) -> bool:
    given = [row[column] for row in table.rows[:50] if row[column]]
    return bool(given) and all(re.fullmatch(r"[\d\s.,'eE+-]+", text) for text in given)


def _count_column(table: Table, taken: list[int], wanted: str | None) -> int | None:
    """None if each row is one. That is never assumed beside numbers which might be the counts."""
    if wanted == "1":
        return None
    if wanted:
        column = table.find(lambda heading: normalise(heading) == normalise(wanted))
        if column is None:
            raise InputError(f"{table.name} has no column {wanted!r}, only {some(table.header)}.")
        return column
    likely = next(filter(None, (columns.named(table.header, p) for p in _COUNTS.values())), [])
    if len(likely) == 1:
        return likely[0]
    others = set(range(len(table.header))) - {*taken, *columns.named(table.header, _NO_COUNTS)}
    if doubtful := likely or [column for column in sorted(others) if _is_numeric(table, column)]:
        raise InputError(
            f"{table.name}: which column has the counts? Give the count as one of "
            f"{some([table.header[i] for i in doubtful])}; or as 1, for one each."
        )
    return None


def _counted(table: Table, taken: list[int], wanted: str | None) -> tuple[Array, Array, str, str]:
    """Each row's count and presence; what is counted; and how, in words."""
    present = table.find(partial(columns.is_named, _PRESENCE))
    column = _count_column(table, taken if present is None else [*taken, present], wanted)
    presence = np.ones(len(table.rows))
    if present is not None:  # An empty cell means that they are always there.
        given = [bool(text) for text in table.text(present)]
        presence[given] = table.select(given).shares(present)
    if column is None:
        return np.ones(len(presence)), presence, _ITEMS, "each counted as one"
    heading = table.header[column]
    noun = next((n for n, words in _COUNTS.items() if columns.is_named(words, heading)), _ITEMS)
    return table.counts(column), presence, noun, f"counted by {columns.tidy_text(heading)[:40]}"


def _of_shapes(
    shapes: Array, table: Table, taken: list[int], wanted: str | None, grid: Grid
) -> Exposure:
    count, presence, noun, how = _counted(table, taken, wanted)
    exposure = Exposure.over(shapes, grid, count, presence, noun)
    attributes = pd.DataFrame(table.rows, columns=table.header)
    names = names_in(attributes, columns.NAMES[:-1])
    notes = set(names_in(attributes, ["note"]))
    if len(shapes) <= MOST_NAMED and any(names):
        exposure = replace(exposure, zones=zones_of(shapes, names, [""] * len(names)))
    shared_note = notes.pop()[:MAX_NOTE] if len(notes) == 1 else ""
    return replace(exposure, source=f"{how}.", warning=shared_note)


def _warned(exposure: Exposure, text: str) -> Exposure:
    """Whoever was left out makes every figure too low, so that is said where it must be seen."""
    return replace(exposure, warning=f"{exposure.warning} {text}".strip())


def _from_table(path: Path, grid: Grid, count: str | None, encoding: str | None) -> Exposure:
    points = Points.read(files.read_bytes(path), path.name, grid, encoding, MAX_SHAPES, "rows")
    shapes = shapely.points(points.x, points.y)
    exposure = _of_shapes(shapes, points.table, points.columns, count, grid)
    return _warned(exposure, points.note)


def _from_vector(path: Path, grid: Grid, count: str | None) -> Exposure:
    layers = list(vector.layers(path, MAX_SHAPES))
    shapes = np.concatenate([[], *(layer.on(grid) for layer in layers)])
    has_shape = shapely.get_num_coordinates(shapes) > 0
    if not has_shape.any():
        raise InputError(f"{path} has no shape, or all of them are empty.")
    attributes = pd.concat([layer.table for layer in layers]).dropna(axis=1, how="all")
    table = Table.of_attributes(path.name, attributes).select(has_shape.tolist())
    exposure = _of_shapes(shapes[has_shape], table, [], count, grid)
    said = [exposure.source, *dict.fromkeys(layer.assumption(grid) for layer in layers)]
    if empty := (np.flatnonzero(~has_shape) + 1).tolist():
        exposure = _warned(
            exposure, f"{path.name}: left out shape {some(empty)}, with no position."
        )
    return replace(exposure, source=" ".join(said))


def read_exposure(
    path: files.PathLike, grid: Grid, count: str | None = None, encoding: str | None = None
) -> Exposure:
    """By the ending of its name. `count` names the column of counts, or is "1" for one each."""
    path = Path(path)
    if driver := RASTERS.get(path.suffix.lower()):
        if count:
            raise InputError(f"{path} is a raster, so it has no column of counts to choose.")
        exposure = exposure_raster.read(path, driver, grid)
    elif path.suffix.lower() in vector.SUFFIXES:
        exposure = _from_vector(path, grid, count)
    else:
        exposure = _from_table(path, grid, count, encoding)
    on_grid = grid.cells_at(exposure.x, exposure.y) >= 0
    if not on_grid.any():
        raise vector.off_the_grid(path, grid)
    if not (exposure.count * exposure.presence)[on_grid].any():
        raise InputError(f"Every count of {path} that is on the grid is zero, or never present.")
    about = f"Exposure: {columns.tidy_text(path.name)}, {exposure.source}"
    return replace(exposure, source=" ".join(about.split()))
