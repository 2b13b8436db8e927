"""Maps against Monte Carlo over the same emulator, and against known answers."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from benchmarks.ensembles import RANGES, cones, cut_down
from benchmarks.reference import CASES, l1_error, monte_carlo, worst_ratio
from emulation import CensoredGasp, Fit, Scenario, hazard, link, normal
from emulation.grid.methods import EMULATORS
from emulation.grid.tasks import Compute
from emulation.hazard import sums
from emulation.hazard.exceedance import normal_cdf
from emulation.hazard.predictions import KEPT
from tests.support import onset, toy

PARETO = {"kind": "pareto", "minimum": 1e4, "shape": 0.5}
VENTED = {
    "volume": (1e4, 1e6),
    "basal_friction": (8, 20),
    "vent_x": (300, 2600),
    "vent_y": (300, 2600),
}
VENTS = {
    "anywhere": None,
    "normal": {"kind": "normal", "x": 1200, "y": 1700, "sd": 300, "sd_y": 150},
    "areas": {
        "kind": "areas",
        "areas": [
            {"weight": 3, "x": 800, "y": 900, "radius": 400},
            {"polygon": [[1200, 1500], [2400, 1500], [1700, 1800], [1700, 2500]]},
        ],
    },
    "raster": {
        "kind": "raster",
        "west": 500,
        "north": 2000,
        "cell_size": 600,
        "weights": [[5, 0, 0], [1, 0.2, 2]],
    },
}


def probability(fit, scenario, method=None):
    return hazard.probability(fit, scenario, method)["probability"].to_numpy()


def assert_matches(fit, scenario, method="censored", count=16_384):
    found, expected = probability(fit, scenario, method), monte_carlo(fit, scenario, method, count)
    assert l1_error(found, expected) < 0.02
    assert worst_ratio(found, expected, 1e-3) < 2


@pytest.mark.parametrize("case", CASES)
def test_map_matches_the_monte_carlo_integral(fit, paper, case):
    assert_matches(fit, paper.replace(**CASES[case]))


def test_the_presets_match_it_far_into_their_tails(fit):
    for scenario in list(Scenario.presets(fit.ensemble).values())[:-1]:
        expected = monte_carlo(fit, scenario, count=32_768)
        assert worst_ratio(probability(fit, scenario), expected, 1e-4) < 1.5


@pytest.mark.parametrize("method", list(EMULATORS)[1:])
def test_every_emulator_does(fit, paper, method):
    assert_matches(fit, paper, method, 8192)


def test_a_censored_floor_does(fit, paper):
    friction = {**dict(paper.friction), "bound": "censored", "floor": 7.0}
    assert_matches(fit, paper.replace(friction=friction, volume={"kind": "fixed", "value": 2e7}))


@pytest.fixture(scope="module")
def vented():
    return Fit.train(cut_down(cones(200, VENTED), 200, 2))


@pytest.mark.parametrize("vent", VENTS)
def test_a_vent_area_wider_than_the_flows_does(vented, vent):
    assert_matches(vented, Scenario().replace(h_crit=0.5, vent=VENTS[vent]), count=65_536)


def test_ten_inputs_with_every_kind_of_distribution_do():
    ranges = VENTED | {name: (10, 50) for name in "abcdef"}
    fit = Fit.train(cut_down(cones(256, ranges, side=24), 256, 2))
    kinds = {
        "a": {"kind": "pareto", "minimum": 10, "shape": 3},
        "b": {"kind": "lognormal", "median": 25, "sigma_log10": 0.1},
        "c": {"kind": "observed", "values": [45, 12], "counts": [1, 3]},
        "d": {"kind": "von_mises", "mean": 30, "concentration": 60},
        "e": {"kind": "sector", "start": 15, "end": 40},
        "f": {
            "kind": "volume_relation",
            "scale": "linear",
            "intercept": 30,
            "slope": 5,
            "variance": [9, 0, 0],
        },
        "volume": {"kind": "normal", "mean": 4e5, "sd": 1.5e5},
    }
    for inputs in {}, kinds:
        assert_matches(fit, Scenario().replace(h_crit=0.5, inputs=inputs), count=65_536)


def test_sampled_friction_agrees_with_the_linked_emulator(fit, paper):
    """The paper's route, at some cells: an emulator of each, linked to a normal friction."""
    ensemble, volume, bearing = fit.ensemble, 2e7, 80.0
    scenario = paper.replace(
        volume={"kind": "fixed", "value": volume},
        direction={"kind": "fixed", "bearing": bearing},
        friction={"kind": "normal", "mean": 12, "sd": 1},
    )
    sampled = probability(fit, scenario).ravel()
    values = ensemble.design.values
    x = np.column_stack([np.log10(values["volume"]), values["basal_friction"], values["direction"]])
    often = np.flatnonzero(ensemble.wet_runs >= 40)
    cells = often[np.argsort(sampled[often])][np.linspace(0, len(often) - 1, 12).astype(int)]
    kernel = ["matern52", "squared_exponential", "periodic"]
    linked = [
        link(CensoredGasp(kernel=kernel).fit(x, y), [np.log10(volume), normal(12, 1), bearing]).sf(
            1
        )
        for y in ensemble.at(cells)
    ]
    assert np.ptp(sampled[cells]) > 0.9
    # They are two different emulators, so they differ where a flow's edge is near.
    assert np.abs(sampled[cells] - linked).mean() < 0.05


