"""The inputs that best fit a deposit."""

import json
from itertools import islice

import numpy as np
import pandas as pd
import pytest
import shapely

from benchmarks.inference import footprint, hindcasts
from dashboard.export.vector import zones_file
from emulation import InputError, Scenario, Zone, hazard, read_deposit
from emulation.hazard.deposits import OVERLAY
from tests.support import arrivals


def test_unseen_runs_are_found_again_from_their_footprints(fit, held_out):
    found = pd.DataFrame(islice(hindcasts(fit, held_out), 10))
    assert ((found["bearing"] < 15) & (found["jaccard"] > 0.8)).mean() >= 0.8


def fan(grid, bearing, half=30):
    """The cells within some degrees of a bearing, from the middle."""
    x, y = np.meshgrid(grid.x - 1450, grid.y - 1450)
    return np.abs((np.degrees(np.arctan2(x, y)) - bearing + 180) % 360 - 180) < half


def test_the_ranges_hold_all_that_fits_and_run_through_north(fan_fit):
    """A fan turned by t overlaps by (60 − t) / (60 + t), whatever its volume."""
    ensemble = fan_fit.ensemble
    found = hazard.hindcast(fan_fit, footprint(ensemble.grid, fan(ensemble.grid, 0)))
    ends = found[["low", "high"]].to_dataframe()
    assert found.attrs["jaccard"] > 0.95
    assert ends.loc["direction"].tolist() == pytest.approx([358, 2], abs=1.2)
    assert ends.loc["volume"].tolist() == pytest.approx([1e5, 1e7], rel=0.1)
    scenario = hazard.fitting_flows(ensemble, found, Scenario.default(ensemble))
    chances = hazard.probability(fan_fit, scenario)["probability"].to_numpy()
    assert chances[fan(ensemble.grid, 0, 20)].mean() > 0.99
    assert chances[fan(ensemble.grid, 180, 120)].mean() < 0.01


def test_the_overlay_has_what_is_hit_missed_and_over_predicted(fan_fit):
    grid, runs = fan_fit.ensemble.grid, fan_fit.ensemble
    deposit, flow = fan(grid, 90), fan(grid, 120)
    found = hazard.hindcast(
        fan_fit, footprint(grid, deposit), known={"bearing": 120, "volume": 1e6}
    )
    expected = np.select(
        [deposit & flow, deposit, flow], ["hit", "missed", "over-predicted"], "neither"
    )
    assert (np.array(OVERLAY)[found["overlay"].astype(int)] == expected).mean() > 0.98
    assert found.attrs["jaccard"] == pytest.approx(
        (deposit & flow).sum() / (deposit | flow).sum(), abs=0.02
    )
    assert found.attrs["area_missed"] == pytest.approx(1e4 * (deposit & ~flow).sum(), rel=0.1)
    assert found["best"].values.tolist() == pytest.approx([1e6, 120])
    assert "is a finding about the simulator" in found.attrs["finding"]
    wet = runs.output > 0.1
    each = (wet & deposit).sum(axis=(1, 2)) / (wet | deposit).sum(axis=(1, 2))
    np.testing.assert_allclose(found["run_jaccard"], np.sort(each)[:-6:-1])
    np.testing.assert_allclose(each[found["run"]], found["run_jaccard"])


def test_a_known_range_may_run_through_north(fan_fit):
    deposit = footprint(fan_fit.ensemble.grid, fan(fan_fit.ensemble.grid, 20))
    found = hazard.hindcast(fan_fit, deposit, known={"direction": (340, 10)})
    assert found["best"].sel(input="direction") == pytest.approx(10, abs=0.5)


def test_ground_that_no_run_reached_counts_as_missed(fit):
    north = Zone.of("North", shapely.box(584000, 1855000, 587000, 1858000))
    found = hazard.hindcast(fit, north)
    assert found.attrs["jaccard"] == 0
    assert found["overlay"].sel(x=585500, y=1856500, method="nearest") == OVERLAY.index("missed")
    assert "No run reached 100% of it." in found.attrs["limits"]


def test_an_outline_that_stops_at_the_coast_says_nothing_of_the_sea(fit, small):
    land = shapely.contains_xy(small.landmarks.dry_land, *np.meshgrid(small.grid.x, small.grid.y))
    wet = small.output > 0.1
    run = np.argmin(np.abs((wet & ~land).sum(axis=(1, 2)) - 60))
    found = hazard.hindcast(fit, footprint(small.grid, wet[run] & land))
    assert found.attrs["jaccard"] > 0.9 and found["run_jaccard"][0] == 1
    assert (found["overlay"] == OVERLAY.index("at sea, not compared")).sum() > 20


def test_an_arrival_time_is_matched_by_where_the_flow_got_to(arrival_fit):
    unseen = arrivals(8, seed=1)
    found = hazard.hindcast(arrival_fit, footprint(unseen.grid, unseen.output[0] > 0))
    assert found["best"].sel(input="supply") == pytest.approx(
        unseen.design.values["supply"][0], rel=0.05
    )


BOX = shapely.box(585000, 1847000, 587000, 1849000)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        (BOX, {"known": {"volume": 1e12}}, "the runs cover only"),
        (BOX, {"known": {"volume": (2e6, 1e6)}}, "its range must rise"),
        (BOX, {"known": {"bearing": np.nan}}, "must be a number"),
        (BOX, {"known": {"wind": 1}}, "do not vary wind"),
        (BOX, {"known": {"bearing": 1, "direction": 2}}, "given twice"),
        (BOX, {"h_crit": 0.001}, "made dry"),
        (BOX, {"method": "count"}, "count"),
        (BOX.exterior, {}, "must be an area"),
        (shapely.box(585000, 1847000, 585010, 1847010), {}, "does not half cover any cell"),
    ],
)
def test_a_fault_is_named(fit, shape, options, cause):
    with pytest.raises(InputError, match=cause):
        hazard.hindcast(fit, Zone.of("Deposit", shape), **options)


def test_an_outline_may_be_several_polygons_or_a_closed_line(small, tmp_path):
    halves = [BOX & shapely.box(0, 0, 586000, 2e6), BOX & shapely.box(586000, 0, 1e6, 2e6)]
    for shapes in [*halves, shapely.Point(584000, 1850000)], [shapely.LineString(BOX.exterior)]:
        zones = [Zone.of(str(i), shape) for i, shape in enumerate(shapes)]
        (tmp_path / "1997.geojson").write_bytes(zones_file(zones, small.grid))
        deposit = read_deposit(tmp_path / "1997.geojson", small.grid)
        assert (deposit.name, deposit.size) == ("1997", pytest.approx(BOX.area, rel=1e-3))
    open_line = Zone.of("line", shapely.LineString(BOX.exterior.coords[:3]))
    (tmp_path / "1997.geojson").write_bytes(zones_file([open_line], small.grid))
    with pytest.raises(InputError, match="no line that closes"):
        read_deposit(tmp_path / "1997.geojson", small.grid)


def test_a_damaged_part_of_an_outline_is_not_dropped(small, tmp_path):
    content = json.loads(zones_file([Zone.of(name, BOX) for name in "ab"], small.grid))
    content["features"][1]["geometry"] = None
    (tmp_path / "d.geojson").write_text(json.dumps(content))
    with pytest.raises(InputError, match="shape 2 is empty or damaged"):
        read_deposit(tmp_path / "d.geojson", small.grid)
