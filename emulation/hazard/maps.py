"""Hazard maps. Each is a Dataset over (y, x), NaN wherever its `status` is not "fitted"."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME, quantity
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.methods import COUNT, STATUS_ATTRS, status_of
from emulation.hazard.counting import TooFewRuns
from emulation.hazard.engine import Engine, ShapeRange, envelope_note
from emulation.hazard.provenance import both_ways, provenance
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import Scenario

# Probabilities below this count as this in a ratio: two negligible chances are no change.
RATIO_FLOOR = 1e-6
_RATIO_NOTE = "In a ratio, chances under 1 in 1,000,000 count as that."
_DEEPEST, _OFFSET = 1e4, 0.01


def _layer(values: Array, long_name: str, quantity: str) -> xr.Variable:
    """`quantity` tells a reader, or a colour scale, what kind of number this is."""
    attrs = {
        "long_name": long_name,
        "units": "m" if quantity == "height" else "1",
        "quantity": quantity,
    }
    return xr.Variable(("model", "y", "x")[-values.ndim :], values.astype(np.float32), attrs)


def _dataset(
    fit: Fit, layers: dict[str, xr.Variable], status: Array, attrs: dict[str, Any]
) -> xr.Dataset:
    flags = xr.Variable(("model", "y", "x")[-status.ndim :], status, STATUS_ATTRS)
    return fit.ensemble.grid.dataset({**layers, "status": flags}, attrs)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.maximum(top, RATIO_FLOOR) / np.maximum(bottom, RATIO_FLOOR)


def probability(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None
) -> xr.Dataset:
    """`probability` of a flow deeper than h_crit: per flow, or within the scenario's years."""
    engine = Engine.of(fit, scenario, method)
    values, title = engine.probability(), engine.scenario.describe_chance()
    layers = {"probability": _layer(values, title, "probability")}
    return _dataset(fit, layers, engine.status(values), engine.attrs(title))


