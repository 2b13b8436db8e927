"""Reading and writing files: whole or not at all, and with one clear message on failure."""

import os
import threading
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import xarray as xr

from emulation.errors import InputError

VERSION = version("ghaut")
FORMAT_VERSION = 2
MAX_TEXT_BYTES = 20_000_000

PathLike = str | os.PathLike[str]

# HDF5 is not thread-safe, and the dashboard reads and writes from several threads.
_NETCDF = threading.RLock()


def check_exists(path: PathLike) -> None:
    """Also keeps GDAL and netCDF, which would fetch a URL, to local files."""
    if not Path(path).exists():
        raise InputError(f"Cannot read {path}: there is no such file.")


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
    with atomic(path) as scratch:
        scratch.write_bytes(content)


def read_bytes(path: PathLike, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {limit / 1e6:g} MB.")
    return content


def decode(content: bytes, name: str) -> str:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{name} is not a text file. Save it as UTF-8 text.")
    return text


def write_netcdf(path: PathLike, root: xr.Dataset, groups: Mapping[str, xr.Dataset] = {}) -> None:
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
    check_exists(path)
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
