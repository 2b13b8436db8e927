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
from emulation.ensemble.geometry import Grid, Landmarks, parse_crs
from emulation.ensemble.inputs import DIRECTION, FRICTION, SCALES, UNITS, VOLUME, Design
from emulation.errors import InputError

MAX_RUNS = 5000
MAX_VALUES = 1_000_000_000
MAX_HEIGHT = 5000.0

_ABOUT = ("title", "source", "comment", "history")
_SPELLINGS = {
    "m": {"m", "metre", "metres", "meter", "meters"},
    "m3": {"m3", "m^3", "m³", "m**3"},
    "degree": {"degree", "degrees", "deg", "°"},
}
_LONG_NAMES = {
    VOLUME: "flow volume",
    FRICTION: "basal friction angle",
    DIRECTION: "initiation direction, compass bearing (clockwise from north)",
}


def check_size(runs: int, cells: int) -> None:
    if not 0 < runs <= MAX_RUNS:
        raise InputError(f"There are {runs:,} runs; expected from 1 to the limit of {MAX_RUNS:,}.")
    if runs * cells > MAX_VALUES:
        raise InputError(
            f"{runs:,} runs of {cells:,} cells pass the limit of {MAX_VALUES:,} values. "
            "Use a coarser or smaller grid."
        )


def check_heights(height: Array) -> None:
    low, high = np.fmin.reduce(height, axis=None), np.fmax.reduce(height, axis=None)
    if low < 0 or high > MAX_HEIGHT:
        raise InputError(
            f"A flow height is {low if low < 0 else high:g} m; heights must lie between 0 and "
            f"{MAX_HEIGHT:g} m. If that value stands for no data, declare it so in the file."
        )


def _check_units(variable: xr.DataArray, expected: str) -> None:
    found = str(variable.attrs.get("units", expected))
    if found.lower() not in _SPELLINGS[expected]:
        raise InputError(f"{variable.name} is in {found!r}; expected {expected!r}.")


