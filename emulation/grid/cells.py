"""Cells that share a kernel: fitting them by EP, and predicting them by two matrix products.

A cell keeps its latent's posterior mean m and sd s at the runs. With kriging weights
w(x) = K⁻¹k(x) and plain kriging variance v(x), its latent at x has mean w·m, which is exactly
EP's, and variance σ²v + (w·s)², which is close to EP's.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg import LinAlgError

from emulation.arrays import Array
from emulation.gasp import ep
from emulation.gasp.kernels import Placed
from emulation.gasp.lapack import invert_cholesky, multiply_lower
from emulation.gasp.latent import Normal
from emulation.gasp.sites import Sites, uncensored_sd

# A dry run this many sd below zero gets no site. At 3 there are thrice as many, and no gain.
MARGIN = 2.0
_TOLERANCE = 0.1
# Cells are predicted in tiles of this many, which a map's inner loop takes at once.
TILE = 32


class ClassKernel(Protocol):
    """Over unit inputs. A fit stores its `name` and `theta`."""

    name: str
    theta: Array
    nugget: float

    def place(self, x: Array, dtype: type = np.float64) -> Placed: ...
    def correlation(self, a: Array, b: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Sample:
    """All that a task needs to know of some cells' runs. It can be sent to another machine."""

    x: Array  # (runs, inputs)
    y: Array  # (cells, runs): the latent over `unit`, and 0 where it is dry or missing
    role: Array
    nearness: Array  # from 1 where a dry run's flow passes close by, to 0 where it stays far off
    unit: Array  # (cells, 1): in which the prior of σ is set

    def select(
        self, cells: Array | slice = slice(None), runs: Array | slice = slice(None)
    ) -> Sample:
        """Some of the cells, or some of the runs."""
        y, role, nearness = (
            np.ascontiguousarray(array[cells][:, runs])
            for array in (self.y, self.role, self.nearness)
        )
        return Sample(self.x[runs], y, role, nearness, self.unit[cells])

    def reached(self, runs: Array | slice = slice(None)) -> Array:
        """The numbers of the cells that any of some runs reaches."""
        return np.flatnonzero((self.y[:, runs] > 0).any(axis=1))


class Terms(NamedTuple):
    """The latent (points, cells) is amplitude × N(mean, σ²·unexplained + borrowed²)."""

    tiled: Array  # (points, 2, tiles, TILE): w·m, and w·s
    cells: int
    unexplained: Array  # v (points,)
    amplitude: Array  # (points,)

    @property
    def mean(self) -> Array:
        """w·m."""
        return self.tiled[:, 0].reshape(len(self.tiled), -1)[:, : self.cells]

    @property
    def borrowed(self) -> Array:
        """w·s: the doubt that comes from not knowing how dry the dry runs were."""
        return self.tiled[:, 1].reshape(len(self.tiled), -1)[:, : self.cells]


def _between(kernel: ClassKernel, a: Placed, b: Placed) -> Array:
    covariance = kernel.correlation(a.coordinates, b.coordinates)
    covariance += a.trend @ b.trend.T
    return covariance


def _covariance(kernel: ClassKernel, x: Array) -> Array:
    runs = kernel.place(x)
    return _between(kernel, runs, runs) + kernel.nugget * np.eye(len(x))


def _inverse_factor(covariance: Array) -> Array:
    factor = covariance.copy()
    if not invert_cholesky(factor):
        raise LinAlgError("The runs' covariance is not positive definite.")
    return np.tril(factor)


