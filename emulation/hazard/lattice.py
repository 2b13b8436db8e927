"""The lattice: each cell's latent mean and sd over volume and direction, with all else linked.

It belongs to an emulator and a friction model, and is cached by the two. With it, a new volume
or direction distribution, or a new h_crit, needs no Gaussian process algebra.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from emulation import cache, files
from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME, Design
from emulation.grid.blocks import CellFits, Patch
from emulation.grid.emulator import Emulator
from emulation.grid.tasks import Compute, Task
from emulation.hazard import exceedance
from emulation.hazard.exceedance import EMULATOR_SD, LANES, MEAN, REACH, SD
from emulation.hazard.layers import Layer, layer_mass, link_layers, plan
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import Scenario
from emulation.hazard.splines import Axis

# Part of the cache key: change it whenever the same fit would give another lattice.
SETTINGS = "1"
VOLUME_NODES, DIRECTION_NODES = 20, 24
_CELLS_A_TASK = 4 * LANES
_FILES = ("mass", "scale", "ceiling", "nodes")  # The last to be written marks a lattice as whole.
_THREADS = min(os.cpu_count() or 1, 8)
_POOL = ThreadPoolExecutor(_THREADS, "lattice")


def _axes(design: Design) -> tuple[Axis, Axis]:
    arc = design.inputs.get(DIRECTION)
    return Axis(VOLUME_NODES, False), Axis(DIRECTION_NODES, arc.periodic) if arc else Axis(1, True)


def _tiles(
    patch: Patch, fits: CellFits, names: list[str], layers: list[Layer], axes: tuple[Axis, Axis]
) -> list[Array]:
    """Spline coefficients as 16-bit steps, which halves what a map reads; the steps; the ceilings."""
    values = link_layers(patch, fits, names, layers, axes[0].nodes, axes[1].nodes)
    values = np.nan_to_num(axes[0].coefficients() @ values @ axes[1].coefficients().T)
    values = np.pad(values, [(0, -len(values) % LANES)] + [(0, 0)] * 4)
    peak = np.abs(values).max(axis=(1, 3, 4))
    scale = np.maximum([peak[:, MEAN], peak[:, SD:].max(axis=1)], 1e-20).T / 32767
    ceiling = (values[:, :, MEAN] + REACH * values[:, :, SD]).max(axis=-1)
    steps = (values / scale[:, None, [MEAN, SD, SD], None, None]).round().astype(np.int16)
    tiled = (a.reshape(-1, LANES, *a.shape[1:]) for a in (steps, scale, ceiling))
    return [np.ascontiguousarray(np.moveaxis(a, 1, -1)) for a in tiled]


def _build(entry: Path, emulator: Emulator, scenario: Scenario, compute: Compute) -> None:
    design = emulator.ensemble.design
    axes, tiles = _axes(design), -(-len(emulator.fits) // LANES)
    layers = plan(design.inputs, scenario.linked, axes[0].nodes)
    shape = (tiles, len(layers), 3, axes[0].size, axes[1].size * LANES)
    scale = np.empty((tiles, 2, LANES), np.float32)
    ceiling = np.empty((tiles, len(layers), axes[0].size, LANES), np.float32)
    step = _CELLS_A_TASK if len(layers) <= 6 else LANES

    def prepare(start: int) -> Task:
        return partial(
            _tiles, *emulator.part(start, start + step), list(design.inputs), layers, axes
        )

    # Tiles go straight to disk, so memory does not grow with the grid.
    with files.atomic(entry / "nodes.npy") as scratch, scratch.open("wb") as file:
        header = {"descr": np.dtype(np.int16).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        origin = file.tell()

        def collect(start: int, result: list[Array]) -> None:
            part, first = result[0], start // LANES
            rows = slice(first, first + len(part))
            scale[rows], ceiling[rows] = result[1:]
            file.seek(origin + first * part[0].nbytes)
            file.write(part.data)

        label = f"Building the lattice for {emulator.method.name}"
        compute.run(label, range(0, len(emulator.fits), step), prepare, collect)
        mass = np.array([layer_mass(layer) for layer in layers], np.float32)
        for name, array in zip(_FILES, (mass, scale, ceiling), strict=False):
            with files.atomic(entry / f"{name}.npy") as small, small.open("wb") as target:
                np.save(target, array)


@lru_cache(maxsize=8)
def _load(entry: Path) -> tuple[Array, ...]:
    arrays = (np.load(entry / f"{name}.npy", mmap_mode="r", allow_pickle=False) for name in _FILES)
    cache.mark_used(entry)
    return tuple(map(np.asarray, arrays))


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
                _build(entry, emulator, scenario, compute)
            return cls(emulator, *_load(entry))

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
        arguments.append(self._volume_factor(points.volume.unit).astype(single))
        for axis, along in zip(
            _axes(points.ensemble.design), (points.volume, points.direction), strict=True
        ):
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
        """P(h > height) for one cell, at each unit volume and direction: (heights, volumes, directions)."""
        tile, lane = divmod(position, LANES)
        along, around = _axes(self.emulator.ensemble.design)
        nodes = (
            self.nodes[tile, ..., lane::LANES] * self.scale[tile, [MEAN, SD, SD], lane, None, None]
        )
        planes = along.matrix(volume) @ nodes @ around.matrix(direction).T
        bar = np.outer(self.emulator.method.level(heights), self._volume_factor(volume))
        mean = planes[:, MEAN] + shift * planes[:, EMULATOR_SD]
        sd = np.maximum(planes[:, SD], self.scale[tile, SD, lane])
        return np.einsum("l,hlvd->hvd", self.layer_mass, ndtr((mean - bar[:, None, :, None]) / sd))
