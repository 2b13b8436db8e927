"""Exact draws from a multivariate normal restricted to the negative orthant.

Hamiltonian Monte Carlo with closed-form paths that reflect off each bound (Pakman and Paninski's
method). Unlike Gibbs sampling, it mixes at once however correlated the values are.
"""

import math

import numpy as np

from emulation.arrays import Array
from emulation.gasp.lapack import compiled

_BURN_IN = 100
_MAX_BOUNCES = 100_000


@compiled
def _travel(mean: Array, cov: Array, start: Array, velocities: Array) -> Array:
    n = len(mean)
    draws, here = np.empty_like(velocities), start.copy()
    for draw in range(len(velocities)):
        # The path is mean + offset·cos t + velocity·sin t.
        offset, velocity, left = here - mean, velocities[draw], math.pi / 2
        for _ in range(_MAX_BOUNCES):
            wall, time = -1, left
            for i in range(n):
                swing = math.hypot(offset[i], velocity[i])
                if swing > abs(mean[i]):  # When it next rises through zero:
                    hit = math.atan2(velocity[i], offset[i]) - math.acos(-mean[i] / swing)
                    hit %= 2 * math.pi
                    if hit < time:
                        wall, time = i, hit
            cos, sin = math.cos(time), math.sin(time)
            for i in range(n):
                offset[i], velocity[i] = (
                    offset[i] * cos + velocity[i] * sin,
                    velocity[i] * cos - offset[i] * sin,
                )
            left -= time
            if wall < 0:
                break
            kick = 2 * velocity[wall] / cov[wall, wall]
            for i in range(n):
                velocity[i] -= kick * cov[wall, i]
        if (mean + offset).max() <= 0:  # Rounding can let a path slip through a corner.
            here = mean + offset
        for i in range(n):
            draws[draw, i] = here[i]
    return draws


def negative_normal(mean: Array, cov: Array, draws: int, seed: int, start: Array) -> Array:
    """(draws, n) from N(mean, cov), given that every value is at most zero, as `start`'s are."""
    noise = np.random.default_rng(seed).standard_normal((draws + _BURN_IN, len(mean)))
    return _travel(mean, cov, start, noise @ np.linalg.cholesky(cov).T)[_BURN_IN:]
