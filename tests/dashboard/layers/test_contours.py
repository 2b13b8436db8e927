"""Contours are whole."""

import json

import numpy as np
import pyproj
import pytest
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from dashboard import plot
from dashboard.export.vector import geojson
from dashboard.layers.frame import Frame
from dashboard.layers.scales import PROBABILITY, RATIO
from dashboard.layers.sheet import Sheet
from emulation import hazard
from emulation.ensemble.geometry import Grid

GRID = Grid(100.0 * np.arange(9), 100.0 * np.arange(7))


def frame_of(values, scale=PROBABILITY["log"], grid=GRID):
    return Frame("probability", "", grid, values, np.isnan(values).astype(int), scale)


@given(st.integers(0, 999), st.sampled_from([PROBABILITY["log"], PROBABILITY["linear"]]))
def test_they_close_round_just_the_cells_above_their_level(seed, scale):
    values = np.random.default_rng(seed).choice([np.nan, 0, 0.6, 1], GRID.shape)
    lines = frame_of(values, scale).contours()[0.01]
    assert all((line[0] == line[-1]).all() for line in lines)
    inside = sum(
        shapely.contains_xy(shapely.Polygon(each), *np.meshgrid(GRID.x, GRID.y)) for each in lines
    )
    np.testing.assert_array_equal(inside % 2, values > 0.01)


def test_grey_cells_are_no_change():
    ratio = np.where(np.eye(*GRID.shape), np.nan, 1.0)
    assert not any(frame_of(ratio, RATIO).contours().values())


def test_they_are_cut_at_180_degrees():
    east, north = pyproj.Transformer.from_crs(4326, 32760).transform(-16.8, 180)
    grid = Grid(east - 420 + GRID.x, north + GRID.y, pyproj.CRS(32760))
    values = np.pad(np.ones((3, 7)), [(2, 2), (1, 1)])
    found = json.loads(geojson(Sheet("", [frame_of(values, grid=grid)]), {"period": ""}))
    lines = [np.array(line) for line in found["features"][0]["geometry"]["coordinates"]]
    assert {np.sign(line[:, 0].mean()) for line in lines} == {-1, 1}
    assert all(np.ptp(line[:, 0]) < 0.01 and np.abs(line[:, 0]).max() == 180 for line in lines)
    whole = shapely.LineString(frame_of(values).contours()[1e-3][0]).length
    metres = sum(pyproj.Geod(ellps="WGS84").line_length(*line.T) for line in lines)
    assert metres == pytest.approx(whole, rel=0.01)


def test_each_map_of_a_change_has_its_own_period(fit, paper):
    now, pinned = (paper.replace(time={"years": years}) for years in (50, 1))
    features = json.loads(plot(fit, "change", now, pinned=pinned).render("geojson"))["features"]
    assert {each["properties"]["map"]: each["properties"]["period"] for each in features} == {
        "pinned": "within 1 year",
        "probability": "within 50 years",
        "ratio": "within 50 years, against within 1 year",
    }


def test_contours_lie_on_their_level(fit):
    data = hazard.probability(fit)
    x, y = np.vstack(plot(fit).layers.frames[0].contours()[0.01]).T
    along = np.log10(data["probability"]).interp(x=xr.DataArray(x), y=xr.DataArray(y))
    assert float(along.median()) == pytest.approx(-2, abs=0.02)
