"""Retake the pictures in the docs, from the bundled runs."""

import io

import numpy as np
from PIL import Image

from benchmarks.driver import Visitor, chromium, serving
from benchmarks.inference import flows_table, footprint
from benchmarks.process import ROOT
from dashboard.export.vector import zones_file
from emulation import Ensemble, bundled


def save(name: str, png: bytes, width: int = 1366) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail((width, 10 * width))
    picture.save(ROOT / f"assets/screenshots/{name}.png", optimize=True)


if __name__ == "__main__":
    with chromium() as browser, serving() as (url, _):
        visitor = Visitor(browser, url)
        visitor.page.set_default_timeout(900_000)
        save("export", visitor.settled().download("PNG image").path().read_bytes(), 620)
        for view in "Confidence", "Compare", "Validation", "Methods", "Hazard":
            visitor.open(view)
            visitor.page.wait_for_timeout(1000)
            save(view.lower(), visitor.page.screenshot())
        visitor.choose("Chance", "Within a period")
        visitor.open("Zones")
        visitor.choose("Site", "Plymouth (area)")
        save("zones", visitor.page.screenshot())
        visitor.open("Risk")
        visitor.press("Try an example")
        visitor.tick("Plymouth")
        visitor.page.wait_for_timeout(1000)
        save("risk", visitor.page.screenshot())
        visitor.open("Hazard")
        visitor.tick("Show as classes")
        visitor.type("Names", "Low, Moderate, High, Very high")
        visitor.tick("Smooth")
        visitor.tick("Land only")
        save("zonation", visitor.download("PNG image").path().read_bytes(), 620)
        visitor = Visitor(browser, f"{url}?view=catalogue")
        with visitor.redrawn():
            visitor.upload("Open a catalogue", "made-up.csv", flows_table().encode())
        save("catalogue", visitor.page.screenshot())
        visitor.open("Hindcast")
        runs = Ensemble.open(bundled.test_runs("montserrat"))
        run = np.argmin(np.abs(np.log(runs.design.values["volume"] / 8e6)))
        outline = zones_file([footprint(runs.grid, runs.output[run] > 0.1)], runs.grid)
        with visitor.redrawn():
            visitor.upload("Open a deposit’s outline", "a test run.geojson", outline)
        save("hindcast", visitor.page.screenshot())
