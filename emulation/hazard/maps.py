"""Hazard maps. Each is a Dataset over (y, x), NaN wherever its `status` is not "fitted"."""

import json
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
from emulation.hazard.bounded import Bounded
from emulation.hazard.forecast import (
    Forecast,
    ShapeRange,
    by_each_method,
    joint_attrs,
    outlook_of,
)
from emulation.hazard.inverting import Bound, passing, value_at
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import bounds_attrs, describe_chance, noted
from emulation.scenario.events import conditional
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Outlook
from emulation.words import both_ways, capitalised, listed, percent

# Probabilities below this count as this in a ratio: two negligible chances are no change.
RATIO_FLOOR = 1e-6
# The kinds of layer that hold a chance.
PROBABILITY, RISK = CHANCES = "probability", "risk"
CATEGORY = "category"
# Stands for a chance of zero in a layer that keeps zero itself for another meaning.
NEXT_TO_NONE = 1e-30
_MEMBERS_FOR_NEAREST = 4
_RATIO_NOTE = "In a ratio, chances under 1 in 1,000,000 count as that."


def map_layer(values: Array, long_name: str, quantity: str, unit: str = "1") -> xr.Variable:
    """`quantity` tells a reader, or a colour scale, what kind of number this is."""
    attrs = {"long_name": long_name, "units": unit, "quantity": quantity}
    return xr.Variable(("model", "y", "x")[-values.ndim :], values.astype(np.float32), attrs)


def category_layer(values: Array, long_name: str, names: Sequence[str]) -> xr.Variable:
    """Each value is the place of one of some `names`."""
    layer = map_layer(values, long_name, CATEGORY)
    layer.attrs["categories"] = json.dumps(list(names), ensure_ascii=False)
    return layer


def _output_layer(fit: Fit, values: Array, long_name: str) -> xr.Variable:
    quantity = fit.ensemble.quantity
    return map_layer(values, long_name, quantity.name, quantity.unit)


def map_dataset(
    fit: Fit, layers: dict[str, Any], known: Array, attrs: dict[str, Any]
) -> xr.Dataset:
    """`known` is NaN where there is no answer."""
    status = status_of(fit.ensemble, np.isfinite(known))
    flags = xr.Variable(("model", "y", "x")[-status.ndim :], status, STATUS_ATTRS)
    return fit.ensemble.grid.dataset({**layers, "status": flags}, attrs)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.maximum(top, RATIO_FLOOR) / np.maximum(bottom, RATIO_FLOOR)


def _evidence(chances: Array, method: str) -> Array:
    """NaN where no run was counted, which is not to be safe, nor safer than anything."""
    return (
        chances if METHODS[method].emulates else np.where(chances > NEXT_TO_NONE, chances, np.nan)
    )


def shown(data: xr.Dataset, name: str) -> tuple[Array, Array]:
    """One map's values and status, as a picture or a zonation may show them.

    To count no run is not to be safe, so such a cell is "not fitted".
    """
    values = data.variables[name].to_numpy()
    about = data.variables[name].attrs
    method = data["model"].item() if "model" in data.coords else data.attrs["method"]
    if about["quantity"] in CHANCES:
        values = _evidence(values, method)
    status = data.variables["status"].to_numpy()
    return values, np.where(np.isnan(values) & (status == Status.FITTED), Status.NOT_FITTED, status)


def _everywhere(outcomes: Outcomes, shift: float) -> Array:
    return outcomes.everywhere(shift)


def _mean_map(forecast: Forecast) -> Array:
    return forecast.mean_map(_everywhere)


def has_percentiles(forecast: Forecast) -> bool:
    """Whether a map of one value comes with its bounds and shares."""
    outlook = forecast.outlook
    return bool(outlook.doubts or len(outlook.streams) > 1) and not forecast.fit.means_only


def _spread(forecast: Forecast) -> Bounded:
    return forecast.bounded_map(_everywhere)


def _map_and_spread(forecast: Forecast) -> tuple[Array, Bounded | None]:
    """The mean, and all of it if it `has_percentiles`."""
    spread = _spread(forecast) if has_percentiles(forecast) else None
    return spread.mean if spread else _mean_map(forecast), spread


