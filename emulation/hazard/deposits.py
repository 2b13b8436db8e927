"""A hindcast: the inputs whose emulated flow is most like a real deposit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import AREA, Zone, describe_size
from emulation.errors import InputError
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.predictor import Part
from emulation.grid.status import Status
from emulation.grid.tasks import Compute
from emulation.hazard.maps import category_layer, map_dataset
from emulation.hazard.provenance import about_runs
from emulation.hazard.searching import Known, Search, ranges_of
from emulation.scenario.events import Values
from emulation.scenario.model import Scenario
from emulation.words import listed, percent

# A map that shows several cells in one pixel shows the last of these that any has.
OVERLAY = ("neither", "at sea, not compared", "hit", "over-predicted", "missed")
ABOUT_AS_WELL = 0.05  # In the Jaccard index.
POOR = 0.5
NEAREST_RUNS = 5
_STARTING_RUNS = 32
_AT_SEA = 0.02  # An outline with less of its area at sea was mapped on land alone.
_COARSE_CELLS = 20


def usual_edge(ensemble: Ensemble) -> float:
    """The value at which a deposit is taken to end: a tenth of the usual threshold."""
    if ensemble.quantity.less_is_worse:
        return 0.0
    return max(float(f"{ensemble.usual_threshold / 10:.3g}"), ensemble.record.dry_cut[0])


def _jaccard(hits: Array, reached: Array, size: int) -> Array:
    return hits / (reached + size - hits)


@dataclass(frozen=True, eq=False)
class _Footprint:
    """A deposit on the grid: the cells that it half covers. Arrays are over the flattened grid."""

    ensemble: Ensemble
    deposit: Zone

    @cached_property
    def _covered(self) -> Array:
        grid = self.ensemble.grid
        cells = touched(self.deposit, grid)
        found = np.zeros(np.prod(grid.shape), bool)
        found[cells.cells] = cells.shares * self.deposit.size >= np.prod(grid.step) / 2
        return found

    @cached_property
    def _has_data(self) -> Array:
        return (~self.ensemble.incomplete | (self.ensemble.wet_runs > 0)).ravel()

    @cached_property
    def unmapped(self) -> Array:
        """The sea, if the outline stops at the coast, since it then says nothing of the sea."""
        grid = self.ensemble.grid
        landmarks = self.ensemble.landmarks
        centres = grid.centres(np.arange(len(self._covered)))
        sea = ~shapely.contains_xy(landmarks.dry_land, *centres)
        stops = landmarks.land and (sea & self._covered).sum() < _AT_SEA * self._covered.sum()
        return sea & ~self._covered & bool(stops)

    @cached_property
    def compared(self) -> Array:
        """Where both the runs and the outline say whether a flow was."""
        return self._has_data & ~self.unmapped

    @cached_property
    def cells(self) -> Array:
        """Those of it that are compared."""
        return self._covered & self.compared

    def check(self) -> None:
        if self.deposit.kind != AREA:
            raise InputError("A deposit must be an area, not a line or points.")
        if not self.cells.any():
            cell = describe_size(np.prod(self.ensemble.grid.step), AREA)
            raise InputError(f"The deposit does not half cover any cell ({cell}) that has data.")

    def of_runs(self, h_crit: float) -> Array:
        """Each run's Jaccard index."""
        worse = (
            self.ensemble.quantity.is_worse(run.ravel(), h_crit) for run in self.ensemble.output
        )
        counts = [
            [np.count_nonzero(each & own) for own in (self.cells, self.compared)] for each in worse
        ]
        hits, reached = np.transpose(counts)
        return _jaccard(hits, reached, self.cells.sum())

    def limits(self) -> Iterator[str]:
        size = self.cells.sum()
        if off_grid := touched(self.deposit, self.ensemble.grid).off_grid:
            yield f"{percent(off_grid)} of the deposit is off the grid, and is not compared."
        if lost := 1 - size / self._covered.sum():
            yield f"{percent(lost)} of it is where the runs have no data, and is not compared."
        if beyond := (self.cells & (self.ensemble.wet_runs == 0).ravel()).sum():
            yield f"No run reached {percent(beyond / size)} of it."
        if size < _COARSE_CELLS:
            yield f"It covers only {size} cells, so the grid is too coarse to judge by."


