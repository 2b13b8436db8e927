"""Lists of numbers as a visitor types them."""

from typing import Any

import numpy as np

from emulation.scenario.estimates import PERCENTILES


def numbers(text: str) -> list[Any]:
    """An uncertain one is such as 1/2/4. What is no number is kept, for the scenario to name."""

    def number(word: str) -> Any:
        if len(parts := word.split("/")) == len(PERCENTILES):
            return dict(zip(PERCENTILES, map(number, parts), strict=True))
        try:
            value = float(word)
        except ValueError:
            return word
        return value if np.isfinite(value) else word

    return [number(word) for word in text.replace(",", " ").split()]


def as_text(values: list[Any]) -> str:
    """The inverse of `numbers`."""

    def word(value: Any) -> str:
        if isinstance(value, dict):
            return "/".join(word(value[key]) for key in PERCENTILES)
        return f"{value:.15g}" if isinstance(value, int | float) else str(value)

    return " ".join(map(word, values))
