"""A report on one or several scenarios, fit to hand to a committee."""

import platform
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from dashboard.export import chart_figure, fonts
from dashboard.export.formats import REPORT_FORMATS, format_of
from dashboard.export.report.as_html import html
from dashboard.export.report.blocks import (
    Attached,
    Block,
    Bullets,
    Heading,
    Paragraph,
    Picture,
    Table,
)
from dashboard.export.report.chapter import Chapter
from dashboard.layers.caption import Caption, period_of
from dashboard.layers.scorecard import readable
from dashboard.layers.validation import reliability_chart
from dashboard.plots.scenery import Scenery
from dashboard.products.subjects import Subjects
from emulation import Ensemble, Fit, InputError, Scenario, Zone, files
from emulation.ensemble.geometry import Place
from emulation.grid.methods import METHODS, emulator_method
from emulation.grid.validation import FOLDS, Validation, bundled_test_runs
from emulation.scenario.assumptions import assumptions
from emulation.scenario.outlook import Outlook
from emulation.words import capitalised, listed, percent, rounded, some, with_unit
lazy from dashboard.export.report.as_pdf import pdf

MAX_SCENARIOS = 12
_IN_BRIEF, _SIDE_BY_SIDE = 10, 3
_UNLIKELY = 0.01
_LIBRARIES = "numpy", "scipy", "numba", "xarray"
_LIMITS = (
    "A map is no better than its simulator. No figure here includes the simulator's own error: in "
    "its physics, its source, its mesh or its terrain.",
    "Only what was simulated is mapped. Surges, ash, lahars and ballistic blocks count only if the "
    "runs include them.",
    "Each scenario is an assumption about future flows, and every figure depends on it. The bounds "
    "include only the doubts that the scenario states.",
    "Ground that no run reached is grey. It is unknown, not safe. A flow that no run is near, such "
    "as one larger than the largest, counts as the nearest run.",
    "Flows are taken to come independently, at a steady rate, and not to change the terrain.",
)


