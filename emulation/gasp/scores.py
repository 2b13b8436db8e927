"""Scores of a prediction against the truth."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.distributions import Predictive
from emulation.gasp.estimator import finite

# Without it, a run that an emulator interpolates could miss its own interval by rounding.
_TOLERANCE = 1e-7


def crps(prediction: Predictive, truth: ArrayLike) -> Array:
    """The continuous ranked probability score at each point, good to about 1%.

    It is twice the mean quantile loss, which serves every distribution alike.
    """
    z = np.linspace(-4.5, 4.5, 61)
    weights = np.exp(-z * z / 2)
    total = np.zeros(np.shape(truth))
    for p, weight in zip(ndtr(z), 2 * weights / weights.sum(), strict=True):
        error = truth - prediction.ppf(p)
        total += weight * error * (p - (error < 0))
    return total


def pointwise(prediction: Predictive, truth: Array, h_crit: float, zero: float) -> dict[str, Array]:
    """What each score averages."""
    lower, upper = prediction.interval(0.95)
    exceeds = truth > np.asarray(h_crit, truth.dtype)
    return {
        "rmspe": (prediction.mean() - truth) ** 2,
        "coverage": (truth >= lower - _TOLERANCE) & (truth <= upper + _TOLERANCE),
        "interval_length": upper - lower,
        "p_zero": prediction.cdf(zero),
        "brier": (prediction.sf(h_crit) - exceeds) ** 2,
        "crps": crps(prediction, truth),
    }


def totals(points: dict[str, Array], dry: Array, wet: Array) -> pd.DataFrame:
    """Sums over all, dry and wet points. Tables of separate batches can be added."""
    rows = {
        name: {"points": mask.sum(), **{key: value[mask].sum() for key, value in points.items()}}
        for name, mask in {"all": dry | wet, "dry": dry, "wet": wet}.items()
    }
    return pd.DataFrame(rows, dtype=float).T


def averages(sums: pd.DataFrame) -> pd.DataFrame:
    table = sums.div(sums["points"], axis=0)
    return table.assign(points=sums["points"].astype(int), rmspe=np.sqrt(table["rmspe"]))


def score(
    prediction: Predictive, truth: ArrayLike, h_crit: float = 1.0, zero: float = 0.0
) -> pd.DataFrame:
    """Rows "all", "dry" (truth ≤ `zero`) and "wet", and a column for each score.

    These are `rmspe`, the `coverage` and `interval_length` of the central 95% interval, mean
    `p_zero`, the `brier` score of exceeding `h_crit`, and `crps`.
    """
    values, shape = finite(truth, "truth"), np.shape(prediction.cdf(zero))
    if values.shape != shape:
        raise InputError(f"The prediction has shape {shape}, but the truth {values.shape}.")
    points = pointwise(prediction, values, h_crit, zero)
    return averages(totals(points, values <= zero, values > zero))
