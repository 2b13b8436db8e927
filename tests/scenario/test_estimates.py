"""Uncertain numbers, sources and alternatives, as files and as values."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dashboard.layers.caption import Caption
from emulation import InputError, Scenario
from emulation.hazard.provenance import provenance
from emulation.scenario.estimates import Uncertain, doubts
from emulation.scenario.outlook import Outlook
from tests.support import expected_flows, uncertain

WHOLE = """
[volume]
kind = "Pareto"
minimum = 5e4
shape = { p05 = 0.5, p50 = 0.64, p95 = 0.8 }

[time]
years = 10
flows_per_year = { p05 = 2, p50 = 6, p95 = 18 }

[[sources]]
name = "Large collapse"
volume = { kind = "FIXED", value = 5e7 }
flows_per_year = 0.05

[[alternatives]]
name = "The pause goes on"
weight = 0.7
time = { flows_per_year = 0.2 }

[[alternatives]]
name = "Larger flows only"
weight = 0.3
volume = { kind = "pareto", minimum = 5e5, shape = 0.64 }
sources = []
"""
RISING = st.lists(st.floats(-1e6, 1e6, width=32), min_size=3, max_size=3, unique=True).map(sorted)


@given(RISING)
def test_an_uncertain_number_has_the_percentiles_that_it_was_given(percentiles):
    found = Uncertain(*percentiles).at(stats.norm.ppf([0.05, 0.5, 0.95]))
    np.testing.assert_allclose(found, percentiles, rtol=1e-9, atol=1e-6)


@given(RISING, st.text(st.characters(categories=["L", "P", "S"]), min_size=1, max_size=20))
def test_any_percentiles_and_any_name_survive_a_file(percentiles, name):
    normal = {"kind": "normal", "mean": uncertain(*percentiles), "sd": 1.0}
    source = {"name": name, "flows_per_year": uncertain(1, 2, 3), "inputs": {"a b": normal}}
    scenario = Scenario().replace(sources=[source])
    again = Scenario.from_toml(scenario.to_toml())
    assert again == scenario == copy.deepcopy(scenario)
    assert again.sources[0].inputs["a b"].mean.percentiles == tuple(percentiles)


def test_a_whole_file_reads_and_writes():
    scenario = Scenario.from_toml(WHOLE)
    assert "shape = { p05 = 0.5, p50 = 0.64, p95 = 0.8 }" in scenario.to_toml()
    assert Scenario.from_toml(scenario.to_toml()) == scenario
    assert scenario != scenario.replace(volume={"kind": "pareto", "minimum": 5e4, "shape": 0.64})
    assert set(doubts(scenario)) == {("volume", "shape"), ("time", "flows_per_year")}


def test_an_alternative_keeps_the_period_and_carries_the_rate_with_its_doubt(small):
    pause, larger = Scenario.from_toml(WHOLE).completed(small).views
    assert (expected_flows(pause), list(pause.kinds_of_event)) == (
        2,
        ["Main flows", "Large collapse"],
    )
    assert list(larger.kinds_of_event) == ["Main flows"]
    assert larger.time.flows_per_year.percentiles == pytest.approx(0.1**0.64 * np.array([2, 6, 18]))


def test_with_no_rate_of_its_own_only_the_sources_happen(small):
    source = {"name": "One", "flows_per_year": 0.1}
    scenario = Scenario().replace(time={"years": 1}, sources=[source])
    assert Outlook.of(small, scenario).counts.tolist() == [0.1]
    attrs = provenance(Outlook.of(small, scenario), "censored", "")
    assert Caption.of(attrs).caveat.startswith("Only the sources are mapped")


def test_a_rate_carried_to_larger_flows_takes_in_the_doubt_about_the_shape(small):
    pareto = {"kind": "pareto", "minimum": 5e4, "shape": uncertain(0.4, 0.6, 0.9)}
    given = Scenario().replace(volume=pareto, time={"years": 1, "flows_per_year": 10})
    (count,) = Outlook.of(small, given.replace(volume=pareto | {"minimum": 5e6})).counts
    shapes = stats.lognorm(np.log(1.5) / 1.645, scale=0.6)
    assert count == pytest.approx(10 * shapes.expect(lambda shape: 0.01**shape), rel=0.01)


def test_draws_that_cannot_be_are_drawn_toward_the_medians(small):
    ends = {"minimum": uncertain(6, 10, 14), "maximum": uncertain(11, 15, 19)}
    (stream,) = Outlook.of(small, Scenario().replace(friction={"kind": "uniform", **ends})).streams
    drawn = np.array(
        [[f.scenario.friction.minimum, f.scenario.friction.maximum] for f in stream.members.each]
    )
    assert len(np.unique(drawn, axis=0)) == len(drawn)
    assert np.median(drawn, axis=0) == pytest.approx([10, 15], abs=0.3)


def part(name, weight, rest=""):
    return f'[[alternatives]]\nname = "{name}"\nweight = {weight}\n{rest}\n'


SOURCE = '[[sources]]\nname = "Big"\nflows_per_year = 1\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("h_crit = { p05 = 2, p50 = 1, p95 = 3 }", "h_crit: its percentiles must rise; got 2, 1"),
        ("h_crit = { p10 = 1, p50 = 2, p90 = 3 }", "needs just p05, p50 and p95"),
        ("h_crit = { p05 = 0.001, p50 = 2, p95 = 3 }", "made dry"),
        ("[time]\nflows_per_year = { p05 = 0, p50 = 1, p95 = 3 }", "greater than 0"),
        ('[time]\nflows_per_year = { p05 = "1,5", p50 = 2, p95 = 3 }', "no commas"),
        (part("A", 0.5) + part("B", 0.6), "must sum to 1, not to 1.1"),
        (part("A", 0.5) + part("A", 0.5), "the name 'A' is taken"),
        (part("A", "{ p05 = 0.1, p50 = 0.5, p95 = 1 }"), "alternatives.0.weight"),
        (part("A", 0.5, "time.years = 1") + part("B", 0.5, "time.years = 2"), "share one period"),
        (
            part("A", 1, 'time.years = 1\nvolume = {kind = "fixed", value = 1e6}'),
            "A: A period needs",
        ),
        ('[[sources]]\nname = "Big"', "sources.0.flows_per_year: field required"),
        (SOURCE + 'volume = { kind = "fixed", value = 1e10 }', "Big: 100% of this scenario"),
        (
            SOURCE + 'inputs.wind = { kind = "fixed", value = 1 }',
            "Big: These runs do not vary wind",
        ),
        (
            'volume = { kind = "fixed", value = 1e6 }\n'
            + SOURCE
            + 'volume = { kind = "fixed", value = 1e7 }',
            "the main flows need flows_per_year",
        ),
        ("".join(SOURCE.replace("Big", str(i)) for i in range(13)), "at most 12"),
    ],
)
def test_a_fault_is_named(small, text, cause):
    with pytest.raises(InputError, match=cause):
        Outlook.of(small, Scenario.from_toml(text))


def test_a_doubt_that_is_withdrawn_is_no_longer_claimed(small):
    pareto = {"kind": "pareto", "minimum": 5e4, "shape": uncertain(0.4, 0.6, 0.9)}
    given = Scenario().replace(volume=pareto, time={"years": 1, "flows_per_year": 10})
    assert Outlook.of(small, given.replace(volume=pareto | {"shape": 0.6})).doubts == []
