"""Exposure and tables of loss, as people save them."""

import numpy as np
import pytest
import rasterio
import shapely

from emulation import InputError, hazard
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers.places import read_places
from emulation.risk import Exposure, Vulnerability, read_exposure
from tests.ensemble.writing import write_shapes

TOWN = shapely.box(584000, 1847000, 585000, 1848000)


@pytest.fixture
def table(tmp_path, montserrat):
    def read(text, count=None):
        (tmp_path / "people.csv").write_text(text)
        return read_exposure(tmp_path / "people.csv", montserrat.grid, count)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,lat,lon,population,presence\nA,16.7,-62.2,1140,0.5\nB,16.72,-62.2,30,\n",
        'Name,Lat,Long,Pop 2011,Time present (%)\nA,16.7,-62.2,"1,140",50\nB,16.72,-62.2,30,100\n',
        "Census\n\nname;lat;lon;residents;present\nA;16,7;-62,2;1.140;50%\nB;16,72;-62,2;30;1\n",
    ],
)
def test_a_table_of_people(table, montserrat, text):
    found = table(text)
    assert (found.count.tolist(), found.presence.tolist(), found.noun) == (
        [1140, 30],
        [0.5, 1],
        "people",
    )
    assert (found.x[0], found.y[0]) == pytest.approx(montserrat.grid.from_lonlat(-62.2, 16.7))
    assert [(zone.name, found.within(zone).tolist()) for zone in found.zones] == [
        ("A", [0]),
        ("B", [1]),
    ]


def test_a_row_with_no_position_is_a_warning(table):
    found = table("x,y,people\n584000,1847000,3\n,,900\n")
    assert found.warning == "people.csv: left out line 3, with no coordinates."


def test_each_is_one_only_if_nothing_else_could_be_the_count(table):
    assert table("id,E,N\n7,584000,1847000\n").count.tolist() == [1]
    text = "x,y,habitantes,floors\n584000,1847000,12,2\n"
    with pytest.raises(InputError, match="Give the count as one of habitantes, floors; or as 1"):
        table(text)
    assert (table(text, "Habitantes").count.item(), table(text, "1").count.item()) == (12, 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("people\n584000,1847000,-3", "line 2: people '-3' is negative"),
        ("people\n584000,1847000,", "line 2: people '' is empty"),
        ("people\n584000,1847000,many", "line 2: people 'many' is not a number"),
        ("people,presence\n584000,1847000,3,40", "must be from 0 to 1, or from 0% to 100%"),
        ("pop2001,pop2011\n584000,1847000,3,4", "one of pop2001, pop2011"),
        ("people\n584000,1847000,0", "is zero, or never present"),
        ("people\n184000,1847000,3", "lies outside the grid"),
    ],
)
def test_a_wrong_table_says_why(table, rows, message):
    with pytest.raises(InputError, match=message):
        table(f"x,y,{rows}\n")


def test_a_zones_count_is_spread_over_it_even_off_the_grid(montserrat, tmp_path):
    grid = montserrat.grid
    half_off = shapely.box(grid.bounds[0] - 500, 1849000, grid.bounds[0] + 500, 1850000)
    write_shapes(
        tmp_path / "z.gpkg", [TOWN, half_off], 32620, name=["A", "B"], population=[1000, 80]
    )
    found = read_exposure(tmp_path / "z.gpkg", grid)
    assert [found.count[found.within(zone)].sum() for zone in found.zones] == pytest.approx(
        [1000, 80]
    )
    assert found.count[found.within(found.zones[0])].max() == pytest.approx(1000 * 0.09**2)
    assert found.count[grid.cells_at(found.x, found.y) < 0].sum() == pytest.approx(40)


def test_footprints_count_one_each(montserrat, tmp_path):
    x = 584000 + 30.0 * np.arange(300)
    write_shapes(tmp_path / "b.shp", shapely.box(x, 1847000, x + 10, 1847010), 32620, osm_id=x)
    found = read_exposure(tmp_path / "b.shp", montserrat.grid)
    assert (found.count.sum(), found.zones) == (300, ())
    assert found.x == pytest.approx(x + 5)


def write_raster(path, values, transform, epsg, unit=""):
    profile = {
        "count": 1,
        "dtype": "float32",
        "nodata": -99,
        "transform": transform,
        "crs": f"EPSG:{epsg}",
    }
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], **profile) as raster:
        raster.write(values, 1)
        raster.units = [unit]


def test_a_raster_in_degrees_keeps_its_counts_and_their_place(montserrat, tmp_path):
    values = np.full((200, 200), -99.0)
    values[29, 78] = 600  # From 62.22° to 62.21° W, and 16.70° to 16.71° N.
    transform = rasterio.Affine(0.01, 0, -63, 0, -0.01, 17)
    write_raster(tmp_path / "p.tif", values, transform, 4326)
    found, grid = read_exposure(tmp_path / "p.tif", montserrat.grid), montserrat.grid
    assert found.count.sum() == pytest.approx(600)
    assert (found.x.mean(), found.y.mean()) == pytest.approx(
        grid.from_lonlat(-62.215, 16.705), abs=1
    )
    by_cell = np.bincount(grid.cells_at(found.x, found.y), found.count)
    assert np.median(by_cell[by_cell > 0]) == pytest.approx(600 * 90**2 / (1066 * 1106), rel=0.2)
    write_raster(tmp_path / "p.tif", values, transform, 4326, "people/km2")
    with pytest.raises(InputError, match="holds a density"):
        read_exposure(tmp_path / "p.tif", grid)
    write_raster(tmp_path / "p.tif", values - 1, transform, 4326)
    with pytest.raises(InputError, match=r"one count is -100\. If that is no data"):
        read_exposure(tmp_path / "p.tif", grid)


def test_a_population_column_of_places_is_used(fit):
    text = (
        b"name,latitude,longitude,population\nPlymouth,16.70555,-62.21292,4000\nHut,16.72,-62.2,\n"
    )
    places, _ = read_places(text, "p.csv", fit.ensemble.grid)
    rows = hazard.places(fit, extra=places).to_dataframe()
    row = rows.loc["Plymouth"]
    assert row["expected_people_reached"] == pytest.approx(4000 * row["probability"])
    assert rows["population"].count() == 1
    assert Exposure.of_places(places).count.tolist() == [4000]


@pytest.mark.parametrize(
    "text",
    [
        "depth,loss\n0.5,0.1\n2,1\n",
        "Flow depth (cm),Fatality rate (%),source\n200,100,b\n50,10,a\n",
        "height_m;damage ratio\n0,5;10%\n2;100%\n",
    ],
)
def test_a_table_of_loss(text):
    assert sorted(Vulnerability.read(text.encode(), "v.csv", Quantity()).points) == [
        (0.5, 0.1),
        (2, 1),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("depth,loss\n1,0.5\n2,0.4\n", "v.csv: Loss falls to 40% at 2 m, but must not"),
        ("depth,loss\n1,50\n", "must be from 0 to 1"),
        ("depth,loss\n1,0\n", "Every loss in the table is zero"),
        ("pressure,loss\n1,0.5\n", "needs one column of depth"),
        ("intensity (kPa),loss\n1,0.5\n", "'kPa', which cannot be converted to 'm'"),
        ("a,b\n1,0.5\n", "needs a column named loss"),
    ],
)
def test_a_wrong_table_of_loss_says_why(text, message):
    with pytest.raises(InputError, match=message):
        Vulnerability.read(text.encode(), "v.csv", Quantity())
