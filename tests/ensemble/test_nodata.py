"""A missing value is never a zero, and a zero is never missing."""

import numpy as np
import pytest

from emulation import Ensemble, Fit, InputError
from tests.ensemble.writing import CELL, SOUTH, WEST, foreign, write_ascii


def as_nodata(depths):
    return np.where(depths > 0, depths, np.nan)


@pytest.mark.parametrize("name", ["h{}.asc", "h{}.tif"])
def test_a_nodata_value_of_zero_is_dry(study, name):
    study.assert_whole(study.write(name, nodata=0).imported())


@pytest.mark.parametrize("spoil", ["thin rims", "one zero", "one run only"])
def test_nodata_that_may_be_dry_is_refused_until_it_is_explained(study, spoil):
    written = as_nodata(study.depths)
    if spoil == "thin rims":
        written[np.isnan(written) & (np.roll(written, 1, axis=1) > 0)] = 1e-5
    elif spoil == "one zero":
        written[0, 0, 0] = 0
    else:
        small = study.table["volume"].idxmin()
        written = np.where(np.arange(24)[:, None, None] == small, written, study.depths)
    with pytest.raises(InputError, match="nodata_is_dry"):
        study.write(depths=written).imported()
    study.assert_whole(study.imported(nodata_is_dry=True))
    kept = study.imported(nodata_is_missing=True)
    np.testing.assert_array_equal(np.isnan(kept.output), np.isnan(written))
    assert Fit(kept).ensemble.record.confirmed == {"nodata"}


@pytest.mark.parametrize("missing", ["a mask", "scattered cells", "half a run"])
def test_values_that_are_plainly_missing_stay_so(study, missing):
    written = study.depths.copy()
    if missing == "a mask":
        written[:, 8:11] = np.nan
    elif missing == "scattered cells":
        written[np.random.default_rng(0).random(written.shape) < 0.05] = np.nan
    else:
        written[5, :12] = np.nan
    study.assert_whole(study.write(depths=written).imported(), written)


def crop(study, margin):
    for run, depth in enumerate(study.depths):
        rows, columns = np.nonzero(depth)
        south, west = max(rows.min() - margin, 0), max(columns.min() - margin, 0)
        part = depth[south : rows.max() + margin + 1, west : columns.max() + margin + 1]
        write_ascii(
            study.root / f"runs/{run}.asc", part, WEST + CELL * west, SOUTH + CELL * south, CELL
        )


def test_a_flow_that_stays_within_its_raster_is_dry_beyond_it(study):
    like = study.write("{}.asc").imported().grid
    crop(study, margin=1)
    study.assert_whole(study.imported(like=like))


def test_rasters_that_are_cropped_to_their_flow(study):
    like = study.write("{}.asc").imported().grid
    crop(study, margin=0)
    with pytest.raises(InputError, match=r"cropped.*nodata_is_dry"):
        study.imported(like=like)
    study.assert_whole(study.imported(like=like, nodata_is_dry=True))


def test_a_flow_that_leaves_its_raster_is_unknown_beyond_it(study):
    study.write()
    write_ascii(study.root / "runs/h5.asc", study.depths[5, :, :12], WEST, SOUTH, CELL)
    study.depths[5, :, 12:] = np.nan
    for nodata_is_dry in False, True:
        study.assert_whole(study.imported(nodata_is_dry=nodata_is_dry))


@pytest.mark.parametrize("name", ["h{}.asc", "h{}.tif", "pileheightrecord.{:06}"])
def test_a_wholly_dry_run_is_a_real_zero(study, name):
    study.depths[3] = 0
    titan = name.startswith("pile")
    study.write(name, None if titan else as_nodata(study.depths))
    ensemble = study.imported(nodata_is_dry=True)
    assert len(ensemble) == 24 and (ensemble.output[3, 1:-1, 1:-1] == 0).all()
    assert "Wholly dry, and taken as real zeros: run 3." in " ".join(study.notes)


def test_titan2ds_films_are_dry_unless_a_cut_is_given(study):
    negligible = study.table["volume"].to_numpy() ** (1 / 3) / 1e4
    study.depths[:, 1, 1], study.depths[:, 1, 2] = 0.99 * negligible, 1.01 * negligible
    ensemble = study.write("pileheightrecord.{:06}").imported()
    assert not ensemble.output[:, 1, 1].any()
    np.testing.assert_array_equal(ensemble.output[:, 1, 2] > 0, 1.01 * negligible >= 0.005)
    assert ensemble.record.dry_cut == pytest.approx((0.005, negligible.max()))
    assert study.imported(dry=0.001).output[:, 1, 1].all()


@pytest.mark.parametrize(
    "encoding",
    [
        {"_FillValue": 0},
        {"_FillValue": None, "missing_value": 0},
        {"_FillValue": 0, "dtype": "int32", "scale_factor": 0.001},
    ],
)
def test_a_netcdf_fill_value_of_zero_is_dry(study, tmp_path, encoding):
    foreign(study, study.depths).to_netcdf(tmp_path / "e.nc", encoding={"height": encoding})
    study.assert_whole(Ensemble.open(tmp_path / "e.nc"))


def test_a_netcdf_ensemble_passes_the_same_guard(study, ghaut):
    foreign(study, as_nodata(study.depths)).to_netcdf("e.nc")
    assert "--nodata-is-dry" in ghaut("map", "e.nc", "-o", "m.nc", fails=True)
    ghaut("fit", "e.nc", "--nodata-is-dry", "-o", "fit.nc")
    study.assert_whole(Ensemble.open("fit.nc"))
