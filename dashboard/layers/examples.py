"""The charts of the papers' one-dimensional examples."""

import numpy as np

from dashboard.layers.chart import Axis, Chart, areas, band, dots, lines, shape
from dashboard.layers.palette import METHOD_COLOURS, RULE
from emulation import Predictive
from emulation.gasp.examples import Example
from emulation.grid.methods import DEFAULT

_COLOUR = METHOD_COLOURS[DEFAULT]


def example_charts(
    example: Example, design: tuple[float, ...], name: str, prediction: Predictive | None
) -> tuple[Chart, Chart]:
    """The named emulator against the simulator; and its chance of zero or less."""
    x = example.test
    truth = example.simulator(example.test)
    across = Axis("Input", x[0] - 0.05, x[-1] + 0.05)
    bands = []
    means = []
    zeros = []
    if prediction:
        bands.append(band(x, *prediction.interval(), _COLOUR))
        means.append(shape(x, prediction.mean(), _COLOUR))
        zeros.append(shape(x, prediction.cdf(0.0), _COLOUR))
    layers = [
        areas(bands),
        lines([shape([across.low, across.high], [0, 0], RULE)], "Guide"),
        lines([shape(x, truth)], "Dashed"),
        lines(means),
        dots(design, example.simulator(np.array(design, float)), role="Handle"),
    ]
    note = (
        "Dashed: the simulator. Red: the emulator’s mean and 95% interval. "
        "Drag a point to move it, click to add one, or select one and press Backspace."
    )
    chance = Axis("Chance", -0.03, 1.03, {0: "0%", 0.5: "50%", 1: "100%"})
    return (
        Chart(f"Emulator: {name}", note, (across, Axis("Output", -1, 1.2 * truth.max())), layers),
        Chart("Its chance of zero or less", "", (across, chance), [lines(zeros)]),
    )
