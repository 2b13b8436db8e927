"""Each product against brute force, and against the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.reference import l1_error
from emulation import Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place
from emulation.grid.prediction import evaluate
from emulation.grid.status import Status
from emulation.hazard.locating import find_site
from emulation.hazard.proposals import next_runs
from tests.support import onset, slow_bounds, toy


def at_plymouth(fit, layer):
    site = find_site(fit.ensemble, "plymouth")
    return layer.sel(x=site.x, y=site.y, method="nearest").to_numpy()


@pytest.fixture(params=[None, 3.0], ids=["per flow", "three years"])
def scenario(paper, request):
    return paper.replace(time={**dict(paper.time), "years": request.param})


def test_a_period_compounds_the_chance_per_flow(fit, paper):
    per_flow = hazard.probability(fit, paper)["probability"]
    within = hazard.probability(fit, paper.replace(time={"years": 2, "flows_per_year": 0.7}))
    np.testing.assert_allclose(within["probability"], 1 - np.exp(-1.4 * per_flow), atol=1e-6)
    years = hazard.over_time(fit, paper, "Plymouth", years=[1, 10])["probability"][0]
    np.testing.assert_allclose(
        years, 1 - np.exp(-np.array([11, 110]) * at_plymouth(fit, per_flow)), rtol=1e-4
    )


def test_the_site_products_agree_with_the_maps(fit, scenario):
    maps = hazard.confidence(fit, scenario, shape_range=(0.5, 0.8))
    curve = hazard.hazard_curve(
        fit, scenario, "Plymouth", ["censored", "log"], shape_range=(0.5, 0.8)
    )
    table = hazard.places(fit, scenario, shape_range=(0.5, 0.8))
    for name in "low", "probability", "high":
        expected = pytest.approx(at_plymouth(fit, maps[name]), rel=1e-4)
        assert curve[name].sel(model="censored", height=1.0).item() == expected
        assert table[name].sel(place="Plymouth").item() == expected
    assert (curve["probability"].diff("height") <= 0).all()
    doubtful = scenario.with_shapes(fit.ensemble, (0.5, 0.8))
    total = hazard.disaggregation(fit, doubtful, "Plymouth")["contribution"].sum()
    assert total.item() == pytest.approx(at_plymouth(fit, maps["probability"]), rel=1e-4)


def test_flows_toward_plymouth_cause_its_hazard(fit, paper):
    by_bearing = hazard.disaggregation(fit, paper, "Plymouth")["contribution"].sum("volume")
    assert 220 < by_bearing.idxmax() < 310


@pytest.mark.parametrize("chance", [0.1, 0.01])
def test_the_height_map_inverts_the_probability_map(fit, scenario, chance):
    height, grid = (
        hazard.height(fit, scenario, probability=chance)["height"].to_numpy(),
        fit.ensemble.grid,
    )
    rows, columns = np.nonzero(height >= 0)
    assert (height > 0.05).any()
    for row, column in zip(rows[::17], columns[::17], strict=True):
        depth = height[row, column]
        found = hazard.hazard_curve(fit, scenario, (grid.x[column], grid.y[row]), heights=depth)[
            "probability"
        ].item()
        assert found == pytest.approx(chance, rel=0.005) if depth else found <= chance


def test_both_ends_of_the_emulators_bounds_match_brute_force(fit, paper):
    fixed = paper.replace(friction={"kind": "fixed", "value": 10})
    maps = hazard.confidence(fit, fixed)
    assert maps.attrs["bounds"] == "doubt about the emulator alone"
    assert "simulator's own error" in maps.attrs["note"]
    for name, expected in slow_bounds(fit, fixed).items():
        assert l1_error(maps[name], expected) < 0.02


def test_one_flow_is_the_prediction_of_that_run(fit, paper):
    run = {name: values[7] for name, values in fit.ensemble.design.values.items()}
    scenario = paper.replace(friction={"kind": "fixed", "value": run["basal_friction"]})
    flow = hazard.single_flow(fit, scenario, volume=run["volume"], bearing=run["direction"])
    predicted = fit.predict(run).isel(run=0)
    values = fit.inputs_of(run)
    median = evaluate(fit.emulator(), values, lambda p: [p.value.median()], 1, fit.compute)
    for ours, theirs in (
        (flow["median"], median[0, 0]),
        (flow["lower"], predicted["lower"]),
        (flow["upper"], predicted["upper"]),
        (flow["reached"], 1 - predicted["p_zero"]),
    ):
        assert l1_error(ours, np.asarray(theirs)) < 0.01
    assert flow.attrs["nearest_run"] == 7


def test_the_threshold_volume_has_a_known_answer(toy_fit):
    fit = toy_fit
    found = hazard.threshold_volume(fit, Scenario(h_crit=1.0), (300, 0))
    np.testing.assert_allclose(
        np.log10(found["volume"].sel(chance=0.5)), onset(6)[3] + 1, atol=0.03
    )
    np.testing.assert_array_equal(found["run_height"], fit.ensemble.output[:, 0, 3])
    assert np.isinf(hazard.threshold_volume(fit, Scenario(h_crit=99.0), (300, 0))["volume"]).all()


def test_the_threshold_and_the_causes_are_of_any_two_inputs():
    """√h = log₁₀ V − onset + (16 − friction) / 8, so friction's threshold is its largest value."""
    fit = Fit.train(toy(128, change=lambda v: (16 - v["basal_friction"]) / 8))
    scenario, site = Scenario(h_crit=1.0), (300, 0)
    found = hazard.threshold_volume(fit, scenario, site, inputs=["basal_friction", "volume"])
    expected = 16 + 8 * (np.log10(found["volume"]) - onset(6)[3] - 1)
    largest = found["basal_friction"].sel(chance=0.5)
    within = (expected > 9) & (expected < 23)
    np.testing.assert_allclose(largest[within], expected[within], atol=0.3)
    assert np.isinf(largest[expected < 7]).all()
    assert found.attrs["title"].startswith(
        "Largest basal friction that brings flow deeper than 1 m"
    )
    causes = hazard.disaggregation(fit, scenario, site, inputs=["bearing", "basal_friction"])
    by_friction = causes["contribution"].sum("bearing")
    share = (8 - onset(6)[3] - 1 + (16 - by_friction["basal_friction"]) / 8) / 4
    widths = np.gradient(by_friction["basal_friction"]) / 16
    np.testing.assert_allclose(by_friction, share * widths, atol=0.001)
    alone = hazard.disaggregation(fit, scenario, site, inputs=["volume"])["contribution"]
    assert alone.dims == ("volume",) and alone.sum() == pytest.approx(by_friction.sum().item())
    with pytest.raises(InputError, match="do not vary rain"):
        hazard.disaggregation(fit, scenario, site, inputs=["rain"])


