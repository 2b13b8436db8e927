import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from dashboard.products import Request
from dashboard.sheet import Sheet
from emulation import hazard
from emulation.words import both_ways
from tests.browser.driver import MAPS, serving
from tests.support import toy

INLAND = (588500.0, 1849500.0)


def assert_shows(visitor, data):
    np.testing.assert_allclose(visitor.maps()[0], data["probability"], rtol=1e-5)


def test_dragging_a_slider_redraws_the_map_and_keeps_the_zoom(visit, fit, paper):
    visitor = visit().settled()
    page = visitor.page
    assert_shows(visitor, hazard.probability(fit, paper))
    whole = visitor.extents()[0]
    page.mouse.move(*visitor.pixel(*INLAND))
    with visitor.redrawn():
        page.mouse.wheel(0, -300)
    zoomed, before = visitor.extents()[0], page.screenshot()
    assert zoomed[1] - zoomed[0] < 0.9 * (whole[1] - whole[0])
    slider = page.get_by_role("slider", name="Shape").bounding_box()
    with visitor.redrawn():
        page.mouse.move(slider["x"] + 50, slider["y"] + 9)
        page.mouse.down()
        page.mouse.move(slider["x"] + slider["width"], slider["y"] + 9, steps=60)
        page.mouse.up()
    visitor.sees("shape 2. ")
    assert_shows(
        visitor.settled(),
        hazard.probability(fit, paper.replace(volume={**dict(paper.volume), "shape": 2})),
    )
    assert page.screenshot() != before
    west, east, south, north, width, height = visitor.extents()[0]
    assert (west + east, south + north) == pytest.approx(
        (zoomed[0] + zoomed[1], zoomed[2] + zoomed[3]), abs=1
    )
    assert east - west == pytest.approx(zoomed[1] - zoomed[0], rel=0.05)
    assert (east - west) / width == pytest.approx((north - south) / height, rel=0.005)


def test_a_burst_of_events_queues_no_stale_frames(visit):
    visitor = visit().settled()
    first = int(visitor.page.evaluate("document.body.dataset.frame"))
    burst = """(slider) => { for (let i = 1; i <= 200; i++) {
        slider.value = 5 * i; slider.dispatchEvent(new Event("input")) } }"""
    visitor.page.get_by_role("slider", name="Critical height").evaluate(burst)
    visitor.sees("deeper than 50 m")
    assert int(visitor.settled().page.evaluate("document.body.dataset.frame")) - first < 40


def test_the_map_is_not_flipped_and_the_hover_says_it_both_ways(visit, fit):
    visitor, data, grid = visit().settled(), hazard.probability(fit), fit.ensemble.grid
    colours = Sheet.of(data, fit.ensemble, Request()).frames[0].rgba()
    picture = Image.open(io.BytesIO(visitor.page.screenshot())).convert("RGB")
    for point in INLAND, (586200, 1855500):
        row, column = grid.locate(*point)
        across, down = visitor.pixel(grid.x[column], grid.y[row])
        assert picture.getpixel((int(across), int(down))) == pytest.approx(
            colours[row, column, :3], abs=3
        )
        visitor.page.mouse.move(across, down, steps=3)
        p = data["probability"][row, column].item()
        expect(visitor.page.locator(".bk-tooltip-content").first).to_contain_text(
            "no run reached here" if np.isnan(p) else both_ways(p)
        )


def test_the_keyboard_moves_a_slider_and_a_bad_value_gives_a_message(visit):
    visitor = visit()
    with visitor.redrawn():
        visitor.page.get_by_role("slider", name="Shape").press("ArrowRight")
    visitor.sees("shape 0.65")
    visitor.type("Smallest volume", "9e9")
    expect(visitor.page.get_by_role("alert")).to_contain_text("outside the simulated inputs")
    assert np.isnan(visitor.maps()[0]).all()
    visitor.page.get_by_role("button", name="Download PNG").click()
    visitor.sees("Download failed: 100% of this scenario")
    visitor.type("Smallest volume", "5e4")
    visitor.type("Critical height", 5000)
    assert np.nanmax(visitor.maps()[0]) < 1e-6
    expect(visitor.page.get_by_role("alert")).to_have_count(0)


def test_every_kind_of_distribution_draws(visit):
    visitor = visit()
    seen = [visitor.settled().maps()[0]]
    for label, options in {
        "Volume": ["Log-normal", "Log-uniform", "Normal", "Observed", "Uniform", "Fixed"],
        "Direction": ["Von Mises", "Sector", "Observed", "Normal", "Fixed"],
        "Basal friction": ["Uniform", "Normal", "Log-uniform", "Pareto", "Log-normal"],
    }.items():
        for option in options:
            visitor.choose(label, option)
            seen.append(visitor.maps()[0])
            assert np.nanmax(np.abs(seen[-1] - seen[-2])) > 0.01


