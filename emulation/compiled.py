"""Compiling with numba, whose cache must be somewhere that can be written."""

import os
from pathlib import Path
from typing import Any

import numba

from emulation import cache

# numba keeps compiled code beside its source, or else in the home folder, or else fails.
if not (
    "NUMBA_CACHE_DIR" in os.environ or cache.is_usable(Path(__file__).with_name("__pycache__"))
):
    os.environ["NUMBA_CACHE_DIR"] = str(cache.root() / "compiled")
    numba.core.config.reload_config()


def compiling(fastmath: bool | set[str]) -> Any:
    """A decorator for a function that is cached on disk, and releases the GIL."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=fastmath)