def test_change_and_comparison_are_made_of_the_plain_maps(fit, paper):
    deeper = paper.replace(h_crit=3.0)
    plain = [
        hazard.probability(fit, *each)["probability"]
        for each in [(paper,), (deeper,), (paper, "log")]
    ]
    changed = hazard.change(fit, deeper, paper)
    np.testing.assert_allclose(
        changed["ratio"], plain[1].clip(1e-6) / plain[0].clip(1e-6), rtol=1e-6
    )
    compared = hazard.comparison(fit, paper, ["log"], "censored")
    np.testing.assert_allclose(
        compared["difference"].sel(model="log"), plain[2] - plain[0], atol=1e-7
    )


def test_places_without_an_answer_say_why(fit, paper):
    table = hazard.places(
        fit,
        paper,
        extra=[Place("edge", *fit.ensemble.grid.bounds[:2]), Place("Antigua", 63e4, 189e4)],
    ).to_dataframe()
    assert table.loc[["St Peter's", "Antigua", "edge"], "status"].tolist() == [
        "no run reached here",
        "outside the simulated area",
        "no data",
    ]
    assert table["probability"].notna().tolist() == (table["status"] == "fitted").tolist()
    for product in hazard.disaggregation, hazard.threshold_volume:
        found = product(fit, paper, (63e4, 189e4))
        assert found.attrs["status"] == "outside the simulated area"
        assert found[next(iter(found))].isnull().all()


