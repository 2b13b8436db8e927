"""PNG, PDF and SVG, drawn by matplotlib. All lengths are in inches."""

import io
import math
import textwrap
import threading
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from dashboard.export import fonts
from dashboard.labels import Label, place_labels
from dashboard.scales import INK, SEA_VEIL, Scale
from dashboard.sheet import Frame, Sheet, contour_labels, joined, sea
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Landmarks

DPI = 300
_STYLE: Any = {
    "font.size": 7.5,
    "text.parse_math": False,  # A place may be called "$5".
    "text.color": INK,
    "axes.linewidth": 0.5,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "hatch.linewidth": 0.8,
}
_LOCK = threading.Lock()  # Matplotlib's settings are global.
_MARGIN, _AXIS, _GAP, _LINE = 0.3, 0.55, 0.12, 0.135
_TAG = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}


def _wrap(text: str, inches: float, size: float = 7.5) -> list[str]:
    return textwrap.wrap(text, int(inches * 132 / size), max_lines=30)


@dataclass(frozen=True)
class _Page:
    """Places things by inches from the top left."""

    figure: Figure

    def at(self, left: float, top: float) -> tuple[float, float]:
        width, height = self.figure.get_size_inches()
        return left / width, 1 - top / height

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        size = self.figure.get_size_inches()
        return self.figure.add_axes(
            (*self.at(left, top + height), width / size[0], height / size[1])
        )

    def text(self, left: float, top: float, lines: list[str], **style: Any) -> None:
        self.figure.text(*self.at(left, top), "\n".join(lines), va="top", linespacing=1.25, **style)


def _landmarks(
    axes: Axes, grid: Grid, landmarks: Landmarks, names: list[Label], size: float
) -> None:
    if landmarks.land:
        outline = Path.make_compound_path(*(Path(ring) for ring in sea(grid, landmarks)))
        axes.add_artist(PathPatch(outline, facecolor="white", alpha=SEA_VEIL, linewidth=0))
    for line in (*landmarks.land, *landmarks.shores):
        axes.plot(*line.T, color=INK, linewidth=0.7)
    for name in names:
        place = name.place
        if not place.label_only:
            axes.plot(place.x, place.y, "o", markersize=3, color=INK, mec="white", mew=0.4)
        axes.annotate(
            place.name,
            (place.x, place.y),
            (3 * name.side, (size / 2 + 2) * name.up),
            textcoords="offset points",
            size=size,
            ha=name.align,
            va="center",
            bbox=_TAG,
            clip_on=True,
            style="italic" if place.label_only else "normal",
        )
    if landmarks.vent:
        axes.plot(*landmarks.vent, "^", markersize=6, color="white", mec=INK, mew=0.8)


def _north_and_scale(axes: Axes, grid: Grid) -> None:
    west, south, east, north = grid.bounds
    step = np.array([0.0, 1.0])
    if grid.crs:  # True north, which is not quite the grid's.
        centre = (west + east) / 2, (south + north) / 2
        longitude, latitude = grid.to_lonlat(*centre)
        step = np.subtract(grid.from_lonlat(longitude, latitude + 1e-4), centre)
    axes.annotate(
        "N",
        (0.93, 0.975),
        tuple(-24 * step / np.hypot(*step)),
        "axes fraction",
        "offset points",
        {"arrowstyle": "-|>", "color": INK, "linewidth": 0.9},
        ha="center",
        va="center",
        weight="bold",
        bbox=_TAG,
    )
    power = 10.0 ** math.floor(math.log10((east - west) / 3))
    length = max(k * power for k in (1, 2, 5) if k * power <= (east - west) / 3)
    label = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    bar = AnchoredSizeBar(
        axes.transData, length, label, "lower left", 0.3, 0.6, size_vertical=length / 25, color=INK
    )
    bar.patch.set(edgecolor="none", alpha=0.8)
    axes.add_artist(bar)


def _map(axes: Axes, frame: Frame, landmarks: Landmarks, relief: Array | None, size: float) -> None:
    west, south, east, north = frame.grid.bounds
    for image in [frame.rgba()] + ([] if relief is None else [relief]):
        axes.imshow(image, origin="lower", extent=(west, east, south, north), interpolation="none")
    axes.set(xlim=(west, east), ylim=(south, north))
    contours = frame.contours()
    lines = joined([line for level in contours.values() for line in level])
    axes.plot(*lines.T, color=INK, linewidth=0.35, alpha=0.75)
    points = 72 * max(axes.bbox.size) / axes.figure.dpi
    names = place_labels(landmarks.places, landmarks.vent, frame.grid, points / (0.58 * size))
    _landmarks(axes, frame.grid, landmarks, names, size)
    for x, y, label in contour_labels(frame, contours, landmarks, names):
        axes.text(
            x,
            y,
            label,
            size=size - 0.5,
            weight="bold",
            ha="center",
            va="center",
            bbox=_TAG,
            clip_on=True,
        )
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / 1000:.10g}"))
    axes.tick_params(length=2, width=0.5, labelsize=6.5, pad=2)


