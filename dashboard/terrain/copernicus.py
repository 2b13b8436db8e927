"""Fetching Copernicus GLO-30 for a grid. This is all in Ghaut that uses the network."""

import os
import tempfile
import time
import urllib.request
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import xarray as xr
lazy import rasterio

from dashboard.terrain.relief import Relief, warped
from emulation import InputError, cache, files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.grid.tasks import Progress

ADDRESS = "https://copernicus-dem-30m.s3.amazonaws.com"
SETTING = "GHAUT_TERRAIN_URL"
CREDIT = (
    "Relief produced using Copernicus WorldDEM-30 © DLR e.V. 2010-2014 and © Airbus Defence and "
    "Space GmbH 2014-2018 provided under COPERNICUS by the European Union and ESA; all rights "
    "reserved."
)
LABEL = "Fetching terrain"
MAX_TILES = 16
MAX_TILE_BYTES = 150_000_000
SILENCE_SECONDS = 20.0
TILE_SECONDS = 900.0


def address() -> str:
    """Of the folder that holds the tiles."""
    return (os.environ.get(SETTING) or ADDRESS).rstrip("/")


def tiles(grid: Grid) -> list[str]:
    """Those that the grid touches. Each is a degree square, named by its south-west corner."""
    west, south, east, north = grid.bounds
    x, y = np.meshgrid(np.linspace(west, east, 65), np.linspace(south, north, 65))
    longitudes, latitudes = np.floor(grid.to_lonlat(x.ravel(), y.ravel())).astype(int)
    corners = np.unique(np.column_stack([(longitudes + 180) % 360 - 180, latitudes]), axis=0)
    if len(corners) > MAX_TILES:
        raise InputError(
            f"The grid needs {len(corners)} tiles of terrain; the limit is {MAX_TILES}."
        )
    return [
        f"Copernicus_DSM_COG_10_{'S' if latitude < 0 else 'N'}{abs(latitude):02}_00_"
        f"{'W' if longitude < 0 else 'E'}{abs(longitude):03}_00_DEM"
        for longitude, latitude in corners.tolist()
    ]


def _download(url: str, path: Path, report: Callable[[float], None]) -> None:
    deadline = time.monotonic() + TILE_SECONDS
    with urllib.request.urlopen(url, timeout=SILENCE_SECONDS) as reply, path.open("wb") as file:
        size = reply.length or 0
        while chunk := reply.read1(1 << 18):
            file.write(chunk)
            if max(size, file.tell()) > MAX_TILE_BYTES:
                raise OSError(f"a tile is larger than the limit of {MAX_TILE_BYTES / 1e6:g} MB")
            if time.monotonic() > deadline:
                raise OSError(f"a tile took over {TILE_SECONDS / 60:g} minutes")
            report(file.tell() / size if size else 0)
        if file.tell() < size:
            raise OSError("a tile was cut short")


def _tile(name: str, grid: Grid, report: Callable[[float], None]) -> Array | None:
    """Its elevations over the grid; or None if there is no such tile, as at sea."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "tile.tif"
        try:
            _download(f"{address()}/{name}/{name}.tif", path, report)
        except HTTPError as error:
            if error.code == HTTPStatus.NOT_FOUND:
                return None
            raise OSError(f"it answered {error.code}, {error.reason}") from error
        try:
            # Only as GeoTIFF: other formats can name more files.
            with rasterio.open(path, driver="GTiff") as source:
                return warped(source, grid)
        except rasterio.errors.RasterioError as error:
            raise OSError("what it sent is not a GeoTIFF") from error


def _elevation(grid: Grid, progress: Progress) -> Array:
    names = tiles(grid)
    if not address().startswith(("http://", "https://")):
        raise InputError(f"{SETTING} must start with https:// or http://; got {address()!r}.")

    def report(index: int, share: float) -> None:
        progress(LABEL, round(100 * (index + share)), 100 * len(names))

    try:
        found = [_tile(name, grid, partial(report, index)) for index, name in enumerate(names)]
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", error)
        raise InputError(f"Cannot fetch terrain from {address()}: {cause}.") from error
    land = [tile for tile in found if tile is not None]
    if not land:
        raise InputError(f"{address()} has no terrain for this grid. Check the grid's CRS.")
    return np.nan_to_num(np.fmax.reduce(land))  # Where there is no tile, there is sea.


def _entry(grid: Grid) -> Path:
    crs = grid.crs.to_wkt() if grid.crs else ""
    return cache.folder("terrain", cache.digest(address(), crs, np.array(grid.bounds)))


def cached(grid: Grid) -> Relief | None:
    """What was fetched before, if anything. It never uses the network."""
    entry = _entry(grid)
    try:
        with files.open_netcdf(entry / "elevation.nc") as data:
            elevation = data["elevation"].to_numpy()
    except InputError:  # Absent or damaged, it has to be fetched again.
        return None
    cache.mark_used(entry)
    return Relief.lit(elevation, grid, CREDIT)


def fetch(grid: Grid, progress: Progress | None = None) -> Relief:
    """From the cache, or else from the network. A failure leaves nothing in the cache."""
    if relief := cached(grid):
        return relief
    elevation = _elevation(grid, progress or (lambda *_: None))
    stored = xr.Variable(("y", "x"), elevation, encoding={"zlib": True, "fletcher32": True})
    with cache.writing(entry := _entry(grid)):
        files.write_netcdf(entry / "elevation.nc", xr.Dataset({"elevation": stored}))
    return Relief.lit(elevation, grid, CREDIT)
