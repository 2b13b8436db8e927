"""The views that answer "what about here?": Hazard, Compare and Places."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.jobs import Pending
from dashboard.products import site_product
from dashboard.state import Settings, State, Workspace
from dashboard.views.base import METHOD_NAMES, Update, html_table
from dashboard.views.charts import SiteCharts
from dashboard.views.maps import MapView
from dashboard.widgets import Buttons, Checks, Choice, Entry, File, Markup, Upload, tag
from emulation import InputError, hazard
from emulation.ensemble.geometry import Place
from emulation.ensemble.landmarks import MAX_PLACES, read_places
from emulation.hazard.engine import ShapeRange
from emulation.hazard.provenance import both_ways, percent
from emulation.hazard.sites import parse_site

_CURVES = {"curve": "Curve", "years": "Years", "disaggregation": "Causes", "threshold": "Volumes"}


def _shapes(settings: Settings) -> ShapeRange:
    return settings.shape_range if settings.scenario["volume"]["kind"] == "pareto" else None


def _verdict(row: Any) -> tuple[str, str]:
    """The probability, or why there is none; and the envelope."""
    if np.isnan(row["probability"]):
        return str(row["status"]), ""
    return both_ways(row["probability"]), "" if np.isnan(
        row["low"]
    ) else f"{percent(row['low'])} to {percent(row['high'])}"


class SiteView(MapView):
    """Maps, and the chosen site's charts. The charts wait for the sliders to rest."""

    chart_columns = 2

    def __init__(self, workspace: Workspace, state: State):
        self._seen: Settings | None = None
        self._whole = False
        self._charts: SiteCharts | None = None
        super().__init__(workspace, state)

    def methods(self, settings: Settings) -> tuple[str, ...]:
        return (settings.method,)

    def _places(self) -> tuple[Place, ...]:
        return (*self.fit.ensemble.landmarks.places, *self.state.settings.places)

    def site_panel(self, **layout: Any) -> pn.Column:
        def pick(index: str) -> None:
            if index:
                self.state.change(site=self._places()[int(index)])

        def locate(text: str) -> None:
            try:
                if text.strip():
                    self.state.change(
                        site=parse_site(self.fit.ensemble, text, self.state.settings.places)
                    )
            except InputError as error:
                self.state.report(str(error))
            typed.display("")

        picker = Choice("Site", heading=False, on_change=pick)
        hint = "latitude, longitude" if self.fit.ensemble.grid.crs else "easting, northing"
        typed = Entry(
            "or at",
            value="",
            placeholder=hint,
            help="Degrees of latitude and longitude, or metres east and north.",
            on_change=locate,
        )

        def display(settings: Settings) -> None:
            places = self._places()
            picker.options = [
                ("", "Click the map"),
                *((str(i), place.name) for i, place in enumerate(places)),
            ]
            picker.display(str(places.index(settings.site)) if settings.site in places else "")

        self.state.follow(display)
        self._answer = Markup(min_height=38)
        self._holder = pn.Column(
            sizing_mode="stretch_both", min_height=160 * 4 // self.chart_columns
        )
        downloads = Buttons("Download CSV", _CURVES, self._download_curve, self.state.report)
        return pn.Column(
            pn.Row(picker, typed, sizing_mode="stretch_width", styles={"gap": "10px"}),
            self._answer,
            self._holder,
            downloads,
            **layout,
        )

    def _site_product(self, name: str, settings: Settings) -> xr.Dataset:
        if settings.site is None:
            raise InputError("Choose a site first.")
        scenario = self.scenario(settings)
        ready, pending = self.each_ready(
            self.methods(settings), lambda method: self.workspace.require(scenario, method)
        )
        if pending and not ready:
            raise pending
        if name == "value":  # The curve at h_crit alone, which is quick enough for every frame.
            shapes = _shapes(settings)
            return hazard.hazard_curve(
                self.fit, scenario, settings.site, list(ready), scenario.h_crit, shapes
            )
        return site_product(name, self.fit, scenario, settings.site, list(ready), _shapes(settings))

    def _download_curve(self, name: str) -> Callable[[], File]:
        settings = self.state.settings
        return lambda: (f"ghaut-{name}.csv", csv(self._site_product(name, settings)))

    def _headline(self, settings: Settings, curve: xr.Dataset | None) -> str:
        site, grid = settings.site, self.fit.ensemble.grid
        if site is None or curve is None:
            return tag(
                "p", "Click the map, pick a place or type coordinates." * (site is None), "quiet"
            )
        rows = curve.sel(height=curve.attrs["h_crit"]).to_dataframe()
        where = "{1:.5f}, {0:.5f}".format(*grid.to_lonlat(site.x, site.y)) if grid.crs else ""
        if len(rows) > 1:
            details = [f"{method}: {_verdict(row)[0]}" for method, row in rows.iterrows()]
            return tag("p", site.name, "figure clip") + tag(
                "p", " · ".join([*details, where]).strip(" ·"), "quiet"
            )
        verdict, envelope = _verdict(rows.iloc[0])
        details = [
            f"{curve.attrs['period'].capitalize()}; conservative envelope {envelope}"
            * bool(envelope),
            where,
        ]
        return tag("p", f"{site.name}: {verdict}", "figure") + tag(
            "p", " · ".join(filter(None, details)), "quiet"
        )

    def make(self, settings: Settings) -> Update:
        seen, self._seen = self._seen, settings
        resting = seen is not None and seen.model_copy(update={"site": settings.site}) == settings
        # Only the site can have changed, so the maps need no redrawing.
        update = (
            Update(lambda: self.canvas.mark(settings))
            if resting and self._whole
            else super().make(settings)
        )
        self._whole = update.problem is None
        products: dict[str, xr.Dataset | Exception] = {}
        for name in _CURVES if resting else ["value"]:
            try:
                products[name] = self._site_product(name, settings)
            except (InputError, Pending) as error:
                products[name] = error
        curve = next(iter(products.values()))
        headline = self._headline(settings, curve if isinstance(curve, xr.Dataset) else None)

        def show() -> None:
            update.show()
            self._answer.html = headline
            if not resting:
                return
            if self._charts is None:
                self._charts = SiteCharts(self.fit.ensemble.design.inputs, self.chart_columns)
                self._holder.objects = [self._charts.panel]
            self._charts.draw(products)

        return replace(update, show=show, more=not resting)


