"""The Fit: an ensemble with its emulators, and its netCDF file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from emulation import bundled, cache, files
from emulation.arrays import Array
from emulation.ensemble import checks
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import INPUTS, about_input
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.grid import checkpoints, prediction, training
from emulation.grid.emulator import Emulator
from emulation.grid.methods import DEFAULT, METHODS, Method, emulator_method, method_named
from emulation.grid.tasks import Compute
from emulation.grid.version1 import StoredKernels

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
    drafting: bool = field(default=False, repr=False)
    hurried: bool = field(default=False, repr=False)
    means_only: bool = field(default=False, repr=False)
    excerpt_of: Ensemble | None = field(default=None, repr=False)  # If this is an overview.

    def __post_init__(self) -> None:
        training.check_fittable(self.ensemble)
        if self.on_demand and not self.emulators:  # A stored fit opens, whatever it was made from.
            checks.check(self.ensemble)

    @classmethod
    def train(
        cls,
        ensemble: Ensemble,
        methods: Sequence[str] = (DEFAULT,),
        compute: Compute = LOCAL,
        path: files.PathLike | None = None,
    ) -> Fit:
        """Fit the methods, and save to `path` if given. Until then, finished work is kept."""
        checks.check(ensemble)
        names = [methods] if isinstance(methods, str) else dict.fromkeys(methods)
        chosen = [method for method in map(method_named, names) if method.emulates]
        emulators = {method.name: training.train(ensemble, method, compute) for method in chosen}
        fit = cls(ensemble, emulators, on_demand=False, compute=compute)
        if path is not None:
            fit.save(path)
        for method in chosen:
            cache.discard(checkpoints.folder(training.fit_key(ensemble, method)))
        return fit

    @classmethod
    def open(cls, path: files.PathLike = bundled.DEFAULT, compute: Compute = LOCAL) -> Fit:
        """Read a fit file. An ensemble file, or a demonstration's name, is fitted on demand."""
        path = bundled.resolve(path)
        with files.open_netcdf(path) as data:
            ensemble = Ensemble.from_dataset(data)
            is_fit = data.attrs.get("ghaut_kind") == "fit"
            names = data.attrs["methods"].split() if is_fit else []
            version = data.attrs.get("ghaut_format_version")
        fit = cls(ensemble, on_demand=not is_fit, compute=compute)
        for method in map(emulator_method, names):
            read = fit._migrate if version == 1 else fit._read
            fit.emulators[method.name] = read(path, method, method.name)
        return fit

    def _read(self, path: files.PathLike, method: Method, group: str | None = None) -> Emulator:
        with files.open_netcdf(path, group) as data:
            return Emulator.from_dataset(self.ensemble, method, data)

    def _migrate(self, path: files.PathLike, method: Method, group: str) -> Emulator:
        with files.open_netcdf(path, group) as data:
            stored = StoredKernels.from_dataset(method, data)
        key = training.fit_key(self.ensemble, method, stored.checksum)
        return self._kept(key, method, partial(stored.migrate, self.ensemble, method, self.compute))

    def _cached(self, key: str, method: Method) -> Emulator | None:
        entry = cache.folder("fits", key)
        try:
            emulator = self._read(entry / "emulator.nc", method)
        except InputError:  # Absent or damaged, it has to be made again.
            return None
        cache.mark_used(entry)
        return emulator

    def _kept(self, key: str, method: Method, make: Callable[[], Emulator]) -> Emulator:
        """From the cache, where it is put first if need be."""
        if emulator := self._cached(key, method):
            return emulator
        entry = cache.folder("fits", key)
        with cache.writing(entry):
            if not (emulator := self._cached(key, method)):  # Another process may have made it.
                emulator = make()
                files.write_netcdf(entry / "emulator.nc", emulator.to_dataset())
                cache.discard(checkpoints.folder(key))
        return emulator

    def save(self, path: files.PathLike) -> None:
        """Write one self-contained file: the ensemble, and a group for each method."""
        root = self.ensemble.to_dataset()
        root.attrs |= {**files.stamp("fit"), "methods": " ".join(self.emulators)}
        files.write_netcdf(path, root, {name: e.to_dataset() for name, e in self.emulators.items()})

    def has(self, name: str) -> bool:
        """Whether a method needs no fitting: it is here or, for an on-demand fit, in the cache."""
        method = method_named(name)
        if name in self.emulators or not method.emulates:
            return True
        key = training.fit_key(self.ensemble, method) if self.on_demand else None
        if key and (cached := self._cached(key, method)):
            self.emulators.setdefault(name, cached)
        return name in self.emulators

    def emulator(self, name: str = DEFAULT) -> Emulator:
        """A method's emulator, fitted now if this fit is on demand."""
        method = emulator_method(name)
        if name in self.emulators:
            return self.emulators[name]
        if not self.on_demand:
            raise InputError(
                f"This fit has {', '.join(self.emulators) or 'no emulator'}, but not {name}. "
                f"Make one that has it with: ghaut fit --method {name}"
            )
        key = training.fit_key(self.ensemble, method)
        make = partial(training.train, self.ensemble, method, self.compute)
        return self.emulators.setdefault(name, self._kept(key, method, make))

    @property
    def methods(self) -> list[str]:
        """Those that it can use."""
        return [name for name in METHODS if self.on_demand or self.has(name)]

    @property
    def default_method(self) -> str:
        """`censored`, unless this is a stored fit of other methods only."""
        return DEFAULT if DEFAULT in self.methods else next(iter([*self.emulators, *self.methods]))

    def using(self, compute: Compute) -> Fit:
        """The same fit, with other workers or another report of progress."""
        return replace(self, compute=compute)

    def for_pictures(self) -> Fit:
        """The same fit, whose single maps spare the cost of percentiles that would not be drawn."""
        return replace(self, means_only=True)

    def draft(self, *, hurried: bool = False) -> Fit:
        """The same fit, for a picture at once: a product predicts at few new events, or none.

        Where that is too few for the final answer, the product's `draft` attribute is 1.
        One that is `hurried`, as while a slider moves, may also leave out events that it has.
        """
        return replace(self, drafting=True, hurried=hurried)

    def predict(
        self,
        runs: Ensemble | pd.DataFrame | Mapping[str, ArrayLike],
        method: str | None = None,
        h_crit: float | Sequence[float] | None = None,
    ) -> xr.Dataset:
        """`mean`, `lower`, `upper`, `p_zero` and `p_exceed` for each run, given by its inputs."""
        if isinstance(runs, Ensemble):
            runs = pd.DataFrame(runs.design.in_units_of(self.ensemble.design), runs.run_ids)
        values = self.inputs_of(runs)
        count = len(next(iter(values.values())))
        ids = runs.index.to_numpy() if isinstance(runs, pd.DataFrame) else np.arange(count)
        wanted = self.ensemble.usual_threshold if h_crit is None else h_crit
        thresholds = list(dict.fromkeys(np.atleast_1d(wanted).tolist()))
        emulator = self.emulator(method or self.default_method)
        return prediction.predict(emulator, values, thresholds, self.compute).assign_coords(run=ids)

    def inputs_of(self, runs: pd.DataFrame | Mapping[str, ArrayLike]) -> Mapping[str, Array]:
        """Checked values by input, from columns that have the inputs' names, or `bearing`."""
        design = self.ensemble.design
        names = (*design.values, *INPUTS)
        keys = {name: name if name in runs else about_input(name).column or name for name in names}
        given = {name: np.asarray(runs[key], float) for name, key in keys.items() if key in runs}
        design.require(given)
        columns = np.broadcast_arrays(*map(np.atleast_1d, given.values()))
        return Design(dict(zip(given, columns, strict=True))).values
