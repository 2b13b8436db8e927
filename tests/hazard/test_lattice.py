from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from emulation import Fit, Scenario, hazard, normal, truncated_normal
from emulation.ensemble.inputs import SCALES
from emulation.gasp.linking import linked_moments
from emulation.grid.methods import EMULATORS
from emulation.hazard.exceedance import normal_cdf
from emulation.hazard.layers import layer_mass, link_layers, plan
from emulation.hazard.splines import Axis
from tests.hazard.reference import CASES, l1_error, monte_carlo
from tests.support import RANGES, onset, toy

PARETO = {"kind": "pareto", "minimum": 1e4, "shape": 0.5}


def probability(fit, scenario, method=None):
    return hazard.probability(fit, scenario, method)["probability"].to_numpy()


@pytest.mark.parametrize("case", CASES)
def test_map_matches_the_monte_carlo_integral(fit, paper, case):
    scenario = paper.replace(**CASES[case])
    assert l1_error(probability(fit, scenario), monte_carlo(fit, scenario)) < 0.02


@pytest.mark.parametrize("method", list(EMULATORS)[1:])
def test_every_emulator_does(fit, paper, method):
    assert l1_error(probability(fit, paper, method), monte_carlo(fit, paper, method, 2048)) < 0.02


def test_a_censored_floor_does(fit, paper):
    friction = {**dict(paper.friction), "bound": "censored", "floor": 7.0}
    scenario = paper.replace(friction=friction, volume={"kind": "fixed", "value": 2e7})
    assert l1_error(probability(fit, scenario), monte_carlo(fit, scenario, count=1024)) < 0.02


def test_the_friction_link_matches_the_closed_form(fit, paper):
    emulator, inputs = fit.emulator(), fit.ensemble.design.inputs
    volume, direction = np.array([0.35, 0.6, 0.85]), np.array([0.3])
    layers = plan(inputs, paper.linked, volume)
    mass = np.array([layer_mass(layer) for layer in layers])
    mean, variance = paper.friction.moments(inputs["volume"].from_unit(volume))
    low, high = SCALES["log_tan"][0](np.array([5.0, 26.0]))
    friction = [
        truncated_normal((m - low) / (high - low), v**0.5 / (high - low))
        for m, v in zip(mean, variance, strict=True)
    ]
    errors = []
    for position in range(0, len(emulator.fits), 61):
        ours = link_layers(
            *emulator.part(position, position + 1), list(inputs), layers, volume, direction
        )[0, ..., 0]
        first, second = mass @ ours[:, 0], mass @ (ours[:, 0] ** 2 + ours[:, 1] ** 2)
        posterior = emulator.posterior(position)
        closed = np.array(
            [
                linked_moments(posterior, [normal(v, 0), f, normal(0.3, 0)])
                for v, f in zip(volume, friction, strict=True)
            ]
        )
        assert np.abs((first - closed[:, 0]) / closed[:, 1] ** 0.5).max() < 0.01
        errors.append(np.sqrt((second - first**2) / closed[:, 1]) - 1)
    # The emulator's own variance is taken at each slice's mean, which shows most at the floor.
    assert np.abs(errors).max() < 0.05 and np.abs(errors).mean() < 0.01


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
    scenario = scenario.replace(inputs=spread).completed(fit.ensemble)
    assert l1_error(probability(fit, scenario), monte_carlo(fit, scenario)) < 0.02


@pytest.mark.parametrize("width", [40, 7])
def test_the_lattice_keeps_up_with_a_narrow_valley_and_a_precise_emulator(width):
    def valley(values):
        return 2.5 * np.exp(-0.5 * (((values["direction"] + 80) % 360 - 180) / width) ** 2) - 1.5

    fit = Fit.train(toy(400, change=valley))
    base = Scenario().replace(volume=PARETO, friction={"kind": "fixed", "value": 12})
    for direction in {"kind": "uniform"}, {"kind": "fixed", "bearing": 97}:
        scenario = base.replace(direction=direction)
        assert l1_error(probability(fit, scenario), monte_carlo(fit, scenario, count=16384)) < 0.02


def test_a_design_over_an_arc_across_north():
    ranges = {"volume": RANGES["volume"], "direction": (300, 60)}
    fit = Fit.train(toy(ranges=ranges, change=lambda v: np.sin(np.radians(v["direction"]))))
    sector = {"kind": "sector", "start": 0, "end": 90}
    data = hazard.probability(fit, Scenario().replace(volume=PARETO, direction=sector))
    assert data.attrs["share_outside_design"] == pytest.approx(1 / 3 + 2 / 3 * 0.01, abs=1e-3)
    scenario = Scenario.from_toml(data.attrs["scenario"])
    assert l1_error(data["probability"], monte_carlo(fit, scenario)) < 0.02


@given(st.floats(0, 30), st.floats(1e-3, 30), st.floats(0.3, 2))
def test_probability_falls_as_h_crit_rises(fit, paper, low, rise, shape):
    scenario = paper.replace(volume={**dict(paper.volume), "shape": shape})
    shallow, deep = (probability(fit, scenario.replace(h_crit=h)) for h in (low, low + rise))
    assert np.nanmax(deep - shallow) <= 0
    assert 0 < np.nanmin(deep) <= np.nanmax(shallow) <= 1


@given(st.floats(0.1, 500))
def test_no_seam_at_north(fit, paper, concentration):
    for kind in {"kind": "von_mises", "concentration": concentration}, {"kind": "fixed"}:
        west, east = (
            probability(fit, paper.replace(direction={**kind, "bearing": b}))
            for b in (359.99, 0.01)
        )
        assert l1_error(west, east) < 1e-3


def test_mass_above_the_design_counts_as_its_largest_volume(fit, paper):
    heavy = paper.replace(volume={"kind": "pareto", "minimum": 1e8, "shape": 0.5})
    capped = heavy.replace(volume={**dict(heavy.volume), "maximum": 1e9})
    largest = paper.replace(volume={"kind": "fixed", "value": 1e9})
    share = 0.1**0.5
    expected = (1 - share) * probability(fit, capped) + share * probability(fit, largest)
    np.testing.assert_allclose(probability(fit, heavy), expected, atol=1e-5)


@given(st.floats(-6.9, 6.9))
def test_the_fast_normal_cdf_keeps_its_figures_in_the_tail(z):
    assert normal_cdf(np.float32(z)) == pytest.approx(ndtr(z), rel=1e-4, abs=0)


@pytest.mark.parametrize("periodic", [True, False])
def test_splines_reproduce_a_smooth_curve(periodic):
    axis, at = Axis(20, periodic), np.linspace(0, 1, 101)
    found = axis.matrix(at) @ axis.coefficients() @ np.sin(2 * np.pi * axis.nodes + 1)
    np.testing.assert_allclose(found, np.sin(2 * np.pi * at + 1), atol=4e-4)


def test_a_damaged_lattice_is_rebuilt(monkeypatch, tmp_path):
    from emulation.hazard import lattice

    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path))
    fit = Fit.train(replace(toy(), about={"title": "damage"}))
    expected = probability(fit, None)
    lattice._load.cache_clear()
    (nodes,) = tmp_path.glob("lattices/*/nodes.npy")
    nodes.write_bytes(nodes.read_bytes()[:500])
    np.testing.assert_array_equal(probability(fit, None), expected)
