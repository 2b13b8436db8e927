"""Hazard maps. Each is a Dataset over (y, x), NaN wherever its `status` is not "fitted"."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.familiar import DEPTH
from emulation.ensemble.inputs import Input
from emulation.errors import FieldError, InputError
from emulation.grid.fit import Fit
from emulation.grid.methods import METHODS
from emulation.grid.status import STATUS_ATTRS, Status, status_of
from emulation.hazard.outcomes import (
    Outcomes,
    ShapeRange,
    by_each_method,
    emulated,
    envelope,
    envelope_note,
    joint_attrs,
    noted,
    outcomes,
)
from emulation.hazard.provenance import describe_chance
from emulation.scenario.events import conditional
from emulation.scenario.flows import Flows
from emulation.scenario.model import Scenario
from emulation.words import both_ways, capitalised

# Probabilities below this count as this in a ratio: two negligible chances are no change.
RATIO_FLOOR = 1e-6
# The kinds of layer that hold a chance.
PROBABILITY, RISK = CHANCES = "probability", "risk"
# Stands for a chance of zero in a layer that keeps zero itself for another meaning.
NEXT_TO_NONE = 1e-30
_NO_TIME = {"flows_per_year": None}
_RATIO_NOTE = "In a ratio, chances under 1 in 1,000,000 count as that."


def map_layer(values: Array, long_name: str, quantity: str, unit: str = "1") -> xr.Variable:
    """`quantity` tells a reader, or a colour scale, what kind of number this is."""
    attrs = {"long_name": long_name, "units": unit, "quantity": quantity}
    return xr.Variable(("model", "y", "x")[-values.ndim :], values.astype(np.float32), attrs)


def _output_layer(fit: Fit, values: Array, long_name: str) -> xr.Variable:
    quantity = fit.ensemble.quantity
    return map_layer(values, long_name, quantity.name, quantity.unit)


def map_dataset(
    fit: Fit, layers: dict[str, xr.Variable], known: Array, attrs: dict[str, Any]
) -> xr.Dataset:
    """`known` is NaN where there is no answer."""
    status = status_of(fit.ensemble, np.isfinite(known))
    flags = xr.Variable(("model", "y", "x")[-status.ndim :], status, STATUS_ATTRS)
    return fit.ensemble.grid.dataset({**layers, "status": flags}, attrs)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.maximum(top, RATIO_FLOOR) / np.maximum(bottom, RATIO_FLOOR)


def shown(data: xr.Dataset, name: str) -> tuple[Array, Array]:
    """One map's values and status, as a picture or a zonation may show them.

    To count no run is not to be safe, so such a cell is "not fitted".
    """
    values, about = data.variables[name].to_numpy(), data.variables[name].attrs
    method = data["model"].item() if "model" in data.coords else data.attrs["method"]
    if about["quantity"] in CHANCES and not METHODS[method].emulates:
        values = np.where(values <= NEXT_TO_NONE, np.nan, values)
    status = data.variables["status"].to_numpy()
    return values, np.where(np.isnan(values) & (status == Status.FITTED), Status.NOT_FITTED, status)


def probability(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None
) -> xr.Dataset:
    """`probability` of a flow worse than h_crit: per flow, or within the scenario's years."""
    found = outcomes(fit, scenario, method)
    values, title = found.probability(), describe_chance(found.flows)
    layers = {"probability": map_layer(values, title, "probability")}
    return map_dataset(fit, layers, values, found.attrs(title))


