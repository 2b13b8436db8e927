"""One method's answer to a whole scenario: the interface that every product starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.methods import emulator_method, method_named
from emulation.grid.placing import on_grid
from emulation.hazard.bounded import Bounded
from emulation.hazard.counting import RunWeights, TooFewRuns
from emulation.hazard.outcomes import Counted, Emulated, Outcomes
from emulation.hazard.provenance import bounds_attrs, noted, provenance
from emulation.hazard.spread import SHIFTS, Mean, Spread, chance_of
from emulation.hazard.sums import EventSum
from emulation.scenario.estimates import SCORE_95
from emulation.scenario.events import Events
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Doubt, Outlook, Stream
from emulation.words import percent

ShapeRange = Sequence[float] | None
# From outcomes and a shift, values (..., members) that are linear in chances per flow.
Value = Callable[[Any, float], Array]
# Each of a stream's outcomes, with the numbers of its members.
type _Groups = list[tuple[list[int], Outcomes]]

# A sum whose halves differ from the whole by more than this says so.
_ROUGH = 0.04
# By whether the outlook is rough. With all their draws, they stay in the processor's cache.
_VALUES_AT_ONCE = {False: 256, True: 2048}


def _grouped[Key](keys: Sequence[Key]) -> dict[Key, list[int]]:
    groups: dict[Key, list[int]] = {}
    for index, key in enumerate(keys):
        groups.setdefault(key, []).append(index)
    return groups


def _thresholds(stream: Stream) -> list[float]:
    """Each member's."""
    own = (flows.scenario.h_crit for flows in stream.members.each)
    return [float(stream.h_crit if each is None else each) for each in own]


def _counted(fit: Fit, stream: Stream) -> _Groups:
    weights = list(map(RunWeights.of, stream.members.each))
    return [
        (chosen, Counted(fit.ensemble, h_crit, [weights[i] for i in chosen]))
        for h_crit, chosen in _grouped(_thresholds(stream)).items()
    ]


def _emulated(fit: Fit, emulator: Emulator, stream: Stream) -> _Groups:
    """Where too little has been predicted for a draft, the medians stand for every member."""
    members = stream.members
    sets = len(set(members.events))
    make = EventSum.of if sets == 1 else partial(EventSum.among, sets=sets)
    keys: list[tuple[Events, float]] = list(zip(members.events, _thresholds(stream), strict=True))
    groups: _Groups = []
    for (events, h_crit), chosen in _grouped(keys).items():
        some = tuple(members.each[i] for i in chosen)
        if not (found := make(emulator, events, some, fit.compute, drafting=fit.drafting)):
            found = EventSum.sketch(emulator, members.central, events, fit.compute)
            return [
                ([0], Emulated(fit.ensemble, float(stream.h_crit), emulator, found, emulator.whole))
            ]
        found = found.hurried() if fit.drafting and fit.hurried else found
        groups.append((chosen, Emulated(fit.ensemble, h_crit, emulator, found, emulator.whole)))
    return groups


def _gathered(groups: _Groups, value: Value, shift: float) -> Array:
    """(..., members), in the stream's order."""
    if len(groups) == 1:
        return value(groups[0][1], shift)
    order = np.argsort([*chosen for chosen, _ in groups])
    return np.concatenate([value(outcomes, shift) for _, outcomes in groups], axis=-1)[..., order]


def _shares[Key](parts: dict[Key, Array]) -> dict[Key, Array]:
    total = np.sum(list(parts.values()), axis=0)
    return {key: part / np.where(total > 0, total, np.nan) for key, part in parts.items()}


