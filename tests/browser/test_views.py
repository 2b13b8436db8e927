import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from playwright.sync_api import expect

from benchmarks.driver import PLOTS
from dashboard.layers.caption import verdict
from dashboard.products.comparison import PAPER_METHODS
from emulation import Scenario, hazard
from emulation.grid.validation import Validation
from emulation.words import both_ways

# How many lines the hazard curve and the chance over time have.
CURVES = f"""{PLOTS}("chart").slice(0, 2).map(({{model}}) => model.renderers
    .find(({{name}}) => name === "Line").data_source.data.xs.length)"""


def test_a_site_by_click_by_name_and_by_coordinates(visitor, fit):
    table = hazard.places(fit).to_dataframe()
    visitor.tick("Site’s charts")
    chance, bounds = verdict(table.loc["Plymouth"])
    visitor.sees(f"Plymouth: {chance} could be {bounds}")
    assert visitor.page.evaluate(CURVES) == [1, 1]
    cell = hazard.probability(fit)["probability"].sel(x=588500, y=1849500, method="nearest")
    with visitor.redrawn():
        visitor.page.mouse.click(*visitor.pixel(cell["x"].item(), cell["y"].item()))
    visitor.sees(re.compile(rf"16.7\d+, -62.1\d+: {both_ways(cell.item())}"))
    visitor.choose("Site", "St Peter's")
    visitor.sees("St Peter's: unknown: no run reached here")
    assert visitor.page.evaluate(CURVES) == [0, 0]
    visitor.type("or at", "16.9, -62.2")
    visitor.sees("16.9, -62.2: outside the simulated area")


def test_a_sites_charts_are_of_any_two_inputs(visitor):
    visitor.tick("Site’s charts")
    visitor.choose("Chart by", "basal friction")
    visitor.sees("Largest basal friction that does it")
    visitor.choose("and by", "basal friction")
    visitor.sees("By direction and basal friction")
    table = pd.read_csv(visitor.download("Causes (CSV)").path())
    assert list(table)[:3] == ["bearing", "basal_friction", "contribution"]


def test_places(visitor):
    visitor.go("?view=places")
    with visitor.redrawn():
        visitor.upload(
            "Add places", "mine.csv", b"name,lat,lon\n<b>=1+1,16.71,-62.2\n=2+2,17.5,-62\n"
        )
    expect(visitor.page.get_by_role("row", name="<b>=1+1")).to_contain_text("1 in")
    expect(visitor.page.get_by_role("row", name="=2+2")).to_contain_text(
        "outside the simulated area"
    )
    assert pd.read_csv(visitor.download("Places (CSV)").path())["place"].tolist()[-2:] == [
        "<b>=1+1",
        "'=2+2",
    ]
    visitor.upload("Add places", "<i>.csv", b"name,lat,lon\na,95,1\n")
    expect(visitor.alert).to_contain_text("<i>.csv, line 2")
    visitor.open("Hazard")
    visitor.choose("Site", "<b>=1+1")
    visitor.sees("<b>=1+1: ")


def test_depth_flow_and_change(visitor, fit, paper):
    visitor.go("?view=height")
    visitor.type("Chance of worse", 5)
    np.testing.assert_allclose(
        visitor.maps()[0], hazard.height(fit, paper, probability=0.05)["height"], rtol=1e-5
    )
    visitor.open("One flow")
    visitor.type("Flow bearing", 70)
    flow = hazard.single_flow(fit, paper, volume=1.9e7, bearing=70)
    np.testing.assert_allclose(
        visitor.maps(), flow.drop_vars(["status", "spatial_ref"]).to_dataarray(), rtol=1e-5
    )
    visitor.tick("nearest run")
    assert len(visitor.maps()) == 4


def test_change_says_what_is_pinned(visit):
    visitor = visit("?view=change")
    visitor.type("(shape)", 0.5)
    assert np.nanmax(visitor.maps()[2]) > 1.5
    visitor.sees(re.compile("^Volume: Pareto from 5×10⁴ m³, shape 0.64.$"))
    visitor.sees(re.compile(r"◎ ×\d"))
    visitor.press("Pin this scenario")
    assert np.nanmax(visitor.maps()[2]) == 1
    visitor.sees("The same flows as now.")


def test_compare(visitor, fit, paper):
    visitor.go("?view=comparison")
    visitor.type("Critical height", 0.5)
    expected = hazard.comparison(fit, paper.replace(h_crit=0.5), PAPER_METHODS)
    np.testing.assert_allclose(
        visitor.maps(), [*expected["probability"], expected["ratio"][-1]], rtol=1e-5
    )
    visitor.sees_assumed("The paper’s (a)")
    visitor.tick("Site’s charts")
    assert visitor.page.evaluate(CURVES) == [4, 4]
    visitor.choose("Compare with", "with-zeros")
    visitor.sees("darker is more. Dry runs as zeros (with-zeros).")
    visitor.choose("Compare with", "censored")
    visitor.page.mouse.move(*visitor.pixel(587000, 1848000))
    with visitor.redrawn():
        visitor.page.mouse.wheel(0, -300)
    np.testing.assert_allclose(visitor.extents(), [visitor.extents()[0]] * 5, atol=1.01)
    visitor.choose("As a", "Difference")
    np.testing.assert_allclose(visitor.maps()[-1], expected["difference"][-1], atol=1e-6)
    visitor.tick("(count)")
    visitor.choose("Direction", "Fixed")
    visitor.sees_assumed("Too few runs")
    assert np.isnan(visitor.maps()[4]).all()


