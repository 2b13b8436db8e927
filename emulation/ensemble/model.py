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
from emulation.ensemble.coverage import Coverage
from emulation.ensemble.design import Design
from emulation.ensemble.familiar import CHARTED, DEPTH
from emulation.ensemble.geometry import Grid, Landmarks
from emulation.ensemble.influence import Influence, influences
from emulation.ensemble.inputs import Input, outside
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import netcdf
from emulation.ensemble.record import NODATA, Record
from emulation.ensemble.regrid import sides_reached
from emulation.errors import FieldError, InputError
from emulation.keywords import Keyword
from emulation.words import to_figures

_TERRAIN = "terrain_elevation"
_ABOUT = ("title", "source", "comment", "history")
_SAMPLED_CELLS = 1000
# Names that files and products give to other things.
_NOT_FOR_INPUTS = {"run", "x", "y", "spatial_ref", "h_crit", "chance", "contribution"}
_NOT_FOR_QUANTITIES = {
    *_NOT_FOR_INPUTS,
    "status",
    "model",
    "probability",
    "low",
    "high",
    "ratio",
    "difference",
}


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
    record: Record = field(default_factory=Record)

    def __post_init__(self) -> None:
        expected = (len(self.design), *self.grid.shape)
        if self.output.shape != expected:
            raise InputError(f"Expected output of shape {expected}; got {self.output.shape}.")
        taken = set(self.design.values) & {self.quantity.name, *_NOT_FOR_INPUTS}
        if self.quantity.name in _NOT_FOR_QUANTITIES:
            taken.add(self.quantity.name)
        if taken:
            raise InputError(f"The name {min(taken)!r} means something else here. Choose another.")
        output = np.ascontiguousarray(self.output, np.float32)
        if self.quantity.less_is_worse and np.fmax.reduce(output, axis=None) == np.inf:
            output = np.where(np.isposinf(output), np.float32(0), output)
        object.__setattr__(self, "output", self.quantity.checked(output))

    def __len__(self) -> int:
        return len(self.design)

    def __repr__(self) -> str:
        rows, columns = self.grid.shape
        return (
            f"<Ensemble of {self.quantity.noun} in {len(self)} runs on {columns} × {rows} cells; "
            f"inputs: {', '.join(self.design.inputs)}>"
        )

    @classmethod
    def open(cls, path: files.PathLike = bundled.DEFAULT) -> Ensemble:
        """Read an ensemble file, the ensemble inside a fit, or a demonstration by its name."""
        with files.open_netcdf(bundled.resolve(path)) as data:
            return cls.from_dataset(data)

    @classmethod
    def from_dataset(cls, data: xr.Dataset) -> Ensemble:
        """From one variable over (run, y, x), and one along `run` for each input."""
        kind = data.attrs.get("ghaut_kind", "ensemble")
        if kind not in ("ensemble", "fit"):
            raise InputError(f"This is a Ghaut {kind} file, not an ensemble or a fit.")
        variable = netcdf.output_variable(data)
        grid = netcdf.read_grid(data, variable)
        design = netcdf.read_design(data)
        if "ghaut_version" not in data.attrs:  # What an earlier release stored must still open.
            grid.check_metres()
        output, quantity = netcdf.read_output(variable)
        landmarks = Landmarks.from_attrs(data.attrs)
        if _TERRAIN in data:
            terrain = data[_TERRAIN].sortby(["y", "x"]).transpose("y", "x")
            landmarks = replace(landmarks, terrain=terrain.to_numpy())
        return cls(
            output,
            design,
            grid,
            data["run"].to_numpy(),
            {key: str(data.attrs[key]) for key in _ABOUT if key in data.attrs},
            landmarks,
            json.loads(data.attrs.get("scenarios", "{}")),
            quantity,
            Record.from_attrs(data.attrs),
        )

    def to_dataset(self) -> xr.Dataset:
        """What `from_dataset` reads, and `save` writes."""
        chunks = (min(len(self), 20), *(min(size, 256) for size in self.grid.shape))
        encoding = {"zlib": True, "complevel": 1, "shuffle": False, "chunksizes": chunks}
        output = xr.Variable(("run", "y", "x"), self.output, self.quantity.attrs(), encoding)
        attrs = {**files.stamp("ensemble"), **self.about, **self.landmarks.to_attrs()}
        attrs |= self.record.to_attrs()
        if self.scenarios:
            attrs["scenarios"] = json.dumps(dict(self.scenarios))
        variables = {self.quantity.name: output, **self.design.variables()}
        if self.landmarks.terrain is not None:
            variables[_TERRAIN] = xr.Variable(("y", "x"), self.landmarks.terrain, {"units": "m"})
        return self.grid.dataset(variables, attrs).assign_coords(run=self.run_ids)

    def save(self, path: files.PathLike) -> None:
        """As netCDF, whole or not at all."""
        files.write_netcdf(path, self.to_dataset())

    def select(self, runs: ArrayLike) -> Ensemble:
        """Some of the runs, by position or mask."""
        index = np.asarray(runs)
        design = self.design.select(index)
        return replace(self, output=self.output[index], design=design, run_ids=self.run_ids[index])

    def confirming(self, *checks: str) -> Ensemble:
        """A copy that the named checks, "pairing" or "nodata", will let pass."""
        confirmed = self.record.confirmed | set(checks)
        return replace(self, record=replace(self.record, confirmed=confirmed))

    def with_nodata_dry(self) -> Ensemble:
        """With zero for every missing value."""
        return replace(self, output=np.fmax(self.output, 0)).confirming(NODATA)

    def at(self, cells: Array) -> Array:
        """The output (cells, runs) at flat cell indices."""
        return np.ascontiguousarray(self.output.reshape(len(self), -1)[:, cells].T)

    @cached_property
    def wet_runs(self) -> Array:
        """How many runs reach each cell (y, x)."""
        count = np.zeros(self.grid.shape, np.int32)
        for run in self.output:  # All at once would take a byte for every value.
            count += run > 0
        return count

    @cached_property
    def incomplete(self) -> Array:
        """Whether any run has no value at each cell (y, x)."""
        return np.isnan(self.output.max(axis=0))

    @cached_property
    def empty_runs(self) -> Array:
        """Whether each run has no value at all, and so is no evidence."""
        return np.isnan(np.fmax.reduce(self.output, axis=(1, 2)))

    @cached_property
    def runs_leaving(self) -> int:
        """How many flows reach the edge of their data."""
        return sum(bool(sides_reached(run).any()) for run in self.output)

    @cached_property
    def coverage(self) -> Coverage:
        """Where the runs that gave a result are."""
        design = self.design
        empty = self.empty_runs
        known = [run for run in self.record.skipped if run.keys() >= design.inputs.keys()]
        skipped = design.to_unit({n: np.array([run[n] for run in known]) for n in design.inputs})
        failed = np.vstack([design.unit[empty], skipped[~outside(skipped).any(axis=1)]])
        return Coverage(tuple(design.inputs.values()), design.unit[~empty].clip(0, 1), failed)

    def unsupported(self, values: Mapping[str, Array]) -> Array:
        """Which of some flows no run is near: outside the design, or in a gap within it."""
        beyond = outside(self.design.to_unit(values)).any(axis=1) | self.design.contradicts(values)
        return np.any([beyond, *self.coverage.far(values).values()], axis=0)

    def check_threshold(self, h_crit: float) -> None:
        """Refuse an h_crit that is out of range, or under the cut below which runs are dry."""
        quantity = self.quantity
        cut = self.record.dry_cut[0]
        if not 0 <= h_crit <= quantity.most:
            cause = (
                f"must be {quantity.format(0)} or more, and at most "
                f"{quantity.format(quantity.most)}; got {h_crit:g}."
            )
            raise FieldError(f"h_crit {cause}", ("h_crit",), f"it {cause}")
        if 0 < h_crit < cut * (1 - 1e-6):
            cause = (
                f"{quantity.format(h_crit)} is under {quantity.format(cut)}, below which these "
                "runs were made dry. Raise it"
            )
            message = f"An h_crit of {cause}, or import them with a lower {Keyword('dry')}."
            raise FieldError(message, ("h_crit",), f"{cause}.")

    @cached_property
    def sampled_cells(self) -> Array:
        """The flat indices of an even sample of the cells that any run reaches."""
        wet = np.flatnonzero(self.wet_runs)
        return wet[:: len(wet) // _SAMPLED_CELLS + 1]

    @cached_property
    def sample(self) -> Array:
        """The output (cells, runs) at `sampled_cells`, with zero where it is missing."""
        return np.fmax(self.at(self.sampled_cells), 0)

    @cached_property
    def _wet_values(self) -> Array:
        wet = np.sort(self.sample[self.sample > 0])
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
        usual = 1.0 if self.quantity.name == DEPTH else to_figures(self.wet_quantile(0.5), 1)
        return max(usual, self.record.dry_cut[0])

    @cached_property
    def influences(self) -> tuple[Influence, ...]:
        """Of the emulated inputs, the greatest first."""
        return influences(self.design, self.sample)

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
        """A hash of all that a fit depends on."""
        layout = repr((self.output.shape, self.quantity, list(self.design.inputs.values())))
        steps = np.round(self.grid.step, 4)
        return cache.digest(layout, steps, self.design.unit.round(12), self.output)
