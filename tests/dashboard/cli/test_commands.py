import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.process import ROOT
from emulation import Ensemble, Fit, Scenario, bundled
from tests.support import toy


def test_predict_from_netcdf_and_from_a_table(ghaut, fit_file, held_out):
    held_out.select(np.arange(4)).save("runs.nc")
    pd.DataFrame(held_out.design.values)[:4].rename(columns={"direction": "bearing"}).to_csv(
        "runs.csv", index=False
    )
    for name in "runs.nc", "runs.csv":
        ghaut("predict", fit_file, name, "-o", f"{name}.nc", "--h-crit", 0.2, "--h-crit", 1)
    data = xr.load_dataset("runs.nc.nc")
    xr.testing.assert_allclose(data, xr.load_dataset("runs.csv.nc"))
    assert data["p_exceed"].dims == ("h_crit", "run", "y", "x")
    assert {data[name].dims for name in ("mean", "lower", "upper", "p_zero")} == {("run", "y", "x")}
    np.testing.assert_array_equal(data["y"], held_out.grid.y)
    assert np.nanmean(np.abs(data["mean"] - held_out.output[:4])) < 0.5


def test_validate(ghaut, fit_file, held_out):
    held_out.save("test.nc")
    printed = ghaut("validate", fit_file, "test.nc")
    assert all(f"Table {number}." in printed for number in (4, 5, 6, 7))
    assert printed.count("without-zeros") == 4
    toy().save("toy.nc")
    report = json.loads(ghaut("validate", "toy.nc", "--folds", 3, "--json"))
    assert report["methods"]["censored"]["dry"]["p_zero"] > 0.95
    assert "another grid" in ghaut("validate", fit_file, "toy.nc", fails=True)


@pytest.mark.parametrize(
    ("product", "column"),
    [
        ("curve", "height"),
        ("years", "years"),
        ("disaggregation", "contribution"),
        ("threshold", "volume"),
    ],
)
def test_site_products(ghaut, fit_file, product, column):
    ghaut("site", fit_file, "-o", "named.csv", "--at", "Plymouth", "--product", product)
    ghaut("site", fit_file, "-o", "typed.nc", "--at", "16.70555,-62.21292", "--product", product)
    table = pd.read_csv("named.csv")
    assert table.loc[0, ["site", "status", "method"]].tolist() == ["Plymouth", "fitted", "censored"]
    np.testing.assert_allclose(
        table[column], xr.load_dataset("typed.nc")[column].to_numpy().ravel(), rtol=1e-6
    )


def test_import_attaches_what_it_is_given(ghaut, records, montserrat, paper):
    paper.save("mine.toml")
    attached = [
        "--coastline",
        ROOT / "data/montserrat/coastline.geojson",
        "--places",
        ROOT / "data/montserrat/places.csv",
        "--scenario",
        "mine.toml",
    ]
    attached += [
        "--vent",
        "587706, 1847777",
        "--range",
        "volume=5e4:1e9",
        "--range",
        "friction=5:26",
        "--caveat",
        "A test.",
    ]
    printed = ghaut(
        "import",
        records / "design.csv",
        records / "runs",
        "-o",
        "own.nc",
        "--crs",
        "EPSG:32620",
        "--angles",
        "ccw-from-east",
        *attached,
    )
    assert "60 runs on 128 × 192 cells" in printed and "% of values are zero" in printed
    own = Ensemble.open("own.nc")
    assert (own.landmarks.places, own.landmarks.vent) == (
        montserrat.landmarks.places,
        montserrat.landmarks.vent,
    )
    for name, each in montserrat.design.inputs.items():
        assert own.design.inputs[name].describe() == each.describe()
    assert Scenario.default(own) == paper


def test_design(ghaut, fit_file):
    ghaut(
        "design",
        "-n",
        20,
        "--range",
        "volume=1e5:1e8",
        "--range",
        "direction=0:360",
        "-o",
        "first.csv",
    )
    ghaut("design", fit_file, "-n", 3, "-o", "next.csv")
    first = pd.read_csv("first.csv")
    assert first.shape == (20, 3)
    for values, ends in (np.log10(first["volume"]), (5, 8)), (first["bearing"], (0, 360)):
        assert np.histogram(values, 4, ends)[0] == pytest.approx([5] * 4, abs=1)
    assert list(pd.read_csv("next.csv")) == ["run", "volume", "basal_friction", "bearing"]


def test_a_demonstration_is_opened_by_its_name(ghaut):
    assert "Vent: normal about 645170 E" in ghaut(
        "map", "colima", "--method", "count", "-o", "c.nc"
    )
    assert "Colima" in xr.load_dataset("c.nc").attrs["source"]


def test_a_saved_fit_of_a_demonstration_is_scored_on_its_test_runs(ghaut):
    Fit.train(Ensemble.open("colima"), ["log"], path="saved.nc")
    own = ghaut("validate", "saved.nc", "--json")
    assert own == ghaut("validate", "saved.nc", bundled.test_runs("colima"), "--json")
