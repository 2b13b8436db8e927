"""The default kernel of one output: a product of one correlation function an input.

The covariance is σ²(R + 4HHᵀ + ηI): the trend's coefficients are integrated out under a normal
prior. The parameters θ are the logarithms of the ranges and of the nugget η.
"""

from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array
from emulation.gasp.evidence import NUGGET_BOUNDS, NUGGET_PRIOR, Expansion, Prior
from emulation.gasp.kernels import Kernel, Placed, Trend
from emulation.gasp.posterior import Process

TREND_VARIANCE = 4.0


@dataclass(frozen=True)
class ProductFamily:
    """A kernel and a trend, with the prior of θ."""

    kernel: Kernel
    trend: Trend
    prior: Prior

    @classmethod
    def for_design(cls, x: Array, kernel: Kernel) -> ProductFamily:
        """With priors scaled to the span of x (runs, inputs)."""
        spans = kernel.spans(x)
        periodic = kernel.periodic
        middle = (x.min(axis=0) + x.max(axis=0)) / 2
        trend = Trend(tuple(np.flatnonzero(~periodic).tolist()), middle, spans)
        smooth = np.array([kind == "squared_exponential" for kind in kernel.kinds])
        log_ranges = np.log(np.select([periodic, smooth], [0.5, 1.0], 0.6) * spans)
        prior = Prior(
            centre=np.append(log_ranges, np.log(NUGGET_PRIOR[0])),
            spread=np.append(np.where(periodic, 1.0, 0.8), NUGGET_PRIOR[1]),
            lower=np.append(log_ranges - 4, np.log(NUGGET_BOUNDS[0])),
            upper=np.append(log_ranges + 4, np.log(NUGGET_BOUNDS[1])),
        )
        return cls(kernel, trend, prior)

    def process(self, theta: Array) -> Process:
        """The prior process, in the form that a `Posterior` takes."""
        *ranges, nugget = np.exp(theta)
        return Process(
            self.kernel, np.array(ranges), nugget, self.trend, trend_precision=1 / TREND_VARIANCE
        )

    def expand(self, theta: Array, x: Array) -> Expansion:
        """At runs x (runs, inputs)."""
        process = self.process(theta)
        basis = self.trend.basis(x)
        distances = self.kernel.distances(x, x.T)
        correlation = self.kernel.correlation(distances, process.ranges)
        covariance = correlation + TREND_VARIANCE * basis @ basis.T
        covariance.flat[:: len(x) + 1] += process.nugget

        def gradient(by_covariance: Array, _: Array) -> Array:
            by_log_correlation = by_covariance * correlation
            by_range = [
                np.vdot(by_log_correlation, self.kernel.log_slope(j, distance / process.ranges[j]))
                for j, distance in enumerate(distances)
            ]
            return 0.5 * np.append(by_range, process.nugget * np.trace(by_covariance))

        return Expansion(covariance, np.zeros(len(x)), gradient)


class ProductKernel:
    """A product kernel over unit inputs, as fits of format version 1 had.

    θ is log(ranges, nugget); then whether each input is squared-exponential rather than Matérn 5/2;
    then the slope of the log amplitude along each.
    """

    name = "product"

    def __init__(self, periodic: Array, theta: Array):
        log_parameters, smooth, self._slopes = np.split(theta, [len(periodic) + 1, -len(periodic)])
        kinds = np.select([periodic, smooth > 0], ["periodic", "squared_exponential"], "matern52")
        corners = np.outer([0, 1], np.ones(len(periodic)))
        family = ProductFamily.for_design(corners, Kernel(tuple(kinds.tolist()), period=1.0))
        self._process = family.process(log_parameters)
        self.theta = theta
        self.nugget = self._process.nugget

    def place(self, x: Array, dtype: type = np.float64) -> Placed:
        """Points x (points, inputs), as the kernel sees them."""
        trend = TREND_VARIANCE**0.5 * self._process.trend.basis(x)
        return Placed(x.astype(dtype), trend.astype(dtype), np.exp((x - 0.5) @ self._slopes))

    def correlation(self, a: Array, b: Array) -> Array:
        """Between two sets of placed coordinates."""
        kernel = self._process.kernel
        return kernel.correlation(kernel.distances(a, b.T), self._process.ranges.astype(a.dtype))
