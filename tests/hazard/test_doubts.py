"""Uncertain scenarios, against their parts and against slow sums."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.nested import doubtful, elicited, nested
from benchmarks.reference import l1_error
from emulation import Scenario, hazard, risk
from emulation.hazard.provenance import provenance
from emulation.scenario.outlook import Outlook
from tests.support import onset, uncertain

COLLAPSE = {"kind": "fixed", "value": 5e7}
BOUNDS = ["probability", "low", "high"]


def chance(fit, scenario):
    return hazard.probability(fit, scenario)["probability"].to_numpy()


def yearly(scenario, rate, **tables):
    return scenario.replace(time={"years": 1, "flows_per_year": rate}, **tables)


def assert_within(found, expected, share, above=1e-5):
    matter = expected > above
    assert matter.sum() > 20
    np.testing.assert_allclose(found[matter], expected[matter], rtol=share)


def test_alternatives_are_the_weighted_mean_of_their_own_maps(fit, paper):
    base = doubtful(paper)
    views = [
        {"time": {"flows_per_year": 0.2}},
        {"volume": COLLAPSE, "time": {"flows_per_year": 1}},
        {"h_crit": 0.1},
    ]
    weights = [0.7, 0.02, 0.28]
    parts = [{"name": str(w), "weight": w, **view} for w, view in zip(weights, views, strict=True)]
    own = [yearly(base, 0.2), yearly(base, 1, volume=COLLAPSE), base.replace(h_crit=0.1)]
    expected = np.tensordot(weights, [chance(fit, each) for each in own], 1)
    assert_within(chance(fit, base.replace(alternatives=parts)), expected, 1e-4)


def test_the_rates_of_sources_add_and_each_has_its_share(fit, paper):
    source = {"name": "Large", "volume": COLLAPSE, "flows_per_year": 0.05}
    main, large = chance(fit, paper), chance(fit, paper.replace(volume=COLLAPSE))
    both = hazard.probability(fit, yearly(paper, 2, sources=[source]))
    rate = 2 * main + 0.05 * large
    assert_within(both["probability"].values, -np.expm1(-rate), 1e-4)
    assert_within(both["source_2"].values, 0.05 * large / rate.clip(1e-30), 1e-4)
    per_flow = paper.replace(time={"flows_per_year": 2}, sources=[source])
    assert_within(chance(fit, per_flow), rate / 2.05, 1e-4)


def test_the_mean_and_percentiles_match_a_nested_monte_carlo(fit, paper):
    found = hazard.probability(fit, doubtful(paper))
    cells = np.flatnonzero(found["probability"].values > 0.02)[::12]
    expected = nested(fit, paper, cells, outer=2048, inner=8192)
    assert len(cells) > 10
    for name, values in expected.items():
        np.testing.assert_allclose(found[name].values.flat[cells], values, rtol=0.05, err_msg=name)


def beyond_onset(h_crit=1.0):
    """The volume that passes a threshold in each column."""
    return 10 ** (onset(6) + np.sqrt(h_crit))


def test_a_doubt_that_needs_events_of_its_own_has_its_known_answer(toy_fit):
    volume = {"kind": "fixed", "value": uncertain(1e5, 1e6, 1e7)}
    found = hazard.confidence(toy_fit, Scenario().replace(h_crit=1, volume=volume)).isel(y=0)
    expected = stats.norm.sf(np.log10(beyond_onset()), 6, 1 / 1.645)
    np.testing.assert_allclose(found["probability"][:5], expected[:5], atol=0.02)
    np.testing.assert_allclose(found["low"][:5], [1, 0, 0, 0, 0], atol=0.01)
    np.testing.assert_allclose(found["high"][:4], [1, 1, 1, 1], atol=0.01)


def test_a_narrow_distribution_with_a_doubt_pools_its_events(toy_fit):
    volume = {"kind": "lognormal", "median": uncertain(6e5, 8e5, 1.07e6), "sigma_log10": 0.1}
    found = hazard.confidence(toy_fit, Scenario().replace(h_crit=1, volume=volume)).isel(y=0, x=2)
    medians = np.log10([8e5, 6e5, 1.07e6])
    sds = [np.hypot(0.1, np.log10(8 / 6) / 1.645), 0.1, 0.1]
    expected = stats.norm.sf(np.log10(beyond_onset()[2]), medians, sds)
    np.testing.assert_allclose(found[BOUNDS].to_dataarray(), expected, atol=0.04)
    assert found.attrs["events"] <= 16_384


def test_an_uncertain_threshold_and_period(toy_fit):
    plain = Scenario().replace(h_crit=1, time={"years": 1, "flows_per_year": 1})
    quantiles = (np.arange(40) + 0.5) / 40
    each = [chance(toy_fit, plain.replace(h_crit=h)) for h in elicited((0.5, 1, 3), quantiles)]
    assert (
        l1_error(chance(toy_fit, plain.replace(h_crit=uncertain(0.5, 1, 3))), np.mean(each, 0))
        < 0.01
    )
    longer = plain.replace(time={"years": uncertain(1, 2, 5)})
    commoner = plain.replace(time={"years": 1, "flows_per_year": uncertain(1, 2, 5)})
    np.testing.assert_allclose(chance(toy_fit, longer), chance(toy_fit, commoner), rtol=1e-6)


def test_each_doubt_has_its_share_of_the_variance_of_the_logarithm(toy_fit):
    """There, log chance = log rate − shape × log(volume that passes / minimum)."""
    pareto = {"kind": "pareto", "minimum": 1e4, "shape": uncertain(0.4, 0.5, 0.625)}
    scenario = yearly(Scenario(), uncertain(0.05, 0.1, 0.2), h_crit=1, volume=pareto)
    shares = hazard.contributions(toy_fit, scenario, (200.0, 0.0))["share"]
    by_shape = (
        stats.lognorm(np.log(1.25) / 1.645, scale=0.5).var() * np.log(beyond_onset()[2] / 1e4) ** 2
    )
    by_rate = (np.log(2) / 1.645) ** 2
    expected = np.array([by_rate, by_shape, 0]) / (by_rate + by_shape)
    found = shares.sel(part=["the rate", "the volumes", "the emulator"])
    np.testing.assert_allclose(found, expected, atol=0.02)
    parts = [{"name": str(r), "weight": 0.5, "time": {"flows_per_year": r}} for r in (0.01, 0.1)]
    shares = hazard.contributions(toy_fit, scenario.replace(alternatives=parts), (200.0, 0.0))[
        "share"
    ]
    between = np.log(10) ** 2 / 4
    assert shares.sel(part="the alternatives") == pytest.approx(
        between / (between + by_shape), abs=0.02
    )


def test_the_emulators_own_bounds_are_its_percentiles_when_nothing_else_matters(fit, paper):
    plain = hazard.confidence(fit, yearly(paper, 1))
    barely = hazard.confidence(fit, yearly(paper, uncertain(0.9999, 1, 1.0001)))
    for name in BOUNDS:
        assert_within(barely[name].values, plain[name].values, 0.02, above=1e-3)
    assert np.nanmedian(barely["doubt_emulator"]) > 0.99


@pytest.fixture(scope="module")
def views(paper):
    """Two alternatives, and each as a scenario of its own."""
    own = [
        yearly(paper, 0.5),
        yearly(paper, 3, direction={"kind": "sector", "start": 200, "end": 340}),
    ]
    parts = [
        {"name": "Quiet", "weight": 0.75, "time": {"flows_per_year": 0.5}},
        {
            "name": "West",
            "weight": 0.25,
            "time": {"flows_per_year": 3},
            "direction": own[1].direction,
        },
    ]
    return paper.replace(time={"years": 1}, alternatives=parts), own


def people(fit):
    return risk.Exposure.example(fit.ensemble.landmarks.zones, fit.ensemble.grid)


@pytest.mark.parametrize(
    ("product", "name"),
    [
        (hazard.places, "probability"),
        (hazard.zones, "probability"),
        (
            lambda fit, s: hazard.hazard_curve(fit, s, "Plymouth", ["censored", "count"]),
            "probability",
        ),
        (lambda fit, s: hazard.over_time(fit, s, "Plymouth"), "probability"),
        (lambda fit, s: hazard.reach(fit, s, "Plymouth"), "probability"),
        (lambda fit, s: hazard.comparison(fit, s, ["censored", "log"]), "probability"),
        (lambda fit, s: hazard.change(fit, s, s), "pinned"),
        (risk.individual, "individual_risk"),
        (lambda fit, s: risk.losses(fit, s, people(fit)), "expected_loss"),
        (lambda fit, s: risk.losses(fit, s, people(fit)), "average_risk"),
        (lambda fit, s: risk.societal(fit, s, people(fit)), "frequency"),
    ],
)
def test_every_product_gives_the_mean_and_says_what_its_bounds_include(fit, views, product, name):
    whole, own = views
    found, (quiet, west) = product(fit, whole), (product(fit, each)[name] for each in own)
    np.testing.assert_allclose(found[name], 0.75 * quiet + 0.25 * west, rtol=1e-4, atol=1e-9)
    assert found.attrs["bounds"].startswith("doubt about the alternatives and the emulator")
    assert found["doubt_alternatives"].max() > 0.5


def test_the_percentiles_of_a_loss_are_those_of_its_sum(fit, paper):
    """With the rate by far the greatest doubt, they are the rate's own."""
    table = risk.losses(fit, yearly(paper, uncertain(0.01, 1, 100)), people(fit)).sel(zone="All")
    plain = risk.losses(fit, yearly(paper, 1), people(fit)).sel(zone="All")["expected_loss"].item()
    assert table["expected_loss_low"] == pytest.approx(0.01 * plain, rel=0.15)
    assert table["expected_loss_high"] == pytest.approx(100 * plain, rel=0.15)
    assert table["doubt_rate"] > 0.98


