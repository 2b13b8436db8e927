"""The hazard at every place."""

import xarray as xr

from dashboard.layers import tables
from dashboard.layers.caption import between, verdict
from dashboard.layers.chart import Axis, Chart, intervals
from dashboard.layers.palette import METHOD_COLOURS
from dashboard.products.base import ChartProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place

MOST_CHARTED = 15


def likeliest(data: xr.Dataset, noun: str) -> Chart:
    """The chance at each of the likeliest places, or zones, between its bounds."""
    every = tables.likeliest_first(data).to_dataframe()
    rows = every[:MOST_CHARTED]
    names = [f"{name}: {verdict(row)[0]}" for name, row in rows.iterrows()]
    axes = Axis.of_chances("Chance"), Axis.of_rows(len(rows))
    bounds = rows[["probability", "low", "high"]].to_numpy().T
    layers = intervals(names, bounds, METHOD_COLOURS[data.attrs["method"]], axes[0])
    note = f"Lines: {between(data.attrs)}. A {noun} that no run reached is unknown, not safe."
    if len(every) > len(rows):
        note += f" These are the {len(rows)} likeliest of {len(every)}."
    return Chart(data.attrs["title"], note, axes, layers)


class Places(ChartProduct):
    """The ensemble's own, and any `extra` ones."""

    name = "places"
    title = "Places"

    extra: tuple[Place, ...] = ()
    shape_range: Shapes = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if not (self.extra or fit.ensemble.landmarks.places):
            raise InputError("This ensemble has no places. Add some, or choose a site.")
        return hazard.places(fit, scenario, methods[0], self.extra, self.shape_range)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        return likeliest(data, "place")
