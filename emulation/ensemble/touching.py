"""The cells that a shape touches, and how much of it lies in each."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.zones import AREA, KINDS, MAX_ZONES, Zone, single_parts, sizes

_AROUND = np.indices((3, 3)).reshape(2, -1).T - 1


def _along(lines: shapely.Geometry, grid: Grid) -> Array:
    """Flat indices that include every cell which some lines or points touch."""
    points = shapely.get_coordinates(shapely.segmentize(lines, min(grid.step) / 2))
    cells = np.unique(((points - grid.bounds[:2]) // grid.step).astype(int), axis=0)
    columns, rows = (cells[:, None] + _AROUND).reshape(-1, 2).T
    return np.unique(np.ravel_multi_index((rows, columns), grid.shape, mode="clip"))


def _centred_in(area: shapely.Geometry, grid: Grid) -> Array:
    west, south, east, north = area.bounds
    columns = np.arange(*np.searchsorted(grid.x, [west, east]))
    rows = np.arange(*np.searchsorted(grid.y, [south, north]))[:, None]
    shapely.prepare(area)
    return (rows * len(grid.x) + columns)[shapely.contains_xy(area, grid.x[columns], grid.y[rows])]


def _cut(shape: shapely.Geometry, cells: Array, grid: Grid) -> Array:
    """Its part in each cell. Halving first keeps a long outline from being cut whole for each."""
    centres = np.column_stack(grid.centres(cells))
    half = np.divide(grid.step, 2)
    if len(cells) * shapely.get_num_coordinates(shape) < 20_000 or len(cells) < 8:
        return shapely.intersection(shape, shapely.box(*(centres - half).T, *(centres + half).T))
    order = np.argsort(centres[:, np.ptp(centres, axis=0).argmax()])
    pieces = np.empty(len(cells), object)
    for some in np.array_split(order, 2):
        corners = centres[some].min(axis=0) - 2 * half, centres[some].max(axis=0) + 2 * half
        pieces[some] = _cut(shape & shapely.box(*np.ravel(corners)), cells[some], grid)
    return pieces


@dataclass(frozen=True, eq=False)
class Touched:
    """`cells` are flat indices. The `shares` of the shape in them, and `off_grid`, sum to 1.

    `points` (cells, 2) has a point of the shape within each.
    """

    cells: Array
    shares: Array
    points: Array
    off_grid: float

    @classmethod
    def by(cls, shape: shapely.Geometry, grid: Grid) -> Touched:
        """An area that only shares an edge or a corner with a cell does not touch it."""
        kind = KINDS[shapely.get_dimensions(shape)]
        on_grid = shape & grid.outline
        parts = single_parts(on_grid)
        parts = parts[~shapely.is_empty(parts)]
        is_area = shapely.get_dimensions(parts) == 2
        if kind == AREA and shape.geom_type != "GeometryCollection":
            parts, is_area = parts[is_area], is_area[is_area]
        if not len(parts):
            return cls(np.empty(0, int), np.empty(0), np.empty((0, 2)), 1.0)
        thin = shapely.geometrycollections(parts[~is_area])
        edges = shapely.geometrycollections([thin, *shapely.boundary(parts[is_area])])
        crossed = _along(edges, grid)
        pieces = _cut(on_grid, crossed, grid)
        amounts = sizes(pieces, kind)
        counted = (amounts > 1e-6) | shapely.intersects(pieces, thin)
        inner = np.empty(0, int)
        if is_area.any():
            inner = np.setdiff1d(_centred_in(shapely.multipolygons(parts[is_area]), grid), crossed)
        amounts = np.append(amounts[counted], np.full(len(inner), np.prod(grid.step)))
        within = shapely.get_coordinates(shapely.point_on_surface(pieces[counted]))
        whole, inside = sizes(np.array([shape, on_grid]), kind)
        off_grid = 0.0 if grid.outline.covers(shape) else max(1 - inside / whole, 1e-6)
        return cls(
            np.append(crossed[counted], inner),
            amounts * (1 - off_grid) / max(amounts.sum(), 1e-300),
            np.vstack([within, np.column_stack(grid.centres(inner))]),
            off_grid,
        )


@lru_cache(maxsize=2 * MAX_ZONES)
def touched(zone: Zone, grid: Grid) -> Touched:
    """The cells of a zone. They are kept, as every move of a slider asks for them."""
    return Touched.by(zone.shape, grid)
