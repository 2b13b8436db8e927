"""The line over a map that answers "what about here?"."""

from collections import Counter
from contextlib import suppress

from dashboard.app.controls import stock
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.views.base import Update, setting
from dashboard.layers.caption import verdict
from dashboard.layers.sheet import Sheet
from dashboard.plots.markup import tag
from dashboard.products import MapProduct
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place
from emulation.hazard.locating import parse_site

_BESIDE = {"css_classes": ["inline"], "styles": {"flex": "1 1 165px", "max-width": "200px"}}


class SiteLine:
    """The choice of a site, and its value if there is one map."""

    def __init__(self, ensemble: Ensemble, store: Store):
        self._ensemble = ensemble
        self._store = store
        self._picker = stock.select("◎ Site", {}, self._pick, **_BESIDE)
        self._typed = stock.entry(
            "or at",
            self._locate,
            placeholder="latitude, longitude" if ensemble.grid.crs else "easting, northing",
            **_BESIDE,
        )
        self.answer = stock.text(styles={"flex": "9 1 320px"}, align="center")
        self.choosers = self._picker, self._typed
        store.follow(self._display, "site", "places")

    def _places(self) -> list[Place]:
        places = (*self._ensemble.landmarks.places, *self._store.settings.places)
        return [place for place in places if not place.label_only]

    def _pick(self, index: int) -> None:
        if index >= 0:
            self._store.change(site=self._places()[index])

    def _locate(self, text: str) -> None:
        with self._store.reporting():
            if text.strip():
                self._store.change(site=parse_site(self._ensemble, text, self._places()))
            stock.display(self._typed, "")

    def _display(self, settings: Settings) -> None:
        places, site = self._places(), settings.site
        names, seen = {-1: "On the map" if site else "Tap the map"}, Counter[str]()
        for index, place in enumerate(places):
            seen[place.name] += 1
            names[index] = (
                f"{place.name} ({seen[place.name]})" if seen[place.name] > 1 else place.name
            )
        chosen = places.index(site) if site in places else -1
        stock.display(self._picker, chosen, options=stock.by_words(names))

    def _where(self, site: Place) -> str:
        grid = self._ensemble.grid
        if site in self._places() or not grid.crs or not grid.locate(site.x, site.y):
            return site.name
        return "{1:.4f}, {0:.4f}".format(*grid.to_lonlat(site.x, site.y))

    def make(self, sheet: Sheet, site: Place | None, bounds: str = "") -> Update:
        """With several maps, each has the site's value over it."""
        if site is None or not sheet.frames[0].name:
            return setting(self.answer, object="")
        answer = self._where(site)
        if len(sheet.frames) == 1:
            answer += f": {sheet.frames[0].say(site.x, site.y)}"
        words = f"{tag('span', answer, 'answer')} {tag('span', bounds, 'quiet')}"
        return setting(self.answer, object=f'<p role="status">{words}</p>')


def bounds_at(site: Place, product: MapProduct, fit: Fit, scenario: Scenario) -> str:
    """Of the site's chance, in words."""
    with suppress(InputError):
        value = hazard.hazard_curve(fit, scenario, site, product.methods, scenario.h_crit)
        if bounds := verdict(value.to_dataframe().iloc[0])[1]:
            return f"could be {bounds}"
    return ""
