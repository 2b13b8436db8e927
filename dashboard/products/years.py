"""A site's chance over time."""

import xarray as xr

from dashboard.layers.caption import between
from dashboard.layers.chart import Axis, Chart
from dashboard.products.base import SiteProduct
from dashboard.products.curve import chances_along
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, Scenario, hazard


class Years(SiteProduct):
    """How does the chance here grow with the years?"""

    name = "years"
    title = "Years"
    takes_several_methods = True

    shape_range: Shapes = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.over_time(fit, scenario, self.site, methods, shape_range=self.shape_range)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        remark = f" ({data.attrs['rate_note']})" if data.attrs["rate_note"] else ""
        rate = data.attrs["flows_per_year"]
        note = f"At {rate:.3g} flows a year{remark}. Shaded: {between(data.attrs)}."
        axis = Axis.of_decades("Years", 0.01, 1000)
        return chances_along(data, "years", axis, "Chance over time", note)