def test_counting(montserrat, fit):
    paper = Scenario.default(montserrat)
    counted = hazard.probability(Fit(montserrat), paper, "count")
    assert counted.attrs["effective_sample_size"] == pytest.approx(22, abs=1)
    assert (counted["status"] == Status.NO_RUN_REACHED).sum() == 9747
    for change in (
        {"direction": {"kind": "fixed", "bearing": 0}},
        {"direction": {"kind": "sector", "start": 0, "end": 30}},
    ):
        with pytest.raises(InputError, match="Too few runs"):
            hazard.probability(Fit(montserrat), paper.replace(**change), "count")
    compared = hazard.comparison(fit, paper.replace(**change), ["censored", "count"])
    assert compared["probability"].sel(model="count").isnull().all()
    assert "Too few runs" in compared.attrs["note"]


def test_counting_has_a_known_answer_and_skips_missing_runs():
    ensemble = toy(1024)
    height = ensemble.output.copy()
    height[np.random.default_rng(0).random(1024) < 0.3, 1], height[5:, 2] = np.nan, np.nan
    scenario = Scenario().replace(
        volume={"kind": "pareto", "minimum": 1e4, "shape": 0.3}, h_crit=0.25
    )
    found = hazard.probability(Fit(replace(ensemble, output=height)), scenario, "count")[
        "probability"
    ]
    expected = 10 ** (-0.3 * (onset(6) + 0.5 - 4))
    np.testing.assert_allclose(found[0], expected, rtol=0.05)
    np.testing.assert_allclose(found[1], expected, rtol=0.25)
    assert found[2].isnull().all()


def test_proposals_go_where_the_scenario_is(fit, paper):
    narrow = paper.replace(
        volume={"kind": "lognormal", "median": 1e7, "sigma_log10": 0.1},
        direction={"kind": "von_mises", "bearing": 90, "concentration": 50},
    )
    table = next_runs(fit, narrow, 6)
    assert table["run"].tolist() == list(range(256, 262))
    assert np.abs(np.log10(table["volume"]) - 7).max() < 0.6
    assert np.abs(table["bearing"] - 90).max() < 45
    candidates = pd.DataFrame({"volume": [1e5, 1e7, 1e9], "basal_friction": 8.5, "direction": 90.0})
    assert next_runs(fit, narrow, 1, candidates=candidates).index.tolist() == [1]


@pytest.mark.parametrize(("given", "drawn"), [((0.8, 0.9), "0.64 to 0.9"), ((1, 0.5), "0.5 to 1")])
def test_the_note_states_the_shapes_that_the_bounds_cover(fit, given, drawn):
    for product in hazard.confidence, hazard.places:
        attrs = product(fit, shape_range=given).attrs
        assert f"(90% range: shape {drawn})" in attrs["assumptions"]
        assert attrs["bounds"] == "doubt about the volumes and the emulator"


def test_no_counted_run_is_neither_safer_nor_more_dangerous(fit, paper):
    compared = hazard.comparison(fit, paper, ["censored", "count"]).sel(model="count")
    changed = hazard.change(fit, paper.replace(h_crit=20), paper, "count")
    for data in compared, changed:
        none = (data["probability"] == 0).to_numpy()
        assert none.any()
        assert np.isnan(data["ratio"].to_numpy()[none]).all()
        assert np.isfinite(data["ratio"].to_numpy()[data["probability"] > 0]).all()
    assert compared["difference"].isnull().equals(compared["ratio"].isnull())
