"""A chart for a report, with any table under it. Lengths are in inches."""

import math
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from dashboard.export.figure import AXIS, KEYS
from dashboard.export.paper import MARGIN, Paper, printed, wrap
from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.tables import MOST_ROWS
from dashboard.plots.charts import chart_plot

_ROW = 0.19


def _shortened(chart: Chart) -> tuple[pd.DataFrame | None, list[str]]:
    """As many rows as suit a page, the last among them; and the footnotes of those."""
    table = chart.table
    if table is None or len(table) <= MOST_ROWS:
        return table, list(chart.footnotes)
    rows = table.iloc[[*range(MOST_ROWS - 1), -1]]
    starts = tuple(f"* {name.removesuffix(' *')}: " for name in rows.index)
    notes = [note for note in chart.footnotes if note.startswith(starts)]
    return rows, [f"{len(rows)} of {len(table):,} rows. The CSV has them all.", *notes]


def _table(paper: Paper, table: pd.DataFrame, top: float, width: float) -> None:
    """Under its headings, which take two lines. A column is as wide as its words need."""
    letters = [max(map(len, [*cells, *str(name).split()])) + 4 for name, cells in table.items()]
    widths = np.maximum(0.058 * np.array(letters), 0.9)
    widths *= min(1, (width - 1.5) / widths.sum())
    first = width - widths.sum()
    paper.text(MARGIN, top + 0.08, [str(table.columns.name or "")], size=7)
    for row, name in enumerate(table.index, 2):
        paper.rule(MARGIN, top + row * _ROW - 0.04, width)
        paper.text(MARGIN, top + row * _ROW, wrap(name, first, lines=1))
    rights = MARGIN + first + widths.cumsum()
    for (name, cells), right, each in zip(table.items(), rights, widths, strict=True):
        write = partial(paper.text, right, ha="right", size=7)
        write(top + 0.08, wrap(str(name), 0.85 * each, 7), weight="bold")
        for row, text in enumerate(cells, 2):
            write(top + row * _ROW, wrap(text, each, 7, lines=1))


def _chart(title: str, chart: Chart, caption: Caption) -> Paper:
    width, height = 5.2 if chart.table is None else 6.3, 3.4
    left = MARGIN + AXIS + (0.15 if chart.table is None else 0.55)
    inner = left + width
    note = wrap(chart.note, inner - MARGIN)
    head = 0.14 * len(note) + 0.1
    above = head + height + 0.15 * math.ceil(len(chart.keys) / 2) + 0.6
    table, notes = _shortened(chart)
    notes = [line for text in notes for line in wrap(text, inner - MARGIN, 6.5)]
    rows = 0 if table is None else _ROW * (len(table) + 2)
    below = rows + 0.115 * len(notes) + (0.15 if rows else 0)
    paper = Paper.of(title, caption, "", inner + MARGIN + 0.15, above + below)
    paper.text(MARGIN, paper.top, note)
    paper.plot(paper.axes(left, paper.top + head, width, height), chart_plot(chart))
    handles = [Line2D([], [], color=colour, label=label) for label, colour in chart.keys.items()]
    corner = paper.at(MARGIN + AXIS, paper.top + head + height + 0.4)
    paper.figure.legend(handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=2, **KEYS)
    if table is not None:
        _table(paper, table, paper.top + above - 0.1, inner - MARGIN)
        paper.text(MARGIN, paper.top + above + rows, notes, size=6.5)
    return paper


def of_chart(title: str, chart: Chart, caption: Caption, suffix: str) -> bytes:
    """With its legend and caption."""
    return printed(partial(_chart, title, chart, caption), title, suffix)
