"""A scenario as weighted events: scrambled Sobol points over all its inputs at once.

Predicting at events is the slow step, so a scenario shares its events with others where it can.
An input whose distribution is wide is drawn over its whole design range, and only the weights
depend on that distribution. Any other input is drawn from its own distribution, with the tails
oversampled. The choice depends on the scenario alone, never on what was asked before.

The *members* of an uncertain scenario, each with its numbers settled, share events in the same way.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtr

from emulation.arrays import Array
from emulation.ensemble.influence import Influence
from emulation.ensemble.inputs import Input
from emulation.ensemble.planning import sobol
from emulation.scenario.distributions import Independent, Uniform, marginal_of
from emulation.scenario.model import Scenario
from emulation.scenario.relation import Relation
from emulation.scenario.vent import MappedVent, vent_points
lazy from emulation.scenario.flows import Flows

# Weights may leave shared events worth this share of as many of a scenario's own: for one input,
# and for all together. Even steps round a circle integrate so well that it can afford less.
_EFFICIENT_ALONE, _EFFICIENT_TOGETHER, _EFFICIENT_ROUND = 0.15, 0.3, 0.08
_BINS = 1024
_STRIPS = 256
_MOST_IN_TAILS = 0.8
_POWER = 0.3  # At a square root, some cells near 10⁻⁴ rest on one or two events.
_CONDITIONAL_EVENTS = (1, 8, 32)  # For none, one, and more inputs that are left to chance.

Values = dict[str, Array]
# Kinds of flow, each with its share of them all.
type Mixture = Sequence[tuple[Flows, float]]


def pick(density: Array, u: Array) -> Array:
    """The index of the mass in which each quantile falls."""
    cumulative = np.cumsum(density)
    return np.searchsorted(cumulative, u * cumulative[-1], side="right").clip(max=len(density) - 1)


def _within(over: Input, unit: Array) -> Array:
    return over.from_unit(unit.clip(0, 1))


@dataclass(frozen=True)
class _Tails:
    """The shares of events that favour a distribution's low tail and its high one.

    Far cells owe their hazard to rare flows. A share that favours a tail has a power of the
    tail's probability: for a Pareto, it has that much of the shape.
    """

    low: float = 0.0
    high: float = 0.0

    @classmethod
    def of(cls, influence: Influence, share: float) -> _Tails:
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
class _Draw(ABC):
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
class _Wide(_Draw):
    """Over the whole range: half evenly, and half as the ensemble's default scenario would be."""

    usual: Independent | None
    tails: _Tails

    @cached_property
    def density(self) -> Array:
        masses = [np.full(_BINS, 1 / _BINS)]
        if self.usual and (marginal := marginal_of(self.usual, self.over)).edges is not None:
            masses.append(marginal.binned(_BINS).clip(0))
        tails = _Tails() if self.over.wraps else self.tails
        return np.mean([tails.density(mass) for mass in masses], axis=0)

    def draw(self, cube: Array, _: Values) -> tuple[Values, Array]:
        unit = (np.arange(_BINS) + 0.5) / _BINS
        if not self.over.wraps:  # These bins stand for the flows beyond the design too.
            unit[[0, -1]] = 0, 1
        chosen = pick(self.density, cube[:, 0])
        return {self.over.name: self.over.from_unit(unit[chosen])}, np.ones(len(cube))


@dataclass(frozen=True)
class _Pooled(_Wide):
    """As all of some members together would be, for those that are too narrow for `_Wide`."""

    members: tuple[Independent, ...]

    @cached_property
    def density(self) -> Array:
        masses = [marginal_of(each, self.over).binned(_BINS).clip(0) for each in self.members]
        mass = np.mean(masses, axis=0)
        return np.maximum(self.tails.density(mass), mass / 10).clip(1e-30)


@dataclass(frozen=True)
class _Own(_Draw):
    distribution: Independent
    tails: _Tails

    @property
    def dimensions(self) -> int:
        return int(len(marginal_of(self.distribution, self.over).mass) > 1)

    def draw(self, cube: Array, _: Values) -> tuple[Values, Array]:
        marginal = marginal_of(self.distribution, self.over)
        endless = self.over.wraps and self.distribution == Uniform()
        density = (_Tails() if endless else self.tails).density(marginal.mass)
        if marginal.edges is None:  # Of a few values, the rare ones need not be the outer ones.
            density = np.sqrt(marginal.mass)
        chosen = pick(density, cube[:, 0] if self.dimensions else np.zeros(len(cube)))
        values = {self.over.name: _within(self.over, marginal.unit[chosen])}
        return values, marginal.mass[chosen] / density[chosen]


