"""The views with a site beside their maps: Hazard and Compare."""

from dataclasses import replace
from typing import Any

import panel as pn
import xarray as xr

from dashboard.jobs import Pending
from dashboard.state import Settings
from dashboard.views.base import METHOD_NAMES, Update
from dashboard.views.maps import MapView
from dashboard.views.site_panel import SitePanel
from dashboard.widgets import Checks, Choice
from emulation import Fit


class SiteView(MapView):
    """The site's charts wait for the sliders to rest, so that they do not slow a drag."""

    site: SitePanel
    _shown: Settings | None = None  # Those of the final map on the page.
    _whole = False

    def make(self, settings: Settings, fit: Fit) -> Update:
        shown = self._shown
        only_site = {"site": settings.site, "charted": settings.charted}
        resting = shown is not None and shown.model_copy(update=only_site) == settings
        if resting and self._whole:
            update = Update(lambda: self.canvas.mark(settings))
        else:
            update = super().make(settings, fit)
        site = self.site.make(settings, fit, with_charts=resting and not update.draft)
        draft = update.draft or site.draft

        def remember() -> None:
            self._shown = None if draft else settings
            self._whole = update.problem is None

        return replace(update.then(site.show).then(remember), more=not resting, draft=draft)


class HazardView(SiteView):
    def body(self, maps: pn.Column, caption: Any) -> list[Any]:
        styles = {"min-width": "0", "flex": "1.15 1 0"}
        self.site = SitePanel(self, 2, sizing_mode="stretch_both", styles=styles)
        row = pn.Row(maps, self.site.panel, sizing_mode="stretch_both", styles={"gap": "18px"})
        return [row, caption]


class ComparisonView(SiteView):
    heading_height = 70

    def controls(self) -> list[Any]:
        kinds = {"ratio": "Ratio", "difference": "Difference"}
        contrast = self.bound(Choice, "contrast", "Last map", kinds, width=165)
        contrasted = self.method_chooser("contrasted", "of")
        reference = self.method_chooser("reference", "against")

        def offer(settings: Settings) -> None:
            others = settings.compared_methods[1:]
            contrasted.options = [(name, name) for name in others]
            last = others[-1] if others else ""
            contrasted.display(settings.contrasted if settings.contrasted in others else last)

        self.state.follow(offer)
        return [
            self.bound(Checks, "compared", "", METHOD_NAMES, width=560),
            pn.Row(contrast, contrasted, reference, styles={"gap": "8px"}),
        ]

    def body(self, maps: pn.Column, caption: Any) -> list[Any]:
        styles = {"height": "max(420px, 100vh - 240px)", "flex": "none"}
        maps.param.update(sizing_mode="stretch_width", styles=styles)
        self.site = SitePanel(self, 4, sizing_mode="stretch_width", height=340, margin=(12, 0))
        return [maps, caption, self.site.panel]

    def product(self, settings: Settings, fit: Fit) -> tuple[xr.Dataset, Pending | None]:
        scenario, request = self.scenario(settings), settings.request()
        ready, pending = self.ready_methods(request.methods)
        return request.model_copy(update={"methods": ready}).compute(fit, scenario), pending
