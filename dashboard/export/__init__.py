"""Products as files. The page and the command line both call `render`."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import xarray as xr

from dashboard.products import Request
from dashboard.sheet import Sheet
from emulation import Ensemble, InputError, files
from emulation.arrays import Array
from emulation.ensemble.geometry import Place, merged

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


def font_advice(ensemble: Ensemble, added: Sequence[Place], suffix: str) -> str:
    """What to install, if a figure would have characters that no font here can draw."""
    if suffix not in ("png", "pdf"):
        return ""
    from dashboard.export import fonts

    names = [place.name for place in (*ensemble.landmarks.places, *added)]
    about = [ensemble.about.get(key, "") for key in ("title", "source", "comment")]
    return fonts.advice([*names, *about, *ensemble.design.inputs, ensemble.quantity.heading])


def render(
    data: xr.Dataset,
    request: Request,
    ensemble: Ensemble,
    suffix: str,
    relief: Array | None = None,
    added: Sequence[Place] = (),
) -> bytes:
    """A map product in one of MAP_FORMATS. Each writer is imported only when it is wanted."""
    if suffix == "nc":
        return netcdf(data)
    if suffix == "tif":
        from dashboard.export.raster import geotiff

        return geotiff(data, ensemble.grid)
    sheet = Sheet.of(data, ensemble, request)
    if suffix == "geojson":
        from dashboard.export.vector import geojson

        return geojson(sheet)
    from dashboard.export.figure import figure

    landmarks = replace(ensemble.landmarks, places=merged(ensemble.landmarks.places, added))
    return figure(sheet, landmarks, suffix, relief)
