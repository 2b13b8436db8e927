"""The map of the depth, or other quantity, that is passed with a given chance."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import xarray as xr

from dashboard.layers.caption import period_of
from dashboard.products.base import Offered
from dashboard.products.classed import ClassedProduct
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


class Height(ClassedProduct):
    """How deep could it get?"""

    name = "height"
    group = "Where"
    offered: ClassVar[Offered] = {"probability": ("Chance", (0.1, 0.01, 0.001), both_ways)}

    probability: Annotated[Number, _CHANCE] = 0.01

    @classmethod
    def tab(cls, ensemble: Ensemble) -> str:
        return capitalised(ensemble.quantity.noun)

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=False)

    @classmethod
    def usual_breaks(cls, ensemble: Ensemble) -> tuple[float, ...]:
        return tuple(float(f"{times * ensemble.usual_threshold:.3g}") for times in (0.1, 1, 5))

    @classmethod
    def unit_of_breaks(cls, ensemble: Ensemble) -> str:
        return ensemble.quantity.unit

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.height(fit, scenario, methods[0], self.probability)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        quantity = ensemble.quantity
        return (
            f"The {quantity.noun} that is {'beaten' if quantity.less_is_worse else 'exceeded'} "
            f"with a chance of {both_ways(self.probability)}, {period_of(data.attrs)}"
        )
