"""A site's charts, beside the map: one for each site product."""

from dataclasses import replace
from functools import partial

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.plots import markup
from dashboard.products import CHARTS, MapProduct
from dashboard.products.base import SiteProduct
from emulation import Ensemble, Fit, InputError, Scenario
from emulation.scenario.section import validated

SITE_PRODUCTS = [product for product in CHARTS.values() if issubclass(product, SiteProduct)]


def site_product(kind: type[SiteProduct], mapped: MapProduct, settings: Settings) -> SiteProduct:
    """With the options that it shares with the map."""
    if settings.site is None:
        raise InputError("Choose a site first.")
    methods = mapped.methods if kind.takes_several_methods else mapped.methods[:1]
    own = {"site": settings.site, "by": settings.charted, "methods": methods}
    return validated(kind, kind.own(dict(mapped) | own))


class SiteCharts(pn.viewable.Viewer):
    """They wait for the sliders to rest, and are dimmed until then."""

    def __init__(self, ensemble: Ensemble, store: Store):
        super().__init__()
        self._ensemble = ensemble
        self._store = store
        self._panes = {kind: ChartPane() for kind in SITE_PRODUCTS}
        self._keys = stock.text()
        names = {name: over.label for name, over in ensemble.design.inputs.items()}
        self._axes = [
            stock.select(label, names, partial(self._chart_by, axis))
            for axis, label in enumerate(("Chart by", "and by") if len(names) > 1 else ())
        ]
        self._charts = boxes.column("charts", *self._panes.values())
        axes = pn.Row(*self._axes, sizing_mode="stretch_width", styles={"gap": "10px"})
        self.column = stock.stack(self._keys, self._charts, axes)
        store.follow(self._display, "charted")

    def __panel__(self) -> pn.Column:
        return self.column

    def _chart_by(self, axis: int, name: str) -> None:
        """Choosing the other axis's input swaps the two."""
        old = self._store.settings.charted
        other = old[axis] if name == old[1 - axis] else old[1 - axis]
        self._store.change(charted=(other, name) if axis else (name, other))

    def _display(self, settings: Settings) -> None:
        for select, name in zip(self._axes, settings.charted, strict=False):
            stock.display(select, name)

    def waiting(self) -> Update:
        """While the sliders move."""
        return replace(setting(self._charts, styles={"opacity": "0.3"}), more=True)

    def blank(self) -> Update:
        """With no chart."""
        return sum((pane.blank() for pane in self._panes.values()), setting(self._keys, object=""))

    def make(self, mapped: MapProduct, settings: Settings, fit: Fit, scenario: Scenario) -> Update:
        """Each chart, or why there is none."""
        update = setting(self._charts, styles={"opacity": "1"})
        keys: dict[str, str] = {}
        for kind, pane in self._panes.items():
            try:
                product = site_product(kind, mapped, settings)
                data = product.compute(fit, scenario)
            except InputError as error:
                update += pane.blank(kind.title, self._store.explain(error))
                continue
            if data.attrs.get("draft"):
                return replace(self.waiting(), draft=True)
            chart = product.chart(data, self._ensemble)
            update += pane.make(chart)
            keys |= chart.keys
        return update + setting(self._keys, object=markup.keys(keys))
