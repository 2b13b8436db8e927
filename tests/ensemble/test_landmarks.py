"""Places and coastlines as people save them."""

import json
import zipfile

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely

from dashboard.export.table import csv
from emulation import InputError, hazard
from emulation.ensemble.geometry import Grid, Place, merged
from emulation.ensemble.readers.coastline import read_coastline
from emulation.ensemble.readers.coordinates import parse_point
from emulation.ensemble.readers.places import read_places
from emulation.hazard.locating import find_site, parse_site

POINT = pyproj.Transformer.from_crs(4326, 32620).transform(16.705, -62.213)


def read(montserrat, text, **options):
    content = text if isinstance(text, bytes) else text.encode()
    return read_places(content, "p.csv", montserrat.grid, **options)


@pytest.mark.parametrize(
    "text",
    [
        "name;lat;lon\nA;16,705;-62,213",
        "Place;Long;Lat\nA;−62.213;16.705",
        "Station,Latitude (°N),Longitude (°W)\nA,16.705,62.213",
        "Station,Latitude (°N),Longitude (°W)\nA,16.705,-62.213",
        "Pueblo,°N,°W\nA,16.705,62.213",
        "id,lat_n,lon_w,Ort\n7,16.705,62.213,A",
        "name,lat,lon\nA,16.705 N,62.213° W",
        "name,lat,lon\nA,N16 42.3,W062 12.78",
        "name\tlat\tlon\nA\t16°42′18″N\t62°12'46.8\"W",
        "name,lat,lon\nA,16:42:18,-62:12:46.8",
        "name,lat,lon\n,deg N,deg W\nA,16.705,62.213",
        'name,town,Coordinates\nA,B,"16.705 N, 62.213 W"',
        f"name,Easting (km),northing_km\nA,{POINT[0] / 1000},{POINT[1] / 1000}",
        f"name,x,y\n-,ft,ft\nA,{POINT[0] / 0.3048},{POINT[1] / 0.3048}",
    ],
)
def test_a_table_of_places(montserrat, text):
    (place,), note = read(montserrat, text)
    assert (place.name, note) == ("A", "")
    assert (place.x, place.y) == pytest.approx(POINT, abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "16.705, -62.213",
        "16.705,-62.213",
        "16.705 -62.213",
        "16,705; -62,213",
        "16,705, -62,213",
        "16.705 N, 62.213 W",
        "62.213W 16.705N",
        "N 16.705 W 62.213",
        "16°42'18\"N 62°12'46.8\"W",
        "(16° 42.3′ N, 62° 12.78′ W)",
        "{}, {}".format(*POINT),
        "{} E, {} N".format(*POINT),
        "{1} N {0} E".format(*POINT),
    ],
)
def test_a_typed_point(montserrat, text):
    assert parse_point(montserrat.grid, text) == pytest.approx(POINT, abs=0.01)
    assert parse_site(montserrat, text).x == pytest.approx(POINT[0], abs=0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,lat,lon\na,95,0", "line 2: .* within ±90"),
        ("name,x,y\na,-62,16", "look like degrees"),
        ("name,z\na,1", "needs columns"),
        ("name,lat,lon\na,62 W,16 N", "line 2: .* is marked"),
        ("name,lat,lon\na,16°72',-62", "line 2: .* degrees, minutes and seconds"),
        ("lat,lon,label_only\n16,-62,no", "needs a column of names"),
        ("name,lat,lon\na,,", "No row"),
        ("name,lat,lon\nŁódź,16.7,-62.2".encode("cp1250"), "not UTF-8.*`encoding`"),
    ],
)
def test_a_bad_table_is_named(montserrat, text, message):
    with pytest.raises(InputError, match=message):
        read(montserrat, text)


def test_degrees_need_a_crs(montserrat):
    with pytest.raises(InputError, match="no CRS"):
        read_places(b"name,lat,lon\na,16,-62", "p.csv", Grid(montserrat.grid.x, montserrat.grid.y))


def test_names_are_kept_as_they_were_written(montserrat):
    text = "name,x,y\n# wells\n#1,500,500\nb\x1bc,600,600\nŁódź <b>,700,700\n"
    for content, encoding in (
        (text, None),
        (text.encode("utf-16"), None),
        (text.encode("cp1250"), "cp1250"),
    ):
        places, _ = read(montserrat, content, encoding=encoding)
        assert [each.name for each in places] == ["#1", "b c", "Łódź <b>"]


def test_a_row_with_no_coordinates_is_left_out_and_named(montserrat):
    places, note = read(montserrat, "name,lat,lon\na,,\nb,16.7,-62.2\nc,n/a,n/a\nd,16.7,")
    assert [place.name for place in places] == ["b"]
    assert note == "p.csv: left out line 2, line 4, line 5, with no coordinates."


def test_ghauts_own_table_of_places_reads_back(fit):
    own, extra = fit.ensemble.landmarks.places, Place("=1+1", *POINT)
    places, _ = read_places(csv(hazard.places(fit, extra=[extra])), "p.csv", fit.ensemble.grid)
    assert [(p.name, p.label_only) for p in places] == [
        (p.name, p.label_only) for p in (*own, extra)
    ]
    assert merged((*own, extra), places) == (*own, extra)


def test_two_places_of_one_name_are_not_told_apart_by_order(montserrat):
    with pytest.raises(InputError, match="2 places are named 'plymouth'"):
        find_site(montserrat, "plymouth", [Place("Plymouth", 587000, 1850000)])


ISLAND = shapely.box(582_000, 1_845_000, 590_000, 1_855_000)


@pytest.mark.parametrize(
    ("name", "epsg"),
    [("c.gpkg", 3857), ("c.shp", 32620), ("c.zip", 4326), ("c.kml", 4326), ("c.geojson", 4326)],
)
def test_a_coastline_in_any_format_and_crs(montserrat, tmp_path, name, epsg):
    to_theirs = pyproj.Transformer.from_crs(32620, epsg, always_xy=True).transform
    shapes = [ISLAND, shapely.box(0, 0, 9, 9)]
    found = shapely.to_wkb(shapely.transform(shapes, to_theirs, interleaved=False))
    path = tmp_path / name
    written = path.with_suffix(".shp") if name == "c.zip" else path
    driver = "KML" if name == "c.kml" else None
    pyogrio.raw.write(
        written, found, [], [], driver=driver, geometry_type="Polygon", crs=f"EPSG:{epsg}"
    )
    if name == "c.zip":
        parts = list(tmp_path.iterdir())
        with zipfile.ZipFile(path, "w") as archive:
            for part in parts:
                archive.write(part, part.name)
    (land,), shores = read_coastline(path, montserrat.grid)
    assert not shores and shapely.Polygon(land).hausdorff_distance(ISLAND) < 0.1


def test_geojson_lines_in_degrees_or_the_grids_metres(montserrat, tmp_path):
    path = tmp_path / "coast.geojson"

    def shore(*points):
        path.write_text(json.dumps({"type": "LineString", "coordinates": points}), "utf-16")
        return read_coastline(path, montserrat.grid)[1][0]

    np.testing.assert_allclose(shore([-62.213, 16.705], [-62.18, 16.72])[0], POINT)
    np.testing.assert_allclose(shore(POINT, [588_000, 1_850_000])[0], POINT)
    with pytest.raises(InputError, match="outside the grid"):
        shore([-60, 10], [-61, 11])
    path.write_text("{")
    with pytest.raises(InputError, match="not a vector file"):
        read_coastline(path, montserrat.grid)
