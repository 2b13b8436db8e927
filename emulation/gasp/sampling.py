"""Draws from a multivariate normal restricted to the negative orthant.

Gibbs sampling along the principal axes of EP's approximation. Along the runs' own axes it would
crawl, as their values are so correlated; and its cost does not grow however far into the tail the
orthant lies.
"""

import math

import numpy as np

from emulation.arrays import Array
from emulation.gasp.lapack import compiled

_BURN_IN = 200
_SWEEPS_A_DRAW = 3


@compiled
def _between(low: float, high: float, rng: np.random.Generator) -> float:
    """A standard normal between two bounds, by rejection from whichever proposal suits them."""
    sign = -1.0 if high < 0 else 1.0
    low, high = (-high, -low) if high < 0 else (low, high)
    peak = max(low, 0.0)
    rate = (peak + math.sqrt(peak * peak + 4)) / 2
    while True:
        if (high - low) * rate < 2:
            z = low + (high - low) * rng.random()
            log_odds = (peak - z) * (peak + z) / 2
        elif low > 0:
            z = low + rng.standard_exponential() / rate
            log_odds = -((z - rate) ** 2) / 2
        else:
            z, log_odds = rng.standard_normal(), 0.0
        if low <= z <= high and -rng.standard_exponential() <= log_odds:
            return sign * z


@compiled
def _gibbs(axes: Array, white: Array, values: Array, draws: int, rng: np.random.Generator) -> Array:
    """`values` is the mean plus white · axes, and both are moved together."""
    n = len(values)
    out = np.empty((draws, n))
    for sweep in range(-_BURN_IN, draws * _SWEEPS_A_DRAW):
        for k in range(n):
            back, forth = -np.inf, np.inf
            for i in range(n):
                room = max(-values[i], 0.0) / axes[k, i]
                if axes[k, i] > 0:
                    forth = min(forth, room)
                elif axes[k, i] < 0:
                    back = max(back, room)
            step = _between(white[k] + back, white[k] + forth, rng) - white[k]
            white[k] += step
            for i in range(n):
                values[i] += step * axes[k, i]
        if sweep >= 0:
            for i in range(n):
                out[sweep // _SWEEPS_A_DRAW, i] = min(values[i], 0.0)
    return out


def negative_normal(
    mean: Array, factor: Array, precision: Array, start: Array, draws: int, seed: int
) -> Array:
    """(draws, n) from N(mean, factor·factorᵀ), given that no value is above zero.

    `precision` holds EP's sites, which only steer the sampler. `start` is any negative point.
    """
    rotation = np.linalg.svd(np.sqrt(precision)[:, None] * factor)[2]
    white = rotation @ np.linalg.solve(factor, start - mean)
    return _gibbs(rotation @ factor.T, white, start.copy(), draws, np.random.default_rng(seed))
