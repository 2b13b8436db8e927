"""Contours as GeoJSON."""

import json

import numpy as np

from dashboard.sheet import Sheet
from emulation import InputError


def geojson(sheet: Sheet) -> bytes:
    """A feature for each level of each map, in WGS84, with the provenance as `properties`."""
    features = []
    for frame in sheet.frames:
        if frame.grid.crs is None:
            raise InputError("GeoJSON is in longitude and latitude, but this ensemble has no CRS.")
        for level, lines in frame.contours().items():
            paths = [
                np.column_stack(frame.grid.to_lonlat(*line.T)).round(6).tolist() for line in lines
            ]
            properties = {"map": frame.name, "title": frame.title, "quantity": frame.scale.quantity}
            properties |= {"label": frame.scale.label(level), "period": sheet.attrs["period"]}
            geometry = {"type": "MultiLineString", "coordinates": paths}
            if paths:
                features.append(
                    {
                        "type": "Feature",
                        "properties": {**properties, "level": level},
                        "geometry": geometry,
                    }
                )
    collection = {"type": "FeatureCollection", "properties": sheet.attrs, "features": features}
    return json.dumps(collection, allow_nan=False).encode()
