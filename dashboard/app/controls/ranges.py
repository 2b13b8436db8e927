"""The ends and steps of sliders."""

from typing import Any

from emulation.ensemble.inputs import Input


def linear(start: float, end: float, step: float) -> dict[str, Any]:
    """The options of a slider that moves in even steps."""
    return {"start": start, "end": end, "step": step}


def logarithmic(start: float, end: float) -> dict[str, Any]:
    """The options of a slider that moves by even factors."""
    return {"start": start, "end": end, "log": True}


def slider_for(over: Input) -> dict[str, Any]:
    """Over an input's design range, or its whole period."""
    if over.period:
        return linear(0, over.period, over.step)
    if over.scale == "log":
        return logarithmic(over.low, over.high)
    return linear(over.low, over.high, over.step)
