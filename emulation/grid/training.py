"""Fitting one method to every cell: choose the options, then the classes' kernels, then run EP."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from emulation import cache
from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp.evidence import Prior
from emulation.gasp.metric import MetricFamily, MetricKernel
from emulation.gasp.sites import wet_scale
from emulation.grid import checkpoints, tuning
from emulation.grid.cells import Cells, Sample
from emulation.grid.checkpoints import Arrays, Stages
from emulation.grid.classes import classify, evenly
from emulation.grid.emulator import Emulator, stretches
from emulation.grid.kriging import ClassKernel
from emulation.grid.methods import Method
from emulation.grid.samples import Sampler
from emulation.grid.tasks import Compute, Task, one_blas_thread

MIN_RUNS = 5
# Part of every cache key: change it whenever the same runs would give another fit.
SETTINGS = "3"
_PILOT_CELLS = 96
_CLASS_CELLS = 20
_CELLS_A_TASK = 512
# Options are scored at any flow, and at these quantiles of the wet values.
_THRESHOLDS = np.linspace(0.02, 0.98, 13)
_CLEARLY = 0.97  # Another option replaces the first only if its score is under this share.


def fit_key(ensemble: Ensemble, method: Method, origin: str = "") -> str:
    """Names a fit in the cache. `origin` is whatever else it was made from."""
    return cache.digest(ensemble.digest, method.name, SETTINGS, origin)


def check_fittable(ensemble: Ensemble) -> None:
    """Refuse runs from which nothing can be learned."""
    if len(ensemble) < MIN_RUNS:
        raise InputError(f"A fit needs at least {MIN_RUNS} runs; the ensemble has {len(ensemble)}.")
    if not ensemble.design.inputs:
        raise InputError("Every run has the same inputs; a fit needs one that varies.")


def _chosen(sampler: Sampler, among: Array, others: int, offset: int = 0) -> tuple[Array, int]:
    """Cells to fit a kernel to, favouring the often wet; then `others`; and how many come first."""
    wet_runs = sampler.ensemble.wet_runs.flat[sampler.cells[among]]
    drawn = evenly(wet_runs, tuning.FOLDS * tuning.KERNEL_CELLS)[
        offset % tuning.FOLDS :: tuning.FOLDS
    ]
    leading = np.unique(drawn)
    rest = np.unique(evenly(np.ones(len(among)), others))
    return among[np.append(leading, np.setdiff1d(rest, leading))], len(leading)


def _usual_size(sampler: Sampler, warp: str) -> float:
    """The wet values' root mean square at a middling cell: the unit in which priors are set."""
    positions = np.unique(evenly(np.ones(len(sampler.cells)), 500))
    return float(np.median([wet_scale(row) for row in sampler.latent(warp, positions)]))


@dataclass(frozen=True, eq=False)
class _Setup:
    """One way to set up the model."""

    warp: str
    unit: float
    prior: Prior


def _options(sampler: Sampler, family: MetricFamily) -> list[_Setup]:
    options = []
    method = sampler.method
    positions = np.unique(evenly(np.ones(len(sampler.cells)), 500))
    for warp in method.warps:
        amplitude = None
        if method.tuned:
            amplitude = tuning.guess_amplitude(family, sampler.x, sampler.latent(warp, positions))
        for flexible in True, False:
            prior = family.prior(flexible=flexible, amplitude=amplitude)
            options.append(_Setup(warp, _usual_size(sampler, warp), prior))
    return options


