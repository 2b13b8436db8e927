"""Distributions of a latent value, before any bound or change of scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from emulation.arrays import Array

# An sd of zero is a point mass; flooring it avoids 0/0 and changes nothing that a float can show.
_TINY = 1e-100


@dataclass(frozen=True)
class Normal:
    """N(loc, scale²), elementwise."""

    loc: Array
    scale: Array

    def standardise(self, value: ArrayLike) -> Array:
        """(value − loc) / scale. A point mass counts as lying just below its own `loc`."""
        z = (value - self.loc) / np.maximum(self.scale, _TINY)
        return np.where((self.scale == 0) & (z == 0), 1 / _TINY, z)

    def cdf(self, value: ArrayLike) -> Array:
        """P(X ≤ value)."""
        return self._cdf(self.standardise(value))

    def sf(self, value: ArrayLike) -> Array:
        """P(X > value)."""
        return self._cdf(-self.standardise(value))

    def ppf(self, p: ArrayLike) -> Array:
        """The quantile at probability p."""
        return self.loc + np.maximum(self.scale, _TINY) * self._ppf(np.asarray(p, float))

    def _cdf(self, z: Array) -> Array:
        return special.ndtr(z)

    def _ppf(self, p: Array) -> Array:
        return special.ndtri(p)

    def _log_cdf(self, z: Array) -> Array:
        return special.log_ndtr(z)

    def _ppf_of_log(self, log_p: Array) -> Array:
        return special.ndtri_exp(log_p)

    def _log_mass(self, a: Array, b: Array) -> Array:
        """log P(a < Z < b), from the tail that keeps its digits."""
        flip = a > 0
        low = self._log_cdf(np.where(flip, -b, a))
        high = self._log_cdf(np.where(flip, -a, b))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(a >= b, -np.inf, high + np.log(-np.expm1(low - high)))

    def log_mass(self, lower: ArrayLike, upper: ArrayLike) -> Array:
        """log P(lower < X ≤ upper)."""
        return self._log_mass(self.standardise(lower), self.standardise(upper))

    def truncated_ppf(self, p: ArrayLike, lower: float, upper: float) -> Array:
        """The quantile at probability p, given that the value lies between the bounds."""
        a, b = self.standardise(lower), self.standardise(upper)
        sign = np.where(a > 0, -1.0, 1.0)
        with np.errstate(divide="ignore"):
            log_p = np.logaddexp(
                np.log1p(-np.asarray(p)) + self._log_cdf(sign * a),
                np.log(p) + self._log_cdf(sign * b),
            )
        z = sign * self._ppf_of_log(np.minimum(log_p, 0))
        value = self.loc + np.maximum(self.scale, _TINY) * z
        return np.clip(np.where(self.scale == 0, self.loc, value), lower, upper)

    def _standard_moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        """E Z and E Z² on (a, b)."""
        log_norm = self._log_mass(a, b) + 0.5 * np.log(2 * np.pi)
        at_a = np.exp(-0.5 * a * a - log_norm)
        at_b = np.exp(-0.5 * b * b - log_norm)
        return at_a - at_b, 1 + _times(a, at_a) - _times(b, at_b)

    def _refine(self, lower: float, upper: float, mean: Array, variance: Array) -> None:
        """Far into a tail, or on a sliver, the closed form cancels: integrate from the bound."""
        a, b = self.standardise(lower), self.standardise(upper)
        scale = np.broadcast_to(np.maximum(self.scale, _TINY), a.shape)
        hard = (a > 6) | (b < -6) | (upper - lower < 0.05 * scale)
        hard &= self.scale > 0
        flip = (b < -6)[hard]
        scale = scale[hard]
        start = np.where(flip, -b[hard], a[hard])
        length = np.minimum((upper - lower) / scale, 40 / np.maximum(start, 6))
        nodes, weights = special.roots_sh_legendre(40)
        excess = np.outer(length, nodes)
        density = weights * np.exp(-excess * (start[:, None] + excess / 2))
        density /= density.sum(axis=1, keepdims=True)
        first = (density * excess).sum(axis=1)
        mean[hard] = np.where(flip, upper - scale * first, lower + scale * first)
        variance[hard] = scale**2 * (density * (excess - first[:, None]) ** 2).sum(axis=1)

    def truncated_moments(self, lower: float, upper: float) -> tuple[Array, Array]:
        """Mean and variance, given that the value lies between the bounds."""
        with np.errstate(invalid="ignore", over="ignore"):
            first, second = self._standard_moments(self.standardise(lower), self.standardise(upper))
            mean = np.array(self.loc + self.scale * first)
            variance = np.array(
                self.scale**2 * np.where(np.isinf(second), second, second - first**2)
            )
        self._refine(lower, upper, mean, variance)
        point = self.scale == 0
        mean = np.clip(np.where(point, self.loc, mean), lower, upper)
        return mean, np.where(point, 0.0, variance)

    def projected_moments(
        self, lower: float = -np.inf, upper: float = np.inf
    ) -> tuple[Array, Array]:
        """Mean and variance of the value clipped to the bounds."""
        inner_mean, inner_variance = self.truncated_moments(lower, upper)
        inside = np.exp(self.log_mass(lower, upper))
        atoms = [(lower, self.cdf(lower)), (upper, self.sf(upper))]
        atoms = [(bound, mass) for bound, mass in atoms if np.isfinite(bound)]
        mean = _times(inner_mean, inside) + sum(bound * mass for bound, mass in atoms)
        variance = _times(inner_variance + (inner_mean - mean) ** 2, inside)
        return mean, variance + sum(mass * (bound - mean) ** 2 for bound, mass in atoms)


@dataclass(frozen=True)
class StudentT(Normal):
    """loc + scale·T, where T has `df` degrees of freedom."""

    df: float

    def _cdf(self, z: Array) -> Array:
        return special.stdtr(self.df, z)

    def _ppf(self, p: Array) -> Array:
        return np.where(p == 0, -np.inf, special.stdtrit(self.df, p))

    def _log_cdf(self, z: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.where(z > 0, np.log1p(-self._cdf(-z)), np.log(self._cdf(z)))

    def _ppf_of_log(self, log_p: Array) -> Array:
        return self._ppf(np.exp(log_p))

    def _standard_moments(self, a: Array, b: Array) -> tuple[Array, Array]:
        # The formulae divide by df − 1 and df − 2; a nudge keeps their finite limits.
        df = self.df + 1e-7 if self.df in (1, 2) else self.df
        log_norm = StudentT(self.loc, self.scale, df)._log_mass(a, b) + special.betaln(0.5, df / 2)
        at_a, at_b = (
            np.exp((1 - df) / 2 * np.log1p(z * z / df) - log_norm) * df**0.5 for z in (a, b)
        )
        second = (df + _times(a, at_a) - _times(b, at_b)) / (df - 2)
        unbounded = np.isinf(a) | np.isinf(b)
        first = np.where(unbounded & (self.df <= 1), np.nan, (at_a - at_b) / (df - 1))
        return first, np.where(unbounded & (self.df <= 2), np.inf, second)

    def _refine(self, lower: float, upper: float, mean: Array, variance: Array) -> None:
        # Polynomial tails do not cancel; they underflow only where the value is at its bound.
        lost = np.isneginf(self.log_mass(lower, upper))
        mean[lost] = np.broadcast_to(self.loc, lost.shape)[lost]
        variance[lost] = 0.0


@dataclass(frozen=True)
class Mixture:
    """Equally likely normals, indexed by the last axis of `components`."""

    components: Normal

    def cdf(self, value: ArrayLike) -> Array:
        """P(X ≤ value)."""
        return self.components.cdf(np.expand_dims(value, -1)).mean(axis=-1)

    def sf(self, value: ArrayLike) -> Array:
        """P(X > value)."""
        return self.components.sf(np.expand_dims(value, -1)).mean(axis=-1)

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        """Values (..., knots) that span the mixture, and their normal scores."""
        low = self.components.ppf(1e-7).min(axis=-1)
        high = self.components.ppf(1 - 1e-7).max(axis=-1)
        knots = np.linspace(low, high, 96)
        scores = special.ndtri(np.clip([self.cdf(knot) for knot in knots], 1e-15, 1 - 1e-15))
        return np.moveaxis(knots, 0, -1), np.moveaxis(scores, 0, -1)

    def ppf(self, p: ArrayLike) -> Array:
        """Interpolated in normal scores: exact for one normal, and finer than sampling noise."""
        z = special.ndtri(np.asarray(p, float))
        found = np.vectorize(np.interp, signature="(),(k),(k)->()")(z, *self._table[::-1])
        return np.where(np.isinf(z), z, found)

    def projected_moments(
        self, lower: float = -np.inf, upper: float = np.inf
    ) -> tuple[Array, Array]:
        """Mean and variance of the value clipped to the bounds."""
        means, variances = self.components.projected_moments(lower, upper)
        return means.mean(axis=-1), variances.mean(axis=-1) + means.var(axis=-1)


def _times(value: Array, weight: Array) -> Array:
    """value·weight, where no weight cancels even an infinite value."""
    return np.where(weight == 0, 0.0, value) * weight
