"""GeoPackage: a layer of classes for each map, in the grid's own CRS, with its style for QGIS."""

import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd
import pyogrio
import shapely

from dashboard.export.vector import properties
from dashboard.layers.bands import Band, bands
from dashboard.layers.frame import Frame
from dashboard.layers.palette import STATUS_COLOURS
from dashboard.layers.sheet import Sheet

_NUMBERS = {"rank": float, "lower": float, "upper": float}
_GEOMETRY = "geom"


def _fill(symbol: Element, colour: str, pattern: str) -> None:
    layer = SubElement(symbol, "layer", {"class": "SimpleFill", "enabled": "1"})
    options = SubElement(layer, "Option", type="Map")
    values = {"color": colour, "style": pattern, "outline_style": "no"}
    for name, value in values.items():
        SubElement(options, "Option", name=name, type="QString", value=value)


def _style(classes: list[Band]) -> str:
    """As QML, with the same colours and stripes as a figure."""
    root = Element("qgis", version="3.22", styleCategories="Symbology")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr="label")
    categories = SubElement(renderer, "categories")
    symbols = SubElement(renderer, "symbols")
    for number, band in enumerate(classes):
        area = band.area
        key = str(number)
        words = area.name if area.name == area.label else f"{area.name}: {area.label}"
        SubElement(categories, "category", value=area.label, label=words, symbol=key, render="true")
        symbol = SubElement(symbols, "symbol", name=key, type="fill", alpha="0.8")
        _fill(symbol, band.colour, "solid")
        if area.rank is None:
            _fill(symbol, STATUS_COLOURS[area.status][1], "b_diagonal")
    return tostring(root, "unicode")


def _write(path: Path, layer: str, table: pd.DataFrame, shapes: Any = None, **options: Any) -> None:
    fields = [
        table[name].to_numpy(None if table[name].dtype.kind in "bif" else object) for name in table
    ]
    with warnings.catch_warnings(action="ignore"):  # A grid may have no CRS.
        pyogrio.raw.write(path, shapes, fields, list(table), layer=layer, driver="GPKG", **options)


def _layer(path: Path, frame: Frame, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """Write one map. Returns its row of the table of styles."""
    classes = bands(frame)
    rows = [properties(band, frame, attrs["period"]) for band in classes]
    _write(
        path,
        frame.name,
        pd.DataFrame(rows).astype(_NUMBERS),
        shapely.to_wkb(np.array([band.area.shape for band in classes], object)),
        geometry_type="MultiPolygon",
        crs=frame.grid.crs and frame.grid.crs.to_wkt(),
        layer_metadata={key: str(value) for key, value in attrs.items()},
        layer_options={"GEOMETRY_NAME": _GEOMETRY},
        dataset_options={"VERSION": "1.2"},  # Older QGIS warns of any later one.
    )
    return {
        "f_table_catalog": "",
        "f_table_schema": "",
        "f_table_name": frame.name,
        "f_geometry_column": _GEOMETRY,
        "styleName": frame.name,
        "styleQML": _style(classes),
        "styleSLD": "",
        "useAsDefault": True,
        "description": frame.title,
        "owner": "",
        "ui": "",
        "update_time": "",  # QGIS sorts by it, and finds no style without it.
    }


def geopackage(sheet: Sheet, attrs: Mapping[str, Any]) -> bytes:
    """The provenance is each layer's metadata. The central estimate comes first."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "map.gpkg"
        frames = sorted(sheet.frames, key=lambda frame: frame is not sheet.central)
        _write(path, "layer_styles", pd.DataFrame([_layer(path, each, attrs) for each in frames]))
        return path.read_bytes()
