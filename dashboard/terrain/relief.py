"""Light and shadow over a grid, from a raster of elevations."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
lazy import rasterio
lazy from rasterio.errors import RasterioError
lazy from rasterio.vrt import WarpedVRT

from emulation import Ensemble, InputError, files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import titan2d
from emulation.ensemble.readers.results import read_raster

FLAT = 160
# A sunlit slope is only a little paler, since a paler colour reads as less hazard.
SHADES = [
    *(f"#1d1712{round(115 * (1 - light / FLAT)):02x}" for light in range(FLAT)),
    *(f"#ffffff{round(45 * light / (255 - FLAT)):02x}" for light in range(256 - FLAT)),
]
_PIXELS = 1000


@dataclass(frozen=True, eq=False)
class Relief:
    """`light` (y, x) covers the grid's bounds, southernmost row first, as indices of SHADES."""

    light: Array
    credit: str = ""

    @classmethod
    def lit(cls, elevation: Array, grid: Grid, credit: str = "") -> Relief:
        """By a sun in the north-west, from what `warped` gives."""
        west, south, east, north = grid.bounds
        rows, columns = elevation.shape
        up_north, up_east = np.gradient(elevation, (north - south) / rows, (east - west) / columns)
        light = (1 + (up_east - up_north) / 2**0.5) / np.sqrt(1 + up_east**2 + up_north**2)
        shades = FLAT * np.nan_to_num(light, nan=1)
        return cls(shades.clip(0, 255).round().astype(np.uint8), credit)


@contextmanager
def _in_memory(terrain: Array, grid: Grid) -> Iterator[Any]:
    """Elevations on a grid, as an open raster."""
    rows, columns = grid.shape
    transform = rasterio.transform.from_bounds(*grid.bounds, columns, rows)
    profile = {"count": 1, "dtype": "float32", "nodata": np.nan, "transform": transform}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", columns, rows, crs=grid.crs, **profile) as raster:
            raster.write(terrain[::-1], 1)
        with memory.open() as raster:
            yield raster


def _opened(path: Path) -> AbstractContextManager[Any]:
    if path.name.startswith(titan2d.TERRAIN):
        raster = read_raster(path)
        return _in_memory(raster.values, raster.grid)
    files.check_readable(path)
    return rasterio.open(path)


def warped(source: Any, grid: Grid) -> Array:
    """An open raster over the grid's bounds, as finely as it is drawn. NaN where it has no data."""
    west, south, east, north = grid.bounds
    size = max(east - west, north - south) / _PIXELS
    width = max(round((east - west) / size), 4)
    height = max(round((north - south) / size), 4)
    # Where either has no CRS, the two are taken to share their coordinates.
    crs = source.crs or grid.crs or "EPSG:3857"
    with WarpedVRT(
        source,
        src_crs=crs,
        crs=grid.crs or crs,
        transform=rasterio.transform.from_bounds(west, south, east, north, width, height),
        width=width,
        height=height,
        resampling=rasterio.enums.Resampling.cubic_spline,
        tolerance=0.005,  # GDAL's own leaves steps, which a slope would show as lines.
        dtype="float32",
        nodata=np.nan,
    ) as raster:
        return raster.read(1)[::-1]


def from_file(path: Path, grid: Grid) -> Relief:
    """From any raster that rasterio opens, in any CRS, or from TITAN2D's own."""
    try:
        with _opened(path) as source:
            elevation = warped(source, grid)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster of elevations: {error}") from error
    if np.isnan(elevation).all():
        raise InputError(f"{path} does not cover the ensemble's grid. Check the CRS of both.")
    return Relief.lit(elevation, grid)


def of(ensemble: Ensemble, dem: Path | None) -> Relief | None:
    """From a file if one is given, or else from any terrain that came with the runs."""
    grid = ensemble.grid
    terrain = ensemble.landmarks.terrain
    if dem:
        return from_file(dem, grid)
    if terrain is None:
        return None
    with _in_memory(terrain, grid) as source:
        return Relief.lit(warped(source, grid), grid)
