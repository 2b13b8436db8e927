"""One method's answer for some members of one kind of event. Chances are per flow.

The last axis of every array is that of the members.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Slab
from emulation.grid.response import Response
from emulation.grid.status import status_of
from emulation.grid.summaries import Summary, SummaryEmulator, emulators_of
from emulation.hazard.counting import RunWeights
from emulation.hazard.sums import EventSum, SumError

# From thresholds and a shift, the chance (numbers, thresholds) that a summary's numbers pass them.
Chances = Callable[[Array, float], Array]


@dataclass(eq=False)
class Outcomes(ABC):
    """What flows would do, for members that have the same threshold and the same events."""

    ensemble: Ensemble
    h_crit: float

    @property
    @abstractmethod
    def members(self) -> int:
        """How many there are."""

    @property
    @abstractmethod
    def status(self) -> Array:
        """(y, x): which cells the method can speak of."""

    @property
    @abstractmethod
    def cells(self) -> Array:
        """Their flat indices."""

    def by_slab(self) -> Sequence[Outcomes]:
        """The same, with `cells` shared out, so that a map can be made a slab at a time."""
        return [self]

    @abstractmethod
    def everywhere(self, shift: float = 0.0) -> Array:
        """The chance of passing h_crit at each of `cells`.

        `shift` moves every flow's latent mean by so many of the emulator's sds.
        """

    @abstractmethod
    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        """The same, for pairs of a flat index of a cell that has an answer and a threshold."""

    @abstractmethod
    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        """For each, what gives its numbers' chances. They are NaN for one that has no answer."""


@dataclass(eq=False)
class Counted(Outcomes):
    """The runs themselves, weighted for each member. Their bounds are those of a binomial share."""

    weights: Sequence[RunWeights]

    @property
    def members(self) -> int:
        return len(self.weights)

    @cached_property
    def status(self) -> Array:
        return status_of(self.ensemble, self.ensemble.wet_runs > 0)

    @cached_property
    def cells(self) -> Array:
        return np.flatnonzero(self.ensemble.wet_runs)

    def _shares(self, output: Array, thresholds: Array | float, shift: float) -> Array:
        quantity = self.ensemble.quantity
        each = (own.bound(own.share(quantity, output, thresholds), shift) for own in self.weights)
        return np.stack(list(each), axis=-1)

    def everywhere(self, shift: float = 0.0) -> Array:
        shares = self._shares(self.ensemble.output, self.h_crit, shift)
        return shares.reshape(-1, self.members)[self.cells].astype(np.float32)

    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        return self._shares(self.ensemble.at(cells).T, thresholds, shift)

    def _of_summary(self, summary: Summary, thresholds: Array, shift: float) -> Array:
        output = summary.output[..., None]
        reached = (output > 0).any(axis=0)[..., None]
        return np.where(reached, self._shares(output, thresholds, shift), np.nan)

    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        return [partial(self._of_summary, each) for each in summaries]


def _passing(events: EventSum, positions: Array, thresholds: Array | float, shift: float) -> Array:
    levels = events.predictor.response.part(positions).level(thresholds)
    return events.at(positions, np.broadcast_to(levels, len(positions)), shift)


@dataclass(eq=False)
class Emulated(Outcomes):
    """An emulator's predictions at weighted events. Its `cells` are those of `slab`."""

    emulator: Emulator
    events: EventSum
    slab: Slab
    errors: dict[Slab, SumError] = field(default_factory=dict)  # In the last map that was made.

    @property
    def members(self) -> int:
        return self.events.weights.shape[1]

    @property
    def status(self) -> Array:
        return self.emulator.status

    @property
    def cells(self) -> Array:
        return self.emulator.cell[self.slab.positions]

    @property
    def error(self) -> float:
        """The sum's own, as a share of the last map that was made; NaN if it is not known."""
        if not self.errors:
            return np.nan
        gap, total = np.sum(list(self.errors.values()), axis=0)
        return float(gap / max(total, 1e-6))

    @property
    def response(self) -> Response:
        """That of its slab."""
        return self.emulator.response.part(self.slab.positions)

    def by_slab(self) -> Sequence[Emulated]:
        return [replace(self, slab=slab) for slab in self.emulator.slabs]

    def ceilings(self) -> Array:
        """For each cell of its slab, a level that the latent cannot pass."""
        return self.events.ceilings(self.slab)

    def above(self, levels: Array, shift: float) -> Array:
        """The chance that the latent of each cell of its slab passes a level."""
        return self.events.over(self.slab, levels, shift)[0]

    def everywhere(self, shift: float = 0.0) -> Array:
        chances, error = self.events.over(self.slab, self.response.level(self.h_crit), shift)
        if error and not shift:
            self.errors[self.slab] = error
        return chances

    def at(self, cells: Array, thresholds: Array | float, shift: float = 0.0) -> Array:
        return _passing(self.events, self.emulator.position[cells], thresholds, shift)

    def of_summaries(self, summaries: Sequence[Summary]) -> list[Chances]:
        fitted = emulators_of(summaries, self.emulator, self.events.compute)
        usable = [each for each in fitted if each.parts]
        sums = dict(zip(usable, self.events.for_others(usable), strict=True))

        def chances(own: SummaryEmulator, thresholds: Array, shift: float) -> Array:
            found = np.full((len(own.position), len(thresholds), self.members), np.nan)
            if (known := own.position >= 0).any():
                positions, each = np.meshgrid(own.position[known], thresholds, indexing="ij")
                passing = _passing(sums[own], positions.ravel(), each.ravel(), shift)
                found[known] = passing.reshape(*each.shape, -1)
            return found

        return [partial(chances, each) for each in fitted]
