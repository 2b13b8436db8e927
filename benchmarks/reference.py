"""The paper's Monte Carlo integral over `predict`: slow, and plainly right.

It draws from scipy.stats, and shares nothing with Ghaut's events. The tests use it too.
"""

from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike
from scipy import stats

from emulation import Ensemble, Fit, Scenario
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.grid.prediction import evaluate


def _quantiles(given: Any, over: Input, u: Array) -> Array:
    match given.kind:
        case "pareto" | "lognormal":
            law = (
                stats.pareto(given.shape, scale=given.minimum)
                if given.kind == "pareto"
                else stats.lognorm(given.sigma_log10 * np.log(10), scale=given.median)
            )
            return law.ppf(u * law.cdf(given.maximum or np.inf))
        case "loguniform":
            return stats.loguniform(given.minimum, given.maximum).ppf(u)
        case "uniform" if given.minimum is None:
            return u * over.period
        case "uniform":
            return given.minimum + u * (given.maximum - given.minimum)
        case "normal":
            return stats.norm(given.mean, given.sd).ppf(u)
        case "von_mises":
            angles = np.linspace(-np.pi, np.pi, 20_001)
            angle = np.interp(u, stats.vonmises(given.concentration).cdf(angles), angles)
            return given.bearing + angle / (2 * np.pi) * (over.period or 360)
        case "sector":
            return given.start + u * ((given.end - given.start) % (over.period or 360))
        case "observed":
            shares = np.cumsum(given.counts) / sum(given.counts)
            return np.array(given.values)[np.searchsorted(shares, u)]
    return np.full(len(u), given.value)


def _vent(vent: Any, u: Array) -> tuple[Array, Array | float]:
    """Positions, and the weights that go with them."""
    if vent.kind == "normal":
        spread = [vent.sd, vent.sd_y or vent.sd]
        return stats.norm([vent.x, vent.y], spread).ppf(u), 1.0
    if vent.kind == "raster":
        weights = np.array(vent.weights)
        row, column = (u[:, ::-1] * weights.shape).T
        position = [vent.west + vent.cell_size * column, vent.north - vent.cell_size * row]
        return np.transpose(position), weights[row.astype(int), column.astype(int)]
    shapes = [
        shapely.Polygon(area.polygon)
        if area.polygon
        else shapely.Point(area.x, area.y).buffer(area.radius)
        for area in vent.areas
    ]
    low, high = shapely.total_bounds(shapes).reshape(2, 2)
    position = low + u * (high - low)
    inside = [shapely.contains_xy(shape, position) / shape.area for shape in shapes]
    return position, np.array([area.weight for area in vent.areas]) @ inside


def draws(ensemble: Ensemble, scenario: Scenario, count: int) -> tuple[dict[str, Array], Array]:
    """Flows of a scenario and their weights. A Pareto's large flows are oversampled."""
    scenario, inputs = scenario.completed(ensemble), ensemble.design.inputs
    cube = stats.qmc.Sobol(len(inputs), seed=1).random(count).clip(1e-9, 1 - 1e-9)
    columns, values, weights = dict(zip(inputs, cube.T, strict=True)), {}, np.ones(count)
    for name, given in scenario.distributions.items():
        u = columns[name]
        if given.kind == "pareto":
            u, weights = 1 - u**3, weights * u**2
        if given.kind != "volume_relation":
            values[name] = _quantiles(given, inputs[name], u)
    for name, given in scenario.distributions.items():
        if given.kind == "volume_relation":
            leader = inputs[given.given]
            values[name] = given.ppf(
                columns[name], values[leader.name].clip(leader.low, leader.high)
            )
    if vent := scenario.vent:
        position, density = _vent(vent, np.column_stack([columns[name] for name in vent.inputs]))
        values |= dict(zip(vent.inputs, position.T, strict=True))
        weights = weights * density
    kept = weights > 0
    return {name: column[kept] for name, column in values.items()}, weights[kept] / weights.sum()


def monte_carlo(
    fit: Fit, scenario: Scenario | None = None, method: str = "censored", count: int = 16_384
) -> Array:
    """The chance per flow of passing h_crit, as (y, x)."""
    scenario = (scenario or Scenario.default(fit.ensemble)).completed(fit.ensemble)
    values, weights = draws(fit.ensemble, scenario, count)
    total = np.zeros(fit.ensemble.grid.shape)
    for part in np.array_split(np.arange(len(weights)), len(weights) // 4096 + 1):
        some = {name: column[part] for name, column in values.items()}
        each = evaluate(
            fit.emulator(method), some, lambda p: [p.p_worse(scenario.h_crit)], 1, fit.compute
        )
        total = total + np.tensordot(weights[part], each[0], 1)
    return total


def l1_error(found: ArrayLike, expected: Array) -> float:
    """The summed difference of two maps, as a share of the second's sum."""
    return np.nansum(np.abs(np.asarray(found) - expected)) / np.nansum(expected)


def worst_ratio(found: ArrayLike, expected: ArrayLike, above: float) -> float:
    """The greatest factor between two maps, at the cells where either is above some chance."""
    pair = np.array([found, expected])
    matter = pair[:, (pair > above).any(axis=0)].clip(1e-30)
    return (matter.max(axis=0) / matter.min(axis=0)).max(initial=1)


CASES: dict[str, dict[str, Any]] = {
    "wide": {},
    "shallow": {"h_crit": 0.1},
    "narrow": {
        "volume": {"kind": "lognormal", "median": 3e6, "sigma_log10": 0.05},
        "direction": {"kind": "von_mises", "bearing": 250, "concentration": 200},
    },
    "middling": {
        "volume": {"kind": "lognormal", "median": 1e7, "sigma_log10": 0.5},
        "direction": {"kind": "von_mises", "bearing": 0, "concentration": 4},
    },
    "fixed": {
        "volume": {"kind": "fixed", "value": 2.3e7},
        "direction": {"kind": "fixed", "bearing": 307},
    },
    "all fixed": {
        "volume": {"kind": "fixed", "value": 8e5},
        "direction": {"kind": "fixed", "bearing": 187},
        "friction": {"kind": "fixed", "value": 11},
    },
    "a quarter": {"direction": {"kind": "sector", "start": 225, "end": 315}},
    "across north": {"direction": {"kind": "sector", "start": 340, "end": 20}},
    "observed": {
        "volume": {"kind": "loguniform", "minimum": 1e6, "maximum": 5e9},
        "direction": {"kind": "observed", "bearings": [352, 12, 70], "counts": [3, 1, 6]},
    },
    "wide friction": {"friction": {"kind": "uniform", "minimum": 5, "maximum": 26}},
    "fixed and small, wide friction": {
        "volume": {"kind": "fixed", "value": 3e5},
        "direction": {"kind": "fixed", "bearing": 250},
        "friction": {"kind": "uniform", "minimum": 5, "maximum": 26},
    },
}
