"""The chance that a flow enters a zone, and how much of it is covered."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.ensembles import cut_down
from benchmarks.process import ROOT
from emulation import Ensemble, Fit, InputError, Scenario, Zone, hazard
from emulation.ensemble.touching import touched
from tests.support import DISTANCE, toy

SECTOR = 60  # Degrees: of the ring that each of `fans` covers.


def arc(degrees):
    """A road round the vent of `fans`."""
    turn = np.radians(np.linspace(0, degrees, 50))
    return Zone.of("road", shapely.LineString(1450 + 1000 * np.c_[np.sin(turn), np.cos(turn)]))


@pytest.mark.parametrize("method", ["censored", "count"])
def test_a_road_is_cut_more_often_than_any_of_its_cells(fan_fit, method):
    """A fan cuts an arc if it starts within half its width of it, and covers a cell 1 time in 6."""
    scenario = Scenario(h_crit=0.1)
    row = hazard.zones(fan_fit, scenario, method, [arc(120)]).to_dataframe().iloc[0]
    # The cells that the road touches lengthen it by about 6°, and so do those of the fan.
    assert row["probability"] == pytest.approx((120 + SECTOR + 6) / 360, rel=0.06)
    assert row["share_reached"] == pytest.approx(SECTOR / (120 + SECTOR + 6), rel=0.1)
    assert row["size_reached"] == pytest.approx(2094 * row["share_reached"], rel=0.01)


def test_the_bounds_of_a_counted_zone_are_clopper_and_pearsons(fan_fit):
    runs, road = fan_fit.ensemble, arc(120)
    cutting = (runs.at(touched(road, runs.grid).cells) > 0.1).any(axis=0).sum()
    expected = stats.binomtest(cutting, len(runs)).proportion_ci(0.9)
    row = hazard.zones(fan_fit, Scenario(h_crit=0.1), "count", [road]).isel(place=0)
    # The runs' weights are not quite equal.
    assert [row["low"].item(), row["high"].item()] == pytest.approx(list(expected), abs=0.01)


def test_how_much_of_a_road_one_flow_covers(fan_fit):
    """A fan covers a length L of a longer arc if it starts within a span of arc + width − 2L."""
    found = hazard.reach(fan_fit, Scenario(h_crit=0.1), arc(160))["probability"]
    shares = np.array([0.1, 0.25])
    assert found.sel(share=shares).values == pytest.approx(
        (160 + SECTOR - 320 * shares) / 360, rel=0.08
    )
    assert np.isnan(found.sel(share=[0.5, 1])).all()


def test_a_zone_of_one_cell_is_that_site(fit, paper):
    grid = fit.ensemble.grid
    row, column = grid.locate(585000, 1848000)
    x, y = grid.x[column], grid.y[row]
    zone = Zone.of("cell", shapely.Point(x, y).buffer(20))
    ours, theirs = (
        hazard.hazard_curve(fit, paper, site, heights=[0.1, 1]) for site in (zone, (x, y))
    )
    for name in "low", "probability", "high":
        assert ours[name].values == pytest.approx(theirs[name].values, rel=0.03)


@settings(max_examples=15)
@given(st.integers(581000, 591000), st.integers(1844000, 1853000), st.integers(100, 2500))
def test_never_below_the_worst_cell_at_any_threshold_or_bound(fit, paper, x, y, radius):
    zone = Zone.of("z", shapely.Point(x, y).buffer(radius))
    curve = hazard.hazard_curve(fit, paper, zone).isel(model=0)
    cells = touched(zone, fit.ensemble.grid).cells
    for height in curve["height"].values[::9]:
        maps = hazard.confidence(fit, paper.replace(h_crit=height))
        for name in "low", "probability", "high":
            worst = np.fmax.reduce(maps[name].values.flat[cells])
            assert not curve[name].sel(height=height) < worst * (1 - 1e-4) - 1e-9
            assert np.isnan(curve[name].sel(height=height)) == np.isnan(worst)
    assert not (np.diff(curve["probability"]) > 1e-7).any()


@pytest.mark.parametrize("h_crit", [0.1, 1])
def test_the_bundled_zones_agree_with_the_hazard_runs(fit, paper, h_crit):
    runs = cut_down(Ensemble.open(ROOT / "benchmarks/hazard_runs.nc"), 512, 6)
    weights = runs.design.values["volume"] ** -0.64
    capped = paper.replace(h_crit=h_crit, volume={**dict(paper.volume), "maximum": 1e9})
    found = hazard.zones(fit, capped)["probability"]
    ratios = []
    for zone, chance in zip(fit.ensemble.landmarks.zones, found.values, strict=True):
        worst = np.nanmax(runs.at(touched(zone, runs.grid).cells), axis=0)
        passing = weights / weights.sum() * (worst > np.float32(h_crit))
        assert abs(chance - passing.sum()) < 3 * np.linalg.norm(passing)  # Their standard error.
        ratios.append(chance / passing.sum())
    assert np.exp(np.log(ratios).mean()) == pytest.approx(1, abs=0.15)


def test_unknown_ground_is_said_and_is_never_a_low_chance(fit, paper):
    boxes = {
        "north": (584500, 1856000, 586000, 1858000),
        "half off": (579000, 1847000, 584000, 1848000),
        "off": (500000, 1847000, 501000, 1848000),
        "dome": (587000, 1847000, 588500, 1848500),
    }
    zones = [Zone.of(name, shapely.box(*box)) for name, box in boxes.items()]
    rows = hazard.zones(fit, paper, zones=zones).to_dataframe()
    assert rows["status"].tolist() == [
        "no run reached here",
        "fitted",
        "outside the simulated area",
        "fitted",
    ]
    assert (
        rows.loc[["north", "off"], ["probability", "high", "share_reached"]].isna().all(axis=None)
    )
    assert (
        rows.loc["north", "caveat"]
        == "All of it was reached by no run, so it is unknown, not safe."
    )
    west = fit.ensemble.grid.bounds[0]
    assert rows.loc["half off", "share_off_grid"] == pytest.approx((west - 579000) / 5000)
    assert "is outside the simulated area" in rows.loc["half off", "caveat"]
    assert rows.loc["dome", "caveat"].endswith("has no data, so its figures are lower bounds.")
    assert "has no data" in hazard.hazard_curve(fit, paper, zones[3]).attrs["note"]


def test_a_zone_has_every_chart_that_a_place_has(fit, paper):
    zone = fit.ensemble.landmarks.zones[0]
    chance = hazard.zones(fit, paper)["probability"].sel(place=zone.name).item()
    assert hazard.disaggregation(fit, paper, zone)["contribution"].sum() == pytest.approx(
        chance, rel=1e-4
    )
    years = hazard.over_time(fit, paper, zone, years=[2])["probability"].item()
    assert years == pytest.approx(1 - np.exp(-22 * chance), rel=1e-4)
    ours, theirs = (hazard.threshold_volume(fit, paper, site) for site in (zone, "Plymouth"))
    assert (ours["run_height"] >= theirs["run_height"]).all()
    assert ours["volume"].sel(chance=0.5).min() < theirs["volume"].sel(chance=0.5).min()
    assert "not official zones" in ours.attrs["note"]


def test_the_first_arrival_in_a_zone_is_at_its_nearest_cell(arrival_fit):
    zone = Zone.of("far", shapely.box(760, 760, 1500, 1500))
    nearest = DISTANCE[8, 8]
    expected = (2400 - nearest) / 1800 * (30 - nearest / 60) / 20
    found = hazard.zones(arrival_fit, Scenario(h_crit=60), zones=[zone])["probability"].item()
    assert found == pytest.approx(expected, rel=0.1)


def test_a_run_with_no_data_in_a_zone_is_not_dry_there():
    whole = toy()
    output = whole.output.copy()
    output[::2, :, 3:] = np.nan
    patchy = Fit.train(replace(whole, output=output).confirming("nodata"))
    zone = [Zone.of("east", shapely.box(260, 0, 540, 200))]
    found = hazard.zones(patchy, Scenario(h_crit=1), zones=zone)
    assert found["probability"].item() == pytest.approx((8 - 5.6 - 1) / 4, abs=0.03)
    assert found["caveat"].item().startswith("All of it has no data in some runs")


def test_zones_need_names_of_their_own(toy_fit):
    with pytest.raises(InputError, match="has no zones"):
        hazard.zones(toy_fit)
    with pytest.raises(InputError, match="Two of the zones have one name"):
        hazard.zones(toy_fit, zones=[arc(10), arc(20)])
