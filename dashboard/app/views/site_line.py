"""The line over a map that answers "what about here?"."""

from collections import Counter
from contextlib import suppress
from functools import partial

import pandas as pd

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
        if index >= 0:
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
        names, seen = {-1: "On the map" if site else "Tap the map"}, Counter[str]()
        for index, each in enumerate(sites):
            name = f"{each.name} ({each.kind})" if isinstance(each, Zone) else each.name
            seen[name] += 1
            names[index] = f"{name} ({seen[name]})" if seen[name] > 1 else name
        chosen = sites.index(site) if site in sites else -1
        stock.display(self._picker, chosen, options=stock.by_words(names))

    def _where(self, site: Place | Zone, listed: list[Place | Zone]) -> str:
        grid = self._ensemble.grid
        if site in listed or not grid.crs or not grid.locate(site.x, site.y):
            return site.name
        return "{1:.4f}, {0:.4f}".format(*grid.to_lonlat(site.x, site.y))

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


def bounds_at(site: Place, asked: Asked, fit: Fit) -> str:
    """Of the site's chance, in words."""
    with suppress(InputError):
        data = hazard.contributions(fit, asked.scenario, site, asked.product.methods[0])
        row = {name: data[name].item() for name in ("probability", "low", "high")}
        if bounds := verdict(row | {"status": ""})[1]:
            return f"could be {bounds}, given {data.attrs['bounds']}"
    return ""


def chance_in(zone: Zone, asked: Asked, fit: Fit) -> tuple[str, str]:
    """In words, which no map of cells can give; and what else must be said of it."""
    with suppress(InputError):
        data = hazard.zones(fit, asked.scenario, asked.product.methods[0], [zone])
        row = pd.Series({name: each.item() for name, each in data.items()})
        chance, bounds = verdict(row)
        covers = tables.coverage(row)
        given = data.attrs["bounds"]
        said = [bounds and f"could be {bounds}, given {given}", covers and f"it covers {covers}"]
        first = "; ".join(filter(None, said))
        return chance, " ".join(filter(None, [first and f"{first}.", row["caveat"], zone.note]))
    return "", ""
