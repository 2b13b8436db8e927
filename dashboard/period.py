"""The sidebar's choice of a period and a rate."""

from contextlib import suppress
from typing import Any

import panel as pn

from dashboard.fields import logarithmic
from dashboard.state import Settings, State, Workspace
from dashboard.widgets import Buttons, Choice, Markup, Slider, tag
from emulation import InputError
from emulation.scenario.rates import Time


class Period:
    """Per flow, or within some years at a rate."""

    def __init__(self, workspace: Workspace, state: State):
        self._state = state
        self._ensemble = workspace.fit.ensemble
        self._last_years = 1.0
        self._kind = Choice(
            "Chance",
            {"flow": "Per flow", "years": "Within a period"},
            heading=True,
            margin=(9, 0, 2, 0),
            on_change=self._choose,
        )
        self._years = Slider("Period (years)", on_change=self._set_years, **logarithmic(0.01, 1000))
        self._rate = Slider(
            "Rate (flows a year)",
            help="Of the flows that this scenario describes.",
            on_change=self._set_rate,
            **logarithmic(0.001, 100),
        )
        self._note = Markup()
        self._keep = Buttons("", {"keep": "Use it for these too"}, self._keep_rate, state.report)
        self.panel = pn.Column(self._kind, sizing_mode="stretch_width")
        state.follow(self._display)

    def _with(self, **values: Any) -> dict[str, Any]:
        scenario = self._state.settings.scenario
        time = {**scenario.get("time", {}), **values}
        return scenario | {"time": {key: value for key, value in time.items() if value is not None}}

    def _set_years(self, years: float | None) -> None:
        self._state.change(scenario=self._with(years=years))

    def _set_rate(self, rate: float) -> None:
        scenario = self._with(flows_per_year=rate, note=None, given=None)
        self._state.change(scenario=scenario, own_rate=True)

    def _keep_rate(self, _: str) -> None:
        if given := self._state.settings.scenario["time"].get("given"):
            self._set_rate(given["flows_per_year"])

    def _choose(self, kind: str) -> None:
        self._set_years(self._last_years if kind == "years" else None)

    def _display(self, settings: Settings) -> None:
        table = settings.scenario.get("time", {})
        timed, time = "years" in table, Time()
        with suppress(InputError):  # The map says what is wrong.
            time = settings.checked_scenario().rated(self._ensemble).time if timed else time
        rate, note = table.get("flows_per_year", time.flows_per_year), time.note
        stranded = time.given if rate is None and settings.own_rate else None
        if stranded:
            note = f"{stranded.flows_per_year:.3g} a year was for other volumes: set a rate"
        elif rate is None:
            note = "no rate is known for these flows: set one"
        self._last_years = table.get("years", self._last_years)
        self._kind.display("years" if timed else "flow")
        self._years.display(self._last_years)
        self._rate.display(rate)
        self._note.html = tag("p", f"({note})" if note else "", "quiet")
        self._keep.visible = bool(stranded)
        if timed != (len(self.panel) > 1):
            details = [self._years, self._rate, self._note, self._keep] if timed else []
            self.panel.objects = [self._kind, *details]
