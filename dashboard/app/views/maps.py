"""The view of whichever map product is chosen."""

from dataclasses import replace
from functools import partial
from typing import Any

import xarray as xr

from dashboard.app.controls import stock
from dashboard.app.downloads import Downloads, File
from dashboard.app.jobs import Pending
from dashboard.app.reports import report_controls
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.tabs import ZONES
from dashboard.app.views import boxes
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, View, each_ready, setting
from dashboard.app.views.canvas import Canvas
from dashboard.app.views.places import PlacesTable
from dashboard.app.views.risk import RiskFigures
from dashboard.app.views.site_charts import SiteCharts
from dashboard.app.views.site_line import SiteLine, chance_at, chance_in
from dashboard.app.views.studies import HindcastFigures, IndexCharts
from dashboard.app.views.terrain import terrain_button
from dashboard.app.views.zones import ZonesTable
from dashboard.app.workspace import Workspace
from dashboard.export.formats import fit_for, formats_for
from dashboard.export.result import Result
from dashboard.export.vector import zones_file
from dashboard.layers.frame import Bounds
from dashboard.layers.sheet import Sheet
from dashboard.plots import markup
from dashboard.products import STUDIES, MapProduct
from emulation import Ensemble, Fit, InputError, Zone

_COARSE = "Until every cell is mapped, each block of cells shows the one that most runs reach."


def _coarse_sheet(product: MapProduct, data: xr.Dataset, ensemble: Ensemble) -> Sheet:
    """That of an overview, which is a draft however many its events."""
    events = data.attrs.get("events", len(ensemble))
    draft = data.assign_attrs(draft=1, events=events, limits=f"{_COARSE} {data.attrs['limits']}")
    sheet = product.sheet(draft, ensemble)
    return replace(sheet, frames=[replace(each, coarse=True) for each in sheet.frames])


