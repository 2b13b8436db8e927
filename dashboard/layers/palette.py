"""Every colour that a map's cell can have, in one table, so that a cell is one byte."""

import numpy as np

from dashboard.layers.scales import (
    DISTINCT,
    DRY,
    GREEN_PURPLE,
    SAND_PLUM,
    YELLOW_RED,
    Colours,
    Scale,
)
from emulation.arrays import Array
from emulation.grid.status import Status

INK = "#22272b"
QUIET = "#565e66"
WARNING = "#8a1c14"
RULE = "#8b9299"
SEA = "#f7f9fb"
NOW_COLOUR = "#a3201d"
EVACUATED_COLOUR = "#2b6f8e"
METHOD_COLOURS = {
    "censored": "#a3201d",
    "censored-raw": "#d98200",
    "with-zeros": "#2b6f8e",
    "without-zeros": "#6b4c9a",
    "log": "#2e7d4f",
    "count": "#444444",
}
# Ground and stripe colours. All are grey, so that none can be taken for a value.
STATUS_COLOURS = {
    Status.NO_RUN_REACHED: ("#cfd2d5", "#cfd2d5"),
    Status.NOT_FITTED: ("#a9adb3", "#ffffff"),
    Status.NO_DATA: ("#6f747a", "#3a3e43"),
}
STEPS = 79
_RAMPS = (YELLOW_RED, SAND_PLUM, GREEN_PURPLE)
_DRY = STEPS * len(_RAMPS)


def ramp(colours: Colours) -> list[str]:
    """`STEPS` colours, evenly through the given ones."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    at = np.linspace(0, 1, STEPS)
    known = np.linspace(0, 1, len(stops))
    table = np.column_stack([np.interp(at, known, channel) for channel in stops.T])
    return [f"#{bytes(row).hex()}" for row in table.round().astype(int).tolist()]


PALETTE = [
    *(colour for colours in _RAMPS for colour in ramp(colours)),
    DRY,
    *(colour for pair in STATUS_COLOURS.values() for colour in pair),
    *DISTINCT,
]


def step_of(shares: Array) -> Array:
    """Where values from 0 to 1 lie in a `ramp`."""
    return (np.nan_to_num(shares).clip(0, 1) * (STEPS - 1)).round().astype(np.uint8)


def indices(values: Array, status: Array, scale: Scale) -> Array:
    """Each cell's place in `PALETTE`."""
    if scale.categories:
        places = np.array(list(map(PALETTE.index, scale.colours)), np.uint8)
        found = places[np.nan_to_num(values).astype(int)]
    else:
        found = step_of(scale.stretch(values)) + STEPS * _RAMPS.index(scale.colours)
    if scale.zero:
        found[values == 0] = _DRY
    rows, columns = np.nonzero(status)
    striped = (rows + columns) // max(len(values) // 150, 1) % 4 == 0
    found[rows, columns] = _DRY + 2 * status[rows, columns].astype(int) - 1 + striped
    return found
