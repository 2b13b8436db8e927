"""Contours as GeoJSON."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import shapely

from dashboard.sheet import Frame, Sheet
from emulation import InputError
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid


def _in_degrees(line: Array, grid: Grid) -> list[Array]:
    """A line in WGS84, cut where it crosses 180°, as RFC 7946 asks."""
    longitude, latitude = grid.to_lonlat(*line.T)
    if np.ptp(longitude) < 180:
        return [np.column_stack([longitude, latitude])]
    whole = shapely.LineString(np.column_stack([longitude % 360, latitude]))
    return [
        shapely.get_coordinates(part) - (turn, 0)
        for west, turn in ((0, 0), (180, 360))
        for part in shapely.get_parts(shapely.clip_by_rect(whole, west, -90, west + 180, 90))
    ]


def _features(frame: Frame, period: str) -> Iterator[dict[str, Any]]:
    if frame.grid.crs is None:
        raise InputError("GeoJSON is in longitude and latitude, but this ensemble has no CRS.")
    for level, lines in frame.contours().items():
        paths = [part.round(6).tolist() for line in lines for part in _in_degrees(line, frame.grid)]
        properties = {
            "map": frame.name,
            "title": frame.title,
            "quantity": frame.scale.quantity,
            "label": frame.scale.label(level),
            "period": frame.period or period,
            "level": level,
        }
        if paths:
            geometry = {"type": "MultiLineString", "coordinates": paths}
            yield {"type": "Feature", "properties": properties, "geometry": geometry}


def geojson(sheet: Sheet) -> bytes:
    """A feature for each level of each map, in WGS84, with the provenance as `properties`."""
    features = [each for frame in sheet.frames for each in _features(frame, sheet.attrs["period"])]
    collection = {"type": "FeatureCollection", "properties": sheet.attrs, "features": features}
    return json.dumps(collection, allow_nan=False).encode()
