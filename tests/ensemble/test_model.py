import runpy

import numpy as np
import pytest
import xarray as xr

from emulation import Ensemble, InputError, Scenario, bundled
from emulation.ensemble.design import Design
from emulation.ensemble.readers.netcdf import read_design
from tests.support import share_outside, toy


@pytest.mark.parametrize(("name", "wet"), [("montserrat", 13_188), ("colima", 15_809)])
def test_a_bundled_file_carries_its_folders_landmarks_and_presets(name, wet):
    expected = runpy.run_path(bundled.DATA / "attach.py")["attributes"](name)
    with xr.open_dataset(bundled.ensemble(name)) as data:
        for key in {"coastline", "places", "scenarios"} & set(expected):
            assert data.attrs[key] == expected[key]
    ensemble = Ensemble.open(name)
    assert all(share_outside(ensemble, each) < 0.01 for each in Scenario.presets(ensemble).values())
    assert (ensemble.wet_runs >= 3).sum() == wet


def test_axis_order_and_direction_do_not_matter(small):
    data = (
        small.to_dataset()
        .isel(y=slice(None, None, -1), x=slice(None, None, -1))
        .transpose("x", "run", "y")
    )
    assert Ensemble.from_dataset(data).digest == small.digest


def test_an_undeclared_range_is_the_sampled_one_widened_by_a_spacing():
    volume = Design({"volume": 10.0 ** np.arange(4, 9)}, {}, {}).inputs["volume"]
    assert (volume.low, volume.high) == pytest.approx((1e3, 1e9))


def test_an_input_takes_its_scale_and_period_from_the_runs_unless_they_are_declared():
    even = (np.arange(40) * 17 % 40 + 0.5) / 40
    values = {
        "mass": 10 ** (3 * even),
        "rain": 60 * even[::-1] ** 1.1,
        "wind": 360 * np.roll(even, 7),
    }
    design = Design(values, units={"wind": "degree"})
    assert [design.input(name).scale for name in values] == ["log", "linear", "linear"]
    assert design.input("rain").low > 0
    assert design.input("wind").wraps and not Design(values).input("wind").period
    declared = Design(values, scales={"mass": "linear"}, units={"rain": "mm"}, periods={"rain": 60})
    again = read_design(xr.Dataset(declared.variables()))
    assert [again.input(name) for name in values] == [declared.input(name) for name in values]
    assert (
        again.input("mass").scale == "linear" and again.input("rain").describe() == "0 mm to 60 mm"
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop_vars("height"), "no variable over"),
        (lambda d: d[["height"]], "0 inputs"),
        (
            lambda d: d.rename(height="a").assign(b=d["height"]),
            "one quantity, but this has a and b",
        ),
        (lambda d: d.rename(volume="chance"), "'chance' means something else"),
        (lambda d: d.assign(volume=d["volume"].assign_attrs(period=-1)), "period of volume"),
        (lambda d: d.assign(height=d["height"] - 9999), "stands for no data"),
        (lambda d: d.assign(volume=d["volume"].where(d["run"] != 3)), "entry 4 is nan"),
        (lambda d: d.assign(volume=d["volume"].copy(data=d["volume"] * 10)), "outside its range"),
        (
            lambda d: d.assign(direction=d["direction"].assign_attrs(units="gon")),
            "cannot be converted to 'degree'",
        ),
        (lambda d: d.assign_coords(x=d["x"].to_numpy() ** 2), "evenly spaced"),
        (lambda d: d.isel(run=np.zeros(5001, int)), "limit of 5,000"),
    ],
)
def test_bad_ensembles_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Ensemble.from_dataset(change(toy().to_dataset()))
