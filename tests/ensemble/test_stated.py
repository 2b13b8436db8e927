"""What a file states is used."""

import gzip

import numpy as np
import pyproj
import pytest
import xarray as xr

from dashboard.terrain import relief
from emulation import Ensemble, InputError
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import results
from tests.ensemble.writing import CELL, SOUTH, WEST, foreign, write_ascii, write_tiff, write_titan

KEYWORDS = "Projection UTM\nZone 33\nDatum WGS84\nSpheroid WGS84\nUnits METERS\nParameters\n"
UTM33 = pyproj.CRS(32633)


def beside(study, ending, text):
    for path in list((study.root / "runs").glob("h*.???")):
        if path.suffix in (".asc", ".tif"):
            path.with_name(path.stem + ending).write_text(text)


@pytest.mark.parametrize("kind", ["asc", "tif"])
@pytest.mark.parametrize("gzipped", [False, True])
def test_sidecars_give_nodata_scale_unit_and_crs(study, kind, gzipped):
    study.depths[:, 0, 0] = np.nan
    stored = np.nan_to_num(study.depths * 50, nan=9000)
    study.write(f"h{{}}.{kind}", stored, **({"crs": None, "nodata": None} if kind == "tif" else {}))
    band = "<NoDataValue>9000</NoDataValue><Scale>2</Scale><UnitType>cm</UnitType>"
    if kind == "asc":
        study.write("h{}.asc", stored, nodata=9000)
    pam = f'<PAMDataset><PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>'
    beside(study, f".{kind}.aux.xml", pam)
    beside(study, ".prj", KEYWORDS if kind == "asc" else UTM33.to_wkt("WKT1_ESRI"))
    for path in list((study.root / "runs").glob(f"*.{kind}")) if gzipped else ():
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    ensemble = study.imported()
    study.assert_whole(ensemble)
    assert ensemble.grid.crs == UTM33


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_a_world_file_places_a_plain_tiff(study):
    for run, depth in enumerate(study.depths):
        write_tiff(study.root / f"runs/h{run}.tif", depth, step=0, crs=None)
    beside(study, ".tfw", f"{CELL}\n0\n0\n{-CELL}\n{WEST + 50}\n{SOUTH + 2350}\n")
    ensemble = study.imported()
    study.assert_whole(ensemble)
    assert ensemble.grid.bounds == (WEST, SOUTH, WEST + 2400, SOUTH + 2400)


@pytest.mark.parametrize(("unit", "size"), [("cm", 0.01), ("ft", 0.3048), ("Millimetres", 0.001)])
def test_depths_in_other_units(study, unit, size):
    study.assert_whole(study.write("h{}.tif", study.depths / size, units=unit).imported())
    study.assert_whole(study.write("h{}.tif", study.depths / size).imported(unit=unit))
    data = foreign(study, study.depths / size)
    data["height"].attrs["units"] = unit
    study.assert_whole(Ensemble.from_dataset(data))


def test_less_is_worse_holds_with_no_quantity_named(study):
    assert study.write().imported(less_is_worse=True).quantity == Quantity(less_is_worse=True)


def test_a_bands_unit_names_another_quantitys(study):
    with pytest.raises(InputError, match="its depth is in 'kPa'"):
        study.write("h{}.tif", units="kPa").imported()
    assert study.imported(quantity="pressure").quantity == Quantity("pressure", "kPa")
    study.assert_whole(study.imported(quantity="pressure", unit="Pa"), study.depths * 1000)
    with pytest.raises(InputError, match="Give `quantity`"):
        study.imported(unit="kPa")


@pytest.mark.parametrize("word", ["null", "NaN", "*", "NA"])
def test_nodata_may_be_a_word(study, word):
    study.depths[:, 0, 0] = np.nan
    study.assert_whole(study.write(nodata=word).imported())


def test_an_ascii_grid_with_decimal_commas_but_not_with_a_stray_word(study):
    for path in study.write().root.glob("runs/*"):
        path.write_text(path.read_text().replace(".", ","), "utf-8-sig")
    study.assert_whole(study.imported())
    path.write_text(path.read_text("utf-8-sig").replace(" 0 ", " oops ", 1))
    with pytest.raises(InputError, match="oops"):
        study.imported()


@pytest.mark.parametrize("crs", ['LOCAL_CS["site",UNIT["metre",1]]', "EPSG:4326"])
def test_a_given_crs_replaces_one_of_no_use(study, crs):
    with pytest.raises(InputError, match="give `crs`"):
        study.write("h{}.tif", crs=crs).imported()
    assert study.imported(crs="EPSG:32633").grid.crs == UTM33


