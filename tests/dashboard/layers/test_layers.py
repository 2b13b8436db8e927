"""What is drawn never looks safer than the numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard import plot
from dashboard.layers.bands import bands
from dashboard.layers.frame import Frame
from dashboard.layers.palette import PALETTE, STEPS, indices
from dashboard.layers.scales import PROBABILITY, RATIO, output_scale
from dashboard.plots import maps
from emulation.ensemble.geometry import Grid
from emulation.ensemble.quantity import Quantity

ARRIVAL = output_scale(Quantity.named("arrival time", "s"), 1, 1000)


def frame_of(values, scale):
    grid = Grid(*(10.0 * np.arange(size) for size in values.shape[::-1]))
    return Frame("", "", grid, values.astype(np.float32), np.isnan(values).astype(np.int8), scale)


@given(st.integers(0, 999), st.floats(10, 200), st.sampled_from([PROBABILITY["log"], ARRIVAL]))
def test_a_reduced_map_keeps_each_cells_hazard_and_spreads_it_no_further_than_a_pixel(
    seed, pixel, scale
):
    rng = np.random.default_rng(seed)
    values = rng.choice([np.nan, 0], rng.integers(40, 90, 2))
    row, column = rng.integers(0, 40, 2)
    values[row, column] = 0.5
    fine = frame_of(values, scale)
    coarse = fine.reduced(pixel)
    assert min(coarse.grid.step) > pixel * 0.999
    assert coarse.grid.bounds == pytest.approx(fine.grid.bounds)
    assert coarse.values[coarse.grid.locate(fine.grid.x[column], fine.grid.y[row])] == 0.5
    assert (coarse.values > 0).sum() <= 4
    np.testing.assert_array_equal(np.isnan(coarse.values), coarse.status > 0)


def test_the_earliest_arrival_is_the_worst():
    assert frame_of(np.tile([0, 90, 30, np.nan], (4, 2)), ARRIVAL).reduced(40).values[0, 0] == 30


def test_a_valley_one_cell_wide_is_in_every_level_of_detail():
    levels = maps.pyramid(frame_of(np.eye(900), PROBABILITY["log"]))
    assert [len(level.values) for level in levels] == [900, 450, 225, 112]
    assert all((np.diag(level.values) == 1).all() for level in levels)


def test_a_crop_covers_its_bounds_and_is_never_empty():
    whole = frame_of(np.ones((50, 60)), RATIO)
    assert whole.cropped((104, 96, 203, 207)).grid.bounds == (95, 85, 215, 215)
    assert whole.cropped((-90, 9e3, -80, 1e4)).values.shape == (2, 2)


def steps_apart(scale, *values):
    found = indices(np.array([values]), np.zeros((1, 2), int), scale)
    return int(found[0, 1]) - int(found[0, 0])


def test_the_scales_show_one_in_a_million_and_a_change_of_under_twofold():
    assert len(PALETTE) == 256
    assert steps_apart(PROBABILITY["million"], 1e-6, 1e-5) == pytest.approx(STEPS / 6, abs=1)
    assert steps_apart(RATIO, 1, 1.8) == -steps_apart(RATIO, 1, 1 / 1.8) > STEPS / 5
    assert RATIO.say(1.83) == "×1.8"


@pytest.mark.parametrize(
    ("scale", "value", "label"),
    [(PROBABILITY["log"], 0.01, "1% to 10%"), (ARRIVAL, 10, "under 10 s"), (ARRIVAL, 0, "never")],
)
def test_a_value_on_a_level_is_in_the_worse_band(scale, value, label):
    (band,) = bands(frame_of(np.full((2, 2), value), scale))
    assert band.area.label == label


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({}, "Demonstration ensemble"),
        ({"volume": {"kind": "pareto", "minimum": 1e8, "shape": 1}}, "The hazard may be higher: 1"),
    ],
)
def test_the_caveat_that_matters_most_comes_first(fit, paper, changes, start):
    caveat = plot(fit, scenario=paper.replace(**changes)).layers.caption.caveat
    assert caveat.startswith(start) and caveat.endswith("not an official hazard assessment.")
