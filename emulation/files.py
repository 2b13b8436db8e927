"""Reading and writing files: whole or not at all, and with one clear message on failure."""

import codecs
import os
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from emulation.errors import InputError, OverwriteError

VERSION = version("ghaut")
FORMAT_VERSION = 2
MAX_TEXT_BYTES = 20_000_000

PathLike = str | os.PathLike[str]

# HDF5 is not thread-safe, and the dashboard reads and writes from several threads.
_NETCDF = threading.RLock()
_OUTPUT = ContextVar[PathLike | None]("output", default=None)
_MARKED = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


@contextmanager
def reserved(output: PathLike | None) -> Iterator[None]:
    """Refuse to read the file that the work inside will write, since it would be lost."""
    token = _OUTPUT.set(output)
    try:
        yield
    finally:
        _OUTPUT.reset(token)


def _check_size(path: PathLike, size: int, limit: float) -> None:
    if size > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 1e6:g} MB.")


def check_readable(path: PathLike, limit: float = float("inf")) -> None:
    """Every read starts here. It keeps GDAL and netCDF, which would fetch a URL, to local files."""
    source = Path(path)
    output = _OUTPUT.get()
    if not source.exists():
        raise InputError(f"Cannot read {path}: there is no such file.")
    if output and Path(output).exists() and source.samefile(output):
        raise OverwriteError(f"{output} is also an input, and would be lost. Choose another name.")
    _check_size(path, source.stat().st_size, limit)


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work is done rather than after."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"Cannot write {target}: it is a folder.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {target}: no permission to write in its folder.")


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` once it is complete and on disk."""
    check_writable(path)
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a file, whole or not at all."""
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def read_bytes(path: PathLike, limit: int = MAX_TEXT_BYTES) -> bytes:
    """All of a file, or of a pipe, that is within the limit."""
    check_readable(path)
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    _check_size(path, len(content), limit)
    return content


def decode(
    content: bytes, name: str, encoding: str | None = None, remedy: str = "Save it as UTF-8."
) -> str:
    """As its byte-order mark says; or else in the given encoding, or UTF-8. Never by a guess."""
    marked = _MARKED.get(content[:3]) or _MARKED.get(content[:2])
    try:
        return content.decode(marked or encoding or "utf-8")
    except LookupError as error:
        raise InputError(f"{encoding!r} is not a known encoding, such as cp1252.") from error
    except UnicodeError as error:
        raise InputError(f"{name} is not {encoding or 'UTF-8'} text. {remedy}") from error


def read_text(path: PathLike, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a file whose format requires Unicode, as TOML and GeoJSON do."""
    return decode(read_bytes(path, limit), str(path))


def write_netcdf(path: PathLike, root: xr.Dataset, groups: Mapping[str, xr.Dataset] = {}) -> None:
    """Write a dataset and any named groups as one file, whole or not at all."""
    with atomic(path) as scratch, _NETCDF:
        try:
            root.to_netcdf(scratch, engine="netcdf4")
            for name, group in groups.items():
                group.to_netcdf(scratch, mode="a", group=name, engine="netcdf4")
        except RuntimeError as error:  # How the netCDF library reports a failed write.
            raise OSError(f"{error} (is the disk full?)") from error


@contextmanager
def open_netcdf(path: PathLike, group: str | None = None) -> Iterator[xr.Dataset]:
    """A lazy dataset. Whatever fails while it is read becomes a message that names the file."""
    check_readable(path)
    try:
        with (
            _NETCDF,
            xr.open_dataset(
                Path(path), group=group, engine="netcdf4", decode_times=False, cache=False
            ) as data,
        ):
            check_version(data.attrs.get("ghaut_format_version", FORMAT_VERSION))
            yield data
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, RuntimeError, AttributeError, KeyError, TypeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"{path} is damaged or is not a netCDF file of this kind ({cause})."
        ) from error


def check_version(found: int) -> None:
    """Refuse a file whose format version is newer than this release's."""
    if int(found) > FORMAT_VERSION:
        raise InputError(
            f"This file has format version {found}, from a newer Ghaut; this release reads up to "
            f"version {FORMAT_VERSION}. Upgrade Ghaut to open it."
        )


def stamp(kind: str) -> dict[str, str | int]:
    """The global attributes that say what a file is."""
    return {
        "Conventions": "CF-1.8",
        "ghaut_kind": kind,
        "ghaut_format_version": FORMAT_VERSION,
        "ghaut_version": VERSION,
    }
