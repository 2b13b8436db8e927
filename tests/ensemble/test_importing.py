import gzip
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rasterio

from emulation import Ensemble, InputError
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.importing import ImportOptions, import_runs
from emulation.ensemble.readers.results import read_raster
from tests.ensemble.writing import write_ascii, write_tiff, write_titan

CCW = Conventions(angles="ccw-from-east")


@pytest.mark.parametrize("form", ["titan", "gzip", "corner", "center", "north up", "south up"])
def test_the_records_import_to_the_bundled_runs(records, montserrat, tmp_path, form):
    for i, source in enumerate(sorted((records / "runs").iterdir())):
        place = (read_raster(source).values, 580300, 1843260, 90)
        if form == "titan":
            shutil.copy(source, tmp_path)
        elif form == "gzip":
            (tmp_path / f"{source.name}.gz").write_bytes(gzip.compress(source.read_bytes(), 1))
        elif form in ("corner", "center"):
            write_ascii(tmp_path / f"utm20_run{i}_hmax0000.asc", *place, origin=form)
        else:
            write_tiff(tmp_path / f"{i}.TIF", *place, north_up=form == "north up")
    ensemble, notes = import_runs(
        records / "design.csv", tmp_path, CCW, ImportOptions("EPSG:32620")
    )
    # The bundled runs leave out the dome, and are stored to 1 cm. Only TITAN2D's films are cut.
    bundled, is_titan = montserrat.output[:60], form in ("titan", "gzip")
    differing = np.abs(ensemble.output - bundled) > (0.0101 if is_titan else 0.1)
    assert not differing.any()
    for name, values in montserrat.design.values.items():
        np.testing.assert_allclose(ensemble.design.values[name], values[:60], rtol=1e-9)
    assert ensemble.grid.matches(montserrat.grid) and ensemble.grid.crs.to_epsg() == 32620
    assert any("reach the grid's edge" in note for note in notes)


@pytest.fixture
def folder(tmp_path):
    """Six runs, each as deep as its id plus one. Returns a function that imports them."""
    (tmp_path / "runs").mkdir()
    for run in range(6):
        write_titan(
            tmp_path / f"runs/pileheightrecord.{run:06}", np.pad(np.full((2, 4), run + 1.0), 2)
        )
    table = pd.DataFrame({"run": range(6), "volume": 1e5 * 2 ** np.arange(6)})
    table.sample(frac=1, random_state=1).to_csv(tmp_path / "design.csv", index=False)
    return lambda **options: import_runs(
        tmp_path / "design.csv", tmp_path / "runs", None, ImportOptions(**options)
    )


def test_runs_are_matched_by_id(folder):
    ensemble, notes = folder()
    np.testing.assert_array_equal(ensemble.output[:, 2, 2], ensemble.run_ids + 1)
    np.testing.assert_array_equal(ensemble.design.values["volume"], 1e5 * 2.0**ensemble.run_ids)
    assert np.isnan(ensemble.output[:, 0]).all()
    assert not any("edge" in note for note in notes)


@pytest.mark.parametrize(
    "name", ["job_{}/pileheightrecord.-00001", "batch2/{}/out/pileheightrecord.000000"]
)
def test_the_id_may_be_the_folders(folder, tmp_path, name):
    for run, path in enumerate(sorted((tmp_path / "runs").iterdir())):
        (target := tmp_path / "runs" / name.format(run)).parent.mkdir(parents=True)
        path.rename(target)
    ensemble = folder()[0]
    np.testing.assert_array_equal(ensemble.output[:, 2, 2], ensemble.run_ids + 1)


def test_ids_may_be_words(folder, tmp_path):
    words = ["a", "a_b", "B1", "B10", "c", "d"]
    for word, path in zip(words, sorted((tmp_path / "runs").iterdir()), strict=True):
        path.rename(path.with_name(f"pileheightrecord.{word}"))
    pd.DataFrame({"id": words, "volume": 1e5 * 2 ** np.arange(6)}).to_csv(
        tmp_path / "design.csv", index=False
    )
    ensemble = folder()[0]
    assert ensemble.output[:, 2, 2].tolist() == [1, 2, 3, 4, 5, 6]
    ensemble.save(tmp_path / "saved.nc")
    assert Ensemble.open(tmp_path / "saved.nc").run_ids.tolist() == words


def test_ids_that_are_off_by_one_are_refused(folder, tmp_path):
    pd.DataFrame({"run": range(1, 7), "volume": 1e5 * 2 ** np.arange(6)}).to_csv(
        tmp_path / "design.csv", index=False
    )
    with pytest.raises(InputError, match="off by one"):
        folder(skip_bad=True)