def test_the_depths_invert_the_mean_and_both_percentiles(fit, paper):
    scenario, site = doubtful(paper), fit.ensemble.landmarks.places[0]
    depths = hazard.height(fit, scenario, probability=0.005).sel(
        x=site.x, y=site.y, method="nearest"
    )
    for depth, name in zip(["height", "low", "high"], BOUNDS, strict=True):
        curve = hazard.hazard_curve(fit, scenario, site, heights=depths[depth].item())
        assert curve[name].item() == pytest.approx(0.005, rel=0.02)


def test_one_flow_is_the_one_that_was_asked_for_whatever_the_sources(fit, paper):
    source = {"name": "Large", "volume": COLLAPSE, "flows_per_year": 5}
    part = {"name": "Only", "weight": 1, "volume": COLLAPSE}
    flows = [
        hazard.single_flow(fit, each, volume=1e6, bearing=270)["median"]
        for each in (paper, paper.replace(sources=[source], alternatives=[part]))
    ]
    np.testing.assert_array_equal(*flows)


def test_what_a_doubt_puts_beyond_the_runs_is_declared_for_its_source(fit, paper):
    volume = {"kind": "fixed", "value": uncertain(1e8, 5e8, 2.5e9)}
    source = {"name": "Huge", "volume": volume, "flows_per_year": 0.001}
    attrs = provenance(Outlook.of(fit.ensemble, paper.replace(sources=[source])), "censored", "")
    assert "25% of “Huge” are larger than the largest simulated" in attrs["limits"]
    assert attrs["share_outside_design"] > 0.23


def test_a_draft_of_doubts_says_so_and_is_close(fit, paper):
    final, draft = (hazard.confidence(each, doubtful(paper)) for each in (fit, fit.draft()))
    assert (final.attrs["draft"], draft.attrs["draft"]) == (0, 1)
    for name in BOUNDS:
        assert 0 < l1_error(draft[name], final[name].values) < 0.12
