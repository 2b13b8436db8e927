"""The default model, and its hyperparameters by EP's marginal likelihood.

The covariance is σ²(R + 4HHᵀ + ηI): the trend's coefficients are integrated out under a normal
prior. The ranges, η and σ have log-normal priors, set for outputs of root mean square 1.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import LinAlgError
from scipy.optimize import minimize

from emulation.arrays import Array
from emulation.gasp import ep
from emulation.gasp.kernels import Kernel, Trend
from emulation.gasp.lapack import compiled, solve_and_invert
from emulation.gasp.posterior import Process

TREND_VARIANCE = 4.0
SD_PRIOR = np.array([1.5, 1.5])
NUGGET_PRIOR = (0.003, 1.5)
# The lower bound keeps every factorisation, in single precision too, well conditioned.
NUGGET_BOUNDS = (1e-4, 1.0)
MARGIN = 3.0
_STEP = 0.3


@dataclass(frozen=True)
class Hyperparameters:
    ranges: Array
    nugget: float
    log_posterior: float = -np.inf  # up to a constant


@dataclass
class Sites:
    """EP's pseudo-observations of one output's runs, and its σ. Precision 0 means no site."""

    precision: Array
    value: Array
    sd: float = 1.0

    @classmethod
    def empty(cls, runs: int) -> "Sites":
        return cls(np.zeros(runs), np.zeros(runs))

    def update(
        self,
        covariance: Array,
        y: Array,
        role: Array,
        *,
        margin: float = MARGIN,
        tolerance: float = 0.02,
        sd_prior: Array = SD_PRIOR,
    ) -> float:
        """Run EP from the present sites. Returns the log marginal likelihood."""
        sd, evidence = ep.condition(
            covariance, y, role, self.precision, self.value, self.sd, sd_prior, margin, tolerance
        )
        if not np.isfinite(sd):
            raise LinAlgError("The runs' covariance is not positive definite.")
        self.sd = sd
        return evidence

    def observations(self, y: Array, role: Array) -> tuple[Array, Array, Array]:
        """The equivalent regression: which runs take part, their values and their extra noise."""
        runs = np.flatnonzero((role == ep.EXACT) | (self.precision > 0))
        exact = role[runs] == ep.EXACT
        noise = 1 / np.where(exact, np.inf, self.precision[runs])
        return runs, np.where(exact, y[runs], self.value[runs]), noise


@dataclass(frozen=True)
class Model:
    """A design x (runs, inputs), its kernel and trend, and the priors of the kernel's ranges."""

    x: Array
    kernel: Kernel
    trend: Trend
    range_medians: Array
    range_spreads: Array

    @classmethod
    def for_design(cls, x: Array, kernel: Kernel, bounds: Array | None = None) -> "Model":
        """The default priors, scaled to `bounds` (2, inputs), which default to the design's."""
        bounds = np.array([x.min(axis=0), x.max(axis=0)]) if bounds is None else bounds
        spans, periodic = kernel.spans(bounds), kernel.periodic
        trend = Trend(tuple(np.flatnonzero(~periodic).tolist()), bounds.mean(axis=0), spans)
        smooth = np.array([kind == "squared_exponential" for kind in kernel.kinds])
        medians = np.select([periodic, smooth], [0.5, 1.0], 0.6) * spans
        return cls(x, kernel, trend, medians, np.where(periodic, 1.0, 0.8))

    def process(self, hyper: Hyperparameters) -> Process:
        """The same prior, in the form that one output's `Posterior` takes."""
        precision = 1 / TREND_VARIANCE
        return Process(
            self.kernel, hyper.ranges, hyper.nugget, self.trend, trend_precision=precision
        )


@compiled
def _symmetric(pairs: Array, trend: Array, nugget: float) -> Array:
    """The covariance, from the correlation of each pair of runs."""
    total, at = np.empty_like(trend), 0
    for i in range(len(trend)):
        for j in range(i):
            total[i, j] = pairs[at + j] + trend[i, j]
        total[i, i], at = 1 + nugget + trend[i, i], at + i
    for i in range(len(trend)):
        for j in range(i + 1, len(trend)):
            total[i, j] = total[j, i]
    return total


@compiled
def _pair_weights(pairs: Array, weights: Array, inverse: Array) -> Array:
    """∂ log likelihood / ∂ log(each pair's correlation): (aaᵀ − K⁻¹) ∘ R. Single precision does."""
    out, at = np.empty(len(pairs), np.float32), 0
    for i in range(len(weights)):
        for j in range(i):
            out[at + j] = (weights[i] * weights[j] - inverse[i, j]) * pairs[at + j]
        at += i
    return out


