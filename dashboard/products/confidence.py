"""The hazard map between its bounds."""

import xarray as xr

from dashboard.layers.caption import period_of
from dashboard.products.base import MapProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, Scenario, hazard


class Confidence(MapProduct):
    """How sure is the map?"""

    name = "confidence"
    group = "How sure"
    title = "Confidence"
    has_site_charts = True

    shape_range: Shapes = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.confidence(fit, scenario, methods[0], self.shape_range)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return (
            f"How low or high the chance of {data.attrs['hazard']} could be, "
            f"{period_of(data.attrs)}, given {data.attrs['bounds']}"
        )