@pytest.mark.parametrize(
    "inputs", [("volume",), ("volume", "direction"), ("volume", "basal_friction"), tuple(RANGES)]
)
@pytest.mark.parametrize("h_crit", [0.0, 0.25])
def test_known_answer(inputs, h_crit):
    fit = Fit.train(toy(128, ranges={name: RANGES[name] for name in inputs}))
    expected = np.minimum(10 ** (-0.5 * (onset(6) + h_crit**0.5 - 4)), 1)
    found = probability(fit, Scenario().replace(volume=PARETO, h_crit=h_crit))[0]
    np.testing.assert_allclose(found, expected, rtol=0.04)


def test_further_inputs_are_fixed_or_integrated_out():
    ranges = {**RANGES, "internal_friction": (20, 40), "vent_x": (0, 500)}
    fit = Fit.train(
        toy(
            128,
            ranges=ranges,
            change=lambda v: (30 - v["internal_friction"]) / 20 + v["vent_x"] / 1000,
        )
    )
    fixed = {
        "internal_friction": {"kind": "fixed", "value": 24},
        "vent_x": {"kind": "fixed", "value": 200},
    }
    scenario = Scenario().replace(volume=PARETO, h_crit=0.25, inputs=fixed)
    np.testing.assert_allclose(
        probability(fit, scenario)[0, 1:], 10 ** (-0.5 * (onset(6)[1:] - 4)), rtol=0.03
    )
    spread = {"internal_friction": {"kind": "normal", "mean": 28, "sd": 3}}
    assert_matches(fit, scenario.replace(inputs=spread))


@pytest.mark.parametrize("width", [40, 7])
def test_the_events_keep_up_with_a_narrow_valley_and_a_precise_emulator(width):
    def valley(values):
        return 2.5 * np.exp(-0.5 * (((values["direction"] + 80) % 360 - 180) / width) ** 2) - 1.5

    fit = Fit.train(toy(400, change=valley))
    base = Scenario().replace(volume=PARETO, friction={"kind": "fixed", "value": 12})
    for direction in {"kind": "uniform"}, {"kind": "fixed", "bearing": 97}:
        assert_matches(fit, base.replace(direction=direction))


def test_a_design_over_an_arc_across_north():
    ranges = {"volume": RANGES["volume"], "direction": (300, 60)}
    fit = Fit.train(toy(ranges=ranges, change=lambda v: np.sin(np.radians(v["direction"]))))
    sector = {"kind": "sector", "start": 0, "end": 90}
    data = hazard.probability(fit, Scenario().replace(volume=PARETO, direction=sector))
    assert data.attrs["share_outside_design"] == pytest.approx(1 / 3 + 2 / 3 * 0.01, abs=1e-3)
    assert_matches(fit, Scenario.from_toml(data.attrs["scenario"]))


@given(st.just(0) | st.floats(0.01, 30), st.floats(0.01, 30), st.floats(0.3, 1.5))
def test_probability_falls_as_h_crit_rises(fit, paper, low, rise, shape):
    scenario = paper.replace(volume={**dict(paper.volume), "shape": shape})
    shallow, deep = (probability(fit, scenario.replace(h_crit=h)) for h in (low, low + rise))
    assert np.nanmax(deep - shallow) <= 0


@settings(max_examples=5)
@given(st.floats(0.1, 500))
def test_no_seam_at_north(fit, paper, concentration):
    for kind in {"kind": "von_mises", "concentration": concentration}, {"kind": "fixed"}:
        west, east = (
            probability(fit, paper.replace(direction={**kind, "bearing": b}))
            for b in (359.99, 0.01)
        )
        assert l1_error(west, east) < 5e-3


def test_mass_above_the_design_counts_as_its_largest_volume(fit, paper):
    heavy = paper.replace(volume={"kind": "pareto", "minimum": 1e8, "shape": 0.5})
    capped = heavy.replace(volume={**dict(heavy.volume), "maximum": 1e9})
    largest = paper.replace(volume={"kind": "fixed", "value": 1e9})
    share = 0.1**0.5
    expected = (1 - share) * probability(fit, capped) + share * probability(fit, largest)
    assert l1_error(probability(fit, heavy), expected) < 0.003


@given(st.floats(-6.9, 6.9))
def test_the_fast_normal_cdf_keeps_its_figures_in_the_tail(z):
    assert normal_cdf(np.float32(z)) == pytest.approx(ndtr(z), rel=2e-3, abs=0)


