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
from emulation.gasp.lapack import solve_and_invert
from emulation.gasp.posterior import Process

TREND_VARIANCE = 4.0
SD_PRIOR = np.array([1.5, 1.5])
NUGGET_PRIOR = (0.003, 1.5)
# The lower bound keeps every factorisation, in single precision too, well conditioned.
NUGGET_BOUNDS = (1e-4, 1.0)
MARGIN = 3.0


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
        trend = Trend(tuple(np.flatnonzero(~periodic)), bounds.mean(axis=0), spans)
        smooth = np.array([kind == "squared_exponential" for kind in kernel.kinds])
        medians = np.select([periodic, smooth], [0.5, 1.0], 0.6) * spans
        return cls(x, kernel, trend, medians, np.where(periodic, 1.0, 0.8))

    def process(self, hyper: Hyperparameters) -> Process:
        """The same prior, in the form that one output's `Posterior` takes."""
        precision = 1 / TREND_VARIANCE
        return Process(
            self.kernel, hyper.ranges, hyper.nugget, self.trend, trend_precision=precision
        )


class Evidence:
    """The posterior of the hyperparameters for a design, or for some of its runs."""

    def __init__(
        self, model: Model, distances: list[Array] | None = None, basis: Array | None = None
    ):
        self.model = model
        self.distances = distances or model.kernel.distances(model.x, model.x.T)
        self.basis = model.trend.basis(model.x) if basis is None else basis
        self._trend = TREND_VARIANCE * self.basis @ self.basis.T
        self._centre = np.log([*model.range_medians, NUGGET_PRIOR[0]])
        self._spread = np.array([*model.range_spreads, NUGGET_PRIOR[1]])

    @property
    def prior_median(self) -> Hyperparameters:
        return _unpack(self._centre)

    def covariance(self, hyper: Hyperparameters) -> Array:
        """Of the runs, over σ²."""
        return self._complete(self.model.kernel.correlation(self.distances, hyper.ranges), hyper)

    def _complete(self, correlation: Array, hyper: Hyperparameters) -> Array:
        total = correlation + self._trend
        total.flat[:: len(total) + 1] += hyper.nugget
        return total

    def negative_log_posterior(
        self, theta: Array, y: Array, role: Array, sites: Sites
    ) -> tuple[float, Array]:
        """With its gradient in theta = log(ranges, nugget), and σ at its best. Every run counts."""
        hyper, kernel = _unpack(theta), self.model.kernel
        correlation = kernel.correlation(self.distances, hyper.ranges)
        covariance = self._complete(correlation, hyper)
        evidence = sites.update(covariance, y, role, margin=np.inf)
        _, values, noise = sites.observations(y, role)
        covariance.flat[:: len(y) + 1] += noise
        weights = solve_and_invert(covariance, values / sites.sd)
        inverse = covariance
        # At EP's fixed point the sites can be held still: ½ tr((aaᵀ − K⁻¹) ∂K). `inverse` holds
        # one triangle, and the correlation's slope is zero on the diagonal.
        gap = (np.outer(0.5 * weights, weights) - inverse) * correlation
        slope = [
            np.vdot(gap, kernel.log_slope(j, distance / hyper.ranges[j]))
            for j, distance in enumerate(self.distances)
        ]
        slope.append(0.5 * hyper.nugget * (weights @ weights - np.trace(inverse)))
        z = (theta - self._centre) / self._spread
        z_sd = np.log(sites.sd / SD_PRIOR[0]) / SD_PRIOR[1]
        return 0.5 * (z @ z + z_sd**2) - evidence, z / self._spread - slope

    def maximise(self, y: Array, role: Array, rounds: int, steps: int) -> Hyperparameters:
        """Alternate between finding the runs that matter and L-BFGS on those runs alone."""
        theta, loss = self._centre, np.inf
        lower = np.append(self._centre[:-1] - 4, np.log(NUGGET_BOUNDS[0]))
        upper = np.append(self._centre[:-1] + 4, np.log(NUGGET_BOUNDS[1]))
        for _ in range(rounds):
            sites = Sites.empty(len(y))
            sites.update(self.covariance(_unpack(theta)), y, role)
            runs = sites.observations(y, role)[0]
            part = Evidence(
                self.model, [d[runs][:, runs].copy() for d in self.distances], self.basis[runs]
            )
            result = minimize(
                part.negative_log_posterior,
                theta,
                args=(
                    y[runs],
                    role[runs],
                    Sites(sites.precision[runs], sites.value[runs], sites.sd),
                ),
                jac=True,
                method="L-BFGS-B",
                bounds=list(zip(lower, upper, strict=True)),
                options={"maxiter": steps, "maxfun": steps + 3, "gtol": 0.5, "ftol": 1e-9},
            )
            if np.isfinite(result.fun):
                theta, loss = result.x, result.fun
        return replace(_unpack(theta), log_posterior=-loss)


def wet_scale(y: Array) -> float:
    """The root mean square of the positive values: the unit in which the priors are set."""
    wet = y[y > 0]
    return float(np.sqrt(np.mean(wet**2))) if len(wet) else 1.0


def _unpack(theta: Array) -> Hyperparameters:
    return Hyperparameters(np.exp(theta[:-1]), float(np.exp(theta[-1])))
