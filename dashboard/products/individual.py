"""The map of individual risk."""

from dataclasses import replace

import xarray as xr

from dashboard.layers.frame import Frame
from dashboard.products.at_risk import RiskProduct
from dashboard.products.classed import ClassedProduct
from emulation import Ensemble, Fit, Scenario, risk
from emulation.risk.loss import BANDS


class Individual(ClassedProduct, RiskProduct):
    """How likely is someone who lives here to be lost, in a year?"""

    name = "risk"
    group = "Where"
    title = "Risk"

    @classmethod
    def usual_breaks(cls, ensemble: Ensemble) -> tuple[float, ...]:
        return BANDS.breaks

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return risk.individual(fit, scenario, methods[0], self.loss_curve, self.evacuate)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        harm = "a flow" if self.vulnerability else data.attrs["hazard"]
        return f"The yearly chance that someone who is always there is lost to {harm}"

    def frames(self, data: xr.Dataset, ensemble: Ensemble) -> list[Frame]:
        now, *after = super().frames(data, ensemble)
        return [now, *(replace(frame, emptied=self.evacuate) for frame in after)]
