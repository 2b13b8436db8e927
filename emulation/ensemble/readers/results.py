"""Finding the files that hold the runs' output, and reading one in whichever format it has."""

import gzip
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from emulation import files
from emulation.ensemble import units
from emulation.ensemble.geometry import parse_crs
from emulation.ensemble.limits import MAX_RUNS
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import esri, gdal, titan2d
from emulation.ensemble.readers.raster import Raster
from emulation.errors import InputError
from emulation.keywords import Keyword

MAX_BYTES = 200_000_000
_MOST_ENTRIES = 1_000_000
_SIDECARS = (".prj", ".xml", ".tfw", ".tifw", ".wld", ".ovr", ".msk")


def _is_result(path: Path, pattern: str | None) -> bool:
    name = path.name.lower().removesuffix(".gz")
    if name.startswith(".") or name.endswith(_SIDECARS):
        return False
    if pattern:
        return path.match(pattern)
    return "pileheightrecord" in name or name.endswith((".asc", ".tif", ".tiff"))


def find_results(folder: Path, pattern: str | None) -> list[Path]:
    """Relative paths, at any depth."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder of results. If it is an archive, unpack it first."
        )
    found = []
    for seen, path in enumerate(folder.rglob("*")):
        if _is_result(path, pattern) and path.is_file():
            found.append(path.relative_to(folder))
        if len(found) > 4 * MAX_RUNS or seen > _MOST_ENTRIES:
            raise InputError(f"{folder} holds too many files; the limit is {MAX_RUNS:,} runs.")
    if not found:
        raise InputError(
            f"{folder} holds no {pattern or 'pileheightrecord.*, .asc or .tif'} files."
        )
    return sorted(found)


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The file or, if it is gzipped, a plain copy with its sidecars beside it."""
    if path.suffix.lower() != ".gz":
        yield path
        return
    with gzip.open(path) as packed:
        content = packed.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(f"it unpacks to more than the limit of {MAX_BYTES / 1e6:g} MB.")
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / path.stem
        plain.write_bytes(content)
        for sidecar in gdal.sidecars(path.with_suffix("")):
            shutil.copy(sidecar, folder)
        yield plain


def _parse(path: Path) -> list[Raster]:
    with path.open("rb") as file:
        if file.read(2) in (b"II", b"MM"):
            return gdal.read_geotiff(path)
    unknown = InputError("it is not a TITAN2D record, an ESRI ASCII grid or a GeoTIFF.")
    content = files.read_bytes(path, MAX_BYTES)
    try:
        text = files.decode(content, path.name)
    except InputError as error:
        raise unknown from error
    if header := titan2d.HEADER.match(text):
        return [titan2d.read(text, header)]
    if esri.HEADER_LINE.match(text):
        return [esri.read(text, path)]
    raise unknown if text.strip() else InputError("it is empty.")


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Whatever is wrong with a file becomes a message that names it."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{path}: its header has no {error}.") from error
    except (ValueError, ArithmeticError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {str(error)[:300].rstrip('.')}.") from error


def read_bands(path: Path) -> list[Raster]:
    """As the file states them. Only a GeoTIFF can have several."""
    files.check_readable(path)
    with naming(path), _unpacked(path) as plain:
        return _parse(plain)


def read_raster(path: Path) -> Raster:
    """The only band of a file."""
    raster, *more = read_bands(path)
    if more:
        raise InputError(f"{path}: it has {len(more) + 1} bands, where one is expected.")
    return raster


def placed(raster: Raster, *, crs_given: bool = False) -> Raster:
    """With its CRS on its grid, which must be in metres. A given CRS replaces one of no use."""
    crs = None
    try:
        crs = parse_crs(raster.crs) if raster.crs else None
    except InputError as error:
        if not crs_given:
            remedy = f"If its coordinates are metres, give {Keyword('crs')}."
            raise InputError(f"{error} {remedy}") from error
    raster.grid.check_metres()
    return replace(raster, grid=replace(raster.grid, crs=crs))


def measured(raster: Raster, quantity: Quantity, unstated_unit: str = "") -> Raster:
    """In the quantity's unit, and checked."""
    unit = raster.unit or unstated_unit
    values = units.converted(raster.values, unit, quantity.unit, f"its {quantity.noun}")
    return replace(raster, values=quantity.checked(values), unit=quantity.unit)
