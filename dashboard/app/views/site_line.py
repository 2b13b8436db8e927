"""The line over a map that answers "what about here?"."""

from contextlib import suppress
from functools import partial

import pandas as pd
import xarray as xr

from dashboard.app.controls import stock
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.views.aside import Asked
from dashboard.app.views.base import Update, setting
from dashboard.app.workspace import Workspace
from dashboard.layers import tables
from dashboard.layers.caption import verdict
from dashboard.layers.sheet import Sheet
from dashboard.plots.markup import tag
from emulation import Fit, InputError, Zone, hazard
from emulation.ensemble.geometry import Place, merged
from emulation.hazard.locating import parse_site

_UNLISTED = -1  # In the menu, for no site, or for one that was tapped or typed.
_BESIDE = {"css_classes": ["inline"], "styles": {"flex": "1 1 165px", "max-width": "200px"}}


class SiteLine:
    """The choice of a site, and its value if there is one map."""

    def __init__(self, workspace: Workspace, store: Store):
        self._ensemble = ensemble = workspace.fit.ensemble
        self._store = store
        self._sites: list[Place | Zone] = []
        self._picker = stock.select("◎ Site", {}, self._pick, **_BESIDE)
        self._typed = stock.entry(
            "or at",
            self._locate,
            placeholder="latitude, longitude" if ensemble.grid.crs else "easting, northing",
            **_BESIDE,
        )
        self.answer = stock.text(styles={"flex": "9 1 320px"}, align="center")
        self.choosers = self._picker, self._typed

    def _pick(self, index: int) -> None:
        if index != _UNLISTED:
            self._store.choose(self._sites[index])

    def _locate(self, text: str) -> None:
        with self._store.reporting():
            if text.strip():
                settings = self._store.settings
                self._store.choose(
                    parse_site(self._ensemble, text, settings.places, settings.zones)
                )
            stock.display(self._typed, "")

    def _display(self, sites: list[Place | Zone], site: Place | Zone | None) -> None:
        self._sites = sites
        names = {_UNLISTED: "On the map" if site else "Tap the map"}
        for index, each in enumerate(sites):
            names[index] = f"{each.name} ({each.kind})" if isinstance(each, Zone) else each.name
        chosen = sites.index(site) if site in sites else _UNLISTED
        stock.display(self._picker, chosen, options=stock.by_words(names))

    def _where(self, site: Place | Zone, listed: list[Place | Zone]) -> str:
        grid = self._ensemble.grid
        if site in listed or not grid.crs or not grid.locate(site.x, site.y):
            return site.name
        longitude, latitude = grid.to_lonlat(site.x, site.y)
        return f"{latitude:.4f}, {longitude:.4f}"

    def make(self, sheet: Sheet, chosen: Chosen, value: str = "", aside: str = "") -> Update:
        """With no `value`, that of the map. With several maps, each has the site's over it."""
        places = merged(self._ensemble.landmarks.places, chosen.settings.places)
        sites: list[Place | Zone] = [*(p for p in places if not p.label_only), *chosen.zones]
        site = chosen.site
        picker = Update([partial(self._display, sites, site)])
        if site is None or not sheet.frames[0].name:
            return picker + setting(self.answer, object="")
        if not value and len(sheet.frames) == 1:
            value = sheet.frames[0].say_of(site)
        answer = ": ".join(filter(None, [self._where(site, sites), value]))
        words = f"{tag('span', answer, 'answer')} {tag('span', aside, 'quiet')}"
        return picker + setting(self.answer, object=f'<p role="status">{words}</p>')


def _could_be(bounds: str, data: xr.Dataset) -> str:
    return f"could be {bounds}, given {data.attrs['bounds']}"


def chance_at(site: Place, asked: Asked, fit: Fit) -> tuple[str, str]:
    """In words, for when the map is too coarse to give it; and its bounds."""
    with suppress(InputError):
        data = hazard.contributions(fit, asked.scenario, site, asked.product.methods[0])
        row = {name: data[name].item() for name in ("probability", "low", "high")}
        chance, bounds = verdict(row | {"status": data.attrs["status"]})
        return chance, bounds and _could_be(bounds, data)
    return "", ""


def chance_in(zone: Zone, asked: Asked, fit: Fit) -> tuple[str, str]:
    """In words, which no map of cells can give; and what else must be said of it."""
    with suppress(InputError):
        data = hazard.zones(fit, asked.scenario, asked.product.methods[0], [zone])
        row = pd.Series({name: each.item() for name, each in data.items()})
        chance, bounds = verdict(row)
        clauses = [_could_be(bounds, data)] if bounds else []
        if covers := tables.coverage(row):
            clauses.append(f"it covers {covers}")
        sentence = f"{'; '.join(clauses)}." if clauses else ""
        return chance, " ".join(filter(None, [sentence, row["caveat"], zone.note]))
    return "", ""
