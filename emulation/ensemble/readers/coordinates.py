"""Latitudes, longitudes and points as people write them."""

import re

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.readers.tables import PLAIN_DIGITS
from emulation.errors import InputError

_NUMBER = r"\d+(?:[.,]\d*)?(?:e[+-]?\d+)?|[.,]\d+"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW])?\s*(?P<sign>[+-])?\s*(?P<degrees>{_NUMBER})"
    rf"(?:(?:\s*(?:°|deg|d|:)\s*|\s+)(?P<minutes>{_NUMBER})"
    rf"(?:(?:\s*['m:]\s*|\s+)(?P<seconds>{_NUMBER}))?)?"
    r"\s*(?:°|deg|'|\"|''|(?<=\d)(?-i:s)(?=\s*[NSEW]))?\s*(?P<after>[NSEW])?",
    re.IGNORECASE,
)
_DECIMAL = re.compile(r"-?\d+\.\d+", re.ASCII)  # Nearly all are, and a table may hold 500,000.
_MARKS = PLAIN_DIGITS | str.maketrans("º˚′’‘´″”“", "°°''''\"\"\"")
# Where a pair may be parted, the surest first.
_PARTINGS = (
    r"\s*[;/\t]\s*",
    r",\s+",
    r"(?<=[\d°'\"NSEWnsew])\s+(?=[NSEWnsew]\s*\d)",
    r"(?<=[NSEWnsew])[,\s]*(?=[-\d])",
    r"\s+",
    r"\s*,\s*",
)


def _angle(text: str) -> tuple[float, str]:
    """Signed as written, and its compass letter if it has one. Raises ValueError with the cause."""
    if _DECIMAL.fullmatch(text):
        return float(text), ""
    match = _ANGLE.fullmatch(text.translate(_MARKS).strip())
    if not match or (match["before"] and match["after"]):
        raise ValueError("is not a coordinate")
    given = filter(None, match.group("degrees", "minutes", "seconds"))
    parts = [float(part.replace(",", ".")) for part in given]
    if any(part % 1 for part in parts[:-1]) or any(part >= 60 for part in parts[1:]):
        raise ValueError("is not in degrees, minutes and seconds")
    size = sum(part / 60**i for i, part in enumerate(parts))
    letter = match["before"] or match["after"] or ""
    return -size if match["sign"] == "-" else size, letter.upper()


def _toward(value: float, letter: str) -> float:
    """People write "−62.2 W" for west, and never for east."""
    return -abs(value) if letter in ("S", "W") else value


def degrees(text: str, letters: str, unmarked: str = "") -> float:
    """A latitude if `letters` is "NS", or a longitude if "EW". `unmarked` is a heading's letter."""
    value, letter = _angle(text)
    if letter not in letters:
        raise ValueError(f"is marked {letter}, not {' or '.join(letters)}")
    if abs(value) > (most := 90 if "N" in letters else 360):
        raise ValueError(f"is not within ±{most}°")
    return _toward(value, letter or unmarked)


def project(grid: Grid, longitude: Array, latitude: Array, source: str) -> tuple[Array, Array]:
    """From WGS84 degrees to the grid's coordinates."""
    if (np.abs(latitude) > 90).any() or (np.abs(longitude) > 360).any():
        raise InputError(f"{source}: latitude must be within ±90° and longitude within ±360°.")
    # The far side of the Earth has no projection, and is simply off the grid.
    x, y = np.nan_to_num(grid.from_lonlat(longitude, latitude), posinf=1e9, neginf=-1e9)
    return x, y


def _pair(text: str) -> list[tuple[float, str]]:
    for parting in _PARTINGS:
        parts = re.split(parting, text.strip(" ()[]"))
        try:
            if len(parts) == 2:
                return [_angle(part) for part in parts]
        except ValueError:
            continue
    raise InputError(f"Expected 'latitude, longitude' or 'easting, northing'; got {text[:60]!r}.")


def parse_point(grid: Grid, text: str) -> tuple[float, float]:
    """From "latitude, longitude" or "easting, northing". Compass letters allow either order."""
    (first, one), (second, other) = _pair(text)
    if {one, other} <= {"N", "S"} or {one, other} <= {"E", "W"}:
        raise InputError(f"{text[:60]!r} needs one of N and S, and one of E and W.")
    angles = max(abs(first), abs(second)) <= 360 and (grid.crs or "°" in text)
    east_first = (one in ("E", "W") or other in ("N", "S")) if one or other else not angles
    pair = _toward(first, one), _toward(second, other)
    east, north = pair if east_first else pair[::-1]
    if not angles:
        return east, north
    x, y = project(grid, np.array(east), np.array(north), repr(text))
    return float(x), float(y)
