"""Reducing each run to a few numbers about many cells at once, and emulating those as more cells.

The cells' own emulators know nothing of which cells are reached together. The runs do.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.grid.cells import Cells, Sample
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Part, Predictor
from emulation.grid.samples import Sampler
from emulation.grid.tasks import Compute

_CANDIDATES = 256
_ROUNDING = 1e-8  # Weights that add up to an amount must reach it.
_MOST_MISSING = 0.5  # A run that lacks more of the weight than this says nothing.


@dataclass(frozen=True, eq=False)
class Summary(ABC):
    """Numbers in the ensemble's unit, about `cells` (flat indices) that each have a weight."""

    ensemble: Ensemble
    cells: Array
    weights: Array

    @cached_property
    def reached(self) -> Array:
        """Which of the cells any run reaches. The others add nothing to any run's numbers."""
        return self.ensemble.wet_runs.flat[self.cells] > 0

    @abstractmethod
    def _reduced(self, severity: Array, scale: Array) -> Array:
        """(runs, numbers), from values at the reached cells, with each run's weights scaled."""

    @abstractmethod
    def nearness(self, of_cells: Array) -> Array:
        """How near each run's flow comes to making each number more than zero."""

    @cached_property
    def output(self) -> Array:
        """(runs, numbers). Cells that a run has no value for count as like the rest."""
        quantity = self.ensemble.quantity
        weights = self.weights[self.reached]
        values = self.ensemble.output.reshape(len(self.ensemble), -1)
        values = values.take(self.cells[self.reached], axis=1)
        gaps = self.ensemble.incomplete.flat[self.cells[self.reached]]
        missing = np.isnan(values[:, gaps]) @ weights[gaps] / max(weights.sum(), 1e-300)
        unknown = missing > _MOST_MISSING
        scale = 1 / (1 - np.where(unknown, 0, missing))
        reduced = self._reduced(quantity.severity(np.fmax(values, 0, out=values)), scale)
        return np.where(unknown[:, None], np.nan, quantity.severity(reduced)).astype(np.float32)


class Worst(Summary):
    """One number: the worst value at any of the cells."""

    def _reduced(self, severity: Array, scale: Array) -> Array:
        return self.nearness(severity)

    def nearness(self, of_cells: Array) -> Array:
        return of_cells.max(axis=1, keepdims=True, initial=0)


def _ranked(values: Array, weights: Array, amounts: Array) -> Array:
    """For each amount, the value that so much weight has or passes; or 0 if there is too little."""
    order = np.argsort(-values)
    reached = np.searchsorted(np.cumsum(weights[order]), amounts * (1 - _ROUNDING))
    return np.append(values[order], 0)[reached]


@dataclass(frozen=True, eq=False)
class Ranked(Summary):
    """For each of `amounts`, the value that so much of the weight has, or has worse.

    So a flow harms that amount just when this number passes the threshold of harm, whatever that
    is, and a count's steps are not rounded off. Where harm comes in `steps`, each has a `share` of
    every weight, and multiplies severity by its factor.
    """

    amounts: Array
    steps: tuple[tuple[float, float], ...] = ((1.0, 1.0),)

    def _reduced(self, severity: Array, scale: Array) -> Array:
        weights = self.weights[self.reached]
        factors, shares = np.array(self.steps).T[..., None]
        found = np.empty((len(severity), len(self.amounts)))
        for run, values in enumerate(severity):
            wet = np.flatnonzero(values)
            levels, same = np.unique(values[wet], return_inverse=True)
            at_level = np.bincount(same, weights[wet]) * scale[run]
            found[run] = _ranked(
                (factors * levels).ravel(), (shares * at_level).ravel(), self.amounts
            )
        return found

    def nearness(self, of_cells: Array) -> Array:
        weights = self.weights[self.reached] * sum(share for _, share in self.steps)
        return np.array([_ranked(run, weights, self.amounts) for run in of_cells])


_SAMPLERS = WeakKeyDictionary[Emulator, Sampler]()