class Evidence:
    """The posterior of a design's hyperparameters. The kernel is evaluated once a pair of runs."""

    def __init__(self, model: Model, runs: Array | None = None, within: "Evidence | None" = None):
        """Of all the runs, or of some `runs` of a larger Evidence."""
        self.model, basis = model, model.trend.basis(model.x)
        if runs is None or within is None:
            below = np.tri(len(basis), k=-1, dtype=bool)
            self._distances = [d[below] for d in model.kernel.distances(model.x, model.x.T)]
        else:
            basis, below = basis[runs], np.tri(len(runs), k=-1, dtype=bool)
            pairs = np.add.outer(runs * (runs - 1) // 2, runs)[below]
            self._distances = [distance[pairs] for distance in within._distances]
        self._trend = TREND_VARIANCE * basis @ basis.T
        self._centre = np.log([*model.range_medians, NUGGET_PRIOR[0]])
        self._spread = np.array([*model.range_spreads, NUGGET_PRIOR[1]])

    @property
    def prior_median(self) -> Hyperparameters:
        return _unpack(self._centre)

    def covariance(self, hyper: Hyperparameters) -> Array:
        """Of the runs, over σ²."""
        correlation = self.model.kernel.correlation(self._distances, hyper.ranges)
        return _symmetric(correlation, self._trend, hyper.nugget)

    def negative_log_posterior(
        self, theta: Array, y: Array, role: Array, sites: Sites
    ) -> tuple[float, Array]:
        """With its gradient in theta = log(ranges, nugget), and σ at its best. Every run counts."""
        hyper, kernel, censored = _unpack(theta), self.model.kernel, (role == ep.CENSORED).any()
        correlation = kernel.correlation(self._distances, hyper.ranges)
        matrix = _symmetric(correlation, self._trend, hyper.nugget)
        evidence = sites.update(matrix, y, role, margin=np.inf) if censored else 0.0
        _, values, noise = sites.observations(y, role)
        matrix.flat[:: len(y) + 1] += noise
        weights, log_determinant = solve_and_invert(matrix, values)
        if not censored:  # A plain regression, for which one factorisation is enough.
            square = float(weights @ values)
            sites.sd = 1 / ep.best_scale(1.0, len(y), square, 0.0, SD_PRIOR)
            evidence = -0.5 * (
                log_determinant + square / sites.sd**2 + len(y) * np.log(2 * np.pi * sites.sd**2)
            )
        # At EP's fixed point the sites can be held still, which leaves ½ tr((aaᵀ − K⁻¹) ∂K).
        weights /= sites.sd
        pairs = _pair_weights(correlation, weights, matrix)
        slope = [
            pairs
            @ kernel.log_slope(j, np.multiply(distance, 1 / hyper.ranges[j], dtype=np.float32))
            for j, distance in enumerate(self._distances)
        ]
        slope.append(0.5 * hyper.nugget * (weights @ weights - np.trace(matrix)))
        z = (theta - self._centre) / self._spread
        z_sd = np.log(sites.sd / SD_PRIOR[0]) / SD_PRIOR[1]
        return 0.5 * (z @ z + z_sd**2) - evidence, z / self._spread - slope

    def maximise(
        self, y: Array, role: Array, start: Hyperparameters, steps: int
    ) -> Hyperparameters:
        """Find the runs that matter at `start`, then climb by L-BFGS on those runs alone."""
        sites = Sites.empty(len(y))
        if (role == ep.CENSORED).any():
            sites.update(self.covariance(start), y, role)
        runs = sites.observations(y, role)[0]
        part = Evidence(self.model, runs, self)
        data = y[runs], role[runs], Sites(sites.precision[runs], sites.value[runs], sites.sd)
        # In steps of about the posterior's width, L-BFGS need not learn the scales for itself.
        unit = _STEP * self._spread

        def loss(position: Array) -> tuple[float, Array]:
            value, gradient = part.negative_log_posterior(position * unit, *data)
            return value, gradient * unit

        lower = np.append(self._centre[:-1] - 4, np.log(NUGGET_BOUNDS[0])) / unit
        upper = np.append(self._centre[:-1] + 4, np.log(NUGGET_BOUNDS[1])) / unit
        result = minimize(
            loss,
            np.log([*start.ranges, start.nugget]) / unit,
            jac=True,
            method="L-BFGS-B",
            bounds=list(zip(lower, upper, strict=True)),
            options={"maxiter": steps, "maxfun": steps + 3, "gtol": 0.4, "ftol": 1e-9},
        )
        if not np.isfinite(result.fun):
            return start
        return replace(_unpack(result.x * unit), log_posterior=-result.fun)


def wet_scale(y: Array) -> float:
    """The root mean square of the positive values: the unit in which the priors are set."""
    wet = y[y > 0]
    return float(np.sqrt(np.mean(wet**2))) if len(wet) else 1.0


def _unpack(theta: Array) -> Hyperparameters:
    return Hyperparameters(np.exp(theta[:-1]), float(np.exp(theta[-1])))
