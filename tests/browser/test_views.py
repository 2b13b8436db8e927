import numpy as np
import pandas as pd
import pytest
import xarray as xr
from playwright.sync_api import expect

from dashboard.products import PAPER_METHODS
from emulation import Scenario, hazard
from emulation.words import both_ways

CHARTED = """[...Bokeh.documents[0].all_models]
    .filter((m) => m.data?.colour && m.data.xs).map((m) => m.data.xs.length)"""


def test_a_site_by_click_by_name_and_by_coordinates(visit, fit):
    visitor, table = visit().settled(), hazard.places(fit).to_dataframe()
    visitor.sees(f"Plymouth: {both_ways(table.loc['Plymouth', 'probability'])}")
    assert visitor.page.evaluate(CHARTED) == [1] * 4
    row, column = fit.ensemble.grid.locate(588500, 1849500)
    with visitor.redrawn():
        visitor.page.mouse.click(
            *visitor.pixel(fit.ensemble.grid.x[column], fit.ensemble.grid.y[row])
        )
    visitor.sees(f" N: {both_ways(hazard.probability(fit)['probability'][row, column].item())}")
    visitor.choose("Site", "St Peter's")
    visitor.sees("St Peter's: no run reached here")
    assert visitor.page.evaluate(CHARTED) == [0] * 4
    visitor.type("or at", "16.9, -62.2")
    visitor.sees("16.9, -62.2: outside the simulated area")


def test_a_sites_charts_are_of_any_two_inputs(visit):
    visitor = visit()
    visitor.choose("Chart by", "basal friction")
    visitor.sees("Largest basal friction that does it")
    visitor.choose("and by", "basal friction")
    visitor.sees("By direction and basal friction")
    table = pd.read_csv(visitor.download("Download CSV Causes").path())
    assert list(table)[:3] == ["bearing", "basal_friction", "contribution"]


def test_places(visit):
    visitor = visit("?view=places").settled()
    with visitor.redrawn():
        visitor.upload(
            "Add places", "mine.csv", b"name,lat,lon\n<b>=1+1,16.71,-62.2\n=2+2,17.5,-62\n"
        )
    expect(visitor.page.get_by_role("row", name="<b>=1+1")).to_contain_text("1 in")
    expect(visitor.page.get_by_role("row", name="=2+2")).to_contain_text(
        "outside the simulated area"
    )
    assert pd.read_csv(visitor.download("Download CSV").path())["place"].tolist()[-2:] == [
        "<b>=1+1",
        "'=2+2",
    ]
    visitor.upload("Add places", "<i>.csv", b"name,lat,lon\na,95,1\n")
    expect(visitor.page.get_by_role("alert")).to_contain_text("<i>.csv, line 2")
    visitor.open("Hazard")
    visitor.choose("Site", "<b>=1+1")
    visitor.sees("<b>=1+1: ")


def test_depth_flow_and_change(visit, fit, paper):
    visitor = visit("?view=height")
    visitor.type("Chance of being exceeded", 5)
    np.testing.assert_allclose(
        visitor.maps()[0], hazard.height(fit, paper, probability=0.05)["height"], rtol=1e-5
    )
    visitor.open("One flow")
    visitor.type("Flow bearing", 70)
    flow = hazard.single_flow(fit, paper, volume=1.9e7, bearing=70)
    np.testing.assert_allclose(
        visitor.maps(), flow.drop_vars(["status", "spatial_ref"]).to_dataarray(), rtol=1e-5
    )
    visitor.tick("Nearest run")
    assert len(visitor.maps()) == 4
    visitor.open("Change")
    visitor.type("Critical height", 3)
    assert np.nanmin(visitor.maps()[2]) < 0.5
    with visitor.redrawn():
        visitor.page.get_by_role("button", name="Pin this scenario").click()
    assert np.nanmin(visitor.maps()[2]) == 1


