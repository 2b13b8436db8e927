"""Colour scales. Blue reads as safe, so it is kept off every scale of hazard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

import numpy as np

from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.quantity import Quantity
from emulation.hazard.datasets import CATEGORY, RISK
from emulation.hazard.deposits import OVERLAY
from emulation.risk.zoning import Classes
from emulation.words import both_ways, percent, rounded, with_unit

Colours = tuple[str, ...]

YELLOW_RED = ("#fffbc8", "#fee38b", "#feb850", "#fd8d3c", "#f04a26", "#cc1420", "#960826")
SAND_PLUM = ("#fdeccf", "#f8c196", "#ee8a73", "#cf4f6b", "#962a70", "#4f1660")
GREEN_PURPLE = ("#1b6b3a", "#7fbf7b", "#f6f4ee", "#b58cc4", "#6a1f7d")
# For categories, which have no order. The first six can be told apart by the colour-blind.
DISTINCT = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#a3201d",
    "#f0e442", "#6a1f7d", "#8c564b", "#1b6b3a", "#fdb9a0", "#cfe6f5",
)  # fmt: skip
DRY = "#ffffff"
_OFF_THE_END = -0.25  # Near enough that a contour beside a zero is not pulled onto its neighbour.


def _logarithm(values: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(values)


def _log_of_ratio(ratios: Array) -> Array:
    """Steepest about no change, so that ×1.5 shows on the same scale as ×100."""
    return np.arcsinh(4 * _logarithm(ratios))


@dataclass(frozen=True)
class Scale:
    """Values from `low` to `high`, spread evenly over the colours once they are warped.

    Those beyond take the end's colour. Where less is worse, `low` is the greater.
    `kind` is "probability", "ratio", "difference", or "output" for the ensemble's own quantity.
    `label` names a level, and `say` puts any value in words. A `zero` is off the scale.
    With `classes`, it has one colour for each. With `categories`, its kind is "category", a value
    is the place of one of them, and so is its colour's.
    """

    kind: str
    quantity: str
    colours: Colours
    low: float
    high: float
    warp: Callable[[Array], Array]
    ticks: dict[float, str]
    contours: tuple[float, ...]
    label: Callable[[float], str]
    say: Callable[[float], str]
    zero: str = ""
    classes: Classes | None = None
    categories: tuple[str, ...] = ()

    def classed(self, classes: Classes) -> Scale:
        """In steps. A depth of zero is in the mildest class, so that it does not read as safe."""
        steps = replace(self, classes=classes, ticks={}, contours=())
        if self.kind == "probability":
            return replace(steps, classes=classes.of_chances())
        return replace(steps, classes=classes.of_outputs(), zero="")

    def stretch(self, values: Array | float) -> Array:
        """0 at `low` and 1 at `high`; or in the mildest class and the worst."""
        if self.classes:
            ranks = self.classes.ranks(np.asarray(values), self.less_is_worse)
            stretched = ranks / len(self.classes.breaks)
        else:
            low, high = self.warp(np.array([self.low, self.high])).tolist()
            stretched = (self.warp(np.asarray(values)) - low) / (high - low)
        if self.zero:
            stretched = np.where(values == 0, _OFF_THE_END, stretched)
        return np.maximum(stretched, _OFF_THE_END)

    @property
    def break_label(self) -> Callable[[float], str] | None:
        """For `Classes.labels`, which has its own words for a user's breaks in a chance."""
        return None if self.classes and self.kind == "probability" else self.label

    @property
    def neutral(self) -> float:
        """Stretched, the value that lies within no contour: no hazard, or no change."""
        return 0.5 if self.colours == GREEN_PURPLE else _OFF_THE_END

    @property
    def less_is_worse(self) -> bool:
        """As for an arrival time."""
        return self.low > self.high


def _two_ways(p: float) -> str:
    odds = "a million" if p == 1e-6 else rounded(1 / p)
    return f"{percent(p)}\n1 in {odds}" if p < 1 else "100%\ncertain"


