"""A chart on the page, under its heading."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.views.base import Update, setting
from dashboard.layers.chart import Chart
from dashboard.plots import markup
from dashboard.plots.charts import chart_plot
from dashboard.plots.live import Live


class ChartPane(pn.viewable.Viewer):
    """Its plot is made anew, and given to `prepare`, only for other axes or other layers."""

    def __init__(self, height: int = 200, prepare: Callable[[Any], None] = lambda _: None):
        super().__init__()
        self._height = height
        self._prepare = prepare
        self._heading = stock.text()
        self._holder = stock.stack(height=height)
        self._plot: Live | None = None
        self._shape: object = None
        self.column = stock.stack(self._heading, self._holder, styles={})

    def __panel__(self) -> pn.Column:
        return self.column

    def make(self, chart: Chart) -> Update:
        """Show a chart."""
        heading = setting(self._heading, object=markup.chart_heading(chart))
        return heading + Update([partial(self._draw, chart)]) + setting(self._holder, visible=True)

    def blank(self, title: str = "", why: str = "") -> Update:
        """Show none, and say why."""
        words = markup.tag("h3", title) + markup.tag("p", why, "quiet")
        return setting(self._heading, object=words) + setting(self._holder, visible=False)

    def _draw(self, chart: Chart) -> None:
        shape = chart.axes, [layer.group for layer in chart.layers]
        if self._plot and shape == self._shape:
            self._plot.update(chart.layers)
            return
        self._shape = shape
        self._plot = Live(chart_plot(chart, self._height))
        self._prepare(self._plot.figure)
        size = {"sizing_mode": "stretch_width"} if chart.axes else {"align": "center"}
        self._holder.objects = [pn.pane.Bokeh(self._plot.figure, margin=0, **size)]
