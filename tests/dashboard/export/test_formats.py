import io
import json
from xml.etree import ElementTree

import holoviews as hv
import numpy as np
import pandas as pd
import pyogrio
import pyproj
import pytest
import rasterio
import shapely
import xarray as xr
from PIL import Image
from pypdf import PdfReader

from dashboard import plot
from dashboard.export.formats import CHART_FORMATS, MAP_FORMATS
from dashboard.export.table import csv
from dashboard.layers.palette import PALETTE, indices
from dashboard.plots.backends import BOKEH, MATPLOTLIB, load
from dashboard.products import CHARTS, MAPS
from emulation import hazard
from emulation.ensemble.geometry import Place
from tests.dashboard.reading import printed_colours, words_of
from tests.support import rgb

PLYMOUTH = pyproj.Transformer.from_crs(4326, 32620).transform(16.70555, -62.21292)
PRODUCTS = {
    "probability": ["--years", 2],
    "confidence": ["--shape-range", 0.5, 0.8],
    "height": ["--probability", 0.02],
    "risk": ["--evacuate", "Plymouth", "--classes", "1e-4,1e-2", "--names", "A,B,C", "--smooth"],
    "flow": ["--volume", 1e7, "--bearing", 250],
    "change": ["--pinned", "pinned.toml", "--h-crit", 3],
    "comparison": ["--method", "log", "--method", "censored", "--contrast", "difference"],
}


def assert_printed(stem):
    """The PDF has the caveat. So has the PNG, by its red ink, and at 300 dpi."""
    (page,) = PdfReader(f"{stem}.pdf").pages
    assert "not an official hazard" in " ".join(page.extract_text().split())
    picture = Image.open(f"{stem}.png")
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    counts = {colour[:3]: count for count, colour in picture.getcolors(1 << 20)}
    assert counts[rgb("#8a1c14")] > 1000


def test_rasters_put_plymouths_value_at_plymouth(ghaut, fit_file, fit):
    expected = hazard.places(fit)["probability"].sel(place="Plymouth").item()
    for name, address in ("map.tif", "map.tif"), ("map.nc", "netcdf:map.nc:probability"):
        ghaut("map", fit_file, "-o", name)
        with rasterio.open(address) as raster:
            assert raster.crs.to_epsg() == 32620 and np.isnan(raster.nodata)
            assert next(raster.sample([PLYMOUTH]))[0] == pytest.approx(expected, rel=1e-4)
    with xr.open_dataset("map.nc") as data:
        assert data["probability"].dims == data["status"].dims == ("y", "x")
        assert data["status"].sel(x=584000, y=1855500, method="nearest") == 1


def test_the_picture_puts_a_cell_where_it_is(fit):
    result, grid = plot(fit, labels=False), fit.ensemble.grid
    (frame,) = result.layers.frames
    colours = indices(frame.values, frame.status, frame.scale)
    cells = [grid.locate(586200, 1855500), grid.locate(588500, 1849500)]
    drawn = printed_colours(result, [(grid.x[column], grid.y[row]) for row, column in cells])
    np.testing.assert_array_equal(drawn, [rgb(PALETTE[colours[cell]]) for cell in cells])


