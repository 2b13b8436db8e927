"""The view of whichever map product is chosen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from dashboard.app.controls import stock
from dashboard.app.downloads import Downloads, File
from dashboard.app.jobs import Pending
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.tabs import PLACES
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, View, each_ready, setting
from dashboard.app.views.canvas import Canvas
from dashboard.app.views.places import PlacesTable, places_product
from dashboard.app.views.site_charts import SITE_PRODUCTS, SiteCharts, site_product
from dashboard.app.views.site_line import SiteLine, bounds_at
from dashboard.app.views.terrain import terrain_button
from dashboard.app.workspace import Workspace
from dashboard.export.formats import MAP_FORMATS
from dashboard.export.result import Result
from dashboard.layers.sheet import Sheet
from dashboard.plots import markup
from dashboard.products import MapProduct, Product
from emulation import Fit, InputError, Scenario


@dataclass(frozen=True)
class _Asked:
    """A map, by the methods that are ready."""

    product: MapProduct
    scenario: Scenario


class MapView(View):
    """One plain sentence, the site, the maps, their legend, and the caveat that matters most."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._canvas = Canvas(workspace, store)
        self._site = SiteLine(self.ensemble, store)
        self._charts = SiteCharts(self.ensemble, store)
        self._places = PlacesTable(self.ensemble, store)
        self._sentence = stock.text()
        self._caveats = stock.text(styles={"flex": "1 1 400px"})
        self._aside = boxes.column("aside", self._places, self._charts)
        self._made: tuple[_Asked, Sheet] | None = None
        self._charted: object = None
        self._show_charts = stock.checkbox(
            "Site’s charts",
            lambda shown: store.change(charts=shown),
            sizing_mode=None,
            align="center",
        )
        self.layout = boxes.column(
            "view fills",
            self._sentence,
            boxes.row("line", *self._site.choosers, self._show_charts, self._site.answer),
            boxes.row("beside", self._canvas, self._aside),
            boxes.row("line last", self._caveats, terrain_button(workspace, store)),
        )
        store.follow(self._display, "charts", "view")

    def _display(self, settings: Settings) -> None:
        charted = getattr(settings.model, "charted", False)
        stock.display_tick(self._show_charts, settings.charts, visible=charted)

    def _asked(self, settings: Settings) -> tuple[_Asked, Pending | None]:
        """And the progress of the methods that are still being fitted. It waits for the first."""
        product = settings.checked_options()
        scenario = settings.checked_scenario(product.needs(self.ensemble))
        if not product.methods:
            raise InputError("Tick a method to see its map.")
        require = partial(self.workspace.require_fit, asker=self.store)
        ready, pending = each_ready(product.methods, require)
        if pending and product.methods[0] not in ready:
            raise pending
        whole = scenario.completed(self.ensemble)
        return _Asked(product.model_copy(update={"methods": tuple(ready)}), whole), pending

    def _sheet(self, asked: _Asked, fit: Fit) -> Sheet:
        made = self._made
        if made and made[0] == asked and not made[1].draft:
            return made[1]
        sheet = asked.product.sheet(asked.product.compute(fit, asked.scenario), self.ensemble)
        self._made = asked, sheet
        return sheet

    def _maps(self, sheet: Sheet, settings: Settings, resting: bool) -> Update:
        credit = self.workspace.scenery(settings).credit
        is_places = settings.view == PLACES
        return (
            self._canvas.make(sheet, settings, resting, headed=len(sheet.frames) > 1)
            + setting(self._sentence, object=markup.tag("h2", sheet.sentence))
            + setting(self._caveats, object=markup.caveats(sheet.caption, credit))
            + setting(self._aside, visible=is_places or settings.shows_charts)
            + setting(self._places.column, visible=is_places)
            + setting(self._charts.column, visible=settings.shows_charts)
        )

    def _site_charts(self, asked: _Asked, settings: Settings, fit: Fit, ready: bool) -> Update:
        wanted = asked, settings.site, settings.charted
        if wanted == self._charted:
            return Update()
        update = self._charts.waiting()
        if ready:
            update = self._charts.make(asked.product, settings, fit, asked.scenario)
        return update + self._remembering(None if update.more else wanted)

    def _remembering(self, charted: object) -> Update:
        return Update([partial(setattr, self, "_charted", charted)])

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        asked, pending = self._asked(settings)
        sheet, site = self._sheet(asked, fit), settings.site
        update = self._maps(sheet, settings, resting)
        ready = not (update.more or sheet.draft)
        bounds = ""
        if site and ready and asked.product.charted and len(sheet.frames) == 1:
            bounds = bounds_at(site, asked.product, fit, asked.scenario)
        update += self._site.make(sheet, site, bounds)
        if settings.view == PLACES:
            update += self._places.make(asked.product, settings, fit, asked.scenario)
        if settings.shows_charts:
            update += self._site_charts(asked, settings, fit, ready)
        return update + Update(problem=pending, draft=sheet.draft)

    def blank(self, settings: Settings) -> Update:
        sheet = Sheet.blank(self.ensemble, self._canvas.count, "No map for these settings yet")
        return (
            self._maps(sheet, settings, resting=True)
            + self._site.make(sheet, settings.site)
            + self._places.blank()
            + self._charts.blank()
            + self._remembering(None)
        )

    def _file(
        self, suffix: str, of: Callable[[MapProduct, Settings], Product], settings: Settings
    ) -> File:
        asked, pending = self._asked(settings)
        if pending:
            raise pending
        product, scenery = of(asked.product, settings), self.workspace.scenery(settings)
        result = Result.of(product, self.workspace.fit, asked.scenario, scenery)
        name = f"ghaut-{product.name}.{suffix}"
        return File(name, result.render(suffix), result.font_advice(suffix))

    def files(self, downloads: Downloads) -> list[Any]:
        def button(label: str, suffix: str, of: Callable[..., Product]) -> Any:
            return downloads.button(label, partial(self._file, suffix, of))

        buttons = [
            button(label, suffix, lambda map_, _: map_) for suffix, label in MAP_FORMATS.items()
        ]
        if self.store.settings.view == PLACES:
            buttons.append(button("Places (CSV)", "csv", places_product))
        charts = stock.stack(
            *(button(f"{k.title} (CSV)", "csv", partial(site_product, k)) for k in SITE_PRODUCTS)
        )
        self.store.follow(lambda now: charts.param.update(visible=now.shows_charts), "charts")
        return [*buttons, charts]
