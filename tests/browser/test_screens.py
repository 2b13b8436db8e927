"""The page on screens of every size, by mouse, touch and keyboard."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import expect

from benchmarks.driver import LAPTOP, MAPS, PHONE, SMALL, TABLET
from dashboard import plot
from emulation import Fit, hazard
from tests.browser.checks import INLAND
from tests.support import toy

# The words, through every shadow root, that are cut short or lie beyond the side of the window.
CUT = """() => {
    const within = (root) => [...root.querySelectorAll("*")]
        .flatMap((each) => [each, ...(each.shadowRoot ? within(each.shadowRoot) : [])]);
    const isCut = (each) => {
        const {left, right, width} = each.getBoundingClientRect();
        const spills = each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1;
        return width > 0 && (spills || left < 0 || right > innerWidth + 0.5);
    };
    return within(document)
        .filter((each) => each.matches(`html, main, h2, h3, p, label, button, summary, td,
            .bar span, input[type=text]`))
        .filter((each) => each.checkVisibility() && isCut(each))
        .map((each) => `${each.localName}: ${each.value || each.textContent.slice(0, 60)}`);
}"""


def assert_apart(labels):
    assert len(labels) > 3
    for (one, a), (other, b) in combinations(labels, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (one, other)


@pytest.mark.parametrize("size", [TABLET, SMALL, PHONE], ids=str)
def test_nothing_is_cut_and_the_sidebar_folds(visit, size):
    visitor = visit(size=size, touch=True).settled()
    sidebar, fold = visitor.page.locator("#sidebar"), visitor.button("Settings")
    assert sidebar.is_visible() == (size == SMALL)
    for view in "Places", "One flow", "Compare", "Validation", "Methods", "Hazard":
        visitor.open(view)
        assert visitor.page.evaluate(CUT) == [], view
        sides = [min(extent[4:]) for extent in visitor.extents()]
        assert view == "Methods" or min(sides) > 110, view
    assert_apart(visitor.labels())
    before = visitor.extents()[0]
    with visitor.redrawn():
        fold.tap()
    assert sidebar.is_visible() != (size == SMALL)
    assert visitor.extents()[0] != before
    assert visitor.page.evaluate(CUT) == []
    expect(visitor.page.get_by_role("application")).to_be_in_viewport(ratio=0.7)


def test_the_map_has_most_of_a_laptops_window_and_nothing_lies_over_its_east(visit):
    visitor = visit().settled()
    *_, width, height = visitor.extents()[0]
    assert width * height > 0.55 * np.prod(LAPTOP)
    visitor.sees("Grey is unknown, not safe")
    visitor.lacks("Volume: Pareto")
    visitor.page.get_by_text("Limits and assumptions").click()
    visitor.sees("Volume: Pareto")
    visitor.open("Confidence")
    maps, legend = (
        each.first.bounding_box()
        for each in (visitor.page.get_by_role("application"), visitor.page.locator(".legend"))
    )
    assert legend["y"] >= maps["y"] + maps["height"]
    narrow = visit(size=PHONE).settled()
    box = narrow.page.get_by_role("application").bounding_box()
    narrow.page.mouse.move(*narrow.pixel(590900, 1849000), steps=3)
    assert narrow.pixel(590900, 1849000)[0] > box["x"] + box["width"] - 50
    expect(narrow.tooltip).to_contain_text("1 in")


def test_labels_never_collide_and_more_appear_as_the_map_is_zoomed(visitor):
    visitor.go("?view=places")
    rng = np.random.default_rng(0)
    rows = [f"Hamlet {i},{x},{y}" for i, (x, y) in enumerate(rng.normal(INLAND, 700, (60, 2)))]
    with visitor.redrawn():
        visitor.upload("Add places", "many.csv", "\n".join(["name,x,y", *rows]).encode())
    counts = []
    for _ in range(3):
        assert_apart(labels := visitor.labels())
        counts.append(len(labels))
        visitor.press("Zoom in")
    assert 8 < counts[0] < counts[1] < counts[2] < 70
    visitor.hide_labels()
    assert visitor.labels() == []


def test_number_boxes_show_the_whole_number(visitor):
    for typed, shown in (
        ("4.85442e4", "48544.2"),
        ("114748123.5", "114748123.5"),
        ("2000000", "2e6"),
    ):
        visitor.type("Smallest volume", typed)
        expect(visitor.reloaded().box("Smallest volume")).to_have_value(shown)
        assert visitor.page.evaluate(CUT) == []


def assert_each_map_has_the_sites_value(visitor, result, x, y):
    values = [frame.say(x, y) for frame in result.layers.frames]
    assert not any(value.startswith(("unknown", "outside")) for value in values)
    if len(values) == 1:
        expect(visitor.page.locator(".answer")).to_contain_text(f": {values[0]}")
    else:
        shown = visitor.page.locator(".value").filter(visible=True)
        expect(shown).to_have_text([f"◎ {value}" for value in values])


@pytest.mark.parametrize(("size", "how"), [(LAPTOP, "mouse"), (PHONE, "touch"), (SMALL, "keys")])
def test_a_site_has_its_value_in_each_map_of_the_present_view(visit, fit, paper, size, how):
    visitor, grid = visit(size=size, touch=how == "touch").settled(), fit.ensemble.grid
    results = {
        "Depth": plot(fit, "height"),
        "One flow": plot(fit, "flow", flow={"volume": 1.9e7, "bearing": 270}),
        "Change": plot(fit, "change", pinned=paper),
    }
    row, column = grid.locate(*visitor.site())
    for view, result in results.items():
        visitor.open(view)
        column += 1
        x, y = grid.x[column], grid.y[row]
        with visitor.redrawn():
            if how == "keys":
                visitor.page.get_by_role("application").first.press("ArrowRight")
            else:
                point = visitor.page.touchscreen.tap if how == "touch" else visitor.page.mouse.click
                point(*visitor.pixel(x, y))
        assert grid.locate(*visitor.site()) == (row, column)
        assert_each_map_has_the_sites_value(visitor, result, x, y)


def test_the_keyboard_reaches_the_views_the_map_and_a_download(visit):
    visitor = visit(size=TABLET).settled()
    keys = visitor.page.keyboard
    for key in "Tab", "Tab", "Enter", "Tab", "ArrowDown":
        keys.press(key)
    with visitor.redrawn():
        keys.press("Enter")
    visitor.sees("The depth that is exceeded")
    whole = visitor.extents()[0]
    with visitor.redrawn():
        visitor.page.get_by_role("application").press("+")
    assert np.diff(visitor.extents()[0][:2]) == pytest.approx(np.diff(whole[:2]) / 1.5)
    with visitor.redrawn():
        keys.press("Home")
    assert visitor.extents()[0] == pytest.approx(whole)
    visitor.button("Download").press("Enter")
    keys.press("Tab")
    with visitor.page.expect_download() as started:
        keys.press("Enter")
    assert started.value.suggested_filename == "ghaut-height.png"


def test_a_pan_is_kept_from_view_to_view_and_never_shrinks_the_maps(visit):
    untouched = visit("?view=flow").settled().extents()
    visitor = visit("?view=height").settled()
    x, y = visitor.pixel(*INLAND)
    with visitor.redrawn():
        visitor.drag((x, y), (x + 15, y))
    panned = visitor.extents()[0]
    shift = np.mean(panned[:2]) - np.mean(untouched[0][:2])
    assert shift == pytest.approx(-15 * np.diff(panned[:2])[0] / panned[4], rel=0.1)
    for _ in range(2):
        visitor.open("One flow")
        np.testing.assert_allclose(
            visitor.extents(), np.add(untouched, [shift, shift, 0, 0, 0, 0]), atol=60
        )
        visitor.open("Depth")
        assert visitor.extents()[0] == pytest.approx(panned, abs=1)
    assert visitor.reloaded().extents()[0] == pytest.approx(panned, abs=1)


def test_a_grid_larger_than_its_panel_keeps_a_narrow_valley(visit, serve, read, tmp_path):
    wide = toy(24, (40, 2400))
    output = np.zeros_like(wide.output)
    output[:, :, 1001] = wide.output[:, :, 0]
    fit = Fit.train(replace(wide, output=output))
    chance = np.nanmax(hazard.probability(fit)["probability"])
    plot(fit).save(tmp_path / "map.html")
    url = serve(fit)
    visitor = visit(url=url, size=PHONE).settled()
    visitor.page.wait_for_function(
        f'{MAPS}[0].ghaut.named("Cells")[0].data_source.data.image[0].shape[1] < 400'
    )
    visitor.settled().sees("each pixel shows its worst cell")
    for reader in visitor, read(tmp_path / "map.html", PHONE):
        (shown,) = reader.maps()
        assert 180 < shown.shape[1] <= reader.extents()[0][4]
        np.testing.assert_allclose(np.nanmax(shown, axis=1), chance, rtol=1e-3)
    for _ in range(6):
        visitor.press("Zoom in")
    visitor.lacks(re.compile("worst cell"))
