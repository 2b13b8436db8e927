"""The page keeps its state, and shows nothing that belongs to another."""

import os
import re
import signal
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.driver import serving
from emulation import hazard
from tests.browser.checks import INLAND, assert_shows

LOST = "The connection to Ghaut is lost"
MINE = b"name,lat,lon\nMy farm,16.74,-62.19\n"


def assert_no_map_is_seen(visitor):
    visitor.sees(LOST)
    expect(visitor.page.get_by_role("application")).to_have_count(0)
    assert visitor.page.evaluate("document.querySelector('#body').inert")


def assert_comes_back(visitor, fit, scenario):
    visitor.lacks(LOST)
    assert_shows(visitor.settled(), hazard.probability(fit, scenario))
    visitor.type("Critical height", 0.3)
    assert_shows(visitor, hazard.probability(fit, scenario.replace(h_crit=0.3)))


def test_a_server_that_falls_silent_and_then_stops_and_starts_again(visit, fit_file, fit, paper):
    with serving(fit_file) as (url, process):
        visitor = visit(url=url).settled()
        os.kill(process.pid, signal.SIGSTOP)
        visitor.box("Critical height").fill("4")
        visitor.box("Critical height").press("Enter")
        assert_no_map_is_seen(visitor)
        os.kill(process.pid, signal.SIGCONT)
        visitor.sees("deeper than 4 m")
        assert_comes_back(visitor, fit, paper.replace(h_crit=4))
        visitor.type("Critical height", 2)
    assert_no_map_is_seen(visitor)
    with serving(fit_file, port=urlsplit(url).port):
        assert_comes_back(visitor, fit, paper.replace(h_crit=2))


def test_a_socket_that_is_dropped(visit, fit, paper):
    visitor, sockets = visit(), []
    visitor.page.route_web_socket(
        re.compile("/ws"), lambda ws: sockets.append(ws.connect_to_server() and ws)
    )
    visitor.reloaded().type("Critical height", 4)
    with visitor.page.expect_event("load"):
        sockets[0].close()
    assert_comes_back(visitor, fit, paper.replace(h_crit=4))
    assert len(sockets) == 2


def test_a_link_reproduces_the_view(visitor, visit):
    first = visitor
    first.choose("Direction", "Within a sector")
    first.open("Confidence")
    first.press("Doubt Rarity of large volumes (shape)")
    first.page.mouse.move(*first.pixel(*INLAND))
    with first.redrawn():
        first.page.mouse.wheel(0, -300)
    second = visit(query := first.link()).settled()
    np.testing.assert_array_equal(second.maps(), first.maps())
    np.testing.assert_allclose(second.extents(), first.extents(), atol=2)
    expect(second.page.get_by_role("combobox", name="Direction")).to_have_value("Within a sector")
    for opening, bad in (visit, query[:-9]), (first.go, "?view=<b>"), (second.go, "?h_crit=banana"):
        third = opening(bad).settled()
        expect(third.alert).to_contain_text("the defaults are shown")
        assert len(third.maps()) == 1


@pytest.mark.parametrize(
    ("typed", "cause"), [("-1", "it must be greater than 0"), ("1,5", "with no commas")]
)
def test_a_reload_keeps_everything_and_flags_the_field_that_is_invalid(
    visitor, fit, paper, typed, cause
):
    visitor.go("?view=places")
    with visitor.redrawn():
        visitor.upload("Add places", "mine.csv", MINE)
    visitor.type("Critical height", 3)
    visitor.type("Smallest volume", typed)
    visitor.lacks("Low to high")
    visitor.reloaded()
    expect(visitor.alert).to_contain_text(re.compile(rf"^Smallest volume \(m³\): .*{cause}"))
    expect(visitor.box("Smallest volume")).to_have_value(typed)
    expect(visitor.page.locator("[aria-invalid=true]")).to_have_value(typed)
    (blank,) = visitor.maps()
    assert np.isnan(blank).all()
    visitor.type("Smallest volume", "5e4")
    expect(visitor.page.locator("[aria-invalid=true]")).to_have_count(0)
    expect(visitor.page.get_by_role("row", name="My farm")).to_contain_text("1 in")
    assert_shows(visitor, hazard.probability(fit, paper.replace(h_crit=3)))


def test_back_undoes_a_change_or_a_whole_drag_and_forward_does_it_again(visitor, fit, paper):
    visitor.type("Critical height", 3)
    box = visitor.page.get_by_role("slider", name="(shape)").bounding_box()
    mouse = visitor.page.mouse
    with visitor.redrawn():
        mouse.move(box["x"] + 50, box["y"] + 9)
        mouse.down()
        mouse.move(box["x"] + 150, box["y"] + 9, steps=30)
    mouse.up()  # Only now: a frame that comes long after it is a step of its own.
    dragged = visitor.box("(shape)").input_value()
    visitor.open("Depth")
    for step, shape, sentence in (
        ("back", dragged, "deeper than 3 m"),
        ("back", "0.64", "deeper than 3 m"),
        ("back", "0.64", "deeper than 1 m"),
        ("forward", "0.64", "deeper than 3 m"),
    ):
        visitor.link()
        with visitor.redrawn():
            visitor.page.evaluate(f"history.{step}()")
        visitor.sees(sentence)
        expect(visitor.box("(shape)")).to_have_value(shape)
    assert_shows(visitor, hazard.probability(fit, paper.replace(h_crit=3)))


def test_an_invalid_field_that_is_out_of_sight_blocks_nothing(visitor, fit, paper):
    visitor.choose("Chance", "Within a period")
    visitor.type("Rate", -2)
    expect(visitor.alert).to_contain_text("Rate (flows a year): it must be greater than 0")
    visitor.choose("Chance", "Each time a flow happens")
    assert_shows(visitor, hazard.probability(fit, paper))
    visitor.type("Critical height", "deep")
    visitor.open("Depth")
    expect(visitor.alert).to_have_count(0)
    visitor.type("Smallest volume", -1)
    visitor.open("One flow")
    expect(visitor.alert).to_have_count(0)
    visitor.lacks(re.compile("^(Critical height|Smallest volume|Direction|Chance$|Scenario$)"))
    visitor.sees("Basal friction")
