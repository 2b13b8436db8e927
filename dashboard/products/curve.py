"""A site's hazard curve."""

import numpy as np
import xarray as xr

from dashboard.layers.caption import between
from dashboard.layers.chart import (
    Axis,
    Chart,
    bounded_curves,
    bounds_of,
    method_keys,
)
from dashboard.layers.palette import METHOD_COLOURS
from dashboard.products.base import SiteProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, Scenario, hazard


def chances_along(data: xr.Dataset, along: str, axis: Axis, title: str, note: str) -> Chart:
    """Each method's chance along one coordinate, between its bounds."""
    x = data[along].to_numpy().clip(axis.low / 10)
    methods = data["model"].to_numpy().tolist()
    layers = bounded_curves(
        (x, bounds, METHOD_COLOURS[method])
        for method, bounds in zip(methods, bounds_of(data).swapaxes(0, 1), strict=True)
        if np.isfinite(bounds[0]).all()
    )
    return Chart(
        title,
        SiteProduct.chart_note(data, note),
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
        quantity = ensemble.quantity
        low, high = ensemble.usual_range
        axis = Axis.of_decades(quantity.heading, low if quantity.less_is_worse else low / 10, high)
        title = f"Chance of {quantity.worse_than('this')}, {data.attrs['period']}"
        return chances_along(data, quantity.name, axis, title, f"Shaded: {between(data.attrs)}.")
