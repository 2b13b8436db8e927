"""Hazard at a site. Where it has no answer, values are NaN and `status` says why."""

from collections.abc import Sequence

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.zones import Zone
from emulation.grid.fit import Fit
from emulation.grid.status import Status
from emulation.hazard.answers import Answers, AtPlaces, about_site, answers
from emulation.hazard.locating import Site, find_site
from emulation.hazard.outcomes import (
    ShapeRange,
    by_each_method,
    envelope,
    envelope_note,
    joint_attrs,
    noted,
    outcomes,
)
from emulation.hazard.provenance import describe_chance
from emulation.scenario.flows import Flows
from emulation.scenario.model import Scenario

TOO_FEW = "too few runs"
YEARS = np.geomspace(0.01, 1000, 51)
BOUNDS = ("probability", "low", "high")


def per_flow(every: Sequence[Answers], thresholds: Array) -> tuple[Array, list[str]]:
    """Central, low and high (3, sites, thresholds) over `every`; and each site's status."""
    bounds = envelope(lambda each, shift: each.chances(thresholds, shift), every)
    status = [
        TOO_FEW if status == Status.FITTED.label and np.isnan(central).any() else status
        for status, central in zip(every[0].statuses, bounds[0], strict=True)
    ]
    return bounds, status


def _by_method(
    fit: Fit,
    flows: Flows,
    site: Place | Zone,
    methods: Sequence[str] | None,
    thresholds: Array,
    shape_range: ShapeRange,
) -> tuple[Array, xr.Dataset]:
    """The bounds per flow (3, methods, thresholds), and a product that lacks only them."""
    names = list(methods or [fit.default_method])
    every, attrs = by_each_method(fit, flows, names, "")
    bounds, status = np.full((3, len(names), len(thresholds)), np.nan), [TOO_FEW] * len(names)
    for i, found in enumerate(every):
        if found:
            asked = [answers(each, [site]) for each in found.with_shapes(shape_range)]
            own, (status[i],) = per_flow(asked, thresholds)
            bounds[:, i] = own[:, 0]
    attrs = noted(attrs, envelope_note(flows, shape_range, names))
    attrs = about_site(site, next(filter(None, every), None), attrs)
    return bounds, xr.Dataset({"status": ("model", status)}, {"model": names}, attrs)


def _with_bounds(data: xr.Dataset, bounds: Array, along: xr.DataArray) -> xr.Dataset:
    dims = ("model", along.name)
    variables = {name: (dims, values) for name, values in zip(BOUNDS, bounds, strict=True)}
    return xr.Dataset({**variables, **data}, {**data.coords, along.name: along}, data.attrs)


def hazard_curve(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    methods: Sequence[str] | None = None,
    heights: ArrayLike | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability` of passing each threshold in `heights`, with `low` and `high`.

    They lie along `model`, and along the ensemble's quantity: `height` for a depth.
    """
    ensemble, quantity = fit.ensemble, fit.ensemble.quantity
    flows, place = Flows.of(ensemble, scenario), find_site(ensemble, site)
    if heights is None:
        low, high = ensemble.usual_range
        usual = np.geomspace(low if quantity.less_is_worse else low / 10, high, 41)
        usual = np.array([float(f"{value:.3g}") for value in usual])
        own = [] if quantity.less_is_worse and not flows.h_crit else [flows.h_crit]
        heights = np.union1d(usual[usual >= ensemble.record.dry_cut[0]], own)
    thresholds = np.atleast_1d(heights).astype(float)
    for threshold in thresholds:
        ensemble.check_threshold(threshold)
    bounds, data = _by_method(fit, flows, place, methods, thresholds, shape_range)
    along = xr.DataArray(thresholds, None, quantity.name, quantity.name, {"units": quantity.unit})
    title = f"Hazard curve at {place.name}, {flows.scenario.describe_period()}"
    return _with_bounds(data, flows.scenario.over_period(bounds), along).assign_attrs(title=title)


def over_time(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    methods: Sequence[str] | None = None,
    years: ArrayLike = YEARS,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability` of ever passing h_crit, with `low` and `high`, over (model, years)."""
    scenario = scenario or Scenario.default(fit.ensemble)
    place = find_site(fit.ensemble, site)
    flows = Flows.of(fit.ensemble, scenario.replace(time={"years": 1.0}))
    bounds, data = _by_method(fit, flows, place, methods, np.array([flows.h_crit]), shape_range)
    spans = xr.DataArray(np.atleast_1d(years), None, "years", "years")
    # The period is one year, so spans multiply the chance per flow.
    data = _with_bounds(data, flows.scenario.over_period(bounds * spans.to_numpy()), spans)
    time = flows.scenario.time
    return data.assign_attrs(
        title=f"Probability of {data.attrs['hazard']} at {place.name}, against years",
        period="within the years shown",
        flows_per_year=time.flows_per_year,
        rate_note=time.note or "",
    )


def table_of_sites(every: Sequence[Answers], shape_range: ShapeRange) -> tuple[xr.Dataset, Array]:
    """What places and zones both have, along `place`; and each one's central chance per flow."""
    sites, flows = every[0].sites, every[0].outcomes.flows
    bounds, status = per_flow(every, np.array([flows.h_crit]))
    x, y = np.reshape([(site.x, site.y) for site in sites], (-1, 2)).T
    columns = {"x": x, "y": y}
    if flows.ensemble.grid.crs:
        columns["longitude"], columns["latitude"] = flows.ensemble.grid.to_lonlat(x, y)
    columns |= dict(zip(BOUNDS, flows.scenario.over_period(bounds[..., 0]), strict=True))
    attrs = joint_attrs([each.outcomes for each in every], describe_chance(flows))
    attrs = noted(attrs, envelope_note(flows, shape_range, [every[0].outcomes.method]))
    variables = {name: ("place", values) for name, values in {**columns, "status": status}.items()}
    return xr.Dataset(variables, {"place": [site.name for site in sites]}, attrs), bounds[0, :, 0]


def places(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    extra: Sequence[Place] = (),
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability`, `low`, `high` and `status` at the ensemble's places and any `extra` ones.

    If any has a `population`, there is that too, and how many of it are reached on average.
    """
    wanted = merged(fit.ensemble.landmarks.places, extra)
    every = outcomes(fit, scenario, method).with_shapes(shape_range)
    table = table_of_sites([AtPlaces(each, wanted) for each in every], shape_range)[0]
    population = np.array([place.population for place in wanted], float)
    if np.isfinite(population).any():
        table["population"] = "place", population
        table["expected_people_reached"] = table["population"] * table["probability"]
    return table
