"""The sidebar's choice of a period and a rate."""

from contextlib import suppress
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Slider
from dashboard.app.controls.ranges import logarithmic
from dashboard.app.parts import SOURCES, Table
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.plots.markup import tag
from dashboard.products.options import Needs
from emulation import Ensemble, InputError
from emulation.scenario.estimates import written
from emulation.scenario.rates import Time


def rated_time(settings: Settings, ensemble: Ensemble, **changes: Any) -> Time:
    """With the rate that a period would have, after any `changes` to the scenario."""
    with suppress(InputError):  # The map says what is wrong.
        scenario = settings.checked_scenario(Needs(h_crit=False))
        return scenario.replace(time={"years": 1.0}, **changes).rated(ensemble).time
    return Time()


class Period(pn.viewable.Viewer):
    """Per flow, or within some years at a rate."""

    def __init__(self, ensemble: Ensemble, store: Store):
        super().__init__()
        self._store = store
        self._ensemble = ensemble
        self._last_years = 1.0
        kinds = {"flow": "Each time a flow happens", "years": "Within a period"}
        self._kind = stock.select("Chance", kinds, self._choose, css_classes=["heading"])
        self._years = Slider(label="Period (years)", doubtful=True, **logarithmic(0.01, 1000))
        self._rate = Slider(
            label="Rate (flows a year)",
            help="Of the flows that this scenario describes.",
            doubtful=True,
            **logarithmic(0.001, 100),
        )
        store.register(("time", "years"), stock.edited(self._years, self._set_years))
        store.register(("time",), stock.edited(self._rate, self._set_rate))
        self._note = stock.text()
        self._keep = stock.button("Use it for these too", self._keep_rate, store)
        self.column = stock.stack(self._kind, self._years, self._rate, self._note, self._keep)
        store.follow(self._display, "scenario", "own_rate", "charts", "view")

    def __panel__(self) -> pn.Column:
        return self.column

    def _with(self, **values: Any) -> Table:
        scenario = self._store.settings.scenario
        time = scenario["time"] | values
        return scenario | {"time": {key: value for key, value in time.items() if value is not None}}

    def _set_years(self, years: float | None) -> None:
        self._store.change(scenario=self._with(years=years))

    def _set_rate(self, rate: float) -> None:
        scenario = self._with(flows_per_year=rate, note=None, given=None)
        self._store.change(scenario=scenario, own_rate=True)

    def _keep_rate(self) -> None:
        if given := self._store.settings.scenario["time"].get("given"):
            self._set_rate(given["flows_per_year"])

    def _choose(self, kind: str) -> None:
        self._set_years(self._last_years if kind == "years" else None)

    def _display(self, settings: Settings) -> None:
        table = settings.scenario["time"]
        shown = settings.shows_rate
        time = rated_time(settings, self._ensemble) if shown else Time()
        rate = table.get("flows_per_year", written(time.flows_per_year))
        note = time.note
        for_other_flows = time.given if rate is None and settings.own_rate else None
        if for_other_flows:
            note = f"{for_other_flows.flows_per_year:.3g} a year was for other volumes: set a rate"
        elif rate is None and settings.scenario.get(SOURCES) and not time.given:
            note = "with no rate for the main flows, only the sources happen"
        elif rate is None:
            note = "no rate is known for these flows: set one"
        self._last_years = table.get("years", self._last_years)
        own_period = settings.needs(self._ensemble).period
        stock.display(self._kind, "years" if "years" in table else "flow", visible=own_period)
        stock.display(self._years, self._last_years, visible=own_period and "years" in table)
        stock.display(self._rate, rate, visible=shown)
        stock.assign(
            self._note, object=tag("p", f"({note})", "quiet"), visible=shown and bool(note)
        )
        self._keep.visible = bool(for_other_flows)
