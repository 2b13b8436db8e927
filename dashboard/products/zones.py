"""The hazard in every zone."""

from dataclasses import replace

import xarray as xr

from dashboard.layers import tables
from dashboard.layers.chart import Chart
from dashboard.products.base import ChartProduct
from dashboard.products.options import Shapes
from dashboard.products.places import likeliest
from emulation import Ensemble, Fit, Scenario, Zone, hazard


class Zones(ChartProduct):
    """Those that are given, or else the ensemble's own."""

    name = "zones"
    title = "Zones"

    zones: tuple[Zone, ...] = ()
    shape_range: Shapes = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.zones(fit, scenario, methods[0], self.zones, self.shape_range)

    def footnotes(self, data: xr.Dataset) -> list[str]:
        return tables.footnotes(data)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        rows = tables.likeliest_first(data)
        chart = likeliest(data, "zone")
        return replace(chart, table=tables.of_zones(rows), footnotes=self.footnotes(rows))
