"""A whole scenario laid over an ensemble: its alternatives, their kinds of event, and their doubts.

Doubt about the flows costs a weighted sum for each value, so it is settled in a few *members*.
Doubt about a rate costs next to nothing, so it is left to many *draws*, each of which takes one
member.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.planning import sobol
from emulation.errors import FieldError, InputError
from emulation.scenario.estimates import Keys, Uncertain, doubts, settled
from emulation.scenario.events import Events, Mixture
from emulation.scenario.flows import Flows, tidied
from emulation.scenario.model import DESIGN_RANGES, Scenario
from emulation.scenario.rates import GivenRate, Time, share_of

MAX_DOUBTS = 100
_MEMBERS_FOR_ONE = 32
_MEMBERS_FOR_MORE = 128
_MEMBERS_IF_ROUGH = 8
_GIVEN = "time", "given"
# A member that cannot be, as when a minimum passes a maximum, is drawn toward the medians.
_RETREATS = (1, 0.8, 0.6, 0.4, 0.2)


class Doubt(StrEnum):
    """The kinds of doubt, as a sentence names them."""

    RATE = "the rate"
    VOLUMES = "the volumes"
    OTHER_INPUTS = "other inputs"
    THRESHOLD = "the threshold"
    ALTERNATIVES = "the alternatives"
    EMULATOR = "the emulator"

    @classmethod
    def of(cls, keys: Keys) -> Doubt:
        """That of a number in one kind of event's tables."""
        known = {"time": cls.RATE, "volume": cls.VOLUMES, "h_crit": cls.THRESHOLD}
        return known.get(str(keys[0]), cls.OTHER_INPUTS)


@lru_cache(maxsize=64)
def _ranks(count: int, dimensions: int) -> Array:
    """Of Sobol points along each dimension, so that each has one point in every stratum."""
    return sobol(count, dimensions, seed=1).argsort(axis=0).argsort(axis=0)


def _scores(ranks: Array) -> Array:
    """The mean of a standard normal in each stratum. Its middle would thin the tails."""
    edges = ndtri(np.linspace(0, 1, len(ranks) + 1))
    return (-np.diff(np.exp(-(edges**2) / 2)) * len(ranks) / np.sqrt(2 * np.pi))[ranks]


@dataclass(frozen=True, eq=False)
class Members:
    """One kind of event's flows: at the medians, and with its doubts settled in some ways."""

    central: Flows
    each: tuple[Flows, ...]

    @cached_property
    def events(self) -> list[Events]:
        """The weighted events of each member."""
        return Events.shared(self.each)

    def mean(self, shares: Callable[[Flows], Mapping[str, float]]) -> dict[str, float]:
        """The mean, over the members, of some named shares of their flows."""
        found: dict[str, float] = {}
        for flows in self.each:
            for name, share in shares(flows).items():
                found[name] = found.get(name, 0) + share / len(self.each)
        return found

    @cached_property
    def share_outside(self) -> float:
        """The members' mean share of flows that no run is near."""
        return float(np.mean([flows.share_outside for flows in self.each]))

    @cached_property
    def carried(self) -> Array:
        """Each member's factor on a rate that was given for other volumes, if they are in doubt."""

        def share(flows: Flows) -> float:
            given = flows.scenario.time.given
            return share_of(given.volume, flows.scenario.volume) if given else 0.0

        usual = share(self.central)
        own = np.array(list(map(share, self.each)))
        # Flows that are not some of those that the rate was given for keep the medians' rate.
        return np.where(own > 0, own / usual, 1.0) if usual else np.ones(len(own))


def _member(central: Flows, numbers: dict[Keys, Uncertain], scores: Array) -> Flows:
    for retreat in _RETREATS:
        pairs = zip(numbers.items(), retreat * scores, strict=True)
        with suppress(ValueError):
            values = {keys: float(number.at(score)) for (keys, number), score in pairs}
            flows = Flows(central.ensemble, settled(central.scenario, values))
            if flows.scenario.h_crit is not None:
                flows.ensemble.check_threshold(flows.scenario.h_crit)
            flows.check_variances()
            return flows
    return central


@dataclass(frozen=True)
class _Settling:
    """The kind of each doubt that a branch's members settle, and whether only a few will do."""

    kinds: tuple[Doubt, ...] = ()
    rough: bool = False

    @property
    def scores(self) -> Array:
        """(members, doubts)."""
        count = _MEMBERS_FOR_ONE if len(self.kinds) == 1 else _MEMBERS_FOR_MORE
        return _scores(_ranks(_MEMBERS_IF_ROUGH if self.rough else count, len(self.kinds)))


