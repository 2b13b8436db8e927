"""The table of zones beside the map, and the means to draw, open and save them."""

from dataclasses import replace
from functools import partial

import shapely

from dashboard.app import uploads
from dashboard.app.controls import stock
from dashboard.app.controls.custom import Upload
from dashboard.app.settings import MAX_CORNERS, Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.tabs import ZONES
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, setting
from dashboard.app.workspace import Workspace
from dashboard.layers import tables
from dashboard.plots import markup
from dashboard.products import MapProduct, Zones
from emulation import Fit, InputError, Zone, read_zones
from emulation.ensemble.readers.columns import tidy_text
from emulation.ensemble.zones import AREA, MAX_NAME, ROAD, combined

_LEAST_CORNERS = {AREA: 3, ROAD: 2}
_NONE = "Draw a zone or a road, or open GeoJSON, GeoPackage, KML or a zipped shapefile."
_DRAWING = "Click or tap each corner on the map. By keyboard, move with the arrows and press Enter."


def _product(mapped: MapProduct, chosen: Chosen) -> Zones:
    return Zones(methods=mapped.methods, zones=chosen.zones)


class ZonesTable(Aside):
    """Zones that a visitor adds are kept in the link."""

    is_wide = True

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self.figures = stock.text()
        opening = {"accept": uploads.VECTOR_FILES, "limit": uploads.MAX_BYTES}
        self._remove = stock.button("Remove chosen", self._remove_chosen, store)
        self._clear = stock.button(
            "Remove added", lambda: store.change(zones=(), own_zones=True), store
        )
        self._own = stock.checkbox(
            "The ensemble’s zones too", lambda on: store.change(own_zones=on)
        )
        self._actions = stock.stack(
            stock.side_by_side(
                stock.button("Draw", self._start, store),
                Upload(store, self._open, label="Open zones", **opening),
            ),
            stock.side_by_side(self._remove, self._clear),
            self._own,
        )
        self._name = stock.entry("Name", lambda _: None, max_length=MAX_NAME)
        finishing = [
            stock.button(f"Finish {kind}", partial(self._finish, kind), store)
            for kind in _LEAST_CORNERS
        ]
        self._drawing = stock.stack(
            stock.text(markup.tag("p", _DRAWING, "notice")),
            self._name,
            stock.side_by_side(*finishing),
            stock.side_by_side(
                stock.button("Undo corner", lambda: store.change(sketch=self._corners[:-1]), store),
                stock.button("Cancel", lambda: store.change(sketch=None), store),
            ),
        )
        self.column = stock.stack(self._actions, self._drawing, self.figures)
        store.follow(self._display, "sketch", "zones", "zone", "own_zones")

    def _display(self, settings: Settings) -> None:
        added = settings.zones
        drawing = settings.sketch is not None
        stock.assign(self._actions, visible=not drawing)
        stock.assign(self._drawing, visible=drawing)
        stock.assign(self._remove, visible=any(zone.name == settings.zone for zone in added))
        stock.assign(self._clear, visible=bool(added))
        both = bool(added and self.ensemble.landmarks.zones)
        stock.display_tick(self._own, settings.own_zones, visible=both)

    @property
    def _corners(self) -> tuple[tuple[float, float], ...]:
        return self.store.settings.sketch or ()

    def _start(self) -> None:
        self.workspace.prepare_zones(self.store.settings.method)
        stock.display(self._name, "")
        self.store.change(sketch=(), site=None, zone=None)

    def _with(self, added: tuple[Zone, ...]) -> tuple[Zone, ...]:
        zones = combined(self.store.settings.zones, added)
        combined(self.ensemble.landmarks.zones, zones)  # It refuses too many.
        corners = shapely.get_num_coordinates([zone.shape for zone in zones]).sum()
        if corners > MAX_CORNERS:
            raise InputError(
                f"That makes {corners:,} corners, and a link can hold {MAX_CORNERS:,}. "
                "Simplify the shapes, or attach them to the fit with: ghaut attach"
            )
        return zones

    def _finish(self, kind: str) -> None:
        if len(set(self._corners)) < _LEAST_CORNERS[kind]:
            raise InputError(f"Click {_LEAST_CORNERS[kind]} or more corners of the {kind} first.")
        taken = {zone.name for zone in self.workspace.chosen(self.store.settings).zones}
        numbered = (f"{kind.capitalize()} {number}" for number in range(1, len(taken) + 2))
        name = tidy_text(self._name.value) or next(each for each in numbered if each not in taken)
        if name in taken:
            raise InputError(f"There is already a zone named {name!r}. Give this one another name.")
        shape = (shapely.Polygon if kind == AREA else shapely.LineString)(self._corners)
        self.store.change(zones=self._with((Zone.of(name, shape),)), zone=name, sketch=None)

    def _open(self, content: bytes, name: str) -> None:
        with uploads.Uploaded.keep(content, name).reading() as path:
            zones, note = read_zones(path, self.ensemble.grid)
        self.store.change(zones=self._with(zones), own_zones=False)
        self.store.report(note)

    def _remove_chosen(self) -> None:
        settings = self.store.settings
        zones = tuple(zone for zone in settings.zones if zone.name != settings.zone)
        self.store.change(zones=zones, zone=None)

    def is_shown(self, settings: Settings) -> bool:
        return settings.view == ZONES

    def about(self, chosen: Chosen) -> object:
        return chosen.zones

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {"Zones (CSV)": ("csv", _product), "Zones (PDF)": ("pdf", _product)}

    def clear(self) -> Update:
        return setting(self.figures, object="")

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        if not chosen.zones:
            return setting(self.figures, object=markup.small_print([_NONE]))
        data = _product(asked.product, chosen).compute(fit, asked.scenario)
        draft = bool(data.attrs.get("draft"))
        table = markup.table("Draft figures" if draft else "", tables.of_zones(data), "figures")
        notes = markup.small_print([*tables.footnotes(data), tables.COVERS, data.attrs["note"]])
        return replace(setting(self.figures, object=table + notes), draft=draft)
