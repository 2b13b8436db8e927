"""The Ensemble: the runs of a simulator on one grid, and its netCDF file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from emulation import bundled, cache, files
from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import CHARTED, DEPTH
from emulation.ensemble.geometry import Grid, Landmarks, parse_crs
from emulation.ensemble.influence import Influence, influences
from emulation.ensemble.inputs import Input
from emulation.ensemble.quantity import Quantity
from emulation.errors import InputError

MAX_RUNS = 5000
MAX_VALUES = 1_000_000_000

_ABOUT = ("title", "source", "comment", "history")
_SAMPLED_CELLS = 1000
# What files and products call other things, and so cannot name an input; or a quantity.
_TAKEN = {"run", "x", "y", "spatial_ref", "h_crit", "chance", "contribution"}
_ALSO_TAKEN = {"status", "model", "probability", "low", "high", "ratio", "difference"}


def check_size(runs: int, cells: int) -> None:
    """Refuse an ensemble that is past the limits, before it is read."""
    if not 0 < runs <= MAX_RUNS:
        raise InputError(f"There are {runs:,} runs; expected from 1 to the limit of {MAX_RUNS:,}.")
    if runs * cells > MAX_VALUES:
        raise InputError(
            f"{runs:,} runs of {cells:,} cells pass the limit of {MAX_VALUES:,} values. "
            "Use a coarser or smaller grid."
        )


def _output_variable(data: xr.Dataset) -> xr.DataArray:
    names = [str(name) for name, each in data.items() if set(each.dims) == {"run", "y", "x"}]
    if not names:
        raise InputError("This is not an ensemble: it has no variable over (run, y, x).")
    if len(names) > 1 and DEPTH not in names:
        raise InputError(f"An ensemble holds one quantity, but this has {' and '.join(names)}.")
    return data[DEPTH if DEPTH in names else names[0]]


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """The `output` (run, y, x) of some runs, NaN where missing, and the design behind them.

    `about` holds the title, source, comment (the caveat that every map prints) and history.
    `scenarios` holds named presets as TOML; the first is the default scenario.
    """

    output: Array
    design: Design
    grid: Grid
    run_ids: Array
    about: Mapping[str, str] = field(default_factory=dict)
    landmarks: Landmarks = field(default_factory=Landmarks)
    scenarios: Mapping[str, str] = field(default_factory=dict)
    quantity: Quantity = field(default_factory=Quantity)

    def __post_init__(self) -> None:
        expected = (len(self.design), *self.grid.shape)
        if self.output.shape != expected:
            raise InputError(f"Expected output of shape {expected}; got {self.output.shape}.")
        taken = set(self.design.values) & {self.quantity.name, *_TAKEN}
        if taken := taken or {self.quantity.name} & (_TAKEN | _ALSO_TAKEN):
            raise InputError(f"The name {min(taken)!r} means something else here. Choose another.")
        output = np.ascontiguousarray(self.output, np.float32)
        if self.quantity.less_is_worse:
            output = np.where(np.isposinf(output), np.float32(0), output)
        self.quantity.check(output)
        object.__setattr__(self, "output", output)

    def __len__(self) -> int:
        return len(self.design)

    def __repr__(self) -> str:
        rows, columns = self.grid.shape
        return (
            f"<Ensemble of {self.quantity.noun} in {len(self)} runs on {columns} × {rows} cells; "
            f"inputs: {', '.join(self.design.inputs)}>"
        )

    @classmethod
    def open(cls, path: files.PathLike = bundled.DEFAULT) -> "Ensemble":
        """Read an ensemble file, the ensemble inside a fit, or a demonstration by its name."""
        with files.open_netcdf(bundled.resolve(path)) as data:
            return cls.from_dataset(data)

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> "Ensemble":
        """From one variable over (run, y, x), and one along `run` for each input."""
        kind = data.attrs.get("ghaut_kind", "ensemble")
        if kind not in ("ensemble", "fit"):
            raise InputError(f"This is a Ghaut {kind} file, not an ensemble or a fit.")
        variable = _output_variable(data)
        if not {"x", "y"} <= set(data.coords):
            raise InputError("The ensemble has no x and y coordinates.")
        check_size(data.sizes["run"], data.sizes["y"] * data.sizes["x"])
        for axis in "xy":
            units.check(axis, data[axis].attrs.get("units", "m"), "m")
        attrs = variable.attrs
        less_is_worse = str(attrs.get("less_is_worse")).casefold() in ("1", "true", "yes")
        quantity = Quantity.named(str(variable.name), attrs.get("units", ""), less_is_worse)
        mapping = data.variables.get(attrs.get("grid_mapping", "spatial_ref"))
        wkt = None if mapping is None else mapping.attrs.get("crs_wkt")
        x, y = (np.sort(data[axis].to_numpy().astype(float)) for axis in "xy")
        grid = Grid(x, y, parse_crs(wkt) if wkt else None)
        design = Design.from_dataset(data)
        flips = {
            axis: slice(None, None, 1 if data[axis][0] < data[axis][1] else -1) for axis in "xy"
        }
        output = np.empty((len(design), *grid.shape), np.float32)
        for start in range(0, len(design), 100):  # In slabs, as decoding doubles the precision.
            slab = variable.isel(run=slice(start, start + 100)).compute()
            output[start : start + 100] = slab.isel(flips).transpose("run", "y", "x").to_numpy()
        return cls(
            output,
            design,
            grid,
            data["run"].to_numpy(),
            {key: str(data.attrs[key]) for key in _ABOUT if key in data.attrs},
            Landmarks.from_attrs(data.attrs),
            json.loads(data.attrs.get("scenarios", "{}")),
            quantity,
        )

    def to_dataset(self) -> xr.Dataset:
        """What `from_dataset` reads, and `save` writes."""
        chunks = (min(len(self), 20), *(min(size, 256) for size in self.grid.shape))
        encoding = {"zlib": True, "complevel": 1, "shuffle": False, "chunksizes": chunks}
        output = xr.Variable(("run", "y", "x"), self.output, self.quantity.attrs(), encoding)
        attrs = {**files.stamp("ensemble"), **self.about, **self.landmarks.to_attrs()}
        if self.scenarios:
            attrs["scenarios"] = json.dumps(dict(self.scenarios))
        variables = {self.quantity.name: output, **self.design.variables()}
        return self.grid.dataset(variables, attrs).assign_coords(run=self.run_ids)

    def save(self, path: files.PathLike) -> None:
        """As netCDF, whole or not at all."""
        files.write_netcdf(path, self.to_dataset())

    def select(self, runs: ArrayLike) -> "Ensemble":
        """Some of the runs, by position or mask."""
        index = np.asarray(runs)
        design = self.design.select(index)
        return replace(self, output=self.output[index], design=design, run_ids=self.run_ids[index])

    def at(self, cells: Array) -> Array:
        """The output (cells, runs) at flat cell indices."""
        return np.ascontiguousarray(self.output.reshape(len(self), -1)[:, cells].T)

    @cached_property
    def wet_runs(self) -> Array:
        """How many runs reach each cell (y, x)."""
        return (self.output > 0).sum(axis=0, dtype=np.int32)

    @cached_property
    def incomplete(self) -> Array:
        """Whether any run has no value at each cell (y, x)."""
        return np.isnan(self.output.max(axis=0))

    @cached_property
    def _sample(self) -> Array:
        """(cells, runs) at an even sample of the cells that any run reaches."""
        wet = np.flatnonzero(self.wet_runs)
        return np.nan_to_num(self.at(wet[:: len(wet) // _SAMPLED_CELLS + 1]))

    @cached_property
    def _wet_values(self) -> Array:
        wet = np.sort(self._sample[self._sample > 0])
        return wet if len(wet) else np.ones(1)

    def wet_quantile(self, p: ArrayLike) -> Array:
        """Of the values that are not zero, estimated from a sample of cells."""
        wet = self._wet_values
        return wet[np.rint(np.asarray(p) * (len(wet) - 1)).astype(int)].astype(float)

    @cached_property
    def usual_range(self) -> tuple[float, float]:
        """Powers of ten that span the values which matter, for an axis or a colour scale."""
        least, most = np.log10(self.wet_quantile([0.01, 0.995]))
        high = np.ceil(most)
        low = min(np.floor(least), high - 1) if self.quantity.less_is_worse else high - 3
        return float(f"1e{low:.0f}"), float(f"1e{high:.0f}")

    @cached_property
    def usual_threshold(self) -> float:
        """h_crit where nothing gives one: 1 m of depth, or else a round, middling value."""
        return 1.0 if self.quantity.name == DEPTH else float(f"{self.wet_quantile(0.5):.1g}")

    @cached_property
    def influences(self) -> tuple[Influence, ...]:
        """Of the emulated inputs, the greatest first."""
        return influences(self.design, self._sample)

    @property
    def by_influence(self) -> tuple[Input, ...]:
        """The order in which fits and events take the inputs, so that names do not matter."""
        return tuple(each.over for each in self.influences)

    @cached_property
    def charted(self) -> tuple[Input, ...]:
        """The one or two inputs that a chart shows unless told otherwise; a periodic one second."""
        inputs = self.design.inputs
        familiar = [inputs[name] for name in CHARTED if name in inputs]
        leading = list(dict.fromkeys([*familiar, *self.by_influence]))[:2]
        return tuple(sorted(leading, key=lambda each: each.period is not None))

    @cached_property
    def digest(self) -> str:
        """Identifies all that a fit depends on."""
        layout = repr((self.output.shape, self.quantity, list(self.design.inputs.values())))
        steps = np.round(self.grid.step, 4)
        return cache.digest(layout, steps, self.design.unit.round(12), self.output)
