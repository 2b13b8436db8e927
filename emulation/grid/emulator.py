"""One method fitted to every cell of an ensemble."""

import zipfile
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import xarray as xr

from emulation import cache, files
from emulation.arrays import Array
from emulation.ensemble.inputs import VOLUME
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp.posterior import Posterior
from emulation.grid.blocks import BLOCK, CellFits, Patch, model_for
from emulation.grid.methods import Method, status_of
from emulation.grid.tasks import Compute, Task

MIN_RUNS = 5
# Part of every cache key: change it whenever the same runs would give another fit.
SETTINGS = "1"
_BLOCKS_A_TASK = 8
_DIMS = {
    "ranges": ("cell", "input"),
    "site_run": "site",
    "site_value": "site",
    "site_noise": "site",
}


def fit_key(ensemble: Ensemble, method: Method) -> str:
    return cache.digest(ensemble.digest, method.name, SETTINGS)


def checkpoints(ensemble: Ensemble, method: Method) -> Path:
    return cache.folder("checkpoints", fit_key(ensemble, method))


def check_fittable(ensemble: Ensemble) -> None:
    if len(ensemble) < MIN_RUNS:
        raise InputError(f"A fit needs at least {MIN_RUNS} runs; the ensemble has {len(ensemble)}.")
    if not ensemble.design.varies(VOLUME):
        raise InputError("Every run has the same volume; a fit needs a range of volumes.")


def _patch(ensemble: Ensemble, method: Method, cells: Array) -> Patch:
    design = ensemble.design
    return Patch(model_for(design), method.name, design.values[VOLUME], ensemble.at(cells))


def _read_checkpoint(path: Path) -> CellFits | None:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return CellFits(**arrays)
    except (OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile):
        return None


@dataclass(frozen=True, eq=False)
class Emulator:
    ensemble: Ensemble
    method: Method
    fits: CellFits

    @classmethod
    def train(cls, ensemble: Ensemble, method: Method, compute: Compute) -> "Emulator":
        """Fit every cell that enough runs reach, resuming from any finished tasks."""
        check_fittable(ensemble)
        row, column = np.nonzero(ensemble.wet_runs >= method.least_wet_runs)
        if not len(row):
            raise InputError(
                f"No cell is wet in {method.least_wet_runs} or more runs: "
                f"{method.name} has nothing to fit."
            )
        width = ensemble.grid.shape[1]
        block = np.unique(row // BLOCK * width + column // BLOCK, return_inverse=True)[1]
        order = np.argsort(block, kind="stable")
        cell, block = (row * width + column)[order].astype(np.int32), block[order].astype(np.int32)
        edges = np.searchsorted(block, np.arange(0, block[-1] + 1 + _BLOCKS_A_TASK, _BLOCKS_A_TASK))
        folder = checkpoints(ensemble, method)

        def prepare(key: int) -> Task:
            part = slice(edges[key], edges[key + 1])
            return partial(_patch(ensemble, method, cell[part]).fit, cell[part], block[part])

        def collect(key: int, result: CellFits) -> None:
            with files.atomic(folder / f"{key}.npz") as scratch, scratch.open("wb") as file:
                np.savez(file, allow_pickle=False, **result.arrays())
            parts[key] = result

        with cache.writing(folder):
            parts = [_read_checkpoint(folder / f"{key}.npz") for key in range(len(edges) - 1)]
            waiting = [key for key, part in enumerate(parts) if part is None]
            finished = len(parts) - len(waiting)
            label = f"{'Resuming' if finished else 'Fitting'} {method.name}"
            compute.run(label, waiting, prepare, collect, finished)
        return cls(ensemble, method, CellFits.join([part for part in parts if part]))

    def _checksum(self) -> str:
        return cache.digest(*self.fits.arrays().values())

    @cached_property
    def digest(self) -> str:
        return cache.digest(self.ensemble.digest, self.method.name, self._checksum())

    def to_dataset(self) -> xr.Dataset:
        variables = {name: (_DIMS.get(name, "cell"), a) for name, a in self.fits.arrays().items()}
        attrs = {"inputs": " ".join(self.ensemble.design.inputs), "checksum": self._checksum()}
        return xr.Dataset(variables, attrs=attrs)

    @classmethod
    def from_dataset(cls, ensemble: Ensemble, method: Method, data: xr.Dataset) -> "Emulator":
        fits = CellFits(**{str(name): array.to_numpy() for name, array in data.variables.items()})
        emulator = cls(ensemble, method, fits)
        if emulator._checksum() != data.attrs["checksum"]:
            raise InputError(f"The {method.name} fit is damaged: its checksum is wrong. Fit again.")
        if data.attrs["inputs"].split() != list(ensemble.design.inputs):
            raise InputError(f"The {method.name} fit was made for other inputs. Fit again.")
        return emulator

    def to_grid(self, values: Array) -> Array:
        """Values (..., fitted cells) as (..., y, x), with NaN elsewhere."""
        shape = self.ensemble.grid.shape
        grid = np.full((*values.shape[:-1], shape[0] * shape[1]), np.nan, values.dtype)
        grid[..., self.fits.cell] = values
        return grid.reshape(*values.shape[:-1], *shape)

    @cached_property
    def status(self) -> Array:
        return status_of(self.ensemble, np.isfinite(self.to_grid(self.fits.sd)))

    def position(self, row: int, column: int) -> int:
        """Where a fitted cell comes among `fits`."""
        return int(np.flatnonzero(self.fits.cell == row * self.ensemble.grid.shape[1] + column)[0])

    def part(self, start: int, stop: int) -> tuple[Patch, CellFits]:
        fits = self.fits.part(start, stop)
        return _patch(self.ensemble, self.method, fits.cell), fits

    def posterior(self, position: int) -> Posterior:
        """One cell's latent process, over the unit inputs."""
        patch, fits = self.part(position, position + 1)
        return patch.posterior(fits)
