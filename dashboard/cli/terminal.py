"""Reading what is typed at a terminal as NAME=VALUE."""

from collections.abc import Callable, Mapping

from emulation.ensemble.design_table import Conventions
from emulation.errors import InputError


def pairs(items: list[str] | None, form: str) -> dict[str, str]:
    """The names and values of a repeated option of a `form` such as "--column INPUT=COLUMN"."""
    found: dict[str, str] = {}
    for item in items or []:
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"Expected {form}; got {item!r}.")
        if name.strip() in found:
            raise InputError(f"{form.split()[0]} is given more than once for {name.strip()}.")
        found[name.strip()] = value
    return found


def _parsed[Value](
    items: list[str] | None, form: str, parse: Callable[[str], Value]
) -> dict[str, Value]:
    found = {}
    for name, text in pairs(items, form).items():
        try:
            found[name] = parse(text)
        except ValueError as error:
            raise InputError(f"Expected {form}; got '{name}={text}'.") from error
    return found


def numbers(items: list[str] | None, form: str) -> dict[str, float]:
    """`pairs` whose values are numbers."""
    return _parsed(items, form, float)


def ranges(items: list[str] | None) -> dict[str, tuple[float, float]]:
    """The values of --range."""

    def ends(text: str) -> tuple[float, float]:
        low, high = text.split(":")
        return float(low), float(high)

    return _parsed(items, "--range INPUT=LOW:HIGH", ends)


def scales(items: list[str] | None) -> dict[str, str]:
    """The values of --input-scale."""
    return pairs(items, "--input-scale INPUT=SCALE")


def known(items: list[str] | None, own: Mapping[str, str | None]) -> dict[str, list[float]]:
    """The values or ranges of --input, such as bearing=350:20; and of inputs' `own` options."""
    named = [f"{name}={text}" for name, text in own.items() if text is not None]
    found = {}
    for name, text in pairs([*named, *(items or [])], "--input INPUT=VALUE").items():
        try:
            found[name] = [float(end) for end in text.split(":", 1)]
        except ValueError as error:
            raise InputError(f"{name} must be a number, or LOW:HIGH; got {text!r}.") from error
    return found


def conventions(
    angles: str | None,
    volume_unit: str | None,
    angle_unit: str | None,
    friction_unit: str | None,
    columns: list[str] | None,
    encoding: str | None,
) -> Conventions:
    """From the options that say how to read a design table."""
    named = pairs(columns, "--column INPUT=COLUMN")
    return Conventions(angles, volume_unit, angle_unit, friction_unit, named, encoding)
