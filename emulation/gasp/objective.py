"""The papers' estimate of the ranges: the mode of the integrated likelihood times a prior."""

from dataclasses import replace

import numpy as np
from scipy.linalg import LinAlgError, lapack, solve_triangular
lazy from scipy.optimize import minimize

from emulation.arrays import Array
from emulation.gasp.posterior import Posterior, Process

PRIORS = ("reference", "jointly_robust")
# Past this condition number of R, the objective is rounding noise.
_WORST_CONDITION = 1e13


def _log_reference_prior(fit: Posterior, fit_nugget: bool) -> float:
    """½ log|I|, as a density in the logarithms of the ranges and of the nugget."""
    process = fit.process
    runs, terms = fit.white_basis.shape
    projected = solve_triangular(fit.factor, fit.white_basis, lower=True, trans="T")
    q = fit.solve(np.eye(runs)) - projected @ fit.beta_spread @ projected.T
    distances = process.kernel.distances(fit.x, fit.x.T)
    correlation = process.kernel.correlation(distances, process.ranges)
    w = [
        (correlation * process.kernel.log_slope(j, distance / process.ranges[j])) @ q
        for j, distance in enumerate(distances)
        if distance.any()
    ]
    if fit_nugget:
        w.append(process.nugget * q)
    information = np.full((len(w) + 1, len(w) + 1), float(runs - terms))
    information[0, 1:] = information[1:, 0] = [np.trace(each) for each in w]
    information[1:, 1:] = np.einsum("aij,bji->ab", w, w, optimize=True)
    with np.errstate(divide="ignore"):
        return float(0.5 * np.linalg.slogdet(information)[1])


def _log_robust_prior(fit: Posterior, fit_nugget: bool) -> float:
    process = fit.process
    runs, inputs = fit.x.shape
    spacing = runs ** (-1 / inputs)
    t = spacing * (process.kernel.spans(fit.x) / process.ranges).sum()
    if fit_nugget:
        t += process.nugget
    return float(0.2 * np.log(t) - (0.2 + inputs) * spacing * t)


def _log_posterior(process: Process, x: Array, y: Array, prior: str, fit_nugget: bool) -> float:
    try:
        fit = process.condition(x, y)
    except LinAlgError:
        return -np.inf
    if lapack.dpocon(fit.factor, len(x), uplo="L")[0] * _WORST_CONDITION < 1:
        return -np.inf
    runs, terms = fit.white_basis.shape
    square = max(fit.square, 1e-24 * (y @ y), 1e-300)  # Data that lie on the trend leave none.
    likelihood = 0.5 * np.linalg.slogdet(fit.beta_spread)[1] - np.log(np.diag(fit.factor)).sum()
    log_prior = _log_reference_prior if prior == "reference" else _log_robust_prior
    return float(likelihood - 0.5 * (runs - terms) * np.log(square) + log_prior(fit, fit_nugget))


def estimate(
    process: Process, x: Array, y: Array, prior: str, *, fit_ranges: bool, fit_nugget: bool
) -> Process:
    """`process` with its ranges, its nugget or both at their posterior mode."""
    start = np.log([*process.ranges, 1e-3])
    free = np.array([fit_ranges] * len(process.ranges) + [fit_nugget])

    def at(theta: Array) -> Process:
        values = np.array([*process.ranges, process.nugget])
        values[free] = np.exp(theta)
        return replace(process, ranges=values[:-1], nugget=values[-1])

    def loss(theta: Array) -> float:
        if np.abs(theta - start[free]).max() > 12:
            return np.inf
        return -_log_posterior(replace(at(theta), beta=None), x, y, prior, fit_nugget)

    # The surface can have several modes, so scan before descending.
    best = min((start[free] + shift for shift in np.linspace(-8, 3, 45)), key=loss)
    if not np.isfinite(loss(best)):
        raise LinAlgError("No range gives a correlation matrix that can be factorised.")
    simplex = np.vstack([best, best - 0.4 * np.eye(len(best))])
    options = {"initial_simplex": simplex, "xatol": 1e-6, "fatol": 1e-8, "adaptive": len(best) > 2}
    return at(minimize(loss, best, method="Nelder-Mead", options=options).x)
