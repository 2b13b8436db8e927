"""Reading exposure: a table of points, a vector file of points or zones, or a raster of counts."""

import re
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyproj
import shapely
lazy from rasterio.windows import Window

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import columns, gdal, results, vector
from emulation.ensemble.readers.places import Points
from emulation.ensemble.readers.tables import Table, normalise
from emulation.ensemble.readers.zones import names_in, zones_of
from emulation.errors import InputError
from emulation.risk.exposure import PEOPLE, Exposure
from emulation.words import some

MAX_SHAPES = 250_000
MAX_PIXELS = 25_000_000
MOST_NAMED = 200  # More named parts than this are buildings, and no table wants a row for each.
RASTERS = {".tif": "GTiff", ".tiff": "GTiff", ".asc": "AAIGrid"}
_ITEMS = "people or buildings"
_MOST_POINTS = 4_000_000
# In order of preference: what is counted, by the headings that say so.
_COUNTS = {
    PEOPLE: columns.PEOPLE,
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
    present = table.find(lambda heading: bool(columns.named([heading], _PRESENCE)))
    column = _count_column(table, [*taken, *([] if present is None else [present])], wanted)
    presence = np.ones(len(table.rows))
    if present is not None:  # An empty cell is always there.
        given = [bool(text) for text in table.text(present)]
        presence[given] = table.select(given).shares(present)
    if column is None:
        return np.ones(len(presence)), presence, _ITEMS, "each counted as one"
    heading = table.header[column]
    noun = next((n for n, words in _COUNTS.items() if columns.named([heading], words)), _ITEMS)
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
    return replace(exposure, source=f"{how}.", warning=notes.pop()[:200] if len(notes) == 1 else "")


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


def _through(transform: Any, u: Array, v: Array) -> tuple[Array, Array]:
    a, b, c, d, e, f = transform[:6]
    return a * u + b * v + c, d * u + e * v + f


def _window(source: Any, to_grid: pyproj.Transformer, grid: Grid) -> tuple[Array, Any]:
    """The pixels about the grid, with zero for no data, and their transform."""
    left, bottom, right, top = to_grid.transform_bounds(*grid.bounds, direction="INVERSE")
    corners = np.array([left, left, right, right]), np.array([bottom, top, bottom, top])
    across, down = _through(~source.transform, *corners)
    spans = [
        tuple(np.clip([np.floor(each.min()), np.ceil(each.max())], 0, size).astype(int))
        for each, size in ((down, source.height), (across, source.width))
    ]
    if (pixels := np.ptp(spans, axis=1).prod()) > MAX_PIXELS:
        raise InputError(f"it has {pixels:,} pixels on the grid; the limit is {MAX_PIXELS:,}.")
    if not pixels:
        return np.empty((0, 0)), source.transform
    window = Window.from_slices(*spans)
    values = source.read(1, window=window, masked=True, out_dtype=np.float32)
    counts = np.nan_to_num((values * source.scales[0] + source.offsets[0]).filled(0))
    return counts, source.window_transform(window)


def _from_raster(path: Path, grid: Grid) -> Exposure:
    files.check_readable(path)
    with results.naming(path), gdal.opened(path, RASTERS[path.suffix.lower()]) as source:
        unit = source.units[0] or ""
        stated = gdal.crs_of(source, path)
        if source.count != 1 or source.transform.is_identity:
            raise InputError("it must have one band, and be georeferenced.")
        if re.search(r"/|\bper (?!pixel|cell)|-2", re.sub(r"/ ?(pixel|cell)", "", unit.casefold())):
            raise InputError(f"it holds a density, in {unit}. Give the count in each pixel.")
        # Where either has no CRS, the two are taken to share their coordinates.
        theirs, ours = (stated, grid.crs) if stated and grid.crs else ("EPSG:3857", "EPSG:3857")
        to_grid = pyproj.Transformer.from_crs(theirs, ours, always_xy=True)
        counts, transform = _window(source, to_grid, grid)
        if counts.min(initial=0) < 0:
            raise InputError(f"one count is {counts.min():g}. If that is no data, declare it so.")
    rows, across = np.nonzero(counts)
    # A pixel is spread over several points, so that each cell under it gets its share.
    pixel = np.hypot(
        *np.ptp(to_grid.transform(*_through(transform, *np.indices((2, 2)))), axis=(1, 2))
    )
    most = int(np.sqrt(_MOST_POINTS / max(len(rows), 1)))
    parts = max(min(ceil(2 * np.nan_to_num(pixel, posinf=0) / min(grid.step)), most), 1)
    offsets = (np.indices((parts, parts)).reshape(2, -1, 1) + 0.5) / parts
    x, y = to_grid.transform(*_through(transform, across + offsets[0], rows + offsets[1]))
    share = np.broadcast_to(counts[rows, across] / parts**2, x.shape)
    on_grid = grid.cells_at(x, y) >= 0
    source_words = "each pixel's count spread evenly over it. Only those on the grid are counted."
    return replace(Exposure.at(x[on_grid], y[on_grid], share[on_grid]), source=source_words)


def read_exposure(
    path: files.PathLike, grid: Grid, count: str | None = None, encoding: str | None = None
) -> Exposure:
    """By the ending of its name. `count` names the column of counts, or is "1" for one each."""
    path = Path(path)
    if path.suffix.lower() in RASTERS:
        if count:
            raise InputError(f"{path} is a raster, so it has no column of counts to choose.")
        exposure = _from_raster(path, grid)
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
