"""Zones and roads, from GeoJSON, GeoPackage, a shapefile or KML."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import columns, vector
from emulation.ensemble.zones import KINDS, MAX_NAME, MAX_ZONES, Zone, single_parts
from emulation.errors import InputError
from emulation.words import some

MAX_SHAPES = 20_000
MAX_CORNERS = 1_000_000
MAX_NOTE = 200


def _texts(column: pd.Series) -> list[str]:
    def text(value: object) -> str:
        return f"{value:.15g}" if isinstance(value, float) else columns.tidy_text(str(value))

    return [
        text(value) if known else "" for value, known in zip(column, column.notna(), strict=True)
    ]


def names_in(table: pd.DataFrame, patterns: Sequence[str] = columns.NAMES) -> list[str]:
    """Each row's name, from the likeliest column that has any. It is empty if there is none."""
    headings = list(map(str, table))
    likely = [i for pattern in patterns for i in columns.named(headings, pattern)]
    return next(filter(any, (_texts(table.iloc[:, i]) for i in likely)), [""] * len(table))


def _any_names(table: pd.DataFrame) -> list[str]:
    """Failing a column that says it holds names, the first of short texts that all differ."""
    worded = (_texts(table[name]) for name in table.select_dtypes(exclude="number"))
    distinct = (t for t in worded if len(set(t)) == len(t) and all(0 < len(e) <= 40 for e in t))
    names = names_in(table)
    return names if any(names) or len(table) < 2 else next(distinct, names)


def zones_of(shapes: Array, names: Sequence[str], notes: Sequence[str]) -> tuple[Zone, ...]:
    """Shapes of one name make one zone, as the stretches of a road do. The unnamed are numbered."""
    groups: dict[str, list[int]] = {}
    for row, (shape, name) in enumerate(zip(shapes, names, strict=True)):
        numbered = f"{KINDS[shapely.get_dimensions(shape)].capitalize()} {row + 1}"
        groups.setdefault(name or numbered, []).append(row)
    if len(groups) > MAX_ZONES:
        raise InputError(f"There are {len(groups):,} zones; the limit is {MAX_ZONES:,}.")
    if long := [name for name in groups if len(name) > MAX_NAME]:
        raise InputError(f"The name {long[0][:40]!r}… is over {MAX_NAME} characters long.")
    return tuple(
        Zone.of(name, shapely.union_all(shapes[rows]), notes[rows[0]][:MAX_NOTE])
        for name, rows in groups.items()
    )


def _placed(path: files.PathLike, grid: Grid) -> tuple[list[vector.VectorLayer], Array]:
    """A file's layers, and all their shapes in the grid's coordinates."""
    layers = list(vector.layers(Path(path), MAX_SHAPES))
    corners = sum(shapely.get_num_coordinates(layer.shapes).sum() for layer in layers)
    if corners > MAX_CORNERS:
        raise InputError(f"{path} has {corners:,} corners; the limit is {MAX_CORNERS:,}.")
    shapes = np.concatenate([[], *(layer.on(grid) for layer in layers)])
    if not shapely.get_num_coordinates(shapes).any():
        raise InputError(f"{path} has no polygon or line, or all of them are empty.")
    if not shapely.intersects(shapes, grid.outline).any():
        raise vector.off_the_grid(path, grid)
    return layers, shapes


def read_deposit(path: files.PathLike, grid: Grid) -> Zone:
    """All a file's polygons as one; or if it has none, what its lines enclose."""
    layers, shapes = _placed(path, grid)
    if len(empty := np.flatnonzero(shapely.get_num_coordinates(shapes) == 0)):
        raise InputError(f"{path}: shape {empty[0] + 1} is empty or damaged. Mend or remove it.")
    parts = single_parts(shapes)
    dimensions = shapely.get_dimensions(parts)
    outline = shapely.union_all(parts[dimensions == 2])
    if outline.is_empty:
        outline = shapely.build_area(shapely.union_all(parts[dimensions == 1]))
    if outline.is_empty:
        raise InputError(f"{path} has no polygon, and no line that closes on itself.")
    note = " ".join(filter(None, dict.fromkeys(layer.assumption(grid) for layer in layers)))
    return Zone.of(columns.tidy_text(Path(path).stem)[:40] or "deposit", outline, note[:MAX_NOTE])


def read_zones(path: files.PathLike, grid: Grid) -> tuple[tuple[Zone, ...], str]:
    """The zones of all a file's layers, in the grid's coordinates; and what was assumed or lost."""
    layers, shapes = _placed(path, grid)
    names = np.array([name for layer in layers for name in _any_names(layer.table)], object)
    notes = np.array([note for layer in layers for note in names_in(layer.table, ["note"])], object)
    has_shape = shapely.get_num_coordinates(shapes) > 0
    try:
        zones = zones_of(shapes[has_shape], list(names[has_shape]), list(notes[has_shape]))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    said = list(dict.fromkeys(layer.assumption(grid) for layer in layers))
    if empty := [names[row] or f"shape {row + 1}" for row in np.flatnonzero(~has_shape)]:
        said.append(f"{Path(path).name}: left out {some(empty)}, with no shape.")
    if len(zones) < has_shape.sum():
        said.append(f"{Path(path).name}: shapes of one name were joined into one zone.")
    return zones, " ".join(filter(None, said))
