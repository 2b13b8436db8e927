"""The maps of a single flow."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.hazard.datasets import map_dataset, map_layer, output_layer
from emulation.hazard.forecast import (
    Forecast,
)
from emulation.hazard.inverting import passing, value_at
from emulation.hazard.provenance import noted
from emulation.scenario.events import conditional
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Outlook

_MEMBERS_FOR_NEAREST = 4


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
        "median": output_layer(fit, median, f"Median {quantity.noun}"),
        "lower": output_layer(fit, lower, "95% interval: low end"),
        "upper": output_layer(fit, upper, "95% interval: high end"),
        "reached": map_layer(reached, "Chance of being reached", "probability"),
        "nearest": output_layer(fit, nearest, "Nearest simulated run"),
    }
    its_inputs = ", ".join(
        f"{over.column.replace('_', ' ')} {over.format(design.values[name][run])}"
        for name, over in design.inputs.items()
    )
    attrs = found.attrs(_describe_flow(fixed)) | {"nearest_run": run}
    note = f"Nearest run: {ensemble.run_ids[run]} ({its_inputs})."
    return map_dataset(fit, layers, median, noted(attrs, note))
