import numpy as np
import pytest
from playwright.sync_api import expect

from dashboard import plot
from dashboard.layers.palette import PALETTE, indices
from emulation import hazard
from emulation.words import both_ways
from tests.browser.checks import INLAND, assert_shows, colour_at
from tests.support import rgb


def assert_painted(visitor, result, x, y):
    """The screen has the colour of the cell at a point, whose centre is returned."""
    (frame,), grid = result.layers.frames, result.fit.ensemble.grid
    row, column = grid.locate(x, y)
    expected = PALETTE[indices(frame.values, frame.status, frame.scale)[row, column]]
    assert colour_at(visitor, grid.x[column], grid.y[row]) == pytest.approx(rgb(expected), abs=3)
    return grid.x[column], grid.y[row]


def test_dragging_a_slider_repaints_the_map_and_keeps_the_zoom(visitor, fit, paper):
    page = visitor.page
    visitor.hide_labels()
    whole = visitor.extents()[0]
    page.mouse.move(*visitor.pixel(*INLAND))
    with visitor.redrawn():
        page.mouse.wheel(0, -300)
    zoomed = visitor.extents()[0]
    assert zoomed[1] - zoomed[0] < 0.9 * (whole[1] - whole[0])
    page.mouse.move(0, 0)
    centre = assert_painted(visitor, plot(fit), *INLAND)
    before = colour_at(visitor, *centre)
    box = page.get_by_role("slider", name="(shape)").bounding_box()
    with visitor.redrawn():
        visitor.drag((box["x"] + 50, box["y"] + 9), (box["x"] + box["width"], box["y"] + 9), 60)
    steep = plot(fit, scenario=paper.replace(volume={**dict(paper.volume), "shape": 2}))
    expect(visitor.box("(shape)")).to_have_value("2")
    assert_shows(visitor.settled(), steep.data)
    assert_painted(visitor, steep, *INLAND)
    assert colour_at(visitor, *centre) != pytest.approx(before, abs=20)
    west, east, south, north, width, height = visitor.extents()[0]
    assert [west, east, south, north] == pytest.approx(zoomed[:4], abs=1)
    assert (east - west) / width == pytest.approx((north - south) / height, rel=0.005)


def test_a_burst_that_reaches_the_server_queues_no_stale_frames(visitor, fit, paper):
    sent = []
    visitor.page.on(
        "websocket", lambda socket: socket.on("framesent", lambda data: sent.append(data))
    )
    first = int(visitor.reloaded().page.evaluate("document.body.dataset.frame"))
    # A typed value is never held back by the browser, as a dragged one is.
    burst = """async (box) => { for (let i = 1; i <= 200; i++) {
        box.value = i / 4; box.dispatchEvent(new Event("change")); await Promise.resolve() } }"""
    visitor.box("Critical height").evaluate(burst)
    visitor.sees("deeper than 50 m")
    assert_shows(visitor.settled(), hazard.probability(fit, paper.replace(h_crit=50)))
    assert sum('"attr":"value"' in each for each in sent) >= 200
    assert int(visitor.page.evaluate("document.body.dataset.frame")) - first < 100


def test_the_map_is_not_flipped_and_the_hover_says_it_both_ways(visitor, fit):
    result = plot(fit)
    visitor.hide_labels()
    for point in INLAND, (586200, 1855500):
        x, y = assert_painted(visitor, result, *point)
        visitor.page.mouse.move(*visitor.pixel(x, y), steps=3)
        p = result.data["probability"].sel(x=x, y=y).item()
        expect(visitor.tooltip).to_contain_text(
            "unknown: no run reached here" if np.isnan(p) else both_ways(p)
        )


def test_the_keyboard_moves_a_slider_and_a_bad_value_gives_a_message(visitor):
    with visitor.redrawn():
        visitor.page.get_by_role("slider", name="(shape)").press("ArrowRight")
    expect(visitor.box("(shape)")).to_have_value("0.65")
    visitor.sees_assumed("shape 0.65")
    visitor.type("Smallest volume", "9e9")
    expect(visitor.alert).to_contain_text("outside the simulated inputs")
    assert np.isnan(visitor.maps()[0]).all()
    visitor.ask_for("PNG image")
    visitor.sees("Download failed. Volume: 100% of this scenario")
    visitor.type("Smallest volume", "5e4")
    visitor.type("Critical height", 5000)
    assert np.nanmax(visitor.maps()[0]) < 1e-6
    expect(visitor.alert).to_have_count(0)


def test_every_kind_of_distribution_draws(visitor):
    seen = [visitor.settled().maps()[0]]
    for label, options in {
        "Volume": ["log-normal", "log-uniform", "normal", "As observed", "uniform", "Fixed"],
        "Direction": ["von Mises", "Within a sector", "As observed", "normal", "Fixed"],
        "Basal friction": ["uniform", "normal", "log-uniform", "Pareto", "log-normal"],
    }.items():
        for option in options:
            visitor.choose(label, option)
            seen.append(visitor.maps()[0])
            assert np.nanmax(np.abs(seen[-1] - seen[-2])) > 0.01


def test_a_period_never_borrows_the_rate_of_other_flows(visitor, fit, paper):
    visitor.choose("Chance", "Within a period")
    assert_shows(visitor, hazard.probability(fit, paper.replace(time={"years": 1})))
    visitor.choose("Scenario", "A collapse the size of July 2003's")
    expect(visitor.alert).to_contain_text("Rate (flows a year): a period")
    visitor.type("Rate", 0.05)
    visitor.sees_assumed("Rate: 0.05 flows a year.")


def test_friction_is_live_with_a_draft_that_says_so_and_then_the_full_map(visit, fit, paper):
    visitor = visit()
    visitor.choose("Basal friction", "Fixed")
    titles = """() => {
        window.titles = new Set();
        const title = [...Bokeh.documents[0].all_models].find((m) => /^&lt;h2/.test(m.text));
        title.properties.text.change.connect(() => titles.add(title.text.split(/&[lg]t;/)[2]));
    }"""
    visitor.page.evaluate(titles)
    visitor.type("Fixed basal friction", 7.7)
    title = "The chance of flow deeper than 1 m, each time a flow happens"
    assert visitor.page.evaluate("[...titles]") == [f"Draft: {title}", title]
    assert_shows(
        visitor, hazard.probability(fit, paper.replace(friction={"kind": "fixed", "value": 7.7}))
    )


def test_two_visitors_do_not_disturb_each_other(visitor, visit, fit, paper):
    first, second = visitor, visit()
    first.type("Critical height", 5)
    second.choose("Method", "log")
    assert_shows(first, hazard.probability(fit, paper.replace(h_crit=5)))
    assert_shows(second, hazard.probability(fit, paper, "log"))
    assert_shows(visit().settled(), hazard.probability(fit, paper))
