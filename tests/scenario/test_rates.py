"""A rate belongs to the flows that it was given for."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emulation import InputError, Scenario, hazard
from tests.support import expected_flows

FIXED = {"kind": "fixed", "value": 1e7}


def pareto(minimum, shape=0.64, **others):
    return {"kind": "pareto", "minimum": minimum, "shape": shape, **others}


@pytest.fixture
def own(paper):
    time = {"years": 1, "flows_per_year": 2, "note": "mine"}
    return paper.replace(volume=pareto(1e5, 0.5), time=time)


@pytest.mark.parametrize(
    ("volume", "rate"),
    [
        (pareto(1e5, 0.9), 2),
        (pareto(1e7, 0.5), 0.2),
        (pareto(1e5, 0.5, maximum=4e5), 1),
        (pareto(5e4), None),  # The default's flows, whose rate must not displace a user's.
        (FIXED, None),
    ],
)
@pytest.mark.parametrize("by_input", [False, True])
def test_it_is_carried_to_some_of_its_flows_and_asked_for_with_others(
    small, own, volume, rate, by_input
):
    new = own.replace(inputs={"volume": volume}) if by_input else own.replace(volume=volume)
    for each in new, Scenario.from_toml(new.to_toml()):
        assert each.time.flows_per_year == (rate and pytest.approx(rate))
        if rate:
            assert each.completed(small).time.flows_per_year == pytest.approx(rate)
        else:
            with pytest.raises(InputError, match="needs flows_per_year"):
                each.completed(small)


@given(st.lists(st.floats(4, 8).map(lambda power: pareto(10**power)) | st.just(FIXED), max_size=4))
def test_it_comes_back_with_its_flows(paper, volumes):
    scenario = paper
    for volume in volumes:
        scenario = scenario.replace(volume=volume)
    assert scenario.replace(volume=paper.volume) == paper


def test_it_outlasts_other_changes_and_yields_to_a_new_one(small, own):
    same = own.replace(time={"years": 5}, h_crit=3, direction={"kind": "fixed", "value": 9})
    assert (expected_flows(same.completed(small)), same.time.note) == (10, "mine")
    new = own.replace(volume=FIXED).replace(time={"years": 1, "flows_per_year": 0.1})
    assert (expected_flows(new.completed(small)), new.time.note) == (0.1, None)


def test_one_with_no_volume_is_for_the_default_flows(small):
    bare = Scenario.from_toml("[time]\nyears = 1\nflows_per_year = 2")
    assert expected_flows(bare.completed(small)) == 2
    rarer = bare.replace(volume=pareto(5e5)).completed(small)
    assert expected_flows(rarer) == pytest.approx(2 * 0.1**0.64)


def test_a_narrower_range_of_a_log_uniform(own):
    wide = {"kind": "loguniform", "minimum": 1e5, "maximum": 1e9}
    scenario = own.replace(volume=wide, time={"flows_per_year": 4})
    assert scenario.replace(volume=wide | {"maximum": 1e6}).time.flows_per_year == pytest.approx(1)
    assert scenario.replace(volume=wide | {"maximum": 2e9}).time.flows_per_year is None


def test_leaving_out_flows_that_never_arrive_changes_no_yearly_chance(fit, paper):
    every, larger = (
        hazard.over_time(fit, each, "Plymouth", years=[1])["probability"].item()
        for each in (paper, paper.replace(volume=pareto(2e5)))
    )
    assert larger == pytest.approx(every, rel=0.03)


def test_a_change_never_sets_a_period_against_one_flow(fit, paper):
    timed = paper.replace(time={"years": 50})
    for now, pinned in (timed, paper), (paper, timed):
        data = hazard.change(fit, now, pinned)
        assert np.nanmax(np.abs(data["ratio"] - 1)) == 0
        assert data["pinned"].attrs["period"] == data.attrs["period"]
    with pytest.raises(InputError, match="The pinned scenario: A period needs"):
        hazard.change(fit, timed, paper.replace(volume=FIXED))
