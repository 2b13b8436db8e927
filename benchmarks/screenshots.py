"""Retake the pictures in the docs, from the bundled runs. Name some sets to take only those."""

import io
import re
import sys
import tempfile
from pathlib import Path

from PIL import Image

from benchmarks.driver import Visitor, chromium, serving
from benchmarks.process import ROOT, start

EXAMPLES = ROOT / "docs/examples"
FIGURE_WIDTH = 620
TALL = 1440, 940


def save(name: str, png: bytes, width: int = TALL[0]) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail((width, 10 * width))
    picture.save(ROOT / f"assets/screenshots/{name}.png", optimize=True)


def shoot(visitor: Visitor, name: str) -> None:
    """With no pointer or focus ring in view, once the labels and charts have followed the map."""
    visitor.page.mouse.click(60, 22)
    visitor.page.wait_for_timeout(1500)
    save(name, visitor.settled().page.screenshot())


def zoom_to_the_volcano(visitor: Visitor) -> None:
    visitor.button("Zoom in").click()
    visitor.page.wait_for_timeout(500)
    west, east, south, north, *_ = visitor.extents()[0]
    middle = visitor.pixel((west + east) / 2, (south + north) / 2)
    visitor.drag(visitor.pixel(586_060, 1_849_020), middle)


def front(visitor: Visitor) -> None:
    """The README's. A cap on the volumes lets the valleys stand out."""
    visitor.page.set_viewport_size({"width": TALL[0], "height": TALL[1]})
    visitor.tick("Site’s charts")
    visitor.choose("Chance", "Within a period")
    visitor.tick("Set a largest volume")
    visitor.type("Largest volume", "2e7")
    zoom_to_the_volcano(visitor)
    shoot(visitor, "dashboard")


def tour(visitor: Visitor) -> None:
    """By the tour's own steps."""
    shoot(visitor, "hazard")
    visitor.tick("Site’s charts")
    shoot(visitor, "site")
    visitor.tick("Site’s charts")
    visitor.choose("Chance", "Within a period")
    visitor.choose("Direction", "von Mises")
    visitor.type("Bearing", 70)
    visitor.type("Critical height", 0.5)
    shoot(visitor, "scenario")
    visitor.open("One flow")
    visitor.type("Flow volume", "2e7")
    shoot(visitor, "flow")
    visitor.open("Confidence")
    visitor.press("Doubt Rate (flows a year)")
    shoot(visitor, "confidence")


def trust(visitor: Visitor) -> None:
    for view in "Compare", "Validation", "Methods":
        visitor.open(view)
        shoot(visitor, view.lower())


def risk(visitor: Visitor) -> None:
    visitor.choose("Chance", "Within a period")
    visitor.open("Zones")
    visitor.choose("Site", "Plymouth (area)")
    shoot(visitor, "zones")
    visitor.open("Risk")
    visitor.press("Try an example")
    visitor.tick("Plymouth")
    shoot(visitor, "risk")


def evidence(visitor: Visitor) -> None:
    for view, label, name in (
        ("Catalogue", "Open a catalogue", "flows.csv"),
        ("Hindcast", "Open a deposit’s outline", "deposit.geojson"),
    ):
        visitor.open(view)
        with visitor.redrawn():
            visitor.upload(label, name, (EXAMPLES / name).read_bytes())
        shoot(visitor, view.lower())


def export(name: str, *arguments: object) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "figure.png"
        process = start(*arguments, "-o", path)
        _, errors = process.communicate()
        assert not process.returncode, errors
        save(name, path.read_bytes(), FIGURE_WIDTH)


def exports() -> None:
    """Of the guides' own scenarios."""
    with tempfile.TemporaryDirectory() as folder:
        west = Path(folder) / "west.toml"
        experts = Path(folder) / "experts.toml"
        for path, page in (west, "maps.md"), (experts, "doubts.md"):
            text = (ROOT / "docs" / page).read_text()
            path.write_text(*re.findall(r"```toml\n(.*?)```", text, re.DOTALL))
        export("export", "map", "--scenario", west)
        chart = "--at", "Plymouth", "--product", "contributions"
        export("contributions", "site", "--scenario", experts, *chart)
    classes = "--classes", "0.1%,1%,10%", "--names", "Low,Moderate,High,Very high"
    export("zonation", "map", "--years", 1, *classes, "--smooth", "--land-only")


VISITS = {visit.__name__: visit for visit in (front, tour, trust, risk, evidence)}

if __name__ == "__main__":
    with chromium() as browser, serving() as (url, _):
        for name in sys.argv[1:] or [*VISITS, "exports"]:
            if name == "exports":
                exports()
                continue
            visitor = Visitor(browser, url)
            visitor.page.set_default_timeout(300_000)
            VISITS[name](visitor.settled())
            visitor.page.close()
