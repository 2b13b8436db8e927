"""`ghaut serve`."""

import gc
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

from dashboard import terrain
from dashboard.app import server
from dashboard.app.workspace import Workspace
from dashboard.cli.terminal import ExposureFile, progress
from dashboard.export.stored import read_scenario
from emulation import Fit, bundled


def open_workspace(
    source: Path | None,
    scenario_file: Path | None,
    dem: Path | None,
    fetch_terrain: bool,
    test_runs: Path | None,
    exposure: ExposureFile,
) -> Workspace:
    """From the command's arguments."""
    with progress() as compute:  # A fit of an earlier format takes a while, the first time.
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenario = read_scenario(scenario_file)[0] if scenario_file else None
        relief = terrain.chosen(fit.ensemble, dem, fetch_terrain, compute.progress)
    return Workspace.of(fit, scenario, relief, test_runs, exposure.read(fit.ensemble))


def serve(workspace: Workspace, listening: server.Listening, browser: bool) -> None:
    """Until it is interrupted."""
    running = server.start(workspace, listening)
    gc.freeze()  # The libraries and the fit are here to stay, so collections need not visit them.
    print(f"Ghaut is at {listening.url} (Ctrl-C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[listening.url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        running.io_loop.start()
