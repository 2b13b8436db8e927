"""One method's answer to one scenario: the interface that every product starts from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.methods import method_named
from emulation.grid.status import status_of
from emulation.grid.summaries import Summary, SummaryEmulator, emulators_of
from emulation.hazard.counting import RunWeights, TooFewRuns
from emulation.hazard.provenance import provenance
from emulation.hazard.sums import EventSum
from emulation.scenario.distributions import Pareto
from emulation.scenario.flows import Flows
from emulation.scenario.model import Scenario
from emulation.words import percent

SHIFT = float(ndtri(0.95))
ShapeRange = Sequence[float] | None
# A sum whose halves differ from the whole by more than this says so.
_ROUGH = 0.04
_HALVINGS, _SECANTS = 7, 3

# From thresholds and a shift, the chance (numbers, thresholds) that a summary's numbers pass them.
Chances = Callable[[Array, float], Array]


def _paretos(flows: Flows) -> dict[str, Pareto]:
    given = flows.scenario.distributions.items()
    return {name: each for name, each in given if isinstance(each, Pareto)}


@dataclass(eq=False)
class Outcomes(ABC):
    """What a scenario's flows would do. Chances are per flow."""

    fit: Fit
    flows: Flows
    method: str

    @property
    def scenario(self) -> Scenario:
        """Completed."""
        return self.flows.scenario

    @property
    @abstractmethod
    def status(self) -> Array:
        """(y, x): which cells the method can speak of."""

    @abstractmethod
    def everywhere(self, shift: float = 0.0) -> Array:
        """The chance (y, x) of passing h_crit, and NaN where there is no answer.

        `shift` moves every flow's latent mean by so many of the emulator's sds.
        """

    @abstractmethod
    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        """The same, for pairs of a flat index of a cell that has an answer and a threshold."""

    @abstractmethod
    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        """For each, what gives its numbers' chances. They are NaN for one that has no answer."""

    @abstractmethod
    def attrs(self, title: str) -> dict[str, Any]:
        """What a product says of itself."""

    def probability(self, shift: float = 0.0) -> Array:
        """`everywhere`, over the scenario's period."""
        return self.scenario.over_period(self.everywhere(shift))

    def with_shapes(self, shape_range: ShapeRange) -> list[Outcomes]:
        """These, and the same at each end of a range for the Pareto shape."""
        if shape_range is None:
            return [self]
        paretos = {name: dict(each) for name, each in _paretos(self.flows).items()}
        if not paretos:
            raise InputError("A range for the Pareto shape needs a Pareto distribution.")
        ends = [
            self.scenario.replace(
                inputs={n: each | {"shape": shape} for n, each in paretos.items()}
            )
            for shape in shape_range
        ]
        return [self, *(outcomes(self.fit, scenario, self.method) for scenario in ends)]


@dataclass(eq=False)
class Counted(Outcomes):
    """The runs themselves, weighted. Their bounds are those of a binomial share."""

    weights: RunWeights

    @cached_property
    def status(self) -> Array:
        return status_of(self.flows.ensemble, self.flows.ensemble.wet_runs > 0)

    def everywhere(self, shift: float = 0.0) -> Array:
        ensemble = self.flows.ensemble
        share = self.weights.share(ensemble.quantity, ensemble.output, self.flows.h_crit)
        return np.where(ensemble.wet_runs > 0, self.weights.bound(share, shift), np.nan).astype(
            np.float32
        )

    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        ensemble = self.flows.ensemble
        share = self.weights.share(ensemble.quantity, ensemble.at(cells).T, thresholds)
        return self.weights.bound(share, shift)

    def _of_summary(self, summary: Summary, thresholds: Array, shift: float) -> Array:
        output = summary.output[..., None]
        share = self.weights.share(summary.ensemble.quantity, output, thresholds)
        return np.where((output > 0).any(axis=0), self.weights.bound(share, shift), np.nan)

    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        return [partial(self._of_summary, each) for each in summaries]

    def attrs(self, title: str) -> dict[str, Any]:
        size = self.weights.effective_size
        unseen = float(self.scenario.over_period(self.weights.bound(np.zeros(()), SHIFT)))
        return provenance(self.flows, self.method, title) | {
            "effective_sample_size": size,
            "note": f"Counting rests on an effective sample size of {size:.0f} runs: where it "
            f"counts none, the chance could still be {percent(unseen)}.",
        }


def _passing(events: EventSum, positions: Array, thresholds: Array | float, shift: float) -> Array:
    levels = events.predictor.response.part(positions).level(thresholds)
    return events.at(positions, np.broadcast_to(levels, len(positions)), shift)


