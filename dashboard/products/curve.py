"""A site's hazard curve."""

import numpy as np
import xarray as xr

from dashboard.layers.caption import between
from dashboard.layers.chart import Axis, Chart, areas, band, lines, method_keys, shape
from dashboard.layers.palette import METHOD_COLOURS
from dashboard.products.base import SiteProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.words import LEAST_CHANCE


def chances_along(data: xr.Dataset, along: str, axis: Axis, title: str, note: str) -> Chart:
    """Each method's chance along one coordinate, between its bounds."""
    x = data[along].to_numpy().clip(axis.low / 10)
    methods = data["model"].to_numpy().tolist()
    bounds = data[["probability", "low", "high"]].to_dataarray().to_numpy().clip(LEAST_CHANCE / 10)
    curves, bands = [], []
    for method, (central, low, high) in zip(methods, bounds.swapaxes(0, 1), strict=True):
        if np.isfinite(central).all():
            curves.append(shape(x, central, METHOD_COLOURS[method]))
            bands.append(band(x, low, high, METHOD_COLOURS[method]))
    layers = [areas(bands), lines(curves)]
    return Chart(
        title,
        SiteProduct.noted(data, note),
        (axis, Axis.of_chances()),
        layers,
        method_keys(methods),
    )


class Curve(SiteProduct):
    """How likely is each threshold to be passed here?"""

    name = "curve"
    title = "Curve"
    takes_several_methods = True

    shape_range: Shapes = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.hazard_curve(fit, scenario, self.site, methods, shape_range=self.shape_range)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        quantity, (low, high) = ensemble.quantity, ensemble.usual_range
        axis = Axis.of_decades(quantity.heading, low if quantity.less_is_worse else low / 10, high)
        title = f"Chance of {quantity.worse_than('this')}, {data.attrs['period']}"
        return chances_along(data, quantity.name, axis, title, f"Shaded: {between(data.attrs)}.")
