"""The censored GASP of one output."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp import ep
from emulation.gasp.classical import Gasp
from emulation.gasp.distributions import SQUARE, Predictive
from emulation.gasp.estimator import Estimator, distinct_runs, finite, one_of
from emulation.gasp.evidence import maximise
from emulation.gasp.latent import Mixture, Normal
from emulation.gasp.posterior import Posterior, Process
from emulation.gasp.product import ProductFamily
from emulation.gasp.sampling import negative_normal
from emulation.gasp.sites import Sites, wet_scale

# The prior, EP's sites, the runs on the latent scale, and the prior mean that the sites refer to.
_Fitted = tuple[Process, Sites, Array, Array]


@dataclass(frozen=True)
class _ExactSample:
    """Latent values at the censored runs, drawn given the uncensored ones."""

    uncensored: Posterior
    x: Array
    factor: Array  # of their covariance given the uncensored runs
    white: Array  # (runs, draws)

    def predict(self, points: Array) -> Mixture:
        mean, variance = self.uncensored.predict(points)
        cross = solve_triangular(
            self.factor, self.uncensored.covariance(self.x, points), lower=True
        )
        sd = np.sqrt(np.maximum(variance - (cross**2).sum(axis=0), 0))
        return Mixture(Normal(mean[:, None] + cross.T @ self.white, sd[:, None]))


@dataclass(kw_only=True)
class CensoredGasp(Estimator):
    """The output is max(threshold, latent): a run at the threshold only bounds the latent.

    `recipe="likelihood"` fits the hyperparameters to all runs by EP's marginal likelihood.
    That also chooses, unless `scale` does, whether the latent is the "linear" excess over the
    threshold or its "sqrt", which suits outputs that span orders of magnitude.
    `recipe="paper"` is linear, and takes them from a `Gasp` of the uncensored runs (at `ranges`).
    `inference="exact"` predicts from `draws` samples instead of EP's normal approximation.
    """

    threshold: float = 0.0
    recipe: str = "likelihood"
    scale: str = "auto"
    inference: str = "ep"
    draws: int = 10_000
    seed: int = 0
    ranges: ArrayLike | None = None
    fitted_scale: str = field(default="linear", init=False, repr=False, compare=False)
    _sample: _ExactSample | None = field(default=None, init=False, repr=False, compare=False)

    def _fit(self, x: Array, y: Array) -> Posterior:
        one_of(self.recipe, ("likelihood", "paper"), "recipe")
        one_of(self.inference, ("ep", "exact"), "inference")
        one_of(self.scale, ("auto", "linear", "sqrt"), "scale")
        if not 1 <= self.draws <= 1_000_000:
            raise InputError(f"Expected from 1 to 1,000,000 draws; got {self.draws}.")
        y = np.maximum(y, finite(self.threshold, "threshold"))
        if self.recipe == "paper":
            x, y = distinct_runs(x, y)
        exact = y > self.threshold
        role = np.where(exact, ep.EXACT, ep.CENSORED).astype(np.int8)
        recipe = self._by_paper if self.recipe == "paper" else self._by_likelihood
        process, sites, y, origin = recipe(x, y, role)
        runs, values, noise = sites.observations(y - origin, role)
        posterior = process.condition(x[runs], values + origin[runs], sites.sd**2, noise)
        self._sample = None
        if self.inference == "exact" and not exact.all():
            uncensored = process.condition(x[exact], y[exact], sites.sd**2)
            self._sample = self._draw(uncensored, x[~exact], posterior, sites.precision[~exact])
        return posterior

    def _by_likelihood(self, x: Array, y: Array, role: Array) -> _Fitted:
        if self.ranges is not None:
            raise InputError('Fixed ranges need recipe="paper".')
        family = ProductFamily.for_design(x, self._kernel(x.shape[1], "matern52"))
        excess = y - self.threshold

        def attempt(scale: str) -> tuple[float, str, Array, Array]:
            power = 0.5 if scale == "sqrt" else 1.0
            latent = excess**power
            wet = excess[excess > 0]
            data = x, latent[None] / wet_scale(latent), role[None]
            theta = family.prior.centre
            for _ in range(3):  # Other runs matter once the ranges have moved.
                theta, log_posterior = maximise(family, family.prior, *data, theta, steps=30)
            # The Jacobian makes the likelihoods of the two scales comparable.
            jacobian = np.log(power * wet ** (power - 1) / wet_scale(latent)).sum()
            return log_posterior + jacobian, scale, latent, theta

        scales = ("linear", "sqrt") if self.scale == "auto" else (self.scale,)
        _, self.fitted_scale, latent, theta = max(map(attempt, scales), key=lambda fit: fit[0])
        sites = Sites.empty(len(y))
        unit = wet_scale(latent)
        covariance = family.expand(theta, x).covariance
        sites.update(covariance, latent / unit, role, margin=6.0, tolerance=1e-4)
        sites = replace(sites, value=sites.value * unit, sd=sites.sd * unit)
        process = replace(family.process(theta), level=self.threshold)
        return process, sites, latent + self.threshold, np.full(len(y), self.threshold, float)

    def _by_paper(self, x: Array, y: Array, role: Array) -> _Fitted:
        if self.scale == "sqrt":
            raise InputError('The square-root scale needs recipe="likelihood".')
        exact = role == ep.EXACT
        self.fitted_scale = "linear"
        plain = Gasp(kernel=self.kernel, power=self.power, period=self.period, ranges=self.ranges)
        fit = plain.fit(x[exact], y[exact]).posterior
        # Long ranges make runs redundant; the least nugget that rounding respects lets them stay.
        process = replace(fit.process, beta=fit.beta, nugget=1e-14 * len(x))
        origin = process.trend.basis(x) @ fit.beta
        sites = replace(Sites.empty(len(y)), sd=np.sqrt(fit.variance))
        covariance = process.correlation(x, x) + process.nugget * np.eye(len(x))
        fixed_sd = np.array([sites.sd, 0.0])
        sites.update(covariance, y - origin, role, margin=np.inf, tolerance=1e-8, sd_prior=fixed_sd)
        return process, sites, y, origin

    def _draw(
        self, uncensored: Posterior, x: Array, approximate: Posterior, sites: Array
    ) -> _ExactSample:
        mean = uncensored.predict(x)[0] - self.threshold
        cov = uncensored.covariance(x, x)
        cov.flat[:: len(x) + 1] += uncensored.variance * uncensored.process.nugget
        start = np.minimum(approximate.predict(x)[0] - self.threshold, -1e-6 * np.diag(cov) ** 0.5)
        factor = np.linalg.cholesky(cov)
        values = negative_normal(
            mean, factor, sites / uncensored.variance, start, self.draws, self.seed
        )
        return _ExactSample(
            uncensored, x, factor, solve_triangular(factor, (values - mean).T, lower=True)
        )

    def _latent(self, points: Array) -> Normal | Mixture:
        return self._sample.predict(points) if self._sample else super()._latent(points)

    def output(self, latent: Normal | Mixture) -> Predictive:
        return Predictive(
            latent, self.threshold, warp=SQUARE if self.fitted_scale == "sqrt" else None
        )
