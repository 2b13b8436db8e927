"""EP for many outputs that have one covariance, with the work that they share done once.

Outputs that are alike are exact at mostly the same runs. Conditioning on those runs costs the cube
of their number, and leaves each output only a few of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import LinAlgError

from emulation.arrays import Array
from emulation.gasp import ep
from emulation.gasp.lapack import invert_cholesky, multiply_lower
from emulation.gasp.sites import SD_PRIOR, Sites, uncensored_sd

_TOLERANCE = 0.1
_ALIKE = 32  # So many outputs in a row.


class AtRuns(NamedTuple):
    """The latent's posterior mean and sd (outputs, runs); and σ, NaN where the arithmetic fails."""

    mean: Array
    spread: Array
    sd: Array


class _Given(NamedTuple):
    """The other runs, once some are known: their covariance and mean, and each output's yᵀK⁻¹y."""

    covariance: Array
    mean: Array
    squares: Array


def _given(covariance: Array, y: Array, known: Array) -> _Given:
    """Rasmussen and Williams (2006), eq. A.6, for the runs of the mask `known`."""
    if not known.any():
        return _Given(covariance, np.zeros_like(y), np.zeros(len(y)))
    factor = covariance[np.ix_(known, known)]
    if not invert_cholesky(factor):
        raise LinAlgError("The runs' covariance is not positive definite.")
    cross = covariance[np.ix_(known, ~known)]
    white = np.ascontiguousarray(y[:, known].T)
    multiply_lower(factor, cross)
    multiply_lower(factor, white)
    left = covariance[np.ix_(~known, ~known)]
    left -= cross.T @ cross
    return _Given(left, white.T @ cross, (white**2).sum(axis=0))


def _alike(covariance: Array, y: Array, role: Array, margin: float) -> AtRuns:
    found = AtRuns(y.copy(), np.zeros_like(y), np.full(len(y), np.nan))
    known = (role == ep.EXACT).all(axis=0)
    given = _given(covariance, y, known)
    rest = np.flatnonzero(~known)
    for row, (mean, square) in enumerate(zip(given.mean, given.squares, strict=True)):
        sites = Sites.empty(len(rest))
        prior = np.array([*SD_PRIOR[:2], len(known) - len(rest), square])
        try:
            sites.update(
                given.covariance, y[row, rest] - mean, role[row, rest],
                margin=margin, tolerance=_TOLERANCE, sd_prior=prior,
            )  # fmt: skip
        except LinAlgError:
            continue
        found.mean[row, rest] = sites.at_runs[0] + mean
        found.spread[row, rest] = sites.at_runs[1]
        found.sd[row] = sites.sd
    return found


def condition(covariance: Array, y: Array, role: Array, margin: float) -> AtRuns:
    """`ep.condition` for each row of y and `role` (outputs, runs). Like rows should be adjacent."""
    found = AtRuns(y.copy(), np.zeros_like(y), np.full(len(y), np.nan))
    whole = (role == ep.EXACT).all(axis=1)
    if whole.any():
        squares = _given(covariance, y[whole], np.ones(len(covariance), bool)).squares
        found.sd[whole] = uncensored_sd(len(covariance), squares)
    others = np.flatnonzero(~whole)
    for start in range(0, len(others), _ALIKE):
        rows = others[start : start + _ALIKE]
        for every, some in zip(found, _alike(covariance, y[rows], role[rows], margin), strict=True):
            every[rows] = some
    return found
