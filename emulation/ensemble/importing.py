"""From a design table and a folder of results to an Ensemble."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
from scipy import ndimage

from emulation import files
from emulation.arrays import Array
from emulation.ensemble import avaframe
from emulation.ensemble.design import Design
from emulation.ensemble.design_table import Conventions, canonical, read_design, run_labels
from emulation.ensemble.familiar import DEPTH, about_input
from emulation.ensemble.geometry import Grid, parse_crs, same_crs
from emulation.ensemble.matching import find_results, match
from emulation.ensemble.model import Ensemble, check_size
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.rasters import LEAST_CELL, Raster, read_raster
from emulation.ensemble.regrid import common_grid, resample
from emulation.ensemble.units import tidy
from emulation.errors import InputError
from emulation.words import capitalised, some

_KEPT_BYTES = 1_000_000_000
_DRY_DEPTH = 0.005


@dataclass(frozen=True)
class Options:
    """The options of `ghaut import` that are not about the table's columns."""

    crs: str | None = None
    dry: float | None = None
    skip_bad: bool = False
    nodata_is_dry: bool = False
    pattern: str | None = None
    first_id: int | None = None
    cell_size: float | None = None
    like: Grid | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    scales: Mapping[str, str] = field(default_factory=dict)
    input_units: Mapping[str, str] = field(default_factory=dict)
    periods: Mapping[str, float] = field(default_factory=dict)
    quantity: str | None = None
    unit: str | None = None
    less_is_worse: bool = False

    def __post_init__(self) -> None:
        if self.cell_size is not None and not LEAST_CELL <= self.cell_size < np.inf:
            raise InputError(
                f"The cell size must be {LEAST_CELL} m or more; got {self.cell_size:g}."
            )


def _crs(grids: Collection[Grid], options: Options) -> pyproj.CRS | None:
    given = [parse_crs(options.crs)] if options.crs else []
    found = given + [grid.crs for grid in (*grids, options.like) if grid and grid.crs]
    for other in found[1:]:
        if not same_crs(other, found[0]):
            raise InputError(
                f"The runs need one CRS, but both {found[0].name} and {other.name} are given."
            )
    return found[0] if found else None


def _reaches_edge(height: Array) -> bool:
    """Whether the flow touches the outermost cells that have data."""
    known = np.isfinite(height)
    rows, columns = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    return bool(
        known.any()
        and ((height[rows[[0, -1]]] > 0).any() or (height[:, columns[[0, -1]]] > 0).any())
    )


def _quantity(options: Options, paths: list[Path]) -> tuple[Quantity, list[Path]]:
    """What the results hold, and those of the files that hold it."""
    wanted = Quantity.named(options.quantity or DEPTH, options.unit or "", options.less_is_worse)
    if avaframe.wrote(paths):
        return avaframe.choose(paths, wanted if options.quantity else None)
    if not wanted.unit:
        raise InputError(f"Give the unit of {wanted.noun} with --unit; 1 means that it has none.")
    return wanted, paths


def _dry_cut(options: Options, quantity: Quantity) -> float:
    if options.dry is None:
        return _DRY_DEPTH if quantity.name == DEPTH else 0.0
    if quantity.less_is_worse and options.dry:
        raise InputError("Where less is worse, --dry would erase the worst values. Leave it out.")
    most = 10 if quantity.name == DEPTH else quantity.most
    if not 0 <= options.dry < most:
        raise InputError(
            f"The dry threshold must be from 0 to {quantity.format(most)}; got {options.dry:g}."
        )
    return options.dry


def _with_never_as_zero(times: Array, marked: bool) -> Array:
    """A zero at the source means "at once", and becomes the run's earliest time.

    Unless "never" is `marked` in another way, the source is told by lying beside that earliest
    time, with flow all round it.
    """
    zero, reached = times == 0, (times > 0) & np.isfinite(times)
    if reached.any():
        earliest = times[reached].min()
        if not marked:
            patches = ndimage.label(zero)[0]
            open_ground = ndimage.binary_dilation(~zero & ~reached, border_value=1)
            beside = patches[ndimage.binary_dilation(times == earliest, np.ones((3, 3)))]
            zero &= np.isin(patches, np.setdiff1d(beside, patches[open_ground]))
        times = np.where(zero, earliest, times)
    return np.where(np.isposinf(times), np.float32(0), times)


def _read(path: Path, quantity: Quantity, options: Options) -> Raster:
    raster = read_raster(path, quantity)
    values = raster.values
    if raster.format == "TITAN2D":
        if not (values > 0).any():
            raise InputError(f"{path}: it is dry even at the source: the run failed.")
        return raster
    if quantity.less_is_worse:
        never = np.isposinf(values) | (np.isnan(values) & options.nodata_is_dry)
        values = _with_never_as_zero(values, marked=bool(never.any()))
    return replace(raster, values=np.nan_to_num(values) if options.nodata_is_dry else values)


def _declared(design: Design, rows: Array, options: Options) -> Design:
    """Some rows of the table, with what the options say of its inputs."""

    def by_input(given: Mapping[str, Any]) -> dict[str, Any]:
        return {canonical(name): value for name, value in given.items()}

    units = {name: tidy(unit) for name, unit in by_input(options.input_units).items()}
    if known := [name for name in units if about_input(name).unit]:
        raise InputError(f"{known[0]} is always in {about_input(known[0]).unit}.")
    return Design(
        {name: column[rows] for name, column in design.values.items()},
        by_input(options.ranges),
        by_input(options.scales),
        {**design.units, **units},
        by_input(options.periods),
    )


