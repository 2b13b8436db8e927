"""Scoring a method on runs that it was not fitted to."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from emulation import bundled
from emulation.arrays import Array
from emulation.ensemble.checks import check_nodata
from emulation.ensemble.model import Ensemble
from emulation.ensemble.record import NODATA, PAIRING
from emulation.errors import InputError
from emulation.gasp import scores
from emulation.gasp.latent import Normal
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.methods import Method, emulator_method
from emulation.grid.prediction import evaluate
from emulation.grid.response import Prediction
from emulation.grid.status import STATUS_ATTRS, status_of
from emulation.grid.tasks import Compute
from emulation.grid.training import MIN_RUNS
from emulation.keywords import Keyword

LEAST_WET_RUNS = 3
FOLDS = 5
RELIABILITY_EDGES = np.array([0, 0.001, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
_POINTS_AT_ONCE = 50_000


def _scored_cells(ensemble: Ensemble) -> Array:
    cells = np.flatnonzero(ensemble.wet_runs >= LEAST_WET_RUNS)
    if not len(cells):
        raise InputError(f"No cell is wet in {LEAST_WET_RUNS} runs, so there is nothing to score.")
    return cells


@dataclass(frozen=True, eq=False)
class _Fold:
    """One emulator's predictions of the runs that it did not see, (runs, cells)."""

    prediction: Prediction
    truth: Array

    @classmethod
    def of(cls, emulator: Emulator, runs: Ensemble, cells: Array, compute: Compute) -> _Fold:
        def latent(prediction: Prediction) -> list[Array]:
            return [prediction.latent.loc, prediction.latent.scale]

        values = runs.design.in_units_of(emulator.ensemble.design)
        found = evaluate(emulator, values, latent, 2, compute)
        mean, sd = found.reshape(2, len(runs), -1)[..., cells]
        prediction = Prediction(emulator.response.part(emulator.position[cells]), Normal(mean, sd))
        # The same values for every method, though some can fit a cell from fewer wet runs.
        scored = emulator.ensemble.wet_runs.flat[cells] >= LEAST_WET_RUNS
        return cls(prediction, np.where(scored & np.isfinite(mean), runs.at(cells).T, np.nan))

    def batches(self) -> Iterator[tuple[slice, Prediction, Array]]:
        """Some cells at a time, in double precision. The truth is NaN where either is missing."""
        step = max(_POINTS_AT_ONCE // len(self.truth), 1)
        latent = self.prediction.latent
        for start in range(0, self.truth.shape[1], step):
            cells = slice(start, start + step)
            some = Normal(latent.loc[:, cells].astype(float), latent.scale[:, cells].astype(float))
            yield (
                cells,
                Prediction(self.prediction.response.part(cells), some),
                self.truth[:, cells],
            )


@dataclass(frozen=True, eq=False)
class Validation:
    """A method's predictions of held-out runs, at the cells wet in three or more fitted runs."""

    ensemble: Ensemble
    method: Method
    cells: Array
    folds: list[_Fold]
    description: str

    @classmethod
    def on_test_runs(
        cls, fit: Fit, runs: Ensemble, method: str, compute: Compute | None = None
    ) -> Validation:
        """Predict other runs on the same grid."""
        ensemble = fit.ensemble
        fit = fit.using(compute or fit.compute)
        if not ensemble.grid.matches(runs.grid):
            raise InputError(
                "The test runs are on another grid than the fit. "
                f"Import them with {Keyword('like')}."
            )
        if runs.quantity != ensemble.quantity:
            raise InputError(
                f"The test runs hold {runs.quantity.heading}, "
                f"but the fit {ensemble.quantity.heading}."
            )
        check_nodata(runs)
        values = runs.design.in_units_of(ensemble.design)
        unit = ensemble.design.to_unit(values)
        fitted = {tuple(row) for row in ensemble.design.unit.round(9)}
        description = f"{len(runs)} test runs"
        if seen := sum(tuple(row) in fitted for row in unit.round(9)):
            description += f", of which {seen} were fitted on, which flatters every score"
        if clamped := ensemble.unsupported(values).sum():
            description += (
                f"; {clamped} lie outside the design and are predicted as the nearest run"
            )
        emulator = fit.emulator(method)
        cells = _scored_cells(ensemble)
        fold = _Fold.of(emulator, runs, cells, fit.compute)
        return cls(ensemble, emulator.method, cells, [fold], description)

    @classmethod
    def by_folds(
        cls, fit: Fit, folds: int, method: str, compute: Compute | None = None
    ) -> Validation:
        """Refit without each fold in turn, and predict it."""
        ensemble = fit.ensemble
        chosen = emulator_method(method)
        runs = len(ensemble)
        most = min(len(ensemble), 50)
        if not 2 <= folds <= most or runs - np.ceil(runs / folds) < MIN_RUNS:
            raise InputError(
                f"Expected from 2 to {most} folds that leave {MIN_RUNS} runs to fit; got {folds}."
            )
        # At random: every k-th point of a Sobol design would be one slab of the inputs.
        fold = np.random.default_rng(0).permutation(runs) % folds
        cells = _scored_cells(ensemble)
        held = []
        for k in range(folds):
            each = (compute or fit.compute).labelled(f"Fold {k + 1} of {folds}: ")
            kept = ensemble.select(fold != k).confirming(PAIRING, NODATA)  # The whole has passed.
            emulator = Fit.train(kept, [method], each).emulator(method)
            held.append(_Fold.of(emulator, ensemble.select(fold == k), cells, each))
        return cls(ensemble, chosen, cells, held, f"{folds}-fold cross-validation of {runs} runs")

    def _batches(self) -> Iterator[tuple[slice, Prediction, Array]]:
        for fold in self.folds:
            yield from fold.batches()

    def _valued(self, truth: Array) -> Array:
        """NaN where there is no value to miss: "never" is not a time."""
        return (
            np.where(truth == 0, np.nan, truth) if self.ensemble.quantity.less_is_worse else truth
        )

    def _threshold(self, h_crit: float | None) -> float:
        threshold = self.ensemble.usual_threshold if h_crit is None else h_crit
        self.ensemble.check_threshold(threshold)
        return threshold

    def table(self, h_crit: float | None = None) -> pd.DataFrame:
        """The scores of `emulation.score`, over all, dry and wet test values."""
        threshold = self._threshold(h_crit)
        sums = []
        for _, prediction, truth in self._batches():
            worse = self.ensemble.quantity.is_worse(truth, threshold)
            points = scores.errors(prediction.value, self._valued(truth))
            points |= scores.chances(prediction.p_zero(), prediction.p_worse(threshold), worse)
            sums.append(scores.totals(points, truth == 0, truth > 0))
        return scores.averages(sum(sums[1:], sums[0]))

    def zero_histogram(self, bins: int = 20) -> pd.DataFrame:
        """The share of dry, and of all, test values in each bin of predicted P(zero)."""
        edges = np.linspace(0, 1, bins + 1)
        counts = np.zeros((2, bins))
        for _, prediction, truth in self._batches():
            p = prediction.p_zero()
            counts += [np.histogram(p[mask], edges)[0] for mask in (truth == 0, truth >= 0)]
        dry, every = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "dry": dry, "all": every})

    def _chances(self, h_crit: float | None) -> Iterator[tuple[Array, Array, Array]]:
        """In batches of known values: the chance of passing h_crit, whether it did, and if wet."""
        threshold = self._threshold(h_crit)
        for _, prediction, truth in self._batches():
            known = truth >= 0
            worse = self.ensemble.quantity.is_worse(truth[known], threshold)
            yield prediction.p_worse(threshold)[known], worse, truth[known] > 0

    def brier(self, h_crit: float | None = None) -> pd.Series:
        """The one column of `table` that depends on h_crit, far sooner than the whole."""
        sums = np.zeros((2, 2))
        for p, worse, wet in self._chances(h_crit):
            sums += [np.bincount(wet, weights, 2) for weights in (scores.brier(p, worse), None)]
        total, count = np.column_stack([sums.sum(axis=1), sums])
        return pd.Series(total / np.where(count, count, np.nan), ["all", "dry", "wet"])

    def reliability(self, h_crit: float | None = None) -> pd.DataFrame:
        """By bin of the predicted chance of passing h_crit: its mean, and the observed share."""
        sums = np.zeros((3, len(RELIABILITY_EDGES) - 1))
        for p, worse, _ in self._chances(h_crit):
            bins = np.digitize(p, RELIABILITY_EDGES[1:-1])
            sums += [np.bincount(bins, weights, sums.shape[1]) for weights in (None, p, worse)]
        count, predicted, observed = sums[:, sums[0] > 0]
        return pd.DataFrame(
            {"points": count, "predicted": predicted / count, "observed": observed / count}
        )

    def error_map(self) -> xr.Dataset:
        """`rmspe(y, x)` and its `status`."""
        total, count = np.zeros((2, len(self.cells)))
        for cells, prediction, truth in self._batches():
            squares = (prediction.value.mean() - self._valued(truth)) ** 2
            total[cells] += np.nansum(squares, axis=0)
            count[cells] += np.isfinite(squares).sum(axis=0)
        error = np.full(self.ensemble.grid.shape, np.nan, np.float32)
        error.flat[self.cells] = np.sqrt(total / np.where(count, count, np.nan))
        attrs = {"units": self.ensemble.quantity.unit, "long_name": "root mean square error"}
        variables = {
            "rmspe": (("y", "x"), error, attrs),
            "status": (("y", "x"), status_of(self.ensemble, np.isfinite(error)), STATUS_ATTRS),
        }
        return self.ensemble.grid.dataset(variables, {"method": self.method.name})


def wet_value_histogram(ensemble: Ensemble, bins: int = 40) -> pd.DataFrame:
    """The share of the values that are not zero in each bin of log(1 + value)."""
    edges = np.linspace(0, np.log1p(np.nanmax(ensemble.output), dtype=float) * 1.0001, bins + 1)
    counts = sum(np.histogram(np.log1p(run[run > 0]), edges)[0] for run in ensemble.output)
    return pd.DataFrame({"from": edges[:-1], "to": edges[1:], "share": counts / np.sum(counts)})


def bundled_test_runs(ensemble: Ensemble) -> Ensemble | None:
    """Those of a demonstration, if these are its runs, in whatever file."""
    for name in bundled.NAMES:
        if ensemble.digest == Ensemble.open(bundled.ensemble(name)).digest:
            return Ensemble.open(bundled.test_runs(name))
    return None
