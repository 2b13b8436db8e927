"""Ensembles of something other than depth over volume and direction, from files to products."""

import tarfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.ensembles import planned
from benchmarks.reference import l1_error
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.importing import ImportOptions, import_runs
from emulation.ensemble.quantity import Quantity
from emulation.grid.methods import METHODS
from emulation.grid.validation import Validation
from tests.dashboard.reading import words_of
from tests.ensemble.writing import write_ascii
from tests.support import ARRIVALS, DISTANCE, arrivals


def sooner_than(seconds):
    """The flow must be both fast enough and long enough, and those are independent."""
    fast = ((30 - DISTANCE / seconds) / 20).clip(0, 1) if seconds else 1
    return fast * ((2400 - DISTANCE) / 1800).clip(0, 1)


@pytest.fixture(scope="module")
def timed():
    return Fit.train(arrivals(), list(METHODS))


@pytest.mark.parametrize("seconds", [30, 60, 120, 5000, 0])
def test_sooner_than_has_a_known_answer(timed, seconds):
    found = hazard.probability(timed, Scenario(h_crit=seconds))
    expected = sooner_than(seconds)
    np.testing.assert_array_equal(found["probability"].isnull(), timed.ensemble.wet_runs == 0)
    assert l1_error(found["probability"], expected) < 0.03
    assert np.nanmax(np.abs(found["probability"] - expected)) < 0.06
    words = f"flow arriving sooner than {seconds} s" if seconds else "any flow"
    assert found.attrs["title"] == f"Probability of {words}, per flow"


@pytest.mark.parametrize("method", ["count", "censored-raw", "log"])
def test_other_methods_take_less_as_worse_too(timed, method):
    found = hazard.probability(timed, Scenario(h_crit=60), method)["probability"]
    assert l1_error(found, sooner_than(60)) < 0.15


def test_every_product_of_an_arrival_time(timed):
    site, cell = (1000.0, 0.0), (0, 10)
    distance, reached = DISTANCE[cell], sooner_than(0)[cell]
    curve = hazard.hazard_curve(timed, None, site, heights=[20, 45, 70, 200])["probability"][0]
    expected = [sooner_than(seconds)[cell] for seconds in curve["arrival_time"].values]
    np.testing.assert_allclose(curve, expected, atol=0.03)
    soon = hazard.height(timed, probability=0.25)["arrival_time"]
    assert soon[cell] == pytest.approx(distance / (30 - 20 * 0.25 / reached), rel=0.03)
    assert (soon.values[(sooner_than(0) < 0.2) & (timed.ensemble.wet_runs > 0)] == 0).all()
    flow = hazard.single_flow(timed, pace=20, supply=1800)
    assert flow["median"][cell] == pytest.approx(distance / 20, rel=0.05)
    predicted = timed.predict({"pace": 20, "supply": [1800, 700]}, h_crit=[40, 70])
    assert predicted["mean"][0][cell] == pytest.approx(distance / 20, rel=0.05)
    for end in "lower", "upper":
        assert flow[end][cell] == pytest.approx(predicted[end][0][cell].item(), rel=0.005)
    assert flow["lower"][cell] < distance / 20 < flow["upper"][cell]
    np.testing.assert_allclose(predicted["p_exceed"][..., 0, 10], [[0, 0], [1, 0]], atol=0.02)
    scores = Validation.on_test_runs(timed, arrivals(40, seed=3), "censored").table(60)
    assert scores.loc["all", "brier"] < 0.01 and scores.loc["wet", "coverage"] > 0.9
    assert np.isnan(scores.loc["dry", "rmspe"]) and scores.loc["all", "rmspe"] < 8


def test_an_arrival_fit_saves_and_its_figures_say_never(ghaut, timed, tmp_path):
    timed.save("fit.nc")
    ghaut("map", "fit.nc", "--h-crit", 60, "-o", "p.nc")
    xr.testing.assert_equal(xr.load_dataset("p.nc"), hazard.probability(timed, Scenario(h_crit=60)))
    ghaut("map", "fit.nc", "--input", "pace=15", "-o", "flow.svg")
    words = words_of("flow.svg")
    assert all(each in words for each in ("never", "Median arrival time", "100 s", "pace 15 m/s"))
    assert not any(each in words.lower() for each in ("depth", "deep", "volume", "height"))


