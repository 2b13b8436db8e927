"""Building a lattice's files: tiles of `LANES` cells, written to disk as each is finished."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME
from emulation.grid.blocks import CellFits, Patch
from emulation.grid.emulator import Emulator
from emulation.grid.tasks import Compute, Task
from emulation.hazard.exceedance import LANES, MEAN, REACH, SD
from emulation.hazard.layers import Layer, layer_mass, link_layers, plan
from emulation.hazard.scenario import Scenario
from emulation.hazard.splines import Axis

FILES = ("mass", "scale", "ceiling", "nodes")  # The last to be written marks a lattice as whole.
_NODES_A_RANGE = 4
_NODES_A_TASK = 3000 * 4 * LANES


def axes_for(emulator: Emulator) -> tuple[Axis, Axis]:
    """Volume and direction, with several nodes to the shortest ranges that the fit found."""
    inputs = emulator.ensemble.design.inputs
    fits = emulator.fits
    # Weighted by wet runs, since a range that was fitted to a handful is mostly noise.
    wet = emulator.ensemble.wet_runs.flat[fits.cell]
    short = dict(
        zip(
            inputs,
            np.quantile(fits.ranges, 0.05, 0, method="inverted_cdf", weights=wet),
            strict=True,
        )
    )
    volume = Axis(int(np.clip(math.ceil(_NODES_A_RANGE / short[VOLUME]) + 1, 20, 48)), False)
    if DIRECTION not in inputs:
        return volume, Axis(1, True)
    periodic = inputs[DIRECTION].periodic
    wanted = _NODES_A_RANGE * (math.pi if periodic else 1) / short[DIRECTION]
    return volume, Axis(12 * int(np.clip(math.ceil(wanted / 12), 2, 10)), periodic)


def _tiles(
    patch: Patch, fits: CellFits, names: list[str], layers: list[Layer], axes: tuple[Axis, Axis]
) -> list[Array]:
    """Spline coefficients as 16-bit steps (half as much to read), the steps, and the ceilings."""
    volume, direction = axes
    few = replace(direction, count=direction.count // (2 if len(layers) <= 2 else 3) or 1)
    sparse = few.nodes, few.matrix(direction.nodes) @ few.coefficients()
    values = link_layers(patch, fits, names, layers, volume.nodes, direction.nodes, sparse)
    values = np.nan_to_num(volume.coefficients() @ values @ direction.coefficients().T, copy=False)
    values = np.pad(values.astype(np.float32), [(0, -len(values) % LANES)] + [(0, 0)] * 4)
    peak = np.abs(values).max(axis=(1, 3, 4))
    scale = np.maximum([peak[:, MEAN], peak[:, SD:].max(axis=1)], 1e-20).T / 32767
    ceiling = (values[:, :, MEAN] + REACH * values[:, :, SD]).max(axis=-1)
    steps = (values / scale[:, None, [MEAN, SD, SD], None, None]).round().astype(np.int16)
    tiled = (a.reshape(-1, LANES, *a.shape[1:]) for a in (steps, scale, ceiling))
    return [np.ascontiguousarray(np.moveaxis(a, 1, -1)) for a in tiled]


def build(entry: Path, emulator: Emulator, scenario: Scenario, compute: Compute) -> None:
    inputs, axes = emulator.ensemble.design.inputs, axes_for(emulator)
    layers, tiles = plan(inputs, scenario.linked, axes[0].nodes), -(-len(emulator.fits) // LANES)
    shape = (tiles, len(layers), 3, axes[0].size, axes[1].size * LANES)
    scale = np.empty((tiles, 2, LANES), np.float32)
    ceiling = np.empty((tiles, len(layers), axes[0].size, LANES), np.float32)
    step = LANES * int(np.clip(_NODES_A_TASK // (len(layers) * math.prod(shape[3:])), 1, 4))

    def prepare(start: int) -> Task:
        return partial(_tiles, *emulator.part(start, start + step), list(inputs), layers, axes)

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
        for name, array in zip(FILES, (mass, scale, ceiling), strict=False):
            with files.atomic(entry / f"{name}.npy") as small, small.open("wb") as target:
                np.save(target, array)
