"""The Download menu's report."""

from dataclasses import replace
from functools import partial
from typing import Any

from dashboard.app.controls import stock
from dashboard.app.downloads import Downloads, File
from dashboard.app.settings import Settings
from dashboard.app.workspace import Workspace
from dashboard.export.formats import REPORT_FORMATS
from dashboard.products import Change, Individual
from dashboard.products.options import Needs
from dashboard.products.subjects import Subjects
from emulation import Scenario
from emulation.grid.methods import METHODS
from emulation.scenario.section import validated
lazy from dashboard.export.report import Report

_ALONE = "alone"
_PINNED = "pinned"
_PRESETS = "presets"
_CHOICES = {
    _ALONE: "This scenario",
    _PINNED: "This and the pinned",
    _PRESETS: "This and the presets",
}


def _scenarios(workspace: Workspace, settings: Settings, wanted: str) -> dict[str, Scenario]:
    ensemble = workspace.fit.ensemble
    ours = settings.checked_scenario(Needs()).completed(ensemble)
    others = workspace.presets if wanted == _PRESETS else {}
    if wanted == _PINNED:
        others = {"Pinned": validated(Scenario, settings.options[Change.name]["pinned"])}
    alike = (name for name, each in workspace.presets.items() if each.completed(ensemble) == ours)
    return {next(alike, "As set on the page"): ours, **others}


def _subjects(workspace: Workspace, settings: Settings, scenarios: list[Scenario]) -> Subjects:
    """As the Risk view has them, if there are people, and a rate in every scenario."""
    ensemble = workspace.fit.ensemble
    yearly = [each.replace(time={"years": 1.0}).rated(ensemble) for each in scenarios]
    at_risk = workspace.chosen(settings.model_copy(update={"view": Individual.name})).at_risk()
    if at_risk and all(each.has_rates for each in yearly):
        return replace(at_risk, places=settings.places)
    return Subjects(places=settings.places, zones=workspace.chosen(settings).zones)


def report_controls(workspace: Workspace, downloads: Downloads) -> list[Any]:
    """The choice of scenarios, and a button for each format."""
    wanted = stock.select("A report on", _CHOICES, lambda _: None, css_classes=["heading"])

    def report(suffix: str, settings: Settings) -> File:
        method = settings.method if METHODS[settings.method].emulates else workspace.first_method
        workspace.require_fit(method, downloads.store)
        scenarios = _scenarios(workspace, settings, wanted.value)
        subjects = _subjects(workspace, settings, list(scenarios.values()))
        scenery = workspace.scenery(settings)
        runs = workspace.held_out if workspace.test_runs else None
        found = Report.of(workspace.fit, scenarios, method, subjects, scenery, test_runs=runs)
        return File(f"ghaut-report.{suffix}", found.render(suffix), found.font_advice())

    buttons = [
        downloads.button(f"Report ({name})", partial(report, suffix))
        for suffix, name in REPORT_FORMATS.items()
    ]
    return [wanted, *buttons]
