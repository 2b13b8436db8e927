"""What all visitors share."""

import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from dashboard.app import refiner
from dashboard.app.jobs import Jobs, Pending
from dashboard.app.settings import Settings, owned, tables_of
from dashboard.app.subjects import Chosen
from dashboard.app.tabs import TABS
from dashboard.layers.frame import Bounds, cells_within
from dashboard.plots.scenery import Scenery
from dashboard.terrain import copernicus
from dashboard.terrain.relief import Relief
from emulation import Ensemble, Fit, Scenario, files, hazard
from emulation.grid import summaries
from emulation.grid.emulator import VAST_CELLS
from emulation.grid.overview import overview
from emulation.grid.tasks import Compute
from emulation.grid.validation import bundled_test_runs
from emulation.risk import Exposure
from emulation.scenario.outlook import Outlook

_SERVER = "the server"  # It never releases a job.
_scenery = lru_cache(maxsize=32)(Scenery)
_overview = lru_cache(maxsize=3)(overview)


@dataclass(eq=False)
class Workspace:
    """Read-only to visitors, but for the methods that they have fitted and the terrain fetched."""

    fit: Fit
    scenario: Scenario
    first_method: str
    relief: Relief | None
    test_runs: Path | None
    exposure: Exposure | None = None
    jobs: Jobs = field(default_factory=Jobs)

    @classmethod
    def of(
        cls,
        fit: Fit,
        scenario: Scenario | None,
        relief: Relief | None,
        test_runs: Path | None,
        exposure: Exposure | None = None,
    ) -> Workspace:
        """With no `relief`, it takes any terrain that was fetched before."""
        if test_runs:
            files.check_readable(test_runs)
        ensemble = fit.ensemble
        return cls(
            replace(fit, on_demand=True, compute=Compute()),
            Outlook.of(ensemble, scenario).scenario if scenario else Scenario.default(ensemble),
            fit.default_method,
            relief or copernicus.cached(ensemble.grid),
            test_runs,
            exposure,
        )

    def require_fit(self, method: str, asker: Hashable) -> None:
        """Raises Pending while the method is fitted in the background."""

        def work(compute: Compute) -> None:
            self.fit.using(compute).emulator(method)

        if not self.fit.has(method):
            self.jobs.result("fits", method, f"Waiting to fit {method}", work, asker)

    def require_terrain(self) -> None:
        """Raises Pending while it is fetched in the background."""

        def work(compute: Compute) -> Relief:
            return copernicus.fetch(self.fit.ensemble.grid, compute.progress)

        self.relief = self.jobs.result("terrain", "terrain", copernicus.LABEL, work, _SERVER)

    def chosen(self, settings: Settings) -> Chosen:
        """What some settings are about."""
        return Chosen(self.fit.ensemble, self.exposure, settings)

    def scenery(self, settings: Settings) -> Scenery:
        """The same object for the same settings, as placing its names takes a while."""
        relief = self.relief if settings.shaded else None
        zones = self.chosen(settings).drawn
        return _scenery(self.fit.ensemble, settings.places, relief, settings.labelled, zones)

    @property
    def is_large(self) -> bool:
        """Whether a map of every cell could be too slow for a slider."""
        return self.fit.ensemble.wet_runs.size > VAST_CELLS

    def overview(self, methods: tuple[str, ...], bounds: Bounds) -> Fit:
        """The same object for the same ground, so that its predictions are kept."""
        return _overview(self.fit, methods, *cells_within(self.fit.ensemble.grid, bounds))

    def warm_up(self) -> None:
        """Get the first map ready while the browser starts. The page will show any failure."""
        with suppress(Exception):
            while True:
                with suppress(Pending):
                    self.require_fit(self.first_method, _SERVER)
                    break
                time.sleep(0.2)
            fit = self.fit
            if self.is_large:
                fit = self.overview((self.first_method,), fit.ensemble.grid.bounds)
            refiner.LANE.submit(hazard.probability, fit, self.scenario, self.first_method)

    def prepare_zones(self, method: str) -> None:
        """In the background, while a visitor draws, do what the first zone would wait for."""
        if emulator := self.fit.emulators.get(method):
            refiner.LANE.submit(summaries.prepare, emulator, self.fit.compute)

    @cached_property
    def held_out(self) -> Ensemble | None:
        """The test runs that were given, or else a demonstration's own."""
        if self.test_runs:
            return Ensemble.open(self.test_runs)
        return bundled_test_runs(self.fit.ensemble)

    @cached_property
    def presets(self) -> dict[str, Scenario]:
        """The ensemble's, after the one that the page opens with if that is none of them."""
        presets = Scenario.presets(self.fit.ensemble)
        if self.scenario in presets.values():
            return presets
        return {"The scenario file": self.scenario, **presets}

    @property
    def defaults(self) -> Settings:
        """What the page opens with."""
        return self._unshaded_defaults.model_copy(update={"shaded": self.relief is not None})

    @cached_property
    def _unshaded_defaults(self) -> Settings:
        ensemble = self.fit.ensemble
        sites = (place for place in Scenery(ensemble).places if not place.label_only)
        models = [tab.options for tab in TABS.values()]
        return Settings(
            scenario=tables_of(self.scenario),
            **owned(self.scenario, Scenario.default(ensemble)),
            method=self.first_method,
            options={m.name: m.opening(ensemble, self.scenario, self.first_method) for m in models},
            site=next(sites, None),
            charted=tuple(each.name for each in ensemble.charted),
        )
