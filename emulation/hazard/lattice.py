"""The lattice: each cell's latent mean and sd over volume and direction, with all else linked.

It belongs to an emulator and a friction model, and is cached by the two. With it, a new volume
or direction distribution, or a new h_crit, needs no Gaussian process algebra.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from emulation import cache
from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME
from emulation.grid.emulator import Emulator
from emulation.grid.tasks import Compute
from emulation.hazard import exceedance
from emulation.hazard.exceedance import EMULATOR_SD, LANES, MEAN, SD
from emulation.hazard.quadrature import Points, Quadrature
from emulation.hazard.scenario import Scenario
from emulation.hazard.splines import Axis
from emulation.hazard.tiles import FILES, build

# Part of the cache key: change it whenever the same fit would give another lattice.
SETTINGS = "1"
_POINTS_A_NODE = 1.25
_THREADS = min(os.cpu_count() or 1, 8)
_POOL = ThreadPoolExecutor(_THREADS, "lattice")


def _refinement(nodes: Array, scale: Array) -> int:
    """How many times more volume points a sharp emulator needs.

    Where the mean climbs many sds from node to node, Φ is all but a step, and a sum over coarse
    points would be off by up to half a point's mass.
    """
    sample = slice(0, None, len(nodes) // 6 + 1)
    planes = nodes[sample, 0].reshape(*nodes[sample, 0].shape[:3], -1, LANES).astype(np.float32)
    mean, sd = (planes[:, i] * scale[sample, i, None, None] for i in (MEAN, SD))
    wet = (mean[:, 1:] > 0) & (sd[:, 1:] > 0)
    climb = np.abs(np.diff(mean, axis=1))[wet] / sd[:, 1:][wet]
    return int(np.clip(np.ceil(np.median(climb) / 2.5), 1, 6)) if len(climb) else 1


@lru_cache(maxsize=8)
def _load(entry: Path) -> tuple[Array, Array, Array, Array, int]:
    mass, scale, ceiling, nodes = (
        np.asarray(np.load(entry / f"{name}.npy", mmap_mode="r", allow_pickle=False))
        for name in FILES
    )
    cache.mark_used(entry)
    return mass, scale, ceiling, nodes, _refinement(nodes, scale)


def _entry(emulator: Emulator, scenario: Scenario) -> Path:
    ranges = repr(list(emulator.ensemble.design.inputs.values()))
    key = cache.digest(emulator.digest, ranges, repr(scenario.linked), SETTINGS)
    return cache.folder("lattices", key)


@dataclass(frozen=True, eq=False)
class Lattice:
    emulator: Emulator
    layer_mass: Array
    scale: Array
    ceiling: Array
    nodes: Array
    refinement: int

    @classmethod
    def cached(cls, emulator: Emulator, scenario: Scenario) -> "Lattice | None":
        """For a completed scenario, if it has been built."""
        with suppress(OSError, EOFError, ValueError):
            return cls(emulator, *_load(_entry(emulator, scenario)))
        return None

    @classmethod
    def of(cls, emulator: Emulator, scenario: Scenario, compute: Compute) -> "Lattice":
        if lattice := cls.cached(emulator, scenario):
            return lattice
        entry = _entry(emulator, scenario)
        with cache.writing(entry):
            if not cls.cached(emulator, scenario):
                build(entry, emulator, scenario, compute)
            return cls(emulator, *_load(entry))

    @property
    def _axes(self) -> tuple[Axis, Axis]:
        arc = self.emulator.ensemble.design.inputs.get(DIRECTION)
        closed = bool(arc and not arc.periodic)
        volumes, width = self.nodes.shape[3:]
        return Axis(volumes - 2, False), Axis(width // LANES - 2 * closed, not closed)

    def points(self, scenario: Quadrature) -> tuple[Points, Points]:
        """The volumes and directions that a map sums over."""
        volume, direction = self._axes
        volumes = round(_POINTS_A_NODE * volume.size * self.refinement)
        return (
            scenario.fine_volume.pooled(volumes, periodic=False),
            scenario.fine_direction.pooled(direction.count, direction.periodic),
        )

    def _volume_factor(self, unit: Array) -> Array:
        volume = self.emulator.ensemble.design.inputs[VOLUME].from_unit(unit)
        return self.emulator.method.volume_factor(volume)

    def exceedance(self, points: Quadrature, height: ArrayLike, shift: float = 0.0) -> Array:
        """P(h > height) per flow at each fitted cell, with the mean moved by `shift` emulator sds.

        `height` may differ by cell. A negative one marks a cell whose answer is not needed.
        """
        fits, single = self.emulator.fits, np.float32
        level = np.full(self.scale[:, 0].shape, -1, single)
        level.flat[: len(fits)] = self.emulator.method.level(height)
        arguments = [self.nodes, self.scale, self.ceiling, self.layer_mass, level, single(shift)]
        both = self.points(points)
        arguments.append(self._volume_factor(both[0].unit).astype(single))
        for axis, along in zip(self._axes, both, strict=True):
            index, weight = axis.taps(along.unit)
            arguments += [index.astype(np.uint32), weight.astype(single), along.mass.astype(single)]
        out = np.zeros(level.shape, single)
        list(
            _POOL.map(lambda i: exceedance.integrate(*arguments, i, _THREADS, out), range(_THREADS))
        )
        # What the loop leaves out is under 10⁻¹², but is not nothing.
        return np.where(np.isfinite(fits.sd), out.ravel()[: len(fits)].clip(1e-12, 1), np.nan)

    def at_cell(
        self, position: int, volume: Array, direction: Array, heights: ArrayLike, shift: float = 0.0
    ) -> Array:
        """P(h > height) at one cell, over (heights, unit volumes, unit directions)."""
        tile, lane = divmod(position, LANES)
        along, around = self._axes
        nodes = (
            self.nodes[tile, ..., lane::LANES] * self.scale[tile, [MEAN, SD, SD], lane, None, None]
        )
        planes = along.matrix(volume) @ nodes @ around.matrix(direction).T
        bar = np.outer(self.emulator.method.level(heights), self._volume_factor(volume))
        mean = planes[:, MEAN] + shift * planes[:, EMULATOR_SD]
        sd = np.maximum(planes[:, SD], self.scale[tile, SD, lane])
        return np.einsum("l,hlvd->hvd", self.layer_mass, ndtr((mean - bar[:, None, :, None]) / sd))
