"""Charts over one or two of the simulator's inputs: where values and their marks go."""

import numpy as np

from dashboard.layers.chart import Axis
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.words import heading, scientific

_COMPASS: dict[float, str] = {0: "N", 90: "E", 180: "S", 270: "W", 360: "N"}


def position(over: Input | None, values: Array) -> Array:
    """From 0 to 1: along the design range, or once round a whole period."""
    if over is None:
        return np.full(np.shape(values), 0.5)
    return values / over.period if over.period else over.to_unit(values)


def round_values(low: float, high: float) -> Array:
    """A few, evenly spaced."""
    rough = (high - low) / 3
    power = 10 ** np.floor(np.log10(rough))
    step = power * min(k for k in (1, 2, 5, 10) if k * power >= rough * 0.7)
    return step * np.arange(np.ceil(low / step), high / step + 1e-9)


def marks(over: Input) -> dict[float, str]:
    """Round values, by their `position`."""
    if over.period:
        quarters = np.linspace(0, over.period, 5)
        names = [_COMPASS[value] if over.compass else f"{value:.4g}" for value in quarters]
        return dict(zip(np.linspace(0, 1, 5).tolist(), names, strict=True))
    if over.scale == "log" and over.high > 100 * over.low:
        values = 10.0 ** np.arange(np.ceil(np.log10(over.low)), np.log10(over.high) + 1e-9)
        values = values[:: len(values) // 5 + 1]
        return dict(zip(over.to_unit(values).tolist(), map(scientific, values), strict=True))
    values = round_values(over.low, over.high)
    return {float(over.to_unit(value)): f"{value:.10g}" for value in values}


def axis_of(over: Input | None) -> Axis:
    """On which `position` places an input."""
    if over is None:
        return Axis("", -0.02, 1.02, {0.5: ""})
    label = heading(over.column.replace("_", " "), "" if over.compass else over.unit)
    return Axis(label, -0.02, 1.02, marks(over))
