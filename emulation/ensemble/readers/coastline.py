"""Coastlines, in any vector format that GDAL reads."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.errors import InputError

MAX_BYTES = 200_000_000


def _layers(path: Path) -> Iterator[tuple[Array, str | None]]:
    """Each one's geometries, and its CRS."""
    import pyogrio  # Slow to import.

    files.check_readable(path, MAX_BYTES)
    is_json = path.suffix.lower().endswith("json")
    source: Any = files.read_text(path, MAX_BYTES).encode() if is_json else str(path.resolve())
    try:
        with warnings.catch_warnings(action="ignore"):
            for layer, (_, kind) in enumerate(pyogrio.list_layers(source)):
                if kind:
                    about, _, found, _ = pyogrio.raw.read(source, layer, columns=[], force_2d=True)
                    yield shapely.from_wkb(found, on_invalid="fix"), about["crs"]
    except (RuntimeError, shapely.errors.ShapelyError) as error:
        raise InputError(
            f"{path} is damaged, or is not a vector file such as GeoJSON, GeoPackage, a shapefile "
            "or KML."
        ) from error


def _near_the_grid(shapes: Array, stated: str | None, grid: Grid, path: Path) -> Array:
    """In the grid's coordinates, and cut off well beyond it."""
    points = shapely.get_coordinates(shapes)
    if not np.isfinite(points).all():
        raise InputError(f"{path} has a coordinate that is not a number.")
    west, south, east, north = grid.bounds
    margin = 2 * max(east - west, north - south)
    window = west - margin, south - margin, east + margin, north + margin
    crs = pyproj.CRS(stated or "EPSG:4326")
    # GDAL calls all GeoJSON WGS84, though GIS programs save it in a grid's own metres too.
    if grid.crs is None or (crs.is_geographic and np.abs(points).max(initial=0) > 360):
        return shapely.clip_by_rect(shapes, *window)
    to_grid = pyproj.Transformer.from_crs(crs, grid.crs, always_xy=True)
    left, bottom, right, top = to_grid.transform_bounds(*window, direction="INVERSE")
    # Cut before projecting, as far places have no projection. The window may lie across 180°.
    sides = [(left, right)] if left < right else [(left, right + 360), (left - 360, right)]
    near = [shapely.clip_by_rect(shapes, start, bottom, end, top) for start, end in sides]
    return shapely.transform(np.concatenate(near), to_grid.transform, interleaved=False)


def read_coastline(path: files.PathLike, grid: Grid) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    """Outlines of land, from its polygons; and open shorelines, from its lines."""
    layers = [_near_the_grid(*layer, grid, Path(path)) for layer in _layers(Path(path))]
    parts = shapely.get_parts(shapely.get_parts(np.concatenate([*layers, []])))
    parts = parts[shapely.intersects(shapely.envelope(parts), shapely.box(*grid.bounds))]
    land = [part.exterior for part in parts if isinstance(part, shapely.Polygon)]
    shores = [part for part in parts if isinstance(part, shapely.LineString)]
    if not (land or shores):
        raise InputError(
            f"{path} has no valid polygon or line, or all lie outside the grid. Check its CRS."
        )
    return tuple(map(shapely.get_coordinates, land)), tuple(map(shapely.get_coordinates, shores))