def _file_names(names: list[str]) -> list[str]:
    plain = [re.sub(r"\W+", "-", name.lower()).strip("-")[:40] or "scenario" for name in names]
    distinct = len(set(plain)) == len(plain)
    return [f"{name}.toml" if distinct else f"{name}-{i}.toml" for i, name in enumerate(plain, 1)]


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
        ensemble, name = fit.ensemble, emulator_method(method or fit.default_method).name
        if len(scenarios) > MAX_SCENARIOS:
            raise InputError(f"There are {len(scenarios)} scenarios; the limit is {MAX_SCENARIOS}.")
        chapters = []
        for label, scenario in (
            list(scenarios.items()) or list(Scenario.presets(ensemble).items())[:1]
        ):
            try:
                outlook = Outlook.of(ensemble, scenario)
            except InputError as error:
                raise InputError(f"{label}: {error}") from error
            chapters.append(Chapter(label, outlook, fit, name, subjects, scenery))
        about = ensemble.about.get("title")
        usual = f"Flow hazard: {about}" if about else "Flow hazard"
        return cls(fit, tuple(chapters), (title or usual)[:200], test_runs)

    @property
    def _method(self) -> str:
        return self.chapters[0].method

    @cached_property
    def _held(self) -> Validation:
        if runs := self.test_runs or bundled_test_runs(self.fit.ensemble):
            return Validation.on_test_runs(self.fit, runs, self._method)
        return Validation.by_folds(self.fit, min(FOLDS, len(self.fit.ensemble)), self._method)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self._held.table(self.chapters[0].outlook.h_crit)

    def _verdict(self) -> str:
        quantity, wet = self.fit.ensemble.quantity, self._scores.loc["wet"]
        error = with_unit(rounded(wet["rmspe"]), quantity.unit)
        short = " That is too few: its bounds are too narrow." if wet["coverage"] < 0.9 else ""
        return (
            f"The emulator was scored by {self._held.description}. Where flow was present, its "
            f"{quantity.noun} erred by {error} (root mean square), and its 95% intervals held "
            f"{wet['coverage']:.0%} of the values.{short}"
        )

    def _in_brief(self) -> Iterator[Block]:
        each = {chapter.name: chapter.in_brief() for chapter in self.chapters}
        greatest = pd.concat([table["order"] for table in each.values()], axis=1).max(axis=1)
        rows = greatest.dropna().sort_values(ascending=False, kind="stable").index[:_IN_BRIEF]
        for first in range(0, len(each) if len(rows) else 0, _SIDE_BY_SIDE):
            few = list(each.items())[first : first + _SIDE_BY_SIDE]
            if len(each) == 1:
                cells = (
                    few[0][1]
                    .loc[rows, ["chance", "bounds"]]
                    .set_axis(["Chance", "Low to high"], axis=1)
                )
            else:
                cells = pd.DataFrame({name: _with_bounds(table.loc[rows]) for name, table in few})
            yield Table(cells.rename_axis(columns="Likeliest places and zones"))
        unknown = list(greatest.index[greatest.isna()])
        notes = [f"No figure, so unknown and not safe: {some(unknown)}." if unknown else ""]
        marked = any(name.endswith(" *") for name in rows)
        notes += ["* Part of it has no answer, so its figures are lower bounds." if marked else ""]
        notes += ["Brackets run from low to high." if len(rows) and len(each) > 1 else ""]
        if said := " ".join(filter(None, [*notes, self.chapters[0].zone_notes])):
            yield Paragraph(said, "note")

    def _warning(self) -> str:
        """The data's own, and then any that a scenario adds."""
        common = self.fit.ensemble.about.get("comment", "")
        caveats = {each.name: Caption.of(each.bounded.data.attrs).caveat for each in self.chapters}
        own = {name: text.removesuffix(common).strip() for name, text in caveats.items()}
        if len(set(own.values())) == 1:
            return caveats[self.chapters[0].name]
        return " ".join([common, *(f"In “{n}”: {text}" for n, text in own.items() if text)]).strip()

    def _summary(self) -> Iterator[Block]:
        ensemble, attrs = self.fit.ensemble, [each.bounded.data.attrs for each in self.chapters]
        made = f"Made on {date.today().isoformat()}, from {len(ensemble):,} runs."
        yield Paragraph(f"{made} {Caption.of(attrs[0]).source}", "note")
        yield Paragraph(self._warning(), "warning")
        yield Heading("In brief")
        yield Bullets(
            [
                f"{chapter.name}: the chance of {own['hazard']}, {period_of(own)}. Low to high is "
                f"over {own['bounds']}."
                for chapter, own in zip(self.chapters, attrs, strict=True)
            ]
        )
        yield from self._in_brief()
        yield Paragraph(self._verdict())
        yield from (Heading("What this report cannot say"), Bullets(_LIMITS))

    def _validation(self) -> Iterator[Block]:
        quantity, h_crit = self.fit.ensemble.quantity, self.chapters[0].outlook.h_crit
        method, reliability = METHODS[self._method], self._held.reliability(h_crit)
        yield Heading("How well the emulator validates", chapter=True)
        yield Paragraph(
            "The simulator is too slow to run for every possible flow. So a statistical model of "
            "it, the emulator, is fitted to the runs at each cell, and a map is its mean over the "
            "scenario's flows. This checks the emulator against runs that it has not seen. It does "
            "not check the simulator against the volcano."
        )
        yield Paragraph(f"Method: {method.label}. {method.summary} {self._verdict()}")
        passed = reliability["points"] * reliability["observed"]
        if passed.sum():
            missed = passed[reliability["predicted"] < _UNLIKELY].sum() / passed.sum()
            yield Paragraph(
                f"Where an unseen run had {quantity.describe(h_crit)}, the emulator had given that "
                f"under a {percent(_UNLIKELY)} chance in {percent(missed)} of cases."
            )
        scores = readable(self._scores, quantity.format(h_crit), quantity.unit)
        yield Table(scores.rename(index=str.capitalize).rename_axis(columns="Values"))
        yield Paragraph(
            f"At {len(self._held.cells):,} cells wet in three or more runs. RMSPE is the root mean "
            "square error, and the interval is the mean length of the 95% one. P(zero) is the mean "
            "chance given to no flow. The Brier score and CRPS judge chances: lower is better.",
            "note",
        )
        chart = reliability_chart({self._method: reliability}, quantity.format(h_crit))
        yield Picture(chart_figure.of_chart(chart.title, chart, Caption(), "png"), chart.title)

    def _record(self) -> Iterator[Block]:
        ensemble, first = self.fit.ensemble, self.chapters[0]
        names = _file_names([chapter.name for chapter in self.chapters])
        given = {
            "--places": first.subjects.places,
            "--zones": first.subjects.zones,
            "--exposure": first.subjects.exposure,
            "--test-runs": self.test_runs,
        }
        options = [f"--scenario {name}" for name in names] + [f"--method {self._method}"]
        options += [f"{flag} FILE" for flag, value in given.items() if value]
        libraries = listed([f"{name} {version(name)}" for name in _LIBRARIES])
        facts = {
            "Software": f"Ghaut {version('ghaut')}, on Python {platform.python_version()}",
            "Libraries": libraries,
            "Runs": f"{len(ensemble):,}, on {len(ensemble.grid.x)} × {len(ensemble.grid.y)} cells",
            **{
                capitalised(over.label): over.describe() for over in ensemble.design.inputs.values()
            },
            "Checksum of the runs": ensemble.digest,
            "Checksum of the fit": self.fit.emulator(self._method).checksum,
            "Command": f"ghaut report FIT {' '.join(options)} -o report.pdf",
        }
        yield Heading("To make this report again", chapter=True)
        yield Paragraph(
            "Keep the fit, and any file of places, zones or people. The scenarios are attached to "
            "this report. Nothing in it is random: the same inputs give the same figures."
        )
        yield Table(pd.DataFrame({"": facts}))
        for name, chapter in zip(names, self.chapters, strict=True):
            yield Attached(name, chapter.scenario.to_toml())

    @cached_property
    def _blocks(self) -> list[Block]:
        chapters = [*chapter.blocks() for chapter in self.chapters]
        return [*self._summary(), *chapters, *self._validation(), *self._record()]

    @property
    def _texts(self) -> list[str]:
        """Those that came from a user."""
        first = self.chapters[0]
        zones = *first.subjects.zones, *self.fit.ensemble.landmarks.zones
        sites: list[Place | Zone] = [*first.scenery.places, *zones]
        own = [[each.name, *assumptions(each.outlook)] for each in self.chapters]
        about = self.fit.ensemble.about.values()
        return [
            self.title,
            *(site.name for site in sites),
            *[*texts for texts in own],
            *map(str, about),
        ]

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


def _with_bounds(rows: pd.DataFrame) -> pd.Series:
    return rows["chance"].where(rows["bounds"] == "", rows["chance"] + " (" + rows["bounds"] + ")")
