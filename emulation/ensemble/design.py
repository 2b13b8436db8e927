"""The Design: the value of each input in each run."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.familiar import about_input, listing_order
from emulation.ensemble.inputs import Input, check_values, unit_points
from emulation.errors import InputError

MAX_INPUTS = 12
# An input is tied to another that leaves under this share of its variance unexplained.
_TIED = 0.07


def _unevenness(values: Array) -> float:
    """The mean gap between sorted values, scaled to [0, 1], and evenly spaced ones."""
    ordered = np.sort(values)
    scaled = (ordered - ordered[0]) / (ordered[-1] - ordered[0])
    return float(np.abs(scaled - np.linspace(0, 1, len(scaled))).mean())


def _sampled_arc(values: Array, period: float) -> tuple[float, float]:
    """The whole turn, unless the runs leave a clear gap in it."""
    turns = np.unique(values % period)
    gaps = np.diff(turns, append=turns[0] + period)
    widest = int(np.argmax(gaps))
    count = len(turns)
    # Random values all round the circle leave a gap this wide once in 150 designs.
    if gaps[widest] <= period * min((np.log(count) + 5) / count, 1 / 3):
        return 0.0, period
    span = period - gaps[widest]
    margin = min(span / (len(values) - 1), gaps[widest] / 4)
    low = (turns[(widest + 1) % count] - margin) % period
    return float(low), float(low + span + 2 * margin)


def sampled_range(values: Array, scale: str) -> tuple[float, float]:
    """The range of the runs, widened by one spacing, but never through zero."""
    least, most = float(values.min()), float(values.max())
    step = 1 / (len(values) - 1)
    low, high = Input("", least, most, scale=scale).from_unit([-step, 1 + step]).tolist()
    return (least / 2 if low <= 0 <= least else low), (most / 2 if most <= 0 <= high else high)


def _curve(leader: Array, follower: Array) -> np.poly1d:
    basis = np.vander(leader, 4 if len(leader) >= 12 else 2)
    return np.poly1d(np.linalg.lstsq(basis, follower)[0])


def _follows(follower: Array, leader: Array) -> bool:
    residual = follower - _curve(leader, follower)(leader)
    return len(leader) > 4 and bool(residual.var() < _TIED * follower.var())


@dataclass(frozen=True, eq=False)
class Design:
    """Each input's value in each run, and any declared range, scale, unit or period.

    A declared scale says that the runs are even on it. What is not declared comes from a familiar
    name, or else from the runs themselves.
    """

    values: Mapping[str, Array]
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    periods: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 1 <= len(self.values) <= MAX_INPUTS:
            raise InputError(
                f"There are {len(self.values)} inputs; expected 1 to the limit of {MAX_INPUTS}."
            )
        declared = {*self.ranges, *self.scales, *self.units, *self.periods}
        if unknown := declared - set(self.values):
            raise InputError(
                f"{min(unknown)} is described, but is not among the inputs: "
                f"{', '.join(self.values)}."
            )
        for name, period in self.periods.items():
            if not 0 < period < np.inf or self.scales.get(name, "linear") != "linear":
                raise InputError(f"The period of {name} must be positive, and its scale linear.")
        for name, values in self.values.items():
            check_values(name, values, self.scales.get(name, "linear"))
        for name in self.ranges:
            each = self.input(name)
            if (np.abs(each.to_unit(self.values[name]) - 0.5) > 0.501).any():  # Tables round.
                raise InputError(f"Some runs' {name} is outside its range, {each.describe()}.")

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def _unit(self, name: str) -> str:
        return self.units.get(name) or about_input(name).unit

    def _period(self, name: str) -> float | None:
        span = np.ptp(self.ranges.get(name, self.values[name]))
        # No other angle of a flow ranges over most of a turn.
        turns = self._unit(name) == "degree" and 270 < span <= 360
        return self.periods.get(name) or about_input(name).period or (360.0 if turns else None)

    def _scale(self, name: str) -> str:
        if self._period(name):
            return "linear"
        if scale := self.scales.get(name) or about_input(name).scale:
            return scale
        values = self.values[name]
        if min(values.min(), *self.ranges.get(name, [np.inf])) <= 0 or not self.varies(name):
            return "linear"
        return "log" if _unevenness(np.log(values)) < _unevenness(values) - 0.02 else "linear"

    def input(self, name: str) -> Input:
        """Any of the inputs, emulated or not. One that never varies has a range of no width."""
        values = self.values[name]
        period = self._period(name)
        scale = self._scale(name)
        traits = self._unit(name), scale, period
        if name in self.ranges:
            return Input.declared(name, self.ranges[name], *traits)
        if not self.varies(name):
            return Input(name, float(values[0]), float(values[0]), *traits)
        low, high = _sampled_arc(values, period) if period else sampled_range(values, scale)
        return Input(name, low, high, *traits)

    def varies(self, name: str) -> bool:
        """Whether the runs differ in an input."""
        values = self.values[name]
        period = self._period(name)
        return bool(np.ptp(values % period if period else values) > 0)

    @cached_property
    def tied(self) -> dict[str, str]:
        """Each input that all but follows from another, whose effects cannot be parted from it."""
        varying = [self.input(name) for name in self.values if self.varies(name)]
        unit = {each.name: each.to_unit(self.values[each.name]) for each in varying}

        def precedence(name: str) -> tuple[bool, float]:
            values = self.values[name]
            return not about_input(name).is_size, -np.ptp(values) / np.abs(values).max()

        names = sorted((each.name for each in varying if not each.period), key=precedence)
        tied: dict[str, str] = {}
        for i, name in enumerate(names):
            for leader in names[:i]:
                if leader not in tied and _follows(unit[name], unit[leader]):
                    tied.setdefault(name, leader)
        return tied

    @cached_property
    def inputs(self) -> dict[str, Input]:
        """The emulated inputs: those that vary, and are not tied to another."""
        names = sorted(self.values, key=listing_order)
        return {n: self.input(n) for n in names if self.varies(n) and n not in self.tied}

    def find(self, name: str) -> Input:
        """An emulated input, by its name or its column's."""
        for each in self.inputs.values():
            if name in (each.name, each.column):
                return each
        raise InputError(f"These runs do not vary {name}. They vary {', '.join(self.inputs)}.")

    def require(self, values: Mapping[str, Array]) -> None:
        """Refuse values that lack an emulated input."""
        if missing := [name for name in self.inputs if name not in values]:
            raise InputError(f"The runs give no {' or '.join(missing)}, which this fit needs.")

    def to_unit(self, values: Mapping[str, Array]) -> Array:
        """(runs, inputs) for the emulated inputs."""
        self.require(values)
        return unit_points(self.inputs.values(), values)

    @cached_property
    def unit(self) -> Array:
        """The runs themselves, as `to_unit` gives them."""
        return self.to_unit(self.values)

    def select(self, runs: Array) -> Design:
        """Some of the runs, within the ranges of them all."""
        ranges = {name: (each.low, each.high) for name, each in self.inputs.items()}
        values = {name: column[runs] for name, column in self.values.items()}
        return replace(self, values=values, ranges=ranges)

    def in_units_of(self, other: Design) -> Mapping[str, Array]:
        """Its values, converted wherever both state a unit."""
        return {
            name: units.converted(values, self._unit(name), other._unit(name), name)
            if other._unit(name)
            else values
            for name, values in self.values.items()
        }

    def _breaks_tie(self, name: str, values: Mapping[str, Array]) -> Array:
        """Which of some flows lie off the curve that a tied input follows in the runs."""
        follower = self.input(name)
        leader = self.input(self.tied[name])
        leading = leader.to_unit(self.values[leader.name])
        following = follower.to_unit(self.values[name])
        curve = _curve(leading, following)
        scatter = np.abs(following - curve(leading)).max()
        expected = curve(leader.to_unit(values[leader.name]).clip(0, 1))
        return np.abs(follower.to_unit(values[name]) - expected) > 1.5 * scatter + 0.01

    def contradicts(self, values: Mapping[str, Array]) -> Array | bool:
        """Which of some flows differ from all the runs in an input that is not emulated."""
        differs: Array | bool = False
        for name in values.keys() - self.inputs.keys():
            if name in self.tied:
                differs |= self._breaks_tie(name, values)
            elif name in self.values:
                turned = self.input(name).on_first_turn
                differs |= ~np.isclose(
                    turned(values[name]), turned(self.values[name][0]), rtol=1e-6
                )
            else:
                differs = True
        return differs

    def variables(self) -> dict[str, xr.Variable]:
        """Each input as a netCDF variable along `run`, with what is declared of it."""
        variables: dict[str, xr.Variable] = {}
        for name, values in self.values.items():
            attrs = {
                "units": self._unit(name),
                "long_name": about_input(name).long_name,
                "design_range": self.ranges.get(name),
                "design_scale": self.scales.get(name),
                "period": self._period(name),
            }
            variables[name] = xr.Variable("run", values, {k: v for k, v in attrs.items() if v})
        return variables
