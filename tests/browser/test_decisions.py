"""Zones, risk and classes on the page."""

import json

import pandas as pd
import pytest
import shapely
from playwright.sync_api import expect

from benchmarks.driver import MAPS, PHONE
from emulation import Zone, hazard, risk
from emulation.words import both_ways, one_in

CORNERS = (584000, 1849000), (586000, 1849400), (585000, 1847800)
NAME = "<b>Farm"


def row(visitor, name):
    return visitor.page.get_by_role("row").filter(has_text=name)


def table_of(visitor, file):
    return pd.read_csv(visitor.download(file).path(), index_col=0)


def test_a_drawn_zone_follows_the_sliders_and_survives_in_its_link_and_file(
    visitor, visit, fit, paper
):
    visitor.go("?view=zones")
    visitor.press("Draw")
    visitor.button("Finish area").click()
    expect(visitor.alert).to_contain_text("Click 3 or more corners")
    for corner in (*CORNERS, (590000, 1845000)):
        with visitor.redrawn():
            visitor.page.mouse.click(*visitor.pixel(*corner))
    visitor.press("Undo corner")
    visitor.page.get_by_role("textbox", name="Name", exact=True).fill(NAME)
    visitor.press("Finish area")
    visitor.type("Critical height", 3)
    saved = visitor.download("The zones’ shapes (GeoJSON)").path().read_bytes()
    drawn = shapely.geometry.shape(json.loads(saved)["features"][-1]["geometry"])
    drawn = shapely.transform(drawn, fit.ensemble.grid.from_lonlat, interleaved=False)
    assert drawn.hausdorff_distance(shapely.Polygon(CORNERS)) < 70  # Two pixels.
    expected = hazard.zones(fit, paper.replace(h_crit=3), zones=[Zone.of(NAME, drawn)])
    chance = both_ways(expected["probability"].item())
    other = visit(visitor.link()).settled()
    other.sees(f"{NAME}: {chance}")
    expect(row(other, NAME)).to_contain_text(chance)
    other.tick("Site’s charts")
    other.sees("Chance that so much is covered")
    other.sees("Which flows cause it")
    other.press("Remove chosen")
    other.lacks(NAME)
    with other.redrawn():
        other.upload("Open zones", "saved.geojson", saved)
    assert table_of(other, "Zones (CSV)").loc[NAME, "probability"] == pytest.approx(
        expected["probability"].item(), rel=1e-4
    )


def test_a_road_can_be_drawn_by_keyboard(visitor):
    visitor.go("?view=zones")
    visitor.press("Draw")
    visitor.page.get_by_role("application").focus()
    for key in "Enter", "Shift+ArrowDown", "Enter":
        with visitor.redrawn():
            visitor.page.keyboard.press(key)
    visitor.press("Finish road")
    assert table_of(visitor, "Zones (CSV)").loc["Road 1", "size"] == pytest.approx(5400, abs=1)


def test_a_wrong_file_of_zones_says_why(visitor):
    visitor.go("?view=zones")
    for name, content, message in (
        ("z.shp", b"", "Zip them together"),
        ("z.kml", b"<OGRVRTDataSource/>", "z.kml is damaged, or is not the kind of file"),
        ("z.geojson", b'{"type": "Point", "coordinates": [0, 0]}', "All of z.geojson lies outside"),
    ):
        visitor.upload("Open zones", name, content)
        expect(visitor.alert).to_contain_text(message)


def test_risk_from_a_visitors_own_files(visitor, visit, fit, paper):
    visitor.go("?view=risk")
    visitor.lacks("Each time a flow happens")
    with visitor.redrawn():
        visitor.upload("Open people", "people.csv", b"name,x,y,souls\n<i>A,583900,1847200,50\n")
    visitor.sees("Give the count as one of souls")
    visitor.type("Column of counts", "souls")
    with visitor.redrawn():
        visitor.upload("Open a table of loss", "loss.csv", b"depth,loss\n0.1,0.2\n2,1\n")
    visitor.lacks("Critical height")
    visitor.type("Rate", 2)
    visitor.tick("<i>A")
    people, loss = risk.Exposure.at(583900, 1847200, 50), risk.Vulnerability(((0.1, 0.2), (2, 1)))
    scenario = paper.replace(time={"flows_per_year": 2})
    other = visit(visitor.link()).settled()
    expected = risk.individual(fit, scenario, vulnerability=loss)["individual_risk"]
    assert other.maps()[0] == pytest.approx(expected.values, nan_ok=True, rel=1e-4)
    there = expected.sel(x=583900, y=1847200, method="nearest").item()
    expect(row(other, "<i>A")).to_contain_text(f"{one_in(there)} → none")
    curve = risk.societal(fit, scenario, people, vulnerability=loss)["frequency"]
    assert table_of(other, "F–N curve (CSV)")["frequency"].values == pytest.approx(
        curve.values, nan_ok=True
    )


def test_the_example_is_labelled_and_fits_a_phone(visit):
    visitor = visit("?view=risk", size=PHONE, touch=True).settled()
    visitor.press("Try an example")
    visitor.tick("Plymouth")
    visitor.choose("Site", "Plymouth (area)")
    visitor.sees("◎ evacuated")
    visitor.sees("an invented example, not a real population")
    visitor.sees("Societal risk")
    assert visitor.page.evaluate("document.querySelector('main').scrollWidth <= innerWidth")


def test_classes_are_live_and_their_polygons_download(visitor):
    visitor.tick("Show as classes")
    visitor.type("Names", "<b>Low, High")
    expect(visitor.alert).to_contain_text("Names, mildest first: the breaks make 4 classes")
    visitor.type("Breaks", "0.2%")
    visitor.sees("High: over 0.2%")
    visitor.sees("<b>Low: under 0.2%")
    layer = f"{MAPS}[0].model.renderers.find((each) => each.name === 'Classes')"
    colours = f"[...new Set({layer}.data_source.data.colour)]"
    assert visitor.page.evaluate(colours) == []
    visitor.tick("Smooth")
    assert visitor.page.evaluate(colours) == ["#960826", "#fffbc8"]
    features = json.loads(visitor.reloaded().download("GeoJSON").path().read_bytes())["features"]
    assert [(f["properties"]["name"], f["properties"]["lower"]) for f in features[:2]] == [
        ("High", 0.002),
        ("<b>Low", 0),
    ]
    visitor.tick("Show as classes")
    visitor.sees("1 in 10,000")
