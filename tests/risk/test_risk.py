"""Risk on the toy volcano, where log₁₀ V is even from 4 to 8 and √h = log₁₀ V − onset."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from emulation import InputError, Scenario, Zone, risk
from emulation.ensemble.quantity import Quantity
from emulation.risk import Classes, Exposure, Vulnerability
from tests.support import DISTANCE, onset, slow_bounds

RATE = 0.2
YEARLY = Scenario(h_crit=1, time={"flows_per_year": RATE})
ONSET = onset(6)
# 1,000 people in column 1, 100 in column 3 and 10 in column 4.
TOWNS = Exposure.at([100, 300, 400], 100, [1000, 100, 10])
WEST, EAST = (
    Zone.of("west", shapely.box(50, 0, 160, 200)),
    Zone.of("east", shapely.box(260, 0, 440, 200)),
)
RAMP = Vulnerability(((1, 0), (4, 1)))
LOG_VOLUMES = np.linspace(4, 8, 4001)
DEPTHS = np.maximum(LOG_VOLUMES[:, None] - ONSET, 0) ** 2


def chance(column, depth=1):
    return np.clip((8 - ONSET[column] - np.sqrt(depth)) / 4, 0, 1)


def test_individual_risk_is_a_years_chance_whatever_the_scenarios_period(toy_fit):
    found = risk.individual(toy_fit, YEARLY.replace(time={"years": 50}))
    expected = 1 - np.exp(-RATE * chance(np.arange(6)))
    assert found["individual_risk"][1].values == pytest.approx(expected, abs=0.002)
    assert found.attrs["period"] == "per year"
    with pytest.raises(InputError, match="Risk is by the year, so it needs flows_per_year"):
        risk.individual(toy_fit, Scenario(h_crit=1))


def test_a_table_of_loss_is_averaged_over_the_depths(toy_fit):
    lost = np.interp(DEPTHS, [1, 4], [0, 1]).mean(axis=0)
    found = risk.individual(toy_fit, YEARLY, vulnerability=RAMP)["individual_risk"][1]
    assert found.values == pytest.approx(1 - np.exp(-RATE * lost), abs=0.001)


def test_losses_by_zone_now_and_evacuated(toy_fit):
    bands = Classes((0.1,), ("tolerable", "intolerable"))
    rows = risk.losses(
        toy_fit, YEARLY, TOWNS, zones=[WEST, EAST], evacuate=[WEST], bands=bands
    ).to_dataframe()
    west, east = RATE * 1000 * chance(1), RATE * (100 * chance(3) + 10 * chance(4))
    assert rows.index.tolist() == ["west", "east", "All"]
    assert rows["expected_loss"].values == pytest.approx([west, east, west + east], rel=0.03)
    assert rows["expected_loss_evacuated"].values == pytest.approx([0, east, east], rel=0.03)
    assert rows["individual_risk"].values == pytest.approx(
        1 - np.exp(-RATE * chance([1, 3, 1])), rel=0.03
    )
    assert rows["band"].tolist() == ["intolerable", "tolerable", "intolerable"]
    assert rows["band_evacuated"].tolist() == ["evacuated", "tolerable", "tolerable"]


def test_the_bounds_of_a_towns_loss_and_of_its_fn_curve_match_brute_force(fit, paper):
    x, y = 585000, 1848000
    scenario, town = paper.replace(time={"flows_per_year": RATE}), Exposure.at(x, y, 100)
    ends = slow_bounds(fit, scenario)
    expected = RATE * np.array([each[fit.ensemble.grid.locate(x, y)] for each in ends.values()])
    assert expected[1] > 1.5 * expected[0]
    row = risk.losses(fit, scenario, town).sel(zone="All")
    curve = risk.societal(fit, scenario, town).sel(loss=100)
    assert [row[f"expected_loss_{end}"].item() for end in ends] == pytest.approx(
        100 * expected, rel=0.03
    )
    assert [curve[end].item() for end in ends] == pytest.approx(expected, rel=0.05)


def test_only_those_within_a_zone_leave_it_not_all_in_its_cells(toy_fit):
    neighbours = Exposure.at([90, 140], 100, [1, 10])
    zone = Zone.of("half a cell", shapely.box(60, 60, 100, 140))
    rows = risk.losses(toy_fit, YEARLY, neighbours, zones=[zone], evacuate=[zone]).to_dataframe()
    assert rows["exposed_evacuated"].to_dict() == {
        "half a cell": 0,
        "Outside the zones": 10,
        "All": 10,
    }
    emptied = risk.individual(toy_fit, YEARLY, evacuate=[zone, WEST])["individual_risk_evacuated"]
    assert np.argwhere(emptied.values == 0).tolist() == [[1, 1]]


@pytest.mark.parametrize("method", ["censored", "count"])
def test_the_fn_curve_keeps_its_steps(toy_fit, method):
    """Columns fill from the west, so N is 1,000, then 1,100, then 1,110."""
    curve = risk.societal(toy_fit, YEARLY, TOWNS, method, evacuate=[WEST])
    now = curve["frequency"].sel(loss=[1, 700, 1000, 1110])
    assert now.values == pytest.approx(RATE * chance([1, 1, 1, 4]), rel=0.06)
    after = curve["frequency_evacuated"]
    assert after.sel(loss=[1, 100]).values == pytest.approx(RATE * chance([3, 3]), rel=0.06)
    assert after.sel(loss=slice(150, None)).isnull().all()


def test_the_fn_curve_of_a_table_of_loss(toy_fit):
    taken = np.interp(DEPTHS[:, [1, 3, 4]], [1, 4], [0, 1]) @ TOWNS.count
    curve = risk.societal(toy_fit, YEARLY, TOWNS, vulnerability=RAMP)["frequency"].sel(
        loss=[10, 100, 500, 700]
    )
    expected = RATE * (taken[:, None] >= curve["loss"].values).mean(axis=0)
    assert curve.values == pytest.approx(expected, rel=0.04)


def test_the_fn_curve_goes_below_one_if_no_flow_can_take_more(toy_fit):
    half = Vulnerability(((1, 0), (1, 0.5)))
    curve = risk.societal(toy_fit, YEARLY, Exposure.at(100, 100), vulnerability=half)["frequency"]
    assert curve["loss"][-1] == 0.5
    assert curve.values == pytest.approx(RATE * chance(1), rel=0.03)


def test_the_fn_curve_knows_which_towns_one_flow_can_reach_together(fan_fit):
    """A fan 60° wide reaches towns 20° apart together 40 times in 360, and never opposite ones."""
    turn = np.radians([80, 100, 270])
    towns = Exposure.at(1450 + 1200 * np.sin(turn), 1450 + 1200 * np.cos(turn), 10)
    curve = risk.societal(fan_fit, YEARLY.replace(h_crit=0.1), towns)["frequency"] / RATE
    assert curve.sel(loss=[10, 20]).values == pytest.approx([140 / 360, 40 / 360], rel=0.15)
    assert np.isnan(curve.sel(loss=30))


def test_a_school_is_full_for_part_of_the_time_not_part_full(toy_fit):
    school = Exposure.at([100, 100], 100, [200, 10], [0.25, 1])
    curve = risk.societal(toy_fit, YEARLY, school)["frequency"].sel(loss=[10, 200])
    assert curve.values == pytest.approx(RATE * chance(1) * np.array([1, 0.25]), rel=0.03)
    row = risk.losses(toy_fit, YEARLY, school).sel(zone="All")
    assert row["expected_loss"] == pytest.approx(RATE * chance(1) * 60, rel=0.03)


def test_an_earlier_arrival_takes_more(arrival_fit):
    fit, table = arrival_fit, Vulnerability(((30, 1), (90, 0.2)))
    town = Exposure.at(800, 800, 100)
    times, reached = DISTANCE[8, 8] / np.linspace(10, 30, 999), (2400 - DISTANCE[8, 8]) / 1800
    lost = np.interp(times, [30, 90], [1, 0.2])
    scenario = YEARLY.replace(h_crit=60)
    found = risk.losses(fit, scenario, town, vulnerability=table)["expected_loss"].item()
    assert found == pytest.approx(RATE * reached * 100 * lost.mean(), rel=0.1)
    curve = risk.societal(fit, scenario, town, vulnerability=table)["frequency"].sel(loss=[10, 50])
    assert curve.values == pytest.approx(
        RATE * reached * np.array([1, (lost > 0.5).mean()]), rel=0.15
    )


def test_people_on_unknown_ground_are_counted_as_unknown(fit, paper):
    brades, plymouth = (
        next(p for p in fit.ensemble.landmarks.places if p.name == n)
        for n in ("Brades", "Plymouth")
    )
    people = Exposure.at([brades.x, plymouth.x, 0], [brades.y, plymouth.y, 0], [1000, 5, 7])
    north = Zone.of("north", shapely.Point(brades.x, brades.y).buffer(500))
    table = risk.losses(fit, paper, people, zones=[north])
    row = table.to_dataframe().loc["north"]
    assert row[["expected_loss", "individual_risk", "average_risk"]].isna().all()
    assert (row["band"], row["exposed_unknown"]) == ("unknown, not safe", 1000)
    for data in table, risk.societal(fit, paper, people):
        assert data.attrs["limits"].startswith("1,007 of the people are on ground with no answer")


def test_the_example_says_that_it_is_invented(fit, paper):
    example = Exposure.example(fit.ensemble.landmarks.zones, fit.ensemble.grid)
    table = risk.losses(fit, paper, example)
    assert table["exposed"].values == pytest.approx([100, 100, 100, 100, 0, 400])
    assert table.attrs["comment"].startswith("The people are an invented example")


@given(
    st.lists(st.tuples(st.integers(0, 40), st.integers(0, 20)), min_size=1, max_size=6),
    st.booleans(),
)
def test_the_steps_follow_any_table(rows, less_is_worse):
    intensities, losses = np.sort(rows, axis=0).T / np.array([[4], [21]]) + [[0.1], [0.01]]
    losses = losses[::-1] if less_is_worse else losses
    quantity = Quantity("load", "", less_is_worse)
    thresholds, shares = Vulnerability(tuple(zip(intensities, losses, strict=True))).steps(quantity)
    values = np.arange(0.013, 12, 0.1)
    stepped = quantity.is_worse(values[:, None], thresholds) @ shares
    start = ([], []) if less_is_worse else ([0], [0])
    exact = np.interp(values, np.r_[start[0], intensities], np.r_[start[1], losses])
    assert stepped == pytest.approx(exact, abs=0.076 * losses.max())  # Half of the greatest step.
    assert shares.sum() == pytest.approx(losses.max())
