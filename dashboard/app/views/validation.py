"""The Validation view: how each method fares on runs that it has not seen."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import pandas as pd

from dashboard.app.controls import stock
from dashboard.app.downloads import Downloads, File
from dashboard.app.jobs import Pending
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, View, each_ready, setting
from dashboard.app.views.canvas import Canvas
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.export.table import csv
from dashboard.layers import validation as charts
from dashboard.layers.chart import method_keys
from dashboard.layers.frame import Frame
from dashboard.layers.scales import error_scale
from dashboard.layers.scorecard import paper_tables, scored_cells
from dashboard.layers.sheet import Sheet
from dashboard.plots import markup
from emulation import Ensemble, Fit, InputError
from emulation.grid.methods import METHODS
from emulation.grid.tasks import Compute
from emulation.grid.validation import FOLDS, Validation, wet_value_histogram

_NO_RUNS = "There are no test runs. Tick Cross-validate, or start Ghaut with --test-runs."


@dataclass(frozen=True, eq=False)
class _Scored:
    """All that does not depend on the threshold."""

    held: Validation
    table: pd.DataFrame
    zeros: pd.DataFrame
    errors: Frame

    @classmethod
    def of(cls, held: Validation) -> _Scored:
        errors = held.error_map()
        ensemble = held.ensemble
        values = errors["rmspe"].to_numpy()
        status = errors["status"].to_numpy()
        method = held.method
        scale = error_scale(ensemble)
        frame = Frame(method.name, method.label, ensemble.grid, values, status, scale)
        return cls(held, held.table(), held.zero_histogram(), frame)


@lru_cache(maxsize=64)
def _scores_at(scored: _Scored, h_crit: float) -> pd.DataFrame:
    return scored.table.assign(brier=scored.held.brier(h_crit))


@lru_cache(maxsize=64)
def _reliability_at(scored: _Scored, h_crit: float) -> pd.DataFrame:
    return scored.held.reliability(h_crit)


class ValidationView(View):
    """The paper's tables and charts, and a map of each method's error."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._intro = stock.text()
        self._tables = stock.text()
        self._panes = [ChartPane() for _ in range(4)]
        self._canvas = Canvas(workspace, store)
        about = f"root mean square error of the mean {self.ensemble.quantity.noun}"
        self._results = boxes.column(
            "view",
            self._tables,
            boxes.column("charts", *self._panes),
            stock.text(markup.tag("h3", f"Where each method errs: {about}")),
            boxes.row("beside tall", self._canvas),
        )
        title = markup.tag("h2", "How well each method predicts runs that it has not seen")
        self.layout = boxes.column("view", stock.text(title), self._intro, self._results)

    def _job(self, lane: str, key: object, label: str, work: Any) -> Any:
        return self.workspace.jobs.result(lane, key, label, work, self.store)

    def _score(self, runs: Ensemble | None, method: str) -> _Scored:
        fit = self.workspace.fit

        def work(compute: Compute) -> _Scored:
            if runs:
                return _Scored.of(Validation.on_test_runs(fit, runs, method, compute))
            return _Scored.of(Validation.by_folds(fit, FOLDS, method, compute))

        if runs:
            self.workspace.require_fit(method, self.store)
        return self._job("scores", (method, runs is None), f"Waiting to score {method}", work)

    def _scored(self, settings: Settings) -> tuple[dict[str, _Scored], Pending | None] | None:
        """None if there is nothing to score on."""
        options = settings.checked_options()
        runs = None
        if not options.cross_validate:
            runs = self._job(
                "reading", "test runs", "Reading the test runs", lambda _: self.workspace.held_out
            )
            if runs is None:
                return None
        return each_ready(options.methods, partial(self._score, runs))

    def _threshold(self, settings: Settings) -> float:
        h_crit = settings.checked_scenario(settings.needs(self.ensemble)).h_crit or 0.0
        self.ensemble.check_threshold(h_crit)
        return h_crit

    def _saying(self, text: str) -> Update:
        return setting(self._intro, object=markup.tag("p", text, "quiet"))

    def blank(self, settings: Settings, why: str = "") -> Update:
        return (
            self._saying(why)
            + setting(self._tables, object="")
            + setting(self._results, visible=False)
        )

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        h_crit = self._threshold(settings)
        quantity = self.ensemble.quantity
        histogram = self._job(
            "reading", "values", "Reading the runs", lambda _: wet_value_histogram(self.ensemble)
        )
        found = self._scored(settings)
        if found is None:
            return self.blank(settings, _NO_RUNS)
        scored, pending = found
        if not scored:
            why = "" if pending else "Tick a method."
            return self.blank(settings, why) + Update(problem=pending)
        scores = {METHODS[name].label: _scores_at(each, h_crit) for name, each in scored.items()}
        reliability = {name: _reliability_at(each, h_crit) for name, each in scored.items()}
        tables = paper_tables(scores, quantity, h_crit)
        html = "".join(markup.table(title, rows) for title, rows in tables.items())
        drawn = [
            *charts.zero_charts({name: each.zeros for name, each in scored.items()}),
            charts.reliability_chart(reliability, quantity.format(h_crit)),
            charts.value_chart(histogram, quantity),
        ]
        held = next(iter(scored.values())).held
        update = self._saying(
            f"Scored by {held.description}, at {scored_cells(held)}. "
            "Tables are numbered as in Kyzyurova (2020). Coverage should be near 0.95 and "
            "P(zero) near 1; for the other scores, lower is better."
        )
        keys = markup.keys(method_keys(scored))
        update += setting(self._tables, object=f'<div class="tables">{html}</div>{keys}')
        for pane, chart in zip(self._panes, drawn, strict=True):
            update += pane.make(chart)
        errors = Sheet("", [each.errors for each in scored.values()])
        update += self._canvas.make(errors, settings, resting=True, headed=True)
        return update + setting(self._results, visible=True) + Update(problem=pending)

    def _csv(self, settings: Settings) -> File:
        h_crit = self._threshold(settings)
        scored, pending = self._scored(settings) or ({}, None)
        if pending:
            raise pending
        if not scored:
            raise InputError("No method has been scored.")
        tables = {
            name: _scores_at(each, h_crit).assign(held_out=each.held.description, h_crit=h_crit)
            for name, each in scored.items()
        }
        table = pd.concat(tables, names=["method", "values"]).reset_index()
        return File("ghaut-validation.csv", csv(table))

    def files(self, downloads: Downloads) -> list[Any]:
        return [downloads.button("Scores (CSV)", self._csv)]
