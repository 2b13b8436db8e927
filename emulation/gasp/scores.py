"""Scores of a prediction against the truth."""

from typing import Protocol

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
_SCORES = ("rmspe", "coverage", "interval_length", "p_zero", "brier", "crps")


class Distribution(Protocol):
    """As much of a `Predictive` as the scores of a value need."""

    def mean(self) -> Array: ...
    def ppf(self, p: ArrayLike) -> Array: ...
    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]: ...


def crps(prediction: Distribution, truth: ArrayLike) -> Array:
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


def errors(prediction: Distribution, truth: Array) -> dict[str, Array]:
    """What the scores of a value average. Each is NaN where the truth is."""
    lower, upper = prediction.interval(0.95)
    known = 0 * truth  # Zero, or NaN.
    return {
        "rmspe": (prediction.mean() - truth) ** 2,
        "coverage": known + ((truth >= lower - _TOLERANCE) & (truth <= upper + _TOLERANCE)),
        "interval_length": known + upper - lower,
        "crps": crps(prediction, truth),
    }


def brier(p_exceed: Array, exceeds: Array) -> Array:
    """What the Brier score averages."""
    return (p_exceed - exceeds) ** 2


def chances(p_zero: Array, p_exceed: Array, exceeds: Array) -> dict[str, Array]:
    """What the scores of a probability average."""
    return {"p_zero": p_zero, "brier": brier(p_exceed, exceeds)}


def totals(points: dict[str, Array], dry: Array, wet: Array) -> pd.DataFrame:
    """Each score's sum and count over all, dry and wet points. Batches' tables can be added."""
    masks = {"all": dry | wet, "dry": dry, "wet": wet}
    columns = {}
    for score_name in _SCORES:
        values = points[score_name]
        counted = [mask & ~np.isnan(values) for mask in masks.values()]
        columns["sum", score_name] = [values[mask].sum() for mask in counted]
        columns["count", score_name] = [mask.sum() for mask in counted]
    return pd.DataFrame(columns, list(masks), dtype=float)


def averages(sums: pd.DataFrame) -> pd.DataFrame:
    """The table of scores, from `totals`."""
    table = sums["sum"] / sums["count"]
    table.insert(0, "points", sums["count", "brier"].astype(int))
    return table.assign(rmspe=np.sqrt(table["rmspe"]))


def score(
    prediction: Predictive, truth: ArrayLike, h_crit: float = 1.0, zero: float = 0.0
) -> pd.DataFrame:
    """Rows "all", "dry" (truth ≤ `zero`) and "wet", and a column for each score.

    These are `rmspe`, the `coverage` and `interval_length` of the central 95% interval, mean
    `p_zero`, the `brier` score of exceeding `h_crit`, and `crps`.
    """
    values = finite(truth, "truth")
    shape = np.shape(prediction.cdf(zero))
    if values.shape != shape:
        raise InputError(f"The prediction has shape {shape}, but the truth {values.shape}.")
    points = errors(prediction, values)
    points |= chances(prediction.cdf(zero), prediction.sf(h_crit), values > h_crit)
    return averages(totals(points, values <= zero, values > zero))