def _times(ratio: float) -> str:
    return f"×{rounded(ratio)}" if ratio >= 1 else f"÷{rounded(1 / ratio)}"


def _points(difference: float) -> str:
    return f"{'+' if difference >= 0 else '−'}{rounded(100 * abs(difference))} points"


def _chances(
    low: float, marks: tuple[float, ...], contours: tuple[float, ...], warp: Callable
) -> Scale:
    ticks = {low: f"≤ {_two_ways(low)}" if low else "0%"} | {p: _two_ways(p) for p in marks}
    kind = "probability"
    return Scale(kind, kind, YELLOW_RED, low, 1, warp, ticks, contours, percent, both_ways)


ChanceScale = Literal["log", "million", "linear"]
PROBABILITY: dict[ChanceScale, Scale] = {
    "log": _chances(1e-4, (1e-3, 1e-2, 0.1, 1), (1e-3, 1e-2, 0.1, 0.5), _logarithm),
    "million": _chances(1e-6, (1e-4, 1e-2, 1), (1e-5, 1e-4, 1e-3, 1e-2, 0.1), _logarithm),
    "linear": _chances(0, (0.25, 0.5, 0.75, 1), (0.01, 0.1, 0.5, 0.9), np.asarray),
}
RATIO = Scale(
    "ratio",
    "ratio",
    GREEN_PURPLE,
    0.01,
    100,
    _log_of_ratio,
    {0.01: "÷100", 0.2: "÷5", 2 / 3: "÷1.5", 1: "same", 1.5: "×1.5", 5: "×5", 100: "×100"},
    (0.1, 0.5, 2, 10),
    _times,
    _times,
)


def output_scale(quantity: Quantity, least: float, most: float) -> Scale:
    """For the ensemble's own quantity, between two powers of ten. Darker is worse."""
    decades = round(np.log10(most / least))
    powers = np.geomspace(least, most, decades + 1)
    marks = sorted([*powers, *(3 * powers[:-1] if decades < 3 else [])])
    marks = [float(f"{mark:.1g}") for mark in marks[:: len(marks) // 6 + 1]]
    ticks = {mark: quantity.format(mark) for mark in marks}
    ticks |= {least: f"≤ {quantity.format(least)}", most: f"≥ {quantity.format(most)}"}
    low, high = (most, least) if quantity.less_is_worse else (least, most)
    return Scale(
        "output",
        quantity.name,
        SAND_PLUM,
        low,
        high,
        _logarithm,
        ticks,
        tuple(mark for mark in marks if least < mark < most),
        quantity.format,
        lambda value: with_unit(rounded(value), quantity.unit) if value else quantity.zero,
        quantity.zero,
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
    kind = "difference"
    contours = (-end / 5, end / 5)
    return Scale(kind, kind, GREEN_PURPLE, -end, end, np.asarray, ticks, contours, _points, _points)


def category_scale(names: Sequence[str]) -> Scale:
    """The first is white. An overlay's colours say how well it fits."""
    colours = (DRY, *islice(cycle(DISTINCT), len(names) - 1))
    if tuple(names) == OVERLAY:
        colours = (DRY, *(DISTINCT[i] for i in (11, 2, 1, 7)))

    def say(value: float) -> str:
        return names[int(value)]

    return Scale(
        CATEGORY, CATEGORY, colours, 0, 1, np.asarray, {}, (), say, say, categories=(*names,)
    )


def scale_for(ensemble: Ensemble, quantity: str, values: Array, chances: ChanceScale) -> Scale:
    """For a layer of a product, by its `quantity` attribute."""
    if quantity == "difference":
        return difference_scale(values)
    if quantity == "probability":
        return PROBABILITY[chances]
    if quantity == RISK:
        return replace(PROBABILITY["million"], quantity=RISK)
    if quantity == "ratio":
        return RATIO
    return output_scale(ensemble.quantity, *ensemble.usual_range)
