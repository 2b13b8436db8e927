"""Reading one run's output: TITAN2D's pileheightrecord, ESRI ASCII or GeoTIFF, gzipped or not."""

import gzip
import io
import re
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyproj

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, check_cells, parse_crs
from emulation.ensemble.quantity import Quantity
from emulation.errors import InputError

LEAST_CELL = 0.005
MAX_BYTES = 200_000_000
_NUMBER = r"([-+.\deE]+)"
_TITAN = re.compile(
    r"\s*"
    + r"\s*".join(rf"N{a}=\s*(\d+):\s*{a.upper()}=\{{\s*{_NUMBER},\s*{_NUMBER}\s*\}}" for a in "xy")
    + r"\s*Pileheight="
)
_ESRI_LINE = re.compile(
    r"\s*(ncols|nrows|[xy]llcorner|[xy]llcenter|cellsize|d[xy]|nodata_value)\s+(\S+)", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Raster:
    """Values (y, x), southernmost row first, and NaN where there is no data."""

    grid: Grid
    values: Array
    format: str


def is_result(path: Path) -> bool:
    name = path.name.lower().removesuffix(".gz")
    if name.startswith(".") or name.endswith((".prj", ".xml", ".tfw", ".ovr")):
        return False
    return "pileheightrecord" in name or name.endswith((".asc", ".tif", ".tiff"))


def _centres(start: float, step: float, count: int) -> Array:
    if abs(step) < LEAST_CELL:
        raise InputError(f"its cells are {abs(step):g} across: it must be in metres, not degrees.")
    # TITAN2D writes edges such as 1856459.999999.
    return (start + step * (np.arange(count) + 0.5)).round(4)


def _numbers(text: str, rows: int, columns: int) -> Array:
    values = np.array(text.split(), np.float32)
    if values.size != rows * columns:
        raise InputError(
            f"it has {values.size:,} heights where its header gives "
            f"{rows * columns:,} (truncated?)."
        )
    return values.reshape(rows, columns)


def _titan(text: str, header: re.Match[str]) -> Raster:
    columns, rows = int(header[1]), int(header[4])
    check_cells(rows * columns)
    west, east, south, north = (float(header[i]) for i in (2, 3, 5, 6))
    grid = Grid(
        _centres(west, (east - west) / columns, columns),
        _centres(south, (north - south) / rows, rows),
    )
    height = _numbers(text[header.end() :], rows, columns)
    if not np.isfinite(height).all():
        raise InputError("it holds NaN or infinite heights: the run failed.")
    height[[0, -1]] = height[:, [0, -1]] = np.nan  # Always written as zero, whatever flowed there.
    return Raster(grid, height, "TITAN2D")


def _esri(text: str, path: Path) -> Raster:
    # GDAL reads this format too, but takes a word among the heights for a zero.
    header, end = {}, 0
    while line := _ESRI_LINE.match(text, end):
        header[line[1].lower()], end = float(line[2]), line.end()
    rows, columns = int(header["nrows"]), int(header["ncols"])
    check_cells(rows * columns)
    axes = []
    for axis, count in ("x", columns), ("y", rows):
        step = header.get(f"d{axis}") or header["cellsize"]
        centre = header.get(f"{axis}llcenter")
        axes.append(
            _centres(
                header[f"{axis}llcorner"] if centre is None else centre - step / 2, step, count
            )
        )
    height = _numbers(text[end:], rows, columns)[::-1]
    height[height == np.float32(header.get("nodata_value", -9999))] = np.nan
    sidecar, crs = path.with_name(path.name.removesuffix(".gz")).with_suffix(".prj"), None
    if sidecar.exists():
        crs = parse_crs(files.decode(files.read_bytes(sidecar), sidecar.name))
    return Raster(Grid(axes[0], axes[1], crs), height, "ESRI ASCII")


def _geotiff(content: bytes) -> Raster:
    import rasterio

    try:
        with (
            warnings.catch_warnings(action="ignore"),
            rasterio.open(io.BytesIO(content), driver="GTiff") as source,
        ):
            check_cells(source.width * source.height)
            t = source.transform
            if t.is_identity or t.b or t.d or source.count != 1:
                raise InputError(
                    "it must have one band and a georeferenced grid that is not rotated."
                )
            height = (
                source.read(1, masked=True).astype(float).filled(np.nan) * source.scales[0]
                + source.offsets[0]
            )
            crs: pyproj.CRS | None = parse_crs(source.crs.to_wkt()) if source.crs else None
    except rasterio.errors.RasterioError as error:
        raise InputError("it is a damaged or truncated GeoTIFF.") from error
    across, up = (slice(None, None, 1 if step > 0 else -1) for step in (t.a, t.e))
    x, y = _centres(t.c, t.a, height.shape[1])[across], _centres(t.f, t.e, height.shape[0])[up]
    return Raster(Grid(x, y, crs), height[up, across].astype(np.float32), "GeoTIFF")


def _parse(content: bytes, path: Path) -> Raster:
    if path.suffix.lower() == ".gz":
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"it unpacks to more than the limit of {MAX_BYTES / 1e6:g} MB.")
    if content[:2] in (b"II", b"MM"):
        return _geotiff(content)
    text = content.decode("utf-8-sig")
    if header := _TITAN.match(text):
        return _titan(text, header)
    if _ESRI_LINE.match(text):
        return _esri(text, path)
    raise InputError(
        "it is empty."
        if not text.strip()
        else "it is not a TITAN2D record, an ESRI ASCII grid or a GeoTIFF."
    )


def read_raster(path: files.PathLike, quantity: Quantity) -> Raster:
    """Whatever is wrong with the file becomes a message that names it."""
    content = files.read_bytes(path, MAX_BYTES)
    try:
        raster = _parse(content, Path(path))
        values = raster.values
        values[(values < 0) & (values > -1e-3)] = 0  # A solver's rounding.
        quantity.check(values)
        if np.isnan(values).all():
            raise InputError("it has no data in any cell.")
    except KeyError as error:
        raise InputError(f"{path}: its header has no {error}.") from error
    except (ValueError, ArithmeticError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {str(error)[:200].rstrip('.')}.") from error
    return raster
