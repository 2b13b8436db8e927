"""Driving the dashboard in Chromium. The benchmarks use this too."""

import os
import re
import shutil
import signal
import tempfile
from contextlib import contextmanager

import numpy as np
from playwright.sync_api import expect, sync_playwright

from tests.support import start

expect.set_options(timeout=60_000)
_QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# The maps on the page, left to right, each with its view and its data.
MAPS = """[...Bokeh.index.query((view) => view.model.name === "map")]
    .filter((view) => view.el.isConnected)
    .map((view) => ({view, data: view.model.renderers[0].data_source.data}))"""


@contextmanager
def chromium():
    """The system's Chromium if there is one, and otherwise Playwright's own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def serving(*arguments, cache=None):
    """Yields the page's address and the server's process. The server must log no traceback."""
    with tempfile.TemporaryFile("w+") as log:
        options = {"stderr": log, "cache": cache, "start_new_session": True}
        with start("serve", *arguments, "--port", 0, "--no-browser", **options) as process:
            try:
                words = process.stdout.readline().split()
                if words:
                    yield words[3], process
            finally:
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        assert words and "Traceback" not in (text := log.read()), text


class Visitor:
    def __init__(self, browser, url, size=(1366, 768)):
        self.page = page = browser.new_context(
            viewport={"width": size[0], "height": size[1]}
        ).new_page()
        self.problems = []
        page.set_default_timeout(60_000)
        page.on(
            "console",
            lambda message: message.type == "error" and self.problems.append(message.text),
        )
        page.on("pageerror", lambda error: self.problems.append(f"{error} {error.stack}"))
        page.route(re.compile("^(?!http://localhost:)"), self._refuse)
        page.goto(url)
        page.wait_for_selector("body[data-frame]")

    def _refuse(self, route):
        self.problems.append(f"asked for {route.request.url}")
        route.abort()

    def settled(self):
        self.page.wait_for_selector("body[aria-busy=false]")
        return self

    @contextmanager
    def redrawn(self):
        """Wait for all the frames that an action brings."""
        self.settled()
        frame = self.page.evaluate("document.body.dataset.frame")
        yield
        self.page.wait_for_selector(f"body[aria-busy=false]:not([data-frame='{frame}'])")

    def open(self, view):
        with self.redrawn():
            self.page.get_by_role("tab", name=view).click()

    def type(self, label, text):
        with self.redrawn():
            box = self.page.get_by_role("textbox", name=label)
            box.fill(str(text))
            box.press("Enter")

    def choose(self, label, option):
        with self.redrawn():
            self.page.get_by_role("combobox", name=label, exact=True).select_option(label=option)

    def tick(self, label):
        with self.redrawn():
            self.page.get_by_role("checkbox", name=label, exact=True).click()

    def download(self, button):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=button, exact=True).click()
        return started.value

    def upload(self, label, name, content):
        self.page.get_by_label(f"{label} file").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": content}
        )

    def maps(self):
        """The values that each map holds, NaN where it has none."""
        found = self.page.evaluate(
            f"{MAPS}.map(({{data}}) => [data.value[0].shape, Array.from(data.value[0])])"
        )
        arrays = [np.reshape(values, shape) for shape, values in found]
        return [np.where(array <= -1000, np.nan, array) for array in arrays]

    def extents(self):
        """West, east, south and north of each map, and its width and height in pixels."""
        return self.page.evaluate(
            f"""{MAPS}.map(({{view: {{model: {{x_range: x, y_range: y}}, frame}}}}) =>
            [x.start, x.end, y.start, y.end, frame.bbox.width, frame.bbox.height])"""
        )

    def pixel(self, x, y):
        """Where a point of the first map is on the screen."""
        return self.page.evaluate(
            f"""([x, y]) => {{ const {{view}} = {MAPS}[0], box = view.el.getBoundingClientRect();
            const {{x_scale, y_scale}} = view.frame;
            return [box.left + x_scale.compute(x), box.top + y_scale.compute(y)] }}""",
            [x, y],
        )

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def link(self, other_than=""):
        self.page.wait_for_function(
            "(old) => location.search && location.search !== old", arg=other_than
        )
        return self.page.evaluate("location.search")
