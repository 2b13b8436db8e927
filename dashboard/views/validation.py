"""The Validation view: how each method fares on runs that it has not seen."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.jobs import Pending
from dashboard.scales import INK, METHOD_COLOURS, error_scale
from dashboard.scorecard import paper_tables
from dashboard.sheet import Frame, Sheet
from dashboard.state import Settings, State, Workspace
from dashboard.views.base import Update, View, html_table, toolbar
from dashboard.views.canvas import Canvas, Drawing, legend
from dashboard.views.charts import chart, method_keys, source, titled
from dashboard.widgets import Buttons, Checks, Markup, tag
from emulation import Ensemble, Fit, InputError, bundled
from emulation.grid.methods import EMULATORS
from emulation.grid.tasks import Compute
from emulation.grid.validation import Validation, wet_value_histogram
from emulation.words import capitalised

FOLDS = 5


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
        self._pending: Pending | None = None
        quantity = self.fit.ensemble.quantity
        self._lines = {
            name: source("xs", "ys", "colour") for name in ("dry", "all", "reliability", "values")
        }
        self._reliability = Markup(height=36, margin=0)
        plots = {
            "dry": chart("Predicted P(zero)", "Share", x_range=(-0.02, 1.02), y_range=(0, 1.02)),
            "all": chart("Predicted P(zero)", "Share", x_range=(-0.02, 1.02), y_range=(0, 1.02)),
            "reliability": chart(
                "Predicted chance", "Observed share", x_range=(0, 1), y_range=(0, 1)
            ),
            "values": chart(
                f"log(1 + {quantity.heading})", "Share", x_range=(0, 1), y_range=(0, 1)
            ),
        }
        plots["reliability"].line([0, 1], [0, 1], color="#8b9299", line_dash="dashed")
        for name, plot in plots.items():
            plot.multi_line("xs", "ys", source=self._lines[name], line_color="colour", line_width=2)

        self._values = plots["values"]

        def heading(title: str, note: str) -> Markup:
            return Markup(tag("h3", title) + tag("p", note, "quiet"), height=36, margin=0)

        headings = [
            heading("P(zero) at true zeros", "The paper’s Figure 6. Best at 1."),
            heading("P(zero) at all test values", "The paper’s Figure 7. Best at 0 and 1."),
            self._reliability,
            heading(
                f"{capitalised(quantity.noun)} in the runs, where not zero", "The paper’s Figure 1."
            ),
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
                tag(
                    "h3",
                    f"Where each method errs: root mean square error of the mean {quantity.noun}",
                ),
                margin=(14, 0, 4, 0),
            ),
            self._canvas.panel,
            self._legend,
            sizing_mode="stretch_width",
        )

    def _csv(self) -> tuple[str, bytes]:
        if self._pending:
            raise self._pending
        if not self._scored:
            raise InputError("No method has been scored yet.")
        threshold = self.fit.ensemble.usual_threshold
        tables = {
            name: each.table.assign(held_out=each.validation.description, h_crit=threshold)
            for name, each in self._scored.items()
        }
        return "ghaut-validation.csv", csv(
            pd.concat(tables, names=["method", "values"]).reset_index()
        )

    def _test_runs(self, _: Compute) -> Ensemble | None:
        if self.workspace.test_runs:
            return Ensemble.open(self.workspace.test_runs)
        for name in bundled.NAMES:
            if self.fit.ensemble.digest == Ensemble.open(bundled.ensemble(name)).digest:
                return Ensemble.open(bundled.test_runs(name))
        return None

    def _score(self, runs: Ensemble | None, method: str) -> _Scored:
        fit = self.fit

        def work(compute: Compute) -> _Scored:
            held = (
                Validation.on_test_runs(fit, runs, method, compute)
                if runs
                else Validation.by_folds(fit, FOLDS, method, compute)
            )
            return _Scored(held, held.table(), held.zero_histogram(), held.error_map())

        if runs:
            self.workspace.require_fit(method)
        return self.workspace.jobs.result(
            "scores", ("scores", method, runs is None), f"Waiting to score {method}", work
        )

    def make(self, settings: Settings, fit: Fit) -> Update:
        ensemble, jobs = fit.ensemble, self.workspace.jobs
        quantity = ensemble.quantity
        h_crit = settings.checked_scenario().h_crit or 0.0
        values = jobs.result(
            "reading", "values", "Reading the runs", lambda _: wet_value_histogram(ensemble)
        )
        runs = (
            None
            if settings.cross_validate
            else jobs.result("reading", "test runs", "Reading the test runs", self._test_runs)
        )
        methods = tuple(
            name
            for name in settings.compared
            if name in EMULATORS and (runs or settings.cross_validate)
        )
        scored, pending = self.each_ready(methods, partial(self._score, runs))
        self._scored, self._pending = scored, pending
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
            "values": [_steps(values, "share")],
        }
        frames = [
            Frame(
                name,
                name,
                ensemble.grid,
                each.errors["rmspe"].to_numpy(),
                each.errors["status"].to_numpy(),
                error_scale(ensemble),
            )
            for name, each in scored.items()
        ]
        drawings = [
            Drawing.of(frame, ensemble.landmarks, settings, headed=True) for frame in frames
        ]
        by_method = {name: each.table for name, each in scored.items()}
        tables = paper_tables(by_method, quantity, ensemble.usual_threshold) if scored else {}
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
            self._values.x_range.end = values["to"].max()
            self._values.y_range.end = 1.05 * values["share"].max()
            self._keys.html = method_keys(list(scored))
            self._reliability.html = tag("h3", f"Reliability at {quantity.format(h_crit)}") + tag(
                "p", "Above the diagonal understates hazard.", "quiet"
            )
            for name, lines in outlines.items():
                colours = (
                    [INK] if name == "values" else [METHOD_COLOURS[method] for method in scored]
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
