"""Colour scales. Blue reads as safe, so it is kept off every scale of hazard."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.quantity import Quantity
from emulation.grid.status import Status
from emulation.words import percent, rounded

YELLOW_RED = ("#fffbc8", "#fee38b", "#feb850", "#fd8d3c", "#f04a26", "#cc1420", "#960826")
SAND_PLUM = ("#fdeccf", "#f8c196", "#ee8a73", "#cf4f6b", "#962a70", "#4f1660")
GREEN_PURPLE = ("#1b6b3a", "#7fbf7b", "#f6f4ee", "#b58cc4", "#6a1f7d")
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
    Status.NO_RUN_REACHED: ("#d5d8da", "#d5d8da"),
    Status.NOT_FITTED: ("#a9adb3", "#ffffff"),
    Status.NO_DATA: ("#6f747a", "#3a3e43"),
}
INK, SEA_VEIL = "#22272b", 0.5
_OFF_THE_END = -0.25  # Near enough that a contour beside a zero is not pulled onto its neighbour.


def rgb(colour: str) -> Array:
    return np.frombuffer(bytes.fromhex(colour[1:]), np.uint8)


@dataclass(frozen=True)
class Scale:
    """Values from `low` to `high`, spread over the colours. Those beyond take the end's colour.

    Where less is worse, `low` is the greater. A `zero` is not on the scale, and has this label.
    """

    quantity: str
    colours: tuple[str, ...]
    low: float
    high: float
    logarithmic: bool
    ticks: dict[float, str]
    contours: tuple[float, ...]
    label: Callable[[float], str]
    zero: str = ""

    def stretch(self, values: Array) -> Array:
        """0 at `low` and 1 at `high`."""
        if not self.logarithmic:
            return (values - self.low) / (self.high - self.low)
        with np.errstate(divide="ignore"):
            stretched = np.log(values / self.low) / np.log(self.high / self.low)
        return np.maximum(np.where(values == 0, _OFF_THE_END, stretched), _OFF_THE_END)

    @property
    def neutral(self) -> float:
        """Stretched, the value that lies within no contour: no hazard, or no change."""
        return 0.5 if self.colours == GREEN_PURPLE else _OFF_THE_END

    def worst(self, values: Array, reduce: Callable[[np.ufunc, Array], Array]) -> Array:
        """The most hazardous of each group of values that `reduce` takes together."""
        if self.low < self.high:
            return reduce(np.fmax, values)
        least = reduce(np.fmin, np.where(values == 0, np.inf, values))
        return np.where(np.isinf(least), 0, least)

    @cached_property
    def table(self) -> Array:
        """(256, 3)."""
        stops, at = np.array([rgb(colour) for colour in self.colours]), np.linspace(0, 1, 256)
        channels = [np.interp(at, np.linspace(0, 1, len(stops)), each) for each in stops.T]
        return np.column_stack(channels).round().astype(np.uint8)


def _two_ways(p: float, sign: str = "") -> str:
    return f"{sign}{percent(p)}\n1 in {rounded(1 / p)}"


def _times(ratio: float) -> str:
    return f"×{ratio:g}" if ratio >= 1 else f"÷{1 / ratio:g}"


def _points(difference: float) -> str:
    return f"{100 * difference:+g} pts".replace("-", "−")


LOG_PROBABILITY = Scale(
    "probability", YELLOW_RED, 1e-4, 1, True,
    {1e-4: _two_ways(1e-4, "≤ "), **{p: _two_ways(p) for p in (1e-3, 1e-2, 0.1, 1)}},
    (1e-3, 1e-2, 0.1, 0.5), percent,
)  # fmt: skip
LINEAR_PROBABILITY = Scale(
    "probability", YELLOW_RED, 0, 1, False,
    {0: "0%", **{p: _two_ways(p) for p in (0.25, 0.5, 0.75, 1)}},
    (0.01, 0.1, 0.5, 0.9), percent,
)  # fmt: skip
RATIO = Scale(
    "ratio", GREEN_PURPLE, 0.01, 100, True,
    {0.01: "≤ ÷100", 0.1: "÷10", 1: "same", 10: "×10", 100: "≥ ×100"}, (0.1, 10), _times,
)  # fmt: skip


def output_scale(quantity: Quantity, least: float, most: float) -> Scale:
    """For the ensemble's own quantity, between two powers of ten. Darker is worse."""
    decades = round(np.log10(most / least))
    powers = np.geomspace(least, most, decades + 1)
    marks = sorted([*powers, *(3 * powers[:-1] if decades < 3 else [])])
    marks = [float(f"{mark:.1g}") for mark in marks[:: len(marks) // 6 + 1]]
    ticks = {mark: quantity.format(mark) for mark in marks}
    ticks |= {least: f"≤ {quantity.format(least)}", most: f"≥ {quantity.format(most)}"}
    low, high = (most, least) if quantity.less_is_worse else (least, most)
    contours = tuple(mark for mark in marks if least < mark < most)
    return Scale(
        quantity.name, SAND_PLUM, low, high, True, ticks, contours, quantity.format, quantity.zero
    )


def error_scale(ensemble: Ensemble) -> Scale:
    """For errors in the ensemble's quantity."""
    most = ensemble.usual_range[1] / 10
    return output_scale(Quantity("error", ensemble.quantity.unit), most / 1000, most)


def difference_scale(values: Array) -> Scale:
    """In percentage points, wide enough for these values and changing only in steps."""
    largest = np.abs(np.nan_to_num(values)).max()
    end = next(step for step in (0.002, 0.02, 0.1, 0.2, 0.5, 1) if largest <= step or step == 1)
    ticks = {-end: _points(-end), 0: "same", end: _points(end)}
    return Scale("difference", GREEN_PURPLE, -end, end, False, ticks, (-end / 5, end / 5), _points)


def scale_for(ensemble: Ensemble, quantity: str, values: Array, linear: bool) -> Scale:
    """For a layer of a product, by its `quantity` attribute."""
    if quantity == "difference":
        return difference_scale(values)
    if quantity == "probability":
        return LINEAR_PROBABILITY if linear else LOG_PROBABILITY
    return RATIO if quantity == "ratio" else output_scale(ensemble.quantity, *ensemble.usual_range)
