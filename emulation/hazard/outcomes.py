"""One method's answer to one scenario: the interface that every product starts from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.methods import method_named
from emulation.grid.status import status_of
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
    def at(self, cells: Array, thresholds: Array, shift: float = 0.0) -> Array:
        """The same, for pairs of a flat index of a cell that has an answer and a threshold."""

    @abstractmethod
    def attrs(self, title: str) -> dict[str, Any]:
        """What a product says of itself."""

    def probability(self, shift: float = 0.0) -> Array:
        """`everywhere`, over the scenario's period."""
        return self.scenario.over_period(self.everywhere(shift))

    def with_shapes(self, shape_range: ShapeRange) -> list["Outcomes"]:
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

    def at(self, cells: Array, thresholds: Array, shift: float = 0.0) -> Array:
        ensemble = self.flows.ensemble
        share = self.weights.share(ensemble.quantity, ensemble.at(cells).T, thresholds)
        return self.weights.bound(share, shift)

    def attrs(self, title: str) -> dict[str, Any]:
        size = self.weights.effective_size
        unseen = float(self.scenario.over_period(self.weights.bound(np.zeros(()), SHIFT)))
        return provenance(self.flows, self.method, title) | {
            "effective_sample_size": size,
            "note": f"Counting rests on an effective sample size of {size:.0f} runs: where it "
            f"counts none, the chance could still be {percent(unseen)}.",
        }


@dataclass(eq=False)
class Emulated(Outcomes):
    """An emulator's predictions at weighted events."""

    events: EventSum
    error: float = np.nan  # The sum's own, in the last map that was made.

    @property
    def emulator(self) -> Emulator:
        """The method's."""
        return self.events.emulator

    @property
    def status(self) -> Array:
        return self.emulator.status

    def everywhere(self, shift: float = 0.0) -> Array:
        levels = self.emulator.response.level(self.flows.h_crit)
        chances, error = self.events.everywhere(levels, shift)
        self.error = self.error if shift else error
        return self.emulator.to_grid(chances)

    def at(self, cells: Array, thresholds: Array, shift: float = 0.0) -> Array:
        positions = self.emulator.position[cells]
        levels = self.emulator.response.part(positions).level(thresholds)
        return self.events.at(positions, levels, shift)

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
    events = EventSum.of(fit.emulator(name), flows, fit.compute, drafting=fit.drafting)
    return Emulated(fit, flows, name, events)


def outcomes(fit: Fit, scenario: Scenario | Flows | None, method: str | None) -> Outcomes:
    """By any method."""
    flows = scenario if isinstance(scenario, Flows) else Flows.of(fit.ensemble, scenario)
    name = method or fit.default_method
    if method_named(name).emulates:
        return emulated(fit, flows, name)
    return Counted(fit, flows, name, RunWeights.of(flows))


def envelope(value: Callable[[Outcomes, float], Array], among: Sequence[Outcomes]) -> Array:
    """Central, low and high of `value(outcomes, shift)`. The first of `among` is central."""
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
    """With more said in its note."""
    return attrs | {"note": " ".join(filter(None, [attrs.get("note"), *notes]))}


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
