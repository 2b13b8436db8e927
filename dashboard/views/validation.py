"""The Validation view: how each method fares on runs that it has not seen."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.scales import ERROR, INK, METHOD_COLOURS
from dashboard.scorecard import paper_tables
from dashboard.sheet import Frame, Sheet
from dashboard.state import Settings, State, Workspace
from dashboard.views.base import Update, View, html_table, toolbar
from dashboard.views.canvas import Canvas, Drawing, legend
from dashboard.views.charts import chart, method_keys, source, titled
from dashboard.widgets import Buttons, Checks, Markup, tag
from emulation import Ensemble, InputError, bundled
from emulation.grid.methods import COUNT, EMULATORS
from emulation.grid.tasks import Compute
from emulation.grid.validation import Validation, wet_height_histogram

FOLDS, BRIER_HEIGHT = 5, 1.0


@dataclass(frozen=True)
class _Scored:
    validation: Validation
    table: pd.DataFrame
    zeros: pd.DataFrame
    errors: xr.Dataset


def _steps(table: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    """A histogram's outline."""
    return table[["from", "to"]].to_numpy().ravel(), table[column].to_numpy().repeat(2)


class ValidationView(View):
    def __init__(self, workspace: Workspace, state: State):
        super().__init__(workspace, state)
        self._intro, self._tables, self._keys, self._legend = Markup(), Markup(), Markup(), Markup()
        self._scored: dict[str, _Scored] = {}
        self._lines = {
            name: source("xs", "ys", "colour") for name in ("dry", "all", "reliability", "heights")
        }
        self._reliability = Markup(height=36, margin=0)
        plots = {
            "dry": chart("Predicted P(zero)", "Share", x_range=(-0.02, 1.02), y_range=(0, 1.02)),
            "all": chart("Predicted P(zero)", "Share", x_range=(-0.02, 1.02), y_range=(0, 1.02)),
            "reliability": chart(
                "Predicted chance", "Observed share", x_range=(0, 1), y_range=(0, 1)
            ),
            "heights": chart("log(1 + depth in m)", "Share", x_range=(0, 1), y_range=(0, 1)),
        }
        plots["reliability"].line([0, 1], [0, 1], color="#8b9299", line_dash="dashed")
        for name, plot in plots.items():
            plot.multi_line("xs", "ys", source=self._lines[name], line_color="colour", line_width=2)

        self._heights = plots["heights"]

        def heading(title: str, note: str) -> Markup:
            return Markup(tag("h3", title) + tag("p", note, "quiet"), height=36, margin=0)

        headings = [
            heading("P(zero) at true zeros", "The paper’s Figure 6. Best at 1."),
            heading("P(zero) at all test values", "The paper’s Figure 7. Best at 0 and 1."),
            self._reliability,
            heading("Non-zero depths in the runs", "The paper’s Figure 1."),
        ]
        self._canvas = Canvas(workspace, state, lambda x, y: None, heading_height=20)
        self._canvas.panel.param.update(sizing_mode="stretch_width", height=420)
        self._refit = self.switch(
            "cross_validate", f"Cross-validate ({FOLDS} refits a method)", width=250
        )
        self.panel = pn.Column(
            Markup(tag("h2", "How well each method predicts runs that it has not seen")),
            toolbar(
                self.bound(Checks, "compared", "", {name: name for name in EMULATORS}, width=500),
                self._refit,
                Buttons("Download", {"csv": "CSV"}, lambda _: self._csv, state.report, width=120),
            ),
            self._intro,
            self._tables,
            self._keys,
            pn.Row(*map(titled, headings, plots.values()), height=260, sizing_mode="stretch_width"),
            Markup(
                tag("h3", "Where each method errs: root mean square error of the mean depth"),
                margin=(14, 0, 4, 0),
            ),
            self._canvas.panel,
            self._legend,
            sizing_mode="stretch_width",
        )

    def _csv(self) -> tuple[str, bytes]:
        if not self._scored:
            raise InputError("No method has been scored yet.")
        tables = {
            name: each.table.assign(held_out=each.validation.description, h_crit=BRIER_HEIGHT)
            for name, each in self._scored.items()
        }
        return "ghaut-validation.csv", csv(
            pd.concat(tables, names=["method", "values"]).reset_index()
        )

    def _test_runs(self, _: Compute) -> Ensemble | None:
        if self.workspace.test_runs:
            return Ensemble.open(self.workspace.test_runs)
        return (
            Ensemble.open(bundled.TEST_RUNS)
            if self.fit.ensemble.digest == Ensemble.open().digest
            else None
        )

    def _score(self, runs: Ensemble | None, method: str) -> _Scored:
        fit = self.fit

        def work(compute: Compute) -> _Scored:
            held = (
                Validation.on_test_runs(fit, runs, method, compute)
                if runs
                else Validation.by_folds(fit, FOLDS, method, compute)
            )
            return _Scored(held, held.table(BRIER_HEIGHT), held.zero_histogram(), held.error_map())

        if runs:
            self.workspace.require_fit(method)
        return self.workspace.jobs.result(
            "scores", ("scores", method, runs is None), f"Waiting to score {method}", work
        )

    def make(self, settings: Settings) -> Update:
        ensemble, jobs, h_crit = (
            self.fit.ensemble,
            self.workspace.jobs,
            settings.checked_scenario().h_crit,
        )
        heights = jobs.result(
            "reading", "heights", "Reading the runs", lambda _: wet_height_histogram(ensemble)
        )
        runs = (
            None
            if settings.cross_validate
            else jobs.result("reading", "test runs", "Reading the test runs", self._test_runs)
        )
        methods = tuple(
            name
            for name in settings.compared
            if name != COUNT and (runs or settings.cross_validate)
        )
        scored, pending = self.each_ready(methods, partial(self._score, runs))
        self._scored = scored
        outlines = {
            "dry": [_steps(each.zeros, "dry") for each in scored.values()],
            "all": [_steps(each.zeros, "all") for each in scored.values()],
            "reliability": [
                tuple(
                    each.validation.reliability(h_crit)[["predicted", "observed"]]
                    .to_numpy()
                    .T.copy()
                )
                for each in scored.values()
            ],
            "heights": [_steps(heights, "share")],
        }
        frames = [
            Frame(
                name,
                name,
                ensemble.grid,
                each.errors["rmspe"].to_numpy(),
                each.errors["status"].to_numpy(),
                ERROR,
            )
            for name, each in scored.items()
        ]
        drawings = [
            Drawing.of(frame, ensemble.landmarks, settings, headed=True) for frame in frames
        ]
        tables = (
            paper_tables({name: each.table for name, each in scored.items()}, BRIER_HEIGHT)
            if scored
            else {}
        )
        if scored:
            held = next(iter(scored.values())).validation
            intro = (
                f"Scored by {held.description}, at {len(held.cells):,} cells wet in three or more "
                "runs. Tables are numbered as in Kyzyurova "
                "(2020). Coverage should be near 0.95 and P(zero) near 1; for the other scores, "
                "lower is better."
            )
        else:
            intro = (
                ""
                if runs or settings.cross_validate
                else "There are no test runs. Tick Cross-validate, or start Ghaut with --test-runs."
            )

        def show() -> None:
            self._intro.html = tag("p", intro, "quiet")
            self._tables.html = (
                f'<div class="pair">{"".join(html_table(*each) for each in tables.items())}</div>'
            )
            self._heights.x_range.end = heights["to"].max()
            self._heights.y_range.end = 1.05 * heights["share"].max()
            self._keys.html = method_keys(list(scored))
            self._reliability.html = tag("h3", f"Reliability at {h_crit:g} m") + tag(
                "p", "Above the diagonal understates hazard.", "quiet"
            )
            for name, lines in outlines.items():
                colours = (
                    [INK] if name == "heights" else [METHOD_COLOURS[method] for method in scored]
                )
                columns = {
                    "xs": [x for x, _ in lines],
                    "ys": [y for _, y in lines],
                    "colour": colours,
                }
                # Backwards, so that the first method is drawn on top.
                self._lines[name].data = {key: column[::-1] for key, column in columns.items()}
            self._canvas.draw(drawings, settings)
            self._legend.html = (
                legend(Sheet("", frames, {}), ensemble.landmarks, settings) if frames else ""
            )

        return Update(show, pending)
