"""The one definition of a chart's look, for the page, a notebook and a figure."""

from functools import partial
from typing import Any

import holoviews as hv
from bokeh import models

from dashboard.layers.chart import Axis, Chart, dots
from dashboard.layers.palette import INK, RULE
from dashboard.plots import on_paper
from dashboard.plots.backends import styled
from dashboard.plots.live import bind
from dashboard.plots.on_screen import FONT

_GRID = "#eceef0"
_DIAL = (-1.25, 1.25)


def _line(width: float, dash: str = "solid", alpha: float = 1) -> dict[str, Any]:
    return {
        "alpha": alpha,
        "bokeh": {"line_width": width, "line_dash": dash},
        "matplotlib": {"color": "colour", "linewidth": 0.7 * width, "linestyle": dash},
    }


def _area(alpha: float) -> dict[str, Any]:
    return {
        "alpha": alpha,
        "bokeh": {"line_alpha": 0},
        "matplotlib": {"linewidth": 0, "hooks": [on_paper.fill]},
    }


def _dot(size: float) -> dict[str, Any]:
    return {
        "bokeh": {"size": size},
        "matplotlib": {"color": "colour", "s": size**2, "linewidth": 0},
    }


def _word(across: str, up: str, size: int) -> dict[str, Any]:
    return {
        "bokeh": {
            "text_align": across,
            "text_baseline": up.replace("center", "middle"),
            "text_font_size": f"{size}px",
            "text_color": INK,
        },
        "matplotlib": {
            "horizontalalignment": across,
            "verticalalignment": up,
            "size": 7.5,
            "color": INK,
        },
    }


_STYLES: dict[str, dict[str, Any]] = {
    "Line": _line(2),
    "Dashed": _line(1.3, "dashed"),
    "Guide": _line(1, alpha=0.5),
    "Band": _area(0.16),
    "Bar": _area(1),
    "Bin": _area(1),
    "Corner": {"alpha": 0},
    "Speck": _dot(2),
    "Dot": _dot(4),
    "Handle": _dot(11),
    "Word": _word("center", "center", 10),
    "Name": _word("left", "bottom", 12),
}


def _on_screen(is_dial: bool, plot: Any, _: hv.Overlay) -> None:
    figure = plot.state
    figure.update(name="chart", outline_line_color=None, output_backend="canvas", context_menu=None)
    for renderer in figure.renderers:
        for part in {"line_color", "fill_color"} & set(renderer.glyph.properties()):
            setattr(renderer.glyph, part, {"field": "colour"})
        if isinstance(renderer.glyph, models.Text):
            renderer.glyph.text_font = {"value": FONT}
    bins = [renderer for renderer in figure.renderers if renderer.name == "Bin"]
    figure.toolbar.tools = [models.HoverTool(renderers=bins, tooltips="@text")]
    figure.grid.grid_line_color = None if is_dial else _GRID
    for axis in figure.axis:
        axis.update(
            axis_label_text_font=FONT,
            major_label_text_font=FONT,
            axis_label_text_font_style="normal",
            axis_label_text_font_size="11px",
            major_label_text_font_size="11px",
            axis_line_color=RULE,
            major_tick_line_color=RULE,
            minor_tick_line_color=None,
            axis_label_standoff=2,
        )
    figure.min_border_right = 0 if is_dial else 18


def _on_paper(plot: Any, _: hv.Overlay) -> None:
    axes = plot.handles["axis"]
    axes.minorticks_off()
    axes.grid(color=_GRID)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_zorder(-1)  # HoloViews gives its first layer 0, under the usual grid.


def _axis(letter: str, axis: Axis) -> dict[str, Any]:
    options = {f"{letter}label": axis.label, f"{letter}lim": (axis.low, axis.high)}
    ticks = {f"{letter}ticks": list(axis.ticks.items())} if axis.ticks else {}
    return options | ticks | {f"log{letter}": axis.log}


def chart_plot(chart: Chart, height: int = 220) -> hv.Overlay:
    """On a screen it is `height` pixels high, and as wide as it is given."""
    size: dict[str, Any]
    every = list(chart.layers)
    if chart.axes:
        # With nothing on it, matplotlib could not make an axis logarithmic.
        x, y = ([axis.low, axis.high] for axis in chart.axes)
        every.append(dots(x, y, role="Corner"))
        axes = _axis("x", chart.axes[0]) | _axis("y", chart.axes[1])
        size = {"responsive": True, "height": height}
    else:
        axes = {"xlim": _DIAL, "ylim": _DIAL, "xaxis": None, "yaxis": None}
        size = {"width": height, "height": height, "border": 0}
    layers = [styled(layer.element(), **_STYLES[layer.group]) for layer in every]
    return styled(
        hv.Overlay(layers),
        **axes,
        title="",
        show_legend=False,
        show_grid=bool(chart.axes),
        bokeh={
            **size,
            "toolbar": None,
            "default_tools": [],
            "active_tools": [],
            "shared_axes": False,
            "hooks": [partial(bind, every), partial(_on_screen, not chart.axes)],
        },
        matplotlib={"aspect": "auto" if chart.axes else "equal", "hooks": [_on_paper]},
    )
