"""Risk and expected loss, by zone."""

import numpy as np
import xarray as xr

from dashboard.layers import tables
from dashboard.layers.caption import between
from dashboard.layers.chart import Axis, Chart, intervals
from dashboard.layers.palette import NOW_COLOUR
from dashboard.products.at_risk import ExposedProduct
from dashboard.products.places import MOST_CHARTED
from emulation import Ensemble, Fit, Scenario


class Losses(ExposedProduct):
    """Who is at most risk, and where would most be lost?"""

    name = "losses"
    title = "Risk by zone"

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return self.by_zone(fit, scenario, methods[0])

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        every = data.to_dataframe().query("exposed > 0")
        rows = every.sort_values("expected_loss", ascending=False)[:MOST_CHARTED]
        bounds = rows[["expected_loss", "expected_loss_low", "expected_loss_high"]].to_numpy().T
        most = 10.0 ** np.ceil(np.log10(np.nanmax(bounds, initial=1e-3)))
        axis = Axis.of_decades(f"Expected loss ({data.attrs['counted']} a year)", most / 1e5, most)
        return Chart(
            "Expected loss per year",
            f"As now. Lines: {between(data.attrs)}.",
            (axis, Axis.of_rows(len(rows))),
            intervals(list(rows.index), bounds, NOW_COLOUR, axis),
            table=tables.of_losses(data, bool(self.names)),
            footnotes=self.footnotes(data),
        )
