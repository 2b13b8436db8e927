"""Opening a fit of format version 1, which gave each block of 5 × 5 cells a product kernel."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr
lazy from scipy.cluster.vq import kmeans2

from emulation import cache
from emulation.arrays import Array
from emulation.ensemble.design import sampled_range
from emulation.ensemble.familiar import DIRECTION, FRICTION, VOLUME
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp.product import ProductKernel
from emulation.grid import checkpoints, training
from emulation.grid.classes import MOST_CLASSES
from emulation.grid.emulator import Emulator
from emulation.grid.methods import Method
from emulation.grid.samples import Sampler
from emulation.grid.tasks import Compute, one_blas_thread

_CHECKED = (
    "cell", "block", "ranges", "nugget", "sd", "site_count", "site_run", "site_value", "site_noise",
)  # fmt: skip
# What that version took for granted. Other inputs were linear, and squared-exponential.
_SCALES = {VOLUME: "log", FRICTION: "log_tan"}
_MATERN = (VOLUME, DIRECTION)
# Each method's warp, and the power of volume that its latent was divided by.
_RESPONSES = {"censored": ("sqrt", 0.15), "log": ("log1p", 0.0)}


def _input(ensemble: Ensemble, name: str) -> Input:
    design = ensemble.design
    each = replace(design.inputs[name], scale=_SCALES.get(name, "linear"))
    if name in design.ranges or each.period:
        return each
    low, high = sampled_range(design.values[name], each.scale)
    return replace(each, low=low, high=high)


@dataclass(frozen=True, eq=False)
class StoredKernels:
    """The cells that such a fit holds, with their kernels. Its EP sites follow from those."""

    inputs: list[str]
    cell: Array
    log_parameters: Array  # (cells, inputs + 1): the ranges and the nugget
    checksum: str

    @classmethod
    def from_dataset(cls, method: Method, data: xr.Dataset) -> StoredKernels:
        """From a method's group."""
        arrays = {name: data[name].to_numpy() for name in _CHECKED}
        if cache.digest(*arrays.values()) != data.attrs["checksum"]:
            raise InputError(f"The {method.name} fit is damaged: its checksum is wrong. Fit again.")
        parameters = np.log(np.column_stack([arrays["ranges"], arrays["nugget"]]))
        return cls(data.attrs["inputs"].split(), arrays["cell"], parameters, data.attrs["checksum"])

    def _classes(self) -> tuple[Array, Array]:
        """The kernels that are kept, and each cell's. Too many to predict with are merged."""
        distinct, label = np.unique(self.log_parameters, axis=0, return_inverse=True)
        if len(distinct) <= 2 * MOST_CLASSES:
            return distinct, label
        with warnings.catch_warnings(action="ignore"):  # An empty class does no harm.
            return kmeans2(self.log_parameters, 2 * MOST_CLASSES, minit="++", seed=0)

    def migrate(self, ensemble: Ensemble, method: Method, compute: Compute) -> Emulator:
        """The same model, conditioned on the same runs, as this release keeps it."""
        design = ensemble.design
        if set(self.inputs) != set(design.inputs):  # It emulated an input that is tied to another.
            return training.train(ensemble, method, compute)
        inputs = [_input(ensemble, name) for name in self.inputs]
        sampler = Sampler(ensemble, method, inputs, self.cell)
        warp, power = _RESPONSES.get(method.name, ("linear", 0.0))
        smooth = [name not in _MATERN for name in self.inputs]
        amplitude = [power * np.log(i.high / i.low) if i.name == VOLUME else 0 for i in inputs]
        parameters, label = self._classes()
        used = np.unique(label)
        kernels = [
            ProductKernel(sampler.periodic, np.concatenate([parameters[k], smooth, amplitude]))
            for k in used
        ]
        classes = [np.flatnonzero(label == k) for k in used]
        key = training.fit_key(ensemble, method, self.checksum)
        name = f"{method.name} from version 1"
        with checkpoints.resuming(key, name, compute) as stages, one_blas_thread():
            return training.condition(sampler, warp, None, classes, kernels, stages, 1.0)