def test_a_map_does_not_depend_on_what_was_asked_before_or_on_the_workers(fit, paper):
    scenario = paper.replace(direction={"kind": "von_mises", "bearing": 100, "concentration": 2})
    KEPT.clear()
    first = probability(fit, scenario)
    KEPT.clear()
    for other in paper, paper.replace(**CASES["narrow"]):
        probability(fit.draft(), other)
        probability(fit, other)
    np.testing.assert_array_equal(probability(fit.using(Compute(3)), scenario), first)


def test_wide_sliders_need_no_new_events_and_other_changes_give_a_draft_first(fit, paper):
    KEPT.clear()
    final = hazard.probability(fit, paper)
    assert final.attrs["draft"] == 0 and 0 < final.attrs["sampling_error"] < 0.02
    for change in (
        {"h_crit": 4},
        {"volume": {**dict(paper.volume), "shape": 1.1}},
        {"volume": {"kind": "lognormal", "median": 1e7, "sigma_log10": 0.5}},
        {"direction": {"kind": "von_mises", "bearing": 200, "concentration": 4}},
    ):
        assert hazard.probability(fit.draft(), paper.replace(**change)).attrs["draft"] == 0
    for change in CASES["narrow"], {"friction": {"kind": "fixed", "value": 9.5}}:
        scenario = paper.replace(**change)
        draft = hazard.probability(fit.draft(), scenario)
        assert draft.attrs["draft"] == 1 and draft.attrs["events"] <= 512
        assert l1_error(draft["probability"], probability(fit, scenario)) < 0.1
        assert hazard.probability(fit.draft(), scenario).attrs["draft"] == 0


def test_small_footprints_get_more_events_and_a_rough_sum_says_so(monkeypatch, vented):
    monkeypatch.setattr("emulation.hazard.sums._least_events", lambda *_: 256)
    wide = hazard.probability(vented, Scenario(h_crit=0.5))
    one_vent = Scenario(h_crit=0.5).replace(vent={"kind": "normal", "x": 1400, "y": 1400, "sd": 1})
    assert wide.attrs["events"] >= 8 * hazard.probability(vented, one_vent).attrs["events"]
    assert "rough" not in wide.attrs["limits"]
    assert "the map is rough" in hazard.probability(vented, Scenario(h_crit=4)).attrs["limits"]


def test_a_small_flow_does_not_reach_far(fit, paper):
    grid, (x, y) = fit.ensemble.grid, fit.ensemble.landmarks.vent
    far = np.hypot(grid.x - x, grid.y[:, None] - y) > 5000
    small = probability(fit, paper.replace(h_crit=0, volume={"kind": "fixed", "value": 1e5}))
    assert np.isfinite(small[far]).sum() > 20
    assert np.nanmax(small[far]) < 1e-5


@pytest.mark.parametrize("volume", [4e5, 6.4e6, 1e8])
def test_halving_a_collapse_does_not_raise_the_hazard_far_from_it(fit, paper, volume):
    whole, half = (
        probability(fit, paper.replace(volume={"kind": "fixed", "value": value}))
        for value in (volume, volume / 2)
    )
    far = whole < 1e-3
    assert far.sum() > 20
    assert (half[far] < 1.5 * whole[far] + 1e-5).all()


def test_a_map_does_not_depend_on_the_inputs_names_or_order_or_the_runs_order():
    ranges = {**VENTED, "viscosity": (1, 3)}
    ensemble = cones(96, ranges, side=16)
    names = dict(zip(ranges, ["z", "mu", "B", "a b", "Übel"], strict=True))
    design = ensemble.design
    other = replace(
        ensemble,
        design=replace(
            design,
            values={names[name]: design.values[name] for name in reversed(ranges)},
            ranges={names[name]: span for name, span in ranges.items()},
        ),
    ).select(np.random.default_rng(0).permutation(96))
    given = {"volume": PARETO, "vent_x": {"kind": "normal", "mean": 900, "sd": 100}}
    renamed = {names[name]: table for name, table in given.items()}
    np.testing.assert_allclose(
        probability(Fit.train(other), Scenario().replace(inputs=renamed)),
        probability(Fit.train(ensemble), Scenario().replace(inputs=given)),
        rtol=1e-3,
        atol=1e-7,
    )


def test_a_hurried_draft_sums_fewer_events_and_says_so(fit, paper, monkeypatch):
    final = hazard.probability(fit, paper)
    monkeypatch.setattr(sums, "_PAIRS_IF_HURRIED", 1)
    hurried = hazard.probability(fit.draft(hurried=True), paper)
    assert (hurried.attrs["draft"], hurried.attrs["events"]) == (1, 1024)
    assert 0 < l1_error(hurried["probability"], final["probability"]) < 0.04
    assert hazard.probability(fit.draft(), paper).identical(final)


def test_only_two_wide_inputs_make_do_with_half_the_events(fit, paper):
    """With half, the far cells of a collapse of one size were off by a factor of 1.8."""

    def events(**tables):
        return hazard.probability(fit, paper.replace(**tables)).attrs["events"]

    assert events(friction={"kind": "fixed", "value": 14}) == events() // 2
    assert events(volume={"kind": "fixed", "value": 6.4e6}) >= events()