@dataclass(frozen=True)
class _Related(_Draw):
    relation: Relation
    given: Input
    tails: _Tails

    def draw(self, cube: Array, values: Values) -> tuple[Values, Array]:
        scores = np.linspace(-5, 5, 2 * _BINS)
        mass = np.exp(-(scores**2) / 2)
        density = self.tails.density(mass)
        chosen = pick(density, cube[:, 0])
        given = values.get(self.given.name, np.full(len(cube), self.given.low))
        drawn = self.over.to_unit(self.relation.ppf(ndtr(scores[chosen]), given))
        return {self.over.name: _within(self.over, drawn)}, mass[chosen] / density[chosen]


@dataclass(frozen=True)
class _Vent(_Draw):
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


@dataclass(frozen=True)
class Events:
    """An endless sequence of flows. Equal sequences can share their predictions."""

    draws: tuple[_Draw, ...]
    seed: int = 0

    @classmethod
    def own(cls, flows: Flows, seed: int = 0) -> Events:
        """With every input drawn from its own distribution."""
        return cls(cls._draws(flows, _tails_by_input(flows), {}), seed)

    @classmethod
    def shared(cls, members: Sequence[Flows]) -> list[Events]:
        """For each member. Those that cannot share have other seeds, so their errors cancel."""
        tails = _tails_by_input(members[0])
        wide = _wide_inputs(members, tails)
        seeds: dict[tuple[_Draw, ...], int] = {}
        every = (cls._draws(flows, tails, wide) for flows in members)
        return [cls(draws, seeds.setdefault(draws, len(seeds))) for draws in every]

    @staticmethod
    def _draws(flows: Flows, tails: dict[str, _Tails], wide: dict[str, _Wide]) -> tuple[_Draw, ...]:
        vent = flows.scenario.mapped_vent
        draws: list[_Draw] = []
        for over in flows.ensemble.by_influence:
            if over.name in wide:
                draws.append(wide[over.name])
            elif over.name in flows.independent:
                draws.append(_Own(over, flows.independent[over.name], tails[over.name]))
            elif relation := flows.related.get(over.name):
                draws.append(_Related(over, relation, flows.given(relation), tails[over.name]))
            elif vent and over.name == vent.inputs[0]:
                draws.append(_Vent(over, flows.inputs[vent.inputs[1]], vent))
        return tuple(draws)

    @property
    def dimensions(self) -> int:
        """How many inputs vary from one event to the next."""
        return sum(draw.dimensions for draw in self.draws)

    @property
    def is_wide(self) -> bool:
        """Whether they cover the whole range of the leading input, and of any that wraps."""
        main = [self.draws[0], *(draw for draw in self.draws if draw.over.wraps)]
        return all(isinstance(draw, _Wide) for draw in main)

    def values(self, span: range) -> Mapping[str, Array]:
        """Some events' inputs. A value outside the design counts as its edge."""
        values = _drawn(self, span.stop)[0]
        return {name: column[span.start :] for name, column in values.items()}

    def weights(self, flows: Flows, count: int) -> Array:
        """What makes the first events stand for the flows, up to a constant."""
        _, weights, bins = _drawn(self, count)
        for draw, chosen in bins.items():
            weights = weights * _ratio(draw, flows.independent[draw.over.name])[chosen]
        return (weights / weights.max(initial=1e-300)).astype(np.float32)


@lru_cache(maxsize=160)
def _cube(count: int, dimensions: int, seed: int = 0) -> Array:
    return sobol(count, max(dimensions, 1), seed)


def _draw(events: Events, cube: Array, given: Values) -> tuple[Values, Array, dict[_Wide, Array]]:
    """Values; weights, but for those of the wide inputs; and the bins that those fall in."""
    columns = np.split(cube, np.cumsum([draw.dimensions for draw in events.draws]), axis=1)
    values = given
    weights = np.ones(len(cube))
    bins = {}
    pairs = zip(events.draws, columns, strict=False)
    for draw, own in sorted(pairs, key=lambda pair: isinstance(pair[0], _Related)):
        drawn, weight = draw.draw(own, values)
        values = drawn | values
        weights *= weight
        if isinstance(draw, _Wide):
            bins[draw] = pick(draw.density, own[:, 0])
    return values, weights, bins


@lru_cache(maxsize=32)
def _drawn(events: Events, count: int) -> tuple[Values, Array, dict[_Wide, Array]]:
    return _draw(events, _cube(count, events.dimensions, events.seed), {})


