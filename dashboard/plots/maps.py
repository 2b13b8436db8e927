"""The one definition of a map, for the page, a notebook, a file to send and a figure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import holoviews as hv
import numpy as np
import shapely

from dashboard.layers.bands import bands
from dashboard.layers.frame import Frame
from dashboard.layers.layer import Layer
from dashboard.layers.palette import INK, PALETTE, SEA, indices
from dashboard.plots import on_paper, on_screen
from dashboard.plots.backends import styled
from dashboard.plots.live import bind
from dashboard.plots.map_layers import filled, image, joined, lettering, outlined, points
from dashboard.plots.scenery import Scenery
from dashboard.terrain.relief import SHADES
from emulation.ensemble.geometry import Place
from emulation.ensemble.zones import POINTS, Zone
from emulation.grid.status import Status

SEA_VEIL = 0.8
_COARSEST = 96  # Cells along a map's longer side: no panel has fewer pixels.
_BYTES = {"clim": (-0.5, 255.5)}
_PIXELS = {"interpolation": "none"}


def _area(alpha: float) -> dict[str, Any]:
    return {
        "alpha": alpha,
        "bokeh": {"hooks": [on_screen.fill]},
        "matplotlib": {"linewidth": 0, "hooks": [on_paper.fill]},
    }


def _line(width: float, alpha: float, dash: str = "solid") -> dict[str, Any]:
    return {
        "color": INK,
        "alpha": alpha,
        "bokeh": {"line_width": width, "line_dash": dash},
        "matplotlib": {"linewidth": 0.55 * width, "linestyle": dash},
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
    "Classes": _area(1),
    "Contours": _line(0.7, 0.55),
    "Relief": {"cmap": SHADES, **_BYTES, "matplotlib": _PIXELS},
    "Sea": _area(SEA_VEIL),
    "Coast": _line(1.2, 1),
    "Casing": _line(3, 0.75) | {"color": "white"},
    "Zones": _line(1.4, 1, "dashed"),
    "Chosen": _line(2.6, 1),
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


def site_layers(
    site: Place | Zone | None, corners: Sequence[tuple[float, float]] = ()
) -> list[Layer]:
    """The outline of a chosen zone or the ring round a chosen place; and a sketch of a new zone."""
    shapes = [site.shape] if isinstance(site, Zone) else []
    shapes += [shapely.LineString(corners)] if len(corners) > 1 else []
    rings = (
        [(site.x, site.y)] if site and not (isinstance(site, Zone) and site.kind != POINTS) else []
    )
    return [outlined(shapes, "Chosen"), points([*rings, *corners], "Site")]


def _classes(frame: Frame, scenery: Scenery) -> Layer:
    """Over the cells, wherever a zonation's outlines are not theirs."""
    known = [band for band in bands(frame) if band.area.rank is not None] if frame.smooth else []
    sea = [] if frame.land is None else [(scenery.sea, SEA)]
    return filled([*((band.area.shape, band.colour) for band in known), *sea], "Classes")


def value_layers(
    levels: Sequence[Frame], scenery: Scenery, *, small: bool = False, hasty: bool = False
) -> list[Layer]:
    """Those that follow the values of a frame, which is given at one or more `levels` of detail.

    A `small` map has rough contours. A `hasty` one has those, unlabelled, and neither hover nor
    smoothing.
    """
    frame = levels[0]
    contours = frame.contours(rough=small or hasty)
    worst_first = [] if hasty else sorted(contours, key=frame.scale.stretch, reverse=True)
    labels = scenery.labels_along({frame.scale.label(each): contours[each] for each in worst_first})
    return [
        *(cells(level, with_values=not hasty) for level in levels),
        _classes(replace(frame, smooth=frame.smooth and not hasty), scenery),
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
            "hooks": [partial(bind, every), partial(on_screen.finish, ensemble, frame.scale)],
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
