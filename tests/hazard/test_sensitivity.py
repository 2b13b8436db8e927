"""Sobol indices, against functions whose own are known."""

import json

import numpy as np
import pytest
import shapely

from benchmarks.ensembles import RANGES, cones, ensemble_of, planned
from benchmarks.inference import ISHIGAMI, ishigami
from emulation import Fit, Scenario, Zone, hazard

SQUARE = {"a": (0.0, 1.0), "b": (0.0, 1.0)}


def assert_indices(found, expected, names):
    for key, values in expected.items():
        np.testing.assert_allclose(found[key].sel(input=names), values, atol=0.03, err_msg=key)


def test_ishigamis_function_overall_at_a_place_and_in_a_zone():
    fit = Fit.train(ishigami(400))
    for site in None, (0.0, 0.0), Zone.of("All", shapely.box(0, 0, 100, 100)):
        found = hazard.sensitivity(fit, site=site)
        assert_indices(found, ISHIGAMI, ["a", "b", "c"])
        assert found["verdict"].values.tolist() == ["matters"] * 3 + ["does nothing"]
        assert "Idle does nothing" in found.attrs["note"]


@pytest.fixture(scope="module")
def planes():
    """The west column is 1 + a + 2b, and the east 1 + 3a."""
    values = planned(SQUARE, 64)
    a, b = values["a"], values["b"]
    height = np.column_stack([1 + a + 2 * b, 1 + 3 * a])[:, None].repeat(2, axis=1)
    return Fit.train(ensemble_of(height, values, SQUARE))


def test_the_map_has_each_cells_leader_and_the_whole_weighs_them_by_variance(planes):
    found = hazard.sensitivity(planes)
    names = json.loads(found["leading"].attrs["categories"])
    assert [names[int(each)] for each in found["leading"][0]] == ["b", "a"]
    np.testing.assert_allclose(found["main_map"].sel(input="a")[0], [1 / 5, 1], atol=0.01)
    assert_indices(found, {"main": [10 / 14, 4 / 14], "total": [10 / 14, 4 / 14]}, ["a", "b"])


def test_they_are_under_the_scenario(planes):
    narrow = Scenario().replace(inputs={"b": {"kind": "uniform", "minimum": 0, "maximum": 0.25}})
    assert_indices(
        hazard.sensitivity(planes, narrow, site=(0.0, 0.0)), {"main": [0.8, 0.2]}, ["a", "b"]
    )
    fixed = hazard.sensitivity(
        planes, Scenario().replace(inputs={"b": {"kind": "fixed", "value": 1}})
    )
    assert fixed["verdict"].sel(input="b") == "fixed by the scenario"


def test_those_of_the_hazard_are_of_passing_the_threshold(planes):
    """The chance of a + 2b > 1.5 is 1/2. Given a, it has variance 1/48; given b, 1/6."""
    found = hazard.sensitivity(planes, Scenario().replace(h_crit=2.5), site=(0.0, 0.0), of="hazard")
    assert_indices(found, {"main": [1 / 12, 2 / 3], "total": [1 / 3, 11 / 12]}, ["a", "b"])


def test_the_kind_of_event_is_a_factor_and_a_doubt_widens_its_input(planes):
    def at(value):
        return {"a": {"kind": "fixed", "value": value}}

    source = {"name": "Rare", "flows_per_year": 1, "inputs": at(1)}
    scenario = Scenario().replace(inputs=at(0), time={"flows_per_year": 9}, sources=[source])
    found = hazard.sensitivity(planes, scenario, site=(0.0, 0.0))
    assert_indices(
        found, {"main": np.array([0.09, 1 / 3]) / (0.09 + 1 / 3)}, ["kind of event", "b"]
    )
    doubt = {"p05": 0.4, "p50": 0.5, "p95": 0.625}
    found = hazard.sensitivity(planes, Scenario().replace(inputs=at(doubt)), site=(100.0, 0.0))
    assert_indices(found, {"main": [1, 0]}, ["a", "b"])


def test_oversampling_large_volumes_is_weighted_back():
    values = planned(RANGES, 128)
    height = np.log10(values["volume"]) + values["basal_friction"] / 8
    fit = Fit.train(ensemble_of(height[:, None, None] * np.ones((2, 2)), values, RANGES))
    expected = {"main": [0.8, 0.2, 0], "total": [0.8, 0.2, 0]}
    assert_indices(hazard.sensitivity(fit), expected, list(RANGES))


def test_a_mapped_vent_is_one_factor():
    ranges = {"volume": (1e5, 1e7), "vent_x": (1000.0, 1900.0), "vent_y": (1000.0, 1900.0)}
    vent = {"kind": "areas", "areas": [{"x": 1450, "y": 1450, "radius": 1}]}
    found = hazard.sensitivity(Fit.train(cones(64, ranges, 16)), Scenario().replace(vent=vent))
    assert found["verdict"].to_series().to_dict() == {"volume": "matters", "vent": "does nothing"}


def test_a_site_with_no_answer_has_unknown_indices(fit):
    found = hazard.sensitivity(fit, site="Brades")
    assert found["total"].isnull().all() and found.attrs["status"] == "no run reached here"
    assert "Basal friction follows volume" in found.attrs["note"]
