import runpy

import numpy as np
import pytest
import xarray as xr

from emulation import Ensemble, InputError, Scenario, bundled
from emulation.ensemble.inputs import Design
from emulation.hazard.quadrature import Quadrature
from tests.support import toy


def test_the_bundled_file_carries_its_folders_landmarks_and_presets(montserrat):
    expected = runpy.run_path(bundled.DATA / "attach.py")["attributes"]()
    with xr.open_dataset(bundled.ENSEMBLE) as data:
        for key in "coastline", "places", "scenarios":
            assert data.attrs[key] == expected[key]
    presets = Scenario.presets(montserrat).values()
    assert [Quadrature.of(montserrat, each).share_outside < 0.01 for each in presets] == [True] * 6
    assert (montserrat.wet_runs >= 3).sum() == 18_803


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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop_vars("height"), "no variable height"),
        (lambda d: d.drop_vars("volume"), "no volume input"),
        (lambda d: d.assign(height=d["height"] - 9999), "stands for no data"),
        (lambda d: d.assign(volume=d["volume"].where(d["run"] != 3)), "entry 4 is nan"),
        (lambda d: d.assign(volume=d["volume"].copy(data=d["volume"] * 10)), "outside its range"),
        (
            lambda d: d.assign(direction=d["direction"].assign_attrs(units="rad")),
            "expected 'degree'",
        ),
        (lambda d: d.assign_coords(x=d["x"].to_numpy() ** 2), "evenly spaced"),
        (lambda d: d.isel(run=np.zeros(5001, int)), "limit of 5,000"),
    ],
)
def test_bad_ensembles_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Ensemble.from_dataset(change(toy().to_dataset()))
