"""The linked emulator: a fitted emulator fed by independent random inputs, in closed form."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular
lazy from scipy.stats import qmc

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.distributions import Predictive, normal
from emulation.gasp.estimator import Estimator, finite
from emulation.gasp.latent import Normal
from emulation.gasp.posterior import Posterior


def kernel_moments(value: Predictive, z: ArrayLike, width: float) -> tuple[Array, Array]:
    """M₀ and M₁, where M_p = E[X^p·exp(−(X − z)²/width)], for a scalar X of normal latent."""
    latent = _normal_latent(value)
    z = np.asarray(z, float)
    total = width + 2 * latent.scale**2
    # The kernel times the density is again a normal density, up to a constant.
    tilted = Normal(
        (2 * latent.scale**2 * z + width * latent.loc) / total,
        latent.scale * np.sqrt(width / total),
    )
    log_zeroth = 0.5 * np.log(width / total) - (z - latent.loc) ** 2 / total
    log_zeroth = log_zeroth + tilted.log_mass(value.lower, value.upper)
    if value.truncated:
        log_zeroth -= latent.log_mass(value.lower, value.upper)
    zeroth = np.exp(log_zeroth)
    first = zeroth * tilted.truncated_moments(value.lower, value.upper)[0]
    for bound, mass in (
        (value.lower, latent.cdf(value.lower)),
        (value.upper, latent.sf(value.upper)),
    ):
        if np.isfinite(bound) and not value.truncated:
            atom = mass * np.exp(-((bound - z) ** 2) / width)
            zeroth = zeroth + atom
            first = first + bound * atom
    return zeroth, first


def kernel_product_moment(value: Predictive, z: ArrayLike, other: ArrayLike, width: float) -> Array:
    """M₂ = E[exp(−(X − z)²/width)·exp(−(X − other)²/width)]."""
    middle = np.add(z, other) / 2
    gap = np.subtract(z, other)
    return np.exp(-(gap**2) / (2 * width)) * kernel_moments(value, middle, width / 2)[0]


def _normal_latent(value: Predictive) -> Normal:
    """The latent, or the normal of the same mean and variance."""
    if type(value.latent) is Normal:
        return value.latent
    mean, variance = value.latent.projected_moments()
    return Normal(finite(mean, "A linked input's mean"), np.sqrt(finite(variance, "Its variance")))


def _by_quadrature(fit: Posterior, inputs: Sequence[Predictive]) -> tuple[float, float]:
    cube = qmc.Sobol(len(inputs), seed=0).random_base2(15)
    mean, variance = fit.predict(np.column_stack([v.ppf(cube[:, j]) for j, v in enumerate(inputs)]))
    return mean.mean(), variance.mean() + mean.var()


def linked_moments(fit: Posterior, inputs: Sequence[Predictive]) -> tuple[float, float]:
    """Mean and variance of the latent output, for one scalar distribution an input."""
    if any(value.warp for value in inputs):  # Such an input has no closed form.
        return _by_quadrature(fit, inputs)
    process = fit.process
    a = fit.weights
    beta = fit.beta
    trend = process.trend
    runs = len(fit.x)
    means = np.array([value.mean() for value in inputs], float)
    variances = np.array([value.var() for value in inputs], float)
    at_means = process.kernel.distances(fit.x, means)
    zeroth = []
    first = []
    products = np.ones((runs, runs))
    for j, value in enumerate(inputs):
        z = fit.x[:, j]
        width = process.ranges[j] ** 2
        if variances[j] == 0:
            m0 = process.kernel.factor(j, at_means[j] / process.ranges[j])
            m1 = means[j] * m0
            m2 = np.outer(m0, m0)
        elif process.kernel.kinds[j] == "squared_exponential":
            m0, m1 = kernel_moments(value, z, width)
            m2 = kernel_product_moment(value, z[:, None], z, width)
        else:
            raise InputError(
                f'Input {j} is random, so it needs kernel="squared_exponential"; '
                f"the emulator has {process.kernel.kinds[j]!r}."
            )
        zeroth.append(m0)
        first.append((m1 - trend.centre[j] * m0) / trend.scale[j])
        products *= m2  # U = E rrᵀ
    u = np.prod(zeroth, axis=0)
    h = trend.basis(means[None])[0]
    h_cov = np.diag([0, *(variances[j] / trend.scale[j] ** 2 for j in trend.inputs)])
    mixed = np.array([u, *(first[j] * np.delete(zeroth, j, 0).prod(axis=0) for j in trend.inputs)])
    inverse = fit.solve(np.eye(runs))
    p = solve_triangular(fit.factor, fit.white_basis, lower=True, trans="T").T
    gap = h_cov + np.outer(h, h) - mixed @ p.T - p @ mixed.T + p @ products @ p.T  # E eeᵀ
    variance = (
        beta @ h_cov @ beta
        + 2 * beta @ (mixed - np.outer(h, u)) @ a
        + a @ (products - np.outer(u, u)) @ a
        + fit.variance * (1 + process.nugget - np.vdot(inverse, products))
        + fit.variance * np.vdot(fit.beta_spread, gap)
    )
    # Where R is ill conditioned these terms cancel to rounding noise, and only quadrature is right.
    size = np.vdot(np.abs(np.outer(a, a)) + fit.variance * np.abs(inverse), products)
    if size * np.finfo(float).eps > 1e-3 * variance:
        return _by_quadrature(fit, inputs)
    return process.level + h @ beta + u @ a, variance


def link(emulator: Estimator, inputs: Sequence[Predictive | ArrayLike]) -> Predictive:
    """The emulator's output when its inputs are independent and random.

    Give one entry an input: a number, or a normal, truncated or censored distribution, such as
    another emulator's prediction. Arrays broadcast. The latent output has the exact mean and
    variance and is taken to be normal; the emulator's own bounds then apply.
    """
    fit = emulator.posterior
    if len(inputs) != fit.x.shape[1]:
        raise InputError(f"The emulator has {fit.x.shape[1]} inputs; got {len(inputs)}.")
    values = [v if isinstance(v, Predictive) else normal(finite(v, "An input"), 0) for v in inputs]
    latents = [_normal_latent(value) for value in values]
    arrays = np.broadcast_arrays(*(a for each in latents for a in (each.loc, each.scale)))
    mean, variance = np.empty(arrays[0].shape), np.empty(arrays[0].shape)
    for i in np.ndindex(mean.shape):
        scalars = [
            replace(value, latent=Normal(arrays[2 * j][i], arrays[2 * j + 1][i]))
            for j, value in enumerate(values)
        ]
        mean[i], variance[i] = linked_moments(fit, scalars)
    return emulator.output(Normal(mean, np.sqrt(variance)))
