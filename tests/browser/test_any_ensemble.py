"""The page takes its controls and its words from the ensemble."""

import re

import numpy as np
from playwright.sync_api import expect

from benchmarks.ensembles import cut_down
from emulation import Ensemble, Fit, Scenario, hazard
from tests.browser.checks import assert_shows
from tests.ensemble.writing import write_tiff


def test_every_kind_of_vent(visit, serve, tmp_path):
    fit = Fit.train(cut_down(Ensemble.open("colima"), 128, 7))
    default = Scenario.default(fit.ensemble)
    write_tiff(tmp_path / "vent.tif", np.eye(2), 644900, 2157800, 200, crs="EPSG:32613")
    (tmp_path / "vent.toml").write_text('[vent]\nkind = "raster"\nfile = "vent.tif"')
    url = serve(fit)
    visitor = visit(url=url)

    def shows(**tables):
        assert_shows(visitor, hazard.probability(fit, default.replace(**tables)))

    visitor.type("Vent easting", 645000)
    shows(vent={**dict(default.vent), "x": 645000})
    visitor.choose("Vent", "Weighted areas")
    visitor.type("Areas", "2 645000 2158000 100; 1 645200 2158200 645400 2158200 645300 2158400")
    triangle = [[645200, 2158200], [645400, 2158200], [645300, 2158400]]
    areas = [{"weight": 2, "x": 645000, "y": 2158000, "radius": 100}, {"polygon": triangle}]
    shows(vent={"kind": "areas", "areas": areas})
    visitor.type("Areas", "2 645000")
    expect(visitor.page.get_by_role("alert")).to_contain_text("x, y and radius")
    visitor.choose("Vent", "raster")
    with visitor.redrawn():
        visitor.upload("Open a vent raster", "v.tif", (tmp_path / "vent.tif").read_bytes())
    shows(vent=Scenario.open(tmp_path / "vent.toml").vent)
    np.testing.assert_array_equal(visit(visitor.link(), url).settled().maps(), visitor.maps())
    visitor.upload("Open a vent raster", "mine.tif", b"not a raster")
    expect(visitor.page.get_by_role("alert")).to_contain_text("mine.tif: it is not")
    visitor.choose("Vent", "Each coordinate alone")
    assert_shows(
        visitor,
        hazard.probability(fit, Scenario.presets(fit.ensemble)["The design's own ranges"]),
    )
    visitor.choose("Vent x", "Fixed")
    visitor.sees_assumed("Vent x: 645170 m.")
    visitor.open("One flow")
    expect(visitor.box("Flow vent y")).to_be_visible()
    visitor.lacks("Each coordinate alone")


def test_an_arrival_time_with_no_volume(visit, serve, arrival_fit):
    visitor = visit(url=serve(arrival_fit))
    visitor.type("Critical arrival time (s)", 45)
    visitor.sees("The chance of flow arriving sooner than 45 s")
    assert_shows(visitor, hazard.probability(arrival_fit, Scenario(h_crit=45)))
    with visitor.redrawn():
        visitor.page.mouse.click(*visitor.pixel(700, 300))
    visitor.tick("Site’s charts")
    visitor.sees("Chance of flow arriving sooner than this")
    for view in "Places", "Confidence", "One flow", "Change", "Validation", "Arrival time":
        visitor.open(view)
        expect(visitor.page.get_by_role("alert")).to_have_count(0)
        foreign = re.compile(r"depth|deep|volume|height|bearing|\d m\b(?!/)", re.IGNORECASE)
        expect(visitor.page.get_by_text(foreign)).to_have_count(0)
    visitor.type("Chance of worse", 50)
    for point, text in ((500, 0), "25 s"), ((1900, 0), "never"):
        visitor.page.mouse.move(*visitor.pixel(*point), steps=3)
        expect(visitor.tooltip).to_contain_text(re.compile(text.replace("5", r"\d")))
