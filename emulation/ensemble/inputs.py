"""The simulator's inputs: their ranges, and the unit scale on which they are emulated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.errors import InputError

VOLUME, FRICTION, DIRECTION = "volume", "basal_friction", "direction"
MAX_INPUTS = 12
MAX_VOLUME = 1e13
UNITS = {
    VOLUME: "m3",
    FRICTION: "degree",
    DIRECTION: "degree",
    "internal_friction": "degree",
    "vent_x": "m",
    "vent_y": "m",
}

# Each scale's map from physical values, and its inverse.
SCALES: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "linear": (np.positive, np.positive),
    "log": (np.log10, lambda value: 10.0**value),
    "log_tan": (
        lambda angle: np.log10(np.tan(np.radians(angle))),
        lambda value: np.degrees(np.arctan(10.0**value)),
    ),
}


@dataclass(frozen=True)
class Input:
    """An input and its design range. A direction's range runs clockwise, so `high` may pass 360."""

    name: str
    low: float
    high: float

    @classmethod
    def declared(cls, name: str, low: float, high: float) -> "Input":
        check_values(name, np.array([low, high]))
        if name == DIRECTION and low != high:
            span = (high - low) % 360
            return (
                cls(name, low % 360, low % 360 + span)
                if 0 < span < 359.9
                else cls(name, 0.0, 360.0)
            )
        if low >= high:
            raise InputError(f"The design range of {name} must rise; got {low:g} to {high:g}.")
        return cls(name, low, high)

    @property
    def scale(self) -> str:
        return {VOLUME: "log", FRICTION: "log_tan"}.get(self.name, "linear")

    @property
    def periodic(self) -> bool:
        return self.name == DIRECTION and self.high - self.low >= 360

    def to_unit(self, value: ArrayLike) -> Array:
        """0 at `low` and 1 at `high`. A bearing is taken on its turn nearest to the range."""
        values, forward = np.asarray(value, float), SCALES[self.scale][0]
        if self.name == DIRECTION:
            start = (self.low + self.high) / 2 - 180
            values = (values - start) % 360 + start
        low, high = forward(np.array([self.low, self.high]))
        with np.errstate(divide="ignore"):
            return (forward(values) - low) / (high - low)

    def from_unit(self, unit: ArrayLike) -> Array:
        forward, inverse = SCALES[self.scale]
        low, high = forward(np.array([self.low, self.high]))
        return inverse(low + np.asarray(unit) * (high - low))

    def describe(self) -> str:
        high = self.high - 360 if self.name == DIRECTION and self.high > 360 else self.high
        return f"{quantity(self.name, self.low)} to {quantity(self.name, high)}"


def scientific(value: float) -> str:
    """To three figures, with a power of ten from 10,000 up: 5×10⁴."""
    if abs(value) < 9995:
        return f"{float(f'{value:.3g}'):g}"
    mantissa, exponent = f"{value:.2e}".split("e")
    power = "10" + str(int(exponent)).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return power if float(mantissa) == 1 else f"{float(mantissa):g}×{power}"


def quantity(name: str, value: float) -> str:
    """A value of the named input, with its unit."""
    if name == VOLUME:
        return f"{scientific(value)} m³"
    unit = UNITS.get(name, "")
    return f"{value:.4g}°" if unit == "degree" else f"{value:.7g} {unit}".strip()


def outside(unit: Array) -> Array:
    """Whether unit values lie outside the design by more than rounding."""
    return (unit < -1e-9) | (unit > 1 + 1e-9)


def check_values(name: str, values: Array) -> None:
    limits = {VOLUME: (0, MAX_VOLUME), FRICTION: (0, 90)}
    low, high = limits.get(name, (-np.inf, np.inf))
    bad = np.flatnonzero(~((values > low) & (values < high)))
    if len(bad):
        expected = f"between {low:g} and {high:g} {UNITS[name]}" if name in limits else "a number"
        raise InputError(
            f"{name} must be {expected}, but entry {bad[0] + 1} is {values[bad[0]]:g}."
        )


