"""Shaded relief under a map: from a raster of elevations, or from tiles on the web."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import xarray as xr

from emulation import Ensemble, InputError, files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers import titan2d
from emulation.ensemble.readers.results import read_raster

# The dark style, since a light one would make every colour of hazard look a step safer.
WEB_TILES = (
    "https://services.arcgisonline.com/arcgis/rest/services/Elevation/World_Hillshade_Dark"
    "/MapServer/tile/{z}/{y}/{x}"
)
WEB_CREDIT = "Web relief © Esri."
_PIXELS = 900
_HALF_WORLD = 20_037_508.34


@contextmanager
def _in_memory(terrain: Array, grid: Grid) -> Iterator[Any]:
    """Elevations on a grid, as an open raster."""
    import rasterio

    rows, columns = grid.shape
    transform = rasterio.transform.from_bounds(*grid.bounds, columns, rows)
    profile = {"count": 1, "dtype": "float32", "nodata": np.nan, "transform": transform}
    with rasterio.MemoryFile() as memory:
        with memory.open("GTiff", columns, rows, crs=grid.crs, **profile) as raster:
            raster.write(terrain[::-1], 1)
        with memory.open() as raster:
            yield raster


def _opened(path: Path) -> AbstractContextManager[Any]:
    import rasterio

    if path.name.startswith(titan2d.TERRAIN):
        raster = read_raster(path)
        return _in_memory(raster.values, raster.grid)
    files.check_readable(path)
    return rasterio.open(path)


def _elevation(source: Any, grid: Grid) -> xr.DataArray:
    """Over the grid, at twice the drawn resolution. GDAL reads only what that needs."""
    import rasterio
    from rasterio.vrt import WarpedVRT

    west, south, east, north = grid.bounds
    size = max(east - west, north - south) / (2 * _PIXELS)
    width, height = max(round((east - west) / size), 4), max(round((north - south) / size), 4)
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
        dtype="float32",
        nodata=np.nan,
    ) as warped:
        values = warped.read(1)[::-1]
    x = np.linspace(west, east, 2 * width + 1)[1::2]
    y = np.linspace(south, north, 2 * height + 1)[1::2]
    return xr.DataArray(np.ascontiguousarray(values), {"y": y, "x": x}, ("y", "x"))


def shade(path: Path, grid: Grid) -> Array:
    """RGBA over the grid's bounds, southernmost row first: shadow from a north-west sun."""
    from rasterio.errors import RasterioError

    try:
        with _opened(path) as source:
            elevation = _elevation(source, grid)
    except RasterioError as error:
        raise InputError(f"{path} cannot be read as a raster of elevations: {error}") from error
    if elevation.isnull().all():
        raise InputError(f"{path} does not cover the ensemble's grid. Check the CRS of both.")
    return _lit(elevation)


def of(ensemble: Ensemble, dem: Path | None) -> Array | None:
    """The `shade` of a file if one is given, or else of any terrain that came with the runs."""
    grid, terrain = ensemble.grid, ensemble.landmarks.terrain
    if dem or terrain is None:
        return shade(dem, grid) if dem else None
    with _in_memory(terrain, grid) as source:
        return _lit(_elevation(source, grid))


def _lit(elevation: xr.DataArray) -> Array:
    import datashader  # Slow to import, and only terrain needs it.

    rows, columns = elevation.shape
    terrain = datashader.Canvas(columns // 2, rows // 2).raster(elevation, agg="mean")
    up_north, up_east = np.gradient(
        terrain.to_numpy(), terrain["y"].to_numpy(), terrain["x"].to_numpy()
    )
    light = (1 + (up_east - up_north) / 2**0.5) / np.sqrt(1 + up_east**2 + up_north**2)  # 1 if flat
    image = np.zeros((*light.shape, 4), np.uint8)
    image[light > 1, :3] = 255
    image[..., 3] = 255 * np.nan_to_num(np.where(light > 1, 0.4, 0.5) * np.abs(1 - light)).clip(
        0, 0.4
    )
    return image


def web_tiles(grid: Grid) -> dict[str, list[Any]]:
    """The tiles over the grid: each one's address, north-west corner, size and rotation."""
    to_web = pyproj.Transformer.from_crs(grid.crs, "EPSG:3857", always_xy=True)
    west, south, east, north = to_web.transform_bounds(*grid.bounds)
    zoom = int(np.clip(np.log2(10 * _HALF_WORLD / max(east - west, north - south)), 1, 13))
    size = 2 * _HALF_WORLD / 2**zoom
    column, row = (
        axis.ravel()
        for axis in np.meshgrid(
            np.arange((west + _HALF_WORLD) // size, (east + _HALF_WORLD) // size + 1, dtype=int),
            np.arange((_HALF_WORLD - north) // size, (_HALF_WORLD - south) // size + 1, dtype=int),
        )
    )

    def corner(right: int, down: int) -> Array:
        web = (column + right) * size - _HALF_WORLD, _HALF_WORLD - (row + down) * size
        x, y = to_web.transform(*web, direction="INVERSE")
        return x + 1j * y

    origin = corner(0, 0)
    top, side = corner(1, 0) - origin, corner(0, 1) - origin
    placed = {
        "x": origin.real,
        "y": origin.imag,
        "w": abs(top),
        "h": abs(side),
        "angle": np.angle(top),
    }
    urls = [WEB_TILES.format(z=zoom, y=y, x=x) for x, y in zip(column, row, strict=True)]
    return {"url": urls, **{name: values.tolist() for name, values in placed.items()}}
