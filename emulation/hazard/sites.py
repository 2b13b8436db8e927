"""Hazard at a point. Where it has no answer, values are NaN and `status` says why."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.geometry import Place
from emulation.ensemble.inputs import DIRECTION, VOLUME
from emulation.ensemble.landmarks import parse_point
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.methods import COUNT, Status, status_of
from emulation.hazard.counting import RunWeights, TooFewRuns
from emulation.hazard.engine import Engine, ShapeRange, envelope_note
from emulation.hazard.provenance import provenance
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import Scenario

OFF_GRID = "outside the simulated area"
LABEL_ONLY = "a label only: its position is too rough"
TOO_FEW = "too few runs"
HEIGHTS = np.geomspace(0.01, 100, 41)
YEARS = np.geomspace(0.01, 1000, 51)
_BOUNDS = ("probability", "low", "high")

Site = Place | str | tuple[float, float]


def find_site(ensemble: Ensemble, site: Site, places: Sequence[Place] = ()) -> Place:
    """From a place, a place's name, or (x, y) in the grid's coordinates."""
    if isinstance(site, Place):
        return site
    if not isinstance(site, str):
        return Place(f"{site[0]:.0f} E, {site[1]:.0f} N", *site)
    known = {place.name.casefold(): place for place in (*ensemble.landmarks.places, *places)}
    if site.casefold() not in known:
        names = ", ".join(place.name for place in list(known.values())[:20]) or "none"
        raise InputError(f"There is no place named {site!r}. The places are: {names}.")
    return known[site.casefold()]


def parse_site(ensemble: Ensemble, text: str, places: Sequence[Place] = ()) -> Place:
    """From what a person types: a place's name, or its coordinates."""
    names = {place.name.casefold() for place in (*ensemble.landmarks.places, *places)}
    if text.casefold() in names or not re.match(r"\s*[-−+.\d]", text):
        return find_site(ensemble, text, places)
    return Place(" ".join(text.split()), *parse_point(ensemble.grid, text))


@dataclass(frozen=True)
class _Spot:
    """A place as one method sees it. `cell` is None unless there is an answer."""

    engine: Engine
    place: Place
    status: str
    cell: tuple[int, int] | None = None

    @classmethod
    def of(cls, engine: Engine, site: Site) -> "_Spot":
        ensemble = engine.points.ensemble
        place = find_site(ensemble, site)
        cell = ensemble.grid.locate(place.x, place.y)
        if cell is None or place.label_only:
            return cls(engine, place, OFF_GRID if cell is None else LABEL_ONLY)
        counted = engine.method == COUNT
        flags = (
            status_of(ensemble, ensemble.wet_runs > 0)
            if counted
            else engine.lattice.emulator.status
        )
        status = Status(flags[cell])
        return cls(engine, place, status.label, cell if status == Status.FITTED else None)

    def conditional(
        self, volume: Array, direction: Array, heights: ArrayLike, shift: float = 0.0
    ) -> Array:
        lattice = self.engine.lattice
        if self.cell is None:
            return np.full((np.size(heights), len(volume), len(direction)), np.nan)
        return lattice.at_cell(
            lattice.emulator.position(*self.cell), volume, direction, heights, shift
        )

    def per_flow(self, heights: Array, shape_range: ShapeRange) -> Array:
        """(3, heights): central, low and high."""
        source = self.engine.source
        if isinstance(source, RunWeights):
            values = np.full((3, len(heights)), np.nan)
            if self.cell:
                values[0] = source.exceedance(
                    self.engine.points.ensemble.height[:, *self.cell], heights
                )
            return values

        def total(engine: Engine, shift: float) -> Array:
            volume, direction = engine.lattice.points(engine.points)
            each = self.conditional(volume.unit, direction.unit, heights, shift)
            return (each @ direction.mass @ volume.mass).clip(0, 1)

        return self.engine.envelope(total, shape_range)

    def attrs(self, title: str) -> dict[str, Any]:
        return self.engine.attrs(title) | _where(self.place) | {"status": self.status}


