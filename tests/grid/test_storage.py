"""Fits in files and in the cache."""

from dataclasses import replace

import netCDF4
import pytest
import xarray as xr

from emulation import Fit, InputError, hazard
from tests.support import toy


def test_a_saved_fit_opens_whole(fit, small, tmp_path):
    fit.save(tmp_path / "copy.nc")
    copy = Fit.open(tmp_path / "copy.nc")
    xr.testing.assert_identical(copy.ensemble.to_dataset(), small.to_dataset())
    assert {n: e.checksum for n, e in copy.emulators.items()} == {
        n: e.checksum for n, e in fit.emulators.items()
    }


def test_the_cache_is_keyed_by_the_data(monkeypatch, tmp_path):
    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path))
    ensemble = toy()
    digest = Fit(ensemble).emulator().checksum
    assert Fit(toy()).has("censored")
    assert not Fit(toy()).has("log")
    assert not Fit(replace(ensemble, output=ensemble.output * 1.01)).has("censored")
    for path in tmp_path.glob("fits/*/emulator.nc"):
        path.write_bytes(path.read_bytes()[:999])
    assert Fit(toy()).emulator().checksum == digest


def test_bad_files_are_named(fit_file, fit, tmp_path):
    path, content = tmp_path / "bad.nc", fit_file.read_bytes()
    for damaged in content[: len(content) // 2], b"", b"volume,bearing\n":
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged or is not"):
            Fit.open(path)
    path.write_bytes(content)
    with netCDF4.Dataset(path, "a") as data:
        data["censored"]["sd"][0] = 1e-9
    with pytest.raises(InputError, match="checksum"):
        Fit.open(path)
    with netCDF4.Dataset(path, "a") as data:
        data.ghaut_format_version = 3
    with pytest.raises(InputError, match="newer Ghaut"):
        Fit.open(path)
    hazard.probability(fit).to_netcdf(path)
    with pytest.raises(InputError, match="hazard product file, not an ensemble"):
        Fit.open(path)


def test_a_stored_fit_names_the_method_it_lacks():
    with pytest.raises(InputError, match="ghaut fit --method log"):
        hazard.probability(Fit.train(toy()), method="log")


def test_a_zeroed_cache_file_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path))
    ensemble = toy(shape=(20, 30))
    expected = Fit(ensemble).emulator().checksum
    (path,) = tmp_path.glob("fits/*/*.nc")
    content = path.read_bytes()
    for kept in 0, 128, len(content) // 2, len(content) * 9 // 10:
        path.write_bytes(content[:kept].ljust(len(content), b"\0"))
        assert Fit(ensemble).emulator().checksum == expected, kept
