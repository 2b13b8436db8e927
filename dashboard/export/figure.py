"""Maps for a report: where they and their legend go on the paper. Lengths are in inches."""

import math
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from dashboard.export.paper import DPI, MARGIN, Paper, printed, wrap
from dashboard.export.paper_table import draw_table, height_of
from dashboard.layers.frame import Frame
from dashboard.layers.palette import INK, ramp
from dashboard.layers.scales import Scale
from dashboard.layers.sheet import Sheet
from dashboard.plots import arranging, on_paper
from dashboard.plots.maps import map_plot
from dashboard.plots.markup import PALER_SEA, UNKNOWN
from dashboard.plots.scenery import Scenery

AXIS_ROOM = 0.55  # For the ticks and label at the left of some axes.
GAP = 0.14  # Between maps.
_LEGEND_HEIGHT = 0.8
_TALLEST = 7.5
LEGEND_STYLE: dict[str, Any] = {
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


def other_keys(paper: Paper, sheet: Sheet, scenery: Scenery, centre: float, top: float) -> None:
    """The legend of all that is on no scale."""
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
    if scenery.zones:
        known.append(Line2D([], [], linestyle="dashed", linewidth=0.9, color=INK, label="outline"))
    if landmarks.land and sheet.frames[0].land is None:
        known.append(swatch(facecolor="#f8e9d8", label=PALER_SEA))
    if unknown:
        known += [Patch(visible=False, label=UNKNOWN), *unknown]
    anchor = paper.at(centre, top)
    columns = 4 if sheet.frames[0].scale.categories else 9
    paper.figure.legend(
        handles=known,
        loc="upper center",
        bbox_to_anchor=anchor,
        ncols=columns,
        handlelength=1.2,
        **LEGEND_STYLE,
    )


def draw_map(
    paper: Paper, axes: Axes, frame: Frame, scenery: Scenery, *, first: bool, leftmost: bool
) -> None:
    """The `first` map has the north arrow and the scale bar, and the `leftmost` have northings."""
    west, _, east, _ = frame.grid.bounds
    pixel = (east - west) / (axes.bbox.width / paper.figure.dpi * DPI)
    paper.plot(axes, map_plot([frame.reduced(pixel)], scenery))
    if first:
        on_paper.north_and_scale(axes, frame.grid)
    if not leftmost:
        axes.set_ylabel("")
        axes.tick_params(labelleft=False)


def credit_of(scenery: Scenery) -> str:
    """With the system of its coordinates."""
    crs = scenery.ensemble.grid.crs
    system = crs.name if crs else "the grid's own; no CRS"
    return f"Coordinates: {system}. {scenery.credit}"


def _maps(title: str, sheet: Sheet, scenery: Scenery) -> Paper:
    frames = sheet.frames
    grid = scenery.ensemble.grid
    count = len(frames)
    aspect = arranging.aspect(grid)
    columns = arranging.columns(count, grid, 1.25 if count > 3 else 1.6)
    inner = 5.2 if count == 1 else 7.1
    cell = (inner - GAP * (columns - 1)) / columns
    wide = min(cell, _TALLEST * aspect)
    heads = [wrap(frame.title, cell * 0.9, 8) if count > 1 else [] for frame in frames]
    notes = [wrap(frame.note, cell, 6.5) for frame in frames]
    head = 0.15 * max(map(len, heads)) + 0.12 * max(map(len, notes)) + 0.06
    row_height = head + wide / aspect + 0.42
    maps_height = math.ceil(count / columns) * row_height + 0.05
    width = inner + AXIS_ROOM + 2 * MARGIN
    height = maps_height + _LEGEND_HEIGHT + height_of(sheet.table)
    paper = Paper.of(title, sheet.caption, credit_of(scenery), width, height)
    for i, frame in enumerate(frames):
        row, column = divmod(i, columns)
        left = MARGIN + AXIS_ROOM + column * (cell + GAP)
        top = paper.top + row * row_height
        paper.text(left, top + 0.03, heads[i], size=8, weight="bold")
        paper.text(left, top + 0.03 + 0.15 * len(heads[i]), notes[i], size=6.5)
        axes = paper.axes(left + (cell - wide) / 2, top + head, wide, wide / aspect)
        draw_map(paper, axes, frame, scenery, first=i == 0, leftmost=column == 0)
    top = paper.top + maps_height
    for i, scale in enumerate(sheet.scales):
        room = inner / len(sheet.scales)
        _colour_bar(paper.axes(MARGIN + AXIS_ROOM + i * room + 0.3, top, room - 0.6, 0.12), scale)
    under_bars = top + 0.42 if sheet.scales else top
    other_keys(paper, sheet, scenery, MARGIN + (AXIS_ROOM + inner) / 2, under_bars)
    if sheet.table is not None:
        draw_table(paper, sheet.table, top + _LEGEND_HEIGHT - 0.2, width - 2 * MARGIN)
    return paper


def of_maps(title: str, sheet: Sheet, scenery: Scenery, suffix: str) -> bytes:
    """With a legend, scale bar, north arrow, coordinates and caption."""
    return printed(partial(_maps, title, sheet, scenery), title, suffix)
