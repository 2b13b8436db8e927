"""Zonations and zones as files, read back."""

import sqlite3
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest
import shapely
import xarray as xr
from PIL import Image

from dashboard.export.vector import zones_file
from emulation import Zone, hazard, read_zones
from tests.dashboard.reading import words_of

NAMES = ["=1+1", "<b>x</b>", r"$\bad$"]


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


def test_saved_zones_open_as_they_were(fit, tmp_path):
    grid, road = fit.ensemble.grid, shapely.LineString([(583000, 1846000), (589000, 1856000)])
    zones = (*fit.ensemble.landmarks.zones, Zone.of('"A" <1>', road))
    (tmp_path / "z.geojson").write_bytes(zones_file(zones, grid))
    for saved, opened in zip(zones, read_zones(tmp_path / "z.geojson", grid)[0], strict=True):
        assert (saved.name, saved.note, saved.kind) == (opened.name, opened.note, opened.kind)
        assert saved.shape.hausdorff_distance(opened.shape) < 0.3
