"""Visitors' files, which the cache keeps."""

import io
import shutil
import zipfile

import pytest
import shapely

from dashboard.app.uploads import Uploaded
from emulation import InputError, read_zones
from tests.ensemble.writing import write_shapes

SQUARE = shapely.box(584000, 1847000, 585000, 1848000)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["z.geojson", "z.gpkg", "z.kml", "z.shp"])
def test_each_format_opens_alone_or_zipped(montserrat, tmp_path, name):
    write_shapes(tmp_path / name, [SQUARE], 32620, Name=["Town"])
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    for label, content in {
        "../a b.zip": zipped(files),
        **(files if len(files) == 1 else {}),
    }.items():
        with Uploaded.keep(content, label).reading() as path:
            (zone,), _ = read_zones(path, montserrat.grid)
        assert (zone.name, zone.size) == ("Town", pytest.approx(1e6, rel=1e-4))


@pytest.mark.parametrize(
    ("name", "content"),
    [("z.zip", b"PK"), ("z.gpkg", b"text"), ("z.zip", zipped({"a.kml": "<gml/>"}))],
    ids=["cut short", "text", "in a zip"],
)
def test_a_file_that_is_not_what_its_name_says_is_refused(name, content):
    with pytest.raises(InputError, match="is not the kind of file that its name says"):
        Uploaded.keep(content, name)


def test_a_file_that_the_cache_has_lost_is_asked_for_again():
    kept = Uploaded.keep(b"x,y", "people.csv")
    with kept.reading() as path:
        shutil.rmtree(path.parent)
    with pytest.raises(InputError, match=r"no longer has people\.csv"), kept.reading():
        pass
