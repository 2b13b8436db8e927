"""A chart for a report, with any table under it. Lengths are in inches."""

import math
from collections.abc import Sequence
from functools import partial

import pandas as pd
from matplotlib.lines import Line2D

from dashboard.export.figure import AXIS_ROOM, LEGEND_STYLE
from dashboard.export.paper import MARGIN, Paper, printed, wrap
from dashboard.export.paper_table import draw_table, height_of
from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.tables import MOST_ROWS, footnotes_to, shortened
from dashboard.plots.charts import chart_plot


def _shortened(chart: Chart) -> tuple[pd.DataFrame | None, list[str]]:
    """As many rows as suit a page, the last among them; and the footnotes of those."""
    table = chart.table
    if table is None or len(table) <= MOST_ROWS:
        return table, list(chart.footnotes)
    rows = shortened(table, MOST_ROWS)
    notes = footnotes_to(rows, chart.footnotes)
    return rows, [f"{len(rows)} of {len(table):,} rows. The CSV has them all.", *notes]


def _chart(title: str, chart: Chart, caption: Caption) -> Paper:
    width, height = 5.2 if chart.table is None else 6.3, 3.4
    ticks = (chart.axes[1].ticks or {}).values() if chart.axes else ()
    left = MARGIN + max(AXIS_ROOM + 0.15, 0.06 * max(map(len, ticks), default=0))
    inner = left + width
    note = wrap(chart.note, inner - MARGIN)
    head = 0.14 * len(note) + 0.1
    above = head + height + 0.15 * math.ceil(len(chart.keys) / 2) + 0.6
    table, notes = _shortened(chart)
    notes = [line for text in notes for line in wrap(text, inner - MARGIN, 6.5)]
    table_height = height_of(table)
    below = table_height + 0.115 * len(notes) + (0.15 if table_height else 0)
    paper = Paper.of(title, caption, "", inner + MARGIN + 0.15, above + below)
    paper.text(MARGIN, paper.top, note)
    paper.plot(paper.axes(left, paper.top + head, width, height), chart_plot(chart))
    handles = [Line2D([], [], color=colour, label=label) for label, colour in chart.keys.items()]
    corner = paper.at(MARGIN + AXIS_ROOM, paper.top + head + height + 0.4)
    paper.figure.legend(
        handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=2, **LEGEND_STYLE
    )
    if table is not None:
        draw_table(paper, table, paper.top + above - 0.1, inner - MARGIN)
        paper.text(MARGIN, paper.top + above + table_height, notes, size=6.5)
    return paper


def of_chart(title: str, chart: Chart, caption: Caption, suffix: str) -> bytes:
    """With its legend and caption."""
    return printed(partial(_chart, title, chart, caption), title, suffix)


def _charts(title: str, charts: Sequence[Chart], caption: Caption) -> Paper:
    wide, high = 2.9, 2.4
    gap = 0.85
    row_height = high + 1.15
    paper = Paper.of(
        title, caption, "", 2 * (wide + gap) + MARGIN, row_height * math.ceil(len(charts) / 2)
    )
    for index, chart in enumerate(charts):
        left, top = MARGIN + index % 2 * (wide + gap), paper.top + index // 2 * row_height
        paper.text(left, top + 0.05, [chart.title], size=8.5, weight="bold")
        paper.text(left, top + 0.22, wrap(chart.note, wide + AXIS_ROOM, 7), size=7)
        paper.plot(paper.axes(left + AXIS_ROOM, top + 0.6, wide, high), chart_plot(chart))
    return paper


def of_charts(title: str, charts: Sequence[Chart], caption: Caption, suffix: str) -> bytes:
    """Two to a row, each under its own title."""
    return printed(partial(_charts, title, charts, caption), title, suffix)
