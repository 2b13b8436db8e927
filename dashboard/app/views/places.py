"""The table of places, beside the map."""

from dataclasses import replace

import xarray as xr

from dashboard.app.controls import stock
from dashboard.app.controls.custom import TABLE_FILES, Upload
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.tabs import PLACES
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, setting
from dashboard.app.workspace import Workspace
from dashboard.layers import tables
from dashboard.plots import markup
from dashboard.products import MapProduct, Places
from emulation import Fit, InputError
from emulation.ensemble.geometry import merged
from emulation.ensemble.readers.places import LABEL_ONLY, MAX_PLACES, read_places

_HELP = (
    "Add places from a table of name, latitude and longitude, or name, x and y. "
    "The Risk view counts any population that it has."
)


def _product(mapped: MapProduct, chosen: Chosen) -> Places:
    return Places(methods=mapped.methods, extra=chosen.settings.places)


def _html(places: xr.Dataset) -> str:
    notes = [places.attrs["note"]]
    if labels := places["place"][places["status"] == LABEL_ONLY].to_numpy().tolist():
        notes.append(f"Labels only, too rough for a figure: {', '.join(labels)}.")
    title = "Draft figures" if places.attrs.get("draft") else ""
    return markup.table(title, tables.of_places(places), "text") + markup.small_print(notes)


class PlacesTable(Aside):
    """With the means to add more."""

    is_wide = True

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self.figures = stock.text()
        actions = stock.side_by_side(
            Upload(store, self._add, label="Add places", accept=TABLE_FILES),
            stock.button("Remove added", lambda: store.change(places=()), store),
        )
        self.column = stock.stack(self.figures, actions, stock.text(markup.small_print([_HELP])))

    def _add(self, content: bytes, name: str) -> None:
        own = self.ensemble.landmarks.places
        added, note = read_places(content, name, self.ensemble.grid)
        every = merged(own, (*self.store.settings.places, *added))
        places = tuple(place for place in every if place not in own)
        if len(places) > MAX_PLACES:
            raise InputError(f"That makes {len(places)} places; the limit is {MAX_PLACES}.")
        self.store.change(places=places)
        self.store.report(note)

    def is_shown(self, settings: Settings) -> bool:
        return settings.view == PLACES

    def is_quick(self, chosen: Chosen) -> bool:
        return True

    def about(self, chosen: Chosen) -> object:
        return chosen.settings.places

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {"Places (CSV)": ("csv", _product)}

    def clear(self) -> Update:
        return setting(self.figures, object="")

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        if not (chosen.settings.places or self.ensemble.landmarks.places):
            return self.clear()
        places = _product(asked.product, chosen).compute(fit, asked.scenario)
        update = setting(self.figures, object=_html(places))
        return replace(update, draft=bool(places.attrs.get("draft")))
