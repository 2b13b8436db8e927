"""Zones and risk through the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from benchmarks.process import ROOT
from dashboard.export.formats import CHART_FORMATS
from dashboard.products import RISKS
from emulation import hazard, risk
from tests.dashboard.reading import words_of
from tests.ensemble.writing import write_shapes

ZONES = ROOT / "data/montserrat/zones.geojson"
NAMES = ["=1+1", "<b>x</b>", r"$\bad$"]


def test_a_table_of_zones_has_the_columns_of_places(ghaut, fit_file, fit):
    said = ghaut("site", fit_file, "--zones", ZONES, "--years", 1, "-o", "zones.csv")
    ghaut("site", fit_file, "-o", "places.csv")
    zones, places = pd.read_csv("zones.csv"), pd.read_csv("places.csv")
    assert list(zones)[:9] == list(places)[:9]
    per_flow = hazard.zones(fit)["probability"].values
    assert zones["probability"].values == pytest.approx(1 - np.exp(-11 * per_flow), rel=1e-5)
    assert "not official zones" in said and "* A west-coast road: " in said


def test_a_name_is_the_place_unless_a_zone_is_asked_for(ghaut, fit_file):
    def chance(*options):
        ghaut("site", fit_file, *options, "-o", "c.nc")
        return xr.load_dataset("c.nc")["probability"].sel(height=1).item()

    zone = chance("--zone", "plymouth")
    assert chance("--at", "Plymouth") < zone == chance("--at", "Plymouth", "--zones", ZONES)


@pytest.mark.parametrize("product", RISKS)
def test_every_product_of_risk_exports_with_what_it_assumes(ghaut, fit_file, tmp_path, product):
    options = "--product", product, "--exposure", "example", "--evacuate", "Plymouth"
    for suffix in CHART_FORMATS:
        ghaut("risk", fit_file, *options, "-o", f"risk.{suffix}")
    for text in (
        words_of("risk.svg"),
        *((tmp_path / f"risk.{s}").read_text() for s in ("html", "csv")),
    ):
        for phrase in (
            "an invented example",
            "Evacuated, wholly and all year: Plymouth",
            "Nobody escapes",
        ):
            assert phrase in text
    assert {"losses": "expected_loss_evacuated", "societal": "frequency_evacuated"}[
        product
    ] in pd.read_csv("risk.csv")
    assert "400 → 300" in words_of("risk.svg")


def test_risk_from_files_is_that_of_the_api(ghaut, fit_file, fit, paper, tmp_path):
    (tmp_path / "people.csv").write_text(
        "name,x,y,population\nA,583900,1847200,50\nB,585000,1849000,5\n"
    )
    (tmp_path / "loss.csv").write_text("depth,loss\n0.1,0.2\n2,1\n")
    options = (
        "--exposure",
        "people.csv",
        "--vulnerability",
        "loss.csv",
        "--rate",
        2,
        "--evacuate",
        "a",
    )
    ghaut("risk", fit_file, *options, "--classes", "1e-4", "--names", "Low,High", "-o", "r.csv")
    people = risk.Exposure.at([583900, 585000], [1847200, 1849000], [50, 5])
    loss = risk.Vulnerability(((0.1, 0.2), (2, 1)))
    expected = risk.losses(fit, paper.replace(time={"flows_per_year": 2}), people, None, loss)
    rows = pd.read_csv("r.csv", index_col="zone")
    assert rows.loc["All", "expected_loss"] == pytest.approx(expected["expected_loss"][-1].item())
    assert rows.loc["All", "expected_loss_evacuated"] == rows.loc["B", "expected_loss"]
    assert rows["band_evacuated"].to_dict() == {"A": "evacuated", "B": "High", "All": "High"}


def test_the_names_of_zones_stay_text(ghaut, fit_file, tmp_path):
    boxes = [shapely.box(583000, y, 585000, y + 900) for y in (1846000, 1848000, 1850000)]
    write_shapes(tmp_path / "z.gpkg", boxes, 32620, name=NAMES)
    for command in ["site"], ["risk", "--exposure", "example"]:
        for suffix in "csv", "svg", "html":
            ghaut(*command, fit_file, "--zones", "z.gpkg", "-o", f"z.{suffix}")
        assert pd.read_csv("z.csv").iloc[:3, 0].tolist() == ["'=1+1", *NAMES[1:]]
        assert all(name in words_of("z.svg") for name in NAMES)
        assert "<b>x</b>" not in (tmp_path / "z.html").read_text()


def test_a_place_with_a_population_can_be_evacuated_by_name(ghaut, fit_file):
    Path("towns.csv").write_text("name,x,y,population\nFarm,585000,1847500,50\n")
    ghaut("attach", fit_file, "--places", "towns.csv", "-o", "peopled.nc")
    ghaut("risk", "peopled.nc", "--evacuate", "Farm", "-o", "risk.csv")
    row = pd.read_csv("risk.csv", index_col="zone").loc["Farm"]
    assert (row["exposed"], row["exposed_evacuated"]) == (50, 0)
