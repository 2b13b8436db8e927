"""A file to send, and a notebook."""

from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from benchmarks.driver import PHONE
from dashboard import explore, plot
from emulation import Fit, hazard
from emulation.ensemble.geometry import Place
from emulation.words import both_ways
from tests.browser.checks import INLAND, assert_shows


def test_a_downloaded_map_works_offline_with_zoom_hover_and_choices(
    visitor, read, fit, paper, tmp_path
):
    visitor.type("Critical height", 3)
    visitor.download("Interactive map (HTML)").save_as(tmp_path / "map.html")
    reader = read(tmp_path / "map.html")
    assert_shows(reader, hazard.probability(fit, paper.replace(h_crit=3)))
    whole = reader.extents()[0]
    reader.page.get_by_role("button", name="Zoom in").click()
    reader.page.get_by_label("Hazard").select_option("Flow deeper than 0.5 m")
    reader.page.get_by_label("Period").select_option("Within 10 years")
    chosen = hazard.probability(fit, paper.replace(h_crit=0.5, time={"years": 10}))
    reader.sees("The chance of flow deeper than 0.5 m, within 10 years")
    reader.sees_assumed("Rate: 11 flows a year")
    assert_shows(reader, chosen)
    assert np.diff(reader.extents()[0][:2]) < 0.7 * np.diff(whole[:2])
    cell = chosen["probability"].sel(x=INLAND[0], y=INLAND[1], method="nearest")
    reader.page.mouse.move(*reader.pixel(cell["x"].item(), cell["y"].item()), steps=3)
    expect(reader.tooltip).to_contain_text(both_ways(cell.item()))


def test_the_command_offers_what_it_is_told_and_a_finger_reads_a_value(
    ghaut, read, fit_file, fit, paper, tmp_path
):
    offers = "--offer-h-crit", 0.25, "--offer-years", 30, "--rate", 2
    ghaut("map", fit_file, "--product", "confidence", *offers, "-o", "map.html")
    reader = read(tmp_path / "map.html", PHONE, touch=True)
    expect(reader.page.get_by_role("option")).to_have_text(
        ["Flow deeper than 0.25 m", "Flow deeper than 1 m", "Per flow", "Within 30 years"]
    )
    reader.page.get_by_label("Period").select_option("Within 30 years")
    expected = hazard.confidence(fit, paper.replace(time={"years": 30, "flows_per_year": 2}))
    np.testing.assert_allclose(reader.maps()[2], expected["high"], rtol=1e-5)
    reader.page.touchscreen.tap(*reader.pixel(586200, 1855500))
    expect(reader.tooltip).to_contain_text("unknown: no run reached here")


def test_a_users_text_stays_text_in_a_file(read, fit, tmp_path):
    text = "</script><img src=x onerror=alert(1)> {{ 7 * 7 }} $$x$$"
    ensemble = replace(fit.ensemble, about={"title": text, "comment": text})
    named = Fit(ensemble, on_demand=False)
    plot(named, method="count", places=[Place("</script>$$x$$", 586000, 1858000)]).save(
        tmp_path / "m.html"
    )
    reader = read(tmp_path / "m.html")
    reader.sees(text)
    assert "</script>$$x$$" in dict(reader.labels())
    expect(reader.page.locator("img")).to_have_count(0)


def test_a_notebook_shows_a_plot_with_its_legend_and_caveats(browser, fit):
    page = browser.new_context(offline=True).new_page()
    page.set_content(plot(fit)._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.get_by_role("application")).to_be_visible()
    for text in "Grey is unknown, not safe", "1 in 100", "not an official hazard assessment":
        expect(frame.get_by_text(text).first).to_be_visible()
    page.context.close()


def test_the_whole_dashboard_from_python(visit, fit, paper):
    dashboard = explore(fit, paper.replace(h_crit=2))
    try:
        visitor = visit(url=dashboard.url)
        visitor.type("(shape)", 0.7)
        scenario = paper.replace(h_crit=2, volume={**dict(paper.volume), "shape": 0.7})
        assert_shows(visitor, hazard.probability(fit, scenario))
    finally:
        dashboard.stop()
    visitor.sees("The connection to Ghaut is lost")
