"""Scores on test runs, and by cross-validation."""

import numpy as np
import pytest

from emulation import Fit
from emulation.grid.methods import EMULATORS
from emulation.grid.validation import Validation, wet_value_histogram
from tests.support import toy


def test_the_papers_findings_hold(fit, held_out):
    tables = {name: Validation.on_test_runs(fit, held_out, name).table() for name in EMULATORS}
    zero = {name: table.loc["dry", "p_zero"] for name, table in tables.items()}
    error = {name: table.loc["all", "rmspe"] for name, table in tables.items()}
    assert zero["with-zeros"] == pytest.approx(0.5, abs=0.05)
    assert min(zero["censored"], zero["censored-raw"]) > 0.97
    assert error["without-zeros"] > 1.5 * max(error["with-zeros"], error["censored-raw"])
    assert 0.92 < tables["censored"].loc["wet", "coverage"] < 0.98


def test_cross_validation_and_its_figures():
    fit = Fit.train(toy())
    held = Validation.by_folds(fit, 4, "censored")
    assert held.table().loc["all", "points"] == 64 * 18
    assert 0 < held.table().loc["wet", "rmspe"] < 0.3
    assert held.zero_histogram()["dry"].iloc[-1] > 0.9
    reliability = held.reliability(1.0)
    assert reliability["observed"] @ reliability["points"] == pytest.approx(
        (fit.ensemble.output > 1).sum()
    )
    assert np.sqrt((held.error_map()["rmspe"] ** 2).mean()) == pytest.approx(
        held.table().loc["all", "rmspe"]
    )
    for h_crit in 0.3, 4.0:
        np.testing.assert_allclose(held.brier(h_crit), held.table(h_crit)["brier"])
    wet, bins = fit.ensemble.output[fit.ensemble.output > 0], wet_value_histogram(fit.ensemble)
    below = [(wet < np.expm1(edge)).mean() for edge in bins["to"]]
    np.testing.assert_allclose(bins["share"].cumsum(), below)
    assert "64 were fitted on" in Validation.on_test_runs(fit, fit.ensemble, "censored").description


def test_cross_validation_scores_every_method_on_the_same_values(small):
    fit = Fit(small.select(np.arange(40)))
    counts = [Validation.by_folds(fit, 3, name).table()["points"] for name in EMULATORS]
    assert all(each.equals(counts[0]) for each in counts)
