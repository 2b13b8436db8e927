"""Coastlines, in any vector format that GDAL reads."""

from pathlib import Path

import numpy as np
import pyproj
import shapely

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import vector
from emulation.ensemble.zones import single_parts
from emulation.errors import InputError

_MOST_SHAPES = 5_000_000


def _near_the_grid(layer: vector.VectorLayer, grid: Grid) -> Array:
    """In the grid's coordinates, and cut off well beyond it."""
    crs = layer.crs_for(grid)
    shapes = layer.shapes
    west, south, east, north = grid.bounds
    margin = 2 * max(east - west, north - south)
    window = west - margin, south - margin, east + margin, north + margin
    if crs is None:
        return shapely.clip_by_rect(shapes, *window)
    to_grid = pyproj.Transformer.from_crs(crs, grid.crs, always_xy=True)
    left, bottom, right, top = to_grid.transform_bounds(*window, direction="INVERSE")
    # Cut before projecting, as far places have no projection. The window may lie across 180°.
    sides = [(left, right)] if left < right else [(left, right + 360), (left - 360, right)]
    near = [shapely.clip_by_rect(shapes, start, bottom, end, top) for start, end in sides]
    return shapely.transform(np.concatenate(near), to_grid.transform, interleaved=False)


def read_coastline(path: files.PathLike, grid: Grid) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    """Outlines of land, from its polygons; and open shorelines, from its lines."""
    layers = [_near_the_grid(layer, grid) for layer in vector.layers(Path(path), _MOST_SHAPES)]
    parts = single_parts(np.concatenate([*layers, []]))
    parts = parts[shapely.intersects(shapely.envelope(parts), grid.outline)]
    land = [part.exterior for part in parts if isinstance(part, shapely.Polygon)]
    shores = [part for part in parts if isinstance(part, shapely.LineString)]
    if not (land or shores):
        raise InputError(
            f"{path} has no valid polygon or line, or all lie outside the grid. Check its CRS."
        )
    return tuple(map(shapely.get_coordinates, land)), tuple(map(shapely.get_coordinates, shores))
