"""A table of text on a figure's paper. Lengths are in inches."""

from functools import partial

import numpy as np
import pandas as pd

from dashboard.export.paper import MARGIN, Paper, wrap

_ROW = 0.19


def height_of(table: pd.DataFrame | None) -> float:
    """With its headings."""
    return 0 if table is None else _ROW * (len(table) + 2)


def draw_table(paper: Paper, table: pd.DataFrame, top: float, width: float) -> None:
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
