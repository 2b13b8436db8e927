"""What a report says of how well its emulator predicts runs that it has not seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from dashboard.export import chart_figure
from dashboard.export.report.blocks import Block, Heading, Paragraph, Picture, TextTable
from dashboard.layers.caption import Caption
from dashboard.layers.scorecard import readable, scored_cells
from dashboard.layers.validation import reliability_chart
from emulation import Ensemble, Fit
from emulation.grid.validation import FOLDS, Validation, bundled_test_runs
from emulation.words import percent, rounded, with_unit

_UNLIKELY = 0.01


@dataclass(frozen=True, eq=False)
class ValidationChapter:
    """Chances are scored at the threshold `h_crit`."""

    held: Validation
    h_crit: float

    @classmethod
    def of(
        cls, fit: Fit, method: str, test_runs: Ensemble | None, h_crit: float
    ) -> ValidationChapter:
        """On the test runs; or else a demonstration's own; or else by cross-validation."""
        if runs := test_runs or bundled_test_runs(fit.ensemble):
            return cls(Validation.on_test_runs(fit, runs, method), h_crit)
        return cls(Validation.by_folds(fit, min(FOLDS, len(fit.ensemble)), method), h_crit)

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return self.held.table(self.h_crit)

    @property
    def verdict(self) -> str:
        """In a few sentences."""
        quantity = self.held.ensemble.quantity
        wet = self._scores.loc["wet"]
        error = with_unit(rounded(wet["rmspe"]), quantity.unit)
        short = " That is too few: its bounds are too narrow." if wet["coverage"] < 0.9 else ""
        return (
            f"The emulator was scored by {self.held.description}. Where flow was present, its "
            f"{quantity.noun} erred by {error} (root mean square), and its 95% intervals held "
            f"{wet['coverage']:.0%} of the values.{short}"
        )

    def blocks(self) -> Iterator[Block]:
        """The verdict, the scores, and the chart of reliability."""
        quantity = self.held.ensemble.quantity
        h_crit = self.h_crit
        method = self.held.method
        reliability = self.held.reliability(h_crit)
        yield Heading("How well the emulator validates", chapter=True)
        yield Paragraph(
            "The simulator is too slow to run for every possible flow. So a statistical model of "
            "it, the emulator, is fitted to the runs at each cell, and a map is its mean over the "
            "scenario's flows. This checks the emulator against runs that it has not seen. It does "
            "not check the simulator against the volcano."
        )
        yield Paragraph(f"Method: {method.label}. {method.summary} {self.verdict}")
        passed = reliability["points"] * reliability["observed"]
        if passed.sum():
            missed = passed[reliability["predicted"] < _UNLIKELY].sum() / passed.sum()
            yield Paragraph(
                f"Where an unseen run had {quantity.describe(h_crit)}, the emulator had given that "
                f"under a {percent(_UNLIKELY)} chance in {percent(missed)} of cases."
            )
        scores = readable(self._scores, quantity.format(h_crit), quantity.unit)
        yield TextTable(scores.rename(index=str.capitalize).rename_axis(columns="Values"))
        yield Paragraph(
            f"At {scored_cells(self.held)}. RMSPE is the root mean "
            "square error, and the interval is the mean length of the 95% one. P(zero) is the mean "
            "chance given to no flow. The Brier score and CRPS judge chances: lower is better.",
            "note",
        )
        chart = reliability_chart({method.name: reliability}, quantity.format(h_crit))
        yield Picture(chart_figure.of_chart(chart.title, chart, Caption(), "png"), chart.title)
