"""Units as files spell them, and converting between them."""

import re
import unicodedata
from math import degrees

import numpy as np

from emulation.arrays import Array
from emulation.errors import InputError

# By the unit that Ghaut writes: each spelling, once `_plain`, and how many of that unit it is.
_SIZES: dict[str, dict[str, float]] = {
    "m": {
        "m|meters?": 1,
        "cm|centimeters?": 0.01,
        "mm|millimeters?": 0.001,
        "dm|decimeters?": 0.1,
        "km|kilometers?": 1000,
        "ft|foot|feet": 0.3048,
        "ussurveyf(oot|eet)|usft|ftus": 1200 / 3937,
        "in|inch|inches": 0.0254,
    },
    "m3": {
        "m3|cubicmeters?": 1,
        "km3|cubickilometers?": 1e9,
        "mm3|hm3|mcm|million-?m3": 1e6,  # No flow is measured in cubic millimetres.
        "ft3|cubicfeet": 0.3048**3,
        "yd3|cubicyards?": 0.9144**3,
    },
    "degree": {"degrees?|deg|°|o": 1, "radians?|rad": degrees(1)},
    "Pa": {"pa|pascals?|n/m2": 1, "hpa": 100, "kpa|kn/m2": 1e3, "bar": 1e5, "mpa": 1e6},
    "m/s": {"m/s|ms-1": 1, "cm/s|cms-1": 0.01, "km/h|kmh-1": 1 / 3.6, "ft/s": 0.3048},
    "s": {"s|sec|seconds?": 1, "min|minutes?": 60, "h|hr|hours?": 3600, "d|days?": 86_400},
    "kg/m2": {"kg/m2|kgm-2": 1, "g/m2|gm-2": 1e-3, "g/cm2": 10, "t/m2": 1e3},
}
_LOGARITHM = re.compile(r"log10(?:of)?|ln")
# Such as 10⁶ or 1e6. Once `_plain`, 10⁰ could not be told from a hundred.
_MULTIPLE = re.compile(r"x?(?:10(?!0)e?|1e\+?)(\d)(?=\D)")


def _plain(unit: object) -> str:
    text = unicodedata.normalize("NFKC", str(unit)).casefold().replace("metre", "meter")
    return re.sub(r"[\s_^*·×().]", "", text).replace("−", "-")


def _measure(unit: object) -> tuple[str, float] | None:
    """The unit of its kind that Ghaut writes, and how many of those it is."""
    text = _plain(unit)
    times = 1.0
    if multiple := _MULTIPLE.match(text):
        text = text[multiple.end() :]
        times = 10.0 ** int(multiple[1])
    for base, sizes in _SIZES.items():
        for spellings, size in sizes.items():
            if re.fullmatch(spellings, text):
                return base, times * size
    return None


def is_unit(text: str) -> bool:
    """Whether it is a unit that can be converted, or the logarithm of one."""
    return _measure(_LOGARITHM.sub("", _plain(text), count=1)) is not None


def tidy(unit: object) -> str:
    """The usual spelling of a unit that Ghaut writes; any other as it stands."""
    base, size = _measure(unit) or ("", 0)
    return base if size == 1 else str(unit).strip()


def factor(found: object, wanted: object) -> float | None:
    """How many of the `wanted` unit one of the `found` is. None if they cannot be compared."""
    ours, theirs = _measure(found), _measure(wanted)
    if ours and theirs and ours[0] == theirs[0]:
        return ours[1] / theirs[1]
    return 1.0 if _plain(found) == _plain(wanted) else None


def converted(values: Array, found: object, wanted: str, name: str) -> Array:
    """In the `wanted` unit, from one such as "cm" or "log10 km3". No unit is the wanted one."""
    text = _plain(found)
    if text != _plain(wanted) and (logarithm := _LOGARITHM.match(text)):
        values = (np.e if logarithm[0] == "ln" else 10.0) ** np.minimum(values, 30)
        text = text[logarithm.end() :]
    size = factor(text, wanted) if text else 1.0
    if size is None:
        raise InputError(f"{name} is in {found!r}, which cannot be converted to {wanted!r}.")
    return values if size == 1 else values * size
