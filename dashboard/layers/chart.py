"""A chart: layers that are grouped by their role, and its axes and words."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

from dashboard.layers.layer import Layer
from dashboard.layers.palette import INK, METHOD_COLOURS
from emulation.grid.methods import METHODS
from emulation.words import percent, scientific

LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Axis:
    """With no `ticks`, the back end chooses them."""

    label: str
    low: float
    high: float
    ticks: Mapping[float, str] | None = None
    log: bool = False

    @classmethod
    def of_decades(cls, label: str, low: float, high: float) -> "Axis":
        """Between two powers of ten."""
        powers = 10.0 ** np.arange(round(np.log10(low)), round(np.log10(high)) + 1)
        return cls(label, low, high, {each: scientific(each) for each in powers.tolist()}, True)

    @classmethod
    def of_chances(cls, label: str = "") -> "Axis":
        """From the least chance that can be estimated."""
        ticks = {p: percent(p) for p in (LEAST_CHANCE, 1e-4, 1e-2, 1.0)}
        return cls(label, LEAST_CHANCE, 1.3, ticks, True)


@dataclass(frozen=True, eq=False)
class Chart:
    """With no `axes` it is a dial: a square about the unit circle. `keys` name its colours."""

    title: str
    note: str
    axes: tuple[Axis, Axis] | None
    layers: list[Layer]
    keys: Mapping[str, str] = field(default_factory=dict)


def method_keys(methods: Iterable[str]) -> dict[str, str]:
    """For a chart that has a colour for each."""
    return {METHODS[name].label: METHOD_COLOURS[name] for name in methods}


def shape(x: ArrayLike, y: ArrayLike, colour: str = INK, text: str = "") -> dict[str, Any]:
    """One line or area. An area's `text` shows on hover."""
    return {"x": np.asarray(x, float), "y": np.asarray(y, float), "colour": colour, "text": text}


def lines(shapes: Iterable[dict[str, Any]], role: str = "Line") -> Layer:
    """Their role is Line, Dashed or Guide. The first is drawn on top."""
    return Layer(role, hv.Contours, list(shapes)[::-1], {"vdims": ["colour"]})


def areas(shapes: Iterable[dict[str, Any]], role: str = "Band") -> Layer:
    """Their role is Band, which is faint, or Bin."""
    return Layer(role, hv.Polygons, list(shapes), {"vdims": ["colour", "text"]})


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> dict[str, Any]:
    """The area between two curves."""
    return shape(np.r_[x, np.flip(x)], np.r_[low, np.flip(high)], colour)


def dots(x: ArrayLike, y: ArrayLike, colour: str = INK, role: str = "Dot") -> Layer:
    """Their role is Speck, Dot or Handle, from the smallest up."""
    data = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    data["colour"] = np.full(np.shape(x), colour, object)
    return Layer(role, hv.Points, data, {"vdims": ["colour"]})


def words(x: ArrayLike, y: ArrayLike, texts: Iterable[str], role: str = "Word") -> Layer:
    """Their role is Word, which is centred, or Name, which starts above its point."""
    data = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    data["text"] = np.array(list(texts), object)
    return Layer(role, hv.Labels, data, {"vdims": ["text"]})
