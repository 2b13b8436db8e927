"""Units as files spell them."""

from emulation.errors import InputError

_SPELLINGS = {
    "m": {"m", "metre", "metres", "meter", "meters"},
    "m3": {"m3", "m^3", "m³", "m**3"},
    "degree": {"degree", "degrees", "deg", "°"},
}


def tidy(unit: object) -> str:
    """The usual spelling of a unit that Ghaut knows; any other as it stands."""
    text = str(unit).strip()
    return next((key for key, usual in _SPELLINGS.items() if text.lower() in usual), text)


def check(name: str, found: object, expected: object) -> None:
    """Refuse a variable that is not in the expected unit."""
    if tidy(found) != tidy(expected):
        raise InputError(f"{name} is in {found!r}; expected {expected!r}.")
