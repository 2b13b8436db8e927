"""KML: filled bands or classes, in which no ground moves to a safer one."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import shapely

from dashboard.export.vector import check_placed, polygons_in_degrees, properties
from dashboard.layers.bands import Band, bands
from dashboard.layers.frame import Frame
from dashboard.layers.sheet import Sheet
from dashboard.plots.markup import tag

_OPACITY = "b0"
_STATED = "label", "rank", "lower", "upper", "status", "period"


def _child(parent: Element, path: str, text: str | None = None) -> Element:
    """Add nested elements, such as "Style/PolyStyle", and give the innermost."""
    for name in path.split("/"):
        parent = SubElement(parent, name)
    parent.text = text and "".join(filter(str.isprintable, text))  # XML has no control characters.
    return parent


def _placemark(folder: Element, band: Band, frame: Frame, period: str, visibility: str) -> None:
    placemark = _child(folder, "Placemark")
    _child(placemark, "name", band.area.name)
    _child(placemark, "visibility", visibility)
    _child(placemark, "description", tag("p", f"{frame.title}: {band.area.label}"))
    style = _child(placemark, "Style/PolyStyle")
    blue_green_red = bytes.fromhex(band.colour[1:])[::-1].hex()
    _child(style, "color", _OPACITY + blue_green_red)
    _child(style, "outline", "0")
    extended = _child(placemark, "ExtendedData")
    for key, value in properties(band, frame, period).items():
        if key in _STATED and value is not None:
            _child(SubElement(extended, "Data", name=key), "value", str(value))
    shapes = _child(placemark, "MultiGeometry")
    for polygon in polygons_in_degrees(band, frame.grid).geoms:
        element = _child(shapes, "Polygon")
        for i, ring in enumerate(shapely.get_rings(polygon)):
            corners = " ".join(f"{x:.7f},{y:.7f}" for x, y in ring.coords)
            side = "inner" if i else "outer"
            _child(element, f"{side}BoundaryIs/LinearRing/coordinates", corners)


def kml(sheet: Sheet, attrs: Mapping[str, Any]) -> bytes:
    """A folder for each map. The one that opens is the central estimate, never a low bound."""
    frames = sheet.frames
    caption = sheet.caption
    check_placed(frames[0].grid, "KML")
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = _child(root, "Document")
    _child(document, "name", attrs["title"])
    _child(document, "open", "1")
    outside = "Ground with no colour was not simulated."
    texts = caption.caveat, outside, caption.limits, caption.assumed, caption.source
    _child(document, "description", "".join(tag("p", text) for text in texts))
    for frame in frames:
        folder = _child(document, "Folder")
        visibility = str(int(frame is sheet.central))
        _child(folder, "name", frame.title)
        _child(folder, "visibility", visibility)
        for band in bands(frame):
            _placemark(folder, band, frame, attrs["period"], visibility)
    return tostring(root, "utf-8", xml_declaration=True)