def test_a_vertical_datum_is_no_obstacle(study):
    study.write("h{}.tif", crs="EPSG:32633+5773")
    for given in None, "EPSG:32633", "EPSG:32633+3855":
        assert study.imported(crs=given).grid.crs == UTM33


@pytest.mark.parametrize(
    "place", [(14.3, 40.7, 0.01), (-62.2, 16.7, 1e-4), (10, 40, 0.25), (500, 4000, 0.1)]
)
def test_cells_in_degrees_or_kilometres_are_not_metres(study, place):
    for run, depth in enumerate(study.depths):
        write_ascii(study.root / f"runs/{run}.asc", depth, *place)
    with pytest.raises(InputError, match="looks like degrees or kilometres"):
        study.imported(crs="EPSG:32633")
    west, south, cell = place
    axes = {"x": west + cell * np.arange(24), "y": south + cell * np.arange(24)}
    with pytest.raises(InputError, match="looks like degrees or kilometres"):
        Ensemble.from_dataset(foreign(study, study.depths).assign_coords(axes))


def test_netcdf_as_other_programs_write_it(study):
    expected = Ensemble.from_dataset(foreign(study, study.depths))
    data = foreign(study, study.depths)
    data["volume"] = np.log10(data["volume"] / 1e9).assign_attrs(units="log10(km3)")
    data["basal_friction"] = np.radians(data["basal_friction"]).assign_attrs(units="rad")
    data = data.set_coords("basal_friction").assign_coords(
        {axis: (axis, data[axis].values / 1000, {"units": "km"}) for axis in "xy"},
    )
    data.coords["run_id"] = "run", np.arange(24) ** 2
    parameters = {key: value for key, value in UTM33.to_cf().items() if key != "crs_wkt"}
    data["utm"] = xr.DataArray(0, attrs=parameters)
    data["height"].attrs["grid_mapping"] = "utm"
    found = Ensemble.from_dataset(data)
    assert found.grid.crs == UTM33 and found.grid.matches(expected.grid)
    assert list(found.design.values) == list(expected.design.values)
    np.testing.assert_allclose(found.design.unit, expected.design.unit)


def test_a_netcdf_direction_that_says_it_is_from_east(study):
    attrs = {"long_name": "angle, anticlockwise from east", "design_range": [0, 120]}
    data = foreign(study, study.depths).assign(direction=("run", np.arange(24) * 5.0, attrs))
    for _ in range(2):  # What Ghaut then writes is a bearing, and is not turned again.
        ensemble = Ensemble.from_dataset(data)
        np.testing.assert_allclose(
            ensemble.design.values["direction"], (90 - np.arange(24) * 5) % 360
        )
        assert ensemble.design.inputs["direction"].describe() == "330° to 90°"
        data = ensemble.to_dataset()


@pytest.mark.parametrize(("name", "change"), [("volume", np.log10), ("basal_friction", np.radians)])
def test_a_netcdf_input_that_looks_like_another_unit_is_refused(study, name, change):
    data = foreign(study, study.depths)
    with pytest.raises(InputError, match=f"{name} is too small.*units attribute"):
        Ensemble.from_dataset(data.assign({name: change(data[name])}))


def test_relief_comes_from_titan2ds_elevation_grid(study, tmp_path):
    slope = 50.0 * np.indices((48, 48))[1]  # It rises to the east, and so faces the sun.
    write_titan(tmp_path / "runs/elevation.grid", slope, WEST, SOUTH, CELL / 2)
    study.write("pileheightrecord.{:06}").imported().save(tmp_path / "e.nc")
    ensemble = Ensemble.open(tmp_path / "e.nc")
    np.testing.assert_allclose(ensemble.landmarks.terrain[5, 1:-1], 100 * np.arange(1, 23) + 25)
    for dem in None, tmp_path / "runs/elevation.grid":
        light = relief.of(ensemble, dem).light[450, 450] / relief.FLAT
        assert light == pytest.approx((1 + 0.5**0.5) / 2**0.5, abs=0.02)


@pytest.mark.parametrize("option", ["cell_size", "like"])
def test_the_size_limit_is_checked_before_the_runs_are_read(study, monkeypatch, option):
    fine = study.write().imported(cell_size=10).grid
    read, seen = results.read_raster, []
    monkeypatch.setattr(results, "read_raster", lambda path: seen.append(path) or read(path))
    monkeypatch.setattr("emulation.ensemble.limits.MAX_VALUES", 100_000)
    with pytest.raises(InputError, match="24 runs of 57,600 cells pass the limit"):
        study.imported(**{option: 10 if option == "cell_size" else fine})
    assert len(seen) == 1
