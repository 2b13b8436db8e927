"""Hazard at a site. Where it has no answer, values are NaN and `status` says why."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.zones import Zone
from emulation.grid.fit import Fit
from emulation.grid.status import Status
from emulation.hazard.answers import Survey, about_site
from emulation.hazard.bounded import Bounded
from emulation.hazard.forecast import (
    Forecast,
    ShapeRange,
    by_each_method,
    outlook_of,
)
from emulation.hazard.locating import Site, find_site
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import bounds_attrs, describe_chance
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Doubt, Outlook

TOO_FEW = "too few runs"
YEARS = np.geomspace(0.01, 1000, 51)


def _statuses(survey: Survey, means: Array) -> list[str]:
    return [
        TOO_FEW if status == Status.FITTED.label and np.isnan(mean).any() else status
        for status, mean in zip(survey.any.statuses, means, strict=True)
    ]


def _by_method(
    fit: Fit,
    outlook: Outlook,
    site: Place | Zone,
    methods: Sequence[str] | None,
    along: xr.DataArray,
    bounded: Callable[[Survey], Bounded],
) -> xr.Dataset:
    """`bounded` gives one method's chances (1, along)."""
    names = list(methods or [fit.default_method])
    every, attrs = by_each_method(fit, outlook, names, "")
    each: list[Bounded | None] = [None] * len(names)
    status = [TOO_FEW] * len(names)
    for i, forecast in enumerate(every):
        if forecast:
            found = bounded(survey := Survey(forecast, [site]))
            each[i] = found.map(lambda values: values[0])
            (status[i],) = _statuses(survey, found.mean)
    attrs = about_site(site, next(filter(None, every), None), bounds_attrs(attrs, outlook, names))
    variables = Bounded.stacked(each, along.shape).variables(("model", str(along.name)))
    coords = {"model": names, along.name: along}
    return xr.Dataset({**variables, "status": ("model", status)}, coords, attrs)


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
    ensemble = fit.ensemble
    quantity = fit.ensemble.quantity
    outlook = outlook_of(fit, scenario, shape_range)
    place = find_site(ensemble, site)
    if heights is None:
        low, high = ensemble.usual_range
        usual = np.geomspace(low if quantity.less_is_worse else low / 10, high, 41)
        usual = np.array([float(f"{value:.3g}") for value in usual])
        own = [] if quantity.less_is_worse and not outlook.h_crit else [outlook.h_crit]
        heights = np.union1d(usual[usual >= ensemble.record.dry_cut[0]], own)
    thresholds = np.atleast_1d(heights).astype(float)
    for threshold in thresholds:
        ensemble.check_threshold(threshold)
    along = xr.DataArray(thresholds, None, quantity.name, quantity.name, {"units": quantity.unit})

    def bounded(survey: Survey) -> Bounded:
        return survey.forecast.bounded(partial(survey.chances, thresholds))

    title = f"Hazard curve at {place.name}, {outlook.scenario.describe_period()}"
    return _by_method(fit, outlook, place, methods, along, bounded).assign_attrs(title=title)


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
    outlook = outlook_of(fit, scenario.replace(time={"years": 1.0}), shape_range)
    spans = xr.DataArray(np.atleast_1d(years), None, "years", "years")

    def bounded(survey: Survey) -> Bounded:
        def passing(outcomes: Outcomes, shift: float) -> Array:
            """The period is one year, so spans multiply the chance per flow."""
            return survey.passing(outcomes, shift)[:, None] * spans.to_numpy()[:, None]

        return survey.forecast.bounded(passing)

    data = _by_method(fit, outlook, place, methods, spans, bounded)
    is_plain = len(outlook.streams) == 1 and not outlook.doubts
    return data.assign_attrs(
        title=f"Probability of {data.attrs['hazard']} at {place.name}, against years",
        period="within the years shown",
        flows_per_year=float(outlook.counts.sum()),
        rate_note=outlook.scenario.time.note or "" if is_plain else "on average",
    )


def table_of_sites(survey: Survey) -> xr.Dataset:
    """What places and zones both have, along `place`."""
    forecast = survey.forecast
    sites = survey.sites
    grid = forecast.fit.ensemble.grid
    found = forecast.bounded(survey.passing)
    x, y = np.reshape([(site.x, site.y) for site in sites], (-1, 2)).T
    columns: dict[str, Any] = {"x": x, "y": y}
    if grid.crs:
        columns["longitude"], columns["latitude"] = grid.to_lonlat(x, y)
    columns |= found.bounds() | {"status": _statuses(survey, found.mean)}
    variables = {name: ("place", values) for name, values in columns.items()}
    shares = found.shares(("place",))
    attrs = forecast.attrs(describe_chance(forecast.outlook), bounded=True)
    return xr.Dataset({**variables, **shares}, {"place": [site.name for site in sites]}, attrs)


def contributions(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    method: str | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """A site's `probability`, `low` and `high`, and what makes them up, along `part`.

    Those of the `kind` "source" have their `share` of the hazard; those of "doubt", of its spread.
    """
    place = find_site(fit.ensemble, site)
    survey = Survey(forecast := Forecast.of(fit, scenario, method, shape_range), [place])
    found = forecast.bounded(survey.passing).map(lambda values: values[0])
    whole = np.where(found.mean > 0, 1.0, np.nan)
    sources = found.sources or {forecast.outlook.streams[0].name: whole}
    doubts = found.doubts or {Doubt.EMULATOR: whole}
    variables = {
        "kind": ("part", ["source"] * len(sources) + ["doubt"] * len(doubts)),
        "share": ("part", np.array([*sources.values(), *doubts.values()], float)),
        **found.bounds(),
    }
    attrs = forecast.attrs(f"What makes up the chance at {place.name}", bounded=True)
    attrs["status"] = _statuses(survey, found.mean[None])[0]
    coords = {"part": [*sources, *map(str, doubts)]}
    return xr.Dataset(variables, coords, about_site(place, forecast, attrs))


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
    table = table_of_sites(Survey(Forecast.of(fit, scenario, method, shape_range), wanted))
    population = np.array([place.population for place in wanted], float)
    if np.isfinite(population).any():
        table["population"] = "place", population
        table["expected_people_reached"] = table["population"] * table["probability"]
    return table
