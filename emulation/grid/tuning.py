"""The kernels of a grid's classes, and the cross-validation that chooses and calibrates them.

Each function here is a task: fixed by its arguments, and giving arrays that can be checkpointed.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.gasp import ep
from emulation.gasp.evidence import Prior, maximise
from emulation.gasp.metric import MetricFamily, MetricKernel
from emulation.grid.cells import MARGIN, Cells, Sample

FOLDS = 3
KERNEL_CELLS = 12
COVERAGE = 0.95
# Neighbouring cells repeat each other: so many count as this share of as many independent ones.
_WEIGHT = 0.6
# A class's prior is this much narrower than the pooled kernel's, which keeps seams from showing.
_NARROWING = 0.4
_HELD_OUT = 0.2
_MOST_RUNS = 600  # More runs than this tell a kernel little more, at a cubic cost.
_LEAST_WET_VALUES = 50
_MOST_WIDENING = 3.0


def guess_amplitude(family: MetricFamily, x: Array, y: Array) -> Array:
    """Half the slope of log y on the inputs, within cells: errors grow more slowly than values."""
    cell, run = np.nonzero(y > 0)
    table = np.column_stack([family.plain(x)[run], np.log(y[cell, run])])
    counts = np.bincount(cell)[cell]
    table -= np.column_stack([np.bincount(cell, column)[cell] / counts for column in table.T])
    u, log_y = table[:, :-1], table[:, -1]
    return 0.5 * np.linalg.solve(u.T @ u + 0.1 * np.eye(u.shape[1]), u.T @ log_y)


def _shuffled(runs: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(runs)


@dataclass(frozen=True, eq=False)
class Rehearsal:
    """The `leading` cells of `sample` fit a kernel, and all of them try it out."""

    family: MetricFamily
    prior: Prior
    sample: Sample
    leading: int

    def _kernel(self, runs: Array, start: Array, steps: int) -> Array:
        few = self.sample.select(slice(self.leading), np.sort(runs[:_MOST_RUNS]))
        few = few.select(few.reached())
        if not len(few.y):
            return start
        try:
            return maximise(
                self.family, self.prior, few.x, few.y, few.role, start,
                steps=steps, margin=MARGIN, weight=_WEIGHT,
            )[0]  # fmt: skip
        except LinAlgError:
            return start

    def _without(self, held: Array, kept: Array, theta: Array) -> tuple[Cells, Sample]:
        """The cells fitted to the `kept` runs, and their `held` ones."""
        sample = self.sample.select(self.sample.reached(kept))
        kernel = MetricKernel(self.family.periodic, theta)
        return Cells.fit(kernel, sample.select(runs=np.sort(kept))), sample.select(runs=held)

    def pooled(self, fold: int, levels: Array) -> dict[str, Array]:
        """A kernel for all cells, fitted without one fold; and its Brier score there.

        `levels` (thresholds, cells) are the same outputs whatever the warp, so warps can be ranked.
        """
        folds = np.array_split(_shuffled(len(self.sample.x), 0)[: 3 * _MOST_RUNS // 2], FOLDS)
        held = folds.pop(fold)
        kept = np.concatenate(folds)
        theta = self._kernel(kept, self.prior.centre, steps=12)
        scored = self.sample.reached(kept)
        cells, truth = self._without(held, kept, theta)
        bar = levels[:, None, scored]
        errors = (cells.latent(truth.x).sf(bar) - (bar < (truth.unit * truth.y).T)) ** 2
        return {"theta": theta, "brier": np.nansum(errors * (truth.role.T != ep.MISSING))}

    def of_class(self, pooled: Array, seed: int, calibrate: bool) -> dict[str, Array]:
        """A class's kernel; and the `widening` of σ that would cover each held-out wet value."""
        narrow = replace(self, prior=self.prior.around(pooled, _NARROWING))
        runs = _shuffled(len(self.sample.x), seed)
        if not calibrate:
            return {"theta": narrow._kernel(runs, pooled, steps=8), "widening": np.empty(0)}
        held, kept = np.split(runs, [max(round(_HELD_OUT * len(runs)), 1)])
        theta = narrow._kernel(kept, pooled, steps=6)
        cells, truth = self._without(held, kept, theta)
        terms = cells.terms(truth.x)
        residual = (truth.unit * truth.y).T / terms.amplitude[:, None] - terms.mean
        wanted = np.maximum((residual / ndtri((1 + COVERAGE) / 2)) ** 2 - terms.borrowed**2, 0)
        widening = np.sqrt(wanted / terms.unexplained[:, None]) / cells.sd
        return {
            "theta": narrow._kernel(runs, theta, steps=4),
            "widening": widening[(truth.y.T > 0) & np.isfinite(widening)],
        }


def calibration(widenings: list[Array], weights: list[float]) -> float:
    """The factor on σ at which `COVERAGE` of the held-out wet values lie within their intervals.

    It never narrows them: cross-validation can be lucky, and a narrow interval looks too safe.
    """
    values = np.concatenate(widenings)
    if len(values) < _LEAST_WET_VALUES:
        return 1.0
    each = np.repeat(weights, [len(part) for part in widenings])
    factor = np.quantile(values, COVERAGE, method="inverted_cdf", weights=each)
    return float(np.clip(factor, 1, _MOST_WIDENING))
