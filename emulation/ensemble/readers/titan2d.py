"""TITAN2D's records, and the input list of its hazard-map workflow."""

import re

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.limits import check_cells
from emulation.ensemble.readers.raster import Raster, centres, numbers
from emulation.ensemble.readers.tables import Table
from emulation.errors import InputError

FORMAT = "TITAN2D"
TERRAIN = "elevation.grid"
LIST_OPENING = re.compile(rb"additional\W+file\W+format\W+lines")

_NUMBER = r"([-+.\deE]+)"
_AXES = (rf"N{a}=\s*(\d+):\s*{a.upper()}=\{{\s*{_NUMBER},\s*{_NUMBER}\s*\}}" for a in "xy")
HEADER = re.compile(r"\s*" + r"\s*".join(_AXES) + r"\s*(Pileheight|KineticEnergy)=")
_BY_DIRECTION = ["log10 volume", "direction (degrees)", "bed friction", "internal friction"]
_BY_VENT = ["log10 volume", "easting", "northing", "bed friction"]


def read(text: str, header: re.Match[str]) -> Raster:
    """From a record's text, and the match of `HEADER`."""
    columns, rows = int(header[1]), int(header[4])
    check_cells(rows * columns)
    west, east, south, north = (float(header[i]) for i in (2, 3, 5, 6))
    x = centres(west, (east - west) / columns, columns)
    y = centres(south, (north - south) / rows, rows)
    values = numbers(text[header.end() :], rows, columns)
    if not np.isfinite(values).all():
        raise InputError("it holds NaN or infinite values: the run failed.")
    values[[0, -1]] = values[:, [0, -1]] = np.nan  # Always written as zero, whatever flowed there.
    return Raster(Grid(x, y), values, FORMAT, "m3/s2" if header[7] == "KineticEnergy" else "")


def negligible_depth(volume: Array) -> Array:
    """In m, for a volume in m³. TITAN2D does not move a thinner film, and leaves it anywhere."""
    return np.cbrt(volume) / 1e4


def is_input_list(table: Table) -> bool:
    """Whether `input_list` made it, so that its direction is TITAN2D's angle."""
    return table.header is _BY_DIRECTION


def input_list(text: str, name: str) -> Table:
    """uncertain_input_list.txt, which has counts in place of a header, and one of two layouts."""
    lines = [(i, line.strip()) for i, line in enumerate(text.splitlines(), 1) if line.strip()][1:]
    comments = " ".join(line for _, line in lines if line.startswith("%"))
    rows = {i: line.replace(",", " ").split() for i, line in lines if not line.startswith("%")}
    counts = list(rows.values())[:2]
    body = list(rows.values())[2:]
    if [row[:1] for row in counts] != [["4"], [str(len(body))]] or {*map(len, body)} != {4}:
        raise InputError(
            f"{name} should give 4 inputs, the number of runs, then that many rows of 4 values."
        )
    # The first comment names a direction in both layouts.
    by_vent = re.search(r"utm_?[en]|easting", comments, re.IGNORECASE)
    return Table(name, _BY_VENT if by_vent else _BY_DIRECTION, body, list(rows)[2:], " ")
