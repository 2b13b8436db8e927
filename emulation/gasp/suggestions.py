"""The remedy of Kyzyurova (2019) for a positive simulator: more runs, not logarithms."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.gasp.estimator import Estimator


def suggest_points(
    emulator: Estimator, candidates: ArrayLike, count: int = 5, lower: float = 0.0
) -> Array:
    """Up to `count` of the candidates (points, inputs) whose latent 2.5% quantile is below `lower`.

    The worst comes first. Each later one allows for the uncertainty that the earlier ones will
    remove, so that they do not bunch. The result is empty if no quantile is below `lower`.
    """
    fit = emulator.posterior
    points = emulator.points(candidates)
    mean, variance = fit.predict(points)
    chosen: list[int] = []
    explained = np.empty((0, len(points)))
    while len(chosen) < count:
        quantile = mean + ndtri(0.025) * np.sqrt(np.maximum(variance, 0))
        quantile[variance <= 1e-12 * fit.variance] = quantile[chosen] = np.inf
        worst = int(np.argmin(quantile))
        if quantile[worst] >= lower:
            break
        chosen.append(worst)
        row = fit.covariance(points[[worst]], points)[0] - explained[:, worst] @ explained
        row /= np.sqrt(variance[worst])
        # Suppose that the run returns the predicted mean, or the bound if that is higher.
        mean = mean + row * max(lower - mean[worst], 0) / np.sqrt(variance[worst])
        variance = variance - row**2
        explained = np.vstack([explained, row])
    return points[chosen]
