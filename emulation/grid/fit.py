"""The Fit: an ensemble with its emulators, and its netCDF file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from emulation import bundled, cache, files
from emulation.ensemble.inputs import Design
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.grid import prediction
from emulation.grid.emulator import Emulator, check_fittable, checkpoints, fit_key
from emulation.grid.methods import COUNT, DEFAULT, emulator_method
from emulation.grid.tasks import Compute

LOCAL = Compute()


@dataclass(eq=False)
class Fit:
    """An ensemble and the methods fitted to it.

    If `on_demand`, a method is fitted, or taken from the cache, when it is first used.
    """

    ensemble: Ensemble
    emulators: dict[str, Emulator] = field(default_factory=dict, repr=False)
    on_demand: bool = True
    compute: Compute = field(default=LOCAL, repr=False)

    def __post_init__(self) -> None:
        check_fittable(self.ensemble)

    @classmethod
    def train(
        cls,
        ensemble: Ensemble,
        methods: Sequence[str] = (DEFAULT,),
        compute: Compute = LOCAL,
        path: files.PathLike | None = None,
    ) -> "Fit":
        """Fit the methods, and save to `path` if given. Until then, finished work is kept."""
        names = [methods] if isinstance(methods, str) else dict.fromkeys(methods)
        chosen = [emulator_method(name) for name in names if name != COUNT]
        emulators = {method.name: Emulator.train(ensemble, method, compute) for method in chosen}
        fit = cls(ensemble, emulators, on_demand=False, compute=compute)
        if path is not None:
            fit.save(path)
        for method in chosen:
            cache.discard(checkpoints(ensemble, method))
        return fit

    @classmethod
    def open(cls, path: files.PathLike = bundled.ENSEMBLE, compute: Compute = LOCAL) -> "Fit":
        """Read a fit file. An ensemble file, by default the bundled one, is fitted on demand."""
        with files.open_netcdf(path) as data:
            ensemble, is_fit = Ensemble.from_dataset(data), data.attrs.get("ghaut_kind") == "fit"
            names = data.attrs["methods"].split() if is_fit else []
        fit = cls(ensemble, on_demand=not is_fit, compute=compute)
        for name in names:
            fit._read(path, name, group=name)
        return fit

    def _read(self, path: files.PathLike, name: str, group: str | None = None) -> None:
        with files.open_netcdf(path, group) as data:
            self.emulators[name] = Emulator.from_dataset(self.ensemble, emulator_method(name), data)

    def save(self, path: files.PathLike) -> None:
        """Write one self-contained file: the ensemble, and a group for each method."""
        root = self.ensemble.to_dataset()
        root.attrs |= {**files.stamp("fit"), "methods": " ".join(self.emulators)}
        files.write_netcdf(path, root, {name: e.to_dataset() for name, e in self.emulators.items()})

    def has(self, method: str) -> bool:
        """Whether a method is fitted, here or, for an on-demand fit, in the cache."""
        if method not in self.emulators and self.on_demand:
            entry = cache.folder("fits", fit_key(self.ensemble, emulator_method(method)))
            with suppress(InputError):  # Absent or damaged, it has to be fitted.
                self._read(entry / "emulator.nc", method)
                cache.mark_used(entry)
        return method in self.emulators

    def emulator(self, method: str = DEFAULT, compute: Compute | None = None) -> Emulator:
        chosen = emulator_method(method)
        if self.has(method):
            return self.emulators[method]
        if not self.on_demand:
            raise InputError(
                f"This fit has {', '.join(self.emulators) or 'no emulator'}, but not {method}. "
                f"Make one that has it with: ghaut fit --method {method}"
            )
        entry = cache.folder("fits", fit_key(self.ensemble, chosen))
        with cache.writing(entry):
            if not self.has(method):
                emulator = Emulator.train(self.ensemble, chosen, compute or self.compute)
                files.write_netcdf(entry / "emulator.nc", emulator.to_dataset())
                cache.discard(checkpoints(self.ensemble, chosen))
                self.emulators[method] = emulator
        return self.emulators[method]

    @property
    def default_method(self) -> str:
        """`censored`, unless this is a stored fit of other methods only."""
        return (
            DEFAULT
            if self.on_demand or DEFAULT in self.emulators
            else next(iter(self.emulators), COUNT)
        )

    def predict(
        self,
        runs: Ensemble | pd.DataFrame | Mapping[str, ArrayLike],
        method: str | None = None,
        h_crit: float | Sequence[float] = (1.0,),
    ) -> xr.Dataset:
        """`mean`, `lower`, `upper`, `p_zero` and `p_exceed` for each run, given by its inputs."""
        if isinstance(runs, Ensemble):
            values, ids = runs.design.values, runs.run_ids
        else:
            known = [name for name in self.ensemble.design.values if name in runs]
            columns = np.broadcast_arrays(
                *(np.atleast_1d(np.asarray(runs[n], float)) for n in known)
            )
            values = Design(dict(zip(known, columns, strict=True)), {}, {}).values
            ids = (
                runs.index.to_numpy()
                if isinstance(runs, pd.DataFrame)
                else np.arange(len(columns[0]))
            )
        heights = list(dict.fromkeys(np.atleast_1d(h_crit).tolist()))
        emulator = self.emulator(method or self.default_method)
        return prediction.predict(emulator, values, heights, self.compute).assign_coords(run=ids)
