"""Maps that are set against each other: of two scenarios, or of several methods."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.hazard.bounded import Bounded
from emulation.hazard.datasets import map_dataset, map_layer, where_counted
from emulation.hazard.forecast import (
    Forecast,
    by_each_method,
    joint_attrs,
    outlook_of,
)
from emulation.hazard.maps import map_and_spread
from emulation.hazard.provenance import bounds_attrs, describe_chance, noted
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Outlook

# Probabilities below this count as this in a ratio: two negligible chances are no change.
RATIO_FLOOR = 1e-6
_RATIO_NOTE = "In a ratio, chances under 1 in 1,000,000 count as that."


def _ratio(top: Array, bottom: Array) -> Array:
    return np.maximum(top, RATIO_FLOOR) / np.maximum(bottom, RATIO_FLOOR)


def _undrawn(found: Bounded, dims: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """All of it but its mean, for a file of numbers."""
    variables = found.variables(dims)
    return {prefix + name: each for name, each in variables.items() if name != "probability"}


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
    old, old_spread = map_and_spread(before)
    new, new_spread = map_and_spread(after)
    quantity = fit.ensemble.quantity

    def label(name: str, found: Outlook) -> str:
        side = "under" if quantity.less_is_worse else "over"
        bar = f"{side} {quantity.format(found.h_crit)}" if found.h_crit else "any flow"
        return f"{name}: {bar}, {found.scenario.describe_period()}"

    ratio = _ratio(where_counted(new, after.method), where_counted(old, before.method))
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
    made = [map_and_spread(found) if found else (nothing, None) for found in every]
    values = np.array([mean for mean, _ in made])
    known = np.array(list(map(where_counted, values, names, strict=True)))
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
