"""The Places view."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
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
from emulation import Fit, InputError, hazard
from emulation.ensemble.geometry import merged
from emulation.ensemble.readers.places import LABEL_ONLY, MAX_PLACES, read_places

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
        added, note = read_places(content, name, ensemble.grid)
        every = merged(ensemble.landmarks.places, (*self.state.settings.places, *added))
        places = tuple(place for place in every if place not in ensemble.landmarks.places)
        if len(places) > MAX_PLACES:
            raise InputError(f"That makes {len(places)} places; the limit is {MAX_PLACES}.")
        self.state.change(places=places)
        self.state.report(note)

    def _clear(self, _: str) -> None:
        self.state.change(places=())

    def _places(self, settings: Settings, fit: Fit) -> xr.Dataset:
        scenario, shapes = self.scenario(settings), settings.usable_shape_range
        self.workspace.require_fit(settings.method)
        return hazard.places(fit, scenario, settings.method, settings.places, shapes)

    def _download_table(self, _: str) -> Callable[[], File]:
        settings = self.state.settings
        return lambda: ("ghaut-places.csv", csv(self._places(settings, self.fit)))

    @staticmethod
    def _html(places: xr.Dataset) -> str:
        rows = places.to_dataframe()
        labels, rows = rows[rows["status"] == LABEL_ONLY], rows[rows["status"] != LABEL_ONLY]
        notes = [places.attrs["note"] if len(rows) else _HELP]
        if len(labels):
            notes.append(f"Labels only, too rough for a figure: {', '.join(labels.index)}.")
        cells = [verdict(row) for _, row in rows.iterrows()]
        table = pd.DataFrame(cells, rows.index, ["Probability", "Low to high"])
        title = "Draft figures" if places.attrs.get("draft") else ""
        html = html_table(title, table, "text") if len(rows) else ""
        return html + "".join(tag("p", note, "quiet") for note in notes)

    def make(self, settings: Settings, fit: Fit) -> Update:
        update, html = super().make(settings, fit), ""
        with suppress(InputError, Pending):  # The map says why.
            places = self._places(settings, fit)
            html = self._html(places)
            update = replace(update, draft=update.draft or bool(places.attrs.get("draft")))
        return update.then(lambda: self._table.param.update(html=html))