def test_a_period_never_borrows_the_rate_of_other_flows(visit, fit, paper):
    visitor = visit()
    visitor.choose("Chance", "Within a period")
    assert_shows(visitor, hazard.probability(fit, paper.replace(time={"years": 1})))
    visitor.choose("Scenario", "A collapse the size of July 2003's")
    expect(visitor.page.get_by_role("alert")).to_contain_text("No rate is known")
    visitor.type("Rate", 0.05)
    visitor.sees("Rate: 0.05 flows a year.")


def test_friction_is_live_with_a_draft_that_says_so_and_then_the_full_map(visit, fit, paper):
    visitor = visit()
    visitor.choose("Basal friction", "Fixed")
    titles = """() => {
        window.titles = new Set();
        const title = [...Bokeh.documents[0].all_models].find((m) => m.html?.startsWith("<h2"));
        title.properties.html.change.connect(() => titles.add(title.html.replace(/<.*?>/g, "")));
    }"""
    visitor.page.evaluate(titles)
    visitor.type("Fixed basal friction", 7.7)
    title = "Probability of flow deeper than 1 m, per flow"
    assert visitor.page.evaluate("[...titles]") == [f"Draft: {title}", title]
    assert_shows(
        visitor, hazard.probability(fit, paper.replace(friction={"kind": "fixed", "value": 7.7}))
    )
    expect(visitor.page.get_by_role("button", name="Apply")).to_have_count(0)


def test_two_visitors_do_not_disturb_each_other(visit, fit, paper):
    first, second = visit(), visit()
    first.type("Critical height", 5)
    second.choose("Method", "log")
    assert_shows(first, hazard.probability(fit, paper.replace(h_crit=5)))
    assert_shows(second, hazard.probability(fit, paper, "log"))
    assert_shows(visit().settled(), hazard.probability(fit, paper))


def test_a_link_reproduces_the_view(visit):
    first = visit()
    first.choose("Direction", "Sector")
    first.open("Confidence")
    first.tick("Uncertain Pareto shape")
    first.page.mouse.move(*first.pixel(*INLAND))
    with first.redrawn():
        first.page.mouse.wheel(0, -300)
    first.page.wait_for_timeout(400)  # The address bar is updated after a pause.
    second = visit(query := first.link()).settled()
    np.testing.assert_array_equal(second.maps(), first.maps())
    laid_out = f"(height) => Math.abs({MAPS}[0].view.frame.bbox.height - height) < 2"
    second.page.wait_for_function(laid_out, arg=first.extents()[0][-1])
    assert second.extents()[0] == pytest.approx(first.extents()[0], abs=20)
    expect(second.page.get_by_role("combobox", name="Direction")).to_have_value("sector")
    for bad in query[:-9], "?view=<b>", "?h_crit=banana":
        third = visit(bad).settled()
        expect(third.page.get_by_role("alert")).to_contain_text("the defaults are shown")
        assert len(third.maps()) == 1


def test_web_relief_is_fetched_only_when_asked_for(visit):
    visitor, tile = visit().settled(), io.BytesIO()
    Image.new("RGB", (256, 256), "grey").save(tile, "png")
    pattern = re.compile("World_Hillshade")
    visitor.page.route(
        pattern,
        lambda route: route.fulfill(
            body=tile.getvalue(),
            content_type="image/png",
            headers={"Access-Control-Allow-Origin": "*"},
        ),
    )
    with visitor.page.expect_request(
        re.compile("/tile/13/3710/2680$")
    ):  # The one that holds Plymouth.
        visitor.tick("Web relief")
    visitor.sees("© Esri")


def test_a_first_start_on_a_bare_ensemble(visit, tmp_path):
    toy(200, (40, 60), ranges={"volume": (1e4, 1e8), "internal_friction": (20, 40)}).save(
        tmp_path / "bare.nc"
    )
    with serving(tmp_path / "bare.nc", cache=tmp_path / "cache") as (url, _):
        visitor = visit(url=url)
        expect(visitor.page.get_by_role("progressbar")).to_be_visible()
        assert visitor.settled().maps()[0][0, 0] > 0.5
        visitor.sees("The design's own ranges, not a forecast")
        with visitor.redrawn():
            visitor.page.mouse.click(*visitor.pixel(3000, 2000))
        visitor.sees("Needs a rate")
        for view in "Places", "Depth", "Confidence", "One flow", "Change", "Validation":
            visitor.open(view)
            expect(visitor.page.get_by_role("alert")).to_have_count(0)
            expect(
                visitor.page.get_by_text(re.compile("Montserrat|Plymouth|Soufri|historical"))
            ).to_have_count(0)
        visitor.sees("There are no test runs")
        visitor.open("Hazard")
        visitor.page.get_by_role("button", name="Download GeoJSON").click()
        visitor.sees("has no CRS")