def confidence(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`low`, `probability` and `high`: the map, within a conservative envelope."""
    every = emulated(fit, scenario, method).with_shapes(shape_range)
    central, low, high = envelope(Outcomes.probability, every)
    layers = {
        "low": map_layer(low, "Low", "probability"),
        "probability": map_layer(central, "Central", "probability"),
        "high": map_layer(high, "High", "probability"),
    }
    attrs = joint_attrs(every, f"{describe_chance(every[0].flows)}, with bounds")
    note = envelope_note(every[0].flows, shape_range, [every[0].method])
    return map_dataset(fit, layers, central, noted(attrs, note))


def height(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None, probability: float = 0.01
) -> xr.Dataset:
    """The value that is passed with a given probability; 0 where even being reached is less likely.

    Its variable has the name of the ensemble's quantity: `height` for a depth.
    """
    if not 1e-6 <= probability < 1:
        raise FieldError(
            f"The probability must be at least 0.000001 and below 1; got {probability:g}.",
            ("probability",),
            "it must be at least 0.0001% and below 100%.",
        )
    flows, quantity = Flows.of(fit.ensemble, scenario), fit.ensemble.quantity
    per_flow = flows.scenario.per_flow(probability)
    if per_flow < 1e-9:
        raise InputError("Over so many flows, that is under 10⁻⁹ a flow: too rare to estimate.")
    found = emulated(fit, flows, method)
    values = found.value_at(per_flow, found.reached())
    noun = "Flow depth" if quantity.name == DEPTH else capitalised(quantity.noun)
    verb = "that a flow beats" if quantity.less_is_worse else "exceeded"
    title = (
        f"{noun} {verb} with probability {both_ways(probability)}, "
        f"{flows.scenario.describe_period()}"
    )
    layers = {quantity.name: _output_layer(fit, values, title)}
    return map_dataset(fit, layers, values, found.attrs(title))


def _nearest_run(flows: Flows, fixed: dict[Input, float]) -> int:
    """To the flows that have those inputs, on average."""
    given = {over.name: np.array([value]) for over, value in fixed.items()}
    values, weights = conditional(flows, given)
    design = flows.ensemble.design
    gaps = np.abs(design.unit[:, None] - design.to_unit(values))
    wraps = [each.wraps for each in design.inputs.values()]
    return int(np.argmin((np.where(wraps, np.minimum(gaps, 1 - gaps), gaps) ** 2).sum(2) @ weights))


def _describe_flow(fixed: dict[Input, float]) -> str:
    parts, others = [], []
    for over, value in fixed.items():
        amount = over.format(float(over.on_first_turn(value)))
        if over.compass or over.unit == "m3":
            parts.append(f"{'toward' if over.compass else 'of'} {amount}")
        else:
            others.append(f"{over.label} {amount}")
    if others:
        parts.append(f"with {' and '.join(others)}")
    return f"One flow {' '.join(parts)}"


def single_flow(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    *,
    inputs: Mapping[str, float] | None = None,
    **named: float | None,
) -> xr.Dataset:
    """One flow's `median`, 95% interval (`lower`, `upper`) and chance of any flow (`reached`).

    Give some of its inputs, as keywords or as `inputs`; the rest follow the scenario.
    `nearest` is the simulated run most like it.
    """
    ensemble = fit.ensemble
    design, quantity = ensemble.design, ensemble.quantity
    given = {design.find(k): v for k, v in {**(inputs or {}), **named}.items() if v is not None}
    fixed = {over: float(given[over]) for over in design.inputs.values() if over in given}
    needed = [over.column for over in design.inputs.values() if over.wraps and over not in fixed]
    if needed or not fixed:
        raise InputError(f"One flow needs a {(needed or [ensemble.charted[0].column])[0]}.")
    tables = {over.name: {"kind": "fixed", "value": value} for over, value in fixed.items()}
    flow = (scenario or Scenario.default(ensemble)).replace(inputs=tables, time=_NO_TIME)
    found = emulated(fit, flow, method)
    reached = found.reached()
    median, mild, severe = (found.value_at(p, reached) for p in (0.5, 0.975, 0.025))
    lower, upper = (severe, mild) if quantity.less_is_worse else (mild, severe)
    run = _nearest_run(found.flows, fixed)
    nearest = np.where(np.isnan(median), np.nan, ensemble.output[run])
    layers = {
        "median": _output_layer(fit, median, f"Median {quantity.noun}"),
        "lower": _output_layer(fit, lower, "95% interval: low end"),
        "upper": _output_layer(fit, upper, "95% interval: high end"),
        "reached": map_layer(
            found.emulator.to_grid(reached), "Chance of being reached", "probability"
        ),
        "nearest": _output_layer(fit, nearest, "Nearest simulated run"),
    }
    its_inputs = ", ".join(
        f"{over.column.replace('_', ' ')} {over.format(design.values[name][run])}"
        for name, over in design.inputs.items()
    )
    attrs = found.attrs(_describe_flow(fixed)) | {"nearest_run": run}
    note = f"Nearest run: {ensemble.run_ids[run]} ({its_inputs})."
    return map_dataset(fit, layers, median, noted(attrs, note))


def change(
    fit: Fit, scenario: Scenario | None, pinned: Scenario, method: str | None = None
) -> xr.Dataset:
    """The `pinned` scenario's map, this one's `probability`, and the `ratio` of this to that.

    A chance per flow cannot be set against one within a period, so then `pinned` takes this one's.
    """
    after = outcomes(fit, scenario, method)
    years = after.scenario.time.years
    if bool(years) != bool(pinned.time.years):
        pinned = pinned.replace(time={"years": years})
    try:
        before = outcomes(fit, pinned, method)
    except InputError as error:
        raise InputError(f"The pinned scenario: {error}") from error
    old, new = before.probability(), after.probability()
    quantity = fit.ensemble.quantity

    def label(name: str, found: Outcomes) -> str:
        side = "under" if quantity.less_is_worse else "over"
        bar = f"{side} {quantity.format(found.flows.h_crit)}" if found.flows.h_crit else "any flow"
        return f"{name}: {bar}, {found.scenario.describe_period()}"

    layers = {
        "pinned": map_layer(old, label("Pinned", before), "probability"),
        "probability": map_layer(new, label("Now", after), "probability"),
        "ratio": map_layer(_ratio(new, old), "Now ÷ pinned", "ratio"),
    }
    was, now = before.attrs(""), after.scenario.describe_period()
    layers["pinned"].attrs |= {key: was[key] for key in ("period", "assumptions")}
    if was["period"] != now:
        layers["ratio"].attrs["period"] = f"{now}, against {was['period']}"
    attrs = joint_attrs([after, before], f"{describe_chance(after.flows)}: the change")
    attrs = noted(attrs, "Pinned scenario.", was["assumptions"], was["limits"], _RATIO_NOTE)
    return map_dataset(fit, layers, new + old, attrs | {"pinned_scenario": was["scenario"]})


def comparison(
    fit: Fit, scenario: Scenario | None, methods: Sequence[str], reference: str | None = None
) -> xr.Dataset:
    """Each method's `probability`, and its `ratio` to and `difference` from the reference's.

    Methods lie along `model`, since xarray's `sel` has a `method` keyword of its own.
    One that has too few runs to go on is all "not fitted", and `note` says why.
    """
    flows = Flows.of(fit.ensemble, scenario)
    reference = reference or (methods or [fit.default_method])[0]
    names = list(dict.fromkeys([reference, *methods]))
    every, attrs = by_each_method(fit, flows, names, f"{describe_chance(flows)}, by method")
    nothing = np.full(fit.ensemble.grid.shape, np.nan, np.float32)
    values = np.array([found.probability() if found else nothing for found in every])
    layers = {
        "probability": map_layer(values, describe_chance(flows), "probability"),
        "ratio": map_layer(_ratio(values, values[0]), f"÷ {reference}", "ratio"),
        "difference": map_layer(values - values[0], f"− {reference}", "difference"),
    }
    attrs = noted(attrs, _RATIO_NOTE) | {"reference": reference}
    return map_dataset(fit, layers, values, attrs).assign_coords(model=names)
