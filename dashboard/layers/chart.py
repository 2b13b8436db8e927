"""A chart: layers that are grouped by their role, and its axes and words."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from dashboard.layers.layer import Layer
from dashboard.layers.palette import INK, METHOD_COLOURS
from emulation.arrays import Array
from emulation.grid.methods import METHODS
from emulation.hazard.bounded import BOUNDS
from emulation.words import LEAST_CHANCE, percent, scientific


@dataclass(frozen=True)
class Axis:
    """With no `ticks`, the back end chooses them."""

    label: str
    low: float
    high: float
    ticks: Mapping[float, str] | None = None
    log: bool = False

    @classmethod
    def of_decades(cls, label: str, low: float, high: float) -> Axis:
        """Between two powers of ten."""
        powers = 10.0 ** np.arange(round(np.log10(low)), round(np.log10(high)) + 1)
        return cls(label, low, high, {each: scientific(each) for each in powers.tolist()}, True)

    @classmethod
    def of_chances(cls, label: str = "") -> Axis:
        """From the least chance that can be estimated."""
        ticks = {p: percent(p) for p in (LEAST_CHANCE, 1e-4, 1e-2, 1.0)}
        return cls(label, LEAST_CHANCE, 1.3, ticks, True)

    @classmethod
    def of_shares(cls, label: str) -> Axis:
        """From none to all."""
        return cls(label, 0, 1.02, {share: f"{share:.0%}" for share in (0, 0.25, 0.5, 0.75, 1)})

    @classmethod
    def of_rows(cls, count: int) -> Axis:
        """For `intervals` and `bars`."""
        return cls("", 0.5 - max(count, 1), 0.9, {1: ""})


@dataclass(frozen=True, eq=False)
class Chart:
    """With no `axes` it is a dial: a square about the unit circle. `keys` name its colours.

    A `table` of text, and its `footnotes`, go under it in a file.
    """

    title: str
    note: str
    axes: tuple[Axis, Axis] | None
    layers: list[Layer]
    keys: Mapping[str, str] = field(default_factory=dict)
    table: pd.DataFrame | None = None
    footnotes: Sequence[str] = ()


def intervals(names: Sequence[str], bounds: Array, colour: str, axis: Axis) -> list[Layer]:
    """A row for each name, from the top. `bounds` (3, rows) has its dot and its line's ends."""
    y = -np.arange(len(names), dtype=float)
    central, low, high = bounds.clip(axis.low)
    known = np.flatnonzero(np.isfinite(central))
    return [
        lines(shape([low[i], high[i]], [y[i], y[i]], colour) for i in known),
        dots(central[known], y[known], colour),
        words(np.full(len(y), 1.15 * axis.low), y + 0.12, names, "Name"),
    ]


def bars(names: Sequence[str], *shares: tuple[ArrayLike, Sequence[str]]) -> list[Layer]:
    """A row for each name, from the top. Each of `shares` has its bars' lengths and colours."""
    y = -np.arange(len(names), dtype=float)
    boxes = [
        band([0, length], [at - 0.3] * 2, [at] * 2, colour)
        for lengths, colours in shares
        for length, colour, at in zip(np.ravel(lengths), colours, y, strict=True)
        if length > 0
    ]
    return [areas(boxes, "Bar"), words(np.full(len(y), 0.005), y + 0.02, names, "Name")]


def bounds_of(data: xr.Dataset, names: Sequence[str] = BOUNDS) -> Array:
    """Central, low and high chances, stacked. Zeros are raised to just under a log axis's end."""
    return data[list(names)].to_dataarray().to_numpy().clip(LEAST_CHANCE / 10)


def bounded_curves(curves: Iterable[tuple[Array, Array, str]]) -> list[Layer]:
    """Lines over bands. Each of `curves` has its x, its `bounds_of` (3, x), and its colour."""
    drawn = [(x, bounds, colour) for x, bounds, colour in curves if len(x)]
    return [
        areas(band(x, low, high, colour) for x, (_, low, high), colour in drawn),
        lines(shape(x, central, colour) for x, (central, _, _), colour in drawn),
    ]


def method_keys(methods: Iterable[str]) -> dict[str, str]:
    """For a chart that has a colour for each."""
    return {METHODS[name].label: METHOD_COLOURS[name] for name in methods}


def shape(x: ArrayLike, y: ArrayLike, colour: str = INK, text: str = "") -> dict[str, Any]:
    """One line or area. An area's `text` shows on hover."""
    return {"x": np.asarray(x, float), "y": np.asarray(y, float), "colour": colour, "text": text}


def lines(shapes: Iterable[dict[str, Any]], role: str = "Line") -> Layer:
    """Their role is Line, Dashed or Guide. The first is drawn on top."""
    return Layer(role, "Contours", list(shapes)[::-1], {"vdims": ["colour"]})


def areas(shapes: Iterable[dict[str, Any]], role: str = "Band") -> Layer:
    """Their role is Band, which is faint; Bar; or Bin, which has a hover."""
    return Layer(role, "Polygons", list(shapes), {"vdims": ["colour", "text"]})


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str) -> dict[str, Any]:
    """The area between two curves."""
    return shape(np.r_[x, np.flip(x)], np.r_[low, np.flip(high)], colour)


def dots(x: ArrayLike, y: ArrayLike, colour: str = INK, role: str = "Dot") -> Layer:
    """Their role is Speck, Dot or Handle, from the smallest up."""
    data = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    data["colour"] = np.full(np.shape(x), colour, object)
    return Layer(role, "Points", data, {"vdims": ["colour"]})


def words(x: ArrayLike, y: ArrayLike, texts: Iterable[str], role: str = "Word") -> Layer:
    """Their role is Word, which is centred, or Name, which starts above its point."""
    data = {"x": np.asarray(x, float), "y": np.asarray(y, float)}
    data["text"] = np.array(list(texts), object)
    return Layer(role, "Labels", data, {"vdims": ["text"]})
