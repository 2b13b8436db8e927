"""A site's four charts."""

from collections.abc import Mapping
from html import escape
from typing import Any

import numpy as np
import panel as pn
import xarray as xr

from dashboard.scales import METHOD_COLOURS
from dashboard.views.cause_charts import Causes, Threshold
from dashboard.views.charts import chart, method_keys, source, ticks, titled
from dashboard.widgets import Markup, tag
from emulation import Ensemble
from emulation.words import scientific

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
                value: scientific(value)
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


class SiteCharts:
    """The last two are of the named `inputs`."""

    def __init__(self, ensemble: Ensemble, inputs: tuple[str, ...], columns: int):
        self.inputs = inputs
        quantity, (low, high) = ensemble.quantity, ensemble.usual_range
        chosen = [ensemble.design.find(name) for name in inputs]
        self._first = chosen[0]
        start = low if quantity.less_is_worse else low / 10
        self._charts: dict[str, tuple[Any, str, str]] = {
            "curve": (
                _Curves(quantity.heading, quantity.name, start, high),
                f"Chance of {quantity.worse_than('this')}",
                "Shaded: from low to high.",
            ),
            "years": (_Curves("Years", "years", 0.01, 1000), "Chance over time", ""),
            "disaggregation": (
                Causes(chosen),
                "Which flows cause it",
                f"By {' and '.join(over.label for over in chosen)}; darker is more.",
            ),
            "threshold": (
                Threshold(chosen, quantity),
                f"The {self._first.label} that does it",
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
            elif data is not None and name == "threshold":
                title = f"{data.attrs['extreme']} {self._first.label} that does it"
            elif data is not None and name == "curve":
                methods = data["model"].to_numpy().tolist()
                self._keys.html = method_keys(methods) * (len(methods) > 1)
            self._headings[name].html = (
                tag("h3", title, "clip")
                + f'<div title="{escape(note)}">{tag("p", note, "quiet clip")}</div>'
            )
