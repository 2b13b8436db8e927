"""The covariance between a design's runs and some points, for one block's ranges after another."""

import numpy as np

from emulation.arrays import Array
from emulation.gasp.kernels import Columns
from emulation.gasp.likelihood import TREND_VARIANCE, Model


class Cross:
    """All over σ². On a lattice the kernel is a product of small factors, and is kept so."""

    def __init__(self, model: Model, points: Columns):
        self._kernel, self._distances = model.kernel, model.kernel.distances(model.x, points)
        self.shape = np.broadcast_shapes(*(np.shape(column) for column in points))
        terms = [
            np.broadcast_to(term, self.shape) for term in (np.ones(1), *model.trend.terms(points))
        ]
        self._run_basis = TREND_VARIANCE * model.trend.basis(model.x)
        self._point_basis = np.reshape(terms, (len(terms), -1))
        self.prior_variance = 1 + TREND_VARIANCE * np.square(terms).sum(axis=0)  # less the nugget

    def _factors(self, ranges: Array) -> tuple[Array, Array]:
        """The correlation along the points' last axis, and along the rest: each (runs, points)."""
        runs = len(self._run_basis)
        last: Array = np.ones(1)
        rest: Array = np.ones(1)
        for j, distance in enumerate(self._distances):
            factor = self._kernel.factor(j, distance / ranges[j])
            last, rest = (last * factor, rest) if factor.shape[-1] > 1 else (last, rest * factor)
        rest = np.broadcast_to(rest, (runs, *self.shape[:-1], 1)).reshape(runs, -1)
        return np.broadcast_to(last.reshape(len(last), -1), (runs, self.shape[-1])), rest

    def single(self, ranges: Array) -> Array:
        """(runs, points) in single precision."""
        last, rest = (factor.astype(np.float32) for factor in self._factors(ranges))
        total = np.einsum("ir,il->irl", rest, last).reshape(len(last), -1)
        total += self._run_basis.astype(np.float32) @ self._point_basis.astype(np.float32)
        return total

    def times(self, weights: Array, ranges: Array) -> Array:
        """weights (cells, runs) · covariance, as (cells, *points), without forming the latter."""
        last, rest = self._factors(ranges)
        total = weights @ self._run_basis @ self._point_basis
        if rest.shape[1] == 1:
            total += (weights * rest.T) @ last
        else:
            total += (rest.T @ np.einsum("ci,il->cil", weights, last)).reshape(total.shape)
        return total.reshape(-1, *self.shape)
