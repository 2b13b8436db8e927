"""Contours as GeoJSON, and shapes in longitude and latitude."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from dashboard.layers.frame import Frame
from dashboard.layers.sheet import Sheet
from emulation import InputError
from emulation.ensemble.geometry import Grid


def check_placed(grid: Grid, format_name: str) -> None:
    """Refuse a grid that has no place on the Earth."""
    if grid.crs is None:
        raise InputError(
            f"{format_name} is in longitude and latitude, but this ensemble has no CRS."
        )


def in_degrees(shape: shapely.Geometry, grid: Grid) -> list[shapely.Geometry]:
    """A line or a polygon in WGS84, cut where it crosses 180°, as RFC 7946 asks."""
    placed = shapely.transform(shape, grid.to_lonlat, interleaved=False)
    west, _, east, _ = placed.bounds
    if east - west < 180:
        return [placed]
    whole = shapely.transform(placed, lambda x, y: (x % 360, y), interleaved=False)
    return [
        shapely.affinity.translate(part, -turn)
        for start, turn in ((0, 0), (180, 360))
        for part in shapely.get_parts(shapely.clip_by_rect(whole, start, -90, start + 180, 90))
    ]


def _features(frame: Frame, period: str) -> Iterator[dict[str, Any]]:
    for level, lines in frame.contours().items():
        parts = [
            part for line in lines for part in in_degrees(shapely.LineString(line), frame.grid)
        ]
        properties = {
            "map": frame.name,
            "title": frame.title,
            "quantity": frame.scale.quantity,
            "label": frame.scale.label(level),
            "period": frame.period or period,
            "level": level,
        }
        if parts:
            paths = [np.round(part.coords, 6).tolist() for part in parts]
            geometry = {"type": "MultiLineString", "coordinates": paths}
            yield {"type": "Feature", "properties": properties, "geometry": geometry}


def geojson(sheet: Sheet, attrs: Mapping[str, Any]) -> bytes:
    """A feature for each level of each map, in WGS84, with the provenance as `properties`."""
    check_placed(sheet.frames[0].grid, "GeoJSON")
    features = [each for frame in sheet.frames for each in _features(frame, attrs["period"])]
    collection = {"type": "FeatureCollection", "properties": attrs, "features": features}
    return json.dumps(collection, allow_nan=False).encode()
