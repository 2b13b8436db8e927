"""Contours, classes and zones as GeoJSON, and shapes in longitude and latitude."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from dashboard.layers.bands import Band, bands
from dashboard.layers.frame import Frame
from dashboard.layers.sheet import Sheet
from emulation import InputError, Zone
from emulation.ensemble.geometry import Grid
from emulation.ensemble.zones import mended
from emulation.risk.outlines import polygonal

_DIGITS = 7  # Of a degree: about a centimetre.


def check_placed(grid: Grid, format_name: str) -> None:
    """Refuse a grid that has no place on the Earth."""
    if grid.crs is None:
        raise InputError(
            f"{format_name} is in longitude and latitude, but this ensemble has no CRS."
        )


def in_degrees(shape: shapely.Geometry, grid: Grid) -> list[shapely.Geometry]:
    """A shape in WGS84, cut where it crosses 180°, as RFC 7946 asks."""
    # A long straight edge on the grid is a curve in degrees.
    curved = shape.segmentize(20 * grid.step[0])
    placed = shapely.transform(curved, grid.to_lonlat, interleaved=False)
    west, _, east, _ = placed.bounds
    if east - west < 180:
        return [placed]
    whole = shapely.transform(placed, lambda x, y: (x % 360, y), interleaved=False)
    return [
        shapely.affinity.translate(part, -turn)
        for start, turn in ((0, 0), (180, 360))
        for part in shapely.get_parts(shapely.clip_by_rect(whole, start, -90, start + 180, 90))
    ]


def _about_map(frame: Frame, period: str) -> dict[str, str]:
    return {
        "map": frame.name,
        "title": frame.title,
        "quantity": frame.scale.quantity,
        "period": frame.period or period,
    }


def _feature(shape: shapely.Geometry, about: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "Feature", "properties": about, "geometry": shapely.geometry.mapping(shape)}


def _contours(frame: Frame, period: str) -> Iterator[dict[str, Any]]:
    for level, lines in frame.contours().items():
        parts = [
            part for line in lines for part in in_degrees(shapely.LineString(line), frame.grid)
        ]
        if parts:
            shape = shapely.MultiLineString([np.round(part.coords, 6) for part in parts])
            about = {"label": frame.scale.label(level), "level": level}
            yield _feature(shape, _about_map(frame, period) | about)


def polygons_in_degrees(band: Band, grid: Grid) -> shapely.MultiPolygon:
    """Valid even once they are rounded, and wound as RFC 7946 asks."""
    parts = [part for each in band.area.shape.geoms for part in in_degrees(each, grid)]
    whole = shapely.union_all(mended(parts), grid_size=10.0**-_DIGITS)
    rounded = shapely.transform(whole, lambda xy: xy.round(_DIGITS))
    return shapely.orient_polygons(polygonal(rounded))


def properties(band: Band, frame: Frame, period: str) -> dict[str, Any]:
    """Of one class of one map."""
    area = band.area
    return {
        "name": area.name,
        "label": area.label,
        "rank": area.rank,
        "lower": area.lower,
        "upper": area.upper,
        "status": area.status.label,
        **_about_map(frame, period),
        "fill": band.colour,
    }


def _classes(frame: Frame, period: str) -> Iterator[dict[str, Any]]:
    for band in bands(frame):
        if not (shape := polygons_in_degrees(band, frame.grid)).is_empty:
            yield _feature(shape, properties(band, frame, period))


def _collection(features: list[dict[str, Any]], **members: Any) -> bytes:
    collection = {"type": "FeatureCollection", **members, "features": features}
    return json.dumps(collection, allow_nan=False).encode()


def geojson(sheet: Sheet, attrs: Mapping[str, Any]) -> bytes:
    """A feature for each level or class of each map, in WGS84, with the provenance."""
    check_placed(sheet.frames[0].grid, "GeoJSON")
    features_of = _classes if sheet.is_classed else _contours
    features = [each for frame in sheet.frames for each in features_of(frame, attrs["period"])]
    return _collection(features, properties=attrs)


def zones_file(zones: Sequence[Zone], grid: Grid) -> bytes:
    """GeoJSON that opens as the same zones: in WGS84, or else in the grid's own metres."""

    def placed(zone: Zone) -> shapely.Geometry:
        return shapely.union_all(in_degrees(zone.shape, grid)) if grid.crs else zone.shape

    return _collection([_feature(placed(z), {"name": z.name, "note": z.note}) for z in zones])
