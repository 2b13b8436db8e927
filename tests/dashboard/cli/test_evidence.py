"""`ghaut catalogue`, `hindcast` and `sensitivity`, and maps of doubts."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from PIL import Image

import dashboard
from benchmarks.inference import flows_table, footprint
from dashboard.export.vector import zones_file
from emulation import Catalogue, Recurrence, Scenario, hazard
from tests.support import ODD_NAME, rgb, with_a_source


def has_colour(path, colour):
    return (np.asarray(Image.open(path).convert("RGB")) == rgb(colour)).all(axis=-1).sum() > 1000


def test_a_catalogue_becomes_a_scenario_that_maps(ghaut, fit_file, fit):
    Path("flows.csv").write_text(flows_table())
    choices = "--from", 1996, "--to", "Dec 2001", "--complete-above", 5e4
    printed = ghaut("catalogue", "flows.csv", "-o", "s.toml", "--plot", "s.png", *choices)
    found = Recurrence.of(Catalogue.open("flows.csv"), "1996", "2001", 5e4)
    assert Scenario.open("s.toml") == found.scenario()
    assert tomllib.loads(Path("s.toml").read_text())["volume"]["shape"]["p95"] == found.shape.p95
    assert found.findings()[1] in printed and has_colour("s.png", "#c9502e")
    ghaut("site", fit_file, "--scenario", "s.toml", "--years", 1, "-o", "p.csv")
    rows = pd.read_csv("p.csv", index_col="place")
    expected = hazard.places(fit, found.scenario().replace(time={"years": 1})).to_dataframe()
    columns = ["probability", "low", "high", "doubt_rate", "doubt_volumes", "doubt_emulator"]
    np.testing.assert_allclose(rows[columns], expected[columns], rtol=1e-5)


def test_a_refused_catalogue_writes_nothing(ghaut):
    Path("flows.csv").write_text("date,volume\n03/04/1997,1e6\n")
    assert "line 2" in ghaut("catalogue", "flows.csv", "-o", "s.toml", fails=True)
    assert "must end in .png" in ghaut(
        "catalogue", "flows.csv", "-o", "s.toml", "--plot", "p.jpg", fails=True
    )
    assert not Path("s.toml").exists()


def test_files_of_numbers_have_the_percentiles_and_each_sources_share(ghaut, fit_file, fit, paper):
    whole = with_a_source(paper)
    whole.save("s.toml")
    ghaut("map", fit_file, "--scenario", "s.toml", "-o", "m.tif")
    ghaut("map", fit_file, "--scenario", "m.tif", "-o", "m.nc")
    expected, again = hazard.confidence(fit, whole), xr.load_dataset("m.nc")
    with rasterio.open("m.tif") as raster:
        for name in "probability", "low", "high", "source_2", "doubt_rate":
            np.testing.assert_array_equal(again[name], expected[name])
            np.testing.assert_array_equal(
                raster.read(raster.descriptions.index(name) + 1)[::-1], expected[name]
            )
    ghaut("site", fit_file, "--scenario", "s.toml", "--product", "zones", "-o", "z.csv")
    shares = pd.read_csv("z.csv")[f"Share from {ODD_NAME}"]
    np.testing.assert_allclose(shares, hazard.zones(fit, whole)["source_2"], rtol=1e-6)
    assert len(dashboard.plot(fit, "probability", whole).layers.frames) == 1


def test_a_hindcast_as_json_as_a_picture_and_as_a_scenario(ghaut, fit_file, fit, small):
    run = np.argmin(np.abs(np.log(small.design.values["volume"] / 3e7)))
    deposit = footprint(small.grid, small.output[run] > 0.1)
    Path("d.geojson").write_bytes(zones_file([deposit], small.grid))
    command = "hindcast", fit_file, "--deposit", "d.geojson"
    found = json.loads(ghaut(*command, "--volume", "2e7:4e7", "--json", "-o", "h.png"))
    assert found["best"]["direction"] == pytest.approx(small.design.values["direction"][run], abs=8)
    assert 2e7 <= found["ranges"]["volume"][0] < found["best"]["volume"] <= 4.0001e7
    assert found["best"]["volume"] == pytest.approx(small.design.values["volume"][run], rel=0.2)
    assert found["jaccard"] > 0.9 and found["nearest_runs"][0]["run"] == small.run_ids[run]
    assert has_colour("h.png", "#009e73")
    assert "About as good" in ghaut(*command, "--input", "basal_friction=9", "-o", "s.toml")
    assert Scenario.open("s.toml").friction.value == 9
    assert "a number, or LOW:HIGH" in ghaut(*command, "--volume", "1,5", fails=True)
    assert "must end in" in ghaut(*command, "-o", "h.kml", fails=True)


def test_indices_as_a_table_a_map_and_a_sites_chart(ghaut, fit_file, fit):
    assert "Total index" in ghaut("sensitivity", fit_file, "-o", "s.csv")
    rows, expected = pd.read_csv("s.csv"), hazard.sensitivity(fit)
    assert list(rows)[:3] == ["input", "main", "total"] and rows["input"][0] == "volume"
    np.testing.assert_allclose(rows["total"], expected["total"], rtol=1e-6)
    for name in "s.nc", "s.png", "s.tif", "s.html":
        ghaut("sensitivity", fit_file, "-o", name)
    np.testing.assert_array_equal(xr.load_dataset("s.nc")["leading"], expected["leading"])
    assert has_colour("s.png", "#0072b2")
    printed = ghaut("sensitivity", fit_file, "--zone", "Plymouth", "--h-crit", 2, "-o", "z.png")
    assert "decide flow deeper than 2 m at Plymouth" in printed and has_colour("z.png", "#a9cbe0")