@dataclass(frozen=True, eq=False)
class _Emulated:
    """The emulator's footprints: where its median passes a threshold."""

    emulator: Emulator
    footprint: _Footprint
    h_crit: float
    compute: Compute

    def _passes(self, points: Array, part: Part) -> Array:
        return part.cells.median(points) > self.emulator.response.part(part.positions).level(
            self.h_crit
        )

    def jaccard(self, values: Values) -> Array:
        points = self.emulator.points(values)
        footprint = self.footprint

        def counts(part: Part) -> Array:
            cells = self.emulator.cell[part.positions]
            kinds = np.column_stack([footprint.cells[cells], footprint.compared[cells]])
            return self._passes(points, part).astype(np.float32) @ kinds.astype(np.float32)

        hits, reached = np.sum(self.compute.map(counts, self.emulator.parts), axis=0, dtype=float).T
        return _jaccard(hits, reached, footprint.cells.sum())

    def overlay(self, values: Values) -> Array:
        """(y, x), for the first of some flows: each cell's place in OVERLAY."""
        point = self.emulator.points(values)[:1]
        footprint = self.footprint
        passes = np.concatenate([self._passes(point, part)[0] for part in self.emulator.parts])
        flow = np.zeros(len(footprint.cells), bool)
        flow[self.emulator.cell] = passes
        fitted = self.emulator.status.ravel() == Status.FITTED
        cases = [footprint.cells & ~flow, footprint.cells, flow & footprint.unmapped, flow, fitted]
        names = "missed", "hit", "at sea, not compared", "over-predicted", "neither"
        found = np.select(cases, list(map(OVERLAY.index, names)), np.nan)
        return found.reshape(self.emulator.status.shape)


def _finding(jaccard: float, of_runs: float, known: bool) -> str:
    if jaccard >= POOR:
        return f"The simulator can match this deposit {'well' if jaccard >= 0.8 else 'roughly'}."
    if of_runs >= POOR and not known:
        return (
            "A real run matches this deposit, but the emulator does not: it needs more runs here."
        )
    return (
        f"No simulated flow{' with the known inputs' if known else ''} is like this deposit. That "
        "is a finding about the simulator, its source or its terrain, and not only about this "
        "event: wherever it misses, its maps may understate the hazard."
    )


def _on_edge(design: dict[str, Input], ranges: dict[str, Input], good: Values) -> Iterator[str]:
    free = [over for name, over in design.items() if ranges[name].high > ranges[name].low]
    unit = {over: over.to_unit(good[over.name]) for over in free if not over.wraps}
    edge = [o.label for o, at in unit.items() if abs(at[0] - 0.5) > 0.49 and np.ptp(at) < 0.9]
    if edge:
        yield f"The best {listed(edge)} is at the edge of the runs: a better fit may lie beyond."


