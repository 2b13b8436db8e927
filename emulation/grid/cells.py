"""Cells that share a kernel: fitting them by EP, and predicting them by two matrix products.

A cell keeps its latent's posterior mean m and sd s at the runs. With kriging weights
w(x) = K⁻¹k(x) and plain kriging variance v(x), its latent at x has mean w·m, which is exactly
EP's, and variance σ²v + (w·s)², which is close to EP's.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.gasp import ep, together
from emulation.gasp.lapack import multiply_lower
from emulation.gasp.latent import Normal
from emulation.grid.kriging import ClassKernel, Kriging

# A dry run this many sd below zero gets no site. At 3 there are thrice as many, and no gain.
MARGIN = 2.0
# Cells are predicted in tiles of this many, which a map's inner loop takes at once.
TILE = 32
# A latent whose mean is this many sd below zero is taken to be dry: 1 in 10⁹.
SURELY_DRY = 6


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


@dataclass(frozen=True, eq=False)
class Cells:
    """m and s (cells, runs) and σ (cells,) of cells that share a kernel.

    Those that are `sparing` of memory keep no whitened copy of m and s between predictions.
    """

    kriging: Kriging
    mean: Array
    spread: Array
    sd: Array
    sparing: bool = False

    @classmethod
    def fit(cls, kernel: ClassKernel, sample: Sample) -> Cells:
        """σ is NaN at a cell whose arithmetic fails."""
        kriging = Kriging(kernel, sample.x)
        y = sample.y / kernel.place(sample.x).amplitude
        mean, spread, sd = together.condition(kriging.covariance(), y, sample.role, MARGIN)
        # A normal's tail would give a small flow a chance of reaching every cell of the map.
        spread = np.where(sample.role == ep.CENSORED, spread * sample.nearness, spread)
        single = partial(np.asarray, dtype=np.float32)
        unit = sample.unit
        return cls(kriging, single(unit * mean), single(unit * spread), single(unit[:, 0] * sd))

    def __len__(self) -> int:
        return len(self.sd)

    @cached_property
    def tiles(self) -> Array:
        """The cells' numbers, as (tiles, TILE). The last cell fills up the last tile."""
        count = -(-len(self) // TILE)
        return np.minimum(np.arange(count * TILE), len(self) - 1).reshape(count, TILE)

    def _whitened(self) -> Array:
        rows = self.tiles.ravel()
        white = np.ascontiguousarray(np.vstack([self.mean[rows], self.spread[rows]]).T)
        multiply_lower(self.kriging.whitener, white)
        return white

    _kept_white = cached_property(_whitened)

    @property
    def _white(self) -> Array:
        """L⁻¹m and L⁻¹s, side by side."""
        return self._whitened() if self.sparing else self._kept_white

    def select(self, cells: Array | slice) -> Cells:
        """Some of the cells."""
        return replace(self, mean=self.mean[cells], spread=self.spread[cells], sd=self.sd[cells])

    def terms(self, points: Array) -> Terms:
        """At unit inputs (points, inputs)."""
        placed, projected = self.kriging.project(points)
        tiled = (projected.T @ self._white).reshape(len(points), 2, *self.tiles.shape)
        prior = 1 + np.einsum("pt,pt->p", placed.trend, placed.trend)
        explained = np.einsum("rp,rp->p", projected, projected)
        unexplained = np.maximum(prior - explained, 0) + self.kriging.kernel.nugget
        return Terms(tiled, len(self), unexplained, placed.amplitude.astype(np.float32))

    def median(self, points: Array) -> Array:
        """Of the latent (points, cells), in single precision and at half the cost of `latent`."""
        placed, projected = self.kriging.project(points)
        return (projected * placed.amplitude.astype(np.float32)).T @ self._white[:, : len(self)]

    def latent(self, points: Array) -> Normal:
        """(points, cells)."""
        terms = self.terms(points)
        sd = np.sqrt(np.outer(terms.unexplained, self.sd**2) + terms.borrowed**2)
        amplitude = terms.amplitude[:, None].astype(float)
        return Normal(amplitude * terms.mean, amplitude * sd)

    def covariance(self, cell: int, a: Array, b: Array) -> Array:
        """Of one cell's latent between two sets of points, if its dry runs err independently."""
        (first, left), (second, right) = self.kriging.project(a), self.kriging.project(b)
        own = self.sd[cell] ** 2 * (self.kriging.between(first, second) - left.T @ right)
        lent = self.kriging.whitener * self.spread[cell]
        covariance = own + (left.T @ lent) @ (lent.T @ right)
        return covariance * np.outer(first.amplitude, second.amplitude)
