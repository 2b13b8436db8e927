"""How much of a zone one flow covers."""

import numpy as np
import xarray as xr

from dashboard.layers.chart import (
    Axis,
    Chart,
    bounded_curves,
    bounds_of,
    dots,
)
from dashboard.layers.palette import METHOD_COLOURS
from dashboard.products.base import SiteProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, InputError, Scenario, Zone, hazard
from emulation.ensemble.geometry import Place
from emulation.words import percent

_SHARES = {0: "any", 0.25: "25%", 0.5: "50%", 0.75: "75%", 1: "all"}


class Reach(SiteProduct):
    """How likely is one flow to cover a quarter of it, or all?"""

    name = "reach"
    title = "Reach"

    shape_range: Shapes = None

    @classmethod
    def applies(cls, site: Place | Zone | None, scenario: Scenario) -> bool:
        return isinstance(site, Zone)

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if not isinstance(self.site, Zone):
            raise InputError(f"{self.site.name} is a place. Only a zone has a share to be reached.")
        return hazard.reach(fit, scenario, self.site, methods[0], self.shape_range)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        known = data.dropna("share")
        colour = METHOD_COLOURS[data.attrs["method"]]
        x = known["share"].to_numpy()
        bounds = bounds_of(known)
        layers = [*bounded_curves([(x, bounds, colour)]), dots(x, bounds[0], colour)]
        beyond = np.setdiff1d(data["share"], x)
        note = f"No run covered {percent(beyond[0])} of it." if len(beyond) else "By one flow."
        axes = (
            Axis(f"Share of its {data.attrs['measure']}", -0.03, 1.03, _SHARES),
            Axis.of_chances(),
        )
        title = f"Chance that so much is covered, {data.attrs['period']}"
        return Chart(title, self.chart_note(data, note), axes, layers)
