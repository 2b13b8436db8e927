"""Flows that enter zones or cut roads: how likely they are, and how much they reach."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import AREA, POINTS, ROAD, Zone, combined, notes_of
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.summaries import Ranked
from emulation.hazard.answers import Survey, about_site
from emulation.hazard.forecast import Forecast, ShapeRange
from emulation.hazard.locating import find_zone
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import noted
from emulation.hazard.sites import table_of_sites
from emulation.scenario.model import Scenario

SHARES = np.array([0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_UNITS = {AREA: "m2", ROAD: "m", POINTS: "points"}
_MEASURES = {AREA: "area", ROAD: "length", POINTS: "points"}
_RULE = "A flow counts in any cell that a zone touches."


def chosen_zones(ensemble: Ensemble, given: Sequence[Zone] | None) -> tuple[Zone, ...]:
    """Those that are given, or else the ensemble's own."""
    chosen = combined((), given or ensemble.landmarks.zones)
    if given and len(chosen) < len(given):
        raise InputError("Two of the zones have one name. Rename one, or join their shapes.")
    return chosen


def zones(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    zones: Sequence[Zone] | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """What `places` gives, for a flow that passes h_crit anywhere in each zone.

    `share_reached` is how much of its `size` such a flow covers, on average, and `size_reached`
    the same in its `size_unit`. `caveat` says how much of it has no answer, and why.
    """
    wanted = chosen_zones(fit.ensemble, zones)
    if not wanted:
        raise InputError("This ensemble has no zones. Add some.")
    forecast = Forecast.of(fit, scenario, method, shape_range)
    survey = Survey(forecast, wanted)
    table = table_of_sites(survey)
    ground = survey.any.ground
    size = np.array([zone.size for zone in wanted])

    def reaching(outcomes: Outcomes, shift: float) -> Array:
        return np.nan_to_num(outcomes.at(ground.known.cell, outcomes.h_crit, shift))

    covered = ground.mean(forecast.mean(reaching, counted=True))
    entered = forecast.mean(survey.passing, counted=True)
    share = covered / np.where(entered > 0, entered, np.nan)
    columns = {
        "kind": [zone.kind for zone in wanted],
        "size": size,
        "size_unit": [_UNITS[zone.kind] for zone in wanted],
        "share_reached": share,
        "size_reached": share * size,
        **ground.unknown,
        "caveat": ground.caveats,
    }
    table = table.assign({name: ("place", values) for name, values in columns.items()})
    return table.assign_attrs(noted(table.attrs, _RULE, notes_of(wanted)))


@lru_cache(maxsize=16)
def _spread_over(zone: Zone, ensemble: Ensemble) -> Ranked:
    cells = touched(zone, ensemble.grid)
    return Ranked(ensemble, cells.cells, cells.shares, SHARES)


def falling(chances: Array) -> Array:
    """The chances of ever greater amounts, each raised to that of any greater one."""
    return np.fmax.accumulate(chances[::-1])[::-1]


def reach(
    fit: Fit,
    scenario: Scenario | None,
    zone: Zone | str,
    method: str | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability`, `low` and `high` that one flow covers at least each `share` of a zone.

    A share of 0 stands for any of it. One that no run covered is NaN: unknown, not impossible.
    """
    zone = find_zone(fit.ensemble, zone) if isinstance(zone, str) else zone
    forecast = Forecast.of(fit, scenario, method, shape_range)
    survey = Survey(forecast, [zone])
    spread = _spread_over(zone, fit.ensemble)

    def chances(outcomes: Outcomes, shift: float) -> Array:
        entered = survey.passing(outcomes, shift)
        covered = outcomes.of_summaries([spread])[0](np.array([outcomes.h_crit]), shift)[:, 0]
        return np.vstack([entered, np.minimum(falling(covered), entered)])

    variables = forecast.bounded(chances).variables(("share",))
    shares = np.append(0, SHARES)
    variables["size"] = "share", shares * zone.size
    hazard = fit.ensemble.quantity.describe(forecast.outlook.h_crit)
    period = forecast.outlook.scenario.describe_period()
    attrs = forecast.attrs(
        f"How much of {zone.name} is covered by {hazard}, {period}", bounded=True
    )
    attrs |= {
        "status": survey.any.statuses[0],
        "measure": _MEASURES[zone.kind],
        "size_unit": _UNITS[zone.kind],
    }
    return xr.Dataset(variables, {"share": shares}, about_site(zone, forecast, attrs))