def confidence(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`low`, `probability` and `high`: the map, within a conservative envelope."""
    engine = Engine.of(fit, scenario, method)
    central, low, high = engine.envelope(Engine.probability, shape_range)
    layers = {
        "low": _layer(low, "Low", "probability"),
        "probability": _layer(central, "Central", "probability"),
        "high": _layer(high, "High", "probability"),
    }
    attrs = engine.attrs(f"{engine.scenario.describe_chance()}, with bounds")
    return _dataset(
        fit, layers, engine.status(central), attrs | {"note": envelope_note(shape_range)}
    )


def _height_exceeded(engine: Engine, per_flow: float, reached: Array) -> Array:
    """Solve P(h > height) = per_flow at every cell at once, given P(h > 0)."""
    lattice, wanted = engine.lattice, reached > per_flow

    def gap(p: Array) -> Array:
        return np.log(np.maximum(p, 1e-30) / per_flow)

    # In log(height + offset), between ends that bracket the root.
    low, high = np.full(len(reached), np.log(_OFFSET)), np.full(len(reached), np.log(_DEEPEST))
    at_low, at_high = gap(reached), np.full(len(reached), gap(np.zeros(1)))

    def secant() -> Array:
        return low + (high - low) * (at_low / np.maximum(at_low - at_high, 1e-12)).clip(0, 1)

    for step in range(11):
        trial = (low + high) / 2 if step < 9 else secant()
        height = np.where(wanted, np.maximum(np.exp(trial) - _OFFSET, 0), -1)
        value = gap(lattice.exceedance(engine.points, height))
        low, at_low = np.where(value > 0, [trial, value], [low, at_low])
        high, at_high = np.where(value > 0, [high, at_high], [trial, value])
    return lattice.emulator.to_grid(np.where(wanted, np.exp(secant()) - _OFFSET, 0 * reached))


def height(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None, probability: float = 0.01
) -> xr.Dataset:
    """The `height` exceeded with a given probability; 0 where even being reached is less likely."""
    if not 1e-6 <= probability < 1:
        raise InputError(
            f"The probability must be at least 0.000001 and below 1; got {probability:g}."
        )
    engine = Engine.of(fit, scenario, method)
    per_flow = engine.scenario.per_flow(probability)
    if per_flow < 1e-9:
        raise InputError("Over so many flows, that is under 10⁻⁹ a flow: too rare to estimate.")
    values = _height_exceeded(engine, per_flow, engine.lattice.exceedance(engine.points, 0.0))
    period = engine.scenario.describe_period()
    title = f"Flow depth exceeded with probability {both_ways(probability)}, {period}"
    return _dataset(
        fit, {"height": _layer(values, title, "height")}, engine.status(values), engine.attrs(title)
    )


def _nearest_run(points: Quadrature) -> int:
    """To the one flow of a fixed scenario, with the linked inputs at their medians."""
    design, volume = (
        points.ensemble.design,
        points.inputs[VOLUME].from_unit(points.fine_volume.unit),
    )
    target = {VOLUME: points.fine_volume.unit, DIRECTION: points.fine_direction.unit}
    for name, linked in points.scenario.linked.items():
        target[name] = points.inputs[name].to_unit(linked.ppf(np.array([0.5]), volume))
    squares = np.zeros(len(design))
    for (name, each), unit in zip(design.inputs.items(), design.unit.T, strict=True):
        gap = unit - target[name]
        squares += ((gap + 0.5) % 1 - 0.5 if each.periodic else gap) ** 2
    return int(np.argmin(squares))


def single_flow(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    *,
    volume: float,
    bearing: float | None = None,
) -> xr.Dataset:
    """One flow's `median` height, 95% interval (`lower`, `upper`) and chance (`reached`).

    Friction follows the scenario. `nearest` is the simulated run most like it.
    """
    ensemble = fit.ensemble
    if bearing is None and DIRECTION in ensemble.design.inputs:
        raise InputError("One flow needs a bearing as well as a volume.")
    flow = (scenario or Scenario.default(ensemble)).replace(
        volume={"kind": "fixed", "value": volume},
        direction=None if bearing is None else {"kind": "fixed", "bearing": bearing},
        time={},
    )
    engine = Engine.of(fit, flow, method)
    reached, run = engine.lattice.exceedance(engine.points, 0.0), _nearest_run(engine.points)
    median, lower, upper = (_height_exceeded(engine, p, reached) for p in (0.5, 0.975, 0.025))
    values = ensemble.design.values
    inputs = ", ".join(
        f"{'bearing' if name == DIRECTION else name.replace('_', ' ')} "
        f"{quantity(name, values[name][run])}"
        for name in ensemble.design.inputs
    )
    layers = {
        "median": _layer(median, "Median depth", "height"),
        "lower": _layer(lower, "95% interval: low end", "height"),
        "upper": _layer(upper, "95% interval: high end", "height"),
        "reached": _layer(
            engine.lattice.emulator.to_grid(reached), "Chance of being reached", "probability"
        ),
        "nearest": _layer(
            np.where(np.isnan(median), np.nan, ensemble.height[run]),
            "Nearest simulated run",
            "height",
        ),
    }
    toward = "" if bearing is None else f" toward {bearing % 360:.4g}°"
    attrs = engine.attrs(f"One flow of {quantity(VOLUME, volume)}{toward}")
    attrs |= {"nearest_run": run, "note": f"Nearest run: {ensemble.run_ids[run]} ({inputs})."}
    return _dataset(fit, layers, engine.status(median), attrs)


def change(
    fit: Fit, scenario: Scenario | None, pinned: Scenario, method: str | None = None
) -> xr.Dataset:
    """The `pinned` scenario's map, this one's `probability`, and the `ratio` of this to that."""
    before, after = Engine.of(fit, pinned, method), Engine.of(fit, scenario, method)
    old, new = before.probability(), after.probability()

    def label(name: str, engine: Engine) -> str:
        return f"{name}: over {engine.scenario.h_crit:g} m, {engine.scenario.describe_period()}"

    layers = {
        "pinned": _layer(old, label("Pinned", before), "probability"),
        "probability": _layer(new, label("Now", after), "probability"),
        "ratio": _layer(_ratio(new, old), "Now ÷ pinned", "ratio"),
    }
    was, attrs = (
        before.attrs(""),
        after.attrs(f"{after.scenario.describe_chance()}: the change"),
    )
    note = f"Pinned scenario. {was['assumptions']} {was['limits']} {_RATIO_NOTE}"
    attrs |= {"pinned_scenario": was["scenario"], "note": f"{attrs.get('note', '')} {note}".strip()}
    return _dataset(fit, layers, after.status(new + old), attrs)


def comparison(
    fit: Fit, scenario: Scenario | None, methods: Sequence[str], reference: str | None = None
) -> xr.Dataset:
    """Each method's `probability`, and its `ratio` to and `difference` from the reference's.

    Methods lie along `model`, since xarray's `sel` has a `method` keyword of its own.
    `count` is all "not fitted", and `note` says why, if there are too few runs for it.
    """
    points, reference = (
        Quadrature.of(fit.ensemble, scenario),
        reference or (methods or [fit.default_method])[0],
    )
    names, maps, notes = list(dict.fromkeys([reference, *methods])), [], [_RATIO_NOTE]
    for name in names:
        try:
            engine = Engine.over(fit, points, name)
            maps.append(engine.probability())
            notes += [engine.attrs("")["note"]] if name == COUNT else []
        except TooFewRuns as error:
            maps.append(np.full(fit.ensemble.grid.shape, np.nan))
            notes.append(str(error))
    values = np.array(maps)
    layers = {
        "probability": _layer(values, points.scenario.describe_chance(), "probability"),
        "ratio": _layer(_ratio(values, values[0]), f"÷ {reference}", "ratio"),
        "difference": _layer(values - values[0], f"− {reference}", "difference"),
    }
    attrs = provenance(points, ", ".join(names), f"{points.scenario.describe_chance()}, by method")
    attrs |= {"reference": reference, "note": " ".join(notes)}
    status = status_of(fit.ensemble, np.isfinite(values))
    return _dataset(fit, layers, status, attrs).assign_coords(model=names)
