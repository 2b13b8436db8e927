"""Putting a familiar input in Ghaut's unit, whether a table or a netCDF file gave it."""

import numpy as np

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.familiar import about_input
from emulation.errors import InputError

COEFFICIENT = "coefficient"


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