def _undrawn(found: Bounded, dims: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """All of it but its mean, for a file of numbers."""
    variables = found.variables(dims)
    return {prefix + name: each for name, each in variables.items() if name != "probability"}


def shares_note(found: Bounded) -> str:
    """The shares over a whole map, in which each cell counts by its chance."""

    def overall(shares: Mapping[Any, Array]) -> str:
        totals = {key: np.nansum(share * found.mean) for key, share in shares.items()}
        ranked = sorted(totals, key=totals.__getitem__, reverse=True)
        return listed([f"{key} ({percent(round(totals[key] / whole, 2))})" for key in ranked])

    whole = np.nansum(found.mean)
    parts: dict[str, Any] = {"hazard": found.sources, "doubt": found.doubts}
    said = [f"the {of} comes from {overall(each)}" for of, each in parts.items() if each and whole]
    return f"Over the map, {'; '.join(said)}." if said else ""


def _bounded_map(forecast: Forecast, names: Sequence[str], title: str) -> xr.Dataset:
    found = _spread(forecast)
    values = {"low": found.low, "probability": found.mean, "high": found.high}
    pairs = zip(values.items(), names, strict=True)
    layers = {name: map_layer(each, words, "probability") for (name, each), words in pairs}
    attrs = noted(forecast.attrs(title, bounded=True), shares_note(found))
    return map_dataset(forecast.fit, layers | found.shares(("y", "x")), found.mean, attrs)


def probability(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None
) -> xr.Dataset:
    """`probability` of a flow worse than h_crit: per flow, or within the scenario's years.

    With doubts or sources, it is their mean, and comes with all that `confidence` gives.
    """
    forecast = Forecast.of(fit, scenario, method)
    title = describe_chance(forecast.outlook)
    if has_percentiles(forecast):
        return _bounded_map(forecast, ("Low", title, "High"), title)
    values = _mean_map(forecast)
    layers = {"probability": map_layer(values, title, "probability")}
    return map_dataset(fit, layers, values, forecast.attrs(title))


def confidence(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`low`, `probability` and `high`; and the share of each source, and of each kind of doubt."""
    forecast = Forecast.emulated(fit, scenario, method, shape_range)
    names = "Low", "Mean" if forecast.outlook.doubts else "Central", "High"
    return _bounded_map(forecast, names, f"{describe_chance(forecast.outlook)}, with bounds")


def height(
    fit: Fit, scenario: Scenario | None = None, method: str | None = None, probability: float = 0.01
) -> xr.Dataset:
    """The value that is passed with a given probability; 0 where even being reached is less likely.

    Its variable has the name of the ensemble's quantity: `height` for a depth. With doubts or
    sources, `low` and `high` are the same for the low and the high chance.
    """
    if not 1e-6 <= probability < 1:
        raise FieldError(
            f"The probability must be at least 0.000001 and below 1; got {probability:g}.",
            ("probability",),
            "it must be at least 0.0001% and below 100%.",
        )
    outlook = outlook_of(fit, scenario)
    quantity = fit.ensemble.quantity
    if outlook.scenario.time.years and probability < 1e-9 * outlook.counts.sum():
        raise InputError("Over so many flows, that is under 10⁻⁹ a flow: too rare to estimate.")
    forecast = Forecast.emulated(fit, outlook, method)
    bounded = has_percentiles(forecast)
    curves: list[Bound | None] = [None, "low", "high"] if bounded else [None]
    values, *ends = forecast.mapped(
        lambda slab: np.array([value_at(slab, probability, each) for each in curves])
    )
    noun = "Flow depth" if quantity.name == DEPTH else capitalised(quantity.noun)
    verb = "that a flow beats" if quantity.less_is_worse else "exceeded"
    title = (
        f"{noun} {verb} with probability {both_ways(probability)}, "
        f"{outlook.scenario.describe_period()}"
    )
    layers = {quantity.name: _output_layer(fit, values, title)}
    if bounded:
        low, high = ends
        layers |= {"low": _output_layer(fit, low, "Low"), "high": _output_layer(fit, high, "High")}
    return map_dataset(fit, layers, values, forecast.attrs(title, bounded=bounded))


def _nearest_run(outlook: Outlook, fixed: dict[Input, float]) -> int:
    """To the flows that have those inputs, on average."""
    given = {over.name: np.array([value]) for over, value in fixed.items()}
    values, weights = conditional(outlook.mixture(_MEMBERS_FOR_NEAREST), given)
    design = outlook.ensemble.design
    gaps = np.abs(design.unit[:, None] - design.to_unit(values))
    wraps = [each.wraps for each in design.inputs.values()]
    return int(np.argmin((np.where(wraps, np.minimum(gaps, 1 - gaps), gaps) ** 2).sum(2) @ weights))


def _describe_flow(fixed: dict[Input, float]) -> str:
    parts = []
    others = []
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
    design = ensemble.design
    quantity = ensemble.quantity
    given = {design.find(k): v for k, v in {**(inputs or {}), **named}.items() if v is not None}
    fixed = {over: float(given[over]) for over in design.inputs.values() if over in given}
    needed = [over.column for over in design.inputs.values() if over.wraps and over not in fixed]
    if needed or not fixed:
        raise InputError(f"One flow needs a {(needed or [ensemble.charted[0].column])[0]}.")
    flow = (scenario or Scenario.default(ensemble)).of_one_flow(
        {over.name: value for over, value in fixed.items()}
    )
    found = Forecast.emulated(fit, flow, method)

    def describe(slab: Forecast) -> Array:
        quantiles = [value_at(slab, chance) for chance in (0.5, 0.975, 0.025)]
        return np.array([slab.mean(passing(np.zeros(1))), *quantiles])

    reached, median, mild, severe = found.mapped(describe)
    lower, upper = (severe, mild) if quantity.less_is_worse else (mild, severe)
    run = _nearest_run(found.outlook, fixed)
    nearest = np.where(np.isnan(median), np.nan, ensemble.output[run])
    layers = {
        "median": _output_layer(fit, median, f"Median {quantity.noun}"),
        "lower": _output_layer(fit, lower, "95% interval: low end"),
        "upper": _output_layer(fit, upper, "95% interval: high end"),
        "reached": map_layer(reached, "Chance of being reached", "probability"),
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
    after = Forecast.of(fit, scenario, method)
    years = after.outlook.scenario.time.years
    if bool(years) != bool(pinned.time.years):
        pinned = pinned.replace(time={"years": years})
    try:
        before = Forecast.of(fit, pinned, method)
    except InputError as error:
        raise InputError(f"The pinned scenario: {error}") from error
    old, old_spread = _map_and_spread(before)
    new, new_spread = _map_and_spread(after)
    quantity = fit.ensemble.quantity

    def label(name: str, found: Outlook) -> str:
        side = "under" if quantity.less_is_worse else "over"
        bar = f"{side} {quantity.format(found.h_crit)}" if found.h_crit else "any flow"
        return f"{name}: {bar}, {found.scenario.describe_period()}"

    ratio = _ratio(_evidence(new, after.method), _evidence(old, before.method))
    layers = {
        "pinned": map_layer(old, label("Pinned", before.outlook), "probability"),
        "probability": map_layer(new, label("Now", after.outlook), "probability"),
        "ratio": map_layer(ratio, "Now ÷ pinned", "ratio"),
    }
    was = before.attrs("")
    now = after.outlook.scenario.describe_period()
    layers["pinned"].attrs |= {key: was[key] for key in ("period", "assumptions")}
    if was["period"] != now:
        layers["ratio"].attrs["period"] = f"{now}, against {was['period']}"
    attrs = joint_attrs([after, before], f"{describe_chance(after.outlook)}: the change")
    attrs = noted(attrs, "Pinned scenario.", was["assumptions"], was["limits"], _RATIO_NOTE)
    if old_spread:
        layers |= _undrawn(old_spread, ("y", "x"), "pinned_")
        attrs["pinned_bounds"] = before.attrs("", bounded=True)["bounds"]
    if new_spread:
        layers |= _undrawn(new_spread, ("y", "x"))
        attrs = bounds_attrs(attrs, after.outlook, [after.method])
    return map_dataset(fit, layers, new + old, attrs | {"pinned_scenario": was["scenario"]})


def comparison(
    fit: Fit, scenario: Scenario | None, methods: Sequence[str], reference: str | None = None
) -> xr.Dataset:
    """Each method's `probability`, and its `ratio` to and `difference` from the reference's.

    Methods lie along `model`, since xarray's `sel` has a `method` keyword of its own.
    One that has too few runs to go on is all "not fitted", and `note` says why.
    """
    outlook = outlook_of(fit, scenario)
    reference = reference or (methods or [fit.default_method])[0]
    names = list(dict.fromkeys([reference, *methods]))
    every, attrs = by_each_method(fit, outlook, names, f"{describe_chance(outlook)}, by method")
    nothing = np.full(fit.ensemble.grid.shape, np.nan, np.float32)
    made = [_map_and_spread(found) if found else (nothing, None) for found in every]
    values = np.array([mean for mean, _ in made])
    known = np.array(list(map(_evidence, values, names, strict=True)))
    layers = {
        "probability": map_layer(values, describe_chance(outlook), "probability"),
        "ratio": map_layer(_ratio(known, known[0]), f"÷ {reference}", "ratio"),
        "difference": map_layer(known - known[0], f"− {reference}", "difference"),
    }
    attrs = noted(attrs, _RATIO_NOTE) | {"reference": reference}
    if any(spread for _, spread in made):
        spreads = Bounded.stacked([spread for _, spread in made], nothing.shape)
        layers |= _undrawn(spreads, ("model", "y", "x"))
        attrs = bounds_attrs(attrs, outlook, names)
    return map_dataset(fit, layers, values, attrs).assign_coords(model=names)
