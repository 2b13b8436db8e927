"""Scoring a method on runs that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.inputs import outside
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp import scores
from emulation.gasp.distributions import Predictive
from emulation.gasp.latent import Normal
from emulation.grid.emulator import MIN_RUNS, Emulator
from emulation.grid.fit import Fit
from emulation.grid.methods import STATUS_ATTRS, Method, emulator_method, status_of
from emulation.grid.prediction import evaluate
from emulation.grid.tasks import Compute

LEAST_WET_RUNS = 3
RELIABILITY_EDGES = np.array([0, 0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_POINTS_AT_ONCE = 50_000


def _latent(heights: Predictive) -> list[Array]:
    assert isinstance(heights.latent, Normal)
    return [heights.latent.loc, heights.latent.scale]


@dataclass(frozen=True, eq=False)
class Validation:
    """A method's predictions of held-out runs, at the cells wet in three or more fitted runs."""

    ensemble: Ensemble
    method: Method
    cells: Array
    latent: Array  # (mean and sd, runs, cells), on the method's scale of height
    truth: Array  # (runs, cells)
    description: str

    @staticmethod
    def _cells(ensemble: Ensemble) -> Array:
        cells = np.flatnonzero(ensemble.wet_runs >= LEAST_WET_RUNS)
        if not len(cells):
            raise InputError(
                f"No cell is wet in {LEAST_WET_RUNS} runs, so there is nothing to score."
            )
        return cells

    @staticmethod
    def _predict(emulator: Emulator, runs: Ensemble, cells: Array, compute: Compute) -> Array:
        latent = evaluate(emulator, runs.design.values, _latent, 2, compute)
        return latent.reshape(2, len(runs), -1)[..., cells]

    @classmethod
    def on_test_runs(
        cls, fit: Fit, runs: Ensemble, method: str, compute: Compute | None = None
    ) -> "Validation":
        ensemble, compute = fit.ensemble, compute or fit.compute
        if not ensemble.grid.matches(runs.grid):
            raise InputError(
                "The test runs are on another grid than the fit. Import them with --like."
            )
        unit = ensemble.design.to_unit(runs.design.values)
        fitted = {tuple(row) for row in ensemble.design.unit.round(9)}
        description = f"{len(runs)} test runs"
        if seen := sum(tuple(row) in fitted for row in unit.round(9)):
            description += f", of which {seen} were fitted on, which flatters every score"
        if clamped := outside(unit).any(axis=1).sum():
            description += f"; {clamped} lie outside the design and are predicted at its edge"
        emulator, cells = fit.emulator(method, compute), cls._cells(ensemble)
        latent = cls._predict(emulator, runs, cells, compute)
        return cls(ensemble, emulator.method, cells, latent, runs.at(cells).T, description)

    @classmethod
    def by_folds(
        cls, fit: Fit, folds: int, method: str, compute: Compute | None = None
    ) -> "Validation":
        """Refit without each fold in turn, and predict it."""
        ensemble, compute = fit.ensemble, compute or fit.compute
        runs, most = len(ensemble), min(len(ensemble), 50)
        if not 2 <= folds <= most or runs - np.ceil(runs / folds) < MIN_RUNS:
            raise InputError(
                f"Expected from 2 to {most} folds that leave {MIN_RUNS} runs to fit; got {folds}."
            )
        # At random: every k-th point of a Sobol design would be one slab of the inputs.
        fold = np.random.default_rng(0).permutation(runs) % folds
        cells = cls._cells(ensemble)
        latent = np.empty((2, runs, len(cells)), np.float32)
        for k in range(folds):
            each = compute.labelled(f"Fold {k + 1} of {folds}: ")
            emulator = Fit.train(ensemble.select(fold != k), [method], each).emulator(method)
            latent[:, fold == k] = cls._predict(emulator, ensemble.select(fold == k), cells, each)
        description = f"{folds}-fold cross-validation of {runs} runs"
        return cls(
            ensemble, emulator_method(method), cells, latent, ensemble.at(cells).T, description
        )

    def _batches(self) -> Iterator[tuple[Predictive, Array]]:
        """Predictions and truth (runs, some cells); the truth is NaN where either is missing."""
        step = max(_POINTS_AT_ONCE // len(self.truth), 1)
        for start in range(0, len(self.cells), step):
            mean, sd = self.latent[..., start : start + step].astype(float)
            truth = np.where(np.isnan(mean), np.nan, self.truth[:, start : start + step])
            yield Predictive(Normal(mean, sd), 0.0, warp=self.method.warp), truth

    def table(self, h_crit: float = 1.0) -> pd.DataFrame:
        """The scores of `emulation.score`, over all, dry and wet test values."""
        batches = [
            scores.totals(scores.pointwise(prediction, truth, h_crit, 0.0), truth == 0, truth > 0)
            for prediction, truth in self._batches()
        ]
        return scores.averages(sum(batches[1:], batches[0]))

    def zero_histogram(self, bins: int = 20) -> pd.DataFrame:
        """The share of dry, and of all, test values in each bin of predicted P(zero)."""
        edges, counts = np.linspace(0, 1, bins + 1), np.zeros((2, bins))
        for prediction, truth in self._batches():
            p = prediction.cdf(0.0)
            counts += [np.histogram(p[mask], edges)[0] for mask in (truth == 0, truth >= 0)]
        dry, every = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "dry": dry, "all": every})

    def reliability(self, h_crit: float = 1.0) -> pd.DataFrame:
        """By bin of predicted P(h > h_crit): its mean, and how often h did exceed h_crit."""
        sums = np.zeros((3, len(RELIABILITY_EDGES) - 1))
        for prediction, truth in self._batches():
            known = truth >= 0
            p, exceeds = prediction.sf(h_crit)[known], truth[known] > np.float32(h_crit)
            bins = np.digitize(p, RELIABILITY_EDGES[1:-1])
            sums += [np.bincount(bins, weights, sums.shape[1]) for weights in (None, p, exceeds)]
        count, predicted, observed = sums[:, sums[0] > 0]
        return pd.DataFrame(
            {"points": count, "predicted": predicted / count, "observed": observed / count}
        )

    def error_map(self) -> xr.Dataset:
        """`rmspe(y, x)` and its `status`."""
        squares = [(prediction.mean() - truth) ** 2 for prediction, truth in self._batches()]
        error = np.full(self.ensemble.grid.shape, np.nan, np.float32)
        error.flat[self.cells] = np.sqrt(pd.DataFrame(np.hstack(squares)).mean())
        variables = {
            "rmspe": (("y", "x"), error, {"units": "m", "long_name": "root mean square error"}),
            "status": (("y", "x"), status_of(self.ensemble, np.isfinite(error)), STATUS_ATTRS),
        }
        return self.ensemble.grid.dataset(variables, {"method": self.method.name})


def wet_height_histogram(ensemble: Ensemble, bins: int = 40) -> pd.DataFrame:
    """The share of non-zero heights in each bin of log(1 + h)."""
    edges = np.linspace(0, np.log1p(np.nanmax(ensemble.height), dtype=float) * 1.0001, bins + 1)
    counts = sum(np.histogram(np.log1p(run[run > 0]), edges)[0] for run in ensemble.height)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": counts / np.sum(counts)})
