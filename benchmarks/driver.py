"""Driving the dashboard in Chromium. The tests use this too."""

import os
import re
import shutil
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen
from typing import Any, Self

import numpy as np
from playwright.sync_api import (
    Browser,
    ConsoleMessage,
    Download,
    Locator,
    Route,
    expect,
    sync_playwright,
)

from benchmarks.process import start

type Size = tuple[int, int]
type Words = str | re.Pattern[str]

expect.set_options(timeout=60_000)
_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
_SERVER_GONE = "not connected so cannot send|ERR_CONNECTION_|ERR_EMPTY_RESPONSE"
LAPTOP, TABLET, SMALL, PHONE = (1366, 768), (820, 1180), (1024, 768), (390, 844)
# The views of the plots that are on show, in the order of the page.
PLOTS = """((name) => [...Bokeh.index.query((view) => view.model.name === name)]
    .filter((view) => view.el.isConnected && view.el.checkVisibility()))"""
MAPS = f'{PLOTS}("map")'
_LAYER = "((view, name) => view.model.renderers.find((each) => each.name === name && each.visible))"
_LABELS = f"""{MAPS}[0].computed_renderer_views
    .filter(({{model}}) => model.glyph?.type === "Text")
    .flatMap(({{model, glyph}}) => model.view.indices.ones().map((row, i) => {{
        const {{x, y}} = glyph.anchor_.get(i), width = glyph.swidth[i], height = glyph.sheight[i];
        const left = glyph.sx[i] + glyph.x_offset.get(i) - x * width;
        const top = glyph.sy[i] + glyph.y_offset.get(i) - y * height;
        return [model.data_source.data.text[row], [left, top, left + width, top + height]] }}))"""
# A frame can resize a map, which asks for another frame after the page has said that it is idle.
_WATCH_SIZES = """{
    let size;
    addEventListener("ghaut-size", ({detail}) => {
        window.resizing ||= String(detail) !== size;
        size = String(detail);
    });
    addEventListener("frame", (arrival) => queueMicrotask(() => {
        window.resizing &&= arrival.defaultPrevented;
    }));
}"""
# Asked at each paint. It waits out two more, since a resize comes only with the next layout.
_IS_SETTLED = """(watch) => {
    const frame = document.body?.dataset.frame;
    const idle = document.body?.ariaBusy === "false" && !window.resizing && frame !== watch.old;
    watch.paints = idle && frame === watch.frame ? watch.paints + 1 : 0;
    watch.frame = frame;
    return watch.paints >= 2;
}"""


@contextmanager
def chromium(preferred: str = "chromium") -> Iterator[Browser]:
    """The system's Chromium if there is one, and otherwise Playwright's own."""
    path = shutil.which(preferred) or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def serving(
    *arguments: object, cache: Path | None = None, port: int = 0
) -> Iterator[tuple[str, Popen[str]]]:
    """Yields the page's address and the server's process. The server must log no fault."""
    with tempfile.TemporaryFile("w+") as log:
        options = {"stderr": log, "cache": cache, "start_new_session": True}
        with start("serve", *arguments, "--port", port, "--no-browser", **options) as process:
            try:
                assert process.stdout
                if address := re.search(r"http://\S+", process.stdout.readline()):
                    yield address[0], process
            finally:
                os.killpg(process.pid, signal.SIGKILL)
                log.seek(0)
                text = log.read()
                print(text, end="")
        assert address, f"The server did not start. Its log:\n{text}"
        # HoloViews only warns of a hook that fails.
        assert not re.search("Traceback|ERROR:bokeh.core|WARNING:param", text), text


