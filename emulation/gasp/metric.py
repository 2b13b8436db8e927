"""The kernel of a grid's cells: Matérn 3/2 of one distance, in a metric that is learned.

Each input, on its unit scale, gives one feature: its distance from the middle. A periodic one
gives two: (cos, sin). With u the features of the inputs that are not periodic,

    z = (I + shear) · (features ∘ exp(log_scale + growth · u))
    latent / exp(amplitude · u)  has covariance  σ² (Matérn(|z − z'|) + hᵀh'/2 + η δ)

where h is 1 and the features. Shear lets inputs trade off, as a larger volume does against a higher
friction. Growth lets one input matter more as another rises, as direction does with volume.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.gasp.evidence import NUGGET_BOUNDS, NUGGET_PRIOR, Expansion, Prior
from emulation.gasp.kernels import Placed

_TREND_VARIANCE = 0.5
# The prior sd of each kind of parameter, and how many of them a parameter may stray.
_SCALE_SD = 0.8
_SHEAR_SD = 0.3
_GROWTH_SD = 0.5
_AMPLITUDE_SD = 0.5
_MOST_SDS = 5


class Parameters(NamedTuple):
    """The parts of θ, in the order in which a fit stores them."""

    log_scale: Array  # (inputs,)
    log_nugget: Array  # (1,)
    shear: Array  # (features, features)
    growth: Array  # (inputs, inputs that are not periodic)
    amplitude: Array  # (inputs that are not periodic,)

    def flat(self) -> Array:
        """θ."""
        return np.concatenate([np.ravel(part) for part in self])


def _matern(a: Array, b: Array) -> tuple[Array, Array]:
    """(1 + r)·exp(−r) and exp(−r), for r = √3·|a − b| between the rows of a and of b."""
    r = (-6 * a) @ b.T
    r += 3 * np.einsum("pf,pf->p", a, a)[:, None]
    r += 3 * np.einsum("pf,pf->p", b, b)
    np.sqrt(np.abs(r, out=r), out=r)  # Rounding can make a square of zero negative.
    decay = np.negative(r)
    np.exp(decay, out=decay)
    r += 1
    r *= decay
    return r, decay


@dataclass(frozen=True, eq=False)
class MetricFamily:
    """For inputs of which some are `periodic`, with a period of 1."""

    periodic: Array

    @cached_property
    def _owner(self) -> Array:
        """The input that each feature comes from."""
        return np.append(np.arange(len(self.periodic)), np.flatnonzero(self.periodic))

    @cached_property
    def _zeros(self) -> Parameters:
        inputs, features = len(self.periodic), len(self._owner)
        plain = int((~self.periodic).sum())
        shapes = [[inputs], [1], [features, features], [inputs, plain], [plain]]
        return Parameters(*(np.zeros(shape) for shape in shapes))

    def parameters(self, theta: Array) -> Parameters:
        """θ in its parts."""
        parts = np.split(theta, np.cumsum([part.size for part in self._zeros])[:-1])
        shaped = (part.reshape(zero.shape) for part, zero in zip(parts, self._zeros, strict=True))
        return Parameters(*shaped)

    def prior(self, *, flexible: bool, amplitude: Array | None) -> Prior:
        """Shear and growth stay zero unless `flexible`, and the amplitude unless it has a guess."""
        zeros = self._zeros
        centre = zeros._replace(
            log_nugget=np.log(NUGGET_PRIOR[:1]),
            amplitude=zeros.amplitude if amplitude is None else amplitude,
        )
        spread = Parameters(
            zeros.log_scale + _SCALE_SD,
            np.array(NUGGET_PRIOR[1:]),
            (1 - np.eye(len(zeros.shear))) * (_SHEAR_SD if flexible else 0),
            zeros.growth + (_GROWTH_SD if flexible else 0),
            zeros.amplitude + (0 if amplitude is None else _AMPLITUDE_SD),
        )
        lower, upper = (
            self.parameters(centre.flat() + sds * spread.flat())._replace(
                log_nugget=np.log([bound])
            )
            for sds, bound in zip((-_MOST_SDS, _MOST_SDS), NUGGET_BOUNDS, strict=True)
        )
        return Prior(centre.flat(), spread.flat(), lower.flat(), upper.flat())

    def plain(self, x: Array) -> Array:
        """u: the features of the inputs that are not periodic."""
        return x[:, ~self.periodic] - 0.5

    def embed(self, parameters: Parameters, x: Array) -> tuple[Array, Array, Array]:
        """The scaled features; z; and a basis whose Gram matrix is the trend's covariance."""
        angle = 2 * np.pi * x[:, self.periodic]
        basis = np.concatenate([np.ones((len(x), 1)), x - 0.5, np.sin(angle) / 2], axis=1)
        features = basis[:, 1:]
        features[:, self._owner[len(self.periodic) :]] = np.cos(angle) / 2
        log_scale = parameters.log_scale + self.plain(x) @ parameters.growth.T
        scaled = features * np.exp(log_scale[:, self._owner])
        return scaled, scaled + scaled @ parameters.shear.T, _TREND_VARIANCE**0.5 * basis

    def expand(self, theta: Array, x: Array) -> Expansion:
        """At runs x (runs, inputs)."""
        parameters = self.parameters(theta)
        u = self.plain(x)
        scaled, z, trend = self.embed(parameters, x)
        nugget = np.exp(parameters.log_nugget)
        covariance, decay = _matern(z, z)
        covariance += trend @ trend.T
        covariance.flat[:: len(x) + 1] += nugget

        def gradient(by_covariance: Array, by_amplitude: Array) -> Array:
            # ∂ Matérn / ∂z = −3·exp(−r)·(z − z')
            pull = by_covariance * decay
            by_z = 3 * (pull @ z - pull.sum(axis=1, keepdims=True) * z)
            by_feature = (by_z + by_z @ parameters.shear) * scaled
            by_input = by_feature @ np.eye(len(self.periodic))[self._owner]
            return Parameters(
                by_input.sum(axis=0),
                0.5 * nugget * np.trace(by_covariance),
                by_z.T @ scaled,
                by_input.T @ u,
                by_amplitude @ u,
            ).flat()

        return Expansion(covariance, u @ parameters.amplitude, gradient)


class MetricKernel:
    """One member of the family."""

    name = "metric_matern32"

    def __init__(self, periodic: Array, theta: Array):
        self.theta = theta
        self._family = MetricFamily(periodic)
        self._parameters = self._family.parameters(theta)
        self.nugget = float(np.exp(self._parameters.log_nugget[0]))

    def place(self, x: Array, dtype: type = np.float64) -> Placed:
        """Points x (points, inputs), as the kernel sees them."""
        _, z, trend = self._family.embed(self._parameters, x)
        amplitude = np.exp(self._family.plain(x) @ self._parameters.amplitude)
        return Placed(z.astype(dtype), trend.astype(dtype), amplitude)

    def correlation(self, a: Array, b: Array) -> Array:
        """Between two sets of placed coordinates."""
        return _matern(a, b)[0]
