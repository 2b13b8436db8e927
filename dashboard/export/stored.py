"""Reading back what an export says about how it was made."""

from pathlib import Path

lazy import rasterio

from dashboard.products import MapProduct, Probability, requested
from emulation import InputError, Scenario, files


def _tags(path: Path) -> dict[str, str]:
    files.check_readable(path)
    try:
        with rasterio.open(path) as raster:
            return dict(raster.tags())
    except rasterio.errors.RasterioError as error:
        raise InputError(f"{path} is damaged or is not a GeoTIFF.") from error


def read_scenario(path: Path) -> tuple[Scenario, MapProduct]:
    """From a scenario file, or from an exported netCDF or GeoTIFF with the map that it holds."""
    if path.suffix.lower() == ".nc":
        with files.open_netcdf(path) as data:
            attrs = data.attrs
    elif path.suffix.lower() in (".tif", ".tiff"):
        attrs = _tags(path)
    else:
        return Scenario.open(path), Probability()
    if "scenario" not in attrs:
        raise InputError(f"{path} holds no scenario: it is not a map that Ghaut exported.")
    try:
        request = requested(attrs.get("request", "{}"))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} has a damaged record of its map: {error}") from error
    return Scenario.from_toml(attrs["scenario"], str(path)), request
