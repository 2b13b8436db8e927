"""A site's four charts."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import panel as pn
import xarray as xr
from bokeh import models

from dashboard.scales import INK, METHOD_COLOURS, YELLOW_RED
from dashboard.views.charts import chart, method_keys, source, ticks, titled
from dashboard.widgets import Markup, tag
from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME, Input, scientific

_LEAST = 1e-5
_PERCENTS = {1e-5: "0.001%", 1e-4: "0.01%", 1e-3: "0.1%", 1e-2: "1%", 0.1: "10%", 1: "100%"}


class _Curves:
    """Probability along one coordinate, with each method's envelope."""

    def __init__(self, label: str, coordinate: str, start: float, end: float):
        self._coordinate = coordinate
        self.plot = chart(
            label, x_axis_type="log", y_axis_type="log", x_range=(start, end), y_range=(_LEAST, 1.3)
        )
        ticks(self.plot.yaxis, _PERCENTS)
        ticks(
            self.plot.xaxis,
            {
                value: f"{value:g}"
                for value in 10.0 ** np.arange(np.log10(start), np.log10(end) + 1)
            },
        )
        self._bands, self._lines = source("xs", "ys", "colour"), source("xs", "ys", "colour")
        self.plot.patches(
            "xs", "ys", source=self._bands, fill_color="colour", fill_alpha=0.16, line_color=None
        )
        self.plot.multi_line("xs", "ys", source=self._lines, line_color="colour", line_width=2)

    def draw(self, data: xr.Dataset | None) -> None:
        bands: dict[str, list[Any]] = {"xs": [], "ys": [], "colour": []}
        lines: dict[str, list[Any]] = {"xs": [], "ys": [], "colour": []}
        for i, method in enumerate([] if data is None else data["model"].to_numpy()):
            assert data is not None
            x = data[self._coordinate].to_numpy().clip(1e-9)
            mid, low, high = (
                data[name].to_numpy()[i].clip(_LEAST / 10)
                for name in ("probability", "low", "high")
            )
            for target, xs, ys in (
                (lines, x, mid),
                (bands, np.r_[x, x[::-1]], np.r_[low, high[::-1]]),
            ):
                if np.isfinite(ys).all():
                    for column, value in zip(
                        target.values(), (xs, ys, METHOD_COLOURS[method]), strict=True
                    ):
                        column.append(value)
        self._bands.data, self._lines.data = bands, lines


