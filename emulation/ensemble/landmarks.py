"""Reading places and coastlines, and putting them in a grid's coordinates."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.tables import Table
from emulation.errors import InputError

MAX_PLACES = 500
MAX_NAME = 100
_NAME = ("name", "place", "site", "location", "place_name", "site_name", "town", "village", "label")
_LATITUDE, _LONGITUDE = ("latitude", "lat"), ("longitude", "lon", "long", "lng")
_X, _Y = ("x", "easting", "east", "utm_e", "utm_x"), ("y", "northing", "north", "utm_n", "utm_y")


def project(grid: Grid, longitude: Array, latitude: Array, source: str) -> tuple[Array, Array]:
    if (np.abs(latitude) > 90).any() or (np.abs(longitude) > 360).any():
        raise InputError(f"{source}: latitude must be within ±90° and longitude within ±360°.")
    # The far side of the Earth has no projection, and is simply off the grid.
    x, y = np.nan_to_num(grid.from_lonlat(longitude, latitude), posinf=1e9, neginf=-1e9)
    return x, y


def parse_point(grid: Grid, text: str) -> tuple[float, float]:
    """From "latitude, longitude" in degrees, or "easting, northing" in metres."""
    try:
        first, second = map(float, text.replace("−", "-").replace(",", " ").split())
    except ValueError:
        first = second = np.nan
    if not np.isfinite([first, second]).all():
        raise InputError(
            f"Expected 'latitude, longitude' or 'easting, northing'; got {text[:60]!r}."
        )
    if grid.crs and abs(first) <= 90 and abs(second) <= 360:
        x, y = project(grid, np.array(second), np.array(first), repr(text))
        return float(x), float(y)
    return first, second


def read_places(content: bytes, name: str, grid: Grid) -> tuple[Place, ...]:
    """A table of `name` with `latitude` and `longitude`, or with `x` and `y` in the grid's CRS."""
    table = Table.read(content, name, _NAME)
    if len(table.rows) > MAX_PLACES:
        raise InputError(f"{name} has {len(table.rows):,} places; the limit is {MAX_PLACES}.")
    label, latitude, longitude, east, north, rough = map(
        table.find, (_NAME, _LATITUDE, _LONGITUDE, _X, _Y, ("label_only",))
    )
    if latitude is not None and longitude is not None and (grid.crs or east is None):
        x, y = project(grid, table.numbers(longitude), table.numbers(latitude), name)
    elif east is not None and north is not None:
        x, y = table.numbers(east), table.numbers(north)
        if grid.crs and max(np.abs(x).max(), np.abs(y).max()) <= 360:
            raise InputError(
                f"{name}: x and y look like degrees. Name them longitude and latitude."
            )
    else:
        raise InputError(f"{name} needs columns latitude and longitude, or x and y.")
    assert label is not None
    flags = [""] * len(x) if rough is None else table.text(rough)
    places = []
    for line, text, flag, *point in zip(table.lines, table.text(label), flags, x, y, strict=True):
        text = " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())  # SVG forbids these.
        if not 0 < len(text) <= MAX_NAME:
            raise InputError(f"{name}, line {line}: a name needs 1 to {MAX_NAME} characters.")
        label_only = flag.casefold() in ("yes", "y", "true", "1", "x")
        places.append(Place(text, float(point[0]), float(point[1]), label_only))
    return tuple(dict.fromkeys(places))


def _lines(node: dict[str, Any]) -> Iterator[tuple[bool, Any]]:
    """Each outline or line of a GeoJSON object, and whether it encloses land."""
    kind, coordinates = node["type"], node.get("coordinates", [])
    for child in [*node.get("features", []), *node.get("geometries", []), node.get("geometry")]:
        yield from _lines(child) if child else ()
    parts = coordinates if kind.startswith("Multi") else [coordinates]
    if kind.endswith("Polygon"):
        yield from ((True, rings[0]) for rings in parts)
    elif kind.endswith("LineString"):
        yield from ((False, line) for line in parts)


def read_coastline(path: files.PathLike, grid: Grid) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    """Land outlines and open shorelines, from GeoJSON in WGS84 or in the grid's coordinates."""
    text = files.decode(files.read_bytes(path), str(path))
    try:
        lines = [
            (closed, np.array(line, float)[:, :2]) for closed, line in _lines(json.loads(text))
        ]
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is not a GeoJSON coastline ({error}).") from error
    if not all(np.isfinite(line).all() for _, line in lines):
        raise InputError(f"{path} has a coordinate that is missing or is not a number.")
    if not lines:
        raise InputError(f"{path} holds no polygon or line.")
    if grid.crs and all(np.abs(line).max() <= 360 for _, line in lines):
        lines = [
            (closed, np.column_stack(project(grid, line[:, 0], line[:, 1], str(path))))
            for closed, line in lines
        ]
    west, south, east, north = grid.bounds
    lines = [
        (closed, line)
        for closed, line in lines
        if (line.max(axis=0) >= (west, south)).all() and (line.min(axis=0) <= (east, north)).all()
    ]
    if not lines:
        raise InputError(f"{path} lies wholly outside the grid. Check its coordinates and the CRS.")
    return tuple(line for closed, line in lines if closed), tuple(
        line for closed, line in lines if not closed
    )
