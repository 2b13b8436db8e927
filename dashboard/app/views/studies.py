"""Beside the map: a hindcast's inputs, and the Sobol indices."""

from functools import partial

from dashboard.app.controls import stock
from dashboard.app.settings import Settings, tables_of
from dashboard.app.store import Store
from dashboard.app.subjects import Chosen
from dashboard.app.views.aside import Aside, Asked, ProductOf
from dashboard.app.views.base import Update, setting
from dashboard.app.views.chart_pane import ChartPane
from dashboard.app.workspace import Workspace
from dashboard.plots import markup
from dashboard.products import Hindcast, Leading, MapProduct, Probability, Sensitivity
from dashboard.products.options import Needs
from dashboard.products.sensitivity import index_chart
from emulation import Fit, InputError, hazard
from emulation.hazard.deposits import POOR

_JACCARD = (
    "The Jaccard index is the area that is hit, over all that is hit, missed or over-predicted. "
    "The runs are the real ones most like the deposit."
)


class HindcastFigures(Aside):
    """With the button that makes the flows that fit the scenario."""

    is_wide = True

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        self._words = stock.text()
        self._send = stock.button("Send these ranges to the sidebar", self._use, store)
        self._asked: Asked | None = None
        self.column = self.figures = stock.stack(self._words, self._send)

    def _use(self) -> None:
        assert self._asked
        scenario = self.store.settings.checked_scenario(Needs(flows=False))
        fitting = hazard.fitting_flows(self.ensemble, self._asked.data, scenario)
        self.store.change(scenario=tables_of(fitting), editing=(), view=Probability.name)

    def is_shown(self, settings: Settings) -> bool:
        return settings.view == Hindcast.name

    def is_quick(self, chosen: Chosen) -> bool:
        return True

    def about(self, chosen: Chosen) -> object:
        return None

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {}

    def clear(self) -> Update:
        return setting(self._words, object="") + setting(self._send, visible=False)

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        attrs = asked.data.attrs
        words = (
            markup.tag("p", attrs["finding"], "notice" if attrs["jaccard"] < POOR else "answer")
            + markup.tag("p", attrs["note"])
            + markup.table("", asked.product.table(asked.data, self.ensemble), "text")
            + markup.small_print([_JACCARD, attrs["limits"]])
        )
        remember = Update([partial(setattr, self, "_asked", asked)])
        return setting(self._words, object=words) + setting(self._send, visible=True) + remember


def _indices(at_site: bool, mapped: MapProduct, chosen: Chosen) -> Sensitivity:
    if at_site and chosen.site is None:
        raise InputError("Choose a site first.")
    return Sensitivity(**Sensitivity.own(dict(mapped)), site=chosen.site if at_site else None)


class IndexCharts(Aside):
    """Over the whole map, and at the site."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__(workspace, store)
        height = 50 + 36 * len(self.ensemble.design.inputs)
        self._overall = ChartPane(height)
        self._site = ChartPane(height)
        self._keys = stock.text()
        self._note = stock.text()
        self.column = self.figures = stock.stack(self._keys, self._overall, self._site, self._note)

    def is_shown(self, settings: Settings) -> bool:
        return settings.view == Leading.name

    def about(self, chosen: Chosen) -> object:
        return chosen.site

    def files(self) -> dict[str, tuple[str, ProductOf]]:
        return {
            "Indices (CSV)": ("csv", partial(_indices, False)),
            "The site’s indices (CSV)": ("csv", partial(_indices, True)),
        }

    def clear(self) -> Update:
        words = setting(self._keys, object="") + setting(self._note, object="")
        return words + self._overall.blank() + self._site.blank()

    def make(self, asked: Asked, chosen: Chosen, fit: Fit) -> Update:
        chart = index_chart(asked.data, "Over the whole map")
        update = self._overall.make(chart) + setting(self._keys, object=markup.keys(chart.keys))
        update += setting(self._note, object=markup.small_print([asked.data.attrs["note"]]))
        if chosen.site is None:
            return update + self._site.blank()
        product = _indices(True, asked.product, chosen)
        at_site = product.chart(product.compute(fit, asked.scenario), self.ensemble)
        return update + self._site.make(at_site)
