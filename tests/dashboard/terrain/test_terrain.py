import io
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyproj
import pytest
from PIL import Image

from dashboard import plot
from dashboard.terrain import copernicus, relief
from emulation import InputError, cache
from emulation.ensemble.geometry import Grid
from tests.dashboard.reading import printed_colours, words_of
from tests.dashboard.terrain_server import SUMMIT, tile

MONTSERRAT = "Copernicus_DSM_COG_10_N16_00_W063_00_DEM"


def light_at(found, grid, x, y):
    """1 where the ground is flat."""
    west, south, east, north = grid.bounds
    rows, columns = found.light.shape
    cell = int(rows * (y - south) / (north - south)), int(columns * (x - west) / (east - west))
    return found.light[cell] / relief.FLAT


def about(longitude, latitude, epsg, half=5000):
    x, y = pyproj.Transformer.from_crs(4326, epsg).transform(latitude, longitude)
    steps = np.linspace(-half, half, 11)
    return Grid(x + steps, y + steps, pyproj.CRS(epsg))


def assert_lit_from_the_north_west(found, grid):
    x, y = grid.from_lonlat(*SUMMIT)
    assert light_at(found, grid, x - 1000, y + 1000) > 1.2
    assert light_at(found, grid, x + 1000, y - 1000) < 0.6
    assert light_at(found, grid, x, y + 9000) == 1


def test_a_file_in_any_crs(small, tmp_path):
    (tmp_path / "dem.tif").write_bytes(tile(-63, 16))
    assert_lit_from_the_north_west(relief.from_file(tmp_path / "dem.tif", small.grid), small.grid)
    with pytest.raises(InputError, match="does not cover"):
        relief.from_file(tmp_path / "dem.tif", replace(small.grid, x=small.grid.x + 1e5))


def test_a_figure_is_darker_on_the_side_of_a_cone_that_faces_away_from_the_sun(fit, tmp_path):
    (tmp_path / "dem.tif").write_bytes(tile(-63, 16))
    x, y = fit.ensemble.grid.from_lonlat(*SUMMIT)
    points = [(x - 1500, y + 1500), (x + 1500, y - 1500), (x, y + 9000)]
    plain, shaded = (
        printed_colours(plot(fit, labels=False, dem=dem), points).mean(axis=1)
        for dem in (None, tmp_path / "dem.tif")
    )
    sunlit, shadowed, flat = shaded - plain
    assert sunlit > 0 and shadowed < -25 and flat == 0


def test_real_terrain_darkens_a_figure_where_it_is_in_shadow(fit, outside):
    shaded = plot(fit, dem=outside / "montserrat_srtm.tif")
    before, after = (
        np.asarray(Image.open(io.BytesIO(each.render("png"))).convert("L"), float)
        for each in (plot(fit), shaded)
    )
    darker = np.argwhere(after < before - 25)
    assert 0.005 < len(darker) / before.size < 0.1
    assert darker[:, 0].min() > 0.15 * len(before)  # The file ends short of the island's north.


def test_it_is_fetched_only_when_asked_for_once_and_with_credit(
    ghaut, fit_file, small, terrain_server
):
    ghaut("map", fit_file, "-o", "plain.svg")
    assert terrain_server.asked == [] and copernicus.cached(small.grid) is None
    for name in "shaded.svg", "shaded.html":
        ghaut("map", fit_file, "-o", name, "--terrain")
    assert terrain_server.asked == [f"/{MONTSERRAT}/{MONTSERRAT}.tif"]
    assert_lit_from_the_north_west(copernicus.cached(small.grid), small.grid)
    plain, shaded = (ElementTree.parse(f"{name}.svg") for name in ("plain", "shaded"))
    assert len(shaded.findall(".//{*}image")) == len(plain.findall(".//{*}image")) + 1
    assert copernicus.CREDIT in words_of("shaded.svg")
    assert "Copernicus" not in Path("plain.svg").read_text()
    assert copernicus.CREDIT in Path("shaded.html").read_text()


def test_a_missing_tile_is_sea(terrain_server):
    grid = about(-62.1, 16.8, 32620, half=30_000)
    found = copernicus.fetch(grid)
    assert len(terrain_server.asked) == 4
    assert_lit_from_the_north_west(found, grid)
    assert (found.light[-50:] == relief.FLAT).all()


@pytest.mark.parametrize(
    ("grid", "corners"),
    [
        (about(180, -16.5, 32760), ["S17_00_W180", "S17_00_E179"]),
        (about(9.5, 0, 32632), ["S01_00_E009", "N00_00_E009"]),
    ],
)
def test_tiles_across_180_degrees_and_the_equator(grid, corners):
    assert [name[22:33] for name in copernicus.tiles(grid)] == corners


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (404, "has no terrain for this grid"),
        (403, "it answered 403"),
        (503, "it answered 503"),
        ("hang", "timed out"),
        ("cut", "cut short"),
        ("page", "not a GeoTIFF"),
        ("huge", "larger than the limit"),
    ],
)
def test_a_failure_is_one_message_and_leaves_nothing(
    ghaut, fit_file, small, terrain_server, monkeypatch, tmp_path, fault, message
):
    monkeypatch.setattr(copernicus, "SILENCE_SECONDS", 1)
    terrain_server.fault = fault
    said = ghaut("map", fit_file, "-o", "m.png", "--terrain", fails=True)
    assert message in said and terrain_server.url in said and "\n" not in said
    assert not [*tmp_path.iterdir(), *cache.root().glob("terrain/*")]
    terrain_server.fault = None
    assert copernicus.fetch(small.grid).credit == copernicus.CREDIT


def test_a_damaged_cache_is_fetched_again(small, terrain_server):
    first = copernicus.fetch(small.grid)
    (path,) = cache.root().glob("terrain/*/*.nc")
    path.write_bytes(path.read_bytes()[:5000])
    np.testing.assert_array_equal(copernicus.fetch(small.grid).light, first.light)
    assert len(terrain_server.asked) == 2


def test_what_cannot_be_fetched_asks_for_nothing(small, terrain_server):
    with pytest.raises(InputError, match="has no CRS"):
        copernicus.fetch(replace(small.grid, crs=None))
    with pytest.raises(InputError, match="the limit is 16"):
        copernicus.fetch(about(-62, 16, 32620, half=300_000))
    assert terrain_server.asked == []