class Reader:
    """Of a page that has maps: the dashboard, or a file."""

    def __init__(self, browser: Browser, size: Size = LAPTOP, touch: bool = False):
        viewport: Any = {"width": size[0], "height": size[1]}
        self.page = page = browser.new_context(viewport=viewport, has_touch=touch).new_page()
        self.problems: list[str] = []
        page.set_default_timeout(60_000)
        page.on("console", self._heard)
        page.on("pageerror", lambda error: self.problems.append(f"{error.stack:.300}"))
        page.route(re.compile("^(?!http://localhost:|file:)"), self._refuse)

    def _heard(self, said: ConsoleMessage) -> None:
        if said.type == "error" and not re.search(_SERVER_GONE, said.text):
            self.problems.append(said.text)

    def _refuse(self, route: Route) -> None:
        self.problems.append(f"asked for {route.request.url}")
        route.abort()

    def read(self, path: Path) -> Self:
        self.page.goto(path.as_uri())
        self.page.wait_for_function(f"window.Bokeh && {MAPS}[0]?.ghaut?.fitted")
        return self

    def site(self) -> tuple[float, float]:
        """Where its ring is."""
        data = self.page.evaluate(f'{_LAYER}({MAPS}[0], "Site").data_source.data')
        return data["x"][0], data["y"][0]

    def maps(self) -> list[np.ndarray]:
        """The values that each map shows, NaN where it has none."""
        values = f'{MAPS}.map((view) => {_LAYER}(view, "Cells").data_source.data.value?.[0])'
        self.page.wait_for_function(f"{values}.every(Boolean)")
        found = self.page.evaluate(f"{values}.map((each) => [each.shape, Array.from(each)])")
        arrays = [np.reshape(values, shape) for shape, values in found]
        return [np.where(array <= -1000, np.nan, array) for array in arrays]

    def extents(self) -> list[list[float]]:
        """West, east, south and north of each map, and its width and height in pixels."""
        return self.page.evaluate(
            f"""{MAPS}.map(({{model: {{x_range: x, y_range: y}}, frame}}) =>
            [x.start, x.end, y.start, y.end, frame.bbox.width, frame.bbox.height])"""
        )

    def pixel(self, x: float, y: float, name: str = "map", index: int = 0) -> list[float]:
        """Where a point of a plot is on the screen."""
        return self.page.evaluate(
            f"""([x, y, name, index]) => {{
            const view = {PLOTS}(name)[index], box = view.el.getBoundingClientRect();
            const {{x_scale, y_scale}} = view.frame;
            return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)] }}""",
            [x, y, name, index],
        )

    def labels(self) -> list[tuple[str, list[float]]]:
        """The words that are drawn on the first map, each with its box in pixels."""
        return self.page.evaluate(_LABELS)

    def sees(self, text: Words) -> None:
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()

    def sees_assumed(self, text: Words) -> None:
        """In the small print."""
        expect(self.page.locator(".caveats > div")).to_contain_text(text)

    def lacks(self, text: Words) -> None:
        expect(self.page.get_by_text(text).filter(visible=True)).to_have_count(0)

    @property
    def tooltip(self) -> Locator:
        return self.page.locator(".bk-tooltip-content").filter(visible=True).first


class Visitor(Reader):
    """Of the dashboard. Each action that changes the page waits until it is redrawn."""

    def __init__(self, browser: Browser, url: str, size: Size = LAPTOP, touch: bool = False):
        super().__init__(browser, size, touch)
        self.page.add_init_script(_WATCH_SIZES)
        self.page.goto(url)
        self.page.wait_for_function("document.body.dataset.frame")

    def settled(self, after: str | None = None) -> Self:
        """Wait until no frame is due, and the last is not the one numbered `after`."""
        self.page.wait_for_function(_IS_SETTLED, arg={"old": after})
        return self

    def reloaded(self) -> Self:
        self.link()
        self.page.reload()
        return self.settled()

    def go(self, query: str) -> Self:
        """Take up a link's state without loading the page, as Back and Forward do."""
        with self.redrawn():
            self.page.evaluate("(query) => history.pushState(null, '', `/${query}`)", query)
            self.page.evaluate("dispatchEvent(new PopStateEvent('popstate'))")
        return self

    def drag(self, start: Sequence[float], end: Sequence[float], steps: int = 8) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=steps)
        self.page.mouse.up()

    @contextmanager
    def redrawn(self) -> Iterator[None]:
        """Wait for all the frames that an action brings."""
        self.settled()
        frame = self.page.evaluate("document.body.dataset.frame")
        yield
        self.settled(after=frame)

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def box(self, label: str) -> Locator:
        """Not one of its percentiles', unless that is asked for."""
        return self.page.get_by_role("textbox", name=label).first

    @property
    def alert(self) -> Locator:
        return self.page.get_by_role("alert")

    def open(self, view: str) -> None:
        with self.redrawn():
            if self.page.locator("#views").is_visible():
                self.page.locator("#views").click()
            self.page.get_by_role("tab", name=view).click()

    def type(self, label: str, text: object) -> None:
        with self.redrawn():
            self.box(label).fill(str(text))
            self.box(label).press("Enter")

    def choose(self, label: str, option: str) -> None:
        """The option is given by its words, or by those in its brackets."""
        select = self.page.get_by_role("combobox", name=re.compile(f"^(◎ )?{label}$"))
        with self.redrawn():
            words = select.locator("option").all_inner_texts()
            (label,) = [each for each in words if each == option or f"({option})" in each]
            select.select_option(label=label)

    def tick(self, label: str) -> None:
        with self.redrawn():
            self.page.get_by_role("checkbox", name=label).click()

    def hide_labels(self) -> None:
        self.button("Map").click()
        self.tick("Labels")
        self.page.keyboard.press("Escape")

    def press(self, button: str) -> None:
        with self.redrawn():
            self.button(button).click()

    def ask_for(self, file: str) -> None:
        self.button("Download").click()
        self.button(file).click()

    def download(self, file: str) -> Download:
        with self.page.expect_download() as started:
            self.ask_for(file)
        return started.value

    def upload(self, label: str, name: str, content: bytes) -> None:
        self.page.get_by_label(f"{label} file").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": content}
        )

    def link(self) -> str:
        """The address's query. The end of a run of changes is written after a pause."""
        # The page's own timers fire in order, however busy the machine is.
        self.page.evaluate("new Promise((done) => setTimeout(done, 300))")
        return self.page.evaluate("location.search")
