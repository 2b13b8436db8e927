"""Predicting whole runs."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import xarray as xr

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.inputs import VOLUME, outside
from emulation.errors import InputError
from emulation.gasp.distributions import Predictive
from emulation.grid.blocks import CellFits, Patch
from emulation.grid.emulator import Emulator
from emulation.grid.methods import EMULATORS, STATUS_ATTRS
from emulation.grid.tasks import Compute, Task

MAX_VALUES = 1_500_000_000
_CELLS_A_TASK = 256
_RUNS_AT_ONCE = 2048

Summary = Callable[[Predictive], Sequence[Array]]


def _summarise(patch: Patch, fits: CellFits, unit: Array, volume: Array, summary: Summary) -> Array:
    parts = []
    for start in range(0, len(unit), _RUNS_AT_ONCE):
        runs = slice(start, start + _RUNS_AT_ONCE)
        mean, variance = patch.latent(fits, unit[runs].T)
        heights = EMULATORS[patch.method].heights(mean, np.sqrt(variance), volume[runs])
        parts.append(np.array(summary(heights), np.float32))
    return np.concatenate(parts, axis=-1)


def evaluate(
    emulator: Emulator, values: Mapping[str, Array], summary: Summary, count: int, compute: Compute
) -> Array:
    """`count` summaries of each run's predicted height: (count, runs, y, x), NaN where unfitted.

    A run outside the design is predicted at the design's edge, as in a hazard map.
    """
    design, (rows, columns) = emulator.ensemble.design, emulator.ensemble.grid.shape
    unit = np.clip(design.to_unit(values), 0, 1)
    volume = design.inputs[VOLUME].from_unit(unit[:, 0])
    if not 0 < count * len(unit) * rows * columns <= MAX_VALUES:
        most = MAX_VALUES // (count * rows * columns)
        raise InputError(
            f"Got {len(unit):,} runs to predict; expected from 1 to the limit of {most:,}."
        )
    result = np.full((count, len(unit), rows * columns), np.nan, np.float32)

    def prepare(start: int) -> Task:
        return partial(
            _summarise, *emulator.part(start, start + _CELLS_A_TASK), unit, volume, summary
        )

    def collect(start: int, part: Array) -> None:
        fits = emulator.fits.part(start, start + _CELLS_A_TASK)
        result[..., fits.cell] = np.where(np.isfinite(fits.sd), part.transpose(0, 2, 1), np.nan)

    starts = range(0, len(emulator.fits), _CELLS_A_TASK)
    compute.run(f"Predicting with {emulator.method.name}", starts, prepare, collect)
    return result.reshape(count, len(unit), rows, columns)


def _reported(h_crit: Sequence[float], heights: Predictive) -> list[Array]:
    return [heights.mean(), *heights.interval(0.95), heights.cdf(0.0), *map(heights.sf, h_crit)]


def predict(
    emulator: Emulator, values: Mapping[str, Array], h_crit: Sequence[float], compute: Compute
) -> xr.Dataset:
    if not all(0 <= height < np.inf for height in h_crit):
        raise InputError(f"h_crit must be a height of 0 m or more; got {list(h_crit)}.")
    ensemble, dims = emulator.ensemble, ("run", "y", "x")
    result = evaluate(emulator, values, partial(_reported, h_crit), 4 + len(h_crit), compute)
    clamped = outside(ensemble.design.to_unit(values)).any(axis=1)
    variables = {
        "mean": (dims, result[0], {"units": "m", "long_name": "mean flow height"}),
        "lower": (dims, result[1], {"units": "m", "long_name": "2.5% quantile of flow height"}),
        "upper": (dims, result[2], {"units": "m", "long_name": "97.5% quantile of flow height"}),
        "p_zero": (dims, result[3], {"units": "1", "long_name": "probability of no flow"}),
        "p_exceed": (("h_crit", *dims), result[4:], {"units": "1", "long_name": "P(h > h_crit)"}),
        "status": (dims[1:], emulator.status, STATUS_ATTRS),
        "outside_design": ("run", clamped, {"long_name": "predicted at the design's edge"}),
        **{name: ("run", values[name]) for name in ensemble.design.inputs},
    }
    attrs = {**files.stamp("prediction"), **ensemble.about, "method": emulator.method.name}
    data = ensemble.grid.dataset(variables, attrs)
    return data.assign_coords(h_crit=("h_crit", np.array(h_crit, float), {"units": "m"}))