def sample(mixture: Mixture, count: int, seed: int = 0) -> tuple[Values, Array]:
    """About `count` flows of a mixture, and their weights, which sum to 1."""
    each = 2 ** max(int(np.log2(count / len(mixture))), 6)
    values = []
    weights = []
    for index, (flows, share) in enumerate(mixture):
        events = Events.own(flows, seed + index)
        values.append(events.values(range(each)))
        own = events.weights(flows, each).astype(float)
        weights.append(share * own / own.sum())
    columns = {name: np.concatenate([part[name] for part in values]) for name in values[0]}
    return columns, np.concatenate(weights)


def conditional(mixture: Mixture, given: Values) -> tuple[Values, Array]:
    """A few flows for each of some values of some inputs, with the others left to the mixture.

    Returns all their inputs, a value's flows together, and the weights of one value's flows.
    """
    shares = defaultdict[Events, float](float)
    for flows, share in mixture:
        left = (draw for draw in Events.own(flows).draws if not draw.names <= given.keys())
        shares[Events(tuple(left))] += share
    rows = len(next(iter(given.values())))
    values = []
    weights = []
    for events, share in shares.items():
        count = _CONDITIONAL_EVENTS[min(events.dimensions, 2)]
        cube = np.tile(_cube(count, events.dimensions), (rows, 1))
        repeated = {name: np.repeat(column, count) for name, column in given.items()}
        drawn, own, _ = _draw(events, cube, repeated)
        values.append({name: column.reshape(rows, count) for name, column in drawn.items()})
        weights.append(share * own[:count] / own[:count].sum())
    columns = {name: np.hstack([part[name] for part in values]).ravel() for name in values[0]}
    return columns, np.concatenate(weights)


@lru_cache(maxsize=1024)
def _ratio(draw: _Wide, distribution: Independent) -> Array:
    """Of the distribution's density to the events', bin by bin."""
    return marginal_of(distribution, draw.over).binned(_BINS).clip(0) / draw.density


_wide = lru_cache(maxsize=64)(_Wide)


@lru_cache(maxsize=64)
def _scatter(relation: Relation, over: Input, given: Input) -> float:
    """How widely a relation scatters an input, as a share of how widely the runs do."""
    ends = relation.ppf(np.array([[0.05], [0.95]]), given.from_unit(np.linspace(0, 1, 9)))
    return float(np.ptp(over.to_unit(ends).clip(0, 1), axis=0).max())


def _tails_by_input(flows: Flows) -> dict[str, _Tails]:
    """By each input's share of the influence that the scenario leaves to chance.

    That must not depend on what a slider moves, or the events could not be shared.
    """
    spread = {name: float(len(each.mass) > 1) for name, each in flows.marginals.items()}
    for name, relation in flows.related.items():
        spread[name] = _scatter(relation, flows.inputs[name], flows.given(relation))
    influences = flows.ensemble.influences
    left = np.array([each.explains * spread.get(each.over.name, 1.0) for each in influences])
    with_tails = [not each.over.wraps for each in influences]  # A whole turn is drawn evenly.
    shares = np.minimum(left / max(left[with_tails].sum(), 1e-300), 1)
    pairs = zip(influences, shares.tolist(), strict=True)
    return {each.over.name: _Tails.of(each, share) for each, share in pairs}


def _efficiency(draw: _Wide, distributions: Sequence[Independent]) -> float:
    """What its events are worth, on average, as a share of as many of a distribution's own."""
    return float(1 / np.mean([_ratio(draw, each) ** 2 @ draw.density for each in distributions]))


def _wide_inputs(members: Sequence[Flows], tails: dict[str, _Tails]) -> dict[str, _Wide]:
    """In order of influence, those whose weights leave the shared events worth enough."""
    ensemble = members[0].ensemble
    usual = Scenario.default(ensemble).distributions
    wide: dict[str, _Wide] = {}
    together = 1.0
    for over in ensemble.by_influence:
        marginal = members[0].marginals.get(over.name)
        if marginal is None or marginal.edges is None:
            continue
        own = tuple(dict.fromkeys(flows.independent[over.name] for flows in members))
        default = usual.get(over.name)
        draw = _wide(over, default if isinstance(default, Independent) else None, tails[over.name])
        alone = _efficiency(draw, own)
        least = _EFFICIENT_ROUND if over.wraps or not wide else _EFFICIENT_TOGETHER
        if alone >= _EFFICIENT_ALONE and together * alone >= least:
            wide[over.name] = draw
            together *= alone
        elif len(own) > 1:
            pooled = _Pooled(over, None, _Tails() if over.wraps else tails[over.name], own)
            if (alone := _efficiency(pooled, own)) * together >= _EFFICIENT_ALONE:
                wide[over.name] = pooled
                together *= alone
    return wide
