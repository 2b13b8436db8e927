"""GeoTIFF, and what GDAL finds in the sidecars of any raster."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import rasterio

from emulation import files
from emulation.ensemble.geometry import Grid
from emulation.ensemble.limits import check_cells, check_size
from emulation.ensemble.readers.raster import Raster, centres, without_nodata
from emulation.errors import InputError


def sidecars(path: Path) -> list[Path]:
    """The files beside a raster that say more of it."""
    endings = (".prj", ".tfw", ".tifw", ".wld", f"{path.suffix}.aux.xml", f"{path.suffix}.msk")
    named = (path.with_name(path.stem + each) for e in endings for each in (e, e.upper()))
    return [each for each in named if each.is_file()]


@contextmanager
def opened(path: Path, driver: str) -> Iterator[Any]:
    """As rasterio opens it, by that driver alone."""
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path, driver=driver) as source:
            yield source
    except rasterio.errors.RasterioError as error:
        raise InputError("it is damaged or truncated.") from error


def crs_of(source: Any, path: Path) -> str:
    """GDAL looks for a .prj beside an ASCII grid, but not beside a TIFF."""
    if source.crs:
        return str(source.crs.to_wkt())
    found = [each for each in sidecars(path) if each.suffix.lower() == ".prj"]
    return files.read_text(found[0]) if found else ""


def _as_stated(raster: Raster, source: Any, band: int) -> Raster:
    index = band - 1
    tags = {key.casefold(): value for key, value in (source.tags() | source.tags(band)).items()}
    values = without_nodata(raster.values, source.nodatavals[index])
    return replace(
        raster,
        values=(values * source.scales[index] + source.offsets[index]).astype(np.float32),
        unit=source.units[index] or tags.get("units") or tags.get("unit", ""),
        label=source.descriptions[index] or "",
    )


def with_sidecars(raster: Raster, path: Path) -> Raster:
    """An ASCII grid, with the CRS, nodata value, scale and unit that the files beside it state."""
    if not sidecars(path):
        return raster
    with opened(path, "AAIGrid") as source:
        return _as_stated(replace(raster, crs=crs_of(source, path)), source, 1)


def read_geotiff(path: Path) -> list[Raster]:
    """Each of its bands."""
    with opened(path, "GTiff") as source:
        check_cells(source.width * source.height)
        check_size(source.count, source.width * source.height)
        t = source.transform
        if t.is_identity or t.b or t.d:
            raise InputError("it must have a georeferenced grid that is not rotated.")
        across, up = (slice(None, None, 1 if step > 0 else -1) for step in (t.a, t.e))
        grid = Grid(centres(t.c, t.a, source.width)[across], centres(t.f, t.e, source.height)[up])
        bands = source.read(masked=source.nodata != 0, out_dtype=np.float32)
        crs = crs_of(source, path)
        return [
            _as_stated(Raster(grid, values[up, across], "GeoTIFF", crs=crs), source, band)
            for band, values in enumerate(np.ma.filled(bands, np.nan), 1)
        ]