@pytest.mark.parametrize("current", [BOKEH, MATPLOTLIB])
def test_the_sea_is_pale_whichever_back_end_holoviews_is_using(fit, monkeypatch, current):
    for backend in BOKEH, MATPLOTLIB:
        load(backend)
    monkeypatch.setattr(hv.Store, "current_backend", current)
    picture = Image.open(io.BytesIO(plot(fit).render("png")))
    offshore = picture.getpixel((picture.width // 5, picture.height // 8))
    assert offshore[:3] == pytest.approx((239, 241, 243), abs=2)
    assert hv.Store.current_backend == current


@pytest.mark.parametrize("product", MAPS)
def test_every_map_exports_and_reproduces_itself(ghaut, fit_file, paper, tmp_path, product):
    paper.save("pinned.toml")
    for suffix in MAP_FORMATS:
        ghaut("map", fit_file, "-o", f"map.{suffix}", *PRODUCTS[product])
    original = xr.load_dataset("map.nc")
    assert json.loads(original.attrs["request"])["product"] == product
    for suffix in "nc", "tif":
        ghaut("map", fit_file, "-o", "again.nc", "--scenario", f"map.{suffix}")
        xr.testing.assert_identical(xr.load_dataset("again.nc"), original)
    assert_printed("map")
    assert "not an official hazard assessment" in (tmp_path / "map.html").read_text()
    words = words_of("map.svg")
    for phrase in (
        "Volume:",
        "Method",
        "Grey is unknown, not safe",
        "not an official hazard assessment",
        "Ghaut 0.",
        "km",
        "Easting",
        " N ",
    ):
        assert phrase in words
    first = json.loads((tmp_path / "map.geojson").read_text())["features"][0]["geometry"]
    corners = shapely.get_coordinates(shapely.geometry.shape(first))
    assert corners.mean(axis=0) == pytest.approx((-62.19, 16.71), abs=0.08)


@pytest.mark.parametrize("product", CHARTS)
def test_every_chart_exports(ghaut, fit_file, tmp_path, product):
    at = {"places": [], "zones": [], "reach": ["--zone", "Plymouth"]}.get(
        product, ["--at", "Plymouth"]
    )
    for suffix in CHART_FORMATS:
        ghaut("site", fit_file, "--product", product, *at, "-o", f"chart.{suffix}")
    assert_printed("chart")
    words = words_of("chart.svg")
    for text in words, (tmp_path / "chart.html").read_text():
        assert all(each in text for each in ("Plymouth", "(censored)", "not an official hazard"))


@pytest.mark.parametrize("product", ["curve", "years", "disaggregation", "threshold"])
def test_a_chart_of_a_site_that_no_run_reached_says_so(fit, product):
    svg = plot(fit, product, at="Brades").render("svg")
    assert "Unknown: no run reached here" in " ".join(ElementTree.fromstring(svg).itertext())


@pytest.mark.parametrize(
    ("product", "darkest"), [("curve", "#a3201d"), ("disaggregation", "#960826")]
)
def test_a_charts_areas_have_their_own_colours(fit, product, darkest):
    assert f"fill: {darkest}".encode() in plot(fit, product, at="Plymouth").render("svg")


def test_kml_puts_every_cell_in_its_own_band(fit, tmp_path):
    result, grid = plot(fit, "confidence"), fit.ensemble.grid
    result.save(tmp_path / "map.kml")
    _, _, shapes, (names, *_) = pyogrio.raw.read(
        tmp_path / "map.kml", layer="Central", columns=["Name"]
    )
    shapes = dict(zip(names, shapely.from_wkb(shapes), strict=True))
    centres = grid.to_lonlat(*np.meshgrid(grid.x, grid.y))
    inside = {name: shapely.contains_xy(shape, *centres) for name, shape in shapes.items()}
    chance, status = result.data["probability"].values, result.data["status"].values
    assert (sum(inside.values()) == 1).all() and shapely.is_valid(list(shapes.values())).all()
    np.testing.assert_array_equal(inside["0.1% to 1%"], (chance >= 1e-3) & (chance < 1e-2))
    np.testing.assert_array_equal(inside["unknown, not safe: no run reached here"], status == 1)
    folders = ElementTree.parse(tmp_path / "map.kml").findall(".//{*}Folder")
    assert [f.findtext("{*}name") for f in folders if f.findtext("{*}visibility") == "1"] == [
        "Central"
    ]


def test_names_stay_text(fit, paper):
    names = "<b>=1+1", "=1+1", r"$\bad$"
    places = [Place(name, 586000, 1854000 + 1500 * i) for i, name in enumerate(names)]
    table = pd.read_csv(io.BytesIO(csv(hazard.places(fit, paper, extra=places))))
    assert table["place"].tolist()[-3:] == ["<b>=1+1", "'=1+1", r"$\bad$"]
    assert (table["longitude"] < 0).all()
    svg = plot(fit, places=places).render("svg")
    assert {place.name for place in places} <= set(ElementTree.fromstring(svg).itertext())


def test_a_map_with_no_hazard_exports(ghaut, fit_file, tmp_path):
    for suffix in "png", "geojson":
        ghaut("map", fit_file, "-o", f"none.{suffix}", "--h-crit", 5000)
    assert json.loads((tmp_path / "none.geojson").read_text())["features"] == []
