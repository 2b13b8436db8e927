"""The map of the depth, or other quantity, that is passed with a given chance."""

from typing import Annotated, ClassVar

import xarray as xr

from dashboard.layers.caption import period_of
from dashboard.products.base import MapProduct, Offered
from dashboard.products.options import Amount, Needs
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.scenario.section import Number
from emulation.words import both_ways, capitalised

_CHANCE = Amount(
    "Chance of worse (%)",
    "the chance that it is exceeded. Default: 0.01.",
    low=0.01,
    high=90,
    log=True,
    percent=True,
)


class Height(MapProduct):
    """How deep could it get?"""

    name = "height"
    group = "Where"
    offered: ClassVar[Offered] = {"probability": ("Chance", (0.1, 0.01, 0.001), both_ways)}

    probability: Annotated[Number, _CHANCE] = 0.01

    @classmethod
    def tab(cls, ensemble: Ensemble) -> str:
        return capitalised(ensemble.quantity.noun)

    @classmethod
    def needs(cls, ensemble: Ensemble) -> Needs:
        return Needs(h_crit=False)

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.height(fit, scenario, methods[0], self.probability)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        quantity = ensemble.quantity
        return (
            f"The {quantity.noun} that is {'beaten' if quantity.less_is_worse else 'exceeded'} "
            f"with a chance of {both_ways(self.probability)}, {period_of(data.attrs)}"
        )
