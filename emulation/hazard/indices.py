"""Sobol indices: how much of the variance among a scenario's flows each input accounts for.

Two samples of flows, A and B, are crossed: for each factor, A with that one taken from B. The main
index is by Saltelli et al. (2010), and the total by Jansen (1999).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.planning import sobol
from emulation.errors import InputError
from emulation.grid.cells import Cells
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.predictor import Part, Predictor
from emulation.grid.response import Prediction, Response
from emulation.grid.tasks import Compute
from emulation.hazard.answers import Survey, about_site
from emulation.hazard.datasets import category_layer, map_dataset
from emulation.hazard.forecast import Forecast
from emulation.hazard.locating import Site, find_site
from emulation.hazard.provenance import noted, provenance
from emulation.scenario.factors import KIND, VENT, Factors
from emulation.scenario.model import Scenario
from emulation.scenario.outlook import Outlook
from emulation.words import capitalised, listed, percent

Of = Literal["value", "hazard"]

NOTHING = 0.01  # An input with a lower total index does nothing.
MATTERS, FIXED = "matters", "fixed by the scenario"
IDLE, IDLE_SCATTER = "does nothing", "its scatter does nothing"
_SELDOM = "too seldom reached to say"
_LEAST_FLOWS = 20  # Of the sample, at a cell whose leading input is named.
_DRAFT, _LEAST, _MOST = 64, 2048, 16_384
_PRODUCTS = 8e10  # Of cells, runs and flows: a few seconds' worth.
_ROWS_AT_ONCE = 64


@dataclass(frozen=True, eq=False)
class _Crossed:
    """`points` (2 + factors, flows, inputs) are A, B and then each cross.

    `weights` are those of A, of B, of both, and then of A with each factor of B.
    """

    points: Array
    weights: Array
    varies: Array

    @classmethod
    def of(cls, predictor: Predictor, factors: Factors, count: int) -> _Crossed:
        cube = sobol(count, 2 * factors.dimensions, seed=0)
        a, b = cube[:, 0::2], cube[:, 1::2]
        taken = [np.isin(range(factors.dimensions), own) for own in factors.columns.values()]
        stacked = np.vstack([a, b, *(np.where(own, b, a) for own in taken)])
        points = predictor.points(factors.values(stacked)).reshape(2 + len(taken), count, -1)
        of_a, of_b = (np.array(list(factors.weights(each).values())) for each in (a, b))
        whole_a = of_a.prod(axis=0)
        whole_b = of_b.prod(axis=0)
        weights = np.vstack([whole_a, whole_b, whole_a * whole_b, whole_a * of_b])
        varies = (points[2:] != points[0]).any(axis=(1, 2))
        return cls(points, weights / weights.sum(axis=1, keepdims=True), varies)


def _output(cells: Cells, response: Response, points: Array, h_crit: float | None) -> Array:
    """The chance of passing any threshold; or else the median, by how early it is for a time."""
    if h_crit is not None:
        return Prediction(response, cells.latent(points)).p_worse(h_crit)
    level = cells.median(points).clip(0)
    return Response(response.warp).output(level).astype(float)


def _variances(cells: Cells, response: Response, crossed: _Crossed, h_crit: float | None) -> Array:
    """(2 + 2 × factors, cells): how many flows reach each; its variance; each main, each total."""
    sets, count, inputs = crossed.points.shape
    reached, mean, square = np.zeros((3, len(cells)))
    change, joint, total = np.zeros((3, sets - 2, len(cells)))
    step = max(_ROWS_AT_ONCE, 8192 // len(cells))
    for start in range(0, count, step):
        rows = slice(start, start + step)
        found = _output(cells, response, crossed.points[:, rows].reshape(-1, inputs), h_crit)
        found = found.reshape(sets, -1, len(cells))
        a, b = found[:2]
        moved = found[2:] - found[0]
        of_a, of_b, of_both, *crosses = crossed.weights[:, rows]
        reached += np.count_nonzero(found[:2] > (0 if h_crit is None else 0.5), axis=(0, 1))
        mean += (of_a @ a + of_b @ b) / 2
        square += (of_a @ a**2 + of_b @ b**2) / 2
        change += of_both @ moved
        joint += of_both @ (moved * b)
        total += (np.array(crosses)[:, None] @ moved**2)[:, 0] / 2
    whole = square - mean**2
    return np.vstack([reached, whole * (whole > 1e-10 * square), joint - mean * change, total])


def _indices(variances: Array) -> tuple[Array, Array]:
    """Main and total, which sampling must not take past their limits."""
    main, total = np.split(variances[2:] / np.where(variances[1] > 0, variances[1], np.nan), 2)
    total = total.clip(0, 1)
    return main.clip(0, total), total


@lru_cache(maxsize=8)
def _kept(*_asked: object) -> dict[str, Array]:
    """Where a map's variances are left, so that another site or file need not wait for them."""
    return {}


def _of_grid(
    emulator: Emulator, factors: Factors, h_crit: float | None, fit: Fit
) -> tuple[dict[str, Array], bool]:
    """`variances` and `varies`; and whether they are a draft."""
    kept = _kept(emulator, factors, h_crit)
    if kept:
        return kept, False
    affordable = int(_PRODUCTS / (len(emulator) * len(emulator.x) * (2 + len(factors.columns))))
    count = min(max(1 << affordable.bit_length() >> 1, _LEAST), _MOST)
    crossed = _Crossed.of(emulator, factors, _DRAFT if fit.drafting else count)

    def of_part(part: Part) -> Array:
        return _variances(part.cells, emulator.response.part(part.positions), crossed, h_crit)

    variances = np.hstack(fit.compute.map(of_part, emulator.parts))
    found = {"variances": variances, "varies": crossed.varies}
    kept.update({} if fit.drafting else found)
    return found, fit.drafting


