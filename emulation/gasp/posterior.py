"""A Gaussian process conditioned on runs, at given hyperparameters."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular

from emulation.arrays import Array
from emulation.gasp.kernels import Kernel, Trend


@dataclass(frozen=True)
class Process:
    """The prior: `level`, plus a trend, plus σ²(R + ηI).

    The trend's coefficients are `beta` if that is given. Otherwise they are estimated, under a
    N(0, σ²/`trend_precision`) prior, which is flat at zero precision.
    """

    kernel: Kernel
    ranges: Array
    nugget: float
    trend: Trend
    beta: Array | None = None
    trend_precision: float = 0.0
    level: float = 0.0

    def correlation(self, a: Array, b: Array) -> Array:
        """R (len(a), len(b)) between two sets of points (points, inputs), without the nugget."""
        return self.kernel.correlation(self.kernel.distances(a, b.T), self.ranges)

    def condition(
        self, x: Array, y: Array, variance: float = 1.0, noise: Array | float = 0.0
    ) -> Posterior:
        """Observe y at x (runs, inputs). `noise` is added to the nugget run by run."""
        correlation = self.correlation(x, x)
        correlation.flat[:: len(x) + 1] += self.nugget + noise
        factor = cholesky(correlation, lower=True)
        basis = solve_triangular(factor, self.trend.basis(x), lower=True)
        white = solve_triangular(factor, y - self.level, lower=True)
        terms = basis.shape[1]
        if self.beta is None:
            spread = np.linalg.inv(basis.T @ basis + self.trend_precision * np.eye(terms))
            beta = spread @ basis.T @ white
        else:
            beta = self.beta
            spread = np.zeros((terms, terms))
        residual = white - basis @ beta
        weights = solve_triangular(factor, residual, lower=True, trans="T")
        square = float(residual @ residual)
        return Posterior(self, x, variance, beta, spread, factor, basis, weights, square)


@dataclass(frozen=True)
class Posterior:
    """The latent process given the runs. R includes the nugget and the noise; R = LLᵀ."""

    process: Process
    x: Array
    variance: float  # σ²
    beta: Array
    beta_spread: Array  # the covariance of β over σ²; zero where β is taken as known
    factor: Array  # L
    white_basis: Array  # L⁻¹H
    weights: Array  # R⁻¹(y − Hβ)
    square: float  # (y − Hβ)ᵀR⁻¹(y − Hβ)

    def solve(self, b: Array) -> Array:
        """R⁻¹b."""
        return cho_solve((self.factor, True), b)

    def _project(self, x: Array) -> tuple[Array, Array, Array]:
        r = self.process.correlation(self.x, x)
        basis = self.process.trend.basis(x)
        white = solve_triangular(self.factor, r, lower=True)
        mean = self.process.level + basis @ self.beta + self.weights @ r
        return mean, white, basis - white.T @ self.white_basis

    def predict(self, x: Array) -> tuple[Array, Array]:
        """Mean and variance at x (points, inputs), the nugget included."""
        mean, white, gap = self._project(x)
        share = 1 + self.process.nugget - (white**2).sum(axis=0)
        share += ((gap @ self.beta_spread) * gap).sum(axis=1)
        return mean, self.variance * np.maximum(share, 0)

    def covariance(self, a: Array, b: Array) -> Array:
        """Between two sets of points, without the nugget."""
        _, white_a, gap_a = self._project(a)
        _, white_b, gap_b = self._project(b)
        share = self.process.correlation(a, b) - white_a.T @ white_b
        return self.variance * (share + gap_a @ self.beta_spread @ gap_b.T)
