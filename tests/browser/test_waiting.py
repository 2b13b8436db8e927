"""The page while it waits for slow work: a fit, a cross-validation or terrain."""

import re
import threading
import time
from concurrent.futures import CancelledError
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from benchmarks.driver import serving
from emulation import Fit, cache
from emulation.grid.methods import emulator_method
from emulation.grid.tasks import Compute
from emulation.grid.training import fit_key
from tests.browser.checks import colour_at
from tests.support import toy


def test_terrain_is_fetched_by_one_click_and_shades_the_page_and_its_exports(
    visit, serve, fit, terrain_server
):
    shadow = 588200, 1847000
    url = serve(fit)
    visitor = visit(url=url).settled()
    visitor.hide_labels()
    plain = colour_at(visitor, *shadow)
    assert terrain_server.asked == []
    terrain_server.fault = 503
    visitor.button("Fetch terrain from the internet").click()
    expect(visitor.alert).to_contain_text("it answered 503")
    terrain_server.fault = "hang"
    visitor.button("Fetch terrain from the internet").click()
    visitor.sees("Fetching terrain")
    visitor.type("Critical height", 1.001)  # The page is still live.
    terrain_server.closing.set()
    expect(visitor.alert).to_contain_text("Cannot fetch terrain")
    terrain_server.fault = None
    visitor.press("Fetch terrain from the internet")
    visitor.sees("relief © Copernicus")
    visitor.sees_assumed("© DLR e.V.")
    assert sum(colour_at(visitor, *shadow)) < sum(plain) - 40
    assert b"WorldDEM-30" in visitor.download("SVG drawing").path().read_bytes()
    visit(url=url).sees("relief © Copernicus")
    assert len(terrain_server.asked) == 3


def test_a_first_start_on_a_bare_ensemble(visit, tmp_path):
    bare = toy(64, (24, 36), ranges={"volume": (1e4, 1e8), "internal_friction": (20, 40)})
    bare.save(tmp_path / "bare.nc")
    entry = tmp_path / "cache/fits" / fit_key(bare, emulator_method("censored"))
    held = ExitStack()  # The fit waits for its place in the cache, however slow the browser is.
    held.enter_context(cache.writing(entry))
    with held, serving(tmp_path / "bare.nc", cache=tmp_path / "cache") as (url, _):
        visitor = visit(url=url)
        expect(visitor.page.get_by_role("progressbar")).to_be_visible()
        held.close()
        assert visitor.settled().maps()[0][0, 0] > 0.5
        visitor.sees("Not a forecast")
        visitor.lacks("Fetch terrain")
        visitor.tick("Site’s charts")
        with visitor.redrawn():
            visitor.page.mouse.click(*visitor.pixel(3000, 2000))
        visitor.sees("no rate is known for these flows. Set one.")
        for view in "Places", "Depth", "Confidence", "One flow", "Change", "Validation":
            visitor.open(view)
            expect(visitor.alert).to_have_count(0)
            expect(
                visitor.page.get_by_text(re.compile("Montserrat|Plymouth|Soufri|historical"))
            ).to_have_count(0)
        visitor.sees("There are no test runs")
        visitor.open("Hazard")
        visitor.ask_for("GeoJSON")
        visitor.sees("has no CRS")


@pytest.fixture
def held_fits(monkeypatch, tmp_path):
    """An `other` method's fit. Any further one waits for `released`, unless it is `stopped`."""
    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path))
    fits = SimpleNamespace(other=Fit.train(toy(), ["log"]))
    fits.released, fits.stopped = threading.Event(), threading.Event()
    run = Compute.run

    def run_when_released(compute, *arguments):
        try:
            while not fits.released.is_set():
                compute.map(time.sleep, [0.05])
        except CancelledError:
            fits.stopped.set()
            raise
        run(compute, *arguments)

    monkeypatch.setattr(Compute, "run", run_when_released)
    yield fits
    fits.released.set()


def test_no_file_is_given_while_a_method_is_still_being_fitted(visit, serve, held_fits):
    visitor = visit("?view=comparison", serve(held_fits.other))
    visitor.ask_for("netCDF")
    visitor.sees("Download failed. Not ready yet.")
    held_fits.released.set()
    assert visitor.settled().download("netCDF").suggested_filename == "ghaut-comparison.nc"


def test_unticking_stops_a_refit_and_ticking_starts_it_again(visit, serve, held_fits):
    visitor = visit("?view=validation", serve(held_fits.other)).settled()
    box = visitor.page.get_by_role("checkbox", name="Cross-validate")
    box.click()
    visitor.sees("Fold 1 of 5")
    assert not held_fits.stopped.is_set()
    box.click()
    visitor.sees("There are no test runs")
    assert held_fits.stopped.wait(60)
    box.click()
    visitor.sees("Fold 1 of 5")
    visitor.lacks("Table 7")
    held_fits.released.set()
    visitor.sees("Table 7")
