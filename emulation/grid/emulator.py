"""One method fitted to every cell of an ensemble, and its group in a fit file."""

import json
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import xarray as xr

from emulation import cache
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp.metric import MetricKernel
from emulation.gasp.product import ProductKernel
from emulation.grid.cells import Cells
from emulation.grid.kriging import ClassKernel, Kriging
from emulation.grid.methods import Method
from emulation.grid.placing import on_grid
from emulation.grid.predictor import Part, Predictor
from emulation.grid.response import Earliness, Response
from emulation.grid.status import status_of

_KERNELS: dict[str, Callable[[Array, Array], ClassKernel]] = {
    kernel.name: kernel for kernel in (MetricKernel, ProductKernel)
}
_CELLS_A_PART = 2048
# With more, predictions at all of a map's events would not fit in memory.
VAST_CELLS = 200_000
_DIMS = {
    "x": ("run", "input"),
    "theta": ("kernel", "parameter"),
    "mean": ("cell", "run"),
    "spread": ("cell", "run"),
}


def stretches(kernel_index: Array, most: int) -> list[slice]:
    """All the cells, as consecutive ones that share a kernel: at `most` so many at a time."""
    changes = np.flatnonzero(np.diff(kernel_index, prepend=-1, append=-1)).tolist()
    return [
        slice(start, min(start + most, last))
        for first, last in pairwise(changes)
        for start in range(first, last, most)
    ]


@dataclass(frozen=True, eq=False)
class Emulator(Predictor):
    """It names its own inputs, warp and kernels, so that it means the same in any later release.

    Arrays, which `Cells` explains, have a row for each fitted cell, those of a kernel together.
    """

    ensemble: Ensemble
    method: Method
    inputs: tuple[Input, ...]
    x: Array
    response: Response
    kernels: tuple[ClassKernel, ...]
    calibration: float  # the factor that `sd` includes
    _: KW_ONLY
    cell: Array  # flat index into the grid
    kernel_index: Array
    mean: Array
    spread: Array
    sd: Array
    is_overview: bool = False

    def __len__(self) -> int:
        return len(self.cell)

    @property
    def is_vast(self) -> bool:
        """Whether it has over `VAST_CELLS`."""
        return len(self) > VAST_CELLS

    @cached_property
    def parts(self) -> list[Part]:
        """Those of a kernel share its factorisation."""
        krigings = [Kriging(kernel, self.x) for kernel in self.kernels]

        def part(rows: slice) -> Part:
            kriging = krigings[self.kernel_index[rows.start]]
            arrays = self.mean[rows], self.spread[rows], self.sd[rows]
            return Part(rows, Cells(kriging, *arrays, sparing=self.is_vast))

        return list(map(part, stretches(self.kernel_index, _CELLS_A_PART)))

    @cached_property
    def position(self) -> Array:
        """Where each cell of the flattened grid comes among the fitted ones; −1 if it does not."""
        position = np.full(self.ensemble.wet_runs.size, -1)
        position[self.cell] = np.arange(len(self))
        return position

    def to_grid(self, values: Array) -> Array:
        """Values (..., fitted cells) as (..., y, x), with NaN elsewhere."""
        return on_grid(self.ensemble.grid, self.cell, values)

    def overview(self, ensemble: Ensemble, cells: Array) -> Emulator:
        """For an `ensemble` that has the same runs at only some `cells` (flat indices)."""
        position = self.position[cells]
        fitted = np.flatnonzero(position >= 0)
        fitted = fitted[np.argsort(position[fitted])]
        rows = position[fitted]
        return replace(
            self,
            ensemble=ensemble,
            response=self.response.part(rows),
            cell=fitted,
            kernel_index=self.kernel_index[rows],
            mean=self.mean[rows],
            spread=self.spread[rows],
            sd=self.sd[rows],
            is_overview=True,
        )

    @cached_property
    def status(self) -> Array:
        """(y, x)."""
        return status_of(self.ensemble, self.position.reshape(self.ensemble.grid.shape) >= 0)

    def _contents(self) -> tuple[dict[str, Array], dict[str, str]]:
        arrays = {
            "x": self.x,
            "theta": np.array([kernel.theta for kernel in self.kernels]),
            "cell": self.cell,
            "kernel_index": self.kernel_index,
            "mean": self.mean,
            "spread": self.spread,
            "sd": self.sd,
            **self.response.arrays(),
        }
        attrs = {
            "inputs": json.dumps([asdict(each) for each in self.inputs]),
            "kernel": self.kernels[0].name,
            "warp": self.response.warp,
            "calibration": repr(self.calibration),
        }
        return arrays, attrs

    @cached_property
    def checksum(self) -> str:
        """Of all that is stored."""
        arrays, attrs = self._contents()
        return cache.digest(*attrs.values(), *arrays.values())

    def to_dataset(self) -> xr.Dataset:
        """What `from_dataset` reads."""
        arrays, attrs = self._contents()
        variables = {}
        for name, array in arrays.items():
            sparse = np.count_nonzero(array) < array.size / 3  # Nothing else repays compression.
            encoding = {"zlib": True, "complevel": 1, "shuffle": False} if sparse else {}
            variables[name] = xr.Variable(_DIMS.get(name, "cell"), array, encoding=encoding)
        return xr.Dataset(variables, attrs={**attrs, "checksum": self.checksum})

    @classmethod
    def from_dataset(cls, ensemble: Ensemble, method: Method, data: xr.Dataset) -> Emulator:
        """Refuses one that is damaged, or was made for other runs."""
        arrays = {str(name): array.to_numpy() for name, array in data.variables.items()}
        inputs = tuple(Input(**each) for each in json.loads(data.attrs["inputs"]))
        periodic = np.array([each.wraps for each in inputs])
        kernel = _KERNELS[data.attrs["kernel"]]
        warp = data.attrs["warp"]
        emulator = cls(
            ensemble,
            method,
            inputs,
            arrays["x"],
            Earliness(warp, arrays["latest"]) if "latest" in arrays else Response(warp),
            tuple(kernel(periodic, theta) for theta in arrays["theta"]),
            float(data.attrs["calibration"]),
            cell=arrays["cell"],
            kernel_index=arrays["kernel_index"],
            mean=arrays["mean"],
            spread=arrays["spread"],
            sd=arrays["sd"],
        )
        if emulator.checksum != data.attrs["checksum"]:
            raise InputError(f"The {method.name} fit is damaged: its checksum is wrong. Fit again.")
        if {each.name for each in inputs} != set(ensemble.design.inputs):
            raise InputError(f"The {method.name} fit was made for other inputs. Fit again.")
        return emulator