def _colour_bar(axes: Axes, scale: Scale) -> None:
    axes.imshow(scale.table[None], extent=(0, 1, 0, 1), aspect="auto", interpolation="none")
    axes.set_xticks(scale.stretch(np.array(list(scale.ticks))), list(scale.ticks.values()))
    axes.set(yticks=[], xlim=(0, 1))
    axes.tick_params(length=2, width=0.5, labelsize=6.5)


def _legend(page: _Page, sheet: Sheet, landmarks: Landmarks, top: float, width: float) -> None:
    each = width / len(sheet.scales)
    for i, scale in enumerate(sheet.scales):
        _colour_bar(page.axes(_MARGIN + _AXIS + i * each + 0.3, top, each - 0.6, 0.12), scale)
    keys: list = [
        Patch(
            facecolor=ground,
            hatch="////" * (stripe != ground),
            hatchcolor=stripe,
            edgecolor=INK,
            linewidth=0.3,
            label=label,
        )
        for label, ground, stripe in sheet.swatches
    ]
    if landmarks.vent:
        keys.append(Line2D([], [], linestyle="", marker="^", color="white", mec=INK, label="vent"))
    if landmarks.land:
        keys.append(
            Patch(facecolor="#fdebc4", edgecolor=INK, linewidth=0.3, label="offshore: paler")
        )
    anchor = page.at(_MARGIN + _AXIS + width / 2, top + 0.42)
    page.figure.legend(
        handles=keys,
        loc="upper center",
        bbox_to_anchor=anchor,
        ncols=6,
        frameon=False,
        fontsize=6.5,
        columnspacing=1.2,
        handletextpad=0.5,
    )


def _draw(sheet: Sheet, landmarks: Landmarks, relief: Array | None) -> Figure:
    frames, grid = sheet.frames, sheet.frames[0].grid
    west, south, east, north = grid.bounds
    aspect, count = (north - south) / (east - west), len(frames)
    columns = count if count <= 3 and (aspect > 0.8 or count == 1) else 2 if count <= 4 else 3
    rows, inner = math.ceil(count / columns), 5.0 if count == 1 else 7.1
    cell = (inner - _GAP * (columns - 1)) / columns
    wide = min(cell, 7.5 / aspect)
    width = inner + _AXIS + 2 * _MARGIN
    title = _wrap(sheet.title, (width - 2 * _MARGIN) * 0.87, 11)
    heads = [_wrap(frame.title, cell * 0.9, 8) if count > 1 else [] for frame in frames]
    notes = [_wrap(frame.note, cell, 6.5) for frame in frames]
    head = 0.15 * max(map(len, heads)) + 0.12 * max(map(len, notes)) + 0.06
    system = (
        f"Coordinates: {grid.crs.name}." if grid.crs else "Coordinates: the grid's own; no CRS."
    )
    assumed, limits, source = sheet.caption()
    caption = [
        _wrap(text, width - 2 * _MARGIN)
        for text in (assumed, limits, f"{source} {system} {landmarks.credit}")
    ]
    maps_top, row_height = _MARGIN + 0.2 * len(title) + 0.05, head + wide * aspect + 0.42
    legend_top = maps_top + rows * row_height + 0.05
    top = legend_top + 0.78
    page = _Page(Figure((width, top + _LINE * sum(map(len, caption)) + 0.15 + _MARGIN)))

    page.text(_MARGIN, _MARGIN, title, size=11, weight="bold")
    for i, frame in enumerate(frames):
        row, column = divmod(i, columns)
        left, y = _MARGIN + _AXIS + column * (cell + _GAP), maps_top + row * row_height
        page.text(left, y + 0.03, heads[i], size=8, weight="bold")
        page.text(left, y + 0.03 + 0.15 * len(heads[i]), notes[i], size=6.5)
        axes = page.axes(left + (cell - wide) / 2, y + head, wide, wide * aspect)
        _map(axes, frame, landmarks, relief, 7.5 if count == 1 else 6)
        axes.set_xlabel("Easting (km)", size=6.5, labelpad=2)
        axes.set_ylabel("Northing (km)" * (column == 0), size=6.5, labelpad=2)
        axes.tick_params(labelleft=column == 0)
        if i == 0:
            _north_and_scale(axes, grid)
    _legend(page, sheet, landmarks, legend_top, inner)
    for lines, colour in zip(caption, (INK, "#8a1c14", "#565e66"), strict=True):
        page.text(_MARGIN, top, lines, color=colour)
        top += _LINE * len(lines) + 0.05
    return page.figure


def figure(sheet: Sheet, landmarks: Landmarks, suffix: str, relief: Array | None = None) -> bytes:
    buffer = io.BytesIO()
    options: Any = {"pil_kwargs": {"compress_level": 3}} if suffix == "png" else {}
    with _LOCK, matplotlib.rc_context(_STYLE):
        drawn = _draw(sheet, landmarks, relief)
        texts = drawn.findobj(Text)
        families = fonts.families(text.get_text() for text in texts)
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
        if len(families) > 1:  # A system's font may be OpenType, which a PDF cannot embed as such.
            matplotlib.rcParams["pdf.fonttype"] = 3
        drawn.savefig(buffer, format=suffix, dpi=DPI, metadata={"Title": sheet.title}, **options)
    return buffer.getvalue()
