"""Figures for a report: where their plots and legends go on the paper. Lengths are in inches."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from dashboard.export.paper import DPI, MARGIN, Paper, printed, wrap
from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.palette import INK, ramp
from dashboard.layers.scales import Scale
from dashboard.layers.sheet import Sheet
from dashboard.plots import arranging, on_paper
from dashboard.plots.charts import chart_plot
from dashboard.plots.maps import map_plot
from dashboard.plots.markup import PALER_SEA, UNKNOWN
from dashboard.plots.scenery import Scenery

_AXIS, _GAP, _LEGEND, _TALLEST = 0.55, 0.14, 0.8, 7.5
_KEYS: dict[str, Any] = {
    "frameon": False,
    "fontsize": 6.5,
    "columnspacing": 1,
    "handletextpad": 0.4,
}


def _colour_bar(axes: Axes, scale: Scale) -> None:
    colours = to_rgba_array(ramp(scale.colours))[None]
    axes.imshow(colours, extent=(0, 1, 0, 1), aspect="auto", interpolation="none")
    axes.set_xticks(scale.stretch(np.array(list(scale.ticks))), list(scale.ticks.values()))
    axes.set(yticks=[], xlim=(0, 1))
    axes.tick_params(length=2, width=0.5, labelsize=6.5)


def _legend(paper: Paper, sheet: Sheet, scenery: Scenery, top: float, width: float) -> None:
    each = width / len(sheet.scales)
    for i, scale in enumerate(sheet.scales):
        _colour_bar(paper.axes(MARGIN + _AXIS + i * each + 0.3, top, each - 0.6, 0.12), scale)
    swatch = partial(Patch, edgecolor=INK, linewidth=0.3)
    landmarks = scenery.ensemble.landmarks
    known: list[Any] = []
    unknown: list[Any] = []
    for key in sheet.swatches:
        hatch = "////" if key.stripe != key.ground else None
        patch = swatch(facecolor=key.ground, hatch=hatch, hatchcolor=key.stripe, label=key.label)
        (unknown if key.unknown else known).append(patch)
    if landmarks.vent:
        known.append(Line2D([], [], linestyle="", marker="^", color="white", mec=INK, label="vent"))
    if landmarks.land:
        known.append(swatch(facecolor="#f8e9d8", label=PALER_SEA))
    if unknown:
        known += [Patch(visible=False, label=UNKNOWN), *unknown]
    centre = paper.at(MARGIN + (_AXIS + width) / 2, top + 0.42)
    paper.figure.legend(
        handles=known, loc="upper center", bbox_to_anchor=centre, ncols=7, handlelength=1.2, **_KEYS
    )


def _maps(title: str, sheet: Sheet, scenery: Scenery) -> Paper:
    frames, grid = sheet.frames, scenery.ensemble.grid
    count, aspect = len(frames), arranging.aspect(grid)
    columns = arranging.columns(count, grid, 1.25 if count > 3 else 1.6)
    inner = 5.2 if count == 1 else 7.1
    cell = (inner - _GAP * (columns - 1)) / columns
    wide = min(cell, _TALLEST * aspect)
    heads = [wrap(frame.title, cell * 0.9, 8) if count > 1 else [] for frame in frames]
    notes = [wrap(frame.note, cell, 6.5) for frame in frames]
    head = 0.15 * max(map(len, heads)) + 0.12 * max(map(len, notes)) + 0.06
    row_height = head + wide / aspect + 0.42
    maps_height = math.ceil(count / columns) * row_height + 0.05
    system = grid.crs.name if grid.crs else "the grid's own; no CRS"
    credit = f"Coordinates: {system}. {scenery.credit}"
    paper = Paper.of(
        title, sheet.caption, credit, inner + _AXIS + 2 * MARGIN, maps_height + _LEGEND
    )
    pixel = (grid.bounds[2] - grid.bounds[0]) / (wide * DPI)
    for i, frame in enumerate(frames):
        row, column = divmod(i, columns)
        left = MARGIN + _AXIS + column * (cell + _GAP)
        top = paper.top + row * row_height
        paper.text(left, top + 0.03, heads[i], size=8, weight="bold")
        paper.text(left, top + 0.03 + 0.15 * len(heads[i]), notes[i], size=6.5)
        axes = paper.axes(left + (cell - wide) / 2, top + head, wide, wide / aspect)
        paper.plot(axes, map_plot([frame.reduced(pixel)], scenery))
        if column:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
        if i == 0:
            on_paper.north_and_scale(axes, grid)
    _legend(paper, sheet, scenery, paper.top + maps_height, inner)
    return paper


def of_maps(title: str, sheet: Sheet, scenery: Scenery, suffix: str) -> bytes:
    """With a legend, scale bar, north arrow, coordinates and caption."""
    return printed(partial(_maps, title, sheet, scenery), title, suffix)


def _chart(title: str, chart: Chart, caption: Caption) -> Paper:
    width, height = 5.2, 3.4
    note = wrap(chart.note, width + _AXIS)
    head = 0.14 * len(note) + 0.1
    keys = 0.15 * math.ceil(len(chart.keys) / 2)
    paper = Paper.of(title, caption, "", width + _AXIS + 3 * MARGIN, head + height + keys + 0.6)
    paper.text(MARGIN, paper.top, note)
    paper.plot(
        paper.axes(MARGIN + _AXIS + 0.15, paper.top + head, width, height), chart_plot(chart)
    )
    handles = [Line2D([], [], color=colour, label=label) for label, colour in chart.keys.items()]
    corner = paper.at(MARGIN + _AXIS, paper.top + head + height + 0.4)
    paper.figure.legend(handles=handles, loc="upper left", bbox_to_anchor=corner, ncols=2, **_KEYS)
    return paper


def of_chart(title: str, chart: Chart, caption: Caption, suffix: str) -> bytes:
    """With its legend and caption."""
    return printed(partial(_chart, title, chart, caption), title, suffix)