def test_a_table_without_ids_counts_from_where_the_files_do(folder, tmp_path):
    pd.DataFrame({"volume": 1e5 * 2 ** np.arange(6)}).to_csv(tmp_path / "design.csv", index=False)
    assert folder()[0].run_ids.tolist() == list(range(6))
    (tmp_path / "runs/pileheightrecord.000000").unlink()
    with pytest.raises(InputError, match="first_id"):
        folder(skip_bad=True)
    assert folder(skip_bad=True, first_id=0)[0].design.values["volume"][0] == 2e5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "no result file"),
        (lambda path: path.write_text(""), "empty"),
        (lambda path: path.write_text(path.read_text()[:-20]), "truncated"),
        (lambda path: path.write_text(path.read_text().replace(" 4 ", " nan ")), "failed"),
        (
            lambda path: path.write_text(path.read_text().replace(" 4 ", " 1e30 ")),
            "must lie between",
        ),
        (
            lambda path: path.write_text("Nx=99999: X={0, 1}\nNy=99999: Y={0, 1}\nPileheight=\n0"),
            "limit",
        ),
    ],
)
def test_a_bad_run_is_named_and_can_be_skipped(folder, tmp_path, damage, message):
    damage(tmp_path / "runs/pileheightrecord.000003")
    with pytest.raises(InputError, match=f"run 3 .*{message}.*skip_bad"):
        folder()
    ensemble, notes = folder(skip_bad=True)
    assert sorted(ensemble.run_ids) == [0, 1, 2, 4, 5]
    np.testing.assert_array_equal(ensemble.design.values["volume"], 1e5 * 2.0**ensemble.run_ids)
    assert any("Skipped run 3" in note for note in notes)


def test_other_resolutions_and_extents_go_on_one_grid(folder, tmp_path):
    write_titan(tmp_path / "runs/pileheightrecord.000001", np.pad(np.full((4, 8), 2.0), 4), step=5)
    write_titan(
        tmp_path / "runs/pileheightrecord.000002",
        np.pad(np.full((2, 4), 3.0), [(2, 2), (5, 2)]),
        west=-30,
    )
    ensemble, notes = folder()
    assert ensemble.grid.bounds == pytest.approx((-30, 0, 80, 60))
    scaled = ensemble.output / (ensemble.run_ids[:, None, None] + 1)
    np.testing.assert_allclose(
        scaled[:, 1:-1, 4:-1], np.broadcast_to(np.pad(np.ones((2, 4)), 1), (6, 4, 6)), atol=1e-5
    )
    assert (ensemble.output[ensemble.run_ids != 2, 1:-1, :4] == 0).all()  # They stay within.
    with pytest.raises(InputError, match="wholly outside"):
        folder(like=replace(ensemble.grid, x=ensemble.grid.x + 1000))
    assert any("resampled" in note for note in notes)


def test_the_fringe_becomes_zero_and_nodata_is_never_guessed_to_be_dry(folder, tmp_path):
    shutil.rmtree(tmp_path / "runs")
    (tmp_path / "runs").mkdir()
    for run in range(6):
        write_ascii(
            tmp_path / f"runs/{run}.asc", np.where(np.arange(16).reshape(2, 8) <= run, 1.0, np.nan)
        )
    with pytest.raises(InputError, match="nodata_is_dry"):
        folder()
    assert folder(nodata_is_dry=True)[0].wet_runs[0].tolist() == [6, 5, 4, 3, 2, 1, 0, 0]
    for run in range(6):
        write_ascii(tmp_path / f"runs/{run}.asc", np.array([[0.0049, 0.005], [np.nan, 0]]))
    np.testing.assert_array_equal(folder()[0].output[0], np.float32([[0, 0.005], [np.nan, 0]]))


def test_crs_problems_are_named(folder, tmp_path):
    (tmp_path / "runs/pileheightrecord.000000").unlink()
    write_tiff(tmp_path / "runs/0.tif", np.eye(6, 8))
    with pytest.raises(InputError, match="one CRS"):
        folder(crs="EPSG:32633")
    write_tiff(tmp_path / "runs/0.tif", np.eye(6, 8), crs="EPSG:4326")
    with pytest.raises(InputError, match="not projected in metres"):
        folder()


def test_colima(outside):
    raster = read_raster(outside / "colima_pileheightrecord.gz")
    assert raster.grid.bounds == pytest.approx((641941, 2154941, 645559, 2158559), abs=1e-3)
    plain = np.loadtxt(outside / "colima_pileheightrecord.gz", skiprows=3)
    np.testing.assert_allclose(raster.values[1:-1, 1:-1], plain[1:-1, 1:-1], rtol=1e-6, atol=1e-30)


def test_r_avaflow(outside):
    raster = read_raster(outside / "ravaflow_hflow_max.asc.gz")
    with rasterio.open(f"/vsigzip/{outside / 'ravaflow_hflow_max.asc.gz'}") as theirs:
        assert raster.grid.bounds == pytest.approx(tuple(theirs.bounds))
        np.testing.assert_array_equal(
            raster.values, theirs.read(1, masked=True).filled(np.nan)[::-1]
        )