@dataclass(eq=False)
class Emulated(Outcomes):
    """An emulator's predictions at weighted events."""

    emulator: Emulator
    events: EventSum
    error: float = np.nan  # The sum's own, in the last map that was made.

    @property
    def status(self) -> Array:
        return self.emulator.status

    def everywhere(self, shift: float = 0.0) -> Array:
        levels = self.emulator.response.level(self.flows.h_crit)
        chances, error = self.events.everywhere(levels, shift)
        self.error = self.error if shift else error
        return self.emulator.to_grid(chances)

    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        return _passing(self.events, self.emulator.position[cells], thresholds, shift)

    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        fitted = emulators_of(summaries, self.emulator, self.fit.compute)
        usable = [each for each in fitted if each.parts]
        sums = dict(zip(usable, self.events.for_others(usable), strict=True))

        def chances(own: SummaryEmulator, thresholds: Array, shift: float) -> Array:
            found = np.full((len(own.position), len(thresholds)), np.nan)
            if (known := own.position >= 0).any():
                positions, each = np.meshgrid(own.position[known], thresholds, indexing="ij")
                passing = _passing(sums[own], positions.ravel(), each.ravel(), shift)
                found[known] = passing.reshape(each.shape)
            return found

        return [partial(chances, each) for each in fitted]

    def reached(self) -> Array:
        """The chance of any flow, at the fitted cells."""
        return self.events.everywhere(np.zeros(1))[0]

    def value_at(self, chance: float, reached: Array) -> Array:
        """The output (y, x) that is passed with a chance; zero where any flow is less likely."""
        wanted, ceiling = reached > chance, self.events.ceilings()

        def gap(p: Array) -> Array:
            return ndtri(np.clip(p, 1e-12, 1 - 1e-7)) - ndtri(chance)

        # In the root of the level over its ceiling, between ends that bracket the answer.
        low, high = np.zeros(len(reached)), np.ones(len(reached))
        at_low, at_high = gap(reached), gap(np.zeros(len(reached)))

        def secant() -> Array:
            return low + (high - low) * (at_low / np.maximum(at_low - at_high, 1e-12)).clip(0, 1)

        for step in range(_HALVINGS + _SECANTS):
            trial = (low + high) / 2 if step < _HALVINGS else secant()
            levels = np.where(wanted, trial**2 * ceiling, 2 * ceiling + 1)
            value = gap(self.events.everywhere(levels)[0])
            low, at_low = np.where(value > 0, [trial, value], [low, at_low])
            high, at_high = np.where(value > 0, [high, at_high], [trial, value])
        levels = np.where(wanted, secant() ** 2 * ceiling, 0)
        return self.emulator.to_grid(self.emulator.response.output(levels))

    def attrs(self, title: str) -> dict[str, Any]:
        attrs = provenance(self.flows, self.method, title)
        attrs |= {"events": len(self.events), "draft": int(self.events.draft)}
        if self.error > _ROUGH and not self.events.draft:
            attrs["limits"] += (
                f" Few of the {len(self.events):,} emulated flows pass this threshold, "
                f"so the map is rough: by about {percent(min(self.error, 1))}."
            )
        return attrs | ({"sampling_error": self.error} if np.isfinite(self.error) else {})


def emulated(fit: Fit, scenario: Scenario | Flows | None, method: str | None) -> Emulated:
    """For a product that needs an emulator. This is where a fit or new events take their time."""
    flows = scenario if isinstance(scenario, Flows) else Flows.of(fit.ensemble, scenario)
    name = method or fit.default_method
    emulator = fit.emulator(name)
    events = EventSum.of(emulator, flows, fit.compute, drafting=fit.drafting)
    return Emulated(fit, flows, name, emulator, events)


def outcomes(fit: Fit, scenario: Scenario | Flows | None, method: str | None) -> Outcomes:
    """By any method."""
    flows = scenario if isinstance(scenario, Flows) else Flows.of(fit.ensemble, scenario)
    name = method or fit.default_method
    if method_named(name).emulates:
        return emulated(fit, flows, name)
    return Counted(fit, flows, name, RunWeights.of(flows))


def envelope[Source](value: Callable[[Source, float], Array], among: Sequence[Source]) -> Array:
    """Central, low and high of `value(source, shift)`. The first of `among` is central."""
    low = np.min([value(each, -SHIFT) for each in among], axis=0)
    high = np.max([value(each, SHIFT) for each in among], axis=0)
    return np.array([value(among[0], 0.0), low, high])


def joint_attrs(every: Sequence[Outcomes], title: str) -> dict[str, Any]:
    """Those of the first, but a draft if any is, and with each one's note."""
    each = [one.attrs(title) for one in every]
    notes = " ".join(dict.fromkeys(attrs["note"] for attrs in each if "note" in attrs))
    drafts = [attrs["events"] for attrs in each if attrs.get("draft")]
    joint = each[0] | ({"note": notes} if notes else {})
    return joint | ({"draft": 1, "events": min(drafts)} if drafts else {})


def noted(attrs: dict[str, Any], *notes: str) -> dict[str, Any]:
    """With more said in its note, unless that has been said."""
    said = attrs.get("note", "")
    return attrs | {"note": " ".join(filter(None, [said, *(n for n in notes if n not in said)]))}


def by_each_method(
    fit: Fit, flows: Flows, names: Sequence[str], title: str
) -> tuple[list[Outcomes | None], dict[str, Any]]:
    """Each one's outcomes, or None if it has too few runs to go on; and their attributes."""
    every: list[Outcomes | None] = []
    refusals = []
    for name in names:
        try:
            every.append(outcomes(fit, flows, name))
        except TooFewRuns as error:
            every.append(None)
            refusals.append(str(error))
    answered = [found for found in every if found]
    attrs = joint_attrs(answered, title) if answered else {}
    return every, noted(attrs | provenance(flows, ", ".join(names), title), *refusals)


def envelope_note(flows: Flows, shape_range: ShapeRange, methods: Sequence[str]) -> str:
    """What the methods' bounds include. The scenario's own shape is always among them."""
    shapes = ""
    if shape_range is not None:
        drawn = [*shape_range, *(each.shape for each in _paretos(flows).values())]
        shapes = f" and a Pareto shape of {min(drawn):g} to {max(drawn):g}"
    meanings = {
        True: f"a conservative envelope of the emulator's uncertainty (±{SHIFT:.3f} sd for every "
        "flow at once)",
        False: "the 5% and 95% bounds of a share of so few runs",
    }
    covered = ", or ".join(dict.fromkeys(meanings[method_named(m).emulates] for m in methods))
    return f"Low and high are {covered}{shapes}. They leave out the simulator's own error."