class MapView(View):
    """One plain sentence, the site, the maps, their legend, and the caveat that matters most."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._canvas = Canvas(workspace, store)
        self._site = SiteLine(workspace, store)
        kinds = SiteCharts, PlacesTable, ZonesTable, RiskFigures, IndexCharts, HindcastFigures
        self._asides = [kind(workspace, store) for kind in kinds]
        self._sentence = stock.text()
        self._caveats = stock.text(styles={"flex": "1 1 400px"})
        self._aside = boxes.column("aside")
        self._made: tuple[Asked, Sheet] | None = None
        self._overviewed: tuple[Asked, Bounds] | None = None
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
        charted = getattr(settings.model, "has_site_charts", False)
        stock.display_tick(self._show_charts, settings.charts, visible=charted)

    def _asked(self, settings: Settings) -> tuple[Asked, Pending | None]:
        """And the progress of the methods that are still being fitted. It waits for the first."""
        product = settings.checked_options()
        scenario = settings.checked_scenario(settings.needs(self.ensemble))
        if not product.methods:
            raise InputError("Tick a method to see its map.")
        require = partial(self.workspace.require_fit, asker=self.store)
        ready, pending = each_ready(product.methods, require)
        if pending and product.methods[0] not in ready:
            raise pending
        whole = scenario.completed(self.ensemble)
        changes: dict[str, Any] = {"methods": tuple(ready)}
        if product.yearly:
            changes["evacuate"] = self.workspace.chosen(settings).evacuated
        return Asked(product.model_copy(update=changes), whole), pending

    def _overview(self, asked: Asked, settings: Settings, fit: Fit) -> Fit | None:
        """On a large grid, what the screen shows comes first: drafted, and then with all events."""
        if not self.workspace.is_large or asked.product.name in STUDIES:
            return None
        bounds = self._canvas.bounds(settings)
        if not fit.drafting and self._overviewed == (asked, bounds):
            return None
        coarse = self.workspace.overview(asked.product.methods, bounds)
        return replace(coarse, compute=fit.compute, drafting=fit.drafting, hurried=fit.hurried)

    def _computed(self, asked: Asked, settings: Settings, fit: Fit) -> tuple[Asked, Sheet]:
        made = self._made
        if made and made[0] == asked and not made[1].draft:
            return made
        overview = self._overview(asked, settings, fit)
        data = asked.product.compute((overview or fit).for_pictures(), asked.scenario)
        if overview:
            sheet = _coarse_sheet(asked.product, data, overview.ensemble)
            self._overviewed = None if fit.drafting else (asked, self._canvas.bounds(settings))
        else:
            sheet = asked.product.sheet(data, self.ensemble)
        self._made = made = replace(asked, data=data), sheet
        return made

    def _maps(self, sheet: Sheet, settings: Settings, resting: bool) -> Update:
        credit = self.workspace.scenery(settings).credit
        return (
            self._canvas.make(sheet, settings, resting, headed=len(sheet.frames) > 1)
            + setting(self._sentence, object=markup.tag("h2", sheet.sentence))
            + setting(self._caveats, object=markup.caveats(sheet.caption, credit))
            + Update([partial(self._arrange, self._shown(settings))])
        )

    def _shown(self, settings: Settings) -> list[Aside]:
        return [aside for aside in self._asides if aside.is_shown(settings)]

    def _arrange(self, shown: list[Aside]) -> None:
        """An aside joins the page when it is first shown, so that the page opens sooner."""
        present = [a.column for a in self._asides if a in shown or a.column in self._aside.objects]
        classes = ["aside", "wide"] if any(aside.is_wide for aside in shown) else ["aside"]
        stock.assign(self._aside, objects=present, visible=bool(shown), css_classes=classes)
        for aside in self._asides:
            stock.assign(aside.column, visible=aside in shown)

    def _answer(self, asked: Asked, sheet: Sheet, chosen: Chosen, fit: Fit, ready: bool) -> Update:
        site = chosen.site
        charted = asked.product.has_site_charts
        if isinstance(site, Zone) and charted:
            return self._site.make(sheet, chosen, *chance_in(site, asked, fit))
        if site and not isinstance(site, Zone) and ready and charted and len(sheet.frames) == 1:
            chance, bounds = chance_at(site, asked, fit)
            return self._site.make(sheet, chosen, chance if sheet.central.coarse else "", bounds)
        return self._site.make(sheet, chosen)

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        asked, pending = self._asked(settings)
        asked, sheet = self._computed(asked, settings, fit)
        chosen = self.workspace.chosen(settings)
        update = self._maps(sheet, settings, resting)
        # Beside a map that has all its events, every figure is final.
        fit = replace(fit, drafting=fit.drafting and sheet.draft)
        ready = not (update.more or fit.drafting)
        update += self._answer(asked, sheet, chosen, fit, ready)
        for aside in self._shown(settings):
            update += aside.update(asked, chosen, fit, ready)
        return update + Update(problem=pending, draft=sheet.draft)

    def blank(self, settings: Settings) -> Update:
        sheet = Sheet.blank(self.ensemble, self._canvas.count, "No map for these settings yet")
        update = self._maps(sheet, settings, resting=True)
        update += self._site.make(sheet, self.workspace.chosen(settings))
        return sum((aside.blank() for aside in self._asides), update)

    def _file(self, suffix: str, of: ProductOf, settings: Settings) -> File:
        asked, pending = self._asked(settings)
        if pending:
            raise pending
        product = of(asked.product, self.workspace.chosen(settings))
        scenery = self.workspace.scenery(settings)
        result = Result.of(product, fit_for(suffix, self.workspace.fit), asked.scenario, scenery)
        name = f"ghaut-{product.name}.{suffix}"
        return File(name, result.render(suffix), result.font_advice(suffix))

    def _zones_file(self, settings: Settings) -> File:
        if not (zones := self.workspace.chosen(settings).zones):
            raise InputError("There are no zones to save.")
        return File("zones.geojson", zones_file(zones, self.ensemble.grid))

    def files(self, downloads: Downloads) -> list[Any]:
        def buttons(files: dict[str, tuple[str, ProductOf]]) -> list[Any]:
            return [
                downloads.button(label, partial(self._file, *how)) for label, how in files.items()
            ]

        settings = self.store.settings
        formats = formats_for(settings.model).items()
        maps = {label: (suffix, lambda mapped, _: mapped) for suffix, label in formats}
        own = buttons(maps)
        if settings.view == ZONES:
            own.append(downloads.button("The zones’ shapes (GeoJSON)", self._zones_file))
        for aside in self._shown(settings.model_copy(update={"charts": True})):
            own.append(group := stock.stack(*buttons(aside.files())))
            self.store.follow(partial(_show_with, aside, group), "charts")
        if issubclass(settings.model, MapProduct) and not settings.model.is_categorical:
            own += report_controls(self.workspace, downloads)
        return own


def _show_with(aside: Aside, buttons: Any, settings: Settings) -> None:
    buttons.visible = aside.is_shown(settings)
