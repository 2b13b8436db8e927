"""What every raster format is read into."""

from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.errors import InputError


@dataclass(frozen=True, eq=False)
class Raster:
    """Values (y, x), southernmost row first, and NaN where there is no data.

    `unit`, `crs` and `label` are as the file states them, or empty.
    """

    grid: Grid
    values: Array
    format: str
    unit: str = ""
    crs: str = ""
    label: str = ""


def centres(start: float, step: float, count: int) -> Array:
    """The centres of `count` cells along an axis, whose first edge is at `start`."""
    # TITAN2D writes edges such as 1856459.999999.
    return (start + step * (np.arange(count) + 0.5)).round(4 if abs(step) > 0.1 else 12)


def numbers(text: str, rows: int, columns: int) -> Array:
    """(rows, columns), from a text grid's body. A word is an error: GDAL would read it as zero."""
    values = np.array(text.split(), np.float32)
    if values.size != rows * columns:
        raise InputError(
            f"it has {values.size:,} values where its header gives {rows * columns:,} (truncated?)."
        )
    return values.reshape(rows, columns)


def without_nodata(values: Array, nodata: float | None) -> Array:
    """A nodata value of zero stays zero: such a file has no other way to say "dry"."""
    return np.where(values == np.float32(nodata), np.nan, values) if nodata else values
