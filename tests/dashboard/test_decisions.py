"""Zones, risk and zonations through the command line, and their files read back."""

import json
import sqlite3
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
import xarray as xr
from PIL import Image

from benchmarks.process import ROOT
from dashboard import plot
from dashboard.export.formats import CHART_FORMATS
from dashboard.export.vector import zones_file
from dashboard.products import RISKS
from emulation import Zone, hazard, read_zones, risk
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


@pytest.mark.parametrize("suffix", ["geojson", "gpkg", "kml"])
@pytest.mark.parametrize("smooth", ["--smooth", "--no-smooth"])
def test_a_zonations_polygons_put_no_cell_in_a_safer_class(ghaut, fit_file, fit, suffix, smooth):
    ghaut(
        "map",
        fit_file,
        "--classes",
        "0.1%,1%",
        "--names",
        ",".join(NAMES),
        smooth,
        "-o",
        f"z.{suffix}",
    )
    about, _, shapes, columns = pyogrio.raw.read(f"z.{suffix}", layer=0)
    rows = pd.DataFrame(dict(zip(about["fields"], columns, strict=True))).rename(columns=str.lower)
    shapes, grid = shapely.from_wkb(shapes), fit.ensemble.grid
    assert shapely.is_valid(shapes).all() and rows["name"].tolist()[:3] == NAMES[::-1]
    centres = np.meshgrid(grid.x, grid.y)
    centres = centres if suffix == "gpkg" else grid.to_lonlat(*centres)
    inside = np.array([shapely.contains_xy(shape, *centres) for shape in shapes])
    assert (inside.sum(axis=0) == 1).all()
    chance = hazard.probability(fit)["probability"].values
    np.testing.assert_array_equal(inside[3:].any(axis=0), np.isnan(chance))
    lower, upper = np.array([0.01, 0.001, 0]), np.array([1, 0.01, 0.001])
    if "lower" in rows:  # Not every build of GDAL reads KML's extended data.
        assert rows[["lower", "upper"]][:3].astype(float).values.T.tolist() == [[*lower], [*upper]]
    for cells, low, high in zip(inside, lower, upper, strict=False):
        assert (chance[cells] < high).all() and (
            smooth == "--smooth" or (chance[cells] >= low).all()
        )


def test_a_geopackage_has_a_default_style_for_each_of_its_classes(ghaut, fit_file, fit):
    ghaut(
        "map", fit_file, "--probability", 0.01, "--classes", "0.5,2", "--land-only", "-o", "z.gpkg"
    )
    with sqlite3.connect("z.gpkg") as package:
        ((layer, style),) = package.execute(
            "SELECT f_table_name, styleQML FROM layer_styles "  # As QGIS asks for it.
            "WHERE f_table_schema = '' AND f_geometry_column = 'geom' AND useAsDefault "
            "ORDER BY update_time"
        )
        labels = [label for (label,) in package.execute(f"SELECT label FROM {layer}")]
    assert labels[:3] == ["over 2 m", "0.5 m to 2 m", "under 0.5 m"]
    assert [each.get("value") for each in ElementTree.fromstring(style).iter("category")] == labels
    shapes = shapely.from_wkb(pyogrio.raw.read("z.gpkg", layer=layer)[2])
    assert fit.ensemble.landmarks.dry_land.buffer(0.01).covers(shapely.union_all(shapes))


def test_a_zonation_is_one_a4_page_that_lists_the_places_in_each_class(ghaut, fit_file):
    for suffix in "png", "svg", "nc":
        ghaut(
            "map",
            fit_file,
            "--classes",
            "1e-4,0.1",
            "--names",
            ",".join(NAMES),
            "-o",
            f"z.{suffix}",
        )
    assert Image.open("z.png").size == pytest.approx((2481, 3507), abs=1)
    words = words_of("z.svg")
    assert all(name in words for name in NAMES)
    assert "1 in 10,000 to 1 in 10" in words and words.index("Unknown, not safe") < words.rindex(
        "Brades"
    )
    data = xr.load_dataset("z.nc")
    assert ((data["class"] == -1) == data["probability"].isnull()).all()
    assert (
        (data["class"] == 1) == ((data["probability"] >= 1e-4) & (data["probability"] < 0.1))
    ).all()


