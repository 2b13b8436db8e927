"""The hazard maps of one scenario: its probability, its bounds and its depth."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.familiar import DEPTH
from emulation.errors import FieldError, InputError
from emulation.grid.fit import Fit
from emulation.hazard.bounded import Bounded
from emulation.hazard.datasets import map_dataset, map_layer, output_layer
from emulation.hazard.forecast import (
    Forecast,
    ShapeRange,
    outlook_of,
)
from emulation.hazard.inverting import Bound, value_at
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import describe_chance, noted
from emulation.scenario.model import Scenario
from emulation.words import both_ways, capitalised, listed, percent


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


def map_and_spread(forecast: Forecast) -> tuple[Array, Bounded | None]:
    """The mean, and all of it if it `has_percentiles`."""
    spread = _spread(forecast) if has_percentiles(forecast) else None
    return spread.mean if spread else _mean_map(forecast), spread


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
    layers = {quantity.name: output_layer(fit, values, title)}
    if bounded:
        low, high = ends
        layers |= {"low": output_layer(fit, low, "Low"), "high": output_layer(fit, high, "High")}
    return map_dataset(fit, layers, values, forecast.attrs(title, bounded=bounded))
