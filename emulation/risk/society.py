"""Societal risk: how often one flow takes N or more, from each run's whole footprint."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.zones import Zone
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.summaries import Ranked
from emulation.hazard.bounded import Bounded
from emulation.hazard.entering import falling
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import noted
from emulation.risk.exposure import Exposure
from emulation.risk.harm import Harm
from emulation.risk.loss import EVACUATED
from emulation.risk.vulnerability import Vulnerability
from emulation.scenario.model import Scenario
from emulation.words import to_figures

_A_DECADE = np.array([1, 1.5, 2, 3, 5, 7])
_MOST_DECADES = 7
_MOST_LEVELS = 4
BOUNDS = "frequency", "low", "high"  # The variables of the curve.
_TOGETHER = "Those present only some of the time are all present together."
_BEYOND = "The curve ends at the last number that a run reached: more is unknown, not impossible."

Steps = tuple[tuple[float, float], ...]


def _amounts(exposure: Exposure, steps: Steps) -> Array:
    """Round numbers, from one up to all that could be lost; or from less, if that is under one."""
    total = exposure.count.sum() * sum(share for _, share in steps)
    top = int(np.ceil(np.log10(max(total, 1e-9))))
    first = max(top - _MOST_DECADES, 0) if total > 1 - 1e-9 else top - 2
    amounts = np.outer(10.0 ** np.arange(first, top + 1), _A_DECADE).ravel()
    whole = to_figures(total, 9)
    return np.append(amounts[(amounts < whole) & (amounts != 1.5)], whole)


def _levels(exposure: Exposure) -> Array:
    """The shares of time present, each rounded up to one of a few."""
    levels = np.unique(exposure.presence[exposure.presence > 0])
    if len(levels) <= _MOST_LEVELS:
        return levels
    at = np.linspace(0, 1, _MOST_LEVELS + 1)[1:-1]
    inner = np.quantile(exposure.presence, at, method="inverted_cdf", weights=exposure.count)
    return np.unique([*inner[inner > 0], levels[-1]])


@lru_cache(maxsize=16)
def _summaries(
    ensemble: Ensemble, exposure: Exposure, evacuated: tuple[Zone, ...], steps: Steps
) -> tuple[list[Ranked], Array]:
    """One for each set of people who are there together, and its share of the time."""
    cells = ensemble.grid.cells_at(exposure.x, exposure.y)
    staying = (cells >= 0) & (exposure.count > 0) & exposure.outside(evacuated)
    amounts = _amounts(exposure, steps)
    edges = np.append(0, _levels(exposure))
    summaries = []
    for least in edges[:-1]:
        there = staying & (exposure.presence > least)
        distinct, same = np.unique(cells[there], return_inverse=True)
        weights = np.bincount(same, exposure.count[there]).astype(float)
        summaries.append(Ranked(ensemble, distinct, weights, amounts, steps))
    return summaries, np.diff(edges)


def _scaled_steps(harm: Harm, outcomes: Outcomes) -> tuple[float, Steps]:
    """One threshold, and the factors that bring each step of harm to it."""
    ensemble = outcomes.ensemble
    thresholds, shares = harm.steps(outcomes)
    if harm.vulnerability is None:  # The summaries then serve every h_crit.
        return thresholds[0], ((1.0, 1.0),)
    severity = ensemble.quantity.severity
    usual = ensemble.usual_threshold
    mildest = severity(ensemble.wet_quantile([0, 1])).min() / 2
    factors = severity(usual) / np.maximum(severity(thresholds), mildest)
    return usual, tuple(zip(factors.tolist(), shares.tolist(), strict=True))


def _frequencies(harm: Harm, exposure: Exposure, evacuated: tuple[Zone, ...]) -> Bounded:
    """Along the amounts. NaN where no run took so many."""

    def taking(outcomes: Outcomes, shift: float) -> Array:
        threshold, steps = _scaled_steps(harm, outcomes)
        summaries, shares = _summaries(outcomes.ensemble, exposure, evacuated, steps)
        each = outcomes.of_summaries(summaries)
        chances = np.array([of(np.array([threshold]), shift)[:, 0] for of in each])
        total = np.tensordot(shares, np.nan_to_num(chances), 1)
        return falling(np.where(np.isnan(chances).all(axis=0), np.nan, total))

    return harm.forecast.bounded(taking, counted=True)


def societal(
    fit: Fit,
    scenario: Scenario | None,
    exposure: Exposure,
    method: str | None = None,
    vulnerability: Vulnerability | None = None,
    evacuate: Sequence[Zone] = (),
) -> xr.Dataset:
    """The F–N curve: the yearly `frequency` of flows that take each `loss` or more.

    It has a `low` and a `high`. To `evacuate` zones gives each a twin that ends `_evacuated`.
    """
    if not (exposure.count * exposure.presence).any():
        raise InputError(f"There are no {exposure.noun}, so nothing is at risk.")
    harm = Harm.of(fit, scenario, method, vulnerability)
    now = _frequencies(harm, exposure, ())
    variables = now.variables(("loss",), BOUNDS)
    if evacuate:
        for name, after in _frequencies(harm, exposure, tuple(evacuate)).bounds(BOUNDS).items():
            variables[name + EVACUATED] = "loss", after
            # Each is emulated on its own, but to evacuate can only lower the curve.
            variables[name] = "loss", np.fmax(variables[name][1], after)
    together = _TOGETHER if (exposure.presence < 1).any() else ""
    title = f"Societal risk: how often one flow takes so many {exposure.noun} or more"
    attrs = noted(harm.attrs(title, evacuate, exposure), together, _BEYOND)
    steps = _scaled_steps(harm, harm.forecast.every[0])[1]
    return xr.Dataset(variables, {"loss": _amounts(exposure, steps)}, attrs)
