"""Putting a familiar input in Ghaut's unit, whether a table or a netCDF file gave it."""

import re

import numpy as np

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.familiar import about_input
from emulation.errors import InputError

COEFFICIENT = "coefficient"
BEARING, FROM_EAST = "bearing", "ccw-from-east"

_GAP = r"[\W_]*"
_CONVENTIONS = {
    FROM_EAST: rf"(?:(?:counter|anti){_GAP}clockwise|ccw){_GAP}from{_GAP}(?:east|e\b)",
    BEARING: rf"(?:(?<![a-z-])(?:clockwise|cw){_GAP})?from{_GAP}(?:grid{_GAP})?(?:north|n\b)",
}


def stated_convention(text: str) -> tuple[str | None, str]:
    """How some words say that a direction is measured, if they do; and the rest of them."""
    for convention, pattern in _CONVENTIONS.items():
        if found := re.search(pattern, text, re.IGNORECASE):
            rest = (text[: found.start()] + text[found.end() :]).strip(" ,_")
            if not re.search(r"counter|anti|ccw", rest, re.IGNORECASE):
                return convention, rest
    return None, text


def as_bearings(angles: Array) -> Array:
    """From degrees counter-clockwise from east."""
    return ((90 - angles) % 360).round(10) % 360


def _doubt(name: str, values: Array) -> str:
    familiar = about_input(name)
    if familiar.unit == "m3" and np.median(values) < 1000:
        return "is too small to be m³: it may be log₁₀ or millions"
    if familiar.compass and np.abs(values).max() < 6.3 and np.ptp(values % 1) > 0:
        return "is within 2π: it may be radians"
    if familiar.unit == "degree" and not familiar.compass and values.max() < 1.6:
        return "is too small to be degrees: it may be radians or a coefficient"
    return ""


def in_own_unit(name: str, values: Array, stated: str, label: str, remedy: str) -> Array:
    """With no `stated` unit, values that look like another unit are refused."""
    familiar = about_input(name)
    if not familiar.unit:
        return values
    if not stated and (doubt := _doubt(name, values)):
        raise InputError(f"{label} {doubt}. {remedy}")
    if stated == COEFFICIENT and familiar.unit == "degree" and not familiar.compass:
        return np.degrees(np.arctan(values))
    try:
        return units.converted(values, stated, familiar.unit, label)
    except InputError as error:
        raise InputError(f"{error} {remedy}") from error
