"""Which flows bring the hazard to a site, by any one or two inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.geometry import Place
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.ensemble.zones import Zone
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.predictor import Predictor
from emulation.grid.response import Prediction
from emulation.hazard.answers import Survey, about_site
from emulation.hazard.forecast import Forecast
from emulation.hazard.locating import Site, find_site
from emulation.scenario.drawing import Values
from emulation.scenario.events import conditional, sample
from emulation.scenario.model import Scenario

_EVENTS = 8192
# How many of a stream's members stand for its doubts: in a sample, and for each point of a search.
_MEMBERS_SAMPLED, _MEMBERS_SEARCHED = 32, 4
_BINS = (20, 24)
_SCAN, _HALVINGS = 17, 5
_ACROSS = 48
_POINTS_AT_ONCE = 1024


def chosen_inputs(ensemble: Ensemble, names: Sequence[str] | None) -> tuple[Input, ...]:
    """One or two emulated inputs, by name; by default, those that the ensemble charts."""
    if not names:
        return ensemble.charted
    chosen = tuple(dict.fromkeys(map(ensemble.design.find, names)))
    if len(names) > 2 or len(chosen) < len(names):
        raise InputError(f"Choose one input or two different ones; got {', '.join(names)}.")
    return chosen


@dataclass(frozen=True)
class _Site:
    """One site's emulator, which is quick enough to ask about flows that no map needs."""

    forecast: Forecast
    place: Place | Zone
    survey: Survey

    @classmethod
    def of(cls, fit: Fit, scenario: Scenario | None, site: Site, method: str | None) -> _Site:
        place = find_site(fit.ensemble, site)
        forecast = Forecast.emulated(fit, scenario, method)
        return cls(forecast, place, Survey(forecast, [place]))

    @property
    def _predictor(self) -> tuple[Predictor, int]:
        return self.survey.any.predictor(self.forecast.emulator, self.forecast.fit.compute)

    @property
    def has_answer(self) -> bool:
        return self._predictor[1] >= 0

    def chances(self, values: Values) -> Array:
        """Of passing h_crit in each of some flows; NaN if the site has no answer."""
        predictor, position = self._predictor
        points = predictor.points(values)
        if position < 0:
            return np.full(len(points), np.nan)
        cell = predictor.one_cell(position)
        response = predictor.response.part(np.array([position]))

        def chance(some: Array) -> Array:
            prediction = Prediction(response, cell.latent(some))
            return prediction.p_worse(self.forecast.outlook.h_crit)[:, 0]

        parts = np.array_split(points, -(-len(points) // _POINTS_AT_ONCE))
        return np.concatenate(self.forecast.fit.compute.map(chance, parts))

    def chances_given(self, given: Values) -> Array:
        """The same, with the inputs that are not given left to the scenario."""
        shape = np.broadcast_shapes(*(column.shape for column in given.values()))
        flat = {name: np.broadcast_to(column, shape).ravel() for name, column in given.items()}
        values, weights = conditional(self.forecast.outlook.mixture(_MEMBERS_SEARCHED), flat)
        return self.chances(values).reshape(*shape, -1) @ weights

    def attrs(self, title: str) -> dict[str, Any]:
        attrs = self.forecast.attrs(title) | {"status": self.survey.any.statuses[0]}
        return about_site(self.place, self.forecast, attrs)


def _coordinate(over: Input, unit: Array) -> tuple[str, Array, dict[str, str]]:
    return over.column, over.on_first_turn(over.from_unit(unit)), {"units": over.unit}


def _bins(over: Input, values: Array, count: int) -> tuple[Array, Array, float]:
    """Each value's bin, the bins' unit centres, and their unit width: 0 for a few fixed values."""
    unit = over.to_unit(values)
    distinct, index = np.unique(unit, return_inverse=True)
    if len(distinct) <= count:
        return index, distinct, 0.0
    if over.wraps:  # From the end of the widest gap, so that a sector through north is not split.
        gaps = np.diff(distinct, prepend=distinct[-1] - 1)
        start = distinct[np.argmax(gaps)] if gaps.max() > 1 / count else 0.0
        unit = (unit - start) % 1 + start
        low, high = (start, unit.max()) if start else (0.0, 1.0)
    else:
        low, high = distinct[[0, -1]]
    width = (high - low) / count
    index = np.minimum(((unit - low) / width).astype(int), count - 1)
    return index, low + width * (np.arange(count) + 0.5), float(width)


def disaggregation(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    method: str | None = None,
    inputs: Sequence[str] | None = None,
) -> xr.Dataset:
    """The `contribution` of each bin of one or two inputs. They sum to the map's value there.

    Each coordinate holds its bins' centres; its `bin_share` is a bin's share of the design range.
    """
    chosen = chosen_inputs(fit.ensemble, inputs)
    spot = _Site.of(fit, scenario, site, method)
    values, weights = sample(spot.forecast.outlook.mixture(_MEMBERS_SAMPLED), _EVENTS)
    binned = [_bins(over, values[over.name], n) for over, n in zip(chosen, _BINS, strict=False)]
    parts = np.zeros([len(centres) for _, centres, _ in binned])
    np.add.at(
        parts,
        tuple(index for index, _, _ in binned),
        weights * spot.chances(values),
    )
    if spot.has_answer:
        parts *= spot.forecast.mean(spot.survey.passing) / max(parts.sum(), 1e-300)
    else:
        parts[:] = np.nan
    coords = {}
    for over, (_, centres, width) in zip(chosen, binned, strict=True):
        dim, physical, attrs = _coordinate(over, centres)
        coords[dim] = dim, physical, {**attrs, "bin_share": width}
    attrs = spot.attrs(f"Which flows cause the hazard at {spot.place.name}")
    data = xr.Dataset({"contribution": (list(coords), parts)}, coords, attrs)
    return data.sortby(list(coords))


def _first_to_reach(
    spot: _Site, along: Input, others: Values, chances: Array
) -> tuple[Array, bool]:
    """The first unit value (chances, others' values) at which each chance is reached, or NaN.

    The search starts from the milder end of the range. Also returns whether that is the low end.
    """
    scan = np.linspace(0, 1, _SCAN)
    found = spot.chances_given({along.name: along.from_unit(scan)[:, None], **others})
    rises = along.wraps or not found[: _SCAN // 2].sum() > found[-(_SCAN // 2) :].sum()
    if not rises:
        scan = scan[::-1]
        found = found[::-1]
    enough = found >= chances[:, None, None]
    first = enough.argmax(axis=1)
    short, far = scan[np.maximum(first - 1, 0)], scan[first]
    for _ in range(_HALVINGS):
        middle = (short + far) / 2
        found = spot.chances_given({along.name: along.from_unit(middle), **others})
        reached = found >= chances[:, None]
        short, far = np.where(reached, [short, middle], [middle, far])
    return np.where(enough.any(axis=1), (short + far) / 2, np.nan), bool(rises)


def threshold_volume(
    fit: Fit,
    scenario: Scenario | None,
    site: Site,
    method: str | None = None,
    chances: Sequence[float] = (0.05, 0.5),
    inputs: Sequence[str] | None = None,
) -> xr.Dataset:
    """The mildest value of one input that passes h_crit with each chance, along another input.

    By default that is the smallest `volume` (chance, bearing). It is infinite where no simulated
    value does. The site's runs come with it, along `run`.
    """
    ensemble = fit.ensemble
    quantity = fit.ensemble.quantity
    along, *across = chosen = chosen_inputs(ensemble, inputs)
    spot = _Site.of(fit, scenario, site, method)
    coords: dict[str, Any] = {"chance": list(chances)}
    others = {}
    for over in across:
        unit = np.linspace(0, 1, _ACROSS, endpoint=not over.wraps)
        coords[over.column] = _coordinate(over, unit)
        others[over.name] = over.from_unit(unit)
    first, rises = _first_to_reach(spot, along, others, np.array(chances, float))
    none = np.inf if spot.has_answer else np.nan
    mildest = np.where(np.isnan(first), none, _coordinate(along, first)[1])
    variables = {
        along.column: (list(coords), mildest if across else mildest[:, 0], {"units": along.unit}),
        f"run_{quantity.name}": ("run", spot.survey.any.runs(), {"units": quantity.unit}),
    }
    for over in chosen:
        values = over.on_first_turn(ensemble.design.values[over.name])
        variables[f"run_{over.column}"] = ("run", values, {"units": over.unit})
    extreme = "Smallest" if rises else "Largest"
    hazard = quantity.describe(spot.forecast.outlook.h_crit)
    attrs = spot.attrs(f"{extreme} {along.label} that brings {hazard} to {spot.place.name}")
    data = xr.Dataset(variables, coords | {"run": ensemble.run_ids}, attrs | {"extreme": extreme})
    return data.sortby([over.column for over in across]) if across else data
