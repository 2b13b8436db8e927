"""Reading exposure from a raster of counts, in any CRS."""

import re
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
lazy from rasterio.windows import Window

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import gdal, results
from emulation.errors import InputError
from emulation.risk.exposure import Exposure

MAX_PIXELS = 25_000_000
_MOST_POINTS = 4_000_000
_HOW = "each pixel's count spread evenly over it. Only those on the grid are counted."


def _check_counts(source: Any) -> None:
    unit = source.units[0] or ""
    if source.count != 1 or source.transform.is_identity:
        raise InputError("it must have one band, and be georeferenced.")
    if re.search(r"/|\bper (?!pixel|cell)|-2", re.sub(r"/ ?(pixel|cell)", "", unit.casefold())):
        raise InputError(f"it holds a density, in {unit}. Give the count in each pixel.")


def _window(source: Any, to_grid: pyproj.Transformer, grid: Grid) -> tuple[Array, Any]:
    """The pixels about the grid, with zero for no data, and their affine transform."""
    left, bottom, right, top = to_grid.transform_bounds(*grid.bounds, direction="INVERSE")
    corners = np.array([left, left, right, right]), np.array([bottom, top, bottom, top])
    across, down = ~source.transform @ corners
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


def _spread(counts: Array, transform: Any, to_grid: pyproj.Transformer, grid: Grid) -> Exposure:
    """Each pixel as a square of points, so that each cell under it gets its share."""

    def placed(across: Array, down: Array) -> tuple[Array, Array]:
        return to_grid.transform(*(transform @ (across, down)))

    rows, columns = np.nonzero(counts)
    diagonal = np.hypot(*np.ptp(placed(*np.indices((2, 2))), axis=(1, 2)))
    wanted = ceil(2 * np.nan_to_num(diagonal, posinf=0) / min(grid.step))
    most = int(np.sqrt(_MOST_POINTS / max(len(rows), 1)))
    side = max(min(wanted, most), 1)
    offsets = (np.indices((side, side)).reshape(2, -1, 1) + 0.5) / side
    x, y = placed(columns + offsets[0], rows + offsets[1])
    share = np.broadcast_to(counts[rows, columns] / side**2, x.shape)
    on_grid = grid.cells_at(x, y) >= 0
    return Exposure.at(x[on_grid], y[on_grid], share[on_grid])


def read(path: Path, driver: str, grid: Grid) -> Exposure:
    """The part of the raster that is on the grid, as one of GDAL's drivers reads it."""
    files.check_readable(path)
    with results.naming(path), gdal.opened(path, driver) as source:
        stated = gdal.crs_of(source, path)
        _check_counts(source)
        # Where either has no CRS, the two are taken to share their coordinates.
        theirs, ours = (stated, grid.crs) if stated and grid.crs else ("EPSG:3857", "EPSG:3857")
        to_grid = pyproj.Transformer.from_crs(theirs, ours, always_xy=True)
        counts, transform = _window(source, to_grid, grid)
        if counts.min(initial=0) < 0:
            raise InputError(f"one count is {counts.min():g}. If that is no data, declare it so.")
    return replace(_spread(counts, transform, to_grid, grid), source=_HOW)
