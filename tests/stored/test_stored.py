"""Files as each released format version wrote them. They must open, whole, for ever."""

from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from emulation import Ensemble, Fit, Scenario, hazard
from emulation.grid.methods import EMULATORS

V1 = Path(__file__).with_name("v1")


@pytest.mark.parametrize("name", ["ensemble.nc", "fit.nc"])
def test_version_1_ensemble(name):
    ensemble = Ensemble.open(V1 / name)
    assert ensemble.height.shape == (32, 4, 3)
    assert np.nansum(ensemble.height) == pytest.approx(904.84)
    assert ensemble.grid.crs.to_epsg() == 32620
    assert ensemble.design.inputs["volume"].high == pytest.approx(1e9)
    assert (len(ensemble.landmarks.places), len(ensemble.landmarks.land)) == (7, 1)
    assert Scenario.default(ensemble).volume.shape == 0.64
    assert "Demonstration" in ensemble.about["comment"]


@pytest.mark.parametrize("method", EMULATORS)
def test_version_1_fit_gives_the_same_answers(method):
    fit, expected = Fit.open(V1 / "fit.nc"), xr.load_dataset(V1 / "expected.nc").sel(model=method)
    predicted = fit.predict({"volume": 3e7, "basal_friction": 9, "direction": 250}, method)
    np.testing.assert_allclose(predicted["upper"][0], expected["upper"], rtol=1e-3, atol=1e-3)
    found = hazard.probability(fit, Scenario.open(V1 / "scenario.toml"), method)
    np.testing.assert_allclose(found["probability"], expected["probability"], rtol=0.02, atol=1e-4)


def test_version_1_scenario():
    scenario = Scenario.open(V1 / "scenario.toml")
    assert (scenario.h_crit, scenario.volume.maximum, scenario.direction.end) == (0.5, 5e8, 20)
    assert (scenario.friction.floor, scenario.expected_flows) == (5, 1)
