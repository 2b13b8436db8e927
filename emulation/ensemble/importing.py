"""From a design table and a folder of results to an Ensemble."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyproj

from emulation import files
from emulation.arrays import Array
from emulation.ensemble import checks
from emulation.ensemble.design import Design
from emulation.ensemble.design_table import (
    NAMED_COLUMN,
    Conventions,
    canonically_named,
    read_design,
    run_labels,
)
from emulation.ensemble.familiar import DEPTH, VOLUME, about_input
from emulation.ensemble.geometry import LEAST_CELL, Grid, Landmarks, parse_crs, same_crs
from emulation.ensemble.limits import check_size
from emulation.ensemble.matching import match
from emulation.ensemble.model import Ensemble
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import titan2d
from emulation.ensemble.readers.folder import Folder, Reading
from emulation.ensemble.readers.raster import Raster
from emulation.ensemble.record import NODATA, PAIRING, Record
from emulation.ensemble.regrid import common_grid, is_dry_beyond, resample
from emulation.ensemble.units import tidy
from emulation.errors import InputError
from emulation.keywords import Keyword
from emulation.words import some

_KEPT_BYTES = 1_000_000_000
_DRY_DEPTH = 0.005  # m
_DRY = Keyword("dry")
_SKIP_BAD = Keyword("skip_bad", True)


@dataclass(frozen=True)
class ImportOptions:
    """The options of an import that are not about the table's columns."""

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
    nodata_is_missing: bool = False
    trust_pairing: bool = False

    def __post_init__(self) -> None:
        if self.cell_size is not None and not LEAST_CELL <= self.cell_size < np.inf:
            raise InputError(
                f"The cell size must be {LEAST_CELL} m or more; got {self.cell_size:g}."
            )
        if self.nodata_is_dry and self.nodata_is_missing:
            raise InputError(
                f"Give {Keyword('nodata_is_dry')} or {Keyword('nodata_is_missing')}, not both."
            )

    @property
    def confirmed(self) -> frozenset[str]:
        """The checks that these options answer."""
        answers = {
            PAIRING: self.trust_pairing,
            NODATA: self.nodata_is_dry or self.nodata_is_missing,
        }
        return frozenset(name for name, given in answers.items() if given)

    def grid_for(self, grids: Collection[Grid]) -> Grid:
        """The one that runs on these grids are put on."""
        return self.like or common_grid(list(grids), self.cell_size)


def _crs(grids: Collection[Grid], options: ImportOptions) -> pyproj.CRS | None:
    given = [parse_crs(options.crs)] if options.crs else []
    found = given + [grid.crs for grid in (*grids, options.like) if grid and grid.crs]
    for other in found[1:]:
        if not same_crs(other, found[0]):
            raise InputError(
                f"The runs need one CRS, but both {found[0].name} and {other.name} are given."
            )
    return found[0] if found else None


def _dry_cut(options: ImportOptions, quantity: Quantity) -> float:
    if options.dry is None:
        return _DRY_DEPTH if quantity.name == DEPTH else 0.0
    if quantity.less_is_worse and options.dry:
        raise InputError(f"Where less is worse, {_DRY} would erase the worst values. Leave it out.")
    most = 10 if quantity.name == DEPTH else quantity.most
    if not 0 <= options.dry < most:
        raise InputError(
            f"The dry threshold must be from 0 to {quantity.format(most)}; got {options.dry:g}."
        )
    return options.dry


def _declared(design: Design, rows: Array, options: ImportOptions) -> Design:
    """Some rows of the table, with what the options say of its inputs."""
    units = {name: tidy(unit) for name, unit in canonically_named(options.input_units).items()}
    if known := [name for name in units if about_input(name).unit]:
        raise InputError(f"{known[0]} is always in {about_input(known[0]).unit}.")
    return Design(
        {name: column[rows] for name, column in design.values.items()},
        canonically_named(options.ranges),
        canonically_named(options.scales),
        {**design.units, **units},
        canonically_named(options.periods),
    )


@dataclass
class _Inventory:
    """The runs, read once to find their grids, and kept for as long as memory allows."""

    grids: dict[str, Grid] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    kept: dict[str, Raster] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, folder: Folder, matched: dict[str, str | None], options: ImportOptions
    ) -> _Inventory:
        inventory = cls()
        expected = sum(name is not None for name in matched.values())
        for run, name in matched.items():
            try:
                if name is None:
                    raise InputError("no result file.")
                raster = folder.read(name)
            except InputError as error:
                inventory.problems.append(f"run {run} ({str(error).rstrip('.')})")
                continue
            inventory.grids[run] = raster.grid
            inventory.formats[run] = raster.format
            count = len(inventory.grids)
            if count.bit_count() == 1:  # The common grid can grow as extents differ.
                check_size(expected, int(np.prod(options.grid_for(inventory.grids.values()).shape)))
            if count * raster.values.nbytes < _KEPT_BYTES:
                inventory.kept[run] = raster
        if not inventory.grids:
            raise InputError(f"Cannot use any of the {len(matched)} runs: {inventory.problems[0]}.")
        if inventory.problems and not options.skip_bad:
            raise InputError(
                f"Cannot use {len(inventory.problems)} of {len(matched)} runs: "
                f"{some(inventory.problems)}. Give {_SKIP_BAD} to import the rest."
            )
        return inventory


