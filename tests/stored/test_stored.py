"""Files as each released format version wrote them. They must open, whole, for ever."""

import shutil
from dataclasses import replace
from pathlib import Path

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr

from benchmarks.reference import l1_error
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.inputs import Input
from emulation.ensemble.quantity import Quantity
from emulation.grid.methods import EMULATORS
from emulation.grid.tasks import Compute
from emulation.grid.version1 import StoredKernels
from tests.support import expected_flows

V1, V2 = (Path(__file__).with_name(name) for name in ("v1", "v2"))


@pytest.mark.parametrize("name", ["ensemble.nc", "fit.nc"])
def test_version_1_ensemble(name):
    ensemble = Ensemble.open(V1 / name)
    assert ensemble.output.shape == (32, 4, 3)
    assert np.nansum(ensemble.output) == pytest.approx(904.84)
    assert ensemble.grid.crs.to_epsg() == 32620
    assert ensemble.design.inputs["volume"].high == pytest.approx(1e9)
    assert (len(ensemble.landmarks.places), len(ensemble.landmarks.land)) == (7, 1)
    assert Scenario.default(ensemble).volume.shape == 0.64
    assert "Demonstration" in ensemble.about["comment"]


@pytest.mark.parametrize("method", EMULATORS)
def test_a_version_1_fit_keeps_its_model(method):
    fit, expected = Fit.open(V1 / "fit.nc"), xr.load_dataset(V1 / "expected.nc").sel(model=method)
    predicted = fit.predict({"volume": 3e7, "basal_friction": 9, "direction": 250}, method)
    found = hazard.probability(fit, Scenario.open(V1 / "scenario.toml"), method)["probability"]
    np.testing.assert_array_equal(found.isnull(), expected["probability"].isnull())
    # Where zeros are data nothing is approximated. Elsewhere the sd is, most of all with few runs.
    exact = method in ("with-zeros", "log")
    assert l1_error(predicted["upper"][0], expected["upper"].values) < (1e-4 if exact else 0.15)
    assert l1_error(found, expected["probability"].values) < (0.02 if exact else 0.12)


def test_a_version_1_fit_is_left_untouched_and_saves_as_version_2(tmp_path, monkeypatch):
    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path / "cache"))
    path = shutil.copy(V1 / "fit.nc", tmp_path)
    fit = Fit.open(path)
    assert Path(path).read_bytes() == (V1 / "fit.nc").read_bytes()
    assert list(fit.emulators) == list(EMULATORS)
    fit.save(tmp_path / "new.nc")
    assert xr.load_dataset(tmp_path / "new.nc").attrs["ghaut_format_version"] == 2
    xr.testing.assert_identical(
        hazard.probability(Fit.open(tmp_path / "new.nc")), hazard.probability(fit)
    )
    with netCDF4.Dataset(path, "a") as data:
        data["log"]["ranges"][0, 0] = 9
    with pytest.raises(InputError, match="checksum"):
        Fit.open(path)


def test_the_many_kernels_of_a_large_version_1_fit_are_merged(monkeypatch):
    whole = Fit.open(V1 / "fit.nc").emulator()
    rng = np.random.default_rng(0)
    with xr.open_dataset(V1 / "fit.nc", group="censored") as data:
        stored = StoredKernels.from_dataset(whole.method, data)
    varied = stored.log_parameters + rng.normal(0, 0.01, stored.log_parameters.shape)
    monkeypatch.setattr("emulation.grid.version1.MOST_CLASSES", 1)
    many = replace(stored, log_parameters=varied, checksum="varied")
    merged = many.migrate(whole.ensemble, whole.method, Compute())
    assert len(merged.kernels) == 2
    np.testing.assert_allclose(merged.to_grid(merged.sd), whole.to_grid(whole.sd), rtol=0.03)


@pytest.mark.parametrize(
    ("name", "title", "variable"),
    [
        ("confidence.tif", "deeper than 0.5 m, within 2 years, with bounds", "high"),
        ("height.tif", "exceeded with probability 5%", "height"),
        ("flow.nc", "One flow of 2×10⁷ m³ toward 270°", "median"),
        ("change.nc", "the change", "probability"),
    ],
)
def test_a_version_1_export_makes_its_map_again(ghaut, name, title, variable):
    ghaut("map", V1 / "fit.nc", "--scenario", V1 / name, "-o", "again.nc")
    again = xr.load_dataset("again.nc")
    if name.endswith(".nc"):
        old = xr.load_dataset(V1 / name)[variable].values
    else:
        with rasterio.open(V1 / name) as raster:
            old = raster.read(raster.descriptions.index(variable) + 1)[::-1]
    assert title in again.attrs["title"]
    if variable == "high":  # It was the emulator's bound at the worse end of a range of shapes.
        scenario = Scenario.from_toml(again.attrs["scenario"])
        worst = scenario.replace(
            volume=dict(scenario.volume) | {"shape": scenario.volume.shape.p05}
        )
        again = hazard.confidence(Fit.open(V1 / "fit.nc"), worst)
    # Bounds and tail depths rest on the sd, which is approximated: roughly, with these 32 runs.
    assert l1_error(again[variable], old) < (0.12 if name.endswith(".nc") else 0.2)


def test_version_1_scenario():
    scenario = Scenario.open(V1 / "scenario.toml")
    assert (scenario.h_crit, scenario.volume.maximum, scenario.direction.end) == (0.5, 5e8, 20)
    assert (scenario.friction.floor, expected_flows(scenario)) == (5, 1)


def test_what_a_version_1_import_said_in_words_reaches_the_map():
    data = xr.load_dataset(V1 / "ensemble.nc")
    data.attrs["history"] = (
        "Skipped run 3 (no result file), run b7 (runs/b7.asc: it is empty). If those were the "
        "largest flows, maps will understate the hazard. Read ESRI ASCII files. Heights under "
        "0.02 m became zero."
    )
    attrs = hazard.probability(Fit(Ensemble.from_dataset(data))).attrs
    assert "2 of 34 runs gave no result" in attrs["limits"] and attrs["dry_cut"] == 0.02


@pytest.mark.parametrize("name", ["ensemble.nc", "fit.nc"])
def test_version_2_ensemble(name):
    ensemble = Ensemble.open(V2 / name)
    assert ensemble.output.shape == (30, 8, 8) and ensemble.grid.crs.to_epsg() == 32633
    assert ensemble.quantity == Quantity("arrival_time", "s", less_is_worse=True)
    assert ensemble.design.inputs["hour"] == Input("hour", 0, 24, "h", period=24)
    assert (len(ensemble.record.skipped), ensemble.record.confirmed) == (2, {"nodata"})
    assert ensemble.landmarks.terrain[0, 7] == 70
    assert Scenario.default(ensemble).time.flows_per_year == 2


@pytest.mark.parametrize("method", EMULATORS)
def test_a_version_2_fit_and_scenario_keep_their_numbers(method):
    fit, expected = Fit.open(V2 / "fit.nc"), xr.load_dataset(V2 / "expected.nc").sel(model=method)
    scenario = Scenario.open(V2 / "scenario.toml")
    flow = {"volume": 1e6, "hour": 5, "vent_x": 500_300, "vent_y": 4_000_400}
    np.testing.assert_allclose(fit.predict(flow, method)["upper"][0], expected["upper"], rtol=1e-3)
    found = hazard.probability(fit, scenario, method)["probability"]
    assert l1_error(found, expected["probability"].values) < 0.02
    assert scenario.replace(volume=scenario.time.given.volume).time.flows_per_year == 2
