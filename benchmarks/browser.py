"""The dashboard in Chromium, which shares the machine's cores with the server."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from unittest import mock

import numpy as np
from playwright.sync_api import Locator

from benchmarks.driver import Visitor, chromium, serving
from benchmarks.measure import median_ms, peak_gigabytes, row, seconds
from benchmarks.speed import Targets
from emulation import Ensemble

DRAG = Path(__file__).with_name("drag.js").read_text()
RETYPE = Path(__file__).with_name("retype.js").read_text()


def threshold_slider(visitor: Visitor) -> Locator:
    return visitor.page.get_by_role("slider", name="Critical height")


def _retyped(box: Locator, values: Iterable[float], what: str, targets: Targets) -> None:
    """Values that need new events."""
    first, final = np.median([box.evaluate(RETYPE, value) for value in values], axis=0)
    row(f"Page: {what}, first picture", first, "ms", targets.get(what))
    row(f"Page: {what}, final map", final, "ms", targets.get("final"))


def _friction(visitor: Visitor, targets: Targets) -> None:
    """The scenario is then put back."""
    kind = visitor.page.get_by_role("combobox", name="Basal friction", exact=True)
    before = kind.locator("option:checked").inner_text()
    visitor.choose("Basal friction", "Fixed")
    _retyped(
        visitor.box("Fixed basal friction"), np.arange(11, 13.5, 0.5), "a new friction", targets
    )
    visitor.choose("Basal friction", before)


def _dragged(visitor: Visitor, targets: Targets) -> None:
    waits = threshold_slider(visitor).evaluate(DRAG, 6)
    median, p95 = np.quantile(waits, [0.5, 0.95])
    row("Page: slider to repainted map, median", median, "ms", targets.get("median"))
    row("… 95th percentile", p95, "ms", targets.get("p95"))


def vent(path: Path, targets: Targets) -> None:
    with chromium() as browser, serving(path) as (url, _):
        visitor = Visitor(browser, url).settled()
        _dragged(visitor, targets)
        visitor.type("Spread (sd) of the vent", 20)  # A wide vent would only be reweighted.
        eastings = range(645_000, 645_250, 50)
        _retyped(visitor.settled().box("Vent easting"), eastings, "a new vent", targets)


def sliders(path: Path, gigabytes: float, most_ms: float | None = None) -> None:
    """For a fit so large that each final map takes a while."""
    with chromium() as browser:
        began = time.perf_counter()
        with serving(path) as (url, process):
            visitor = Visitor(browser, url)
            visitor.page.set_default_timeout(600_000)
            visitor.sees("The chance of flow")
            row("Page: `ghaut serve` to first picture", time.perf_counter() - began, "s")
            _dragged(visitor.settled(), {"median": most_ms} if most_ms else {})
            row("Page: from the slider's rest to the final map", seconds(visitor.settled), "s")
            row("Server's peak memory", peak_gigabytes(process.pid), "GB", gigabytes)


def first_start(folder: Path) -> None:
    """With no cached fit and no compiled code."""
    with chromium() as browser, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "numba")):
        began = time.perf_counter()
        with serving(cache=folder / "empty") as (url, _):
            visitor = Visitor(browser, url)
            row("First start ever: page up, with progress", time.perf_counter() - began, "s", 15)
            visitor.page.get_by_role("heading", name="The chance of flow").wait_for(timeout=600_000)
            row("First start ever: first map", time.perf_counter() - began, "s", 30)


def page(path: Path, targets: Targets) -> None:
    ensemble = Ensemble.open(path)
    with chromium() as browser:
        began = time.perf_counter()
        with serving(path) as (url, _):
            visitor = Visitor(browser, url)
            visitor.sees("The chance of flow")
            row(
                "Page: `ghaut serve` to first map",
                time.perf_counter() - began,
                "s",
                targets.get("serve"),
            )
            _dragged(visitor.settled(), targets)
            _friction(visitor, targets)
            visitor.tick("Site’s charts")
            x, y = visitor.settled().pixel(*ensemble.landmarks.vent)

            def click(i: int) -> None:
                with visitor.redrawn():
                    visitor.page.mouse.click(x - 60 + 15 * i, y + 15)

            row("Page: click to site's charts", median_ms(click, 7), "ms", targets.get("click"))
            visitor.tick("Site’s charts")
            for name in "PNG image", "PDF", "SVG drawing", "Interactive map (HTML)", "GeoTIFF":
                row(
                    f"Page: download {name}",
                    median_ms(lambda _, name=name: visitor.download(name), 1) / 1000,
                    "s",
                    targets.get("export"),
                )
            for view in "Places", "Depth", "Confidence", "One flow", "Change":
                began = time.perf_counter()
                visitor.open(view)
                row(f"Page: open {view}", time.perf_counter() - began, "s")
            if targets:
                visitor.open("Compare")
                row(
                    "Page: slider in Compare, four methods, median",
                    np.median(threshold_slider(visitor).evaluate(DRAG, 6)),
                    "ms",
                    300,
                )
                row(
                    "Page: download Compare as PNG",
                    median_ms(lambda _: visitor.settled().download("PNG image"), 1) / 1000,
                    "s",
                    3,
                )
