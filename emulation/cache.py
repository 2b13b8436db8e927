"""The on-disk cache of fits and their checkpoints. All of it can be made again."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
lazy from filelock import FileLock, Timeout

from emulation.arrays import Array
from emulation.errors import InputError

MAX_BYTES = 8_000_000_000


def digest(*parts: str | Array) -> str:
    """A key of 32 hexadecimal digits, from some texts and the bytes of some arrays."""
    total = hashlib.sha256()
    for part in parts:
        total.update(part.encode() if isinstance(part, str) else np.ascontiguousarray(part).data)
        total.update(b"\0")
    return total.hexdigest()[:32]


def is_usable(path: Path) -> bool:
    """Whether a folder is there, or can be made, and can be written."""
    with suppress(OSError):
        path.mkdir(parents=True, exist_ok=True)
        return os.access(path, os.W_OK)
    return False


@cache
def _usual_root() -> Path:
    """The user's cache folder or, for one who has none, a private and temporary one."""
    with suppress(RuntimeError):  # There is no home folder.
        usual = user_cache_path("ghaut")
        if usual.is_absolute() and is_usable(usual):
            return usual
    scratch = tempfile.mkdtemp(prefix="ghaut-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    return Path(scratch)


def root() -> Path:
    """Where all the entries are."""
    return Path(os.environ.get("GHAUT_CACHE") or _usual_root())


def folder(kind: str, key: str) -> Path:
    """Where an entry is, or would be."""
    return root() / kind / key


def _lock(entry: Path) -> FileLock:
    return FileLock(entry.with_name(f"{entry.name}.lock"))


@contextmanager
def writing(entry: Path) -> Iterator[None]:
    """Hold an entry against other processes, which wait and then find the work done."""
    lock = _lock(entry)
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
        entry.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use the cache folder {entry.parents[1]}: {error.strerror}. "
            "Set GHAUT_CACHE to a folder that can be written."
        ) from error
    try:
        for leftover in entry.glob(".*.part"):  # From a process that was killed.
            leftover.unlink()
        yield
        _trim(entry)
    finally:
        lock.release()


def mark_used(entry: Path) -> None:
    """Put an entry last in line to be discarded."""
    with suppress(OSError):
        os.utime(entry)


def discard(entry: Path) -> None:
    """Remove an entry, unless another process is writing it."""
    with suppress(Timeout, OSError), _lock(entry).acquire(timeout=0):
        shutil.rmtree(entry)


def _trim(newest: Path) -> None:
    """Keep the most recently used entries of this kind that fit in MAX_BYTES."""
    with suppress(OSError):  # Another process may be trimming too.
        entries = [path for path in newest.parent.iterdir() if path.is_dir()]
        total = 0
        for entry in sorted(entries, key=lambda path: -path.stat().st_mtime):
            total += sum(file.stat().st_size for file in entry.iterdir())
            if total > MAX_BYTES and entry != newest:
                discard(entry)