def _of_site(
    survey: Survey, factors: Factors, h_crit: float | None, compute: Compute
) -> dict[str, Array]:
    predictor, position = survey.any.predictor(survey.forecast.emulator, compute)
    crossed = _Crossed.of(predictor, factors, _LEAST * 4)
    variances = np.full((2 + 2 * len(factors.columns), 1), np.nan)
    if position >= 0:
        response = predictor.response.part(np.array([position]))
        variances = _variances(predictor.one_cell(position), response, crossed, h_crit)
    return {"variances": variances, "varies": crossed.varies}


def _table(factors: Factors, found: dict[str, Array]) -> xr.Dataset:
    """Over several cells, each counts by its variance. The greatest total comes first."""
    main, total = _indices(found["variances"].sum(axis=1))
    names = list(factors.columns)
    idle = [IDLE_SCATTER if name in factors.related else IDLE for name in names]
    cases = [~found["varies"], np.isnan(total), total < NOTHING]
    verdict = np.select(cases, [FIXED, "unknown", idle], MATTERS)
    columns = {"main": main, "total": total, "verdict": verdict}
    table = xr.Dataset({key: ("input", each) for key, each in columns.items()}, {"input": names})
    return table.isel(input=np.argsort(-np.nan_to_num(total), kind="stable"))


def _label(name: str) -> str:
    return name.replace("_", " ")


def _notes(table: xr.Dataset, factors: Factors) -> list[str]:
    def named(verdict: str) -> list[str]:
        return list(map(_label, table["input"][table["verdict"] == verdict].to_numpy().tolist()))

    said = [
        "The main index is the share of the variance that an input explains alone; the total, "
        "with all that it does together with the others."
    ]
    if idle := named(IDLE) + [f"the scatter of {each}" for each in named(IDLE_SCATTER)]:
        verb = "does nothing" if len(idle) == 1 else "do nothing"
        said.append(f"{capitalised(listed(idle))} {verb}: under {percent(NOTHING)} in total.")
    if fixed := named(FIXED):
        said.append(f"The scenario fixes {listed(fixed)}, which may matter all the same.")
    for name, relation in factors.related.items():
        said.append(
            f"{capitalised(_label(name))} follows {_label(relation.given)}, whose indices include "
            "that: its own are of its scatter alone."
        )
    return said


def _maps(
    fit: Fit, emulator: Emulator, names: list[str], variances: Array, attrs: Any
) -> xr.Dataset:
    main, total = _indices(variances)
    known = (variances[0] >= _LEAST_FLOWS) & (variances[1] > 0)
    # Every possible factor is listed, so that each keeps its colour whatever the scenario.
    possible = list(dict.fromkeys([*fit.ensemble.design.inputs, VENT, KIND]))
    places = 1.0 + np.array(list(map(possible.index, names)))
    leading = np.where(known, places[variances[-len(names) :].argmax(axis=0)], 0)
    labels = [_SELDOM, *map(_label, possible)]
    values = emulator.to_grid(leading)
    layers = {"leading": category_layer(values, "The input with the greatest total index", labels)}
    for key, indices in {"main_map": main, "total_map": total}.items():
        layers[key] = xr.Variable(("input", "y", "x"), emulator.to_grid(indices.astype(np.float32)))
    return map_dataset(fit, layers, values, attrs).assign_coords(input=names)


def sensitivity(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    site: Site | None = None,
    of: Of = "value",
) -> xr.Dataset:
    """Each `input`'s `main` and `total` index, and its `verdict`: at a site, or over all the map.

    They are `of` a flow's value, or of whether it passes h_crit. With no site, there are also
    `main_map`, `total_map`, and a map of the `leading` input.
    """
    if of not in ("value", "hazard"):
        raise InputError(f"The indices are of value or of hazard; got {of!r}.")
    ensemble = fit.ensemble
    outlook = Outlook.of(fit.ensemble, scenario)
    emulator = fit.emulator(method or fit.default_method)
    factors = Factors.of(outlook)
    h_crit = outlook.h_crit if of == "hazard" else None
    names = list(factors.columns)
    quantity = ensemble.quantity
    what = f"a flow's {quantity.noun}" if h_crit is None else quantity.describe(h_crit)
    attrs = provenance(outlook, emulator.method.name, f"Which inputs decide {what}")
    attrs["period"] = "per flow"
    if site is None:
        found, draft = _of_grid(emulator, factors, h_crit, fit)
        table = _table(factors, found)
        attrs |= {"draft": 1, "events": _DRAFT * (2 + len(names))} if draft else {}
        maps = _maps(
            fit, emulator, names, found["variances"], noted(attrs, *_notes(table, factors))
        )
        return maps.sel(input=table["input"]).assign(table)
    place = find_site(ensemble, site)
    # No sum over events is wanted, only the site's own emulator, so a draft's will do.
    survey = Survey(Forecast.emulated(fit.draft(), outlook, method), [place])
    table = _table(factors, _of_site(survey, factors, h_crit, fit.compute))
    attrs |= {"title": f"{attrs['title']} at {place.name}", "status": survey.any.statuses[0]}
    return table.assign_attrs(
        about_site(place, survey.forecast, noted(attrs, *_notes(table, factors)))
    )