@lru_cache(maxsize=64)
def _members(
    ensemble: Ensemble, flows: Scenario, columns: tuple[int, ...], settling: _Settling
) -> Members:
    """Each of the flows' doubts takes one of the `columns` of the branch's scores."""
    central = Flows.of(ensemble, flows)
    if not columns:
        return Members(central, (central,))
    numbers = doubts(flows)
    rows = settling.scores[:, columns]
    return Members(central, tuple(_member(central, numbers, scores) for scores in rows))


def _flows_alone(ensemble: Ensemble, scenario: Scenario) -> Scenario:
    """With only what its members depend on, so that they outlast a new rate or threshold."""
    given = scenario.time.given
    time = Time()
    narrowed = given and share_of(given.volume, scenario.volume) < 1 - 1e-9
    if given and (doubts(scenario.volume) or (narrowed and doubts(given.volume))):
        time = Time(given=GivenRate(flows_per_year=1, volume=given.volume))
    h_crit = scenario.h_crit if isinstance(scenario.h_crit, Uncertain) else None
    whole = tidied(ensemble, scenario).filled(Scenario.presets(ensemble)[DESIGN_RANGES])
    return whole.model_copy(update={"time": time, "h_crit": h_crit})


@dataclass(frozen=True, eq=False)
class Stream:
    """One kind of event, as one alternative sees it. `label` is empty if there is no other."""

    name: str
    label: str
    scenario: Scenario
    members: Members

    @property
    def rate(self) -> float:
        """Flows a year; 1 where it has no rate, and needs none."""
        return self.scenario.time.flows_per_year or 1.0

    @property
    def h_crit(self) -> float:
        """The threshold, which its members settle if it is in doubt."""
        assert self.scenario.h_crit is not None
        return self.scenario.h_crit


@dataclass(frozen=True)
class Draws:
    """Each is one way that all of a branch's doubts could turn out.

    `counts` (draws, streams) multiply the chances per flow: they are the flows to expect in the
    period, or with no period, each stream's share. `scores` (draws,) are those of each doubt.
    """

    member: Array
    counts: Array
    shift: Array
    scores: list[tuple[Doubt, Array]]


