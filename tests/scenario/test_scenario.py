from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.ensembles import RANGES
from benchmarks.reference import CASES
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.design import Design
from emulation.errors import FieldError
from emulation.scenario.flows import Flows
from emulation.scenario.outlook import Outlook
from tests.ensemble.writing import write_tiff
from tests.support import share_outside, toy


def test_the_papers_distributions(paper):
    volumes = 10.0 ** np.arange(5, 10)
    free = paper.friction.model_copy(update={"floor": None})
    np.testing.assert_allclose(
        free.ppf(np.array(0.5), volumes), [20.17, 13.13, 8.43, 5.38, 3.42], atol=0.006
    )
    np.testing.assert_allclose(
        free.ppf(np.array(0.025), volumes), [18.0, 12.3, 7.6, 4.5, 2.6], atol=0.06
    )
    above = 1 - paper.volume.cdf(10 ** np.array([5, 8, 8.5, 9, 9.5]))
    np.testing.assert_allclose(
        above, [1 - 0.358287, 0.007715, 0.003693, 0.001767, 0.000846], atol=1e-6
    )


@pytest.mark.parametrize("case", CASES)
def test_toml_round_trip(paper, case):
    scenario = paper.replace(**CASES[case])
    assert Scenario.from_toml(scenario.to_toml()) == scenario


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(paper, tmp_path, encoding):
    (tmp_path / "s.toml").write_bytes(
        f"# Soufrière, m³\n{paper.to_toml()}".replace("\n", "\r\n")
        .replace("pareto", "Pareto")
        .encode(encoding)
    )
    assert Scenario.open(tmp_path / "s.toml") == paper


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("hcrit = 1", "hcrit: unknown key"),
        ("h_crit = -1", "greater than or equal to 0"),
        ("h_crit = nan", "finite"),
        ("h_crit = true", "valid number"),
        ("h_crit = 1,5", "line 1"),
        ("format_version = 3\nh_crit = 1", "newer Ghaut"),
        ("[volume]\nminimum = 1", "needs a line such as kind"),
        ('[volume]\nkind = "weibull"', "'pareto', 'lognormal'"),
        ('[volume]\nkind = "loguniform"\nminimum = 9\nmaximum = 1', "must be above the minimum"),
        ('[direction]\nkind = "observed"\nbearings = [1, 2]\ncounts = [1]', "one count for each"),
        ('[volume]\nkind = "uniform"\n[inputs.volume]\nkind = "uniform"', "only one of"),
        ('[inputs.a]\nkind = "uniform"\nminimum = 1', "both a minimum and a maximum"),
        ('[vent]\nkind = "areas"\nareas = [{x = 1, y = 2}]', "x, y and radius, or polygon"),
        ('[vent]\nkind = "areas"\nareas = [{polygon = [[0, 0], [1, 1], [2, 2]]}]', "no area"),
        ('[vent]\nkind = "raster"\nfile = "/etc/passwd"', "cannot be read from here"),
        (
            '[vent]\nkind = "normal"\nx = 1\ny = 1\nsd = 1\n[inputs.vent_x]\nkind = "uniform"',
            "only one of",
        ),
        ('[direction]\nkind = "sector"\nstart = 5\nend = 5', "starts where it ends"),
    ],
)
def test_bad_files_are_named(text, message):
    with pytest.raises(InputError, match=message):
        Scenario.from_toml(text)


@given(st.floats(4.5, 8), st.floats(0.3, 3), st.floats(0, 360), st.floats(0, 1e4))
def test_each_bin_holds_its_share_of_the_mass(
    small, paper, log_minimum, shape, bearing, concentration
):
    scenario = paper.replace(
        volume={"kind": "pareto", "minimum": 10**log_minimum, "shape": shape},
        direction={"kind": "von_mises", "bearing": bearing, "concentration": concentration},
    )
    flows = Flows(small, scenario)
    volumes = stats.pareto(shape, scale=10**log_minimum).cdf(np.geomspace(5e4, 1e9, 65))
    volumes[[0, -1]] = 0, 1  # What lies outside goes to the nearer end.
    turns = np.radians(np.linspace(0, 360, 65) - bearing)
    directions = stats.vonmises(max(concentration, 1e-9)).cdf(turns)
    for name, below in ("volume", volumes), ("direction", directions):
        np.testing.assert_allclose(flows.marginals[name].binned(64), np.diff(below), atol=2e-3)
    above = (10**log_minimum / 1e9) ** shape
    assert flows.shares_too_large["volume"] == pytest.approx(above, abs=1e-12)


