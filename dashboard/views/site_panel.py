"""The panel that answers "what about here?"."""

from collections.abc import Callable
from typing import Any

import numpy as np
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.jobs import Pending
from dashboard.products import site_product
from dashboard.state import Settings
from dashboard.views.base import View
from dashboard.views.site_charts import SiteCharts
from dashboard.widgets import Buttons, Choice, Entry, File, Markup, tag
from emulation import InputError, hazard
from emulation.ensemble.geometry import Place
from emulation.hazard.provenance import both_ways, percent
from emulation.hazard.sites import parse_site

_CHARTS = {"curve": "Curve", "years": "Years", "disaggregation": "Causes", "threshold": "Volumes"}


def verdict(row: Any) -> tuple[str, str]:
    """The probability, or why there is none; and the envelope, if there is one."""
    if np.isnan(row["probability"]):
        return str(row["status"]), ""
    envelope = "" if np.isnan(row["low"]) else f"{percent(row['low'])} to {percent(row['high'])}"
    return both_ways(row["probability"]), envelope


class SitePanel:
    """The choice of a site, its probability, and its charts for the methods that a view shows."""

    def __init__(self, view: View, columns: int, **layout: Any):
        self._view, self._state, self._columns = view, view.state, columns
        self._ensemble = view.fit.ensemble
        self._charts: SiteCharts | None = None
        self._picker = Choice("Site", on_change=self._pick)
        self._typed = Entry(
            "or at",
            value="",
            placeholder="latitude, longitude" if self._ensemble.grid.crs else "easting, northing",
            help="Degrees of latitude and longitude, or metres east and north.",
            on_change=self._locate,
        )
        self._answer = Markup(min_height=38)
        self._holder = pn.Column(sizing_mode="stretch_both", min_height=640 // columns)
        self.panel = pn.Column(
            pn.Row(self._picker, self._typed, sizing_mode="stretch_width", styles={"gap": "10px"}),
            self._answer,
            self._holder,
            Buttons("Download CSV", _CHARTS, self._download, self._state.report),
            **layout,
        )
        self._state.follow(self._display)

    def _places(self) -> tuple[Place, ...]:
        return (*self._ensemble.landmarks.places, *self._state.settings.places)

    def _pick(self, index: str) -> None:
        if index:
            self._state.change(site=self._places()[int(index)])

    def _locate(self, text: str) -> None:
        try:
            if text.strip():
                self._state.change(site=parse_site(self._ensemble, text, self._places()))
            self._typed.display("")
        except InputError as error:
            self._state.report(str(error))

    def _display(self, settings: Settings) -> None:
        places = self._places()
        named = [(str(i), place.name) for i, place in enumerate(places)]
        self._picker.options = [("", "Click the map"), *named]
        self._picker.display(str(places.index(settings.site)) if settings.site in places else "")

    def _product(self, name: str, settings: Settings) -> xr.Dataset:
        view, site, shapes = self._view, settings.site, settings.usable_shape_range
        if site is None:
            raise InputError("Choose a site first.")
        scenario = view.scenario(settings)
        methods = view.ready_methods(scenario, settings.request().methods)[0]
        if name == "value":  # The curve at h_crit alone, which is quick enough for every frame.
            return hazard.hazard_curve(view.fit, scenario, site, methods, scenario.h_crit, shapes)
        return site_product(name, view.fit, scenario, site, methods, shapes)

    def _attempt(self, name: str, settings: Settings) -> xr.Dataset | None:
        try:
            return self._product(name, settings)
        except (InputError, Pending):  # The map, or the chart's heading, says why.
            return None

    def _download(self, name: str) -> Callable[[], File]:
        settings = self._state.settings
        return lambda: (f"ghaut-{name}.csv", csv(self._product(name, settings)))

    def _headline(self, settings: Settings) -> str:
        site, grid, value = settings.site, self._ensemble.grid, self._attempt("value", settings)
        if site is None:
            return tag("p", "Click the map, pick a place or type coordinates.", "quiet")
        if value is None:
            return ""
        rows, title = value.isel(height=0).to_dataframe(), site.name
        if len(rows) > 1:
            details = [f"{method}: {verdict(row)[0]}" for method, row in rows.iterrows()]
        else:
            chance, envelope = verdict(rows.iloc[0])
            title, period = f"{site.name}: {chance}", value.attrs["period"].capitalize()
            details = [f"{period}; conservative envelope {envelope}"] if envelope else []
        if grid.crs:
            details.append("{1:.5f}, {0:.5f}".format(*grid.to_lonlat(site.x, site.y)))
        return tag("p", title, "figure") + tag("p", " · ".join(details), "quiet")

    def make(self, settings: Settings, with_charts: bool) -> Callable[[], None]:
        headline = self._headline(settings)
        products = {name: self._attempt(name, settings) for name in _CHARTS if with_charts}

        def show() -> None:
            self._answer.html = headline
            if with_charts:
                if self._charts is None:  # Not before the first map is up.
                    self._charts = SiteCharts(self._ensemble.design.inputs, self._columns)
                    self._holder.objects = [self._charts.panel]
                self._charts.draw(products)

        return show
