"""The common look of the page's charts."""

from collections.abc import Mapping
from typing import Any

import panel as pn
from bokeh import models
from bokeh.plotting import figure

from dashboard.scales import METHOD_COLOURS
from dashboard.widgets import Markup, key


def source(*columns: str, **options: Any) -> models.ColumnDataSource:
    return models.ColumnDataSource({name: [] for name in columns}, **{"syncable": False, **options})


def chart(x_label: str, y_label: str = "", **options: Any) -> figure:
    plot = figure(
        x_axis_label=x_label, y_axis_label=y_label, tools="", toolbar_location=None,
        sizing_mode="stretch_both", outline_line_color=None, min_border_right=14, **options,
    )  # fmt: skip
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.axis_label_text_font_size = plot.axis.major_label_text_font_size = "11px"
    plot.axis.axis_line_color = plot.axis.major_tick_line_color = "#8b9299"
    plot.axis.minor_tick_line_color = None
    plot.axis.axis_label_standoff = 2
    plot.grid.grid_line_color = "#eceef0"
    return plot


def ticks(axis: Any, labels: Mapping[float, str]) -> None:
    axis.ticker = list(labels)
    axis.major_label_overrides = dict(labels)


def titled(heading: Markup, plot: figure) -> pn.Column:
    return pn.Column(
        heading,
        pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0),
        sizing_mode="stretch_both",
        styles={"min-width": "0", "flex": "1 1 0"},
    )


def method_keys(methods: list[str]) -> str:
    keys = "".join(key(name, METHOD_COLOURS[name]) for name in methods)
    return f'<div class="keys quiet">{keys}</div>'
