"""A report on one or several scenarios, fit to hand to a committee."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from dashboard.export import fonts
from dashboard.export.formats import REPORT_FORMATS, format_of
from dashboard.export.report.as_html import html
from dashboard.export.report.blocks import Block
from dashboard.export.report.chapter import Chapter
from dashboard.export.report.record import record
from dashboard.export.report.summary import summary
from dashboard.export.report.validation import ValidationChapter
from dashboard.plots.scenery import Scenery
from dashboard.products.subjects import Subjects
from emulation import Ensemble, Fit, InputError, Scenario, Zone, files
from emulation.ensemble.geometry import Place
from emulation.grid.methods import emulator_method
from emulation.scenario.assumptions import assumptions
from emulation.scenario.outlook import Outlook
lazy from dashboard.export.report.as_pdf import pdf

MAX_SCENARIOS = 12


@dataclass(frozen=True, eq=False)
class Report:
    """With no `test_runs`, a demonstration takes its own, and any other fit is cross-validated."""

    fit: Fit
    chapters: tuple[Chapter, ...]
    title: str
    test_runs: Ensemble | None

    @classmethod
    def of(
        cls,
        fit: Fit,
        scenarios: Mapping[str, Scenario],
        method: str | None,
        subjects: Subjects,
        scenery: Scenery,
        title: str | None = None,
        test_runs: Ensemble | None = None,
    ) -> Report:
        """With no scenarios, that of the ensemble's default. Each is checked before any work."""
        ensemble = fit.ensemble
        method = emulator_method(method or fit.default_method).name
        if len(scenarios) > MAX_SCENARIOS:
            raise InputError(f"There are {len(scenarios)} scenarios; the limit is {MAX_SCENARIOS}.")
        scenery = replace(scenery, zones=())  # One map of each chapter draws them.
        chapters = []
        default = next(iter(Scenario.presets(ensemble).items()))
        for name, scenario in scenarios.items() or [default]:
            try:
                outlook = Outlook.of(ensemble, scenario)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
            chapters.append(Chapter(name, outlook, fit, method, subjects, scenery))
        about = ensemble.about.get("title")
        usual = f"Flow hazard: {about}" if about else "Flow hazard"
        return cls(fit, tuple(chapters), (title or usual)[:200], test_runs)

    @cached_property
    def _blocks(self) -> list[Block]:
        first = self.chapters[0]
        scenarios = [*chapter.blocks() for chapter in self.chapters]
        validation = ValidationChapter.of(
            self.fit, first.method, self.test_runs, first.outlook.h_crit
        )
        return [
            *summary(self.chapters, validation.verdict),
            *scenarios,
            *validation.blocks(),
            *record(self.chapters, self.test_runs),
        ]

    @property
    def _texts(self) -> list[str]:
        """Those that came from a user."""
        first = self.chapters[0]
        zones = *first.subjects.zones, *self.fit.ensemble.landmarks.zones
        sites: list[Place | Zone] = [*first.scenery.places, *zones]
        assumed = [*(each.name, *assumptions(each.outlook)) for each in self.chapters]
        about = self.fit.ensemble.about.values()
        return [self.title, *(site.name for site in sites), *assumed, *map(str, about)]

    def font_advice(self) -> str:
        """What to install, if it has characters that no font here can draw."""
        return fonts.advice(self._texts)

    def render(self, suffix: str) -> bytes:
        """As PDF or HTML."""
        footer = self.fit.ensemble.about.get("comment", "").partition(". ")[0] or self.title
        if suffix == "pdf":
            return pdf(self.title, footer, self._blocks, self._texts)
        return html(self.title, footer, self._blocks)

    def save(self, path: files.PathLike) -> None:
        """Write it, whole or not at all, in the format that the name ends in."""
        files.write_bytes(path, self.render(format_of(Path(path), REPORT_FORMATS)))
