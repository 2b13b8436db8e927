"""The sidebar's choice of a period and a rate."""

from contextlib import suppress
from typing import Any

import panel as pn

from dashboard.fields import logarithmic
from dashboard.state import Settings, State, Workspace
from dashboard.widgets import Choice, Markup, Slider, tag
from emulation import InputError, Scenario


class Period:
    """Per flow, or within some years at a rate."""

    def __init__(self, workspace: Workspace, state: State):
        self._state, self._default, self._last = (
            state,
            Scenario.default(workspace.fit.ensemble),
            1.0,
        )
        self._kind = Choice(
            "Chance",
            {"flow": "Per flow", "years": "Within a period"},
            heading=True,
            margin=(9, 0, 2, 0),
            on_change=self._choose,
        )
        self._years = Slider(
            "Period (years)", on_change=lambda v: self._put(years=v), **logarithmic(0.01, 1000)
        )
        self._rate = Slider(
            "Rate (flows a year)",
            help="Of the flows that this scenario describes.",
            on_change=lambda v: self._put(flows_per_year=v, note=None),
            **logarithmic(0.001, 100),
        )
        self._note = Markup()
        self.panel = pn.Column(self._kind, sizing_mode="stretch_width")
        state.follow(self._display)

    def _put(self, **values: Any) -> None:
        time = {**self._state.settings.scenario.get("time", {}), **values}
        self._state.edit(time={key: value for key, value in time.items() if value is not None})

    def _choose(self, kind: str) -> None:
        self._put(years=self._last if kind == "years" else None)

    def _display(self, settings: Settings) -> None:
        time = settings.scenario.get("time", {})
        rate, note, timed = time.get("flows_per_year"), time.get("note"), "years" in time
        if timed and rate is None:
            with suppress(InputError):
                rate = settings.checked_scenario().known_rate(self._default)
            note = self._default.time.note if rate else "no rate is known for these flows: set one"
        self._last = time.get("years", self._last)
        for control, value in (
            (self._kind, "years" if timed else "flow"),
            (self._years, self._last),
            (self._rate, rate),
        ):
            control.display(value)
        self._note.html = tag("p", f"({note})" if note else "", "quiet")
        if timed != (len(self.panel) > 1):
            self.panel.objects = [self._kind, *[self._years, self._rate, self._note] * timed]
