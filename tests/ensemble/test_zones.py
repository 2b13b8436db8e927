"""Zones: their files, and the cells that they touch."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pyproj
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.process import ROOT
from emulation import Ensemble, InputError, Zone, read_zones
from emulation.ensemble.geometry import Grid
from emulation.ensemble.touching import Touched
from tests.ensemble.writing import write_shapes

SQUARE = shapely.box(584000, 1847000, 585000, 1848000)
ROAD = shapely.LineString([(583000, 1849000), (583000, 1852000)])
GRID = Grid(50 + 100.0 * np.arange(12), 40 + 80.0 * np.arange(9))
corners = st.lists(
    st.tuples(st.integers(-300, 1500), st.integers(-200, 900)), min_size=3, max_size=8, unique=True
)


def feature(geometry, **properties):
    return {"type": "Feature", "properties": properties, "geometry": geometry}


def polygon(*ring):
    return {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}


@pytest.fixture
def read(tmp_path, montserrat):
    def read_features(*features):
        path = tmp_path / "zones.geojson"
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
        return read_zones(path, montserrat.grid)

    return read_features


@given(corners, st.booleans())
def test_the_touched_cells_are_those_that_a_slow_search_finds(points, is_area):
    points = np.array(points) + 0.37
    zone = Zone.of("z", shapely.Polygon(points) if is_area else shapely.LineString(points))
    x, y = GRID.centres(np.arange(12 * 9))
    pieces = shapely.intersection(zone.shape, shapely.box(x - 50, y - 40, x + 50, y + 40))
    sizes = shapely.area(pieces) if zone.kind == "area" else shapely.length(pieces)
    found = Touched.by(zone.shape, GRID)
    shares = np.bincount(found.cells, found.shares, len(x))
    assert set(np.flatnonzero(sizes > 1e-5)) <= set(found.cells)
    assert not shapely.is_empty(pieces[found.cells]).any()
    assert shares == pytest.approx(sizes / zone.size, abs=1e-5)
    assert found.off_grid + found.shares.sum() == pytest.approx(1)
    assert shapely.dwithin(zone.shape, shapely.points(found.points), 1e-6).all()


def test_a_long_outline_is_cut_as_a_short_one_is():
    circle = shapely.Point(600, 360).buffer(300, quad_segs=2000)
    found = Touched.by(circle, GRID)
    x, y = GRID.centres(found.cells)
    areas = shapely.area(circle & shapely.box(x - 50, y - 40, x + 50, y + 40))
    assert found.shares == pytest.approx(areas / circle.area)


@pytest.mark.parametrize(
    ("name", "epsg"),
    [("z.geojson", 4326), ("z.geojson", 32620), ("z.gpkg", 3857), ("z.shp", 2004), ("z.kml", 4326)],
)
def test_any_format_in_any_crs_gives_the_same_zone(montserrat, tmp_path, name, epsg):
    to_file = pyproj.Transformer.from_crs(32620, epsg, always_xy=True).transform
    shape = shapely.transform(SQUARE, to_file, interleaved=False)
    write_shapes(tmp_path / name, [shape], epsg, Name=["Bañes <b>"])
    (zone,), note = read_zones(tmp_path / name, montserrat.grid)
    assert (zone.name, zone.kind, note) == ("Bañes <b>", "area", "")
    assert zone.shape.hausdorff_distance(SQUARE) < 0.1


def test_a_zip_gives_every_shapefile_in_it(montserrat, tmp_path):
    write_shapes(tmp_path / "areas.shp", [SQUARE], 32620, ZONE_NAME=["Town"])
    write_shapes(tmp_path / "roads.shp", [ROAD], 32620, ROAD=["A1"])
    parts = sorted(tmp_path.iterdir())
    with zipfile.ZipFile(tmp_path / "my zones.zip", "w") as archive:
        for part in parts:
            archive.write(part, f"export/{part.name}")
            archive.writestr(f"__MACOSX/export/._{part.name}", "")
    zones, _ = read_zones(tmp_path / "my zones.zip", montserrat.grid)
    assert [(z.name, z.kind, z.size) for z in zones] == [
        ("Town", "area", 1e6),
        ("A1", "road", 3000),
    ]


def test_with_no_crs_it_says_what_it_took_or_refuses(montserrat, tmp_path):
    path, grid = tmp_path / "z.shp", montserrat.grid
    degrees = shapely.transform(SQUARE, grid.to_lonlat, interleaved=False)
    for shape, taken in (SQUARE, "the grid's own metres"), (degrees, "WGS84 degrees"):
        write_shapes(path, [shape], None, name=["Town"])
        (zone,), note = read_zones(path, grid)
        assert zone.shape.hausdorff_distance(SQUARE) < 0.1
        assert note == f"z.shp states no CRS, so its coordinates are taken as {taken}."
    with pytest.raises(InputError, match="no CRS, so the file must be in the grid's own metres"):
        read_zones(path, replace(grid, crs=None))
    write_shapes(path, [shapely.box(376000, 1847000, 377000, 1848000)], None, name=["Town"])
    with pytest.raises(InputError, match=r"outside the grid. Check its CRS: a shapefile needs its"):
        read_zones(path, grid)


def test_awkward_shapes_keep_all_their_ground(read):
    x, y = 584000, 1847000
    bow_tie = polygon((x, y), (x + 1000, y + 1000), (x + 1000, y), (x, y + 1000))
    turns = 4 * np.pi * np.arange(5) / 5
    star = polygon(*zip(x + 1000 * np.cos(turns), y + 1000 * np.sin(turns), strict=True))
    overlapping = shapely.MultiPolygon([SQUARE, shapely.affinity.translate(SQUARE, 500)])
    mixed = shapely.GeometryCollection([SQUARE, ROAD])
    shapes = [overlapping, shapely.force_3d(SQUARE, 300), mixed]
    given = [bow_tie, star, *map(shapely.geometry.mapping, shapes)]
    tie, star, both, flat, mixed = read(*(feature(each) for each in given))[0]
    assert (tie.size, both.size, flat.size) == (5e5, 1.5e6, 1e6)
    assert star.shape.contains(shapely.Point(x, y))
    assert (tie.name, flat.shape.has_z) == ("Area 1", False)
    assert mixed.shape.covers(ROAD) and mixed.shape.covers(SQUARE)


def test_a_line_in_a_mixed_shape_touches_its_cells_too():
    mixed = shapely.GeometryCollection(
        [shapely.box(10, 10, 20, 20), shapely.LineString([(510, 10), (520, 10)])]
    )
    assert sorted(Touched.by(mixed, GRID).cells) == [0, 5]


def test_stretches_of_one_name_are_one_road_and_empty_shapes_are_named(read):
    stretches = [
        shapely.geometry.mapping(shapely.affinity.translate(ROAD, 0, dy)) for dy in (0, 3000)
    ]
    empty = feature({"type": "Polygon", "coordinates": []}, name="Void")
    (road,), note = read(*(feature(each, name="A1") for each in stretches), empty, feature(None))
    assert road.size == 6000
    assert "left out Void, shape 4, with no shape" in note and "joined into one zone" in note


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "has no polygon or line"),
        ([feature(None, name="a")], "has no polygon or line"),
        ([feature(polygon((16.7, -62.2), (16.8, -62.2), (16.8, -62.1)))], "longitude comes before"),
        ([feature(shapely.geometry.mapping(SQUARE), name="n" * 101)], "over 100 characters"),
        ([feature(shapely.geometry.mapping(SQUARE))] * 1001, "1,001 zones; the limit is 1,000"),
    ],
)
def test_a_file_of_no_use_says_why(read, features, message):
    with pytest.raises(InputError, match=message):
        read(*features)


@pytest.mark.parametrize("name", ["z.geojson", "z.gpkg", "z.zip", "z.kml", "z.shp"])
def test_a_damaged_file_says_so(montserrat, tmp_path, name):
    (tmp_path / name).write_text('{"type": "FeatureColl')
    with pytest.raises(InputError, match="is damaged, or is not a vector file"):
        read_zones(tmp_path / name, montserrat.grid)


def test_the_bundled_zones_are_their_files_and_say_what_they_are(montserrat):
    zones = montserrat.landmarks.zones
    assert zones == read_zones(ROOT / "data/montserrat/zones.geojson", montserrat.grid)[0]
    assert {zone.note for zone in zones} == {"Model-drawn examples, not official zones."}


def test_zones_attach_to_a_fit_without_changing_it(ghaut, fit_file, fit, tmp_path):
    write_shapes(tmp_path / "z.gpkg", [SQUARE], 32620, name=["Town"])
    assert "with 1 zones and 13 places" in ghaut(
        "attach", fit_file, "--zones", "z.gpkg", "-o", "f.nc"
    )
    attached = type(fit).open("f.nc")
    assert attached.ensemble.landmarks.zones == (Zone.of("Town", SQUARE),)
    assert attached.emulator().checksum == fit.emulator().checksum
    assert attached.ensemble.scenarios == fit.ensemble.scenarios
    assert Ensemble.open("f.nc").landmarks.credit == fit.ensemble.landmarks.credit
