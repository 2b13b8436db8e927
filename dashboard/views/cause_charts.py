"""A site's charts of one or two inputs: which flows cause its hazard, and the mildest that do."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from bokeh import models

from dashboard.scales import INK, YELLOW_RED
from dashboard.views.charts import chart, source, ticks
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.quantity import Quantity
from emulation.words import heading, scientific

_COMPASS = {0: "N", 90: "E", 180: "S", 270: "W", 360: "N"}
_LONE_WIDTH = 0.04  # Of a fixed value's mark, as a share of the range.


def _unit(over: Input | None, values: Array) -> Array:
    """Where values are drawn: along the design range, or once round a whole period."""
    if over is None:
        return np.full(np.shape(values), 0.5)
    return values / over.period if over.period else over.to_unit(values)


def _marks(over: Input) -> dict[float, str]:
    """Round values, by where they are drawn."""
    if over.period:
        quarters = np.linspace(0, over.period, 5)
        names = [_COMPASS[value] if over.compass else f"{value:.4g}" for value in quarters]
        return dict(zip(np.linspace(0, 1, 5).tolist(), names, strict=True))
    if over.scale == "log" and over.high > 100 * over.low:
        values = 10.0 ** np.arange(np.ceil(np.log10(over.low)), np.log10(over.high) + 1e-9)
        values = values[:: len(values) // 5 + 1]
        return dict(zip(over.to_unit(values).tolist(), map(scientific, values), strict=True))
    rough = (over.high - over.low) / 3
    power = 10 ** np.floor(np.log10(rough))
    step = power * min(k for k in (1, 2, 5, 10) if k * power >= rough * 0.7)
    values = step * np.arange(np.ceil(over.low / step), over.high / step + 1e-9)
    return {float(over.to_unit(value)): f"{value:.10g}" for value in values}


def _plane(up: Input, across: Input | None) -> Any:
    """A chart on which `_unit` places each input."""
    labels = [
        heading(o.column.replace("_", " "), "" if o.compass else o.unit) if o else ""
        for o in (across, up)
    ]
    plot = chart(*labels, x_range=(-0.02, 1.02), y_range=(-0.02, 1.02))
    ticks(plot.xaxis, _marks(across) if across else {})
    ticks(plot.yaxis, _marks(up))
    return plot


def _empty(*sources: models.ColumnDataSource) -> None:
    for each in sources:
        each.data = {name: [] for name in each.data}


class Causes:
    """Bins shaded by their share of the hazard: on a compass, larger outward, if there is one."""

    _HUB = 0.12

    def __init__(self, inputs: Sequence[Input]):
        self._inputs = inputs
        self._up, self._across = inputs[0], inputs[1] if len(inputs) > 1 else None
        self._round = bool(self._across and self._across.compass and not self._up.period)
        self._bins = source("bottom", "top", "left", "right", "share", "text")
        colours = models.LinearColorMapper(palette=list(YELLOW_RED), low=0, high=1)
        style = {"line_color": None, "fill_color": {"field": "share", "transform": colours}}
        if self._round:
            self.plot = chart("", match_aspect=True, x_axis_type=None, y_axis_type=None)
            self.plot.circle([0], [0], radius=1, fill_color="#f3f2ee", line_color="#c3c8cd")
            bins = self.plot.annular_wedge(
                0, 0, "bottom", "top", "right", "left", source=self._bins, **style
            )
            self._label_compass()
        else:
            self.plot = _plane(self._up, self._across)
            bins = self.plot.quad("left", "right", "top", "bottom", source=self._bins, **style)
        self.plot.add_tools(models.HoverTool(renderers=[bins], tooltips="@text"))

    def _radius(self, unit: Array) -> Array:
        return self._HUB + (1 - self._HUB) * unit

    def _label_compass(self) -> None:
        plot, marks = self.plot, _marks(self._up)
        marks = dict(list(marks.items())[:: len(marks) // 4 + 1])
        radii = self._radius(np.array(list(marks)))
        plot.x_range.range_padding = plot.y_range.range_padding = 0.04
        ring = {"fill_color": None, "line_color": "#8b9299", "line_alpha": 0.5}
        plot.circle(0 * radii, 0 * radii, radius=radii, **ring)
        x, y = np.r_[0, 1.12, 0, -1.12, 0.7 * radii], np.r_[1.12, 0, -1.12, 0, -0.7 * radii]
        text = [*"NESW", *marks.values()]
        plot.text(x, y, text, anchor="center", text_font_size="10px", text_color=INK)
        plot.scatter([-1.2, 1.2], [-1.2, 1.2], size=0)

    @staticmethod
    def _ends(over: Input | None, data: xr.Dataset, index: Array) -> tuple[Array, Array]:
        if over is None:
            return np.zeros(len(index)), np.ones(len(index))
        centres = _unit(over, data[over.column].to_numpy()[index])
        width = data[over.column].attrs["bin_share"] or _LONE_WIDTH
        width *= (over.high - over.low) / over.period if over.period else 1
        return centres - width / 2, centres + width / 2

    def draw(self, data: xr.Dataset | None) -> None:
        """A disaggregation, or nothing."""
        if data is None or not data["contribution"].sum() > 1e-9:
            _empty(self._bins)
            return
        shares = data["contribution"].to_numpy() / data["contribution"].sum().item()
        shares = shares.reshape(len(shares), -1)
        indices = np.nonzero(shares > 0.01 * shares.max())
        bottom, top = self._ends(self._up, data, indices[0])
        left, right = self._ends(self._across, data, indices[1])
        if self._round:
            bottom, top = self._radius(bottom), self._radius(top)
            left, right = (np.pi / 2 - 2 * np.pi * end for end in (left, right))
        about = [
            [f"{over.label} {over.format(value)}" for value in data[over.column].to_numpy()[index]]
            for over, index in zip(self._inputs, indices, strict=False)
        ]
        self._bins.data = {
            "bottom": bottom,
            "top": top,
            "left": left,
            "right": right,
            "share": shares[indices] / shares.max(),
            "text": [
                f"{share:.1%} of the hazard: about {', '.join(words)}"
                for share, *words in zip(shares[indices], *about, strict=True)
            ],
        }


class Threshold:
    """The mildest value of one input that brings the hazard, over the site's own runs."""

    def __init__(self, inputs: Sequence[Input], quantity: Quantity):
        self._up, self._across = inputs[0], inputs[1] if len(inputs) > 1 else None
        self._quantity = quantity
        self.plot = _plane(self._up, self._across)
        self._runs = source("x", "y", "colour", "size")
        self._lines = source("x", "likely", "possible")
        self.plot.scatter("x", "y", source=self._runs, color="colour", size="size", line_color=None)
        self.plot.line("x", "likely", source=self._lines, color=INK, line_width=2)
        self.plot.line("x", "possible", source=self._lines, color=INK, line_dash="dashed")

    def draw(self, data: xr.Dataset | None) -> None:
        """A threshold product, or nothing."""
        if data is None:
            _empty(self._runs, self._lines)
            return
        up, across = self._up, self._across
        output = data[f"run_{self._quantity.name}"].to_numpy()
        known, worse = np.isfinite(output), self._quantity.is_worse(output, data.attrs["h_crit"])
        self._runs.data = {
            "x": _unit(across, data[f"run_{(across or up).column}"].to_numpy())[known],
            "y": _unit(up, data[f"run_{up.column}"].to_numpy())[known],
            "colour": np.where(worse, YELLOW_RED[4], "#b4bac0")[known].tolist(),
            "size": np.where(worse, 4, 2.5)[known],
        }
        mildest = data[up.column].to_numpy()
        y = _unit(up, np.where(np.isfinite(mildest), mildest, np.nan))
        if across is None:
            x, y = np.array([0.0, 1.0]), np.column_stack([y, y])
        else:
            x = _unit(across, data[across.column].to_numpy())
            # A design's arc may have a gap, which the line must not bridge.
            gaps = np.flatnonzero(np.diff(x) > 2 * np.median(np.diff(x))) + 1
            x, y = np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan, axis=1)
        self._lines.data = {"x": x, "possible": y[0], "likely": y[1]}
