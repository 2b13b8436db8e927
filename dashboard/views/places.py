"""The Places view."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
import xarray as xr

from dashboard.export.table import csv
from dashboard.jobs import Pending
from dashboard.state import Settings
from dashboard.views.base import Update, html_table
from dashboard.views.maps import MapView
from dashboard.views.site_panel import verdict
from dashboard.widgets import Buttons, File, Markup, Upload, tag
from emulation import InputError, hazard
from emulation.ensemble.landmarks import MAX_PLACES, read_places

_HELP = "Add places from a table of name, latitude and longitude, or name, x and y."


class PlacesView(MapView):
    def body(self, maps: pn.Column, caption: Any) -> list[Any]:
        self._table, report = Markup(), self.state.report
        actions = pn.Row(
            Upload(
                "Add places", self._add, report, accept=".csv,.tsv,.txt,.xlsx", width=92, help=_HELP
            ),
            Buttons("", {"clear": "Remove added"}, self._clear, report, width=135),
            Buttons("Download", {"csv": "CSV"}, self._download_table, report, width=120),
        )
        # It scrolls within the map's height rather than adding to it.
        styles = {"overflow-y": "auto", "flex": "1.15 1 0", "height": "0", "min-height": "100%"}
        table = pn.Column(actions, self._table, sizing_mode="stretch_both", styles=styles)
        return [pn.Row(maps, table, sizing_mode="stretch_both", styles={"gap": "18px"}), caption]

    def _add(self, content: bytes, name: str) -> None:
        ensemble = self.fit.ensemble
        added = dict.fromkeys(
            [*self.state.settings.places, *read_places(content, name, ensemble.grid)]
        )
        places = tuple(place for place in added if place not in ensemble.landmarks.places)
        if len(places) > MAX_PLACES:
            raise InputError(f"That makes {len(places)} places; the limit is {MAX_PLACES}.")
        self.state.change(places=places)

    def _clear(self, _: str) -> None:
        self.state.change(places=())

    def _places(self, settings: Settings) -> xr.Dataset:
        scenario, shapes = self.scenario(settings), settings.usable_shape_range
        self.workspace.require(scenario, settings.method)
        return hazard.places(self.fit, scenario, settings.method, settings.places, shapes)

    def _download_table(self, _: str) -> Callable[[], File]:
        settings = self.state.settings
        return lambda: ("ghaut-places.csv", csv(self._places(settings)))

    def _html(self, settings: Settings) -> str:
        try:
            places = self._places(settings)
        except (InputError, Pending):  # The map says why.
            return ""
        rows = places.to_dataframe()
        if rows.empty:
            return tag("p", _HELP, "quiet")
        cells = [verdict(row) for _, row in rows.iterrows()]
        table = pd.DataFrame(cells, rows.index, ["Probability", "Low to high"])
        return html_table("", table, "text") + tag("p", places.attrs["note"], "quiet")

    def make(self, settings: Settings) -> Update:
        update, html = super().make(settings), self._html(settings)
        return update.then(lambda: self._table.param.update(html=html))
