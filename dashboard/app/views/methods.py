"""The Methods view: the papers' one-dimensional examples, to play with."""

from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from bokeh import models

from dashboard.app.controls import stock
from dashboard.app.controls.lists import as_text, numbers
from dashboard.app.parts import Table
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.tabs import MAX_EXAMPLE_POINTS
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, View, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.layers.examples import example_charts
from dashboard.layers.palette import INK
from dashboard.layers.scorecard import by_method, readable
from dashboard.plots import markup
from emulation import Fit, InputError, Predictive, score, suggest_points
from emulation.errors import FieldError
from emulation.gasp.examples import POSITIVE, ZERO_INFLATED

EXAMPLES = {"2020": ZERO_INFLATED, "2019": POSITIVE}
_TITLES = {"2020": "With zeros (2020 paper)", "2019": "Always positive (2019 paper)"}
_FIRST_EMULATORS = {"2020": "(c) censored, exact", "2019": "plain"}
_LESSONS = {
    "2020": "The simulator is max(0, 3x + cos 5x). Dropping the zeros (a) or treating them as data "
    "(b) both mislead; censoring (c) uses them for what they say. The default recipe is made for "
    "hundreds of runs, and scores worse than the paper’s on these nine.",
    "2019": "The simulator is 3x + cos 5x + 3.1. The plain emulator’s interval goes below zero, "
    "but the logarithm misses the truth. The paper’s remedy is to add a run where the lower "
    "quantile is negative.",
}
_PARTS = {
    "all": "All test points",
    "dry": "Where the output is zero",
    "wet": "Where it is positive",
}
_LEAST_POINTS = 3


def _at_fault(cause: str) -> FieldError:
    return FieldError(cause, ("design",))


def _points(values: Table) -> list[Any]:
    """As they were typed."""
    given = values["design"]
    return list(EXAMPLES[values["example"]].design if given is None else given)


def _emulator(values: Table) -> str:
    known = values["emulator"] in EXAMPLES[values["example"]].methods
    return values["emulator"] if known else _FIRST_EMULATORS[values["example"]]


def _design(values: Table) -> tuple[float, ...]:
    """Checked, and never altered."""
    points = _points(values)
    test = EXAMPLES[values["example"]].test
    for point in points:
        if isinstance(point, str):
            raise _at_fault(f"{point[:20]!r} is not a number. Separate the points with spaces.")
        if not test[0] <= point <= test[-1]:
            span = f"{test[0]:g} to {test[-1]:g}"
            raise _at_fault(f"{as_text([point])} is outside this example, which runs from {span}.")
        if points.count(point) > 1:
            raise _at_fault(f"{as_text([point])} is there twice.")
    if not _LEAST_POINTS <= len(points) <= MAX_EXAMPLE_POINTS:
        span = f"{_LEAST_POINTS} to {MAX_EXAMPLE_POINTS}"
        raise _at_fault(f"give from {span} of them; there are {len(points)}.")
    return tuple(map(float, points))


@lru_cache(maxsize=64)
def _emulate(
    name: str, emulator: str, design: tuple[float, ...]
) -> tuple[Predictive, pd.DataFrame]:
    example = EXAMPLES[name]
    try:
        prediction = example.predict(example.fit(emulator, design))
    except InputError as error:
        cause = "some are too close together for this emulator. Move them apart."
        if np.count_nonzero(example.simulator(np.array(design))) < _LEAST_POINTS:
            cause = f"this emulator needs {_LEAST_POINTS} where the simulator is above zero."
        raise _at_fault(cause) from error
    return prediction, score(prediction, example.simulator(example.test))


def _scores(name: str, design: tuple[float, ...]) -> str:
    scores = {}
    for emulator in EXAMPLES[name].methods:
        with suppress(InputError):  # Choosing it says why.
            scores[emulator] = _emulate(name, emulator, design)[1]
    html = markup.tag("p", _LESSONS[name], "lesson")
    for part, title in _PARTS.items():
        if scores and (part == "all" or name == "2020"):
            html += markup.table(title, readable(by_method(scores, part), "1").iloc[:, :3])
    return html


class MethodsView(View):
    """The design points can be dragged, added or typed."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._panes = ChartPane(360, self._let_drag), ChartPane(150)
        self._scores = stock.text()
        self._drawn: list[float] = []
        self.layout = boxes.column(
            "view",
            stock.text(markup.tag("h2", "How the methods work, on the papers’ examples")),
            boxes.column("pair", stock.stack(*self._panes), self._scores),
        )

    def controls(self) -> list[Any]:
        store = self.store
        example = stock.select(
            "Example", _TITLES, lambda name: store.set_options(example=name, design=None)
        )
        emulator = stock.select("Emulator", {}, lambda name: store.set_options(emulator=name))
        typed = stock.list_entry(
            "Design points", lambda text: store.set_options(design=numbers(text))
        )
        suggest = stock.button("Add a suggested run", self._suggest, store)
        store.register(("design",), typed)

        def display(settings: Settings) -> None:
            values = settings.values
            stock.display(example, values["example"])
            stock.display(
                emulator, _emulator(values), options=[*EXAMPLES[values["example"]].methods]
            )
            stock.display_list(typed, as_text(_points(values)))
            suggest.visible = EXAMPLES[values["example"]] is POSITIVE

        store.follow(display, "options")
        reset = stock.button("Reset the points", lambda: store.set_options(design=None), store)
        return [example, emulator, typed, suggest, reset]

    def _let_drag(self, figure: Any) -> None:
        points = figure.select_one({"name": "Handle"})
        tool = models.PointDrawTool(renderers=[points], empty_value=INK)
        figure.add_tools(tool)
        figure.toolbar.update(active_tap=tool, active_drag=tool)
        points.data_source.syncable = True
        points.data_source.on_change("data", self._dragged)

    def _dragged(self, attr: str, old: Any, new: Any) -> None:
        """A point that was put down by hand is kept on the chart, to the nearest thousandth."""
        points = list(map(float, new["x"]))
        if points != self._drawn:
            test = EXAMPLES[self.store.settings.values["example"]].test
            tidy = np.clip(points, test[0], test[-1]).round(3).tolist()
            kept = [x if x in self._drawn else near for x, near in zip(points, tidy, strict=True)]
            self.store.set_options(design=sorted(kept))

    def _suggest(self) -> None:
        design = _design(self.store.settings.values)
        _emulate("2019", "plain", design)  # It says if the design will not do.
        extra = suggest_points(POSITIVE.fit("plain", design), POSITIVE.test, count=1)
        if not len(extra):
            raise InputError(
                "The plain emulator’s interval is nowhere below zero: no run is needed."
            )
        self.store.set_options(design=sorted([*design, round(float(extra[0, 0]), 3)]))

    def _charts(self, values: Table, design: tuple[float, ...], found: Predictive | None) -> Update:
        charts = example_charts(EXAMPLES[values["example"]], design, _emulator(values), found)
        update = Update([partial(setattr, self, "_drawn", list(design))])
        for pane, chart in zip(self._panes, charts, strict=True):
            update += pane.make(chart)
        return update

    def blank(self, settings: Settings) -> Update:
        """The points stay, so that they can be dragged to where they will do."""
        points = tuple(x for x in _points(settings.values) if not isinstance(x, str))
        charts = self._charts(settings.values, points[:MAX_EXAMPLE_POINTS], None)
        return charts + setting(self._scores, object="")

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        values = settings.values
        design = _design(values)
        prediction = _emulate(values["example"], _emulator(values), design)[0]
        scores = setting(self._scores, object=_scores(values["example"], design))
        return self._charts(values, design, prediction) + scores
