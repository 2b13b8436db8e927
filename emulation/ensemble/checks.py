"""Two faults that leave an ensemble well formed and its maps wrong. Each can be overridden."""

from itertools import compress
from weakref import WeakSet

import numpy as np
from scipy.special import betainc

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.record import NODATA, PAIRING
from emulation.ensemble.regrid import occupied, sides_reached
from emulation.errors import InputError
from emulation.keywords import Keyword

# Mispaired runs pass for dependent once in this many ensembles.
_ODDS = 100
_LEAST_RUNS = 12
_RUNS_AN_INPUT = 2
_MANY = 0.1
_SURE = np.log(1e-6)
_PASSED = WeakSet[Ensemble]()  # A Fit is copied for every frame.

_NODATA_IS_DRY = Keyword("nodata_is_dry", True, "Ensemble.with_nodata_dry()")
_NODATA_IS_MISSING = Keyword("nodata_is_missing", True, f"Ensemble.confirming({NODATA!r})")
_TRUST_PAIRING = Keyword("trust_pairing", True, f"Ensemble.confirming({PAIRING!r})")


def _box(cells: Array) -> Array:
    """The first row and column that hold any of some cells, and the last ones, negated."""
    rows, columns = occupied(cells)
    return np.array([rows[0], columns[0], -rows[-1], -columns[-1]])


def _nodata_looks_dry(ensemble: Ensemble) -> bool:
    """Whether gaps stand in for zeros: in the runs as a whole, or all round one run's flow."""
    reached = ensemble.wet_runs > 0
    if not (ensemble.incomplete & reached).any():
        return False
    gaps = zeros = 0
    many = _MANY * reached.sum()
    for run in compress(ensemble.output, ~ensemble.empty_runs):
        values = run[reached]
        own_gaps = np.isnan(values).sum()
        if own_gaps >= many and sides_reached(run).all():
            short_sides = _box(np.isfinite(run)) > _box(reached)
            if short_sides.sum() >= 3:
                return True
        gaps += own_gaps
        zeros += (values == 0).sum()
    return bool(zeros < _MANY * gaps and gaps > _MANY * ensemble.wet_runs.sum())


def check_nodata(ensemble: Ensemble) -> None:
    """Refuse runs whose nodata may mean dry: left as missing, it would raise every chance."""
    if NODATA not in ensemble.record.confirmed and _nodata_looks_dry(ensemble):
        raise InputError(
            "Runs have no data where other runs flow, and few zeros, so nodata, or lying beyond a "
            f"cropped raster, probably means dry. Import or fit them with {_NODATA_IS_DRY}, "
            f"or else with {_NODATA_IS_MISSING}."
        )


def _summaries(ensemble: Ensemble) -> Array:
    """(runs, 4): the ranks of each flow's sum, area and centre each way."""
    values = ensemble.sample.astype(float)
    total = values.sum(axis=0)
    place = np.array(np.unravel_index(ensemble.sampled_cells, ensemble.grid.shape))
    centre = (place - place.mean(axis=1, keepdims=True)) @ values / np.maximum(total, 1e-300)
    columns = [total, (values > 0).sum(axis=0), *centre.round(6)]
    return np.column_stack([np.unique(each, return_inverse=True)[1] for each in columns])


def _log_chance(unit: Array, wraps: list[bool], summaries: Array) -> float:
    """The log chance that unrelated inputs explain a summary as well: F tests, with Bonferroni."""
    curves = []
    lines = []
    for column, turns in zip(unit.T, wraps, strict=True):
        angle = 2 * np.pi * column
        terms = [np.cos(angle), np.sin(angle)] if turns else [column, column**2, column**3]
        curves.append(terms)
        lines += terms if turns else terms[:1]
    centred = summaries - summaries.mean(axis=0)
    spread = (centred**2).sum(axis=0)
    least = 1.0
    for terms in [*curves, lines]:
        basis = np.column_stack(terms) - np.mean(terms, axis=1)
        left = ((centred - basis @ np.linalg.lstsq(basis, centred)[0]) ** 2).sum(axis=0)
        share = (left[spread > 0] / spread[spread > 0]).min(initial=1)
        least = min(least, betainc((len(unit) - len(terms) - 1) / 2, len(terms) / 2, share))
    return float(np.log(max(least, 1e-300) * summaries.shape[1] * (len(curves) + 1)))


def check_pairing(ensemble: Ensemble) -> None:
    """Refuse runs whose maps follow no input, or follow the next run's inputs far better."""
    inputs = ensemble.design.inputs
    order = np.argsort(ensemble.run_ids, kind="stable")
    order = order[~ensemble.empty_runs[order]]
    can_tell = inputs and len(order) >= _LEAST_RUNS + _RUNS_AN_INPUT * len(inputs)
    if PAIRING in ensemble.record.confirmed or not (can_tell and ensemble.wet_runs.any()):
        return
    wraps = [each.wraps for each in inputs.values()]
    unit = ensemble.design.unit[order]
    summaries = _summaries(ensemble)[order]
    own = _log_chance(unit, wraps, summaries)
    shifted = min(
        _log_chance(unit[1:], wraps, summaries[:-1]), _log_chance(unit[:-1], wraps, summaries[1:])
    )
    if shifted < min(2 * own, _SURE):
        fault = "follow the neighbouring run's inputs better than their own, so ids are off by one"
    elif own > -np.log(_ODDS):
        fault = "do not depend on the inputs, so rows may be paired with the wrong results"
    else:
        return
    raise InputError(
        f"These runs' maps {fault}. Check the ids, and that no input is left out. If they are "
        f"right, import or fit the runs with {_TRUST_PAIRING}."
    )


def check(ensemble: Ensemble) -> None:
    """Run both checks, as is done before any ensemble is fitted or counted."""
    if ensemble not in _PASSED:
        check_nodata(ensemble)
        check_pairing(ensemble)
        _PASSED.add(ensemble)
