"""Reading a raster of vent-opening probability into a scenario, which then holds it."""

from pathlib import Path
from typing import Any

import numpy as np

from emulation.ensemble.geometry import Grid
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import results
from emulation.ensemble.regrid import summed
from emulation.errors import InputError
from emulation.scenario.vent import MAX_RASTER_CELLS
from emulation.words import to_figures

_WEIGHT = Quantity("weight", "")


def vent_table(path: Path) -> dict[str, Any]:
    """The keys of a `raster` vent. Nodata is zero, and a large raster is averaged down."""
    raster = results.read_raster(path)
    with results.naming(path):
        source = results.placed(raster).grid
        values = np.nan_to_num(_WEIGHT.checked(raster.values))
    rows, columns = np.nonzero(values)
    if not len(rows):
        raise InputError(f"{path} is zero everywhere, so no vent could open.")
    dx, dy = source.step
    west, south = source.x[columns.min()] - dx / 2, source.y[rows.min()] - dy / 2
    width = (np.ptp(columns) + 1) * dx
    height = (np.ptp(rows) + 1) * dy
    size = min(dx, dy)
    while (np.ceil(width / size) + 1) * (np.ceil(height / size) + 1) > MAX_RASTER_CELLS:
        size += min(dx, dy)
    x, y = (
        start + size * (np.arange(max(np.ceil(length / size - 1e-6), 2)) + 0.5)
        for start, length in ((west, width), (south, height))
    )
    weights = summed(values, source, Grid(x, y))[::-1]
    return {
        "west": float(west),
        "north": float(y[-1] + size / 2),
        "cell_size": float(size),
        "weights": [[to_figures(w, 4) for w in row] for row in weights / weights.max()],
        **({"crs": source.crs.to_string()} if source.crs else {}),
    }
