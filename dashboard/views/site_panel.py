"""The panel that answers "what about here?"."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.jobs import Pending
from dashboard.products import site_product
from dashboard.state import Settings
from dashboard.views.base import Update, View
from dashboard.views.site_charts import SiteCharts
from dashboard.widgets import Buttons, Choice, Entry, File, Markup, tag
from emulation import Fit, InputError, hazard
from emulation.ensemble.geometry import Place
from emulation.hazard.locating import parse_site
from emulation.words import both_ways, percent

_CHARTS = {"curve": "Curve", "years": "Years", "disaggregation": "Causes", "threshold": "Threshold"}


def verdict(row: Any) -> tuple[str, str]:
    """The probability, or why there is none; and the envelope, if there is one."""
    if np.isnan(row["probability"]):
        return str(row["status"]), ""
    envelope = "" if row["high"] < 1e-6 else f"{percent(row['low'])} to {percent(row['high'])}"
    if row["probability"] < 1e-6 and envelope:
        return f"up to {percent(row['high'])}", envelope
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
        inputs = self._ensemble.design.inputs
        names = {name: over.label for name, over in inputs.items()}
        self._axes = [
            Choice(label, names, on_change=partial(self._chart_by, axis))
            for axis, label in enumerate(("Chart by", "and by") if len(inputs) > 1 else ())
        ]
        self.panel = pn.Column(
            pn.Row(self._picker, self._typed, sizing_mode="stretch_width", styles={"gap": "10px"}),
            self._answer,
            self._holder,
            pn.Row(*self._axes, sizing_mode="stretch_width", styles={"gap": "10px"}),
            Buttons("Download CSV", _CHARTS, self._download, self._state.report),
            **layout,
        )
        self._state.follow(self._display)

    def _places(self) -> tuple[Place, ...]:
        places = (*self._ensemble.landmarks.places, *self._state.settings.places)
        return tuple(place for place in places if not place.label_only)

    def _chart_by(self, axis: int, name: str) -> None:
        """Choosing the other axis's input swaps the two."""
        old = self._state.settings.charted
        other = old[axis] if name == old[1 - axis] else old[1 - axis]
        self._state.change(charted=(other, name) if axis else (name, other))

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
        for choice, name in zip(self._axes, settings.charted, strict=False):
            choice.display(name)

    def _product(self, name: str, settings: Settings, fit: Fit) -> xr.Dataset:
        view, site, shapes = self._view, settings.site, settings.usable_shape_range
        if site is None:
            raise InputError("Choose a site first.")
        scenario = view.scenario(settings)
        methods = view.ready_methods(settings.request().methods)[0]
        if name == "value":  # The curve at h_crit alone, which is quick enough for every frame.
            return hazard.hazard_curve(fit, scenario, site, methods, scenario.h_crit, shapes)
        return site_product(name, fit, scenario, site, methods, shapes, settings.charted)

    def _attempt(self, name: str, settings: Settings, fit: Fit) -> xr.Dataset | None:
        try:
            return self._product(name, settings, fit)
        except (InputError, Pending):  # The map, or the chart's heading, says why.
            return None

    def _download(self, name: str) -> Callable[[], File]:
        settings = self._state.settings
        if pending := self._view.ready_methods(settings.request().methods)[1]:
            raise pending
        return lambda: (f"ghaut-{name}.csv", csv(self._product(name, settings, self._view.fit)))

    def _headline(self, site: Place | None, value: xr.Dataset | None) -> str:
        grid = self._ensemble.grid
        if site is None:
            return tag("p", "Click the map, pick a place or type coordinates.", "quiet")
        if value is None:
            return ""
        rows = value.isel({self._ensemble.quantity.name: 0}).to_dataframe()
        title = f"{site.name} (draft)" if value.attrs.get("draft") else site.name
        if len(rows) > 1:
            details = [f"{method}: {verdict(row)[0]}" for method, row in rows.iterrows()]
        else:
            chance, envelope = verdict(rows.iloc[0])
            title, period = f"{title}: {chance}", value.attrs["period"].capitalize()
            details = [f"{period}; low to high, {envelope}"] if envelope else []
        if grid.crs:
            details.append("{1:.5f}, {0:.5f}".format(*grid.to_lonlat(site.x, site.y)))
        return tag("p", title, "figure") + tag("p", " · ".join(details), "quiet")

    def make(self, settings: Settings, fit: Fit, *, with_charts: bool) -> Update:
        """The headline, and the charts too if they are wanted and it is no draft."""
        value = self._attempt("value", settings, fit)
        draft = value is not None and bool(value.attrs.get("draft"))
        headline = self._headline(settings.site, value)
        wanted = _CHARTS if with_charts and not draft else {}
        products = {name: self._attempt(name, settings, fit) for name in wanted}

        def show() -> None:
            self._answer.html = headline
            if products:
                # Not before the first map is up, and afresh for other inputs.
                if self._charts is None or self._charts.inputs != settings.charted:
                    self._charts = SiteCharts(self._ensemble, settings.charted, self._columns)
                    self._holder.objects = [self._charts.panel]
                self._charts.draw(products)

        return Update(show, draft=draft)
