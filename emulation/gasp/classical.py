"""The papers' GASP, and its truncated and log forms."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp import objective
from emulation.gasp.distributions import EXP, Predictive
from emulation.gasp.estimator import Estimator, distinct_runs, finite, one_of
from emulation.gasp.kernels import Trend
from emulation.gasp.latent import Mixture, Normal, StudentT
from emulation.gasp.posterior import Posterior, Process


@dataclass(kw_only=True)
class Gasp(Estimator):
    """A Gaussian process with a linear trend. The defaults are the papers' recipe.

    `kernel` is one name, or one for each input. `ranges`, `variance` and `beta` are estimated
    unless given. `prediction` is "plug_in" (a normal, with the trend taken as known), "normal"
    (with the trend's uncertainty) or "student_t" (with the variance's too).
    """

    prior: str = "reference"
    prediction: str = "plug_in"
    nugget: float | Literal["fit"] = 0.0
    ranges: ArrayLike | None = None
    variance: float | None = None
    beta: ArrayLike | None = None

    def _process(self, x: Array) -> Process:
        inputs = x.shape[1]
        kernel = self._kernel(inputs, "squared_exponential")
        sloped = tuple(np.flatnonzero(~kernel.periodic & (np.ptp(x, axis=0) > 0)).tolist())
        trend = Trend(sloped, np.zeros(inputs), np.ones(inputs))
        ranges = kernel.spans(x) if self.ranges is None else finite(self.ranges, "ranges").ravel()
        if len(ranges) not in (1, inputs) or (ranges <= 0).any():
            raise InputError(f"Expected {inputs} positive ranges; got {self.ranges}.")
        nugget = 0.0 if self.nugget == "fit" else float(finite(self.nugget, "nugget"))
        if nugget < 0 or (self.variance is not None and not self.variance > 0):
            raise InputError("The nugget cannot be negative, and the variance must be positive.")
        beta = None if self.beta is None else finite(self.beta, "beta")
        if beta is not None and beta.shape != (len(sloped) + 1,):
            raise InputError(f"Expected {len(sloped) + 1} trend coefficients; got {beta.size}.")
        return Process(kernel, np.broadcast_to(ranges, inputs), nugget, trend, beta)

    def _fit(self, x: Array, y: Array) -> Posterior:
        one_of(self.prior, objective.PRIORS, "prior")
        one_of(self.prediction, ("plug_in", "normal", "student_t"), "prediction")
        if self.nugget == 0:
            x, y = distinct_runs(x, y)
        process = self._process(x)
        fit_ranges = self.ranges is None
        fit_nugget = self.nugget == "fit"
        terms = len(process.trend.inputs) + 1
        freedom = len(x) - terms
        if fit_ranges or fit_nugget or self.variance is None or self.beta is None:
            if freedom < 1:
                raise InputError(f"A trend of {terms} terms needs over {terms} runs; got {len(x)}.")
            sloped = x[:, list(process.trend.inputs)]
            if np.linalg.matrix_rank((sloped - sloped.mean(0)) / sloped.std(0)) < terms - 1:
                raise InputError("One input is a linear function of the others: leave it out.")
        if fit_ranges or fit_nugget:
            process = objective.estimate(
                process, x, y, self.prior, fit_ranges=fit_ranges, fit_nugget=fit_nugget
            )
        fit = process.condition(x, y)
        # Where σ² is plugged in, it is at its posterior mode.
        divisor = freedom if self.prediction == "student_t" else freedom + 2
        variance = self.variance or fit.square / divisor
        spread = np.zeros_like(fit.beta_spread) if self.prediction == "plug_in" else fit.beta_spread
        return replace(fit, variance=variance, beta_spread=spread)

    def _latent(self, points: Array) -> Normal | Mixture:
        if self.prediction != "student_t":
            return super()._latent(points)
        mean, variance = self.posterior.predict(points)
        return StudentT(mean, np.sqrt(variance), len(self.posterior.x) - len(self.posterior.beta))


@dataclass(kw_only=True)
class TruncatedGasp(Gasp):
    """A `Gasp` whose predictions are truncated to the output's known bounds."""

    lower: float = 0.0
    upper: float = np.inf

    def _fit(self, x: Array, y: Array) -> Posterior:
        if y.min() < self.lower or y.max() > self.upper:
            raise InputError(
                f"Outputs run from {y.min():g} to {y.max():g}, "
                f"outside the bounds {self.lower:g} and {self.upper:g}."
            )
        return super()._fit(x, y)

    def output(self, latent: Normal | Mixture) -> Predictive:
        return Predictive(latent, self.lower, self.upper, truncated=True)


@dataclass(kw_only=True)
class LogGasp(Gasp):
    """A `Gasp` of the logarithm of a positive output, with predictions on the output's scale."""

    def _fit(self, x: Array, y: Array) -> Posterior:
        if y.min() <= 0:
            raise InputError(
                f"LogGasp needs positive outputs; got {y.min():g}. For zeros, use CensoredGasp."
            )
        return super()._fit(x, np.log(y))

    def output(self, latent: Normal | Mixture) -> Predictive:
        return Predictive(latent, warp=EXP)
