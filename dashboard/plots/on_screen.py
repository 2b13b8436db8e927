"""What a map needs of Bokeh that HoloViews has no option for."""

from typing import Any

import holoviews as hv
from bokeh import models
from bokeh.transform import transform

from dashboard import assets
from dashboard.layers.palette import INK
from dashboard.layers.scales import Scale
from dashboard.plots.markup import OFF_GRID
from emulation import Ensemble
from emulation.grid.status import Status
from emulation.words import symbol

EM = 11
FONT = "Helvetica, Arial, sans-serif"
_CLEAR = "return Array.from(source.data.zoom ?? [], (zoom) => zoom <= range.zoom)"


def describe(figure: Any, scale: Scale) -> None:
    """Have a map's hover put values in the words of a scale."""
    (hover,) = figure.hover
    hover.tooltips = f"<b>@value{{{scale.kind}}}</b><br>$x{{0}} E, $y{{0}} N"
    formatter = hover.formatters["@value"]
    formatter.args = formatter.args | {"categories": list(scale.categories)}


def _times(factor: float) -> models.Transform:
    return models.LinearInterpolator(x=[-1e3, 1e3], y=[-1e3 * factor, 1e3 * factor])


def letter(plot: Any, layer: hv.Labels) -> None:
    """Offset each label, and show it only at a zoom at which it is clear of the others."""
    renderer = plot.handles["glyph_renderer"]
    renderer.glyph.update(
        text_align={"field": "align"},
        x_offset=transform("right", _times(EM)),
        y_offset=transform("up", _times(-EM)),
        text_baseline="middle",
        text_color=INK,
        text_font={"value": FONT},
        text_font_size=f"{EM}px",
        background_fill_color="white",
        background_fill_alpha=0.72,
        padding={"x": 2, "y": 0},
        border_radius=2,
    )
    renderer.view.filter = models.CustomJSFilter(args={"range": plot.state.x_range}, code=_CLEAR)


def fill(plot: Any, _: hv.Polygons) -> None:
    """Give each area its own colour."""
    plot.handles["glyph_renderer"].glyph.update(fill_color={"field": "colour"}, line_color=None)


def _hover(ensemble: Ensemble, cells: list[models.GlyphRenderer]) -> models.HoverTool:
    words = {
        "statuses": [f"unknown: {status.label}" for status in Status],
        "unit": symbol(ensemble.quantity.unit),
        "zero": ensemble.quantity.zero,
    }
    formatter = models.CustomJSHover(args=words, code=assets.text("hover.js"))
    return models.HoverTool(renderers=cells, formatters={"@value": formatter})


def finish(ensemble: Ensemble, scale: Scale, plot: Any, _: hv.Overlay) -> None:
    """Add the tools, the scale bar, and `map.js`."""
    figure = plot.state
    for renderer in figure.renderers:
        # Bokeh has a second canvas for these, which it need not paint when only values change.
        renderer.level = "glyph" if renderer.name in ("Cells", "Classes", "Contours") else "overlay"
    cells = [renderer for renderer in figure.renderers if renderer.name == "Cells"]
    wheel = models.WheelZoomTool(zoom_on_axis=False)
    figure.toolbar.update(
        tools=[models.PanTool(), wheel, _hover(ensemble, cells)],
        active_drag="auto",
        active_scroll=wheel,
    )
    describe(figure, scale)
    figure.update(
        name="map",
        min_border=0,
        output_backend="canvas",
        lod_threshold=None,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color="#c3c8cd",
        styles={"background": OFF_GRID},
        context_menu=None,
    )
    figure.x_range.syncable = figure.y_range.syncable = False
    figure.add_layout(
        models.ScaleBar(
            range=figure.x_range,
            level="overlay",
            unit="m",
            location="bottom_left",
            bar_length=0.12,
            margin=4,
            padding=3,
            border_line_color=None,
            background_fill_alpha=0.75,
            label_text_font_size="10px",
            label_text_font=FONT,
            label_standoff=2,
        )
    )
    grid = ensemble.grid
    arguments = {"home": list(grid.bounds), "step": list(grid.step), "em": EM}
    behaviour = models.CustomJS(args=arguments, code=assets.text("map.js"))
    for size in "inner_width", "inner_height":
        figure.js_on_change(size, behaviour)