class _Causes:
    """A compass of volumes, larger outward, shaded by their share of the site's hazard."""

    _HUB = 0.12

    def __init__(self, volume: Input):
        self._volume = volume
        self.plot = chart("", match_aspect=True, x_axis_type=None, y_axis_type=None)
        self.plot.x_range.range_padding = self.plot.y_range.range_padding = 0.04
        self._wedges = source("inner", "outer", "start", "end", "share", "text")
        self.plot.circle([0], [0], radius=1, fill_color="#f3f2ee", line_color="#c3c8cd")
        colours = models.LinearColorMapper(palette=list(YELLOW_RED), low=0, high=1)
        wedges = self.plot.annular_wedge(
            0,
            0,
            "inner",
            "outer",
            "start",
            "end",
            source=self._wedges,
            line_color=None,
            fill_color={"field": "share", "transform": colours},
        )
        self.plot.add_tools(models.HoverTool(renderers=[wedges], tooltips="@text"))
        powers = 10.0 ** np.arange(np.ceil(np.log10(volume.low)), np.log10(volume.high) + 1e-9)
        powers = powers[:: len(powers) // 4 + 1]
        radii = self._radius(volume.to_unit(powers))
        self.plot.circle(
            0 * radii,
            0 * radii,
            radius=radii,
            fill_color=None,
            line_color="#8b9299",
            line_alpha=0.5,
        )
        x, y = np.r_[0, 1.12, 0, -1.12, 0.7 * radii], np.r_[1.12, 0, -1.12, 0, -0.7 * radii]
        self.plot.text(
            x,
            y,
            [*"NESW", *map(scientific, powers)],
            anchor="center",
            text_font_size="10px",
            text_color=INK,
        )
        self.plot.scatter([-1.2, 1.2], [-1.2, 1.2], size=0)

    def _radius(self, unit: Array) -> Array:
        return self._HUB + (1 - self._HUB) * unit

    def draw(self, data: xr.Dataset | None) -> None:
        if data is None or not data["contribution"].sum() > 1e-9:
            self._wedges.data = {name: [] for name in self._wedges.data}
            return
        volume, bearing = data["volume"].to_numpy(), data["bearing"].to_numpy()
        shares = data["contribution"].to_numpy() / data["contribution"].sum().item()
        ring, sector = np.nonzero(shares > 0.01 * shares.max())
        unit, turn = self._volume.to_unit(volume), np.nan_to_num(bearing)
        # Each point is drawn as wide as the usual gap between points.
        deep = np.median(np.diff(unit)) / 2 if len(unit) > 1 else 0.03
        wide = (
            179.99
            if np.isnan(bearing[0])
            else min(np.median(np.diff(turn)) / 2, 7.5)
            if len(turn) > 1
            else 5
        )
        self._wedges.data = {
            "inner": self._radius((unit[ring] - deep).clip(0, 0.97)),
            "outer": self._radius((unit[ring] + deep).clip(0.03, 1)),
            "start": np.radians(90 - turn[sector] - wide),
            "end": np.radians(90 - turn[sector] + wide),
            "share": shares[ring, sector] / shares.max(),
            "text": [
                f"{shares[r, s]:.1%} of the hazard: about {scientific(volume[r])} m³"
                + ("" if np.isnan(bearing[s]) else f", toward {bearing[s]:.0f}°")
                for r, s in zip(ring, sector, strict=True)
            ],
        }


class _Threshold:
    def __init__(self, volume: Input, has_direction: bool):
        self.plot = chart(
            "Bearing" if has_direction else "Direction does not vary",
            "m³",
            y_axis_type="log",
            x_range=(0, 360),
            y_range=(volume.low / 1.3, volume.high * 1.3),
        )
        ticks(
            self.plot.xaxis,
            {0: "N", 90: "E", 180: "S", 270: "W", 360: "N"} if has_direction else {},
        )
        self._runs, self._lines = (
            source("x", "y", "colour", "size"),
            source("x", "likely", "possible"),
        )
        self.plot.scatter("x", "y", source=self._runs, color="colour", size="size", line_color=None)
        self.plot.line("x", "likely", source=self._lines, color=INK, line_width=2)
        self.plot.line("x", "possible", source=self._lines, color=INK, line_dash="dashed")

    def draw(self, data: xr.Dataset | None) -> None:
        if data is None:
            for each in self._runs, self._lines:
                each.data = {name: [] for name in each.data}
            return
        height, x, volume = (
            data["run_height"].to_numpy(),
            data["bearing"].to_numpy(),
            data["volume"].to_numpy(),
        )
        known, deep = np.isfinite(height), height > np.float32(data.attrs["h_crit"])
        self._runs.data = {
            "x": np.nan_to_num(data["run_bearing"].to_numpy(), nan=180)[known],
            "y": data["run_volume"].to_numpy()[known],
            "colour": np.where(deep, YELLOW_RED[4], "#b4bac0")[known].tolist(),
            "size": np.where(deep, 4, 2.5)[known],
        }
        x, volume = (np.array([0, 360]), volume.repeat(2, axis=1)) if len(x) == 1 else (x, volume)
        # A design's arc may have a gap, which the line must not bridge.
        gap = np.flatnonzero((np.diff(x) > 10) & (len(x) > 2)) + 1
        possible, likely = np.insert(
            np.where(np.isfinite(volume), volume, np.nan), gap, np.nan, axis=1
        )
        self._lines.data = {
            "x": np.insert(x.astype(float), gap, np.nan),
            "likely": likely,
            "possible": possible,
        }


class SiteCharts:
    def __init__(self, inputs: Mapping[str, Input], columns: int):
        self._charts: dict[str, tuple[Any, str, str]] = {
            "curve": (
                _Curves("Depth (m)", "height", 0.01, 100),
                "Chance of a deeper flow",
                "Shaded: the conservative envelope.",
            ),
            "years": (_Curves("Years", "years", 0.01, 1000), "Chance over time", ""),
            "disaggregation": (
                _Causes(inputs[VOLUME]),
                "Which flows cause it",
                "By bearing and m³; darker is more.",
            ),
            "threshold": (
                _Threshold(inputs[VOLUME], DIRECTION in inputs),
                "Smallest volume that does it",
                "Solid 50%, dashed 5%; red runs did.",
            ),
        }
        self._headings = {name: Markup(height=36, margin=0) for name in self._charts}
        drawers: dict[str, Any] = {name: each[0] for name, each in self._charts.items()}
        cells = [titled(self._headings[name], drawn.plot) for name, drawn in drawers.items()]
        self._keys = Markup(margin=0)
        rows = [
            pn.Row(*cells[i : i + columns], sizing_mode="stretch_both")
            for i in range(0, len(cells), columns)
        ]
        self.panel = pn.Column(self._keys, *rows, sizing_mode="stretch_both")

    def draw(self, products: Mapping[str, xr.Dataset | None]) -> None:
        for name, (drawn, title, note) in self._charts.items():
            data = products[name]
            drawn.draw(data)
            if data is None and products["curve"] is not None:
                note = (
                    "Needs a rate: choose Within a period."
                    if name == "years"
                    else "Needs an emulator."
                )
            elif data is not None and name == "years":
                rate, remark = data.attrs["flows_per_year"], data.attrs["rate_note"]
                note = f"{rate:.3g} flows a year" + f" ({remark})" * bool(remark)
            elif data is not None and name == "curve":
                methods = data["model"].to_numpy().tolist()
                self._keys.html = method_keys(methods) * (len(methods) > 1)
            self._headings[name].html = (
                tag("h3", title, "clip")
                + f'<div title="{escape(note)}">{tag("p", note, "quiet clip")}</div>'
            )
