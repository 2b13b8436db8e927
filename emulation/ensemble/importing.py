"""From a design table and a folder of results to an Ensemble."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyproj

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.design_table import Conventions, canonical, read_design, run_labels
from emulation.ensemble.geometry import Grid, parse_crs
from emulation.ensemble.inputs import Design, quantity
from emulation.ensemble.matching import find_results, match
from emulation.ensemble.model import Ensemble, check_size
from emulation.ensemble.rasters import LEAST_CELL, Raster, read_raster
from emulation.ensemble.regrid import common_grid, resample
from emulation.errors import InputError

_KEPT_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Options:
    crs: str | None = None
    dry: float = 0.005
    skip_bad: bool = False
    nodata_is_dry: bool = False
    pattern: str | None = None
    first_id: int | None = None
    cell_size: float | None = None
    like: Grid | None = None
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= self.dry < 10:
            raise InputError(f"The dry threshold must be from 0 to 10 m; got {self.dry:g}.")
        if self.cell_size is not None and not LEAST_CELL <= self.cell_size < np.inf:
            raise InputError(
                f"The cell size must be {LEAST_CELL} m or more; got {self.cell_size:g}."
            )


def _some(items: Collection[object]) -> str:
    named = ", ".join(map(str, list(items)[:10]))
    return f"{named} and {len(items) - 10} more" if len(items) > 10 else named


def _crs(grids: Collection[Grid], options: Options) -> pyproj.CRS | None:
    given = [parse_crs(options.crs)] if options.crs else []
    found = given + [grid.crs for grid in (*grids, options.like) if grid and grid.crs]
    for other in found[1:]:
        if (
            not other.equals(found[0], ignore_axis_order=True)
            and (other.to_epsg() or 0) != found[0].to_epsg()
        ):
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


def _read(path: Path, options: Options) -> Raster:
    raster = read_raster(path)
    if raster.format != "TITAN2D" and options.nodata_is_dry:
        return replace(raster, height=np.nan_to_num(raster.height))
    if raster.format == "TITAN2D" and not (raster.height > 0).any():
        raise InputError(f"{path}: it is dry even at the source: the run failed.")
    return raster


def describe(ensemble: Ensemble) -> list[str]:
    design, grid = ensemble.design, ensemble.grid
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
        span = f"{quantity(name, values.min())} to {quantity(name, values.max())}"
        if name in design.inputs:
            lines.append(f"{name}: {span}; design range {design.inputs[name].describe()}.")
        elif design.varies(name):
            lines.append(f"{name}: {span}, tied to volume, so scenarios cannot change it.")
        else:
            lines.append(f"{name}: {quantity(name, values[0])} in every run, so not emulated.")
    known = sum(int(np.isfinite(run).sum()) for run in ensemble.height)
    wet = ensemble.wet_runs
    return [
        *lines,
        f"{1 - wet.sum() / max(known, 1):.1%} of heights are zero; "
        f"the greatest is {np.nanmax(ensemble.height):.4g} m. "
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
    options, table = options or Options(), read_design(design_path, conventions or Conventions())
    check_size(len(table.design), 1)
    root, notes = Path(folder), list(table.notes)
    paths = find_results(root, options.pattern)
    matched = match(table.ids, len(table.design), paths, options.first_id)
    if spare := sorted(set(paths) - set(matched.values())):
        notes.append(f"Not in the table, so left out: {_some(spare)}.")

    # Runs are read once to find their grids, and kept for as long as memory allows.
    grids, kept, formats, problems = dict[str, Grid](), dict[str, Raster](), set[str](), []
    for run, path in matched.items():
        try:
            if path is None:
                raise InputError("no result file.")
            raster = _read(root / path, options)
        except InputError as error:
            problems.append(f"run {run} ({str(error).rstrip('.')})")
            continue
        grids[run] = raster.grid
        formats.add(raster.format)
        if len(grids) == 1 and not (options.like or options.cell_size):
            check_size(len(matched), raster.height.size)
        if len(grids) * raster.height.nbytes < _KEPT_BYTES:
            kept[run] = raster
    if problems and not (options.skip_bad and grids):
        remedy = " Give --skip-bad to import the rest." * bool(grids)
        raise InputError(
            f"Cannot use {len(problems)} of {len(matched)} runs: {_some(problems)}.{remedy}"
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
    height = np.empty((len(grids), *grid.shape), np.float32)
    for i, run in enumerate(grids):
        values = resample(
            kept.pop(run) if run in kept else _read(root / str(matched[run]), options), grid
        )
        height[i] = np.where(values < np.float32(options.dry), 0, values)
    if (
        not (height == 0).any()
        and len(grids) > 1
        and np.isnan(height).any(axis=0).sum() > np.isnan(height).all(axis=0).sum()
    ):
        raise InputError(
            "No cell of any run is dry, and runs differ in where they have no data, "
            "so nodata probably "
            "means dry in these files. Give --nodata-is-dry."
        )
    if np.isnan(height).all():
        raise InputError("The runs lie wholly outside the grid given by --like.")
    notes.append(
        f"Read {' and '.join(sorted(formats))} files. Heights under {options.dry:g} m became zero."
    )
    if "TITAN2D" in formats:
        notes.append(
            "TITAN2D always writes its outermost ring of cells as zero; that ring became no data."
        )
    if moved := sum(not each.matches(grid) for each in grids.values()):
        notes.append(
            f"{moved} runs had another resolution or extent, "
            "and were resampled (mean by area) to one grid."
        )
    if spilled := sum(map(_reaches_edge, height)):
        notes.append(
            f"Flows reach the grid's edge in {spilled} runs: the hazard goes on beyond the map."
        )

    rows = np.array([run in grids for run in matched])
    values_by_name = {name: column[rows] for name, column in table.design.values.items()}
    ranges = {canonical(name): span for name, span in options.ranges.items()}
    if unknown := set(ranges) - set(values_by_name):
        raise InputError(
            f"A range is given for {_some(unknown)}, which is not among {_some(values_by_name)}."
        )
    ids = run_labels(list(grids))
    about = {
        "title": f"{len(grids)} runs from {root.resolve().name}",
        "source": f"{' and '.join(sorted(formats))} files",
        "history": " ".join(notes),
    }
    return Ensemble(height, Design(values_by_name, ranges, {}), grid, ids, about), notes
