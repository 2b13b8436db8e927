"""A site's charts, beside the map: one for each site product."""

from dataclasses import replace
from functools import partial

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.views import boxes
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.plots import markup
from dashboard.products import CHARTS, MapProduct
from dashboard.products.base import SiteProduct
from emulation import Fit, InputError
from emulation.scenario.section import validated

SITE_PRODUCTS = [product for product in CHARTS.values() if issubclass(product, SiteProduct)]


def _product(kind: type[SiteProduct], mapped: MapProduct, chosen: Chosen) -> SiteProduct:
    """With the options that it shares with the map."""
    if chosen.site is None:
        raise InputError("Choose a site first.")
    methods = mapped.methods if kind.takes_several_methods else mapped.methods[:1]
    own = {"site": chosen.site, "by": chosen.settings.charted, "methods": methods}
    return validated(kind, kind.own(dict(mapped) | own))


class SiteCharts(Aside):
    """Those of a place, or of a zone."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._panes = {kind: ChartPane() for kind in SITE_PRODUCTS}
        self._keys = stock.text()
        names = {name: over.label for name, over in self.ensemble.design.inputs.items()}
        self._axes = [
            stock.select(label, names, partial(self._chart_by, axis))
            for axis, label in enumerate(("Chart by", "and by") if len(names) > 1 else ())
        ]
        self.figures = boxes.column("charts", *self._panes.values())
        axes = pn.Row(*self._axes, sizing_mode="stretch_width", styles={"gap": "10px"})
        self.column = stock.stack(self._keys, self.figures, axes)
        store.follow(self._display, "charted")

    def _chart_by(self, axis: int, name: str) -> None:
        """Choosing the other axis's input swaps the two."""
        old = self.store.settings.charted
        other = old[axis] if name == old[1 - axis] else old[1 - axis]
        self.store.change(charted=(other, name) if axis else (name, other))

    def _display(self, settings: Settings) -> None:
        for select, name in zip(self._axes, settings.charted, strict=False):
            stock.display(select, name)

    def is_shown(self, settings: Settings) -> bool:
        return settings.shows_charts

    def about(self, chosen: Chosen) -> object:
        return chosen.site, chosen.settings.charted

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {f"{kind.title} (CSV)": ("csv", partial(_product, kind)) for kind in SITE_PRODUCTS}

    def clear(self) -> Update:
        return sum((pane.blank() for pane in self._panes.values()), setting(self._keys, object=""))

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        update = Update()
        keys: dict[str, str] = {}
        for kind, pane in self._panes.items():
            applies = kind.applies(chosen.site, asked.scenario)
            update += setting(pane.column, visible=applies)
            if not applies:
                continue
            try:
                product = _product(kind, asked.product, chosen)
                data = product.compute(fit, asked.scenario)
            except InputError as error:
                update += pane.blank(kind.title, self.store.explain(error))
                continue
            if data.attrs.get("draft"):
                return replace(self.waiting(), draft=True)
            chart = product.chart(data, self.ensemble)
            update += pane.make(chart)
            keys |= chart.keys
        return update + setting(self._keys, object=markup.keys(keys))
