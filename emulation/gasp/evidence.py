"""A kernel's parameters by EP's marginal likelihood, for one output or several that share them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
lazy from scipy.optimize import minimize

from emulation.arrays import Array
from emulation.gasp import ep
from emulation.gasp.lapack import add_within, invert
from emulation.gasp.sites import SD_PRIOR, Sites, uncensored_sd

# The median and log-sd of the nugget's log-normal prior.
NUGGET_PRIOR = (0.003, 1.5)
# The lower bound keeps every factorisation, in single precision too, well conditioned.
NUGGET_BOUNDS = (1e-4, 1.0)
# In steps of about the posterior's width, L-BFGS need not learn the scales for itself.
_STEP = 0.3


@dataclass(frozen=True)
class Prior:
    """Independent normals, within bounds. A parameter of no spread stays at its centre."""

    centre: Array
    spread: Array
    lower: Array
    upper: Array

    def around(self, centre: Array, narrowing: float) -> Prior:
        """A narrower prior about another centre."""
        return replace(self, centre=centre, spread=narrowing * self.spread)


@dataclass(frozen=True)
class Expansion:
    """A kernel at some runs: output / exp(`log_amplitude`) has covariance σ²·`covariance`.

    `gradient` takes 2·∂L/∂covariance and ∂L/∂log_amplitude to ∂L/∂parameters.
    """

    covariance: Array
    log_amplitude: Array
    gradient: Callable[[Array, Array], Array]


class Family(Protocol):
    """Kernels that differ in a vector of parameters, θ."""

    def expand(self, theta: Array, x: Array) -> Expansion:
        """At runs x (runs, inputs)."""


@dataclass(frozen=True)
class _Group:
    """Outputs y (outputs, runs) that share one factorisation. Only a lone one can be censored."""

    runs: Array
    y: Array
    role: Array
    sites: Sites

    def log_evidence(self, kernel: Expansion, by_covariance: Array, by_amplitude: Array) -> float:
        """With σ at its best. The derivatives are added to the two arrays."""
        runs = self.runs
        exact = self.role == ep.EXACT
        matrix = kernel.covariance.take(runs, 0).take(runs, 1)
        y = self.y * np.exp(-kernel.log_amplitude[runs])
        if exact.all():
            inverse, log_determinant = invert(matrix)
            weights = y @ inverse
            squares = (weights * y).sum(axis=1)
            sd = uncensored_sd(len(runs), squares)
            terms = log_determinant + squares / sd**2 + len(runs) * np.log(2 * np.pi * sd**2)
            evidence = -0.5 * terms.sum()
        else:
            evidence = self.sites.update(matrix, y[0], self.role, margin=np.inf)
            _, values, noise = self.sites.observations(y[0], self.role)
            matrix.flat[:: len(runs) + 1] += noise
            inverse, _ = invert(matrix)
            weights = values[None] @ inverse
            sd = np.array([self.sites.sd])
        # At EP's fixed point the sites can be held still, which leaves ½ tr((aaᵀ − K⁻¹) ∂K):
        # Rasmussen and Williams (2006), eq. 5.27.
        weights /= sd[:, None]
        add_within(by_covariance, runs, weights, inverse)
        by_amplitude[runs] += exact * (weights * y / sd[:, None] - 1).sum(axis=0)
        jacobian = len(y) * kernel.log_amplitude[runs[exact]].sum()
        z = np.log(sd / SD_PRIOR[0]) / SD_PRIOR[1]
        return float(evidence - jacobian - 0.5 * z @ z)


class Evidence:
    """The log marginal likelihood of outputs y (outputs, runs), on the runs that matter at `start`.

    Those are each output's exact runs, and the censored ones within `margin` sd of their bound.
    """

    def __init__(
        self, family: Family, x: Array, y: Array, role: Array, start: Array, margin: float
    ):
        kernel = family.expand(start, x)
        whole = (role == ep.EXACT).all(axis=1)
        groups = []
        if whole.any():
            groups.append(_Group(np.arange(len(x)), y[whole], role[whole][0], Sites.empty(0)))
        for values, roles in zip(y[~whole], role[~whole], strict=True):
            sites = Sites.empty(len(x))
            scaled = values * np.exp(-kernel.log_amplitude)
            sites.update(kernel.covariance, scaled, roles, margin=margin)
            runs = sites.observations(values, roles)[0]
            groups.append(_Group(runs, values[None, runs], roles[runs], sites.select(runs)))
        used = np.unique(np.concatenate([group.runs for group in groups]))
        self._family = family
        self._x = x[used]
        self._groups = [
            replace(group, runs=np.searchsorted(used, group.runs))
            for group in groups
            if len(group.runs)
        ]

    def __call__(self, theta: Array) -> tuple[float, Array]:
        """The value and its gradient."""
        kernel = self._family.expand(theta, self._x)
        slopes = np.zeros_like(kernel.covariance), np.zeros(len(self._x))
        value = sum(group.log_evidence(kernel, *slopes) for group in self._groups)
        return value, kernel.gradient(*slopes)


def maximise(
    family: Family,
    prior: Prior,
    x: Array,
    y: Array,
    role: Array,
    start: Array,
    *,
    steps: int,
    margin: float = 3.0,
    weight: float = 1.0,
) -> tuple[Array, float]:
    """The posterior mode by L-BFGS, and the log posterior there, up to a constant.

    y and `role` are (outputs, runs). A `weight` under 1 allows for outputs that say the same thing.
    """
    evidence = Evidence(family, x, y, role, start, margin)
    free = prior.spread > 0
    unit = _STEP * prior.spread[free]

    def position_of(theta: Array) -> Array:
        return (theta - prior.centre)[free] / unit

    def theta_at(position: Array) -> Array:
        theta = prior.centre.copy()
        theta[free] += position * unit
        return theta

    def loss(position: Array) -> tuple[float, Array]:
        value, gradient = evidence(theta_at(position))
        z = _STEP * position
        return float(z @ z) / 2 - weight * value, _STEP * z - weight * gradient[free] * unit

    result = minimize(
        loss,
        position_of(start),
        jac=True,
        method="L-BFGS-B",
        bounds=np.column_stack([position_of(prior.lower), position_of(prior.upper)]),
        options={"maxiter": steps, "maxfun": steps + 3, "gtol": 0.4, "ftol": 1e-9},
    )
    if not np.isfinite(result.fun):
        return start, -np.inf
    return theta_at(result.x), -result.fun
