"""A plot that Bokeh renders once, and that then has only its data replaced.

A DynamicMap would do the same, but takes longer than a slider can wait.
"""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
from bokeh import models

from dashboard.layers.layer import Layer
from dashboard.plots.backends import BOKEH, rendered

_LISTED = 500  # Each array is a message of its own, so shorter columns go as lists.


def _line(shape: dict[str, Any], axis: str) -> list[float]:
    return shape[axis].tolist()


def _rings(shape: dict[str, Any], axis: str) -> list[list[list[float]]]:
    (holes,) = shape.get("holes", [[]])
    return [[_line(shape, axis), *(hole[:, "xy".index(axis)].tolist() for hole in holes)]]


def columns(layer: Layer) -> dict[str, Any]:
    """A layer's data, as its renderer holds them."""
    data = layer.data
    if layer.kind == "Image":
        west, south, east, north = layer.options["bounds"]
        placed = {**data, "x": west, "y": south, "dw": east - west, "dh": north - south}
        return {name: [value] for name, value in placed.items()}
    if isinstance(data, list):
        outline = _rings if layer.kind == "Polygons" else _line
        outlines = {f"{name}s": [outline(shape, name) for shape in data] for name in "xy"}
        return outlines | {name: [each.get(name) for each in data] for name in ("colour", "text")}
    return {name: each.tolist() if len(each) < _LISTED else each for name, each in data.items()}


def bind(layers: Sequence[Layer], plot: Any, _: hv.Overlay) -> None:
    """A hook, which names each layer's renderer by its group, and gives it all of its `columns`."""
    for layer, subplot in zip(layers, plot.subplots.values(), strict=True):
        drawn = subplot.handles["glyph_renderer"]
        drawn.update(name=layer.group, selection_glyph=None, nonselection_glyph=None)
        drawn.update(muted_glyph=None, hover_glyph=None)
        drawn.data_source.syncable = False
        drawn.data_source.data = columns(layer)


class Live:
    """Of an overlay that has the `bind` hook."""

    def __init__(self, overlay: hv.Overlay):
        self.figure = rendered(overlay, BOKEH)

    def _renderers(self, layers: Sequence[Layer]) -> list[models.GlyphRenderer]:
        groups = {layer.group for layer in layers}
        return [each for each in self.figure.renderers if each.name in groups]

    def sources(self, layers: Sequence[Layer]) -> list[models.ColumnDataSource]:
        """Those that hold some layers, which are given from the bottom up."""
        return [each.data_source for each in self._renderers(layers)]

    def update(self, layers: Sequence[Layer]) -> None:
        """Show other values in some of its layers."""
        for source, layer in zip(self.sources(layers), layers, strict=True):
            data = columns(layer)
            if any(
                map(len, (*data.values(), *source.data.values()))
            ):  # Else it would only repaint.
                source.data = data

    def share(self, layers: Sequence[Layer], other: Live) -> None:
        """Take some layers' data from another plot, so that they are sent and updated once."""
        for ours, source in zip(self._renderers(layers), other.sources(layers), strict=True):
            ours.data_source = source
