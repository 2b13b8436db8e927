"""What a plot needs of matplotlib that HoloViews has no option for."""

import math
from typing import Any

import holoviews as hv
import numpy as np
lazy from matplotlib.ticker import FuncFormatter, MaxNLocator
lazy from matplotlib.transforms import offset_copy
lazy from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from dashboard.layers.palette import INK
from emulation.ensemble.geometry import Grid

_TAG = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.75}
_ZOOM = "zoom"


def _size(axes: Any) -> tuple[float, float]:
    """In points."""
    width, height = 72 * axes.bbox.size / axes.figure.dpi
    return width, height


def _em(axes: Any) -> float:
    return 7.0 if max(_size(axes)) > 320 else 5.5


def letter(style: str, plot: Any, layer: hv.Labels) -> None:
    """Offset each label, and note the zoom at which it is clear of the others."""
    axes = plot.handles["axis"]
    em = _em(axes)
    placements = zip(*(layer.data[name] for name in ("align", "right", "up", "zoom")), strict=True)
    for text, (align, right, up, zoom) in zip(plot.handles["artist"], placements, strict=True):
        text.set(
            transform=offset_copy(axes.transData, axes.figure, em * right, em * up, "points"),
            horizontalalignment=align,
            size=em,
            color=INK,
            bbox=_TAG,
            parse_math=False,
            **{"weight" if style == "bold" else "style": style},
        )
        setattr(text, _ZOOM, zoom)


def fill(plot: Any, areas: hv.Polygons) -> None:
    """HoloViews would take the colours for values, and give them colours of its own."""
    colours = [shape["colour"] for shape in areas.data]
    plot.handles["artist"].set(array=None, facecolor=colours)


def finish(grid: Grid, plot: Any, _: hv.Overlay) -> None:
    """Hide the labels that have no room at this size, and mark the axes in kilometres."""
    axes = plot.handles["axis"]
    west, south, east, north = grid.bounds
    width, height = _size(axes)
    zoom = min(width / (east - west), height / (north - south)) / _em(axes)
    for text in axes.texts:
        text.set_visible(getattr(text, _ZOOM, 0) <= zoom)
    for axis, points in (axes.xaxis, width), (axes.yaxis, height):
        axis.set_major_locator(MaxNLocator(int(np.clip(points / 36, 2, 6)), steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value / 1000:.10g}"))
    axes.tick_params(length=2, width=0.5, labelsize=6.5, pad=2)
    axes.set_xlabel("Easting (km)", size=6.5, labelpad=2)
    axes.set_ylabel("Northing (km)", size=6.5, labelpad=2)
    axes.spines[:].set(visible=True, linewidth=0.5)


def north_and_scale(axes: Any, grid: Grid) -> None:
    """Add an arrow to true north, which is not quite the grid's, and a scale bar."""
    west, south, east, north = grid.bounds
    step = np.array([0.0, 1.0])
    if grid.crs:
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
        axes.transData, length, label, "lower left", 0.3, 0.6, size_vertical=length / 40, color=INK
    )
    bar.patch.set(edgecolor="none", alpha=0.8)
    axes.add_artist(bar)
