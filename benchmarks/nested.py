"""A slow nested Monte Carlo of an uncertain scenario, apart from Ghaut's own sums."""

from collections.abc import Callable

import numpy as np
from scipy import stats
from scipy.special import ndtr

from emulation import Fit, Scenario
from emulation.grid.prediction import evaluate
from emulation.grid.response import Prediction

SHAPE, RATE = (0.5, 0.64, 0.8), (2.0, 6.0, 18.0)


def elicited(percentiles: tuple[float, float, float], p: np.ndarray) -> np.ndarray:
    """Quantiles of a number whose logarithm is normal on each side of its median."""
    low, median, high = np.log(percentiles)
    score = stats.norm.ppf(p) / stats.norm.ppf(0.95)
    return np.exp(median + score * np.where(score < 0, median - low, high - median))


def doubtful(paper: Scenario) -> Scenario:
    """The paper's scenario within a year, with modest doubt about its rate and its shape."""
    shape, rate = (dict(zip(("p05", "p50", "p95"), each, strict=True)) for each in (SHAPE, RATE))
    volume = dict(paper.volume) | {"shape": shape}
    return paper.replace(volume=volume, time={"years": 1, "flows_per_year": rate})


def _scores(
    fit: Fit, paper: Scenario, cells: np.ndarray, count: int
) -> tuple[np.ndarray, Callable]:
    """(flows, cells): how many sd each is above h_crit. Also their weights, for any shape."""
    u, turn, scatter = stats.qmc.Sobol(3, seed=5).random(count).T
    drawn, least = 0.25, paper.volume.minimum
    volume = least * (1 - u) ** (-1 / drawn)
    largest = fit.ensemble.design.inputs["volume"].high
    friction = paper.friction.ppf(scatter, volume.clip(max=largest))
    parts = []
    for rows in np.array_split(np.arange(count), count // 1024):
        values = {"volume": volume[rows], "direction": 360 * turn[rows]}
        values["basal_friction"] = friction[rows]

        def score(prediction: Prediction) -> list[np.ndarray]:
            return [-prediction.latent.standardise(prediction.response.level(paper.h_crit))]

        found = evaluate(fit.emulator(), values, score, 1, fit.compute)[0]
        parts.append(found.reshape(len(rows), -1)[:, cells])
    return np.vstack(parts), lambda shape: (volume / least) ** (drawn - shape)


def nested(
    fit: Fit, paper: Scenario, cells: np.ndarray, outer: int, inner: int
) -> dict[str, np.ndarray]:
    """The mean and the percentiles of `doubtful` at some flat indices."""
    scores, weights_for = _scores(fit, paper, cells, inner)
    p = stats.qmc.Sobol(3, seed=6).random(outer)
    shifts = stats.norm.ppf(p[:, 2])
    central = ndtr(scores)
    means, chances = [], []
    for shape, rate, shift in zip(
        elicited(SHAPE, p[:, 0]), elicited(RATE, p[:, 1]), shifts, strict=True
    ):
        weights = weights_for(shape)
        weights /= weights.sum()
        means.append(1 - np.exp(-rate * (weights @ central)))
        chances.append(1 - np.exp(-rate * (weights @ ndtr(scores + shift))))
    low, high = np.quantile(chances, [0.05, 0.95], axis=0)
    return {"probability": np.mean(means, axis=0), "low": low, "high": high}
