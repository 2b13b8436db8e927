"""Doubts, sources and alternatives in the sidebar; catalogues, hindcasts, indices and reports."""

import numpy as np
from playwright.sync_api import expect
from pypdf import PdfReader

from benchmarks.ensembles import ensemble_of, planned
from benchmarks.inference import flows_table, footprint
from benchmarks.nested import doubtful
from dashboard import plot
from dashboard.export.vector import zones_file
from dashboard.layers.caption import verdict
from emulation import Catalogue, Fit, Recurrence, Scenario, hazard

NAME = "<b>Collapse"


def saved(visitor):
    with visitor.page.expect_download() as started:
        visitor.button("Save scenario").click()
    return Scenario.open(started.value.path())


def assert_shows(visitor, fit, scenario):
    expected = hazard.probability(fit, scenario)["probability"]
    np.testing.assert_allclose(visitor.settled().maps()[0], expected, rtol=1e-4, atol=1e-9)


def test_any_slider_takes_percentiles(visitor, visit, fit, paper):
    visitor.choose("Chance", "Within a period")
    visitor.sees("given doubt about the emulator alone")
    for label, (low, median, high) in {"Rate": (2, 6, 18), "Rarity": (0.5, 0.64, 0.8)}.items():
        with visitor.redrawn():
            visitor.page.get_by_role("button", name=f"Doubt {label}").click()
        visitor.type(f"95% of {label}", high)
        visitor.type(f"5% of {label}", low)
        if label == "Rate":
            visitor.type(label, median)
    scenario = doubtful(paper)
    assert_shows(visitor, fit, scenario)
    bounds = verdict(hazard.places(fit, scenario).to_dataframe().loc["Plymouth"])[1]
    visitor.sees(f"could be {bounds}, given doubt about the rate, the volumes and the emulator")
    other = visit(visitor.link())
    other.open("Confidence")
    np.testing.assert_allclose(other.maps()[2], hazard.confidence(fit, scenario)["high"], rtol=1e-4)
    visitor.type("Rate", 60)
    assert saved(visitor).time.flows_per_year.percentiles == (20, 60, 180)
    visitor.type("5% of Rarity", 0.7)
    expect(visitor.alert).to_contain_text("(shape): its percentiles must rise")


def test_sources_and_alternatives_need_no_file(visitor, visit, fit, paper):
    visitor.press("Add source")
    visitor.type("Its name", NAME)
    visitor.type("Its flows a year", 0.5)
    visitor.type("Fixed volume", 1e12)
    expect(visitor.alert).to_contain_text("Volume: 100% of this scenario")
    visitor.type("Fixed volume", 5e7)
    visitor.press("Add alternative")
    visitor.type("Its weight", 0.3)
    visitor.tick("It has its own rate")
    visitor.type("Its flows a year", 0.2)
    visitor.choose("Direction", "Within a sector")
    sector = {"kind": "sector", "start": 225, "end": 315}
    expected = paper.replace(
        sources=[{"name": NAME, "flows_per_year": 0.5, "volume": {"kind": "fixed", "value": 5e7}}],
        alternatives=[
            {"name": "As it was", "weight": 0.7},
            {
                "name": "Unnamed 2",
                "weight": 0.3,
                "time": {"flows_per_year": 0.2},
                "direction": sector,
            },
        ],
    )
    assert saved(visitor) == expected
    assert_shows(visitor, fit, expected)
    visitor.tick("Site’s charts")
    visitor.sees("What makes it up")
    other = visit(visitor.link())
    other.open("Places")
    other.sees("Most from")
    other.open("One flow")
    expect(other.alert).to_have_count(0)
    other.open("Hazard")
    other.press("Remove it")
    other.choose("Editing", f"Source: {NAME}")
    other.press("Remove it")
    assert saved(other) == paper


def test_a_catalogue_becomes_the_scenario(visitor, visit, fit, paper):
    visitor.go("?view=catalogue")
    visitor.sees("Open a table of flows")
    visitor.upload("Open a catalogue", "flows.csv", b"date,volume\n03/04/1997,1e6\n")
    expect(visitor.alert).to_contain_text("flows.csv, line 2")
    visitor.upload("Open a catalogue", "flows.csv", flows_table().encode())
    visitor.sees("which is the suggested volume")
    visitor.type("From", "Jan 1997")
    visitor.type("Complete from", 1e5)
    found = Recurrence.of(Catalogue.read(flows_table().encode(), ""), "1997", complete=1e5)
    visitor = visit(visitor.link()).settled()
    visitor.sees(found.findings()[2])
    assert Scenario.open(visitor.download("Its scenario (TOML)").path()) == found.scenario()
    visitor.press("Use as the scenario")
    expect(visitor.box("95% of Rarity")).to_have_value(str(found.shape.p95))
    assert_shows(visitor, fit, found.scenario())


def test_a_hindcast_goes_to_the_sidebar(visit, fit, small, paper):
    run = np.argmin(np.abs(np.log(small.design.values["volume"] / 3e7)))
    deposit = footprint(small.grid, small.output[run] > 0.1)
    visitor = visit("?view=hindcast").settled()
    visitor.upload("Open a deposit’s outline", "1997.geojson", zones_file([deposit], small.grid))
    visitor.sees("Hindcast of 1997")
    visitor.type("Known volume", "2e7 to 1,5")
    expect(visitor.alert).to_contain_text("Known volume (m³): it must be a valid number")
    visitor.type("Known volume", "2e7 to 4e7")
    found = hazard.hindcast(fit, deposit, known={"volume": (2e7, 4e7)})
    np.testing.assert_array_equal(visitor.maps()[0], found["overlay"])
    visitor.sees(f"Run {small.run_ids[run]}")
    visitor.press("Send these ranges to the sidebar")
    assert_shows(visitor, fit, hazard.fitting_flows(small, found, paper))


def test_indices_and_a_report(visit, fit):
    visitor = visit("?view=leading").settled()
    visitor.sees("At Plymouth")
    np.testing.assert_array_equal(visitor.maps()[0], hazard.sensitivity(fit)["leading"])
    visitor.open("Hazard")
    visitor.type("Critical height", 2)
    visitor.button("Download").click()
    visitor.page.get_by_label("A report on").select_option(label="This and the pinned")
    visitor.page.keyboard.press("Escape")
    first = " ".join(
        PdfReader(visitor.download("Report (PDF)").path()).pages[0].extract_text().split()
    )
    assert "As set on the page: the chance of flow deeper than 2 m" in first
    assert "Pinned: the chance of flow deeper than 1 m" in first


def test_an_inputs_name_stays_text_in_a_hover(read, tmp_path):
    ranges = {"a<i>b": (0.0, 1.0), "c": (0.0, 1.0)}
    values = planned(ranges, 16)
    fitted = Fit.train(
        ensemble_of(1 + values["a<i>b"][:, None, None] * np.ones((3, 3)), values, ranges)
    )
    plot(fitted, "leading").save(tmp_path / "map.html")
    reader = read(tmp_path / "map.html")
    reader.page.mouse.move(*reader.pixel(100, 100))
    expect(reader.tooltip).to_contain_text("a<i>b")