def test_the_names_of_zones_stay_text(ghaut, fit_file, tmp_path):
    boxes = [shapely.box(583000, y, 585000, y + 900) for y in (1846000, 1848000, 1850000)]
    write_shapes(tmp_path / "z.gpkg", boxes, 32620, name=NAMES)
    for command in ["site"], ["risk", "--exposure", "example"]:
        for suffix in "csv", "svg", "html":
            ghaut(*command, fit_file, "--zones", "z.gpkg", "-o", f"z.{suffix}")
        assert pd.read_csv("z.csv").iloc[:3, 0].tolist() == ["'=1+1", *NAMES[1:]]
        assert all(name in words_of("z.svg") for name in NAMES)
        assert "<b>x</b>" not in (tmp_path / "z.html").read_text()


def test_saved_zones_open_as_they_were(fit, tmp_path):
    grid, road = fit.ensemble.grid, shapely.LineString([(583000, 1846000), (589000, 1856000)])
    zones = (*fit.ensemble.landmarks.zones, Zone.of('"A" <1>', road))
    (tmp_path / "z.geojson").write_bytes(zones_file(zones, grid))
    for saved, opened in zip(zones, read_zones(tmp_path / "z.geojson", grid)[0], strict=True):
        assert (saved.name, saved.note, saved.kind) == (opened.name, opened.note, opened.kind)
        assert saved.shape.hausdorff_distance(opened.shape) < 0.3


def test_a_notebook_evacuates_by_name(fit):
    data = plot(fit, "risk", evacuate=["Plymouth"]).data
    assert [zone["name"] for zone in json.loads(data.attrs["request"])["evacuate"]] == ["Plymouth"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("risk -o r.csv", "Risk needs an exposure"),
        (
            "risk -o r.csv --exposure example --evacuate Atlantis",
            "no zone named 'Atlantis'. The zones",
        ),
        ("risk -o r.csv --exposure example --names Low", "give their breaks too"),
        ("map -o m.png --classes 1,10", "Write 1% as 0.01"),
        ("map -o m.png --classes 0.1,high", "should be a valid number"),
        ("map -o m.png --smooth", "give their breaks too"),
        (
            "map -o m.png --classes 0.1 --product confidence",
            "--classes belongs to the probability or",
        ),
        ("map -o m.png --product risk --years 5", "--years does not apply"),
        ("map -o m.png --probability 0.1 --evacuate Plymouth", "takes no --evacuate"),
        ("site -o s.csv --product reach --at Elberton", "Elberton is a place"),
        ("site -o s.csv --zone Plymouth --at Plymouth", "--at or --zone, not both"),
    ],
)
def test_a_wrong_command_says_why_and_writes_nothing(ghaut, fit_file, tmp_path, arguments, message):
    assert message in ghaut(*arguments.split(), fit_file, fails=True)
    assert not list(tmp_path.iterdir())


def test_a_place_with_a_population_can_be_evacuated_by_name(ghaut, fit_file):
    Path("towns.csv").write_text("name,x,y,population\nFarm,585000,1847500,50\n")
    ghaut("attach", fit_file, "--places", "towns.csv", "-o", "peopled.nc")
    ghaut("risk", "peopled.nc", "--evacuate", "Farm", "-o", "risk.csv")
    row = pd.read_csv("risk.csv", index_col="zone").loc["Farm"]
    assert (row["exposed"], row["exposed_evacuated"]) == (50, 0)


def test_zones_are_never_ignored(ghaut, fit_file):
    zones = ROOT / "data/montserrat/zones.geojson"
    arguments = "site", fit_file, "--zones", zones, "--product", "places", "-o", "x.csv"
    assert "takes no --zones" in ghaut(*arguments, fails=True)
