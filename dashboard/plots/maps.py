"""The one definition of a map, for the page, a notebook, a file to send and a figure."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np

from dashboard.layers.frame import Frame
from dashboard.layers.layer import Layer
from dashboard.layers.palette import INK, PALETTE, indices
from dashboard.plots import on_paper, on_screen
from dashboard.plots.backends import styled
from dashboard.plots.live import bind
from dashboard.plots.map_layers import image, joined, lettering, points
from dashboard.plots.scenery import Scenery
from dashboard.terrain.relief import SHADES
from emulation.ensemble.geometry import Place
from emulation.grid.status import Status

SEA, SEA_VEIL = "#f7f9fb", 0.8
_COARSEST = 96  # Cells along a map's longer side: no panel has fewer pixels.
_BYTES = {"clim": (-0.5, 255.5)}
_PIXELS = {"interpolation": "none"}


def _line(width: float, alpha: float) -> dict[str, Any]:
    return {
        "color": INK,
        "alpha": alpha,
        "bokeh": {"line_width": width},
        "matplotlib": {"linewidth": 0.55 * width},
    }


def _marker(shape: str, size: float, fill: str | None, line: str, width: float) -> dict[str, Any]:
    return {
        "bokeh": {
            "marker": shape,
            "size": size,
            "fill_color": fill,
            "line_color": line,
            "line_width": width,
        },
        "matplotlib": {
            "marker": {"circle": "o", "triangle": "^"}[shape],
            "s": (0.6 * size) ** 2,
            "facecolors": fill or "none",
            "edgecolors": line,
            "linewidth": 0.55 * width,
        },
    }


def _words(style: str) -> dict[str, Any]:
    return {
        "bokeh": {"text_font_style": style, "hooks": [on_screen.letter]},
        "matplotlib": {"hooks": [partial(on_paper.letter, style)]},
    }


# From the bottom up.
_STYLES: dict[str, dict[str, Any]] = {
    "Cells": {"cmap": PALETTE, **_BYTES, "matplotlib": _PIXELS},
    "Contours": _line(0.7, 0.55),
    "Relief": {"cmap": SHADES, **_BYTES, "matplotlib": _PIXELS},
    "Sea": {
        "alpha": SEA_VEIL,
        "bokeh": {"fill_color": SEA, "line_color": None},
        "matplotlib": {"color": SEA, "facecolor": SEA, "linewidth": 0},
    },
    "Coast": _line(1.2, 1),
    "Levels": _words("bold"),
    "Landforms": _words("italic"),
    "Names": _words("normal"),
    "Places": _marker("circle", 6, INK, "white", 1),
    "Vent": _marker("triangle", 11, "white", INK, 1.2),
    "Site": _marker("circle", 14, None, INK, 2),
}


def cells(frame: Frame, with_values: bool) -> Layer:
    """A cell's `value` is for the hover. It is −1000 times its status, if it has none."""
    planes = {"image": indices(frame.values, frame.status, frame.scale)}
    if with_values:
        value = np.where(frame.status == Status.FITTED, frame.values, -1000.0 * frame.status)
        planes["value"] = value.astype(np.float32)
    return image(planes, frame.grid.bounds, "Cells")


def pyramid(frame: Frame) -> list[Frame]:
    """A frame, and ever coarser ones, so that a map with no server can be shown at any size."""
    levels = [frame]
    while max(levels[-1].grid.shape) > 2 * _COARSEST:
        levels.append(levels[-1].reduced(2 * min(levels[-1].grid.step)))
    return levels


def site_layer(site: Place | None) -> Layer:
    """The ring round a chosen site."""
    return points([(site.x, site.y)] if site else [], "Site")


def value_layers(
    levels: Sequence[Frame], scenery: Scenery, *, small: bool = False, hasty: bool = False
) -> list[Layer]:
    """Those that follow the values of a frame, which is given at one or more `levels` of detail.

    A `small` map has rough contours. A `hasty` one has those, unlabelled, and no hover.
    """
    frame = levels[0]
    contours = frame.contours(rough=small or hasty)
    worst_first = [] if hasty else sorted(contours, key=frame.scale.stretch, reverse=True)
    labels = scenery.labels_along({frame.scale.label(each): contours[each] for each in worst_first})
    return [
        *(cells(level, with_values=not hasty) for level in levels),
        joined([line for lines in contours.values() for line in lines], "Contours"),
        lettering(labels, "Levels"),
    ]


def in_order(layers: Sequence[Layer]) -> list[Layer]:
    """From the bottom up."""
    return sorted(layers, key=lambda layer: list(_STYLES).index(layer.group))


def overlay(layers: Sequence[Layer], frame: Frame, scenery: Scenery) -> hv.Overlay:
    """A frame's layers and the scenery's, styled, over the ensemble's whole grid."""
    ensemble = scenery.ensemble
    west, south, east, north = ensemble.grid.bounds
    every = in_order([*layers, *scenery.layers.values()])
    return styled(
        hv.Overlay([styled(layer.element(), **_STYLES[layer.group]) for layer in every]),
        xlim=(west, east),
        ylim=(south, north),
        title="",
        show_legend=False,
        bokeh={
            "responsive": True,
            "min_height": 120,
            "xaxis": None,
            "yaxis": None,
            "toolbar": None,
            "default_tools": [],
            "border": 0,
            "shared_axes": False,
            "hooks": [partial(bind, every), partial(on_screen.finish, ensemble, frame.scale.kind)],
        },
        matplotlib={"aspect": "equal", "hooks": [partial(on_paper.finish, ensemble.grid)]},
    )


def map_plot(levels: Sequence[Frame], scenery: Scenery) -> hv.Overlay:
    """A whole map."""
    return overlay(value_layers(levels, scenery), levels[0], scenery)


def titled(frame: Frame, scenery: Scenery) -> hv.Overlay:
    """A whole map that stands by itself, at a size that suits a notebook."""
    pixels = {"responsive": False, "frame_width": 420, "frame_height": 480}
    return styled(map_plot(pyramid(frame), scenery), title=frame.title, bokeh=pixels)
