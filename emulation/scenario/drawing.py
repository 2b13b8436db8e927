"""How each input of an event is drawn: from which density, and with what weight."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from emulation.arrays import Array
from emulation.ensemble.influence import Influence
from emulation.ensemble.inputs import Input
from emulation.scenario.distributions import Independent, Uniform, marginal_of
from emulation.scenario.relation import Relation
from emulation.scenario.vent import MappedVent, vent_points

BINS = 1024
_STRIPS = 256
_MOST_IN_TAILS = 0.8
_POWER = 0.3  # At a square root, some cells near 10⁻⁴ rest on one or two events.

Values = dict[str, Array]


def pick(density: Array, u: Array) -> Array:
    """The index of the mass in which each quantile falls."""
    cumulative = np.cumsum(density)
    return np.searchsorted(cumulative, u * cumulative[-1], side="right").clip(max=len(density) - 1)


def _within(over: Input, unit: Array) -> Array:
    return over.from_unit(unit.clip(0, 1))


@dataclass(frozen=True)
class Tails:
    """The shares of events that favour a distribution's low tail and its high one.

    Far cells owe their hazard to rare flows. A share that favours a tail has a power of the
    tail's probability: for a Pareto, it has that much of the shape.
    """

    low: float = 0.0
    high: float = 0.0

    @classmethod
    def of(cls, influence: Influence, share: float) -> Tails:
        """More for an input that matters more, and most on the side where flows spread further."""
        total = _MOST_IN_TAILS * share ** (1 / 3)
        side = 0.0 if influence.over.period else max(min(5 * influence.widens, 0.9), -0.9)
        return cls(round(total * (1 - side) / 2, 3), round(total * (1 + side) / 2, 3))

    def density(self, mass: Array) -> Array:
        """Of events, over masses in rising order of their values."""
        p = np.append(0, np.cumsum(mass) / mass.sum()).clip(0, 1)
        even = 1 - self.low - self.high
        shares = np.diff(even * p + self.low * p**_POWER - self.high * (1 - p) ** _POWER)
        return shares.clip(0) * (mass > 0)


@dataclass(frozen=True)
class InputDraw(ABC):
    """How an input is drawn."""

    over: Input

    @property
    def names(self) -> set[str]:
        return {self.over.name}

    @property
    def dimensions(self) -> int:
        return 1

    @abstractmethod
    def draw(self, cube: Array, values: Values) -> tuple[Values, Array]:
        """Values and weights, from its columns of the unit cube and the inputs drawn before it."""


@dataclass(frozen=True)
class WideDraw(InputDraw):
    """Over the whole range: half evenly, and half as the ensemble's default scenario would be."""

    usual: Independent | None
    tails: Tails

    @cached_property
    def density(self) -> Array:
        masses = [np.full(BINS, 1 / BINS)]
        if self.usual and (marginal := marginal_of(self.usual, self.over)).edges is not None:
            masses.append(marginal.binned(BINS).clip(0))
        tails = Tails() if self.over.wraps else self.tails
        return np.mean([tails.density(mass) for mass in masses], axis=0)

    def draw(self, cube: Array, _: Values) -> tuple[Values, Array]:
        unit = (np.arange(BINS) + 0.5) / BINS
        if not self.over.wraps:  # These bins stand for the flows beyond the design too.
            unit[[0, -1]] = 0, 1
        chosen = pick(self.density, cube[:, 0])
        return {self.over.name: self.over.from_unit(unit[chosen])}, np.ones(len(cube))


@dataclass(frozen=True)
class PooledDraw(WideDraw):
    """As all of some members together would be, for those that are too narrow for `WideDraw`."""

    members: tuple[Independent, ...]

    @cached_property
    def density(self) -> Array:
        masses = [marginal_of(each, self.over).binned(BINS).clip(0) for each in self.members]
        mass = np.mean(masses, axis=0)
        return np.maximum(self.tails.density(mass), mass / 10).clip(1e-30)


@dataclass(frozen=True)
class OwnDraw(InputDraw):
    """From its own distribution, with the tails oversampled."""

    distribution: Independent
    tails: Tails

    @property
    def dimensions(self) -> int:
        return int(len(marginal_of(self.distribution, self.over).mass) > 1)

    def draw(self, cube: Array, _: Values) -> tuple[Values, Array]:
        marginal = marginal_of(self.distribution, self.over)
        endless = self.over.wraps and self.distribution == Uniform()
        density = (Tails() if endless else self.tails).density(marginal.mass)
        if marginal.edges is None:  # Of a few values, the rare ones need not be the outer ones.
            density = np.sqrt(marginal.mass)
        chosen = pick(density, cube[:, 0] if self.dimensions else np.zeros(len(cube)))
        values = {self.over.name: _within(self.over, marginal.unit[chosen])}
        return values, marginal.mass[chosen] / density[chosen]


@dataclass(frozen=True)
class RelatedDraw(InputDraw):
    """By a relation, from the value of a `given` input."""

    relation: Relation
    given: Input
    tails: Tails

    def draw(self, cube: Array, values: Values) -> tuple[Values, Array]:
        scores = np.linspace(-5, 5, 2 * BINS)
        mass = np.exp(-(scores**2) / 2)
        density = self.tails.density(mass)
        chosen = pick(density, cube[:, 0])
        given = values.get(self.given.name, np.full(len(cube), self.given.low))
        drawn = self.over.to_unit(self.relation.ppf(ndtr(scores[chosen]), given))
        return {self.over.name: _within(self.over, drawn)}, mass[chosen] / density[chosen]


@dataclass(frozen=True)
class VentDraw(InputDraw):
    """`over` is the easting."""

    north: Input
    vent: MappedVent

    @property
    def names(self) -> set[str]:
        return set(self.vent.inputs)

    @property
    def dimensions(self) -> int:
        return 2

    def draw(self, cube: Array, _: Values) -> tuple[Values, Array]:
        unit, mass = vent_points(self.vent, self.over, self.north)
        density = np.sqrt(mass)
        # One coordinate picks a strip, from west to east, and the other a place along it.
        order = np.lexsort(unit.T[::-1])
        before = np.cumsum(density[order]) - density[order]
        order = order[np.lexsort([unit[order, 1], before / density.sum() * _STRIPS // 1])]
        chosen = order[pick(density[order], (cube[:, 0] * _STRIPS // 1 + cube[:, 1]) / _STRIPS)]
        pairs = zip((self.over, self.north), unit[chosen].T, strict=True)
        values = {over.name: _within(over, column) for over, column in pairs}
        return values, mass[chosen] / density[chosen]