def _where(place: Place) -> dict[str, Any]:
    return {"site": place.name, "site_x": place.x, "site_y": place.y}


def _by_method(
    fit: Fit,
    points: Quadrature,
    place: Place,
    methods: Sequence[str] | None,
    heights: Array,
    shape_range: ShapeRange,
) -> xr.Dataset:
    """Per flow, over (model, height)."""
    names, values, status = list(methods or [fit.default_method]), [], []
    for name in names:
        try:
            spot = _Spot.of(Engine.over(fit, points, name), place)
            values.append(spot.per_flow(heights, shape_range))
            status.append(TOO_FEW if spot.cell and np.isnan(values[-1][0, 0]) else spot.status)
        except TooFewRuns:
            values.append(np.full((3, len(heights)), np.nan))
            status.append(TOO_FEW)
    bounds = np.moveaxis(np.array(values), 1, 0)
    return xr.Dataset(
        {
            **{name: (("model", "height"), v) for name, v in zip(_BOUNDS, bounds, strict=True)},
            "status": ("model", status),
        },
        {"model": names, "height": ("height", heights, {"units": "m"})},
        provenance(points, ", ".join(names), "")
        | _where(place)
        | {"note": envelope_note(shape_range)},
    )


def hazard_curve(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    methods: Sequence[str] | None = None,
    heights: ArrayLike | None = None,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability` of exceeding each height, with `low` and `high`, over (model, height)."""
    points, place = Quadrature.of(fit.ensemble, scenario), find_site(fit.ensemble, site)
    levels = (
        np.union1d(HEIGHTS.round(4), points.scenario.h_crit)
        if heights is None
        else np.atleast_1d(heights)
    )
    if not (levels >= 0).all():
        raise InputError("Heights must be 0 m or more.")
    data = _by_method(fit, points, place, methods, levels, shape_range)
    data = data.assign(
        {
            name: data[name].copy(data=points.scenario.over_period(data[name].to_numpy()))
            for name in _BOUNDS
        }
    )
    return data.assign_attrs(
        title=f"Hazard curve at {place.name}, {points.scenario.describe_period()}"
    )


def over_time(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    methods: Sequence[str] | None = None,
    years: ArrayLike = YEARS,
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability` of ever exceeding h_crit, with `low` and `high`, over (model, years)."""
    scenario, place = scenario or Scenario.default(fit.ensemble), find_site(fit.ensemble, site)
    points = Quadrature.of(
        fit.ensemble, scenario.replace(time={**dict(scenario.time), "years": 1.0})
    )
    data = _by_method(fit, points, place, methods, np.array([scenario.h_crit]), shape_range)
    data, spans = data.isel(height=0, drop=True), np.atleast_1d(years)
    for name in _BOUNDS:  # The period is one year, so spans multiply the chance per flow.
        data[name] = ("model", "years"), points.scenario.over_period(np.outer(data[name], spans))
    title = f"Probability of {scenario.describe_threshold()} at {place.name}, against years"
    time = points.scenario.time
    data.attrs |= {"flows_per_year": time.flows_per_year, "rate_note": time.note or ""}
    return data.assign_coords(years=spans).assign_attrs(
        title=title, period="within the years shown"
    )


def _direction_coordinate(ensemble: Ensemble, unit: Array) -> tuple[str, Array, dict[str, str]]:
    arc = ensemble.design.inputs.get(DIRECTION)
    return "bearing", arc.from_unit(unit) % 360 if arc else unit * np.nan, {"units": "degree"}


def disaggregation(
    fit: Fit, scenario: Scenario | None, site: Site, method: str | None = None
) -> xr.Dataset:
    """The `contribution` of each (volume, bearing). They sum to the map's value at the site."""
    spot = _Spot.of(Engine.of(fit, scenario, method), site)
    points, h_crit = spot.engine.points, spot.engine.scenario.h_crit
    volume, direction = spot.engine.lattice.points(points)
    parts = spot.conditional(volume.unit, direction.unit, h_crit)[0]
    parts *= np.outer(volume.mass, direction.mass)
    parts *= points.scenario.over_period(parts.sum()) / max(parts.sum(), 1e-300)
    coords = {
        "volume": ("volume", points.inputs[VOLUME].from_unit(volume.unit), {"units": "m3"}),
        "bearing": _direction_coordinate(fit.ensemble, direction.unit),
    }
    attrs = spot.attrs(f"Which flows cause the hazard at {spot.place.name}")
    return xr.Dataset({"contribution": (("volume", "bearing"), parts)}, coords, attrs).sortby(
        ["volume", "bearing"]
    )


def threshold_volume(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    method: str | None = None,
    chances: Sequence[float] = (0.05, 0.5),
) -> xr.Dataset:
    """The smallest `volume` (chance, bearing) that exceeds h_crit with each chance.

    It is infinite where no simulated volume does. The site's runs come with it, along `run`.
    """
    spot, ensemble = _Spot.of(Engine.of(fit, scenario, method), site), fit.ensemble
    inputs, values = ensemble.design.inputs, ensemble.design.values
    volume, direction = np.linspace(0, 1, 401), np.linspace(0, 1, 73 if DIRECTION in inputs else 1)
    direction = direction[:-1] if DIRECTION in inputs and inputs[DIRECTION].periodic else direction
    p = spot.conditional(volume, direction, spot.engine.scenario.h_crit)
    enough = p >= np.reshape(chances, (-1, 1, 1))
    smallest = np.where(
        enough.any(axis=1), inputs[VOLUME].from_unit(volume[enough.argmax(axis=1)]), np.inf
    )
    cell, missing = ensemble.grid.locate(spot.place.x, spot.place.y), np.full(len(ensemble), np.nan)
    variables = {
        "volume": (("chance", "bearing"), smallest + 0 * p[0, 0], {"units": "m3"}),
        "run_volume": ("run", values[VOLUME], {"units": "m3"}),
        "run_bearing": ("run", values.get(DIRECTION, missing) % 360, {"units": "degree"}),
        "run_height": ("run", ensemble.height[:, *cell] if cell else missing, {"units": "m"}),
    }
    coords = {
        "chance": list(chances),
        "bearing": _direction_coordinate(ensemble, direction),
        "run": ensemble.run_ids,
    }
    threshold = spot.engine.scenario.describe_threshold()
    title = f"Smallest volume that brings {threshold} to {spot.place.name}"
    return xr.Dataset(variables, coords, spot.attrs(title)).sortby("bearing")


def places(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    extra: Sequence[Place] = (),
    shape_range: ShapeRange = None,
) -> xr.Dataset:
    """`probability`, `low`, `high` and `status` at the ensemble's places and any `extra` ones."""
    engine, grid = Engine.of(fit, scenario, method), fit.ensemble.grid
    spots = [_Spot.of(engine, place) for place in (*fit.ensemble.landmarks.places, *extra)]
    h_crit = np.array([engine.scenario.h_crit])
    bounds = np.reshape([spot.per_flow(h_crit, shape_range) for spot in spots], (-1, 3)).T
    x, y = np.reshape([(spot.place.x, spot.place.y) for spot in spots], (-1, 2)).T
    columns = {"x": x, "y": y}
    if grid.crs:
        columns["longitude"], columns["latitude"] = grid.to_lonlat(x, y)
    columns |= dict(zip(_BOUNDS, engine.scenario.over_period(bounds), strict=True))
    status = [
        TOO_FEW if spot.cell and np.isnan(p) else spot.status
        for spot, p in zip(spots, bounds[0], strict=True)
    ]
    title = engine.scenario.describe_chance()
    attrs = {"note": envelope_note(shape_range)} | engine.attrs(title)
    variables = {name: ("place", values) for name, values in {**columns, "status": status}.items()}
    return xr.Dataset(variables, {"place": [spot.place.name for spot in spots]}, attrs)
