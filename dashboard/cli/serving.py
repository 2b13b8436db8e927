"""`ghaut serve`."""

import gc
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated
lazy import webbrowser

from typer import Option

from dashboard.cli import arguments as arg
lazy from dashboard.app import server
lazy from dashboard.app.workspace import Workspace
lazy from dashboard.cli import reading
lazy from dashboard.export.stored import read_scenario
lazy from dashboard.terrain import relief_for


def serve(
    source: arg.Source = None,
    scenario: arg.ScenarioFile = None,
    dem: arg.Dem = None,
    terrain: arg.Terrain = False,
    test_runs: Annotated[
        Path | None, Option(help="An ensemble of held-out runs, for the Validation view.")
    ] = None,
    exposure: arg.Exposure = None,
    count: arg.Count = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 5006,
    address: Annotated[
        str, Option(help="The address to listen on. There is no login.")
    ] = "127.0.0.1",
    host: Annotated[
        list[str] | None,
        Option(help="A further NAME[:PORT], or a proxy's URL, by which browsers reach the page."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the dashboard."""
    listening = server.Listening.at(address, port, host or [])
    with reading.fit(source) as fit:
        opening = read_scenario(scenario)[0] if scenario else None
        relief = relief_for(fit.ensemble, dem, terrain, fit.compute.progress)
    exposed = reading.subjects(fit.ensemble, exposure=exposure, count=count).exposure
    running = server.start(Workspace.of(fit, opening, relief, test_runs, exposed), listening)
    gc.freeze()  # The libraries and the fit are here to stay, so collections need not visit them.
    print(f"Ghaut is at {listening.url} (Ctrl-C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[listening.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        running.io_loop.start()
