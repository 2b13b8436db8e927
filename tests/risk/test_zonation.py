import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from emulation import InputError, hazard, risk
from emulation.ensemble.geometry import Grid
from emulation.risk import Classes
from emulation.risk.zoning import Zonation

GRID = Grid(584045 + 90.0 * np.arange(8), 1847030 + 60.0 * np.arange(7))
CLASSES = Classes((0.5, 1.5, 2.5))


@given(arrays(np.int8, GRID.shape, elements=st.integers(-3, 3)), st.booleans())
def test_the_areas_tile_the_grid_and_no_ground_becomes_safer(cells, smooth):
    status = np.maximum(-cells, 0)
    areas = Zonation(CLASSES, GRID, np.where(status, np.nan, cells), status, str).areas(smooth)
    shapes = [area.shape for area in areas]
    assert shapely.is_valid(shapes).all()
    whole = shapely.box(*GRID.bounds).area
    assert (sum(shapely.area(shapes)), shapely.union_all(shapes).area) == pytest.approx(
        (whole, whole)
    )
    x, y = np.meshgrid(GRID.x, GRID.y)
    boxes = shapely.box(x - 45, y - 30, x + 45, y + 30)
    for area in areas:
        under = cells[shapely.area(boxes & area.shape) > 1e-6]
        if area.rank is None:
            assert (under == -area.status).all()
        else:
            assert (under >= 0).all() and (
                under <= area.rank if smooth else under == area.rank
            ).all()


def test_smoothing_takes_the_steps_out_of_a_diagonal():
    grid = Grid(np.arange(30.0), np.arange(30.0))
    values = np.tri(30) * 3
    lengths = [
        Zonation(CLASSES, grid, values, 0 * values, str).areas(smooth)[0].shape.length - 60
        for smooth in (False, True)
    ]
    assert lengths[0] == 60 and lengths[1] < 30 * 2**0.5 + 5


def test_a_value_on_a_break_is_in_the_worse_class_and_never_is_the_mildest():
    classes = Classes((60, 0.1))
    assert classes.ranks(np.array([0, 0.1, 59, 60], np.float32)).tolist() == [0, 1, 1, 2]
    assert classes.ranks(np.array([0, 0.1, 59, 60, 61]), less_is_worse=True).tolist() == [
        0,
        2,
        1,
        1,
        0,
    ]
    grid, times = Grid(np.arange(2.0), np.arange(2.0)), np.array([[0.05, 30], [90, 0]])
    areas = Zonation(classes, grid, times, 0 * times, "{:g} s".format, True).areas()
    found = [(area.label, area.lower, area.upper, area.shape.area) for area in areas]
    assert found == [
        ("under 0.1 s", 0, 0.1, 1),
        ("0.1 s to 60 s", 0.1, 60, 1),
        ("over 60 s", 60, None, 2),
    ]


def test_no_class_is_given_a_ceiling_that_no_run_could_support():
    assert Classes((1e-6, 1e-4)).labels() == [
        "too small to estimate",
        "1 in 1,000,000 to 1 in 10,000",
        "over 1 in 10,000",
    ]


def test_a_zonation_of_a_map_on_land(fit):
    classes, ensemble = Classes((0.001, 0.01), ("Low", "Medium", "High")), fit.ensemble
    areas = risk.zonation(ensemble, hazard.confidence(fit), classes, land_only=True)
    found = [(area.name, area.lower, area.upper) for area in areas[:4]]
    assert found == [
        ("High", 0.01, 1),
        ("Medium", 0.001, 0.01),
        ("Low", 0, 0.001),
        ("unknown, not safe: no run reached here", None, None),
    ]
    land = ensemble.landmarks.dry_land & shapely.box(*ensemble.grid.bounds)
    assert sum(area.shape.area for area in areas) == pytest.approx(land.area)
    central = risk.zonation(ensemble, hazard.probability(fit), classes, land_only=True)
    assert areas[0].shape.equals(central[0].shape)


def test_ground_where_no_run_was_counted_is_unknown(fit, paper):
    data = hazard.probability(fit, paper.replace(h_crit=20), "count")
    areas = risk.zonation(fit.ensemble, data, Classes((0.01,)))
    unknown = next(area for area in areas if area.name.endswith("not fitted"))
    assert unknown.shape.area == pytest.approx((data["probability"] == 0).sum() * 540**2)


@pytest.mark.parametrize(
    ("breaks", "names", "message"),
    [
        ((), (), "give 1 to 11 numbers"),
        ((0, 0.1), (), "and not zero"),
        ((0.1, 0.1), (), "two of them are the same"),
        ((1, 10), (), "Write 1% as 0.01"),
        ((1e-8,), (), "at least 0.000001"),
        ((0.1,), ("a",), "make 2 classes, but there are 1 names"),
    ],
)
def test_wrong_classes_say_why(breaks, names, message):
    with pytest.raises(InputError, match=message):
        Classes(breaks, names).of_chances()
