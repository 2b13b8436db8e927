"""KML: filled bands that follow the cells' own edges, so that no ground moves to a safer one."""

from collections.abc import Iterator, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import rasterio.features
import shapely.geometry

from dashboard.export.vector import check_placed, in_degrees
from dashboard.layers.bands import Band, bands
from dashboard.layers.sheet import Sheet
from dashboard.plots.markup import tag
from emulation.ensemble.geometry import Grid

_OPACITY = "b0"


def _child(parent: Element, path: str, text: str | None = None) -> Element:
    """Add nested elements, such as "Style/PolyStyle", and give the innermost."""
    for name in path.split("/"):
        parent = SubElement(parent, name)
    parent.text = text and "".join(filter(str.isprintable, text))  # XML has no control characters.
    return parent


def _polygons(band: Band, grid: Grid) -> Iterator[shapely.Polygon]:
    (west, south, *_), (dx, dy) = grid.bounds, grid.step
    transform = rasterio.Affine(dx, 0, west, 0, dy, south)
    cells = band.cells.astype(np.uint8)
    for outline, _ in rasterio.features.shapes(cells, band.cells, transform=transform):
        # A long straight edge on the grid is a curve in degrees.
        whole = shapely.geometry.shape(outline).segmentize(20 * dx)
        yield from shapely.orient_polygons(in_degrees(whole, grid))


def _placemark(folder: Element, band: Band, grid: Grid, shown: str) -> None:
    placemark = _child(folder, "Placemark")
    _child(placemark, "name", band.label)
    _child(placemark, "visibility", shown)
    style = _child(placemark, "Style/PolyStyle")
    _child(style, "color", _OPACITY + bytes.fromhex(band.colour[1:])[::-1].hex())
    _child(style, "outline", "0")
    shapes = _child(placemark, "MultiGeometry")
    for polygon in _polygons(band, grid):
        element = _child(shapes, "Polygon")
        for i, ring in enumerate(shapely.get_rings(polygon)):
            corners = " ".join(f"{x:.7f},{y:.7f}" for x, y in ring.coords)
            _child(
                element, f"{'inner' if i else 'outer'}BoundaryIs/LinearRing/coordinates", corners
            )


def kml(sheet: Sheet, attrs: Mapping[str, Any]) -> bytes:
    """A folder for each map. The one that opens is the central estimate, never a low bound."""
    frames, caption = sheet.frames, sheet.caption
    check_placed(frames[0].grid, "KML")
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _child(root, "Document")
    _child(document, "name", attrs["title"])
    _child(document, "open", "1")
    outside = "Ground with no colour was not simulated."
    texts = caption.caveat, outside, caption.limits, caption.assumed, caption.source
    _child(document, "description", "".join(tag("p", text) for text in texts))
    central = next((frame for frame in frames if frame.name == "probability"), frames[0])
    for frame in frames:
        folder, shown = _child(document, "Folder"), str(int(frame is central))
        _child(folder, "name", frame.title)
        _child(folder, "visibility", shown)
        for band in bands(frame):
            _placemark(folder, band, frame.grid, shown)
    return tostring(root, "utf-8", xml_declaration=True)
