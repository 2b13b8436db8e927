"""A scenario as weighted events: scrambled Sobol points over all its inputs at once.

Predicting at events is the slow step, so a scenario shares its events with others where it can.
An input whose distribution is wide is drawn over its whole design range, and only the weights
depend on that distribution. Any other input is drawn from its own distribution, with the tails
oversampled. The choice depends on the scenario alone, never on what was asked before.

The *members* of an uncertain scenario, each with its numbers settled, share events in the same way.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.planning import sobol
from emulation.scenario.distributions import Independent, marginal_of
from emulation.scenario.drawing import (
    BINS,
    InputDraw,
    OwnDraw,
    PooledDraw,
    RelatedDraw,
    Tails,
    Values,
    VentDraw,
    WideDraw,
    pick,
)
from emulation.scenario.model import Scenario
from emulation.scenario.relation import Relation
lazy from emulation.scenario.flows import Flows

# Weights may leave shared events worth this share of as many of a scenario's own: for one input,
# and for all together. Even steps round a circle integrate so well that it can afford less.
_EFFICIENT_ALONE, _EFFICIENT_TOGETHER, _EFFICIENT_ROUND = 0.15, 0.3, 0.08
_CONDITIONAL_EVENTS = (1, 8, 32)  # For none, one, and more inputs that are left to chance.
# Kinds of flow, each with its share of them all.
type Mixture = Sequence[tuple[Flows, float]]


@dataclass(frozen=True)
class Events:
    """An endless sequence of flows. Equal sequences can share their predictions."""

    draws: tuple[InputDraw, ...]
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
        seeds: dict[tuple[InputDraw, ...], int] = {}
        every = (cls._draws(flows, tails, wide) for flows in members)
        return [cls(draws, seeds.setdefault(draws, len(seeds))) for draws in every]

    @staticmethod
    def _draws(
        flows: Flows, tails: dict[str, Tails], wide: dict[str, WideDraw]
    ) -> tuple[InputDraw, ...]:
        vent = flows.scenario.mapped_vent
        draws: list[InputDraw] = []
        for over in flows.ensemble.by_influence:
            if over.name in wide:
                draws.append(wide[over.name])
            elif over.name in flows.independent:
                draws.append(OwnDraw(over, flows.independent[over.name], tails[over.name]))
            elif relation := flows.related.get(over.name):
                draws.append(RelatedDraw(over, relation, flows.given(relation), tails[over.name]))
            elif vent and over.name == vent.inputs[0]:
                draws.append(VentDraw(over, flows.inputs[vent.inputs[1]], vent))
        return tuple(draws)

    @property
    def dimensions(self) -> int:
        """How many inputs vary from one event to the next."""
        return sum(draw.dimensions for draw in self.draws)

    @property
    def is_wide(self) -> bool:
        """Whether they cover the whole range of the leading input, and of any that wraps."""
        main = [self.draws[0], *(draw for draw in self.draws if draw.over.wraps)]
        return all(isinstance(draw, WideDraw) for draw in main)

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


def _draw(
    events: Events, cube: Array, given: Values
) -> tuple[Values, Array, dict[WideDraw, Array]]:
    """Values; weights, but for those of the wide inputs; and the bins that those fall in."""
    columns = np.split(cube, np.cumsum([draw.dimensions for draw in events.draws]), axis=1)
    values = given
    weights = np.ones(len(cube))
    bins = {}
    pairs = zip(events.draws, columns, strict=False)
    for draw, own in sorted(pairs, key=lambda pair: isinstance(pair[0], RelatedDraw)):
        drawn, weight = draw.draw(own, values)
        values = drawn | values
        weights *= weight
        if isinstance(draw, WideDraw):
            bins[draw] = pick(draw.density, own[:, 0])
    return values, weights, bins


@lru_cache(maxsize=32)
def _drawn(events: Events, count: int) -> tuple[Values, Array, dict[WideDraw, Array]]:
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
def _ratio(draw: WideDraw, distribution: Independent) -> Array:
    """Of the distribution's density to the events', bin by bin."""
    return marginal_of(distribution, draw.over).binned(BINS).clip(0) / draw.density


_wide = lru_cache(maxsize=64)(WideDraw)


@lru_cache(maxsize=64)
def _scatter(relation: Relation, over: Input, given: Input) -> float:
    """How widely a relation scatters an input, as a share of how widely the runs do."""
    ends = relation.ppf(np.array([[0.05], [0.95]]), given.from_unit(np.linspace(0, 1, 9)))
    return float(np.ptp(over.to_unit(ends).clip(0, 1), axis=0).max())


def _tails_by_input(flows: Flows) -> dict[str, Tails]:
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
    return {each.over.name: Tails.of(each, share) for each, share in pairs}


def _efficiency(draw: WideDraw, distributions: Sequence[Independent]) -> float:
    """What its events are worth, on average, as a share of as many of a distribution's own."""
    return float(1 / np.mean([_ratio(draw, each) ** 2 @ draw.density for each in distributions]))


def _wide_inputs(members: Sequence[Flows], tails: dict[str, Tails]) -> dict[str, WideDraw]:
    """In order of influence, those whose weights leave the shared events worth enough."""
    ensemble = members[0].ensemble
    usual = Scenario.default(ensemble).distributions
    wide: dict[str, WideDraw] = {}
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
            pooled = PooledDraw(over, None, Tails() if over.wraps else tails[over.name], own)
            if (alone := _efficiency(pooled, own)) * together >= _EFFICIENT_ALONE:
                wide[over.name] = pooled
                together *= alone
    return wide
