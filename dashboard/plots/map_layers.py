"""The kinds of layer that a map is made of."""

from collections.abc import Iterable

import numpy as np
import shapely

from dashboard.layers.frame import Bounds, centres
from dashboard.layers.layer import Layer
from dashboard.plots.labels import GAP, HEIGHT, Label
from emulation.arrays import Array
from emulation.risk.outlines import polygonal

_ALIGN = {1: "left", 0: "center", -1: "right"}
_PADDING = 0.2


def joined(lines: list[Array], group: str) -> Layer:
    """Lines as one, broken by NaN, which is far quicker to draw."""
    gap = np.full((1, 2), np.nan)
    x, y = np.vstack([gap, *(part for line in lines for part in (line, gap))]).T.copy()
    return Layer(group, "Curve", {"x": x, "y": y}, {"datatype": ["dictionary"]})


def outlined(shapes: Iterable[shapely.Geometry], group: str) -> Layer:
    """The edges of areas, and lines themselves."""
    parts = shapely.get_parts(shapely.get_parts(np.array([*shapes], object)))
    lines = [*shapely.get_rings(parts), *parts[shapely.get_dimensions(parts) == 1]]
    return joined(list(map(shapely.get_coordinates, lines)), group)


def filled(coloured: Iterable[tuple[shapely.Geometry, str]], group: str) -> Layer:
    """Areas, each with its colour."""
    shapes = []
    for whole, colour in coloured:
        for part in shapely.get_parts(shapely.orient_polygons(polygonal(whole))):
            x, y = shapely.get_coordinates(part.exterior).T
            holes = [shapely.get_coordinates(ring) for ring in part.interiors]
            shapes.append({"x": x, "y": y, "holes": [holes], "colour": colour})
    return Layer(group, "Polygons", shapes, {"vdims": ["colour"]})


def lettering(labels: list[Label], group: str) -> Layer:
    """`right` and `up` are in ems, from each point to where its text is anchored."""
    columns = {
        "x": np.array([label.x for label in labels], float),
        "y": np.array([label.y for label in labels], float),
        "text": np.array([label.text for label in labels], object),
        "align": np.array([_ALIGN[label.side] for label in labels], object),
        "right": np.array([label.side * (GAP + _PADDING) for label in labels], float),
        "up": np.array([label.up * (GAP + HEIGHT / 2) for label in labels], float),
        "zoom": np.array([label.zoom for label in labels], float),
    }
    return Layer(group, "Labels", columns, {"vdims": list(columns)[2:], "datatype": ["dictionary"]})


def points(at: list[tuple[float, float]], group: str) -> Layer:
    """Markers."""
    x, y = np.reshape(at, (-1, 2)).astype(float).T.copy()
    return Layer(group, "Points", {"x": x, "y": y}, {"datatype": ["dictionary"]})


def image(planes: dict[str, Array], bounds: Bounds, group: str) -> Layer:
    """From arrays whose first row is the southernmost. The one named "image" is drawn."""
    rows, columns = planes["image"].shape
    west, south, east, north = bounds
    axes = {"x": centres(west, east, columns), "y": centres(south, north, rows)}
    options = {"vdims": list(planes), "bounds": bounds, "datatype": ["grid"]}
    return Layer(group, "Image", axes | planes, options)