def _best_option(sampler: Sampler, family: MetricFamily, stages: Stages) -> tuple[_Setup, Array]:
    """The one whose pooled kernel predicts held-out runs best, and that kernel."""
    options = _options(sampler, family)
    thresholds = np.append(0, sampler.ensemble.wet_quantile(_THRESHOLDS))[:, None]

    def prepare(key: int) -> Task:
        option = options[key // tuning.FOLDS]
        fold = key % tuning.FOLDS
        positions, leading = _chosen(sampler, np.arange(len(sampler.cells)), _PILOT_CELLS, fold)
        sample = sampler.sample(option.warp, option.unit, positions)
        levels = sampler.response(option.warp, positions).level(thresholds + 0 * positions)
        return partial(tuning.Rehearsal(family, option.prior, sample, leading).pooled, fold, levels)

    results = stages.run("options", 0.2, len(options) * tuning.FOLDS, prepare)
    briers = np.reshape([result["brier"] for result in results], (len(options), -1))
    thetas = np.reshape([result["theta"] for result in results], (*briers.shape, -1))
    scores = briers.sum(axis=1)
    best = int(np.argmin(scores)) if scores.min() < _CLEARLY * scores[0] else 0
    return options[best], thetas[best].mean(axis=0)


def _fit_cells(kernel: ClassKernel, sample: Sample) -> Arrays:
    cells = Cells.fit(kernel, sample)
    return {"mean": cells.mean, "spread": cells.spread, "sd": cells.sd}


def condition(
    sampler: Sampler,
    warp: str,
    unit: float | None,
    classes: Sequence[Array],
    kernels: Sequence[ClassKernel],
    stages: Stages,
    share: float,
    calibration: float = 1.0,
) -> Emulator:
    """Run EP at every cell, given its class's kernel. A cell whose arithmetic fails is left out."""
    positions = np.concatenate(classes)
    kernel_index = np.repeat(np.arange(len(classes), dtype=np.int32), list(map(len, classes)))
    tasks = stretches(kernel_index, _CELLS_A_TASK)
    shape = len(positions), len(sampler.x)
    found: Arrays = {name: np.empty(shape, np.float32) for name in ("mean", "spread")}
    found["sd"] = np.empty(len(positions), np.float32)

    def prepare(key: int) -> Task:
        rows = tasks[key]
        sample = sampler.sample(warp, unit, positions[rows])
        return partial(_fit_cells, kernels[kernel_index[rows.start]], sample)

    def receive(key: int, result: Arrays) -> None:
        for name, array in result.items():
            found[name][tasks[key]] = array

    stages.stream("cells", share, len(tasks), prepare, receive)
    held = np.isfinite(found["sd"])
    if not held.any():
        raise InputError(f"The arithmetic of {sampler.method.name} failed at every cell.")
    kept = slice(None) if held.all() else held  # A slice makes no copy.
    return Emulator(
        sampler.ensemble,
        sampler.method,
        tuple(sampler.inputs),
        sampler.x,
        sampler.response(warp, positions[kept]),
        tuple(kernels),
        calibration,
        cell=sampler.cells[positions[kept]].astype(np.int32),
        kernel_index=kernel_index[kept],
        mean=found["mean"][kept],
        spread=found["spread"][kept],
        sd=np.float32(calibration) * found["sd"][kept],
    )


def train(ensemble: Ensemble, method: Method, compute: Compute) -> Emulator:
    """Fit every cell that enough runs reach, resuming from any finished tasks."""
    check_fittable(ensemble)
    cells = np.flatnonzero(ensemble.wet_runs >= method.least_wet_runs)
    if not len(cells):
        raise InputError(
            f"No cell is wet in {method.least_wet_runs} or more runs: "
            f"{method.name} has nothing to fit."
        )
    key = fit_key(ensemble, method)
    with checkpoints.resuming(key, method.name, compute) as stages, one_blas_thread():
        sampler = Sampler(ensemble, method, ensemble.by_influence, cells, compute.threads)
        family = MetricFamily(sampler.periodic)
        option, pooled = _best_option(sampler, family, stages)
        amplitude = MetricKernel(family.periodic, pooled).place(sampler.x).amplitude
        classes = classify(sampler, option.warp, amplitude)
        chosen = [_chosen(sampler, members, _CLASS_CELLS, 1) for members in classes]

        def prepare(index: int) -> Task:
            positions, leading = chosen[index]
            sample = sampler.sample(option.warp, option.unit, positions)
            rehearsal = tuning.Rehearsal(family, option.prior, sample, leading)
            return partial(rehearsal.of_class, pooled, index, method.tuned)

        results = stages.run("kernels", 0.4, len(classes), prepare)
        kernels = [MetricKernel(family.periodic, result["theta"]) for result in results]
        weights = [len(a) / len(b) for a, (b, _) in zip(classes, chosen, strict=True)]
        calibration = tuning.calibration([result["widening"] for result in results], weights)
        return condition(
            sampler, option.warp, option.unit, classes, kernels, stages, 0.4, calibration
        )