@contextmanager
def _blaming(where: Keys, label: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if not label:
            raise
        keys, cause = (error.where, error.cause) if isinstance(error, FieldError) else ((), "")
        raise FieldError(f"{label}: {error}", (*where, *keys), cause) from error


def _origin(keys: Keys, view: Scenario, source: int | None) -> Keys:
    """Where a number was written. Kinds of event that inherit it share its doubt."""
    if keys[:2] == _GIVEN:
        return keys[2:]
    is_own = source is not None and keys in doubts(view.sources[source])
    return (*keys, "of source", source or 0) if is_own else keys


@dataclass(frozen=True, eq=False)
class Branch:
    """One alternative."""

    weight: float
    years: float | None
    streams: tuple[Stream, ...]
    _settling: _Settling

    @classmethod
    def of(
        cls, ensemble: Ensemble, view: Scenario, name: str, weight: float, at: Keys, rough: bool
    ) -> Branch:
        """From the scenario as the alternative at some keys sees it."""
        kinds = view.kinds_of_event
        sources = {source.name: index for index, source in enumerate(view.sources)}
        alone = {key: _flows_alone(ensemble, each) for key, each in kinds.items()}
        origins = {
            key: [_origin(keys, view, sources.get(key)) for keys in doubts(flows)]
            for key, flows in alone.items()
        }
        distinct = list(dict.fromkeys([*keys for keys in origins.values()]))
        if len(distinct) > MAX_DOUBTS:
            raise InputError(f"{len(distinct)} numbers are uncertain; the limit is {MAX_DOUBTS}.")
        streams = []
        settling = _Settling(tuple(map(Doubt.of, distinct)), rough)
        for key, scenario in kinds.items():
            label = ", ".join(filter(None, [name, key if sources else ""]))
            columns = tuple(map(distinct.index, origins[key]))
            with _blaming((*at, "sources", sources[key]) if key in sources else at, label):
                members = _members(
                    ensemble, alone[key], columns, settling if columns else _Settling()
                )
                streams.append(Stream(key, label, scenario, members))
                _check_threshold(ensemble, streams[-1].h_crit)
        return cls(weight, view.time.years, tuple(streams), settling)

    @cached_property
    def _factors(self) -> list[float]:
        """The period, and each stream's rate: as far as they bear on a chance."""
        matter = self.years or len(self.streams) > 1
        return [self.years or 1.0, *(stream.rate if matter else 1.0 for stream in self.streams)]

    @property
    def doubts(self) -> set[Doubt]:
        """The kinds that bear on a chance."""
        return {*self._settling.kinds, *(Doubt.RATE for each in self._factors if doubts(each))}

    def draws(self, count: int) -> Draws:
        """`count` draws, spread evenly over all the doubts at once, the emulator's included."""
        uncertain = {i: each for i, each in enumerate(self._factors) if isinstance(each, Uncertain)}
        ranks = _ranks(count, 2 + len(uncertain))
        shift, *own = _scores(ranks[:, 1:]).T
        factors = np.tile(self._factors, (count, 1))
        for (column, number), score in zip(uncertain.items(), own, strict=True):
            factors[:, column] = number.at(score)
        scores = [(Doubt.EMULATOR, shift), *((Doubt.RATE, score) for score in own)]
        member = np.zeros(count, int)
        if self._settling.kinds:
            table = self._settling.scores
            member = np.argsort(table[:, 0])[ranks[:, 0] * len(table) // count]
            scores += zip(self._settling.kinds, table[member].T, strict=True)
        carried = [stream.members.carried.take(member, mode="clip") for stream in self.streams]
        counts = factors[:, :1] * factors[:, 1:] * np.column_stack(carried)
        shares = counts / counts.sum(axis=1, keepdims=True)
        return Draws(member, counts if self.years else shares, shift, scores)


def _check_threshold(ensemble: Ensemble, h_crit: float) -> None:
    for each in h_crit.percentiles if isinstance(h_crit, Uncertain) else [h_crit]:
        ensemble.check_threshold(each)


@dataclass(frozen=True, eq=False)
class Outlook:
    """A `scenario`, completed and checked against an ensemble, with a branch an alternative.

    If it is `rough`, its doubts have too few members and draws for a final answer.
    """

    ensemble: Ensemble
    scenario: Scenario
    branches: tuple[Branch, ...]
    rough: bool

    @classmethod
    def of(cls, ensemble: Ensemble, scenario: Scenario | None, *, rough: bool = False) -> Outlook:
        """Refuses a scenario if the runs cannot speak to any one of its kinds of event."""
        whole = tidied(ensemble, (scenario or Scenario.default(ensemble)).completed(ensemble))
        parts = whole.alternatives
        if not parts:
            return cls(ensemble, whole, (Branch.of(ensemble, whole, "", 1.0, (), rough),), rough)
        total = sum(part.weight for part in parts)
        branches = (
            Branch.of(
                ensemble, view, part.name, part.weight / total, ("alternatives", index), rough
            )
            for index, (part, view) in enumerate(zip(parts, whole.views, strict=True))
        )
        return cls(ensemble, whole, tuple(branches), rough)

    @property
    def h_crit(self) -> float:
        """The threshold that titles give: its median, if it is in doubt."""
        assert self.scenario.h_crit is not None
        own = {float(stream.h_crit) for stream in self.streams}
        return own.pop() if len(own) == 1 else float(self.scenario.h_crit)

    @property
    def streams(self) -> list[Stream]:
        """The streams of all its branches."""
        return [*branch.streams for branch in self.branches]

    @cached_property
    def doubts(self) -> list[Doubt]:
        """The kinds, besides the emulator's, that bear on its chances."""
        found = {*branch.doubts for branch in self.branches}
        if len(self.branches) > 1:
            found.add(Doubt.ALTERNATIVES)
        return [kind for kind in Doubt if kind in found]

    @cached_property
    def counts(self) -> Array:
        """For each of `streams`, the mean of its branch's `counts`, times that one's weight."""
        means = (b.weight * b.draws(256 if b.doubts else 1).counts.mean(0) for b in self.branches)
        return np.concatenate(list(means))

    @property
    def shares(self) -> Array:
        """Each of `streams`' share of all the flows."""
        return self.counts / self.counts.sum()

    def mixture(self, most: int) -> Mixture:
        """All its flows as one, from at most so many members of each stream."""
        shares = dict.fromkeys([*stream.members.each[:most] for stream in self.streams], 0.0)
        for stream, share in zip(self.streams, self.shares, strict=True):
            some = stream.members.each[:most]
            for flows in some:
                shares[flows] += share / len(some)
        return list(shares.items())
