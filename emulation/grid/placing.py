"""From values at some cells to a map."""

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid


def on_grid(grid: Grid, cells: Array, values: Array) -> Array:
    """Values (..., cells) at flat indices as (..., y, x) in single precision, NaN elsewhere."""
    placed = np.full((*values.shape[:-1], grid.x.size * grid.y.size), np.nan, np.float32)
    placed[..., cells] = values
    return placed.reshape(*values.shape[:-1], *grid.shape)
