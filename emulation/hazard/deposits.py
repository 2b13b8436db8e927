"""A hindcast: the inputs whose emulated flow is most like a real deposit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.ensemble.zones import Zone
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.predictor import Part
from emulation.grid.status import Status
from emulation.grid.tasks import Compute
from emulation.hazard.datasets import category_layer, map_dataset
from emulation.hazard.footprint import Footprint, jaccard_index
from emulation.hazard.provenance import about_runs
from emulation.hazard.searching import Known, Search, ranges_of
from emulation.scenario.drawing import Values
from emulation.scenario.model import Scenario
from emulation.words import listed

# A map that shows several cells in one pixel shows the last of these that any has.
OVERLAY = ("neither", "at sea, not compared", "hit", "over-predicted", "missed")
ABOUT_AS_WELL = 0.05  # In the Jaccard index.
POOR = 0.5
NEAREST_RUNS = 5
_STARTING_RUNS = 32


def usual_edge(ensemble: Ensemble) -> float:
    """The value at which a deposit is taken to end: a tenth of the usual threshold."""
    if ensemble.quantity.less_is_worse:
        return 0.0
    return max(float(f"{ensemble.usual_threshold / 10:.3g}"), ensemble.record.dry_cut[0])


@dataclass(frozen=True, eq=False)
class _EmulatedFlows:
    """The emulator's footprints: where its median passes a threshold."""

    emulator: Emulator
    footprint: Footprint
    h_crit: float
    compute: Compute

    def _passes(self, points: Array, part: Part) -> Array:
        level = self.emulator.response.part(part.positions).level(self.h_crit)
        return part.cells.median(points) > level

    def jaccard(self, values: Values) -> Array:
        points = self.emulator.points(values)
        footprint = self.footprint

        def counts(part: Part) -> Array:
            cells = self.emulator.cell[part.positions]
            kinds = np.column_stack([footprint.cells[cells], footprint.compared[cells]])
            return self._passes(points, part).astype(np.float32) @ kinds.astype(np.float32)

        hits, reached = np.sum(self.compute.map(counts, self.emulator.parts), axis=0, dtype=float).T
        return jaccard_index(hits, reached, footprint.cells.sum())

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
    footprint = Footprint(ensemble, deposit)
    footprint.check()
    emulator = fit.emulator(method or fit.default_method)
    emulated = _EmulatedFlows(emulator, footprint, edge, fit.compute)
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


def _assumptions(hazard: str, footprint: Footprint, ranges: dict[str, Input]) -> str:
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
