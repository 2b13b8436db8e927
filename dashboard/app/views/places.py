"""The table of places, beside the map."""

from dataclasses import replace

import pandas as pd
import panel as pn
import xarray as xr

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Upload
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.views.base import Update, setting
from dashboard.layers.caption import verdict
from dashboard.plots import markup
from dashboard.products import MapProduct, Places
from emulation import Ensemble, Fit, InputError, Scenario
from emulation.ensemble.geometry import merged
from emulation.ensemble.readers.places import LABEL_ONLY, MAX_PLACES, read_places

_HELP = "Add places from a table of name, latitude and longitude, or name, x and y."


def places_product(mapped: MapProduct, settings: Settings) -> Places:
    """By the map's method."""
    return Places(methods=mapped.methods, extra=settings.places)


def _html(places: xr.Dataset) -> str:
    every = places.to_dataframe()
    rows = every[every["status"] != LABEL_ONLY]
    notes = [places.attrs["note"]]
    if labels := every.index[every["status"] == LABEL_ONLY].tolist():
        notes.append(f"Labels only, too rough for a figure: {', '.join(labels)}.")
    cells = [verdict(row) for _, row in rows.iterrows()]
    table = pd.DataFrame(cells, rows.index, ["Chance", "Low to high"])
    title = "Draft figures" if places.attrs.get("draft") else ""
    paragraphs = "".join(markup.tag("p", note, "quiet") for note in notes)
    return markup.table(title, table, "text") + paragraphs


class PlacesTable(pn.viewable.Viewer):
    """With the means to add more."""

    def __init__(self, ensemble: Ensemble, store: Store):
        super().__init__()
        self._ensemble = ensemble
        self._store = store
        self._table = stock.text()
        actions = pn.Row(
            Upload(store, self._add, label="Add places", accept=".csv,.tsv,.txt,.xlsx"),
            stock.button("Remove added", lambda: store.change(places=()), store),
            sizing_mode="stretch_width",
            styles={"gap": "6px"},
        )
        self.column = stock.stack(self._table, actions, stock.text(markup.tag("p", _HELP, "quiet")))

    def __panel__(self) -> pn.Column:
        return self.column

    def _add(self, content: bytes, name: str) -> None:
        own = self._ensemble.landmarks.places
        added, note = read_places(content, name, self._ensemble.grid)
        every = merged(own, (*self._store.settings.places, *added))
        places = tuple(place for place in every if place not in own)
        if len(places) > MAX_PLACES:
            raise InputError(f"That makes {len(places)} places; the limit is {MAX_PLACES}.")
        self._store.change(places=places)
        self._store.report(note)

    def blank(self) -> Update:
        """With no figures."""
        return setting(self._table, object="")

    def make(self, mapped: MapProduct, settings: Settings, fit: Fit, scenario: Scenario) -> Update:
        """A row for each place."""
        if not (settings.places or self._ensemble.landmarks.places):
            return self.blank()
        places = places_product(mapped, settings).compute(fit, scenario)
        update = setting(self._table, object=_html(places))
        return replace(update, draft=bool(places.attrs.get("draft")))
