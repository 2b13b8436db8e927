"""One HTML file that needs no network and no Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.document import Document
from bokeh.embed import file_html
from bokeh.models import CustomJS, LayoutDOM
from bokeh.resources import INLINE, Resources

from dashboard import assets
from dashboard.export.choices import Menu
from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.frame import Frame
from dashboard.layers.layer import Layer
from dashboard.layers.sheet import Sheet
from dashboard.plots import arranging, maps, markup
from dashboard.plots.backends import BOKEH, load
from dashboard.plots.charts import chart_plot
from dashboard.plots.live import Live, columns
from dashboard.plots.scenery import Scenery

load(BOKEH)  # Before any plot is styled.

_ONE_CHART = ".space { flex: none; max-width: 760px; container-type: normal }"
MOST_CELLS = 3_000_000  # In all the maps of a file, so that it can still go by e-mail.


def _page(
    title: str, plots: Sequence[LayoutDOM], script: CustomJS | None = None, **variables: Any
) -> str:
    document = Document()
    for plot in plots:
        document.add_root(plot)
    if script:
        document.js_on_event("document_ready", script)
    # The template takes BokehJS alone. Bokeh would add links for every extension that is loaded.
    bokeh = Resources("inline", components=["bokeh"])
    variables |= {"sheet_css": assets.text("sheet.css"), "bokeh": bokeh.js_raw[0]}
    template = assets.text("file.html")
    return file_html(document, INLINE, title, template=template, template_variables=variables)


def chart_page(title: str, chart: Chart, caption: Caption) -> str:
    """A chart, with its words."""
    words = {
        "sentence": markup.tag("h2", title),
        "headings": [markup.tag("p", chart.note, "quiet")],
        "legend": (markup.keys(chart.keys) if chart.keys else "") + markup.chart_table(chart),
        "caveats": markup.caveats(caption),
    }
    plot = Live(chart_plot(chart, 360)).figure
    return _page(title, [plot], words=words, menus=[], layout_css=_ONE_CHART)


def _words(sheet: Sheet, scenery: Scenery, reduced: bool) -> dict[str, Any]:
    several = len(sheet.frames) > 1
    return {
        "sentence": markup.tag("h2", sheet.sentence),
        "headings": [markup.heading(frame) if several else "" for frame in sheet.frames],
        "legend": markup.legend(sheet, scenery, reduced)
        + ("" if sheet.table is None else markup.table("", sheet.table, "figures")),
        "caveats": markup.caveats(sheet.caption, scenery.credit),
    }


def map_page(menus: list[Menu], sheets: list[Sheet], scenery: Scenery) -> str:
    """`sheets` has one for each combination of the menus' choices."""
    grid = scenery.ensemble.grid
    count = len(sheets[0].frames)
    coarsening = np.sqrt(len(sheets) * count * np.prod(grid.shape) / MOST_CELLS)

    def layers_of(frame: Frame) -> list[Layer]:
        levels = maps.pyramid(frame.reduced(coarsening * min(grid.step)))
        return maps.value_layers(levels, scenery, small=count > 1)

    layers = [[layers_of(frame) for frame in sheet.frames] for sheet in sheets]
    words = [_words(sheet, scenery, coarsening > 1) for sheet in sheets]
    chosen = [list(menu.values.values()).index(menu.chosen) for menu in menus]
    first = int(np.ravel_multi_index(chosen, [len(m.values) for m in menus])) if menus else 0
    plots = [
        Live(maps.overlay(own, frame, scenery))
        for own, frame in zip(layers[first], sheets[first].frames, strict=True)
    ]
    for plot in plots[1:]:
        plot.share(maps.in_order(list(scenery.layers.values())), plots[0])
    script = None
    if menus:
        sources = [plot.sources(own) for plot, own in zip(plots, layers[first], strict=True)]
        data = [[[columns(each) for each in own] for own in sheet] for sheet in layers]
        arguments = {"sources": sources, "data": data, "words": words}
        script = CustomJS(args=arguments, code=assets.text("choose.js"))
    return _page(
        sheets[first].sentence,
        [plot.figure for plot in plots],
        script,
        words=words[first],
        menus=menus,
        layout_css=arranging.css(count, grid, ".maps"),
    )