class HazardView(SiteView):
    def body(self, maps: pn.Column) -> Any:
        site = self.site_panel(
            sizing_mode="stretch_both", styles={"min-width": "0", "flex": "1.15 1 0"}
        )
        return pn.Row(maps, site, sizing_mode="stretch_both", styles={"gap": "18px"})


class ComparisonView(SiteView):
    heading_height, chart_columns = 86, 4

    def methods(self, settings: Settings) -> tuple[str, ...]:
        return settings.compared_methods

    def controls(self) -> list[Any]:
        self._contrasted = self.method_chooser("contrasted", "of")
        contrast = self.bound(
            Choice,
            "contrast",
            "Last map",
            {"ratio": "Ratio", "difference": "Difference"},
            width=165,
        )

        def offer(settings: Settings) -> None:
            others = settings.compared_methods[1:]
            self._contrasted.options = [(name, name) for name in others]
            self._contrasted.display(
                settings.contrasted if settings.contrasted in others else (others or [""])[-1]
            )

        self.state.follow(offer)
        return [
            self.bound(Checks, "compared", "", METHOD_NAMES, width=560),
            pn.Row(
                contrast,
                self._contrasted,
                self.method_chooser("reference", "against"),
                styles={"gap": "8px"},
            ),
        ]

    def body(self, maps: pn.Column) -> Any:
        maps.param.update(
            sizing_mode="stretch_width",
            styles={"height": "max(420px, 100vh - 240px)", "flex": "none"},
        )
        self.below = self.site_panel(sizing_mode="stretch_width", height=340, margin=(12, 0))
        return maps

    def __init__(self, workspace: Workspace, state: State):
        super().__init__(workspace, state)
        self.panel.append(self.below)

    def product(self, settings: Settings) -> tuple[xr.Dataset, Pending | None]:
        scenario, request = self.scenario(settings), settings.request()
        ready, pending = self.each_ready(
            request.methods, lambda method: self.workspace.require(scenario, method)
        )
        if pending and settings.reference not in ready:
            raise pending
        return request.model_copy(update={"methods": tuple(ready)}).compute(
            self.fit, scenario
        ), pending


class PlacesView(MapView):
    def body(self, maps: pn.Column) -> Any:
        self._table = Markup()
        report = self.state.report
        upload = Upload(
            "Add places",
            self._add,
            report,
            accept=".csv,.tsv,.txt,.xlsx",
            width=92,
            help="A table with columns name, latitude and longitude.",
        )
        actions = pn.Row(
            upload,
            Buttons(
                "",
                {"clear": "Remove added"},
                lambda _: self.state.change(places=()),
                report,
                width=135,
            ),
            Buttons("Download", {"csv": "CSV"}, self._download_table, report, width=120),
        )
        table = pn.Column(
            actions,
            self._table,
            sizing_mode="stretch_both",
            styles={"overflow-y": "auto", "flex": "1.15 1 0", "height": "0", "min-height": "100%"},
        )
        return pn.Row(maps, table, sizing_mode="stretch_both", styles={"gap": "18px"})

    def _add(self, content: bytes, name: str) -> None:
        added = read_places(content, name, self.fit.ensemble.grid)
        places = tuple(
            place
            for place in dict.fromkeys([*self.state.settings.places, *added])
            if place not in self.fit.ensemble.landmarks.places
        )
        if len(places) > MAX_PLACES:
            raise InputError(f"That makes {len(places)} places; the limit is {MAX_PLACES}.")
        self.state.change(places=places)

    def _places(self, settings: Settings) -> xr.Dataset:
        scenario = self.scenario(settings)
        self.workspace.require(scenario, settings.method)
        return hazard.places(
            self.fit, scenario, settings.method, settings.places, _shapes(settings)
        )

    def _download_table(self, _: str) -> Callable[[], File]:
        settings = self.state.settings
        return lambda: ("ghaut-places.csv", csv(self._places(settings)))

    def make(self, settings: Settings) -> Update:
        update, html = super().make(settings), ""
        with suppress(InputError, Pending):  # The map has said why.
            places = self._places(settings)
            rows = places.to_dataframe()
            table = pd.DataFrame(
                [_verdict(row) for _, row in rows.iterrows()],
                rows.index,
                ["Probability", "Low to high"],
            )
            html = (
                html_table("", table, "text") + tag("p", places.attrs["note"], "quiet")
                if len(rows)
                else tag(
                    "p",
                    "Add places from a table of name, latitude and longitude, or name, x and y.",
                    "quiet",
                )
            )

        def show() -> None:
            update.show()
            self._table.html = html

        return replace(update, show=show)