@pytest.mark.parametrize("never", [0, np.nan, np.inf])
def test_never_is_imported_however_it_is_marked_and_a_zero_at_the_source_is_at_once(
    tmp_path, never
):
    values = planned(ARRIVALS, 6)
    pd.DataFrame(values).rename(columns={"pace": "pace (m/s)"}).to_csv(
        tmp_path / "d.csv", index_label="run"
    )
    distance = 400 * np.hypot(*np.indices((15, 15)) - 7)
    times = np.where(
        distance < values["supply"][:, None, None], distance / values["pace"][:, None, None], -1
    )
    (tmp_path / "runs").mkdir()
    for run, each in enumerate(times):
        write_ascii(tmp_path / f"runs/{run}.asc", np.where(each < 0, never, each))
    ensemble, _ = import_runs(
        tmp_path / "d.csv",
        tmp_path / "runs",
        Conventions(columns={"pace": "pace", "supply": "supply"}),
        ImportOptions(quantity="arrival time", unit="s", nodata_is_dry=bool(np.isnan(never))),
    )
    times[:, 7, 7] = times[:, 7, 8]
    np.testing.assert_allclose(ensemble.output, times.clip(0), rtol=1e-5)
    assert ensemble.quantity == Quantity("arrival_time", "s", less_is_worse=True)
    assert ensemble.design.inputs["pace"].unit == "m/s"


@pytest.mark.parametrize(
    ("name", "unit", "less", "words"),
    [
        ("Thickness", "", False, "flow deeper than 2 m"),
        ("velocity", "m/s", False, "flow faster than 2 m/s"),
        ("ash load", "kg/m2", False, "ash load above 2 kg/m2"),
        ("visibility", "km", True, "visibility below 2 km"),
    ],
)
def test_a_quantity_has_its_own_words(name, unit, less, words):
    assert Quantity.named(name, unit, less).describe(2) == words


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"quantity": "pressure"}, "`unit`"),
        ({"quantity": "arrival", "unit": "s", "dry": 1}, "erase the worst"),
        ({"quantity": "=cmd()", "unit": "s"}, "cannot name a quantity"),
        ({"input_units": {"volume": "km3"}}, "always in m3"),
        ({"periods": {"hour": 24}}, "not among the inputs"),
    ],
)
def test_options_that_cannot_be_used_are_named(records, options, message):
    with pytest.raises(InputError, match=message):
        import_runs(
            records / "design.csv",
            records / "runs",
            Conventions("ccw-from-east"),
            ImportOptions(**options),
        )


def test_avaframe_imports_as_it_was_written_and_maps_pressure(ghaut, outside, tmp_path):
    with tarfile.open(outside / "avaframe_runs.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    command = ["import", "allConfigurations.csv", "peakFiles", "-o", "e.nc"]
    command += [f"--column={name}={name}" for name in ("relTh", "muvoellmy", "xsivoellmy")]
    assert "Choose one with --quantity" in ghaut(*command, fails=True)
    for options in ["--pattern", "*_ppr.tif"], ["--quantity", "pressure", "--unit", "kPa"]:
        ghaut(*command, *options)
        ensemble = Ensemble.open("e.nc")
        assert (len(ensemble), ensemble.quantity) == (72, Quantity("pressure", "kPa"))
    ghaut("map", "e.nc", "--h-crit", 10, "-o", "m.nc")
    found = xr.load_dataset("m.nc")
    assert found.attrs["title"] == "Probability of pressure above 10 kPa, per flow"
    counted = (ensemble.output > 10).mean(axis=0)
    # Counting 72 runs has an error of its own: under this, for a Latin hypercube.
    noise = np.sqrt(counted * (1 - counted) / 72).sum() / counted.sum()
    assert l1_error(found["probability"], counted) < noise < 0.1
    row, column = np.argwhere(ensemble.wet_runs == 40)[0]
    at = f"{ensemble.grid.x[column]}, {ensemble.grid.y[row]}"
    for product, heading in ("curve", "pressure"), ("threshold", "muvoellmy"):
        ghaut("site", "e.nc", "--at", at, "--product", product, "-o", "s.csv")
        assert heading in pd.read_csv("s.csv")
