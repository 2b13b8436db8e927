"""Evidence is where runs are, and what the import learned reaches the map."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.ensembles import RANGES, cones, planned
from benchmarks.reference import l1_error, monte_carlo
from dashboard.layers.caption import verdict
from dashboard.products import Probability
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.design import Design
from emulation.ensemble.record import Record
from emulation.scenario.outlook import Outlook
from tests.ensemble.writing import SIZES, Study
from tests.support import share_outside, toy


def fixed(value):
    return {"kind": "fixed", "value": value}


def between(low, high, kind="loguniform"):
    return {"kind": kind, "minimum": low, "maximum": high}


def failing(tmp_path, fails, ranges=SIZES, runs=96):
    """A study, less the runs that fail."""
    study = Study.of(tmp_path, runs, ranges).write()
    for run in study.table.query(fails).index:
        (tmp_path / f"runs/h{run}.asc").unlink()
    others = {name: name for name in ranges if name not in SIZES}
    study.imported(columns=others, skip_bad=True, ranges=ranges).save(tmp_path / "e.nc")
    return Ensemble.open(tmp_path / "e.nc")


@pytest.mark.parametrize("method", ["censored", "count"])
def test_flows_among_runs_that_failed_count_as_the_nearest_and_are_declared(tmp_path, method):
    fit = Fit(failing(tmp_path, "volume > 3e6"))
    with pytest.raises(InputError, match=r"100% .* outside .* no run has a volume over 3"):
        hazard.probability(fit, Scenario().replace(volume=between(5e6, 3e7)), method)
    data = hazard.probability(fit, Scenario(h_crit=0.5), method)
    share = np.log(3e7 / 3e6) / np.log(3e7 / 1e4)
    assert data.attrs["share_outside_design"] == pytest.approx(share, abs=0.02)
    assert "of flows, no run has a volume over" in data.attrs["limits"]
    assert "28 of 96 runs gave no result" in data.attrs["limits"]
    grown = cones(4096, SIZES, side=24)
    nearest = np.minimum(3e6 / grown.design.values["volume"], 1)[:, None, None]
    distance = np.hypot(*np.indices((24, 24)) - 11.5) * 100
    size = grown.design.values["volume"][:, None, None] * nearest / 1e6
    reach = 450 * size**0.25 * (12 / grown.design.values["basal_friction"][:, None, None]) ** 0.7
    expected = (5 * size**0.3 * (1 - distance / reach) > 0.5).mean(axis=0)
    # The flows' edge, at the last run's volume, is where 68 runs say least.
    assert l1_error(data["probability"], expected) < (0.1 if method == "censored" else 0.2)


@pytest.mark.parametrize("others", [{}, {"a": (1, 2), "b": (1, 2)}])
def test_a_corner_in_which_the_runs_failed(tmp_path, others):
    ensemble = failing(tmp_path, "volume > 1.5e6 and basal_friction < 12.5", SIZES | others)
    corner = Scenario().replace(volume=between(5e6, 3e7), friction=between(8, 11, "uniform"))
    with pytest.raises(InputError, match=r"no run has such a .* together"):
        Outlook.of(ensemble, corner)
    assert share_outside(ensemble, corner.replace(friction=fixed(17))) == 0
    asked = {"volume": 2e7, "basal_friction": [8.5, 17], **dict.fromkeys(others, 1.5)}
    assert Fit(ensemble).predict(asked)["outside_design"].values.tolist() == [True, False]


def test_runs_with_no_values_are_no_evidence():
    ensemble = toy()
    large = ensemble.design.values["volume"][:, None, None] > 1e7
    ensemble = replace(ensemble, output=np.where(large, np.nan, ensemble.output))
    with pytest.raises(InputError, match="no run has a volume over"):
        Outlook.of(ensemble, Scenario().replace(volume=fixed(5e7)))


@pytest.mark.parametrize("width", [0, 40])
def test_a_gap_between_two_valleys(width):
    ensemble = toy(ranges={"volume": RANGES["volume"], "a": (0, 1)})
    values = ensemble.design.values
    bearings = (
        90 + 180 * np.random.default_rng(0).integers(2, size=64) + width * (values["a"] - 0.5)
    )
    for ranges in {}, {"direction": (0, 360)}:
        design = Design({"volume": values["volume"], "direction": bearings}, ranges)
        fit = Fit(replace(ensemble, design=design))
        for bearing in 180, 0:
            with pytest.raises(InputError, match="outside the simulated"):
                hazard.probability(fit, Scenario().replace(direction=fixed(bearing)))
    assert hazard.probability(fit).attrs["share_outside_design"] == 0  # It follows the runs.
    sector = Scenario().replace(direction={"kind": "sector", "start": 75, "end": 135})
    data = hazard.probability(fit, sector)
    assert data.attrs["share_outside_design"] == pytest.approx(0.36 if width else 0.25, abs=0.04)
    predicted = fit.predict({"volume": 1e6, "bearing": [90, 150, 160]})
    assert predicted["outside_design"].values.tolist() == [False, True, True]
    np.testing.assert_array_equal(predicted["mean"][1], predicted["mean"][2])
    assert l1_error(data["probability"], monte_carlo(fit, sector, count=4096)) < 0.02


@given(st.integers(12, 300), st.integers(1, 8), st.integers(0, 99), st.booleans())
def test_a_space_filling_design_has_no_gaps(runs, inputs, seed, latin):
    ranges = dict.fromkeys(["direction", *"abcdefg"][:inputs], (0, 360))
    values = planned(ranges, runs, seed)
    if latin:
        cube = stats.qmc.LatinHypercube(inputs, seed=seed).random(runs)
        values = dict(zip(ranges, 360 * cube.T, strict=True))
    ensemble = replace(toy(runs, (2, 2)), design=Design(values, ranges))
    assert share_outside(ensemble, None) < (0.1 if latin else 1e-9)


def test_a_factorial_design_and_the_bundled_ones_have_none(montserrat):
    levels = np.meshgrid(np.geomspace(1e4, 1e8, 20), [8.0, 14, 20], np.arange(0.0, 360, 45))
    design = Design(dict(zip(RANGES, np.reshape(levels, (3, -1)), strict=True)))
    for ensemble in replace(toy(480), design=design), montserrat, Ensemble.open("colima"):
        assert ensemble.coverage.is_whole


def test_predict_flags_an_input_that_is_not_emulated(ghaut):
    ensemble = toy(ranges={"volume": RANGES["volume"]})
    volume = ensemble.design.values["volume"]
    others = {"basal_friction": 30 - np.log(volume), "rain": np.full(64, 13.0)}
    replace(ensemble, design=Design({"volume": volume, **others}, units={"rain": "mm"})).save(
        "e.nc"
    )
    on_curve = 30 - np.log(1e6)
    asked = {"volume": 1e6, "friction": [on_curve, 12, on_curve], "rain (cm)": [1.3, 1.3, 6]}
    pd.DataFrame(asked).to_csv("q.csv", index=False)
    ghaut("predict", "e.nc", "q.csv", "-o", "p.nc")
    assert xr.load_dataset("p.nc")["outside_design"].values.tolist() == [False, True, True]
    assert Fit.open("e.nc").predict({"volume": 1e6, "bearing": 90})["outside_design"].all()


def test_no_threshold_under_the_dry_cut_is_accepted():
    fit = Fit(replace(toy(), record=Record(dry_cut=(0.05, 0.2))))
    for ask in (
        lambda: hazard.probability(fit, Scenario(h_crit=0.04)),
        lambda: hazard.hazard_curve(fit, None, (0, 0), heights=[0.04, 1]),
        lambda: fit.predict({"volume": 1e6, "basal_friction": 12, "bearing": 0}, h_crit=0.04),
    ):
        with pytest.raises(InputError, match=r"under 0.05 m, below which these runs were made dry"):
            ask()
    assert hazard.hazard_curve(fit, None, (0, 0))["height"].min() >= 0.05
    for h_crit, said in (0, True), (0.1, True), (0.2, False):
        limits = hazard.probability(fit, Scenario(h_crit=h_crit)).attrs["limits"]
        assert ("under 0.2 m were made dry in the largest runs" in limits) == said


def test_a_map_says_that_flows_leave_the_grid(fit):
    assert "Flows leave the grid's edge in" in hazard.probability(fit).attrs["limits"]
    contained = Fit(cones(24, {"volume": (1e4, 1e6)}))
    assert "leave" not in hazard.probability(contained, method="count").attrs["limits"]


def test_counting_none_gives_the_bound_that_so_few_runs_allow():
    ensemble = toy(22, ranges={"volume": RANGES["volume"]})
    ensemble = replace(ensemble, design=replace(ensemble.design, scales={"volume": "log"}))
    fit, scenario = Fit(ensemble), Scenario(h_crit=100)
    row = hazard.hazard_curve(fit, scenario, (0, 0), ["count"], [100]).to_dataframe().iloc[0]
    assert (row["probability"], row["low"]) == (0, 0)
    assert row["high"] == pytest.approx(1 - 0.05 ** (1 / 22), rel=1e-3)
    assert verdict(row)[0] == "up to 13%"
    data = hazard.probability(fit, scenario, "count")
    assert "the chance could still be 13%" in data.attrs["note"]
    assert np.isnan(Probability().frames(data, ensemble)[0].values).all()
    assert verdict({"probability": 1e-9, "low": 0, "high": 1e-8}) == ("too small to estimate", "")
