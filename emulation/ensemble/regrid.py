"""Putting runs of different resolution or extent on one grid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.limits import check_cells
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers.raster import Raster


def common_grid(grids: Sequence[Grid], cell_size: float | None = None) -> Grid:
    """The commonest grid (the finest of equals), extended to cover them all."""
    counts = Counter((grid.shape, grid.bounds) for grid in grids)
    base = max(
        grids, key=lambda grid: (counts[grid.shape, grid.bounds], -np.prod(grid.step), grid.bounds)
    )
    bounds = np.array([grid.bounds for grid in grids])
    axes = []
    for i in 0, 1:
        origin = base.bounds[i]
        step = cell_size or base.step[i]
        first = np.floor((bounds[:, i].min() - origin) / step + 0.01)
        axes.append((origin, step, first, np.ceil((bounds[:, i + 2].max() - origin) / step - 0.01)))
    check_cells(int(np.prod([last - first for *_, first, last in axes])))
    x, y = (
        (origin + step * (np.arange(first, last) + 0.5)).round(4)
        for origin, step, first, last in axes
    )
    return base if cell_size is None and base.matches(Grid(x, y)) else Grid(x, y)


def _overlap(source: Array, source_step: float, target: Array, target_step: float) -> Array:
    """The share of each target cell that each source cell covers, along one axis."""
    reach = (source_step + target_step) / 2 - np.abs(target[:, None] - source)
    share = np.minimum(reach, min(source_step, target_step)) / target_step
    return np.where(share > 1e-3, share, 0).astype(np.float32)


def summed(values: Array, source: Grid, target: Grid) -> Array:
    """Over each target cell, with each value weighted by the share of the cell that it covers."""
    across = _overlap(source.x, source.step[0], target.x, target.step[0])
    up = _overlap(source.y, source.step[1], target.y, target.step[1])
    return up @ values @ across.T


def occupied(cells: Array) -> tuple[Array, Array]:
    """The rows, and the columns, that hold any of some true cells (y, x)."""
    return np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))


def sides_reached(values: Array) -> Array:
    """Whether flow touches the outermost cells that have data: west, south, east and north."""
    rows, columns = occupied(np.isfinite(values))
    if not len(rows):
        return np.zeros(4, bool)
    sides = values[:, columns[0]], values[rows[0]], values[:, columns[-1]], values[rows[-1]]
    return np.array([(side > 0).any() for side in sides])


def _open_sides(source: Grid, target: Grid) -> Array:
    """Whether the target goes on beyond the source: west, south, east and north."""
    return np.subtract(target.bounds, source.bounds) * [-1, -1, 1, 1] > 0.01 * min(target.step)


def _without_rim(raster: Raster, sides: Array) -> Raster:
    """Less its outermost line on any of those sides where that has no data, as in TITAN2D's."""
    values = raster.values
    grid = raster.grid
    lines = values[:, 0], values[0], values[:, -1], values[-1]
    west, south, east, north = (sides & [np.isnan(line).all() for line in lines]).astype(int)
    rows = slice(south, len(grid.y) - north)
    columns = slice(west, len(grid.x) - east)
    return replace(raster, grid=Grid(grid.x[columns], grid.y[rows]), values=values[rows, columns])


def is_dry_beyond(raster: Raster, grid: Grid, *, cropped: bool) -> bool:
    """Whether a run is dry where a grid goes on beyond its raster.

    It is if its flow reaches no such side; or, where rasters may be `cropped` to their flow, all.
    """
    open_sides = _open_sides(raster.grid, grid)
    if not open_sides.any():
        return False
    reached = sides_reached(raster.values)
    return bool((cropped and reached.all()) or not (reached & open_sides).any())


def resample(raster: Raster, grid: Grid, quantity: Quantity, *, dry_beyond: bool = False) -> Array:
    """The mean over each cell's area. A cell that is under half covered by data has none.

    Where less is worse, it is the mean over the part that was reached: "never" is not early.
    With `dry_beyond`, ground beyond the raster is dry, not missing.
    """
    if dry_beyond:
        raster = _without_rim(raster, _open_sides(raster.grid, grid))
    source = raster.grid
    values = raster.values
    if source.matches(grid):
        return values
    total = summed(np.nan_to_num(values), source, grid)
    if dry_beyond:
        covered = 1 - summed(np.isnan(values), source, grid)
    else:
        covered = summed(np.isfinite(values), source, grid)
    area = summed(values > 0, source, grid) if quantity.less_is_worse else covered
    return np.where(covered >= 0.499, total / np.maximum(area, 1e-9), np.nan)