def _sampled_range(name: str, values: Array) -> tuple[float, float]:
    """The range of the runs, widened by one spacing."""
    if name == DIRECTION:
        bearings = np.unique(values % 360)
        gaps = np.diff(bearings, append=bearings[0] + 360)
        widest, count = int(np.argmax(gaps)), len(bearings)
        # Random bearings all round the circle leave a gap this wide once in 150 designs.
        if gaps[widest] <= min(360 * (np.log(count) + 5) / count, 120):
            return 0.0, 360.0
        span = 360 - gaps[widest]
        margin = min(span / (len(values) - 1), gaps[widest] / 4)
        low = (bearings[(widest + 1) % count] - margin) % 360
        return float(low), float(low + span + 2 * margin)
    step = 1 / (len(values) - 1)
    low, high = Input(name, values.min(), values.max()).from_unit([-step, 1 + step])
    return float(low), float(high)


@dataclass(frozen=True, eq=False)
class Design:
    """The value of each input in each run, with the range and scale of any that declare them.

    Volume is in m³, friction in degrees, and direction is a compass bearing.
    """

    values: Mapping[str, Array]
    ranges: Mapping[str, tuple[float, float]]
    scales: Mapping[str, str]

    def __post_init__(self) -> None:
        if VOLUME not in self.values:
            raise InputError(
                f"There is no {VOLUME} input; found {', '.join(self.values) or 'none'}."
            )
        if len(self.values) > MAX_INPUTS:
            raise InputError(f"There are {len(self.values)} inputs; the limit is {MAX_INPUTS}.")
        for name, values in self.values.items():
            check_values(name, values)
        for name, (low, high) in self.ranges.items():
            declared = Input.declared(name, low, high)
            unit = declared.to_unit(self.values[name])
            if (np.abs(unit - 0.5) > 0.501).any():  # Tables round their values.
                raise InputError(f"Some runs' {name} is outside its range, {declared.describe()}.")

    def __len__(self) -> int:
        return len(self.values[VOLUME])

    def _input(self, name: str) -> Input:
        if name in self.ranges:
            return Input.declared(name, *self.ranges[name])
        return Input(name, *_sampled_range(name, self.values[name]))

    def varies(self, name: str) -> bool:
        values = self.values.get(name, np.zeros(1))
        return bool(np.ptp(values % 360 if name == DIRECTION else values) > 0)

    @cached_property
    def friction_is_tied(self) -> bool:
        """Whether friction all but follows from volume, so that their effects cannot be parted."""
        if not (self.varies(FRICTION) and self.varies(VOLUME)):
            return False
        volume, friction = (self._input(n).to_unit(self.values[n]) for n in (VOLUME, FRICTION))
        basis = np.vander(volume, 4 if len(self) >= 12 else 2)
        residual = friction - basis @ np.linalg.lstsq(basis, friction)[0]
        return len(self) > 4 and bool(residual.var() < 0.07 * friction.var())

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """The emulated inputs: volume, friction, direction, then any others by name."""
        first = [VOLUME, FRICTION, DIRECTION]
        names = first + sorted(set(self.values) - set(first))
        tied = FRICTION if self.friction_is_tied else None
        return {name: self._input(name) for name in names if self.varies(name) and name != tied}

    def to_unit(self, values: Mapping[str, Array]) -> Array:
        """(runs, inputs) for the emulated inputs."""
        missing = [name for name in self.inputs if name not in values]
        if missing:
            raise InputError(f"The runs give no {' or '.join(missing)}, which this fit needs.")
        return np.column_stack([each.to_unit(values[name]) for name, each in self.inputs.items()])

    @cached_property
    def unit(self) -> Array:
        return self.to_unit(self.values)

    def select(self, runs: Array) -> "Design":
        """Some of the runs, within the ranges of them all."""
        ranges = {name: (each.low, each.high) for name, each in self.inputs.items()}
        return Design({name: v[runs] for name, v in self.values.items()}, ranges, self.scales)
