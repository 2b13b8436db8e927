"""Cells as polygons."""

from collections.abc import Sequence

import numpy as np
import shapely
lazy import contourpy
lazy import rasterio.features
lazy from scipy import ndimage

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.zones import mended, single_parts

_BLUR = 1.0  # In cells: the sd of the blur that smooths an outline.
_ROUNDING = 0.1  # In cells: the radius of a corner that outlasts the blur.
_LEVEL = 0.3  # Of the blurred cells. It lies half a cell outside them, and so clears their corners.


def polygonal(shape: shapely.Geometry) -> shapely.MultiPolygon:
    """A shape's polygons, without the lines and points that cutting leaves."""
    parts = single_parts(shape)
    return shapely.MultiPolygon([part for part in parts if part.area])


def of_cells(cells: Array, grid: Grid) -> shapely.MultiPolygon:
    """The polygons that the true cells (y, x) make up."""
    west, south, *_ = grid.bounds
    dx, dy = grid.step
    transform = rasterio.Affine(dx, 0, west, 0, dy, south)
    found = rasterio.features.shapes(cells.astype(np.uint8), cells, transform=transform)
    polygons = [shapely.geometry.shape(outline) for outline, _ in found]
    return polygonal(mended(shapely.MultiPolygon(polygons)))


def _blurred(cells: Array, grid: Grid) -> shapely.Geometry:
    dx, dy = grid.step
    margin = np.arange(1, 3)
    x = np.r_[grid.x[0] - dx * margin[::-1], grid.x, grid.x[-1] + dx * margin]
    y = np.r_[grid.y[0] - dy * margin[::-1], grid.y, grid.y[-1] + dy * margin]
    field = ndimage.gaussian_filter(np.pad(cells, len(margin), "edge").astype(float), _BLUR)
    outlines = contourpy.contour_generator(x, y, field, fill_type="OuterOffset").filled(_LEVEL, 2)
    rings = (np.split(points, ends[1:-1]) for points, ends in zip(*outlines, strict=True))
    return mended(shapely.MultiPolygon([(outer, holes) for outer, *holes in rings]))


def smoothed(at_least: Sequence[Array], grid: Grid) -> list[shapely.MultiPolygon]:
    """Each class's ground, from the cells of that class or worse, the worst first.

    A class only grows into milder ones. None leaves the last one's cells, so unknown stays unknown.
    """
    if not at_least:
        return []
    cell = min(grid.step)
    known = of_cells(at_least[-1], grid)
    worse = shapely.MultiPolygon()
    found = []
    for cells in at_least:
        exact = of_cells(cells, grid)
        grown = [_blurred(cells, grid), exact.buffer(_ROUNDING * cell, quad_segs=2)]
        whole = polygonal(shapely.union_all([*grown, worse]) & known)
        found.append(polygonal(whole - worse))
        worse = whole
    return found
