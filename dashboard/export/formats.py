"""The files that each kind of product can be written as."""

from collections.abc import Collection
from pathlib import Path

from dashboard.products import MapProduct
from dashboard.products.options import Options
from emulation import Fit, InputError, files

FIGURES = {"png": "PNG image", "pdf": "PDF", "svg": "SVG drawing"}
MAP_FORMATS = FIGURES | {
    "html": "Interactive map (HTML)",
    "kml": "Google Earth (KML)",
    "tif": "GeoTIFF",
    "nc": "netCDF",
    "geojson": "GeoJSON",
    "gpkg": "GeoPackage",
}
CATEGORY_FORMATS = {key: MAP_FORMATS[key] for key in (*FIGURES, "html", "tif", "nc")}
REPORT_FORMATS = {"pdf": "PDF", "html": "HTML"}
CHART_FORMATS = {"csv": "CSV", "nc": "netCDF", **FIGURES, "html": "HTML"}


def formats_for(kind: type[Options]) -> dict[str, str]:
    """Each ending that a product can be written with, and its name."""
    if not issubclass(kind, MapProduct):
        return CHART_FORMATS
    return CATEGORY_FORMATS if kind.is_categorical else MAP_FORMATS


def fit_for(suffix: str, fit: Fit) -> Fit:
    """Only two formats hold more of a map than is drawn."""
    return fit if suffix in ("tif", "nc") else fit.for_pictures()


def format_of(path: Path, formats: Collection[str]) -> str:
    """Checks the path too, so that a mistake costs no waiting."""
    suffix = path.suffix.lower().removeprefix(".").replace("tiff", "tif")
    if suffix not in formats:
        raise InputError(f"Cannot write {path.name}: its name must end in .{', .'.join(formats)}.")
    files.check_writable(path)
    return suffix
