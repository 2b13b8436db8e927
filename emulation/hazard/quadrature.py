"""A scenario as weighted points in an ensemble's design, and how much of it falls outside."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, FRICTION, VOLUME, Input, outside
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.hazard import distributions as kinds
from emulation.hazard.scenario import Scenario

_FINE = 2016
_VOLUMES = np.linspace(0, 1, 2001)
_TAIL = 1e-8


@dataclass(frozen=True)
class Points:
    """Probability masses along one input, on its unit scale."""

    unit: Array
    mass: Array

    @property
    def tails(self) -> tuple[float, float]:
        """The mass below the design, and above it."""
        beyond = outside(self.unit)
        below, above = self.mass[beyond & (self.unit < 0)], self.mass[beyond & (self.unit > 0)]
        return float(below.sum()), float(above.sum())

    def pooled(self, count: int, periodic: bool) -> "Points":
        """At most `count` points inside the design, each at the centroid of the mass it stands for.

        The bins span only the mass, so a narrow scenario gets as many points as a wide one. Mass
        outside the design goes to its edges.
        """
        unit, mass = self.unit[self.mass > 0], self.mass[self.mass > 0]
        beyond = np.zeros(len(unit), bool) if periodic else outside(unit)
        edges = (0.0, 0.0) if periodic else self.tails
        unit, mass = unit[~beyond], mass[~beyond]
        if len(unit) > count and np.ptp(unit) > 0:
            bins = np.minimum(((unit - unit.min()) / np.ptp(unit) * count).astype(int), count - 1)
            moment, mass = np.bincount(bins, mass * unit), np.bincount(bins, mass)
            unit = moment / np.maximum(mass, 1e-300)
        unit, mass = np.append(unit, [0, 1]), np.append(mass, edges)
        return Points((unit % 1 if periodic else unit.clip(0, 1))[mass > 0], mass[mass > 0])


def volume_points(volume: kinds.Volume, design: Input) -> Points:
    """Exact masses on a fine grid. Those outside the design are gathered just beyond its ends."""
    if isinstance(volume, kinds.FixedVolume):
        return Points(design.to_unit([volume.value]), np.ones(1))
    low, high = design.to_unit(volume.ppf([_TAIL, 1 - _TAIL])).clip(0, 1)
    edges = np.linspace(low, high, _FINE + 1)
    below, above = volume.cdf([design.low, design.high])
    cdf = np.r_[0, below, volume.cdf(design.from_unit(edges[1:-1])).clip(below, above), above, 1]
    return Points(np.r_[-1e-6, (edges[1:] + edges[:-1]) / 2, 1 + 1e-6], np.diff(cdf).clip(0))


def direction_points(direction: kinds.Direction, design: Input) -> Points:
    bearings, mass = direction.points()
    return Points(bearings / 360 if design.periodic else design.to_unit(bearings), mass)


def linked_tails(given: kinds.Linked, design: Input, volume: Array) -> tuple[Array, Array]:
    """The mass below and above the design, at each volume."""
    low, high = design.from_unit([-1e-9, 1 + 1e-9])
    return given.cdf(low, volume), 1 - given.cdf(high, volume)


@lru_cache(maxsize=64)
def _by_volume(given: kinds.Linked, design: Input, volumes: Input) -> tuple[Array, Array]:
    """At `_VOLUMES`, the chance of being outside the design, and of being held up by a floor."""
    volume = volumes.from_unit(_VOLUMES)
    beyond, held = np.add(*linked_tails(given, design, volume)) + 0 * volume, 0 * volume
    if isinstance(given, kinds.VolumeRelation) and given.floor:
        free = given.model_copy(update={"floor": None, "bound": "censored"})
        held = free.cdf(given.floor, volume)
    return beyond, held


@dataclass(frozen=True, eq=False)
class Quadrature:
    """A completed scenario, laid over an ensemble's design."""

    ensemble: Ensemble
    scenario: Scenario

    @classmethod
    def of(cls, ensemble: Ensemble, scenario: Scenario | None) -> "Quadrature":
        """Refuses a scenario with over half its mass outside the design."""
        self = cls(ensemble, (scenario or Scenario.default(ensemble)).completed(ensemble))
        if self.share_outside > 0.5 + 1e-9:
            name = max(self.shares, key=self.shares.__getitem__)
            raise InputError(
                f"{self.share_outside:.0%} of this scenario lies outside the simulated inputs, "
                f"so no map can be trusted. The runs cover {name.replace('_', ' ')} from "
                f"{self.inputs[name].describe()}."
            )
        return self

    @property
    def inputs(self) -> dict[str, Input]:
        return self.ensemble.design.inputs

    @cached_property
    def fine_volume(self) -> Points:
        assert self.scenario.volume
        return volume_points(self.scenario.volume, self.inputs[VOLUME])

    @cached_property
    def fine_direction(self) -> Points:
        if self.scenario.direction is None:
            return Points(np.zeros(1), np.ones(1))
        return direction_points(self.scenario.direction, self.inputs[DIRECTION])

    @property
    def _periodic(self) -> bool:
        return DIRECTION not in self.inputs or self.inputs[DIRECTION].periodic

    @property
    def share_above(self) -> float:
        """Of flows larger than any that was simulated."""
        return self.fine_volume.tails[1]

    @cached_property
    def _beyond(self) -> dict[str, Array]:
        """The chance that each input is outside the design, at each point of `fine_volume`."""
        fine, arc = self.fine_volume, self.fine_direction
        beyond = {VOLUME: outside(fine.unit) * 1.0}
        if not self._periodic:
            beyond[DIRECTION] = arc.mass[outside(arc.unit)].sum()
        return beyond | {name: self._linked(name)[0] for name in self.scenario.linked}

    def _linked(self, name: str) -> list[Array]:
        tables = _by_volume(self.scenario.linked[name], self.inputs[name], self.inputs[VOLUME])
        return [np.interp(self.fine_volume.unit, _VOLUMES, table) for table in tables]

    @property
    def shares(self) -> dict[str, float]:
        """Outside the design, input by input."""
        return {name: float(np.sum(self.fine_volume.mass * p)) for name, p in self._beyond.items()}

    @cached_property
    def share_outside(self) -> float:
        inside = np.prod(np.broadcast_arrays(*(1 - p for p in self._beyond.values())), axis=0)
        return float(self.fine_volume.mass @ (1 - inside))

    @property
    def share_on_floor(self) -> float:
        """Of flows whose friction would be lower but for the relation's floor."""
        return (
            float(self.fine_volume.mass @ self._linked(FRICTION)[1])
            if self.scenario.friction
            else 0.0
        )
