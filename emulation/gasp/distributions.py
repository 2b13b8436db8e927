"""The predictive distribution that every emulator returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.latent import Mixture, Normal


@dataclass(frozen=True)
class Warp:
    """A rising map between the latent scale and the output's.

    `power_mean(latent, k)` is the mean of the output's k-th power, for k = 1 and 2.
    """

    to_output: Callable[[Array], Array]
    to_latent: Callable[[Array], Array]
    power_mean: Callable[[Normal, int], Array]


def _square_power_mean(latent: Normal, k: int) -> Array:
    """E max(0, X)^2k."""
    z = -latent.standardise(0.0)
    mass = ndtr(z)
    moments = [mass, latent.loc * mass + latent.scale * np.exp(-z * z / 2) / (2 * np.pi) ** 0.5]
    for order in range(2, 2 * k + 1):
        moments.append(latent.loc * moments[-1] + (order - 1) * latent.scale**2 * moments[-2])
    return np.maximum(moments[-1], 0)


def _exp_power_mean(latent: Normal, k: int) -> Array:
    return np.exp(k * latent.loc + (k * latent.scale) ** 2 / 2)


def _expm1_power_mean(latent: Normal, k: int) -> Array:
    """E (exp(max(0, X)) − 1)^k."""
    z = -latent.standardise(0.0)
    s = latent.scale
    part = [
        np.exp(j * latent.loc + (j * s) ** 2 / 2 + log_ndtr(z + j * s)) for j in range(1, k + 1)
    ]
    return np.maximum(part[0] - ndtr(z) if k == 1 else part[1] - 2 * part[0] + ndtr(z), 0)


def _log(y: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(y, 0))


EXP = Warp(np.exp, _log, _exp_power_mean)
# These two are for a latent that is projected at zero, so that zero stays zero.
SQUARE = Warp(np.square, lambda y: np.sign(y) * np.sqrt(np.abs(y)), _square_power_mean)
EXPM1 = Warp(np.expm1, lambda y: np.sign(y) * np.log1p(np.abs(y)), _expm1_power_mean)


@dataclass(frozen=True)
class Predictive:
    """An array of distributions, with the methods of a frozen `scipy.stats` one.

    The latent value is held between `lower` and `upper`: by clipping, which leaves an atom on each
    bound, or, if `truncated`, by renormalising. A `warp` then takes its excess over `lower`
    (or, with no bound, the value itself) to the output's scale.
    """

    latent: Normal | Mixture
    lower: float = -np.inf
    upper: float = np.inf
    truncated: bool = False
    warp: Warp | None = None

    def __post_init__(self) -> None:
        if not self.lower < self.upper:
            raise InputError(
                f"The lower bound, {self.lower}, must be below the upper, {self.upper}."
            )

    @property
    def _single(self) -> Normal:
        if isinstance(self.latent, Mixture):
            raise InputError("A mixture can be clipped, but not truncated.")
        return self.latent

    @property
    def _origin(self) -> float:
        return self.lower if np.isfinite(self.lower) else 0.0

    def _tail(self, y: ArrayLike, above: bool) -> Array:
        value = np.asarray(y, float)
        if self.warp:
            value = self._origin + self.warp.to_latent(value - self._origin)
        if self.truncated:
            latent = self._single
            inner = np.clip(value, self.lower, self.upper)
            part = (
                latent.log_mass(inner, self.upper) if above else latent.log_mass(self.lower, inner)
            )
            with np.errstate(invalid="ignore"):
                mass = np.minimum(np.exp(part - latent.log_mass(self.lower, self.upper)), 1)
            point = (np.clip(latent.loc, self.lower, self.upper) > value) == above
            mass = np.where(latent.scale == 0, point, mass)
        else:
            mass = self.latent.sf(value) if above else self.latent.cdf(value)
        return np.select([value < self.lower, value >= self.upper], [above, not above], mass)[()]

    def cdf(self, y: ArrayLike) -> Array:
        """P(output ≤ y). At a censoring threshold this is the atom: `cdf(0)` is P(zero)."""
        return self._tail(y, above=False)

    def sf(self, y: ArrayLike) -> Array:
        """P(output > y), accurate where it is tiny."""
        return self._tail(y, above=True)

    def ppf(self, p: ArrayLike) -> Array:
        """The output's quantile at probability p."""
        if self.truncated:
            value = self._single.truncated_ppf(p, self.lower, self.upper)
        else:
            value = np.clip(self.latent.ppf(p), self.lower, self.upper)
        return self._origin + self.warp.to_output(value - self._origin) if self.warp else value

    def median(self) -> Array:
        """`ppf(0.5)`."""
        return self.ppf(0.5)

    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]:
        """The ends of the central interval that holds a share `confidence` of the mass."""
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def _moments(self) -> tuple[Array, Array]:
        if self.truncated:
            return self._single.truncated_moments(self.lower, self.upper)
        return self.latent.projected_moments(self.lower, self.upper)

    def _power_mean(self, warp: Warp, k: int) -> Array:
        parts = self.latent.components if isinstance(self.latent, Mixture) else self.latent
        if type(parts) is not Normal:
            raise InputError("A log-Student-t has quantiles but no mean or variance: use median().")
        means = warp.power_mean(replace(parts, loc=parts.loc - self._origin), k)
        return means if parts is self.latent else means.mean(axis=-1)

    def mean(self) -> Array:
        """The output's mean, any atom on a bound included."""
        return self._origin + self._power_mean(self.warp, 1) if self.warp else self._moments()[0]

    def var(self) -> Array:
        """The output's variance."""
        if self.warp:
            first, second = (self._power_mean(self.warp, k) for k in (1, 2))
            return np.maximum(second - first**2, 0)
        return self._moments()[1][()]

    def std(self) -> Array:
        """The output's standard deviation."""
        return np.sqrt(self.var())


def normal(mean: ArrayLike, sd: ArrayLike) -> Predictive:
    """N(mean, sd²). Arrays broadcast, and an sd of zero is a point mass."""
    return censored_normal(mean, sd, -np.inf)


def censored_normal(
    mean: ArrayLike, sd: ArrayLike, lower: float = 0.0, upper: float = np.inf
) -> Predictive:
    """N(mean, sd²) clipped to the bounds: what the papers call projected or censored."""
    return Predictive(_latent(mean, sd), lower, upper)


def truncated_normal(
    mean: ArrayLike, sd: ArrayLike, lower: float = 0.0, upper: float = np.inf
) -> Predictive:
    """N(mean, sd²), given that it lies between the bounds."""
    return Predictive(_latent(mean, sd), lower, upper, truncated=True)


def log_normal(mean: ArrayLike, sd: ArrayLike) -> Predictive:
    """exp(X), where X is N(mean, sd²)."""
    return Predictive(_latent(mean, sd), warp=EXP)


def _latent(mean: ArrayLike, sd: ArrayLike) -> Normal:
    loc, scale = np.broadcast_arrays(np.asarray(mean, float), np.asarray(sd, float))
    if (scale < 0).any():
        raise InputError("A standard deviation cannot be negative.")
    return Normal(loc, scale)
