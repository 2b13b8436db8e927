"""What the products of risk share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import xarray as xr
from pydantic import InstanceOf

from dashboard.layers import tables
from dashboard.products.base import ChartProduct, Product
from dashboard.products.classed import classes_of
from dashboard.products.options import BreakList, LossRows, NameList, Needs
from emulation import Ensemble, Fit, InputError, Scenario, Zone, risk
from emulation.risk import Exposure, Vulnerability


class RiskProduct(Product):
    """Per year, with loss by a step or a table; and the same with some zones evacuated."""

    yearly = True

    vulnerability: LossRows = None
    evacuate: tuple[Zone, ...] = ()

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=not values.get("vulnerability"), period=False)

    @property
    def loss_curve(self) -> Vulnerability | None:
        """None for the step at h_crit."""
        return Vulnerability(self.vulnerability) if self.vulnerability else None


class ExposedProduct(RiskProduct, ChartProduct):
    """Of an `exposure`, by `zones`; or else by its own named parts, or the ensemble's zones."""

    exposure: InstanceOf[Exposure] | None = None
    zones: tuple[Zone, ...] = ()
    classes: BreakList = ()
    names: NameList = ()

    def exposed(self) -> Exposure:
        """Its exposure, which it cannot do without."""
        if self.exposure is None:
            raise InputError("Risk needs an exposure: the people or buildings that are at risk.")
        return self.exposure

    def table(self, data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame:
        return tables.of_losses(data, named=True)

    def footnotes(self, data: xr.Dataset) -> list[str]:
        return tables.footnotes(data)

    def by_zone(self, fit: Fit, scenario: Scenario, method: str) -> xr.Dataset:
        """The numbers of the table by zone."""
        bands = classes_of(self.classes, self.names)
        exposure = self.exposed()
        return risk.losses(
            fit, scenario, exposure, method, self.loss_curve, self.zones, self.evacuate, bands
        )