@dataclass(frozen=True, eq=False)
class Forecast:
    """It has the `outcomes` of each of its outlook's streams. Those that are alike share theirs."""

    fit: Fit
    outlook: Outlook
    method: str
    outcomes: dict[Stream, _Groups]

    @classmethod
    def of(
        cls,
        fit: Fit,
        scenario: Scenario | Outlook | None,
        method: str | None,
        shape_range: ShapeRange = None,
    ) -> Forecast:
        """By any method. This is where a fit or new events take their time."""
        outlook = outlook_of(fit, scenario, shape_range)
        name = method or fit.default_method
        make = partial(_counted, fit)
        if method_named(name).emulates:
            make = partial(_emulated, fit, fit.emulator(name))
        alike = _grouped([(stream.members, stream.h_crit) for stream in outlook.streams])
        outcomes: dict[Stream, _Groups] = {}
        for same in alike.values():
            groups = make(outlook.streams[same[0]])
            outcomes |= {outlook.streams[i]: groups for i in same}
        return cls(fit, outlook, name, outcomes)

    @classmethod
    def emulated(
        cls,
        fit: Fit,
        scenario: Scenario | Outlook | None,
        method: str | None,
        shape_range: ShapeRange = None,
    ) -> Forecast:
        """For a product that needs an emulator."""
        return cls.of(
            fit, scenario, emulator_method(method or fit.default_method).name, shape_range
        )

    @property
    def emulator(self) -> Emulator:
        """That of a method which has one."""
        return self.fit.emulator(self.method)

    @cached_property
    def every(self) -> list[Any]:
        """Its different outcomes. Any of them can say which cells have an answer."""
        return list(dict.fromkeys(each for own in self.outcomes.values() for _, each in own))

    def _by_slab(self) -> list[Forecast]:
        shared = {each: each.by_slab() for each in self.every}

        def of_slab(index: int) -> Forecast:
            # Streams that are alike must go on sharing one list.
            own = {
                id(groups): [(chosen, shared[each][index]) for chosen, each in groups]
                for groups in self.outcomes.values()
            }
            outcomes = {stream: own[id(groups)] for stream, groups in self.outcomes.items()}
            return replace(self, outcomes=outcomes)

        return list(map(of_slab, range(len(shared[self.every[0]]))))

    def _over_slabs[Result](self, work: Callable[[Forecast], Result]) -> list[Result]:
        """All of a slab's sums are made together, so that a vast grid is predicted only once."""
        slabs = self._by_slab()
        return self.fit.compute.map(work, slabs, "Mapping every cell" if len(slabs) > 1 else "")

    def _to_grid(self, values: Array) -> Array:
        return on_grid(self.fit.ensemble.grid, self.every[0].cells, values)

    def mapped(self, work: Callable[[Forecast], Array]) -> Array:
        """(..., y, x), from `work` that gives values (..., cells) at its outcomes' `cells`."""
        return self._to_grid(np.concatenate(self._over_slabs(work), axis=-1))

    def mean_map(self, value: Value) -> Array:
        """`mean` (y, x), of a value that is given at its outcomes' `cells`."""
        return self.mapped(lambda slab: slab.mean(value))

    def bounded_map(self, value: Value) -> Bounded:
        """The same for `bounded`."""
        return Bounded.joined(self._over_slabs(lambda slab: slab.bounded(value))).map(self._to_grid)

    def _tables(self, value: Value, shifts: Sequence[float]) -> list[list[Array]]:
        """For each branch and each of its streams, (..., shifts, members)."""
        made: dict[int, Array] = {}
        for groups in self.outcomes.values():
            if id(groups) not in made:
                made[id(groups)] = np.stack([_gathered(groups, value, s) for s in shifts], axis=-2)
        branches = self.outlook.branches
        return [[made[id(self.outcomes[each])] for each in own.streams] for own in branches]

    @cached_property
    def _means(self) -> list[Mean]:
        return [Mean(branch, self.outlook.rough) for branch in self.outlook.branches]

    def _in_parts(self, work: Callable[[list[list[Array]]], Sequence[Array]], tables: Any) -> Array:
        """(results, ...), from `work` on some of the values at a time."""
        *shape, shifts, _ = tables[0][0].shape
        flat = [[each.reshape(-1, shifts, each.shape[-1]) for each in own] for own in tables]
        count = len(flat[0][0])
        step = _VALUES_AT_ONCE[self.outlook.rough] if self.outlook.doubts else count + 1

        def part(start: int) -> Array:
            return np.array(work([[each[start : start + step] for each in own] for own in flat]))

        found = np.hstack(self.fit.compute.map(part, range(0, max(count, 1), step)))
        return found.reshape(len(found), *shape)

    def _mean(self, tables: list[list[Array]], shift: int, counted: bool) -> Array:
        total: Any = 0
        for mean, own in zip(self._means, tables, strict=True):
            chances = [table[:, shift] for table in own]
            as_chance = mean.branch.years and not counted
            found = mean.chance(chances) if as_chance else sum(mean.parts(chances))
            total = total + mean.branch.weight * found
        return np.asarray(total)

    def mean(self, value: Value, shift: float = 0.0, *, counted: bool = False) -> Array:
        """Over all doubts: the chance within the period, if there is one, or else per flow.

        If `counted`, it is how many such flows to expect in the period.
        """
        tables = self._tables(value, [shift])
        return self._in_parts(lambda some: [self._mean(some, 0, counted)], tables)[0]

    def _sources(self, tables: list[list[Array]], shift: int) -> dict[str, Array]:
        found: dict[str, Array] = {}
        for mean, own in zip(self._means, tables, strict=True):
            parts = mean.parts([table[:, shift] for table in own])
            for stream, part in zip(mean.branch.streams, parts, strict=True):
                found[stream.name] = found.get(stream.name, 0) + mean.branch.weight * part
        return found

    def bounded(self, value: Value, *, counted: bool = False, shares: bool = True) -> Bounded:
        """`mean`, with its 5th and 95th percentiles, widened if need be to hold it.

        Without `shares`, it spares the cost of saying where the doubt comes from.
        """
        outlook = self.outlook
        shifts = SHIFTS if outlook.doubts else (-SCORE_95, 0.0, SCORE_95)
        kinds = [*outlook.doubts, Doubt.EMULATOR] if outlook.doubts and shares else []
        names = list(dict.fromkeys(stream.name for stream in outlook.streams))
        spread = Spread(outlook.branches, outlook.rough)

        def work(tables: list[list[Array]]) -> list[Array]:
            mean = self._mean(tables, len(shifts) // 2, counted)
            sources = self._sources(tables, len(shifts) // 2).values()
            if not outlook.doubts:
                return [
                    mean,
                    self._mean(tables, 0, counted),
                    self._mean(tables, 2, counted),
                    *sources,
                ]
            low, high = spread.percentiles(tables)
            variances = spread.variances(tables, high) if kinds else {}
            if outlook.scenario.time.years and not counted:
                low, high = chance_of(low), chance_of(high)
            high = high if counted else np.minimum(high, 1)
            ends = np.minimum(low, mean), np.maximum(high, mean)
            return [mean, *ends, *sources, *(variances[kind] + 0 * mean for kind in kinds)]

        mean, low, high, *parts = self._in_parts(work, self._tables(value, shifts))
        found = Bounded(mean, low, high)
        if len(names) > 1:
            found = replace(found, sources=_shares(dict(zip(names, parts, strict=False))))
        doubts = dict(zip(kinds, parts[len(names) :], strict=True))
        return replace(found, doubts=_shares(doubts)) if kinds else found

    def _how_counted(self) -> dict[str, Any]:
        least = min([*each.weights for each in self.every], key=lambda own: own.effective_size)

        def unseen(outcomes: Counted, _: float) -> Array:
            return np.array([[own.bound(np.zeros(()), SCORE_95) for own in outcomes.weights]])

        size = least.effective_size
        chance = percent(self.mean(unseen).item())
        return {
            "effective_sample_size": size,
            "note": f"Counting rests on an effective sample size of {size:.0f} runs: where it "
            f"counts none, the chance could still be {chance}.",
        }

    def attrs(self, title: str, *, bounded: bool = False) -> dict[str, Any]:
        """What a product says of itself; if it is `bounded`, with what its bounds include."""
        attrs = provenance(self.outlook, self.method, title)
        if isinstance(self.every[0], Counted):
            attrs |= self._how_counted()
        else:
            drafts = [len(each.events) for each in self.every if each.events.draft]
            events = min(drafts) if drafts else sum(len(each.events) for each in self.every)
            attrs |= {"events": events, "draft": int(bool(drafts))}
            error = float(np.fmax.reduce([each.error for each in self.every]))
            attrs |= {"sampling_error": error} if np.isfinite(error) else {}
            if error > _ROUGH and not drafts:
                attrs["limits"] += (
                    f" Few of the {events:,} emulated flows pass this threshold, "
                    f"so the map is rough: by about {percent(min(error, 1))}."
                )
        if self.outlook.rough and self.outlook.doubts:
            attrs |= {"draft": 1, "events": attrs.get("events", len(self.fit.ensemble))}
        return bounds_attrs(attrs, self.outlook, [self.method]) if bounded else attrs


def outlook_of(
    fit: Fit, scenario: Scenario | Outlook | None, shape_range: ShapeRange = None
) -> Outlook:
    """With any range for the Pareto shape as one more doubt. That of a draft is rough."""
    if isinstance(scenario, Outlook):
        return scenario
    ensemble = fit.excerpt_of or fit.ensemble  # The whole decides the events and the caveats.
    given = (scenario or Scenario.default(ensemble)).with_shapes(ensemble, shape_range)
    return Outlook.of(ensemble, given, rough=fit.drafting)


def joint_attrs(every: Sequence[Forecast], title: str) -> dict[str, Any]:
    """Those of the first, but a draft if any is, and with each one's note."""
    each = [one.attrs(title) for one in every]
    notes = " ".join(dict.fromkeys(attrs["note"] for attrs in each if "note" in attrs))
    drafts = [attrs["events"] for attrs in each if attrs.get("draft")]
    joint = each[0] | ({"note": notes} if notes else {})
    return joint | ({"draft": 1, "events": min(drafts)} if drafts else {})


def by_each_method(
    fit: Fit, outlook: Outlook, names: Sequence[str], title: str
) -> tuple[list[Forecast | None], dict[str, Any]]:
    """Each one's forecast, or None if it has too few runs to go on; and their attributes."""
    every: list[Forecast | None] = []
    refusals = []
    for name in names:
        try:
            every.append(Forecast.of(fit, outlook, name))
        except TooFewRuns as error:
            every.append(None)
            refusals.append(str(error))
    answered = [found for found in every if found]
    attrs = joint_attrs(answered, title) if answered else {}
    return every, noted(attrs | provenance(outlook, ", ".join(names), title), *refusals)
