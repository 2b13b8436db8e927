"""The Methods view: the papers' one-dimensional examples, to play with."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh import models

from dashboard.fields import numbers
from dashboard.scales import INK
from dashboard.scorecard import readable
from dashboard.state import MAX_EXAMPLE_POINTS, Settings, State, Workspace
from dashboard.views.base import Update, View, html_table, toolbar
from dashboard.views.charts import chart, source, titled
from dashboard.widgets import Buttons, Choice, Entry, Markup, tag
from emulation import Fit, InputError, score, suggest_points
from emulation.arrays import Array
from emulation.gasp.examples import POSITIVE, ZERO_INFLATED

EXAMPLES = {"2020": ZERO_INFLATED, "2019": POSITIVE}
_TITLES = {"2020": "Zeros: max(0, 3x + cos 5x), 2020", "2019": "Positive: 3x + cos 5x + 3.1, 2019"}
_LESSONS = {
    "2020": "Dropping the zeros (a) or treating them as data (b) both mislead; "
    "censoring (c) uses them for what they say. "
    "The default recipe is made for hundreds of runs, "
    "and scores worse than the paper’s on these nine.",
    "2019": "The plain emulator’s interval goes below zero, but the logarithm misses the truth. "
    "The paper’s remedy is to add a run where the lower quantile is negative.",
}
_ACCENT = "#a3201d"


@lru_cache(maxsize=64)
def _emulate(
    name: str, method: str, design: tuple[float, ...]
) -> tuple[dict[str, Array], pd.DataFrame]:
    example = EXAMPLES[name]
    prediction = example.predict(example.fit(method, design))
    lower, upper = prediction.interval()
    truth = example.simulator(example.test)
    curves = {
        "x": example.test,
        "truth": truth,
        "mean": prediction.mean(),
        "lower": lower,
        "upper": upper,
        "zero": prediction.cdf(0.0),
    }
    return curves, score(prediction, truth)


def _design(settings: Settings) -> tuple[float, ...]:
    return (
        EXAMPLES[settings.example].design
        if settings.example_design is None
        else settings.example_design
    )


def _method(settings: Settings) -> str:
    methods = list(EXAMPLES[settings.example].methods)
    return methods[settings.example_method % len(methods)]


class MethodsView(View):
    def __init__(self, workspace: Workspace, state: State):
        super().__init__(workspace, state)
        self._curves = source("x", "truth", "mean", "lower", "upper", "zero")
        self._points = source("x", "y", syncable=True, name="design")
        self._drawing = False
        self._plot = plot = chart(
            "x", "Output", x_range=(-1.35, 1.05), y_range=(-1, 7), name="example"
        )
        plot.varea("x", "lower", "upper", source=self._curves, color=_ACCENT, alpha=0.16)
        plot.hspan(y=0, color="#8b9299")
        plot.line("x", "truth", source=self._curves, color=INK, line_dash="dashed", line_width=1.5)
        plot.line("x", "mean", source=self._curves, color=_ACCENT, line_width=2)
        points = plot.scatter(
            "x",
            "y",
            source=self._points,
            size=11,
            color=INK,
            line_color="white",
            nonselection_alpha=1,
        )
        tool = models.PointDrawTool(renderers=[points])
        plot.add_tools(tool)
        plot.toolbar.active_tap = plot.toolbar.active_drag = tool
        self._points.on_change("data", self._dragged)
        zero = chart("x", "P(output ≤ 0)", x_range=plot.x_range, y_range=(-0.03, 1.03))
        zero.line("x", "zero", source=self._curves, color=_ACCENT, line_width=2)

        example = Choice(
            "Example",
            _TITLES,
            width=320,
            on_change=lambda name: state.change(
                example=name, example_design=None, example_method=2 * (name == "2020")
            ),
        )
        method = Choice(
            "Emulator", width=260, on_change=lambda i: state.change(example_method=int(i))
        )
        typed = Entry("Design points", on_change=lambda text: self._set_design(numbers(text)))
        actions = Buttons(
            "",
            {"suggest": "Add a suggested run", "reset": "Reset"},
            self._act,
            state.report,
            width=220,
        )

        def display(settings: Settings) -> None:
            names = list(EXAMPLES[settings.example].methods)
            example.display(settings.example)
            method.options = [(str(i), name) for i, name in enumerate(names)]
            method.display(str(names.index(_method(settings))))
            typed.display(" ".join(f"{x:g}" for x in sorted(_design(settings))))

        state.follow(display)
        self._scores = Markup()
        help_text = (
            "Dashed: the simulator. Red: the emulator’s mean and 95% interval. "
            "Drag a point to move it, click to add one, or select one and press Backspace."
        )
        charts = pn.Column(
            titled(Markup(tag("p", help_text, "quiet")), plot),
            pn.Column(pn.pane.Bokeh(zero, margin=0), height=150, sizing_mode="stretch_width"),
            sizing_mode="stretch_both",
            min_height=420,
        )
        self.panel = pn.Column(
            Markup(tag("h2", "The papers’ examples")),
            toolbar(example, method, actions),
            typed,
            pn.Row(
                charts,
                pn.Column(self._scores, width=440),
                sizing_mode="stretch_both",
                styles={"gap": "20px"},
            ),
            sizing_mode="stretch_both",
        )

    def _set_design(self, values: list[Any]) -> None:
        if len(values) > MAX_EXAMPLE_POINTS or not all(
            isinstance(x, float) and np.isfinite(x) for x in values
        ):
            self.state.report(f"The design must be at most {MAX_EXAMPLE_POINTS} numbers.")
            return
        test = EXAMPLES[self.state.settings.example].test
        self.state.change(
            example_design=tuple(np.clip(values, test[0], test[-1]).round(3).tolist())
        )

    def _dragged(self, attr: str, old: Any, new: Any) -> None:
        if not self._drawing:
            self._set_design([float(x) for x in new["x"]])

    def _act(self, action: str) -> None:
        settings = self.state.settings
        if action == "reset":
            self.state.change(example_design=None)
            return
        if settings.example != "2019":
            raise InputError(
                "Runs are suggested for the positive simulator: choose the 2019 example."
            )
        extra = suggest_points(POSITIVE.fit("plain", _design(settings)), POSITIVE.test, count=1)
        if not len(extra):
            raise InputError(
                "The plain emulator’s lower quantile is nowhere negative, so no run is needed."
            )
        self._set_design([*map(float, _design(settings)), float(extra[0, 0])])

    def make(self, settings: Settings, fit: Fit) -> Update:
        example, design, chosen = EXAMPLES[settings.example], _design(settings), _method(settings)
        results, problem = {}, None
        for method in example.methods:
            try:
                results[method] = _emulate(settings.example, method, design)
            except InputError as error:
                problem = error if method == chosen else problem
        parts = {
            "all": "All test points",
            "dry": "Where the output is zero",
            "wet": "Where it is positive",
        }
        tables = [
            html_table(
                title,
                readable(
                    pd.DataFrame(
                        {name: scores.loc[row] for name, (_, scores) in results.items()}
                    ).T,
                    "1",
                ).iloc[:, :3],
            )
            for row, title in parts.items()
            if results and (row == "all" or settings.example == "2020")
        ]

        def show() -> None:
            self._drawing = True
            self._points.data = {
                "x": list(design),
                "y": example.simulator(np.array(design)).tolist(),
            }
            self._drawing = False
            self._curves.data = (
                dict(results[chosen][0])
                if chosen in results
                else {name: [] for name in self._curves.data}
            )
            self._plot.y_range.end = 1.2 * example.simulator(example.test).max()
            self._plot.x_range.start = example.test[0] - 0.05
            self._scores.html = (
                tag("p", _LESSONS[settings.example])
                + f'<div class="compact">{"".join(tables)}</div>'
            )

        return Update(show, problem)