def describe(ensemble: Ensemble) -> list[str]:
    """A line each on the grid, on every input and on the output."""
    design, grid, quantity = ensemble.design, ensemble.grid, ensemble.quantity
    (rows, columns), (west, south, east, north) = grid.shape, grid.bounds
    lines = [
        f"{len(ensemble)} runs on {columns} × {rows} cells of {grid.step[0]:.6g} × "
        f"{grid.step[1]:.6g} m, "
        f"x {west:.10g} to {east:.10g}, y {south:.10g} to {north:.10g}, "
        + (
            f"in {grid.crs.name}."
            if grid.crs
            else "with no CRS (give --crs to place it on the Earth)."
        )
    ]
    for name, values in design.values.items():
        each = design.input(name)
        span = f"{each.format(values.min())} to {each.format(values.max())}"
        if name in design.inputs:
            form = f"period {each.format(each.period)}" if each.period else f"{each.scale} scale"
            lines.append(f"{name}: {span}; design range {each.describe()}; {form}.")
        elif name in design.tied:
            lines.append(
                f"{name}: {span}, tied to {design.tied[name]}, so scenarios cannot change it."
            )
        else:
            lines.append(f"{name}: {each.format(values[0])} in every run, so not emulated.")
    known = sum(int(np.isfinite(run).sum()) for run in ensemble.output)
    wet = ensemble.wet_runs
    greatest = quantity.format(float(f"{np.nanmax(ensemble.output):.4g}"))
    meaning = ", which means never; less is worse" if quantity.less_is_worse else ""
    return [
        *lines,
        f"{capitalised(quantity.noun)}: {1 - wet.sum() / max(known, 1):.1%} of values are "
        f"zero{meaning}; the greatest is {greatest}. "
        f"{(wet > 0).sum():,} cells are wet in some run, {(wet >= 3).sum():,} in three or more, "
        f"and {ensemble.incomplete.sum():,} lack data in some run.",
    ]


def import_runs(
    design_path: files.PathLike,
    folder: files.PathLike,
    conventions: Conventions | None = None,
    options: Options | None = None,
) -> tuple[Ensemble, list[str]]:
    """The ensemble, and sentences that say what was understood and what was done."""
    options = options or Options()
    table = read_design(design_path, conventions or Conventions())
    check_size(len(table.design), 1)
    root = Path(folder)
    notes = list(table.notes)
    quantity, paths = _quantity(options, find_results(root, options.pattern))
    dry = _dry_cut(options, quantity)
    matched = match(table.ids, len(table.design), paths, options.first_id)
    if spare := sorted(set(paths) - set(matched.values())):
        notes.append(f"Not in the table, so left out: {some(spare)}.")

    # Runs are read once to find their grids, and kept for as long as memory allows.
    grids, kept, formats, problems = dict[str, Grid](), dict[str, Raster](), set[str](), []
    for run, path in matched.items():
        try:
            if path is None:
                raise InputError("no result file.")
            raster = _read(root / path, quantity, options)
        except InputError as error:
            problems.append(f"run {run} ({str(error).rstrip('.')})")
            continue
        grids[run] = raster.grid
        formats.add(raster.format)
        if len(grids) == 1 and not (options.like or options.cell_size):
            check_size(len(matched), raster.values.size)
        if len(grids) * raster.values.nbytes < _KEPT_BYTES:
            kept[run] = raster
    if problems and not (options.skip_bad and grids):
        remedy = " Give --skip-bad to import the rest." if grids else ""
        raise InputError(
            f"Cannot use {len(problems)} of {len(matched)} runs: {some(problems)}.{remedy}"
        )
    if problems:
        notes.append(
            f"Skipped {', '.join(problems)}. If those were the largest flows, "
            "maps will understate the hazard."
        )

    grid = replace(
        options.like or common_grid(list(grids.values()), options.cell_size),
        crs=_crs(grids.values(), options),
    )
    check_size(len(grids), grid.x.size * grid.y.size)
    output = np.empty((len(grids), *grid.shape), np.float32)
    for i, run in enumerate(grids):
        raster = (
            kept.pop(run) if run in kept else _read(root / str(matched[run]), quantity, options)
        )
        values = resample(raster, grid, quantity)
        output[i] = np.where(values < np.float32(dry), 0, values)
    if (
        not (output == 0).any()
        and len(grids) > 1
        and np.isnan(output).any(axis=0).sum() > np.isnan(output).all(axis=0).sum()
    ):
        raise InputError(
            "No cell of any run is dry, and runs differ in where they have no data, "
            "so nodata probably means dry in these files. Give --nodata-is-dry."
        )
    if np.isnan(output).all():
        raise InputError("The runs lie wholly outside the grid given by --like.")
    notes.append(f"Read {quantity.noun} from {' and '.join(sorted(formats))} files.")
    if dry:
        notes.append(f"Values under {quantity.format(dry)} became zero.")
    if "TITAN2D" in formats:
        notes.append(
            "TITAN2D always writes its outermost ring of cells as zero; that ring became no data."
        )
    if moved := sum(not each.matches(grid) for each in grids.values()):
        notes.append(
            f"{moved} runs had another resolution or extent, "
            "and were resampled (mean by area) to one grid."
        )
    if spilled := sum(map(_reaches_edge, output)):
        notes.append(
            f"Flows reach the grid's edge in {spilled} runs: the hazard goes on beyond the map."
        )

    design = _declared(table.design, np.array([run in grids for run in matched]), options)
    about = {
        "title": f"{len(grids)} runs from {root.resolve().name}",
        "source": f"{' and '.join(sorted(formats))} files",
        "history": " ".join(notes),
    }
    return Ensemble(output, design, grid, run_labels(list(grids)), about, quantity=quantity), notes
