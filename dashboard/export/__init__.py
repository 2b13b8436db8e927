"""Products as files. The page and the command line both call `render`."""

import tempfile
from collections.abc import Collection
from pathlib import Path

import xarray as xr

from dashboard.products import Request
from dashboard.sheet import Sheet
from emulation import InputError, files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Landmarks

MAP_FORMATS = {
    "png": "PNG",
    "pdf": "PDF",
    "svg": "SVG",
    "tif": "GeoTIFF",
    "nc": "netCDF",
    "geojson": "GeoJSON",
}
TABLE_FORMATS = ("csv", "nc")


def format_of(path: Path, formats: Collection[str]) -> str:
    """Checks the path too, so that a mistake costs no waiting."""
    suffix = path.suffix.lower().removeprefix(".").replace("tiff", "tif")
    if suffix not in formats:
        raise InputError(f"Cannot write {path.name}: its name must end in .{', .'.join(formats)}.")
    files.check_writable(path)
    return suffix


def netcdf(data: xr.Dataset) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "product.nc"
        files.write_netcdf(path, data)
        return path.read_bytes()


def render(
    data: xr.Dataset,
    request: Request,
    grid: Grid,
    landmarks: Landmarks,
    suffix: str,
    relief: Array | None = None,
) -> bytes:
    """A map product in one of MAP_FORMATS. Each writer is imported only when it is wanted."""
    if suffix == "nc":
        return netcdf(data)
    if suffix == "tif":
        from dashboard.export.raster import geotiff

        return geotiff(data, grid)
    sheet = Sheet.of(data, grid, request)
    if suffix == "geojson":
        from dashboard.export.vector import geojson

        return geojson(sheet)
    from dashboard.export.figure import figure

    return figure(sheet, landmarks, suffix, relief)
