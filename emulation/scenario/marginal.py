"""A distribution as fine probability masses on an input's unit scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import Input, outside


@dataclass(frozen=True, eq=False)
class Marginal:
    """`mass` at each `unit` value, which may lie outside the design.

    A continuous one also has the `edges` of the intervals that its points stand for. They rise,
    and so run on past the end of a turn.
    """

    over: Input
    unit: Array
    mass: Array
    edges: Array | None = None

    @classmethod
    def discrete(cls, over: Input, values: Array, weights: Array) -> Marginal:
        """From physical values."""
        return cls(over, over.to_unit(values), weights / weights.sum())

    @classmethod
    def round_the_turn(cls, over: Input, edges: Array, mass: Array) -> Marginal:
        """From intervals of physical values, for an input that has a period."""
        unit = over.to_unit((edges[1:] + edges[:-1]) / 2)
        return cls(over, unit, mass / mass.sum(), (edges - over.low) / (over.high - over.low))

    @cached_property
    def mass_inside(self) -> Array:
        """`mass`, less what lies outside the design."""
        return np.where(outside(self.unit), 0, self.mass)

    @cached_property
    def tails(self) -> tuple[float, float]:
        """The mass below the design, and above it."""
        beyond = outside(self.unit)
        below = self.mass[beyond & (self.unit < 0)]
        above = self.mass[beyond & (self.unit > 0)]
        return float(below.sum()), float(above.sum())

    def between(self, low: Array, high: Array) -> Array:
        """The mass of a continuous one within intervals of the design."""
        assert self.edges is not None
        turns = np.zeros((1, 1))
        if self.over.period:
            turn = self.over.period / (self.over.high - self.over.low)
            first, last = np.floor(self.edges[[0, -1]] / turn)
            turns = turn * np.arange(first, last + 1)[:, None]
        cumulative = np.append(0, np.cumsum(self.mass))
        upper, lower = np.interp([high + turns, low + turns], self.edges, cumulative)
        return (upper - lower).sum(axis=0)

    def binned(self, bins: int) -> Array:
        """The mass of a continuous one in even bins. What lies outside goes to the nearer edge."""
        edges = np.linspace(0, 1, bins + 1)
        mass = self.between(edges[:-1], edges[1:])
        mass[[0, -1]] += self.tails
        return mass