def _cuts(ensemble: Ensemble, inventory: _Inventory, options: ImportOptions) -> Array:
    """The value under which each run is dry."""
    cuts = np.full(len(ensemble), _dry_cut(options, ensemble.quantity))
    volume = ensemble.design.values.get(VOLUME)
    if options.dry is not None or ensemble.quantity.name != DEPTH or volume is None:
        return cuts
    filmy = [each == titan2d.FORMAT for each in inventory.formats.values()]
    return np.maximum(cuts, np.where(filmy, titan2d.negligible_depth(volume), 0))


def _notes(ensemble: Ensemble, inventory: _Inventory) -> list[str]:
    """On what was done to the runs."""
    quantity = ensemble.quantity
    least, greatest = ensemble.record.dry_cut
    notes = [f"Read {quantity.noun} from {ensemble.about['source']}."]
    if inventory.problems:
        notes.append(
            f"Skipped {', '.join(inventory.problems)}. If those were the largest flows, "
            "maps will understate the hazard."
        )
    if greatest > least:
        notes.append(
            f"Films under TITAN2D's negligible height, V^(1/3) / 10⁴, became zero: that is "
            f"{least:.2g} to {greatest:.2g} m. {_DRY} sets one cut for all."
        )
    elif least:
        notes.append(f"Values under {quantity.format(least)} became zero.")
    if titan2d.FORMAT in inventory.formats.values():
        notes.append(
            "TITAN2D always writes its outermost ring of cells as zero; that ring became no data."
        )
    if moved := sum(not each.matches(ensemble.grid) for each in inventory.grids.values()):
        notes.append(
            f"{moved} runs had another resolution or extent, and were resampled (mean by area) to "
            "one grid. Beyond its extent, a run is dry if its flow stays within it."
        )
    pairs = zip(ensemble.run_ids, ensemble.output, strict=True)
    if dry := [run for run, values in pairs if not (values > 0).any()]:
        notes.append(
            f"Wholly dry, and taken as real zeros: run {some(dry)}. If one failed, remove its "
            f"file and give {_SKIP_BAD}."
        )
    if ensemble.runs_leaving:
        notes.append(
            f"Flows reach the grid's edge in {ensemble.runs_leaving} runs: the hazard goes on "
            "beyond the map."
        )
    return notes


def import_runs(
    design_path: files.PathLike,
    folder: files.PathLike,
    conventions: Conventions | None = None,
    options: ImportOptions | None = None,
) -> tuple[Ensemble, list[str]]:
    """The ensemble, and sentences that say what was understood and what was done."""
    options = options or ImportOptions()
    table = read_design(design_path, conventions or Conventions())
    check_size(len(table.design), 1)
    wanted = Quantity.named(options.quantity or DEPTH, options.unit or "", options.less_is_worse)
    _dry_cut(options, wanted)
    reading = Reading(
        wanted if options.quantity or options.less_is_worse else None,
        options.unit or "",
        crs_given=bool(options.crs and parse_crs(options.crs)),
        nodata_is_dry=options.nodata_is_dry,
    )
    results = Folder.open(Path(folder), options.pattern, reading, len(table.design))
    quantity = results.quantity
    pairing = match(table, results.names, options.first_id, numbered_from=results.numbered_from)
    matched = pairing.results
    notes = [*table.notes, pairing.describe()]
    if unused := [repr(each) for each in table.unused if each != pairing.heading]:
        notes.append(
            f"Not used, though they vary: {some(unused)}. To emulate one, give {NAMED_COLUMN}."
        )
    if spare := sorted(set(results.names) - set(matched.values())):
        notes.append(f"Not in the table, so left out: {some(spare)}.")

    inventory = _Inventory.of(results, matched, options)
    grids = inventory.grids.values()
    grid = replace(options.grid_for(grids), crs=_crs(grids, options))
    if not any(map(grid.overlaps, grids)):
        raise InputError(f"The runs lie wholly outside the grid given by {Keyword('like')}.")
    check_size(len(grids), grid.x.size * grid.y.size)
    output = np.empty((len(grids), *grid.shape), np.float32)
    for values, run in zip(output, inventory.grids, strict=True):
        raster = (
            inventory.kept.pop(run) if run in inventory.kept else results.read(str(matched[run]))
        )
        dry_beyond = is_dry_beyond(raster, grid, cropped=options.nodata_is_dry)
        values[:] = resample(raster, grid, quantity, dry_beyond=dry_beyond)

    rows = np.array([run in inventory.grids for run in matched])
    columns = table.design.values.items()
    skipped = [{name: float(each[row]) for name, each in columns} for row in np.flatnonzero(~rows)]
    about = {
        "title": f"{len(grids)} runs from {Path(folder).resolve().name}",
        "source": f"{' and '.join(sorted(set(inventory.formats.values())))} files",
    }
    ensemble = Ensemble(
        output,
        _declared(table.design, rows, options),
        grid,
        run_labels(list(inventory.grids)),
        about,
        quantity=quantity,
        record=Record(skipped=tuple(skipped), confirmed=options.confirmed),
    )
    checks.check_nodata(ensemble)  # Before the cut, whose zeros are not the files' own.
    cuts = _cuts(ensemble, inventory, options)
    for values, cut in zip(ensemble.output, cuts.astype(np.float32), strict=True):
        values[values < cut] = 0
    record = replace(ensemble.record, dry_cut=(float(cuts.min()), float(cuts.max())))
    terrain, said = results.terrain(grid)
    ensemble = replace(ensemble, record=record, landmarks=Landmarks(terrain=terrain))
    checks.check_pairing(ensemble)
    notes += [*_notes(ensemble, inventory), *said]
    return replace(ensemble, about=about | {"history": " ".join(notes)}), notes
