"""However a netCDF file lays out its values, they open as the same ensemble."""

from dataclasses import replace

import numpy as np
import pytest

from emulation import Ensemble, InputError
from emulation.ensemble import units
from emulation.ensemble.readers import netcdf
from tests.support import fans, toy


@pytest.mark.parametrize("axis", ["x", "y"])
@pytest.mark.parametrize(
    "order", [np.arange(30)[::-1], np.roll(np.arange(30), 11)], ids=["falling", "two tiles"]
)
def test_values_stay_at_their_coordinates(axis, order):
    ensemble = fans(20)
    opened = Ensemble.from_dataset(ensemble.to_dataset().isel({axis: order}))
    np.testing.assert_array_equal(opened.output, ensemble.output)


@pytest.mark.parametrize("runs_a_chunk", [1, 7, 64])
def test_every_run_is_read_whatever_the_chunks(tmp_path, monkeypatch, runs_a_chunk):
    monkeypatch.setattr(netcdf, "_SLAB_VALUES", 300)
    ensemble = toy()
    encoding = {"height": {"chunksizes": (runs_a_chunk, 3, 6)}}
    ensemble.to_dataset().to_netcdf(tmp_path / "runs.nc", encoding=encoding)
    np.testing.assert_array_equal(Ensemble.open(tmp_path / "runs.nc").output, ensemble.output)


@pytest.mark.parametrize("gap", [0, np.nan])
def test_a_flow_leaves_by_any_side(gap):
    output = np.zeros((64, 5, 6))
    output[:, 2, 2] = 1
    output[0, 0, 3] = output[1, -1, 3] = output[2, 2, 0] = output[3, 2, -1] = 1
    output[4, 1, 1] = gap
    assert replace(toy(shape=(5, 6)), output=output).runs_leaving == 4


def test_a_hundred_of_a_unit_is_not_taken_for_ten_to_the_zero():
    assert units.converted(np.ones(1), "10⁶ m³", "m3", "volume") == 1e6
    with pytest.raises(InputError, match="cannot be converted"):
        units.converted(np.ones(1), "100 m³", "m3", "volume")