def test_validation_follows_the_threshold_and_has_its_own_ticks(visitor, fit, held_out):
    visitor.go("?view=validation")
    visitor.sees("Table 7. Wet test values")
    assert len(visitor.maps()) == 4
    visitor.tick("(with-zeros)")
    visitor.type("Critical height", 2)
    visitor.sees("Reliability at 2 m")
    visitor.sees("Brier at 2 m")
    brier = Validation.on_test_runs(fit, held_out, "without-zeros").table(2).loc["all", "brier"]
    expect(visitor.page.get_by_role("row", name="without-zeros").first).to_contain_text(
        f"{brier:.4f}"
    )
    table = pd.read_csv(visitor.download("Scores (CSV)").path(), index_col=["method", "values"])
    assert table.loc[("without-zeros", "all"), ["h_crit", "brier"]].tolist() == pytest.approx(
        [2, brier]
    )
    assert len(visitor.maps()) == len(table) / 3 == 3
    visitor.type("Critical height", -1)
    expect(visitor.alert).to_contain_text("Critical height (m): it must be")
    visitor.lacks("Table 7")
    assert visitor.maps() == []
    visitor.type("Critical height", 1)
    visitor.open("Compare")
    assert len(visitor.maps()) == 5


def test_methods(visit):
    visitor = visit("?view=methods").settled()
    expect(visitor.page.get_by_role("row", name="(b) with zeros").first).to_contain_text("0.197")
    visitor.choose("Example", "2019 paper")
    expect(visitor.page.get_by_role("row", name="log")).to_contain_text("0.528")
    points = visitor.box("Design points")
    with visitor.redrawn():
        visitor.page.mouse.click(*visitor.pixel(0.25, 6, "chart"))
    assert float(points.input_value().split()[3]) == pytest.approx(0.25, abs=0.01)
    with visitor.redrawn():
        visitor.drag(visitor.pixel(0, 4.1, "chart"), visitor.pixel(-0.2, 4.1, "chart"))
    assert float(points.input_value().split()[2]) == pytest.approx(-0.2, abs=0.02)
    visitor.press("Add a suggested run")
    assert len(points.input_value().split()) == 7


def test_methods_takes_typed_points_as_they_are_or_says_why_not(visitor):
    visitor.go("?view=methods")
    for typed, message in {
        "0.1 0.5 7": "7 is outside this example, which runs from -1 to 1.",
        "0 1": "give from 3 to 30 of them; there are 2.",
        "0.1 0.5 half": "'half' is not a number",
        "0.1 0.5 0.5": "0.5 is there twice.",
        "-1 -0.8 0.5": "this emulator needs 3 where the simulator is above zero.",
    }.items():
        visitor.type("Design points", typed)
        expect(visitor.alert).to_contain_text(f"Design points: {message}")
        expect(visitor.box("Design points")).to_have_value(typed)
        visitor.lacks("All test points")
    visitor.type("Design points", "-0.5 0.123456 0.5 0.9")
    drawn = f"""{PLOTS}("chart")[0].model.renderers
        .find(({{name}}) => name === "Handle").data_source.data.x"""
    assert visitor.page.evaluate(drawn) == [-0.5, 0.123456, 0.5, 0.9]
    expect(visitor.alert).to_have_count(0)


def test_downloads_are_what_the_command_line_writes(visitor, ghaut, fit_file, tmp_path):
    visitor.type("Critical height", 2)
    with visitor.page.expect_download() as saved:
        visitor.button("Save scenario").click()
    saved.value.save_as(tmp_path / "saved.toml")
    for label, suffix in (
        ("PNG image", "png"),
        ("Google Earth (KML)", "kml"),
        ("GeoTIFF", "tif"),
        ("GeoJSON", "geojson"),
        ("netCDF", "nc"),
    ):
        ghaut("map", fit_file, "--scenario", "saved.toml", "-o", f"map.{suffix}")
        download = visitor.download(label)
        assert download.suggested_filename == f"ghaut-probability.{suffix}"
        if suffix == "nc":
            xr.testing.assert_identical(xr.load_dataset(download.path()), xr.load_dataset("map.nc"))
        else:
            assert download.path().read_bytes() == (tmp_path / f"map.{suffix}").read_bytes()
    assert visitor.download("PDF").path().read_bytes().startswith(b"%PDF")
    assert b"deeper than 2 m" in visitor.download("SVG drawing").path().read_bytes()
    visitor.tick("Site’s charts")
    for label, column in (
        ("Curve", "height"),
        ("Years", "years"),
        ("Causes", "contribution"),
        ("Threshold", "volume"),
    ):
        assert pd.read_csv(visitor.download(f"{label} (CSV)").path())[column].notna().all()


def test_a_scenario_uploads(visitor, fit):
    text = (
        'h_crit = 0.5\n[volume]\nkind = "lognormal"\n'
        "median = 1e6\nsigma_log10 = 0.3\nmaximum = 4e6\n"
    )
    with visitor.redrawn():
        visitor.upload("Open scenario", "mine.toml", text.encode())
    expect(visitor.page.get_by_role("textbox", name="Largest volume")).to_have_value("4e6")
    np.testing.assert_allclose(
        visitor.maps()[0],
        hazard.probability(fit, Scenario.from_toml(text))["probability"],
        rtol=1e-5,
    )
    for content, message in (
        (b"h_crit = 'deep'", "mine.toml: h_crit"),
        (b"#" * 2_000_000, "larger than the limit"),
    ):
        visitor.upload("Open scenario", "mine.toml", content)
        expect(visitor.alert).to_contain_text(message)