def design_of(data: xr.Dataset) -> Design:
    """Every numeric variable along `run` is an input."""
    values, ranges, scales = {}, {}, {}
    for key, variable in data.data_vars.items():
        if variable.dims != ("run",) or variable.dtype.kind not in "iuf":
            continue
        name = str(key)
        if name in UNITS:
            _check_units(variable, UNITS[name])
        values[name] = variable.to_numpy().astype(float)
        if "design_range" in variable.attrs:
            low, high = variable.attrs["design_range"]
            ranges[name] = (float(low), float(high))
        if variable.attrs.get("design_scale") in SCALES:
            scales[name] = variable.attrs["design_scale"]
    return Design(values, ranges, scales)


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble:
    """Maximum flow heights (run, y, x) in metres, NaN where missing, and the design behind them.

    `about` holds the title, source, comment (the caveat that every map prints) and history.
    `scenarios` holds named presets as TOML; the first is the default scenario.
    """

    height: Array
    design: Design
    grid: Grid
    run_ids: Array
    about: Mapping[str, str] = field(default_factory=dict)
    landmarks: Landmarks = field(default_factory=Landmarks)
    scenarios: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        expected = (len(self.design), *self.grid.shape)
        if self.height.shape != expected:
            raise InputError(f"Expected heights of shape {expected}; got {self.height.shape}.")
        object.__setattr__(self, "height", np.ascontiguousarray(self.height, np.float32))
        check_heights(self.height)

    def __len__(self) -> int:
        return len(self.design)

    def __repr__(self) -> str:
        rows, columns = self.grid.shape
        inputs = ", ".join(self.design.inputs)
        return f"<Ensemble of {len(self)} runs on {columns} × {rows} cells; inputs: {inputs}>"

    @classmethod
    def open(cls, path: files.PathLike = bundled.ENSEMBLE) -> "Ensemble":
        """Read an ensemble file, or the ensemble inside a fit; by default, the bundled runs."""
        with files.open_netcdf(path) as data:
            return cls.from_dataset(data)

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> "Ensemble":
        """From `height(run, y, x)` and one variable along `run` for each input."""
        kind = data.attrs.get("ghaut_kind", "ensemble")
        if kind not in ("ensemble", "fit"):
            raise InputError(f"This is a Ghaut {kind} file, not an ensemble or a fit.")
        if "height" not in data or set(data["height"].dims) != {"run", "y", "x"}:
            raise InputError("This is not an ensemble: it has no variable height(run, y, x).")
        if not {"x", "y"} <= set(data.coords):
            raise InputError("The ensemble has no x and y coordinates.")
        check_size(data.sizes["run"], data.sizes["y"] * data.sizes["x"])
        for name in "height", "x", "y":
            _check_units(data[name], "m")
        attrs = data["height"].attrs
        mapping = data.variables.get(attrs.get("grid_mapping", "spatial_ref"))
        wkt = None if mapping is None else mapping.attrs.get("crs_wkt")
        x, y = (np.sort(data[axis].to_numpy().astype(float)) for axis in "xy")
        grid, design = Grid(x, y, parse_crs(wkt) if wkt else None), design_of(data)
        flips = {
            axis: slice(None, None, 1 if data[axis][0] < data[axis][1] else -1) for axis in "xy"
        }
        height = np.empty((len(design), *grid.shape), np.float32)
        for start in range(0, len(design), 100):  # In slabs, as decoding doubles the precision.
            slab = data["height"].isel(run=slice(start, start + 100)).compute()
            height[start : start + 100] = slab.isel(flips).transpose("run", "y", "x").to_numpy()
        return cls(
            height,
            design,
            grid,
            data["run"].to_numpy(),
            {key: str(data.attrs[key]) for key in _ABOUT if key in data.attrs},
            Landmarks.from_attrs(data.attrs),
            json.loads(data.attrs.get("scenarios", "{}")),
        )

    def to_dataset(self) -> xr.Dataset:
        chunks = (min(len(self), 20), *(min(size, 256) for size in self.grid.shape))
        variables = {
            "height": xr.Variable(
                ("run", "y", "x"),
                self.height,
                {"units": "m", "long_name": "maximum flow height"},
                {"zlib": True, "complevel": 1, "shuffle": False, "chunksizes": chunks},
            )
        }
        for name, values in self.design.values.items():
            known = {
                "units": UNITS.get(name),
                "long_name": _LONG_NAMES.get(name),
                "design_range": self.design.ranges.get(name),
                "design_scale": self.design.scales.get(name),
            }
            variables[name] = xr.Variable("run", values, {k: v for k, v in known.items() if v})
        attrs = {**files.stamp("ensemble"), **self.about, **self.landmarks.to_attrs()}
        if self.scenarios:
            attrs["scenarios"] = json.dumps(dict(self.scenarios))
        return self.grid.dataset(variables, attrs).assign_coords(run=self.run_ids)

    def save(self, path: files.PathLike) -> None:
        files.write_netcdf(path, self.to_dataset())

    def select(self, runs: ArrayLike) -> "Ensemble":
        """Some of the runs, by position or mask."""
        index = np.asarray(runs)
        design, ids = self.design.select(index), self.run_ids[index]
        return replace(self, height=self.height[index], design=design, run_ids=ids)

    def at(self, cells: Array) -> Array:
        """Heights (cells, runs) at flat cell indices."""
        return np.ascontiguousarray(self.height.reshape(len(self), -1)[:, cells].T)

    @cached_property
    def wet_runs(self) -> Array:
        """How many runs reach each cell (y, x)."""
        return (self.height > 0).sum(axis=0, dtype=np.int32)

    @cached_property
    def incomplete(self) -> Array:
        """Whether any run has no value at each cell (y, x)."""
        return np.isnan(self.height.max(axis=0))

    @cached_property
    def digest(self) -> str:
        """Identifies all that a fit depends on."""
        design = self.design
        layout = repr((self.height.shape, list(design.inputs)))
        return cache.digest(layout, design.unit.round(12), design.values[VOLUME], self.height)