def test_the_map_says_what_lies_outside(fit, paper):
    attrs = hazard.probability(fit, paper.replace(time={"years": 10})).attrs
    assert attrs["share_above_largest_volume"] == pytest.approx(0.001767, abs=1e-6)
    volume = paper.volume.ppf((np.arange(200_000) + 0.5) / 200_000).clip(max=1e9)
    mean, variance = paper.friction.moments(volume)
    drawn = np.random.default_rng(0).normal(mean, np.sqrt(variance))
    assert attrs["share_on_friction_floor"] == pytest.approx(
        np.mean(drawn < np.log10(np.tan(np.radians(5)))), rel=0.05
    )
    assert "A lower bound: 0.18% of flows (one in 51 years)" in attrs["limits"]
    assert "historical" in attrs["assumptions"]
    assert attrs["title"].endswith("within 10 years")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"volume": {"kind": "fixed", "value": 2e9}}, "volume from 5×10⁴ m³ to 10⁹ m³"),
        ({"volume": {"kind": "pareto", "minimum": 100, "shape": 1}}, "100% of this scenario"),
        (
            {"friction": {"kind": "uniform", "minimum": 20, "maximum": 40}},
            "friction from 5° to 26°",
        ),
        ({"friction": {"kind": "fixed", "value": 95}}, "100% of this scenario"),
        ({"h_crit": 6000}, "at most 5000 m"),
        ({"vent": {"kind": "normal", "x": 1, "y": 1, "sd": 1}}, r"Remove the scenario's \[vent\]"),
        ({"inputs": {"vent_x": {"kind": "fixed", "value": 1}}}, "do not vary vent_x"),
        ({"volume": {"kind": "fixed", "value": 1e7}, "time": {"years": 5}}, "needs flows_per_year"),
    ],
)
def test_unsupportable_scenarios_are_refused(fit, paper, change, message):
    with pytest.raises(InputError, match=message):
        hazard.probability(fit, paper.replace(**change))


def test_the_rate_follows_the_flows_described(small, paper):
    rarer = paper.replace(volume={**dict(paper.volume), "minimum": 5e5}, time={"years": 1})
    assert rarer.completed(small).time.flows_per_year == pytest.approx(11 * 0.1**0.64)


def test_another_ensemble_gets_nothing_of_montserrat():
    fit = Fit.train(toy())
    default = Scenario.default(fit.ensemble)
    assert (default.volume.kind, default.friction.kind, default.time.flows_per_year) == (
        "loguniform",
        "uniform",
        None,
    )
    assert "design's own ranges" in hazard.probability(fit).attrs["assumptions"]


def test_friction_tied_to_volume_refuses_other_models():
    ensemble = toy(ranges={"volume": RANGES["volume"]})
    volume = ensemble.design.values["volume"]
    design = Design(
        {"volume": volume, "basal_friction": np.degrees(np.arctan(2 * volume**-0.15))}, {}, {}
    )
    fit = Fit.train(replace(ensemble, design=design))
    assert "tied to volume" in hazard.probability(fit).attrs["assumptions"]
    with pytest.raises(InputError, match="tied to volume"):
        hazard.probability(fit, Scenario().replace(friction={"kind": "fixed", "value": 12}))
    with pytest.raises(InputError, match="do not vary direction"):
        hazard.probability(fit, Scenario().replace(direction={"kind": "fixed", "bearing": 12}))


NORMAL_VENT = {"kind": "normal", "x": 645170, "y": 2158030, "sd": 150}


def test_a_joint_vent_and_separate_coordinates_take_each_others_place():
    colima, fixed = Ensemble.open("colima"), {"kind": "fixed", "value": 645000}
    ranges = Scenario.presets(colima)["The design's own ranges"]
    joint = ranges.replace(vent=NORMAL_VENT)
    assert set(joint.distributions) == {"volume", "basal_friction", "internal_friction"}
    apart = joint.replace(inputs={"vent_x": fixed}).completed(colima)
    assert apart.vent is None and apart.distributions["vent_x"].value == 645000
    assert apart.distributions["vent_y"].sd == 150  # The default scenario's.
    assert apart.distributions["volume"] == ranges.volume
    for scenario in joint, *Scenario.presets(colima).values():
        assert Scenario.from_toml(scenario.to_toml()) == scenario


@pytest.mark.parametrize("cells", [4, 500])
def test_a_vent_raster_is_read_into_the_scenario(tmp_path, cells):
    """A quarter of its mass is in the south-west quarter, and the rest in the north-east."""
    weights = np.kron([[np.nan, 3], [1, 0]], np.ones((cells // 2, cells // 2)))
    write_tiff(tmp_path / "vent.tif", weights[::-1], 644770, 2157630, 800 / cells, crs="EPSG:32613")
    (tmp_path / "s.toml").write_text('[vent]\nkind = "raster"\nfile = "vent.tif"')
    scenario = Scenario.open(tmp_path / "s.toml")
    (tmp_path / "vent.tif").unlink()
    scenario.save(tmp_path / "saved.toml")
    assert Scenario.open(tmp_path / "saved.toml") == scenario
    position, mass = scenario.vent.points()
    assert mass @ position == pytest.approx([645270, 2158130], abs=2)
    colima = Ensemble.open("colima")
    assert share_outside(colima, scenario) == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="UTM zone 14N"):
        Outlook.of(colima, scenario.replace(vent={**dict(scenario.vent), "crs": "EPSG:32614"}))


def test_a_scenario_with_no_threshold_takes_the_ensembles():
    ensemble = replace(toy(), scenarios={"own": "h_crit = 0.3"})
    assert Scenario.from_toml('[volume]\nkind = "uniform"').completed(ensemble).h_crit == 0.3


@pytest.mark.parametrize(
    ("changes", "where"),
    [
        ({"h_crit": 1e-4}, ("h_crit",)),
        ({"time": {"flows_per_year": -1}}, ("time", "flows_per_year")),
        ({"volume": {"kind": "fixed", "value": 1e12}}, ("volume",)),
        (
            {"volume": {"kind": "pareto", "minimum": "x", "shape": 1}},
            ("volume", "pareto", "minimum"),
        ),
    ],
)
def test_an_error_says_which_value_is_at_fault(small, paper, changes, where):
    with pytest.raises(FieldError) as caught:
        Outlook.of(small, paper.replace(**changes))
    assert caught.value.where == where
    assert "_" not in caught.value.cause
