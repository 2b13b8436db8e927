import io
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import xarray as xr
from PIL import Image

from dashboard import export, relief
from dashboard.export import figure
from dashboard.export.table import csv
from dashboard.products import Request
from dashboard.sheet import Sheet
from emulation import InputError, hazard
from emulation.ensemble.geometry import Place

PLYMOUTH = pyproj.Transformer.from_crs(4326, 32620).transform(16.70555, -62.21292)
PRODUCTS = {
    "probability": ["--years", 2],
    "confidence": ["--shape-range", 0.5, 0.8],
    "height": ["--probability", 0.02],
    "flow": ["--volume", 1e7, "--bearing", 250],
    "change": ["--pinned", "pinned.toml", "--h-crit", 3],
    "comparison": ["--method", "log", "--method", "censored", "--contrast", "difference"],
}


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
    data, grid = hazard.probability(fit), fit.ensemble.grid
    sheet = Sheet.of(data, fit.ensemble, Request())
    axes = figure._draw(sheet, fit.ensemble.landmarks, None).axes[0]
    picture = Image.open(io.BytesIO(figure.figure(sheet, fit.ensemble.landmarks, "png")))
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.1)
    axes.apply_aspect()
    for x, y in (586200, 1855500), (588500, 1849500):
        row, column = grid.locate(x, y)
        across, up = axes.transData.transform((grid.x[column], grid.y[row])) * 300 / axes.figure.dpi
        assert picture.getpixel((int(across), int(picture.height - up))) == tuple(
            sheet.frames[0].rgba()[row, column]
        )


@pytest.mark.parametrize("product", PRODUCTS)
def test_every_map_exports_and_reproduces_itself(ghaut, fit_file, paper, tmp_path, product):
    paper.save("pinned.toml")
    for suffix in export.MAP_FORMATS:
        ghaut("map", fit_file, "-o", f"map.{suffix}", *PRODUCTS[product])
    original = xr.load_dataset("map.nc")
    assert json.loads(original.attrs["request"])["product"] == product
    for suffix in "nc", "tif":
        ghaut("map", fit_file, "-o", "again.nc", "--scenario", f"map.{suffix}")
        xr.testing.assert_identical(xr.load_dataset("again.nc"), original)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")
    words = " ".join(" ".join(ElementTree.parse("map.svg").getroot().itertext()).split())
    for phrase in (
        "Volume:",
        "Method:",
        "not an official hazard assessment",
        "Ghaut 0.",
        "km",
        "Easting",
        " N ",
    ):
        assert phrase in words
    lines = json.loads((tmp_path / "map.geojson").read_text())["features"][0]["geometry"][
        "coordinates"
    ]
    assert np.vstack(lines).mean(axis=0) == pytest.approx((-62.19, 16.71), abs=0.08)


def test_contours_lie_on_their_level(fit):
    data = hazard.probability(fit)
    x, y = np.vstack(Sheet.of(data, fit.ensemble, Request()).frames[0].contours()[0.01]).T
    along = np.log10(data["probability"]).interp(x=xr.DataArray(x), y=xr.DataArray(y))
    assert float(along.median()) == pytest.approx(-2, abs=0.02)


def test_a_coarsened_map_shows_its_worst_cells(fit):
    frame = Sheet.of(hazard.probability(fit), fit.ensemble, Request()).frames[0]
    coarse = frame.window(frame.grid.bounds, 200)
    assert coarse.values.size <= 200
    rows, columns = np.nonzero(frame.values > 0)
    for row, column in zip(rows, columns, strict=True):
        assert (
            coarse.values[coarse.grid.locate(frame.grid.x[column], frame.grid.y[row])]
            >= frame.values[row, column]
        )
    assert frame.window((0, 0, 1, 1), 200).values.shape == (2, 2)


def test_names_stay_text(fit, paper):
    places = [Place(name, *PLYMOUTH) for name in ("<b>=1+1", "=1+1", r"$\bad$")]
    table = pd.read_csv(io.BytesIO(csv(hazard.places(fit, paper, extra=places))))
    assert table["place"].tolist()[-3:] == ["<b>=1+1", "'=1+1", r"$\bad$"]
    assert (table["longitude"] < 0).all()
    svg = export.render(hazard.probability(fit), Request(), fit.ensemble, "svg", added=places)
    assert {place.name for place in places} <= set(ElementTree.fromstring(svg).itertext())


def test_a_map_with_no_hazard_exports(ghaut, fit_file, tmp_path):
    for suffix in "png", "geojson":
        ghaut("map", fit_file, "-o", f"none.{suffix}", "--h-crit", 5000)
    assert json.loads((tmp_path / "none.geojson").read_text())["features"] == []


def test_relief_is_lit_from_the_north_west_in_any_crs(small, tmp_path):
    longitude, latitude = np.meshgrid(
        np.linspace(-62.3, -62.1, 200), np.linspace(16.82, 16.62, 200)
    )
    cone = 1000 - 3e4 * np.hypot(longitude + 62.19, latitude - 16.71)
    profile = {"width": 200, "height": 200, "count": 1, "dtype": "float64", "crs": "EPSG:4326"}
    with rasterio.open(
        tmp_path / "dem.tif",
        "w",
        "GTiff",
        transform=rasterio.Affine(1e-3, 0, -62.3, 0, -1e-3, 16.82),
        **profile,
    ) as file:
        file.write(cone, 1)
    shade = relief.shade(tmp_path / "dem.tif", small.grid)
    assert shade[-100, 100, 0] == 255 and shade[100, -100, 0] == 0 and shade[100, -100, 3] > 20
    with pytest.raises(InputError, match="does not cover"):
        relief.shade(tmp_path / "dem.tif", replace(small.grid, x=small.grid.x + 1e5))


def test_real_terrain(ghaut, fit_file, outside, tmp_path):
    ghaut("map", fit_file, "-o", "plain.png")
    ghaut("map", fit_file, "-o", "shaded.png", "--dem", outside / "montserrat_srtm.tif")
    assert (tmp_path / "shaded.png").stat().st_size > 1.5 * (tmp_path / "plain.png").stat().st_size
