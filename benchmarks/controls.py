"""Each of the page's own parts against the stock one, on a page with one slider, map and title."""

import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import holoviews as hv
import numpy as np
import panel as pn

from benchmarks.driver import MAPS, Reader, chromium
from benchmarks.measure import row
from dashboard import plot
from dashboard.app.controls.custom import Slider
from dashboard.app.server import Listening, send_at_once
from dashboard.plots import maps
from dashboard.plots.backends import BOKEH, load
from dashboard.plots.live import Live
from emulation import Fit, Scenario

# Sets the slider, and resolves to the ms until the map has been painted with its new values.
_CHANGE = f"""(value) => new Promise((resolve) => {{
    const [map] = {MAPS}, cells = map.model.renderers[0].data_source, before = cells.data;
    const slider = [...Bokeh.documents[0].all_models].find((model) => model.start === 0.125);
    const painted = () => {{
        if (cells.data === before) return;
        map.repainted.disconnect(painted);
        setTimeout(resolve, 150, performance.now() - began);
    }};
    map.repainted.connect(painted);
    const began = performance.now();
    slider.value = value;
}})"""
_PARTS = {
    "": "The page's own parts",
    "slider": "With Panel's FloatSlider",
    "map": "With a DynamicMap",
}


def _page(fit: Fit, stock: str) -> pn.Column:
    """With the `stock` part in place of the page's own."""
    first = plot(fit)
    scenery = first.scenery
    (frame,) = first.layers.frames
    slider = (pn.widgets.FloatSlider if stock == "slider" else Slider)(start=0.125, end=9, value=1)
    title = pn.pane.HTML()
    pipe = hv.streams.Pipe(data=maps.map_plot([frame], scenery))
    live = Live(pipe.data)

    def changed(event: Any) -> None:
        sheet = plot(fit, scenario=Scenario.default(fit.ensemble).replace(h_crit=event.new)).layers
        layers = maps.value_layers(sheet.frames, scenery, hasty=True)
        with pn.io.hold():
            title.object = f"<h2>{sheet.sentence}</h2>"
            if stock == "map":
                pipe.send(maps.overlay(layers, frame, scenery))
            else:
                live.update(layers)

    slider.param.watch(changed, "value")
    shown = hv.DynamicMap(lambda data: data, streams=[pipe]) if stock == "map" else live.figure
    picture = pn.Column(shown, width=1000, height=600)
    return pn.Column(slider, title, picture, pn.widgets.FileInput())


def _stock_upload(reader: Reader) -> None:
    """The page's own sends 1 MB of any file, and is then told that it is too large."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "large.csv").write_bytes(b"0" * 100_000_000)
        with reader.page.expect_console_message(lambda said: "Lost websocket" in said.text):
            began = time.perf_counter()
            reader.page.locator("input[type=file]").set_input_files(path)
        row(
            "Panel's FileInput, 100 MB: until the connection breaks",
            time.perf_counter() - began,
            "s",
        )


def compare(fit: Fit) -> None:
    load(BOKEH)
    send_at_once()
    listening = Listening.at("127.0.0.1", 0, [])
    pages = {f"/with{stock}": lambda stock=stock: _page(fit, stock) for stock in _PARTS}
    options = {"address": listening.address, "port": listening.port, "verbose": False}
    server = pn.serve(
        pages, threaded=True, show=False, websocket_origin=listening.origins, **options
    )
    time.sleep(2)
    with ExitStack() as stack, chromium() as browser:
        stack.callback(server.stop)
        for stock, label in _PARTS.items():
            reader = Reader(browser)
            reader.page.set_default_timeout(15_000)
            reader.page.goto(f"{listening.url}with{stock}")
            reader.page.wait_for_function(f"window.Bokeh && {MAPS}[0]?.ghaut?.fitted")
            waits = [reader.page.evaluate(_CHANGE, 2 + i / 10) for i in range(25)]
            row(f"{label}: one change to its repainted map", np.median(waits[5:]), "ms")
        _stock_upload(reader)
