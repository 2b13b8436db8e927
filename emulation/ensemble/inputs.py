"""One input of the simulator: its unit, range and period, and the scale on which it is emulated."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from emulation import words
from emulation.arrays import Array
from emulation.ensemble.familiar import about_input
from emulation.errors import InputError


def _log(value: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(value, 0))


# Each scale's map from physical values, and its inverse.
SCALES: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "linear": (np.positive, np.positive),
    "log": (_log, lambda value: 10.0**value),
    "log_tan": (
        lambda angle: _log(np.tan(np.radians(np.clip(angle, 0, 90)))),
        lambda value: np.degrees(np.arctan(10.0**value)),
    ),
}
_DOMAINS = {"linear": (-np.inf, np.inf), "log": (0, np.inf), "log_tan": (0, 90)}


@dataclass(frozen=True)
class Input:
    """An input and its design range. With a `period`, `high` may pass the end of the turn."""

    name: str
    low: float
    high: float
    unit: str = ""
    scale: str = "linear"
    period: float | None = None

    @classmethod
    def declared(
        cls, name: str, span: tuple[float, float], unit: str, scale: str, period: float | None
    ) -> Input:
        """From a range as a person gives it: one with a period may run through zero."""
        low, high = span
        check_values(name, np.array(span), scale)
        if period and low != high:
            width = (high - low) % period
            if not 0 < width < 0.9997 * period:
                return cls(name, 0.0, period, unit, scale, period)
            return cls(name, low % period, low % period + width, unit, scale, period)
        if low >= high:
            raise InputError(f"The design range of {name} must rise; got {low:g} to {high:g}.")
        return cls(name, low, high, unit, scale)

    @property
    def wraps(self) -> bool:
        """Whether the design covers a whole period, so that its two ends are one point."""
        return self.period is not None and self.high - self.low >= self.period

    @property
    def column(self) -> str:
        """Its name in tables and along the axes of products."""
        return about_input(self.name).column or self.name

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return self.name.replace("_", " ")

    @property
    def compass(self) -> bool:
        """Whether it is a compass bearing."""
        return about_input(self.name).compass

    def to_unit(self, value: ArrayLike) -> Array:
        """0 at `low` and 1 at `high`. With a period, a value is taken on its nearest turn."""
        values = np.asarray(value, float)
        forward = SCALES[self.scale][0]
        if self.period:
            start = (self.low + self.high - self.period) / 2
            values = (values - start) % self.period + start
        low, high = forward(np.array([self.low, self.high]))
        return (forward(values) - low) / (high - low)

    def from_unit(self, unit: ArrayLike) -> Array:
        """Physical values. With a period, they may pass the end of the turn."""
        forward, inverse = SCALES[self.scale]
        low, high = forward(np.array([self.low, self.high]))
        return inverse(low + np.asarray(unit) * (high - low))

    def on_first_turn(self, value: ArrayLike) -> Array:
        """Within one period, if it has one."""
        return np.asarray(value) % self.period if self.period else np.asarray(value)

    @property
    def step(self) -> float:
        """A power of ten that is at most a hundredth of its range, or of its period."""
        return float(10 ** np.floor(np.log10((self.period or self.high - self.low) / 100)))

    def round_value(self, unit: float) -> float:
        """A round number some way along its range."""
        return self.rounded(float(self.on_first_turn(self.from_unit(unit))))

    def rounded(self, value: float) -> float:
        """To a hundredth of its range or better, or to two figures over a wide one."""
        if self.scale == "log" and self.high > 3 * self.low:
            return words.to_figures(value, 2)
        return words.to_figures(round(value / self.step) * self.step, 10)

    def format(self, value: float) -> str:
        """A value, with its unit, to as many figures as tell it from others in the range."""
        size = max(abs(self.low), abs(self.high))
        if self.scale == "log" and size > 1e4:
            return words.with_unit(words.scientific(value), self.unit)
        figures = 7 if self.high - self.low < size / 20 else 4
        return words.with_unit(f"{words.to_figures(value, figures):.10g}", self.unit)

    def describe(self) -> str:
        """Its range in words, such as "5° to 26°"."""
        high = self.high - self.period if self.period and self.high > self.period else self.high
        return f"{self.format(self.low)} to {self.format(high)}"


def unit_points(inputs: Iterable[Input], values: Mapping[str, Array]) -> Array:
    """(points, inputs), from each input's physical values."""
    return np.column_stack([each.to_unit(values[each.name]) for each in inputs])


def outside(unit: Array) -> Array:
    """Whether unit values lie outside the design by more than rounding."""
    return (unit < -1e-9) | (unit > 1 + 1e-9)


def check_values(name: str, values: Array, scale: str = "linear") -> None:
    """Refuse what is not a number, is not physical, or has no place on the input's scale."""
    if scale not in SCALES:
        raise InputError(f"The scale of {name} must be {', '.join(SCALES)}; got {scale!r}.")
    familiar = about_input(name)
    low = max(familiar.limits[0], _DOMAINS[scale][0])
    high = min(familiar.limits[1], _DOMAINS[scale][1])
    bad = np.flatnonzero(~((values > low) & (values < high)))
    if len(bad):
        expected = "a number" if np.isinf(low) else f"above {low:g}, for its {scale} scale"
        if np.isfinite(high):
            expected = f"between {low:g} and {high:g} {familiar.unit}".strip()
        raise InputError(
            f"{name} must be {expected}, but entry {bad[0] + 1} is {values[bad[0]]:g}."
        )
