"""Numbers and lists as people read them."""

from collections.abc import Collection, Sequence
from typing import SupportsFloat

# No ensemble could support a ceiling lower than this.
LEAST_CHANCE = 1e-6
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SYMBOLS = {"m3": "m³", "m2": "m²", "degree": "°", "1": ""}


def to_figures(value: SupportsFloat, figures: int) -> float:
    """Rounded to so many significant figures."""
    return float(f"{float(value):.{figures}g}")


def scientific(value: float) -> str:
    """To three figures, with a power of ten from 10,000 up and below 0.001: 5×10⁴."""
    if value == 0 or 1e-3 <= abs(value) < 9995:
        return f"{to_figures(value, 3):g}"
    mantissa, exponent = f"{value:.2e}".split("e")
    power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


def symbol(unit: str) -> str:
    """A unit as it is printed: m³ for m3."""
    return _SYMBOLS.get(unit, unit)


def with_unit(number: str, unit: str) -> str:
    """Such as "5 m" or "5°"."""
    return f"{number}°" if unit == "degree" else f"{number} {symbol(unit)}".strip()


def heading(words: str, unit: str = "") -> str:
    """For an axis or a control: "Volume (m³)"."""
    return f"{capitalised(words)} ({symbol(unit)})" if symbol(unit) else capitalised(words)


def capitalised(words: str) -> str:
    """With a first capital, unless the first word is a symbol such as relTh."""
    return words[:1].upper() + words[1:] if words.partition(" ")[0].islower() else words


def some(items: Collection[object], most: int = 10) -> str:
    """The first few items, and how many more there are."""
    named = ", ".join(map(str, list(items)[:most]))
    return f"{named} and {len(items) - most} more" if len(items) > most else named


def listed(items: Sequence[object]) -> str:
    """Such as "a, b and c"."""
    *first, last = map(str, items)
    return f"{', '.join(first)} and {last}" if first else last


def rounded(value: float) -> str:
    """To two figures, as finer steps would suggest false precision."""
    return f"{to_figures(value, 2):,.10f}".rstrip("0").rstrip(".")


def percent(p: float) -> str:
    """A probability, to two figures."""
    if 0.995 <= p < 1:
        return "over 99%"
    return "under 0.0001%" if 0 < p < LEAST_CHANCE else f"{rounded(100 * p)}%"


def one_in(p: float) -> str:
    """Such as "1 in 100"."""
    return "too small to estimate" if p < LEAST_CHANCE else f"1 in {rounded(1 / p)}"


def both_ways(p: float) -> str:
    """Such as "1%, 1 in 100"; but never "1 in 1", which would be a certainty."""
    if p < LEAST_CHANCE:
        return one_in(p)
    share = percent(min(p, 0.999))
    return share if rounded(1 / p) == "1" else f"{share}, {one_in(p)}"


def amount(value: float) -> str:
    """A count that may have a fraction: whole from 10 up, and to two figures below that."""
    if 0 < value < 1e-6:
        return "under 0.000001"
    return f"{value:,.0f}" if value >= 10 else rounded(value)
