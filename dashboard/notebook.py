"""Ghaut in Jupyter: one call for any product, one for a report, and one for the whole dashboard."""

import asyncio
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from html import escape
from typing import Any

from dashboard import products
from dashboard.export.result import Result
from dashboard.plots.scenery import Scenery
from dashboard.products.subjects import Subjects
from dashboard.terrain import relief_for
from emulation import Ensemble, Fit, Scenario, Zone, files
from emulation.ensemble.geometry import Place
from emulation.hazard.locating import Site, find_site
from emulation.risk import Exposure, Vulnerability
lazy from dashboard.app import server
lazy from dashboard.app.workspace import Workspace
lazy from dashboard.export.report import Report


def plot(
    fit: Fit,
    product: str = "probability",
    scenario: Scenario | None = None,
    *,
    at: Site | None = None,
    method: str | Sequence[str] = (),
    places: Sequence[Place] = (),
    zones: Sequence[Zone] = (),
    exposure: Exposure | None = None,
    vulnerability: Vulnerability | None = None,
    evacuate: Sequence[Zone | str] = (),
    dem: files.PathLike | None = None,
    terrain: bool = False,
    labels: bool = True,
    **options: Any,
) -> Result:
    """Any product, which a notebook shows with its coast, legend and caveats.

    `at` is the site of a site's chart: a zone, a name, or (x, y). `dem` is a raster of elevations,
    and `terrain` fetches one. `options` are the product's own, as on the command line.
    """
    ensemble = fit.ensemble
    site = None if at is None else find_site(ensemble, at, places, zones)
    subjects = Subjects(site, places, zones, exposure, evacuate)
    options["methods"] = [method] if isinstance(method, str) else method
    if vulnerability:
        options["vulnerability"] = vulnerability.points
    chosen = subjects.product(products.named(product), ensemble, options, "`{}`".format)
    relief = relief_for(ensemble, dem, terrain)
    scenery = Scenery(ensemble, tuple(places), relief, labels, subjects.drawn(ensemble))
    return Result.of(chosen, fit, scenario or Scenario.default(ensemble), scenery)


def report(
    fit: Fit,
    scenarios: Mapping[str, Scenario] = frozendict(),
    *,
    method: str | None = None,
    title: str | None = None,
    places: Sequence[Place] = (),
    zones: Sequence[Zone] = (),
    exposure: Exposure | None = None,
    test_runs: Ensemble | None = None,
    dem: files.PathLike | None = None,
    terrain: bool = False,
) -> Report:
    """On some scenarios, by their names; or else on the default. It has `save(path)`."""
    relief = relief_for(fit.ensemble, dem, terrain)
    subjects = Subjects(None, places, zones, exposure)
    scenery = Scenery(fit.ensemble, tuple(places), relief)
    return Report.of(fit, scenarios, method, subjects, scenery, title, test_runs)


@dataclass(frozen=True)
class Dashboard:
    """It runs until it, or the kernel, is stopped. A notebook shows it; `url` is its address."""

    url: str
    height: int
    _server: Any

    def stop(self) -> None:
        """Close its pages, and free its port."""
        loop = self._server.io_loop
        loop.add_callback(self._server.stop, wait=False)
        loop.add_callback(loop.stop)

    def __repr__(self) -> str:
        return f"Ghaut is at {self.url}"

    def _repr_html_(self) -> str:
        style = f"width: 100%; height: {self.height}px; border: 1px solid #d9dde1"
        return f'<iframe title="Ghaut" src="{escape(self.url)}" style="{style}"></iframe>'


def explore(
    fit: Fit,
    scenario: Scenario | None = None,
    *,
    dem: files.PathLike | None = None,
    port: int = 0,
    proxy: str | None = None,
    height: int = 720,
) -> Dashboard:
    """The whole dashboard, served from this machine's loopback address.

    Where the browser is on another machine, give a `port`, and the `proxy` URL that leads to it.
    """
    listening = server.Listening.at("127.0.0.1", port, [proxy] if proxy else [])
    workspace = Workspace.of(fit, scenario, relief_for(fit.ensemble, dem), None)
    started = Future[Any]()

    def run() -> None:
        asyncio.set_event_loop(asyncio.new_event_loop())
        try:
            started.set_result(server.start(workspace, listening))
        except Exception as error:
            started.set_exception(error)
        else:
            started.result().io_loop.start()

    threading.Thread(target=run, name="ghaut", daemon=True).start()
    return Dashboard(proxy or listening.url, height, started.result())
