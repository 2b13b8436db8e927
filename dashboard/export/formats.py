"""The files that each kind of product can be written as."""

from collections.abc import Collection
from pathlib import Path

from emulation import InputError, files

FIGURES = {"png": "PNG image", "pdf": "PDF", "svg": "SVG drawing"}
MAP_FORMATS = FIGURES | {
    "html": "Interactive map (HTML)",
    "kml": "Google Earth (KML)",
    "tif": "GeoTIFF",
    "nc": "netCDF",
    "geojson": "GeoJSON",
    "gpkg": "GeoPackage",
}
CHART_FORMATS = {"csv": "CSV", "nc": "netCDF", **FIGURES, "html": "HTML"}


def format_of(path: Path, formats: Collection[str]) -> str:
    """Checks the path too, so that a mistake costs no waiting."""
    suffix = path.suffix.lower().removeprefix(".").replace("tiff", "tif")
    if suffix not in formats:
        raise InputError(f"Cannot write {path.name}: its name must end in .{', .'.join(formats)}.")
    files.check_writable(path)
    return suffix