def test_compare(visit, fit, paper):
    visitor = visit("?view=comparison")
    visitor.type("Critical height", 0.5)
    expected = hazard.comparison(fit, paper.replace(h_crit=0.5), PAPER_METHODS)
    np.testing.assert_allclose(
        visitor.maps(), [*expected["probability"], expected["ratio"][-1]], rtol=1e-5
    )
    visitor.sees("The paper’s (a)")
    assert visitor.page.evaluate(CHARTED) == [4] * 4
    visitor.page.mouse.move(*visitor.pixel(587000, 1848000))
    with visitor.redrawn():
        visitor.page.mouse.wheel(0, -300)
    np.testing.assert_allclose(visitor.extents(), [visitor.extents()[0]] * 5, atol=1.01)
    visitor.choose("Last map", "Difference")
    np.testing.assert_allclose(visitor.maps()[-1], expected["difference"][-1], atol=1e-6)
    visitor.tick("count")
    visitor.choose("Direction", "Fixed")
    visitor.sees("Too few runs")
    assert np.isnan(visitor.maps()[4]).all()


def test_validation(visit):
    visitor = visit("?view=validation").settled()
    visitor.sees("Table 7. Wet test values")
    assert len(visitor.maps()) == 4
    visitor.type("Critical height", 2)
    visitor.sees("Reliability at 2 m")
    table = pd.read_csv(visitor.download("Download CSV").path(), index_col=["method", "values"])
    visitor.sees(f"{table.loc[('without-zeros', 'all'), 'rmspe']:.3f}")


def test_methods(visit):
    visitor = visit("?view=methods").settled()
    expect(visitor.page.get_by_role("row", name="(b) with zeros").first).to_contain_text("0.197")
    visitor.choose("Example", "Positive: 3x + cos 5x + 3.1, 2019")
    expect(visitor.page.get_by_role("row", name="log")).to_contain_text("0.528")
    points = visitor.page.get_by_role("textbox", name="Design points")
    at = """([x, y]) => {
        const [view] = Bokeh.index.query((each) => each.model.name === "example");
        const box = view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame;
        return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)] }"""
    with visitor.redrawn():
        visitor.page.mouse.click(*visitor.page.evaluate(at, [0.25, 6]))
    assert float(points.input_value().split()[3]) == pytest.approx(0.25, abs=0.01)
    with visitor.redrawn():
        visitor.page.mouse.move(*visitor.page.evaluate(at, [0, 4.1]))
        visitor.page.mouse.down()
        visitor.page.mouse.move(*visitor.page.evaluate(at, [-0.2, 4.1]), steps=8)
        visitor.page.mouse.up()
    assert float(points.input_value().split()[2]) == pytest.approx(-0.2, abs=0.02)
    with visitor.redrawn():
        visitor.page.get_by_role("button", name="Add a suggested run").click()
    assert len(points.input_value().split()) == 7
    visitor.type("Design points", "0 1")
    expect(visitor.page.get_by_role("alert")).to_contain_text("needs over 2 runs")


def test_downloads_are_what_the_command_line_writes(visit, ghaut, fit_file, tmp_path):
    visitor = visit()
    visitor.type("Critical height", 2)
    visitor.download("Save scenario").save_as(tmp_path / "saved.toml")
    for label, suffix in (
        ("PNG", "png"),
        ("GeoTIFF", "tif"),
        ("GeoJSON", "geojson"),
        ("netCDF", "nc"),
    ):
        ghaut("map", fit_file, "--scenario", "saved.toml", "-o", f"map.{suffix}")
        download = visitor.download(f"Download {label}")
        assert download.suggested_filename == f"ghaut-probability.{suffix}"
        if suffix == "nc":
            xr.testing.assert_identical(xr.load_dataset(download.path()), xr.load_dataset("map.nc"))
        else:
            assert download.path().read_bytes() == (tmp_path / f"map.{suffix}").read_bytes()
    assert visitor.download("Download PDF").path().read_bytes().startswith(b"%PDF")
    assert b"deeper than 2 m" in visitor.download("Download SVG").path().read_bytes()
    for label, column in (
        ("Curve", "height"),
        ("Years", "years"),
        ("Causes", "contribution"),
        ("Threshold", "volume"),
    ):
        assert pd.read_csv(visitor.download(f"Download CSV {label}").path())[column].notna().all()


def test_a_scenario_uploads(visit, fit):
    visitor, text = (
        visit(),
        'h_crit = 0.5\n[volume]\nkind = "lognormal"\n'
        "median = 1e6\nsigma_log10 = 0.3\nmaximum = 4e6\n",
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
        expect(visitor.page.get_by_role("alert")).to_contain_text(message)
