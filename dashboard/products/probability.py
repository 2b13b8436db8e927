"""The hazard map."""

import xarray as xr

from dashboard.layers.caption import period_of
from dashboard.products.classed import ClassedProduct
from emulation import Ensemble, Fit, Scenario, hazard


class Probability(ClassedProduct):
    """How likely is a flow worse than the threshold?"""

    name = "probability"
    group = "Where"
    title = "Hazard"
    has_site_charts = True

    @classmethod
    def usual_breaks(cls, ensemble: Ensemble) -> tuple[float, ...]:
        return 0.001, 0.01, 0.1

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.probability(fit, scenario, methods[0])

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return f"The chance of {data.attrs['hazard']}, {period_of(data.attrs)}"