@dataclass(frozen=True, eq=False)
class Cells:
    """m and s (cells, runs) and σ (cells,) of cells that share a kernel."""

    kernel: ClassKernel
    x: Array
    mean: Array
    spread: Array
    sd: Array

    @classmethod
    def fit(cls, kernel: ClassKernel, sample: Sample) -> Cells:
        """σ is NaN at a cell whose arithmetic fails."""
        covariance = _covariance(kernel, sample.x)
        y = sample.y / kernel.place(sample.x).amplitude
        mean, spread, sd = y.copy(), np.zeros_like(y), np.full(len(y), np.nan)
        whole = (sample.role == ep.EXACT).all(axis=1)
        if whole.any():
            white = y[whole] @ _inverse_factor(covariance).T
            sd[whole] = uncensored_sd(len(sample.x), (white**2).sum(axis=1))
        for cell in np.flatnonzero(~whole):
            sites = Sites.empty(len(sample.x))
            try:
                sites.update(
                    covariance, y[cell], sample.role[cell], margin=MARGIN, tolerance=_TOLERANCE
                )
            except LinAlgError:
                continue
            mean[cell], spread[cell] = sites.at_runs
            sd[cell] = sites.sd
        # A normal's tail would give a small flow a chance of reaching every cell of the map.
        spread = np.where(sample.role == ep.CENSORED, spread * sample.nearness, spread)
        arrays = sample.unit * mean, sample.unit * spread, sample.unit[:, 0] * sd
        return cls(kernel, sample.x, *(array.astype(np.float32) for array in arrays))

    def __len__(self) -> int:
        return len(self.sd)

    @cached_property
    def _factor(self) -> Array:
        """L⁻¹, where K = LLᵀ. Single precision halves the cost of every product."""
        return _inverse_factor(_covariance(self.kernel, self.x)).astype(np.float32)

    @cached_property
    def tiles(self) -> Array:
        """The cells' numbers, as (tiles, TILE). The last cell fills up the last tile."""
        count = -(-len(self) // TILE)
        return np.minimum(np.arange(count * TILE), len(self) - 1).reshape(count, TILE)

    @cached_property
    def _white(self) -> Array:
        """L⁻¹m and L⁻¹s, side by side."""
        rows = self.tiles.ravel()
        white = np.ascontiguousarray(np.vstack([self.mean[rows], self.spread[rows]]).T)
        multiply_lower(self._factor, white)
        return white

    def select(self, cells: Array | slice) -> Cells:
        """Some of the cells, without factorising again."""
        some = replace(self, mean=self.mean[cells], spread=self.spread[cells], sd=self.sd[cells])
        return some.factorised_as(self)

    def factorised_as(self, other: Cells) -> Cells:
        """These cells, sharing the factor of others that have the same kernel and runs."""
        vars(self)["_factor"] = other._factor
        return self

    @cached_property
    def _runs(self) -> Placed:
        return self.kernel.place(self.x, np.float32)

    def _project(self, points: Array) -> tuple[Placed, Array]:
        """The points, and L⁻¹k(x) as (runs, points)."""
        placed = self.kernel.place(points, np.float32)
        projected = _between(self.kernel, self._runs, placed)
        multiply_lower(self._factor, projected)
        return placed, projected

    def terms(self, points: Array) -> Terms:
        """At unit inputs (points, inputs)."""
        placed, projected = self._project(points)
        tiled = (projected.T @ self._white).reshape(len(points), 2, *self.tiles.shape)
        prior = 1 + np.einsum("pt,pt->p", placed.trend, placed.trend)
        explained = np.einsum("rp,rp->p", projected, projected)
        unexplained = np.maximum(prior - explained, 0) + self.kernel.nugget
        return Terms(tiled, len(self), unexplained, placed.amplitude.astype(np.float32))

    def median(self, points: Array) -> Array:
        """Of the latent (points, cells), in single precision and at half the cost of `latent`."""
        placed, projected = self._project(points)
        return (projected * placed.amplitude.astype(np.float32)).T @ self._white[:, : len(self)]

    def latent(self, points: Array) -> Normal:
        """(points, cells)."""
        terms = self.terms(points)
        sd = np.sqrt(np.outer(terms.unexplained, self.sd**2) + terms.borrowed**2)
        amplitude = terms.amplitude[:, None].astype(float)
        return Normal(amplitude * terms.mean, amplitude * sd)

    def covariance(self, cell: int, a: Array, b: Array) -> Array:
        """Of one cell's latent between two sets of points, if its dry runs err independently."""
        (first, left), (second, right) = self._project(a), self._project(b)
        kriging = self.sd[cell] ** 2 * (_between(self.kernel, first, second) - left.T @ right)
        lent = self._factor * self.spread[cell]
        covariance = kriging + (left.T @ lent) @ (lent.T @ right)
        return covariance * np.outer(first.amplitude, second.amplitude)
