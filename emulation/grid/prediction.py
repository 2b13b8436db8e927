"""Predicting whole runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from emulation import files
from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.latent import Normal
from emulation.grid.cells import SURELY_DRY
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Part
from emulation.grid.response import Prediction
from emulation.grid.status import STATUS_ATTRS
from emulation.grid.tasks import Compute

MAX_VALUES = 1_500_000_000
_RUNS_AT_ONCE = 128
_UNSUPPORTED = {"long_name": "no run is near, so predicted as the nearest simulated flow"}

Summary = Callable[[Prediction], Sequence[Array]]


def evaluate(
    emulator: Emulator, values: Mapping[str, Array], summary: Summary, count: int, compute: Compute
) -> Array:
    """`count` summaries of each run's prediction: (count, runs, y, x), and NaN where unfitted.

    One that no run is near is predicted as the nearest simulated flow, as in a hazard map.
    """
    points = emulator.points(values)
    shape = emulator.ensemble.grid.shape
    size = len(emulator.position)
    if not 0 < count * len(points) * size <= MAX_VALUES:
        most = MAX_VALUES // (count * size)
        raise InputError(
            f"Got {len(points):,} runs to predict; expected from 1 to the limit of {most:,}."
        )
    result = np.empty((count, len(points), size), np.float32)

    def fill(part: Part) -> None:
        response = emulator.response.part(part.positions)
        for start in range(0, len(points), _RUNS_AT_ONCE):
            runs = slice(start, start + _RUNS_AT_ONCE)
            found = summary(Prediction(response, part.cells.latent(points[runs])))
            for plane, each in zip(result, found, strict=True):
                plane[runs, part.positions] = each

    def arrange(plane: Array) -> None:
        """From the emulator's order to the grid's: far sooner than placing each part there."""
        fitted = np.full(len(emulator) + 1, np.nan, np.float32)
        for run in plane:
            fitted[:-1] = run[: len(emulator)]
            fitted.take(emulator.position, out=run, mode="wrap")

    compute.map(fill, emulator.parts, f"Predicting with {emulator.method.name}")
    compute.map(arrange, list(result))
    return result.reshape(count, len(points), *shape)


def _reported(thresholds: Sequence[float], prediction: Prediction) -> list[Array]:
    value = prediction.value
    chances = [prediction.p_zero(), *map(prediction.p_worse, thresholds)]
    return [value.mean(), *value.interval(0.95), *chances]


def _reported_unless_dry(thresholds: Sequence[float], prediction: Prediction) -> list[Array]:
    """Most pairs of run and cell are surely dry, and need no arithmetic."""
    latent = prediction.latent
    wet = np.flatnonzero(latent.loc > -SURELY_DRY * latent.scale)
    some = Normal(latent.loc.take(wet), latent.scale.take(wet))
    found = _reported(thresholds, replace(prediction, latent=some))
    if_dry = [0, 0, 0, 1, *[0] * len(thresholds)]
    planes = [np.full(latent.loc.shape, each, np.float32) for each in if_dry]
    for plane, each in zip(planes, found, strict=True):
        plane.ravel()[wet] = each
    return planes


def predict(
    emulator: Emulator, values: Mapping[str, Array], h_crit: Sequence[float], compute: Compute
) -> xr.Dataset:
    """What `Fit.predict` returns."""
    ensemble = emulator.ensemble
    dims = ("run", "y", "x")
    quantity = ensemble.quantity
    design = ensemble.design
    for threshold in h_crit:
        ensemble.check_threshold(threshold)
    # A time of arrival is given that the flow arrives, however unlikely that is.
    reported = _reported if quantity.less_is_worse else _reported_unless_dry
    result = evaluate(emulator, values, partial(reported, h_crit), 4 + len(h_crit), compute)
    noun = f"{quantity.noun}, if the flow arrives" if quantity.less_is_worse else quantity.noun
    worse = f"probability of {quantity.worse_than('h_crit')}"
    unit = {"units": quantity.unit}
    variables = {
        "mean": (dims, result[0], {**unit, "long_name": f"mean {noun}"}),
        "lower": (dims, result[1], {**unit, "long_name": f"2.5% quantile of {noun}"}),
        "upper": (dims, result[2], {**unit, "long_name": f"97.5% quantile of {noun}"}),
        "p_zero": (dims, result[3], {"units": "1", "long_name": "probability of no flow"}),
        "p_exceed": (("h_crit", *dims), result[4:], {"units": "1", "long_name": worse}),
        "status": (dims[1:], emulator.status, STATUS_ATTRS),
        "outside_design": ("run", ensemble.unsupported(values), _UNSUPPORTED),
    }
    for name in design.inputs:
        variables[f"input_{name}" if name in variables else name] = ("run", values[name], {})
    attrs = {**files.stamp("prediction"), **ensemble.about, "method": emulator.method.name}
    data = ensemble.grid.dataset(variables, attrs)
    return data.assign_coords(h_crit=("h_crit", np.array(h_crit, float), unit))
