"""A scenario laid over an ensemble's design: checked, and with what falls outside it measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import about_input
from emulation.ensemble.geometry import parse_crs, same_crs
from emulation.ensemble.inputs import Input, outside
from emulation.ensemble.model import Ensemble
from emulation.errors import FieldError, InputError
from emulation.scenario.distributions import Fixed, Independent, Uniform, marginal_of
from emulation.scenario.events import Events
from emulation.scenario.kinds import Distribution
from emulation.scenario.marginal import Marginal
from emulation.scenario.model import Scenario
from emulation.scenario.relation import Relation
from emulation.scenario.tables import keys_of, table_of
from emulation.scenario.vent import MappedVent, NormalVent, VentRaster, vent_points

_GIVEN = np.linspace(0, 1, 2001)
_GAP_EVENTS = 2048


@lru_cache(maxsize=8)
def _vent_outside(vent: MappedVent, east: Input, north: Input) -> tuple[Array, float]:
    """The share outside the design along each of the two inputs, and along either."""
    unit, mass = vent_points(vent, east, north)
    return mass @ outside(unit), float(mass @ outside(unit).any(axis=1))


@lru_cache(maxsize=64)
def _by_given(relation: Relation, over: Input, given: Input) -> tuple[Array, Array]:
    """At `_GIVEN`, the chance of being outside the design, and of being held up by the floor."""
    values = given.from_unit(_GIVEN)
    if relation.moments(values)[1].min() < 0:
        raise FieldError(
            f"The variance of {over.label} is negative at some {given.label}s.",
            (*keys_of(over.name), relation.kind, "variance"),
            f"it is negative at some {given.label}s.",
        )
    return np.add(*relation.tails(over, values)), relation.held_by_floor(values)


def _check_emulated(design: Design, name: str, table: str) -> None:
    if name in design.tied:
        raise InputError(
            f"In these runs {design.input(name).label} is tied to {design.tied[name]}, so no "
            f"other distribution of it can be emulated. Remove the scenario's [{table}]."
        )
    if name not in design.inputs:
        raise InputError(f"These runs do not vary {name}. Remove the scenario's [{table}].")


def _says_nothing(design: Design, name: str, given: Distribution) -> bool:
    """Whether it leaves an input that was not varied as the runs have it."""
    if name in design.inputs or name in design.tied:
        return False
    constant = name in design.values and given == Fixed(value=design.values[name][0])
    return constant or given == Uniform()


def tidied(ensemble: Ensemble, scenario: Scenario) -> Scenario:
    """Less the tables that leave an input which was not varied as the runs have it."""
    given = scenario.distributions.items()
    return scenario.without([n for n, each in given if _says_nothing(ensemble.design, n, each)])


@dataclass(frozen=True, eq=False)
class Flows:
    """One kind of event, with a distribution for just the emulated inputs.

    Only its scenario's distributions count, and an uncertain number as its median.
    """

    ensemble: Ensemble
    scenario: Scenario

    @classmethod
    def of(cls, ensemble: Ensemble, scenario: Scenario) -> Flows:
        """Refuses flows that the runs cannot speak to, as when over half lie outside them."""
        flows = cls(ensemble, tidied(ensemble, scenario))
        flows._check()
        return flows

    def _check(self) -> None:
        ensemble = self.ensemble
        vent = self.scenario.vent
        crs = ensemble.grid.crs
        for name in self.scenario.distributions:
            _check_emulated(ensemble.design, name, table_of(name))
        for name in vent.inputs if vent else ():
            _check_emulated(ensemble.design, name, "vent")
        theirs = parse_crs(vent.crs) if isinstance(vent, VentRaster) and vent.crs else None
        if theirs and crs and not same_crs(theirs, crs):
            raise InputError(f"The vent's raster is in {theirs.name}; the runs, in {crs.name}.")
        for name, relation in self.related.items():
            leader = ensemble.design.values.get(relation.given, np.zeros(1))
            free = relation.given in self.marginals or np.ptp(leader) == 0
            if not (free and leader.min() > 0 and self.given(relation).low > 0):
                raise InputError(
                    f"[{table_of(name)}] depends on {relation.given}, which must be a positive "
                    "input of these runs with a distribution of its own."
                )
        if self.share_outside > 0.5 + 1e-9:
            raise self._too_far_outside()

    def check_variances(self) -> None:
        """Refuses a relation whose variance is negative anywhere."""
        for name, relation in self.related.items():
            _by_given(relation, self.inputs[name], self.given(relation))

    def _too_far_outside(self) -> FieldError:
        causes = [(share, reason, "") for reason, share in self.shares_in_gaps.items()]
        for name, over in self.inputs.items():
            reason = f"the runs cover {over.label} from {over.describe()}"
            causes.append((self.shares[name], reason, name))
        _, reason, name = max(causes)
        vent = self.scenario.vent
        return FieldError(
            f"{self.share_outside:.0%} of this scenario lies outside the simulated inputs, "
            f"so no map can be trusted: {reason}.",
            ("vent",) if vent and name in vent.inputs else keys_of(name),
        )

    @property
    def inputs(self) -> dict[str, Input]:
        """The emulated inputs, by name."""
        return self.ensemble.design.inputs

    @cached_property
    def independent(self) -> dict[str, Independent]:
        """The distributions that depend on no other input."""
        vent = self.scenario.vent
        given = self.scenario.distributions.items()
        plain = {name: each for name, each in given if not isinstance(each, Relation)}
        return {**plain, **(vent.marginals() if isinstance(vent, NormalVent) else {})}

    @cached_property
    def related(self) -> dict[str, Relation]:
        """The distributions that depend on another input."""
        given = self.scenario.distributions.items()
        return {name: each for name, each in given if isinstance(each, Relation)}

    @cached_property
    def marginals(self) -> dict[str, Marginal]:
        """The masses of each `independent` input, on its unit scale."""
        return {n: marginal_of(each, self.inputs[n]) for n, each in self.independent.items()}

    def given(self, relation: Relation) -> Input:
        """The input that a relation depends on. It may be one that never varies."""
        return self.inputs.get(relation.given) or self.ensemble.design.input(relation.given)

    @cached_property
    def _conditional(self) -> dict[str, tuple[Marginal, Array, Array]]:
        """Of each related input: what it depends on, and `_by_given` at that one's points."""
        found = {}
        for name, relation in self.related.items():
            given = self.given(relation)
            leader = self.marginals.get(given.name) or Marginal(given, np.zeros(1), np.ones(1))
            beyond, held = _by_given(relation, self.inputs[name], given)
            found[name] = (
                leader,
                np.interp(leader.unit, _GIVEN, beyond),
                np.interp(leader.unit, _GIVEN, held),
            )
        return found

    @cached_property
    def _outside(self) -> tuple[dict[str, float], float]:
        shares = {name: sum(marginal.tails) for name, marginal in self.marginals.items()}
        inside = {marginal: marginal.mass_inside for marginal in self.marginals.values()}
        for name, (leader, beyond, _) in self._conditional.items():
            shares[name] = float(leader.mass @ beyond)
            inside[leader] = inside.get(leader, leader.mass) * (1 - beyond)
        within = np.prod([mass.sum() for mass in inside.values()])
        if vent := self.scenario.mapped_vent:
            each, either = _vent_outside(vent, *(self.inputs[name] for name in vent.inputs))
            shares |= dict(zip(vent.inputs, each.tolist(), strict=True))
            within *= 1 - either
        return shares, max(float(1 - within), 0.0)

    @property
    def shares(self) -> dict[str, float]:
        """The share of flows outside the design, input by input."""
        return self._outside[0]

    @cached_property
    def in_gaps(self) -> tuple[Mapping[str, Array], dict[str, Array]]:
        """A sample of flows; and by the reason why, the mass of each that no run is near.

        It leaves out those beyond the design, which `shares` has.
        """
        coverage = self.ensemble.coverage
        if coverage.is_whole:
            return {}, {}
        events = Events.own(self)
        values = events.values(range(_GAP_EVENTS))
        weights = events.weights(self, _GAP_EVENTS)
        mass = weights.astype(float) / weights.sum(dtype=float)
        for name, over in self.inputs.items():
            if self.shares[name] > 0:
                mass *= np.abs(over.to_unit(values[name]) - 0.5) < 0.5 - 1e-9
        reasons = {}
        for reason, far in coverage.far(values).items():
            reasons[reason] = mass * far
            mass = mass * ~far
        return values, reasons

    @property
    def shares_in_gaps(self) -> dict[str, float]:
        """The share of flows within the design that no run is near, by the reason why."""
        return {reason: float(mass.sum()) for reason, mass in self.in_gaps[1].items()}

    @property
    def share_outside(self) -> float:
        """The share of flows that no run is near: outside the design, or in a gap within it."""
        return min(self._outside[1] + sum(self.shares_in_gaps.values()), 1.0)

    @property
    def shares_too_large(self) -> dict[str, float]:
        """The share of flows larger than any simulated, for each input that is a size."""
        sizes = [name for name in self.marginals if about_input(name).is_size]
        return {name: self.marginals[name].tails[1] for name in sizes}

    @property
    def shares_on_floor(self) -> dict[str, float]:
        """By input, the share of flows in which it would be lower but for its relation's floor."""
        found = self._conditional.items()
        return {name: float(leader.mass @ held) for name, (leader, _, held) in found}