def prepare(emulator: Emulator, compute: Compute) -> Sampler:
    """Measure how near every run comes to every cell, which the first summary would wait for."""
    if emulator not in _SAMPLERS:
        ensemble = emulator.ensemble
        cells = np.flatnonzero(ensemble.wet_runs)
        sampler = Sampler(ensemble, emulator.method, emulator.inputs, cells, compute.threads)
        sampler.nearness(np.empty(0, int))
        _SAMPLERS[emulator] = sampler
    return _SAMPLERS[emulator]


def _most_alike(emulator: Emulator, sampler: Sampler, cells: Array, sample: Sample) -> Array:
    """For each number, the part of the cell whose runs are most like its own."""
    fitted = cells[emulator.position[cells] >= 0]
    fitted = fitted if len(fitted) else emulator.cell
    fitted = fitted[:: len(fitted) // _CANDIDATES + 1]
    amplitude = emulator.kernels[0].place(sampler.x).amplitude
    theirs = sampler.latent(emulator.response.warp, np.searchsorted(sampler.cells, fitted))
    theirs /= amplitude
    likeness = (sample.y / amplitude) @ theirs.T / np.linalg.norm(theirs, axis=1)
    ends = [part.positions.stop for part in emulator.parts]
    return np.searchsorted(ends, emulator.position[fitted[likeness.argmax(axis=1)]], side="right")


class SummaryEmulator(Predictor):
    """Each number takes the kernel of a cell that behaves like it, so no kernel is fitted.

    `position` is where each number comes among the fitted ones; −1 if too few runs reach it.
    """

    def __init__(self, emulator: Emulator, sampler: Sampler, summary: Summary):
        self.ensemble = emulator.ensemble
        self.inputs = emulator.inputs
        output = summary.output[sampler.order]
        cells = summary.cells[summary.reached]
        self.position = np.full(output.shape[1], -1)
        self._parts: list[Part] = []
        numbers = np.flatnonzero((output > 0).sum(axis=0) >= emulator.method.least_wet_runs)
        self.response = response = sampler.response_of(emulator.response.warp, output[:, numbers])
        if not len(numbers):
            return
        nearness = summary.nearness(sampler.nearness(np.searchsorted(sampler.cells, cells)))
        sample = sampler.sample_of(output[:, numbers], response, nearness[:, numbers])
        alike = _most_alike(emulator, sampler, cells, sample)
        order = np.empty(0, int)
        for part in np.unique(alike):
            added = self._add(emulator, emulator.parts[part].cells, sample, alike == part)
            order = np.append(order, added)
        self.position[numbers[order]] = np.arange(len(order))
        self.response = response.part(order)

    def _add(self, emulator: Emulator, like: Cells, sample: Sample, chosen: Array) -> Array:
        """Fit some of a sample's cells with a kernel. Returns those whose arithmetic held."""
        cells = Cells.fit(like.kriging.kernel, sample.select(chosen))
        cells.sd[:] *= emulator.calibration
        held = np.isfinite(cells.sd)
        if held.any():
            start = self._parts[-1].positions.stop if self._parts else 0
            fitted = replace(cells, kriging=like.kriging).select(held)
            self._parts.append(Part(slice(start, start + len(fitted)), fitted))
        return np.flatnonzero(chosen)[held]

    @property
    def parts(self) -> list[Part]:
        return self._parts


_FITTED = WeakKeyDictionary[Emulator, WeakKeyDictionary[Summary, SummaryEmulator]]()


def emulators_of(
    summaries: Sequence[Summary], emulator: Emulator, compute: Compute
) -> list[SummaryEmulator]:
    """By the same method as a grid's emulator. Each is kept for as long as both of those are."""
    fitted = _FITTED.setdefault(emulator, WeakKeyDictionary())
    if new := [each for each in summaries if each not in fitted]:
        make = partial(SummaryEmulator, emulator, prepare(emulator, compute))
        fitted |= zip(new, compute.map(make, new), strict=True)
    return [fitted[each] for each in summaries]