def hindcast(
    fit: Fit,
    deposit: Zone,
    method: str | None = None,
    known: Known | None = None,
    h_crit: float | None = None,
) -> xr.Dataset:
    """The `overlay` of a deposit and the emulated flow most like it, whose index is `jaccard`.

    Along `input`, that flow's are `best`, and those that fit about as well run from `low` to
    `high`. Along `run` are the real runs most like it. `known` gives any input's value or range.
    """
    ensemble = fit.ensemble
    design = fit.ensemble.design
    edge = usual_edge(ensemble) if h_crit is None else h_crit
    ensemble.check_threshold(edge)
    ranges = ranges_of(design, known or {})
    footprint = _Footprint(ensemble, deposit)
    footprint.check()
    emulator = fit.emulator(method or fit.default_method)
    emulated = _Emulated(emulator, footprint, edge, fit.compute)
    of_runs = footprint.of_runs(edge)
    nearest = np.argsort(-of_runs, kind="stable")[:_STARTING_RUNS]
    likely = {name: design.values[name][nearest] for name in ranges}
    good, jaccard = Search(ranges, emulated.jaccard).run(likely, ABOUT_AS_WELL)
    overlay = emulated.overlay(good)
    nearest = nearest[:NEAREST_RUNS]
    cell = float(np.prod(ensemble.grid.step))
    areas = {name: cell * int((overlay == OVERLAY.index(name)).sum()) for name in OVERLAY[2:]}
    attrs = about_runs(ensemble, emulator.method.name, f"Hindcast of {deposit.name}", edge)
    limits = [*footprint.limits(), *_on_edge(design.inputs, ranges, good), attrs["limits"]]
    attrs |= {
        "jaccard": jaccard,
        **{f"area_{name.replace('-', '_')}": area for name, area in areas.items()},
        "finding": _finding(jaccard, of_runs.max(), bool(known)),
        "assumptions": _assumptions(attrs["hazard"], footprint, ranges),
        "limits": " ".join(limits).strip(),
    }
    layers = {"overlay": category_layer(overlay, attrs["title"], OVERLAY)}
    data = map_dataset(fit, layers, overlay, attrs)
    return data.assign(_inputs(ensemble, good) | _runs(ensemble, nearest, of_runs))


def _assumptions(hazard: str, footprint: _Footprint, ranges: dict[str, Input]) -> str:
    design = footprint.ensemble.design.inputs
    known = [
        f"{over.label} {over.describe() if over.high > over.low else over.format(over.low)}"
        for name, over in ranges.items()
        if over != design[name]
    ]
    said = [
        f"The deposit is compared with the emulator's median {hazard}.",
        "The outline stops at the coast, so the sea is left out."
        if footprint.unmapped.any()
        else "",
        f"Known: {listed(known)}." if known else "Every input is searched over all its range.",
        footprint.deposit.note,
    ]
    return " ".join(filter(None, said))


def _inputs(ensemble: Ensemble, good: Values) -> dict[str, Any]:
    inputs = ensemble.design.inputs
    picks: dict[str, Any] = {"best": lambda values: values[0], "low": np.min, "high": np.max}
    columns = {
        key: (
            "input",
            [float(over.on_first_turn(pick(good[name]))) for name, over in inputs.items()],
        )
        for key, pick in picks.items()
    }
    return columns | {"input": list(inputs)}


def _runs(ensemble: Ensemble, nearest: Array, jaccard: Array) -> dict[str, Any]:
    design = ensemble.design
    values = [
        over.on_first_turn(design.values[name][nearest]) for name, over in design.inputs.items()
    ]
    return {
        "run": ensemble.run_ids[nearest],
        "run_jaccard": ("run", jaccard[nearest]),
        "run_inputs": (("input", "run"), np.array(values)),
    }


def fitting_flows(ensemble: Ensemble, found: xr.Dataset, scenario: Scenario) -> Scenario:
    """A scenario whose inputs are even over the ranges that fit a hindcast about as well."""
    tables: dict[str, Any] = {}
    for name, over in ensemble.design.inputs.items():
        low, high = (over.rounded(found[end].sel(input=name).item()) for end in ("low", "high"))
        if not over.period:
            low, high = np.clip([low, high], over.low, over.high).tolist()
        if low == high:
            tables[name] = {"kind": "fixed", "value": low}
        elif over.period:
            tables[name] = {"kind": "sector", "start": low, "end": high}
        else:
            kind = "loguniform" if over.scale == "log" else "uniform"
            tables[name] = {"kind": kind, "minimum": low, "maximum": high}
    return scenario.replace(inputs=tables, time={"years": None}, sources=(), alternatives=())
