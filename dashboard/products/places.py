"""The hazard at every place."""

import numpy as np
import xarray as xr

from dashboard.layers.caption import verdict
from dashboard.layers.chart import LEAST_CHANCE, Axis, Chart, dots, lines, shape, words
from dashboard.layers.palette import METHOD_COLOURS
from dashboard.products.base import ChartProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place
from emulation.ensemble.readers.places import LABEL_ONLY

_MOST_CHARTED = 15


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
        every = data.to_dataframe()[data["status"].to_numpy() != LABEL_ONLY]
        rows = every.sort_values("probability", ascending=False)[:_MOST_CHARTED]
        colour = METHOD_COLOURS[data.attrs["method"]]
        y = -np.arange(len(rows), dtype=float)
        low, central, high = rows[["low", "probability", "high"]].to_numpy().T.clip(LEAST_CHANCE)
        known = np.flatnonzero(np.isfinite(central))
        names = [f"{name}: {verdict(row)[0]}" for name, row in rows.iterrows()]
        layers = [
            lines(shape([low[i], high[i]], [y[i], y[i]], colour) for i in known),
            dots(central[known], y[known], colour),
            words(np.full(len(y), 1.15 * LEAST_CHANCE), y + 0.12, names, "Name"),
        ]
        note = "Lines run from low to high. A place that no run reached is unknown, not safe."
        if len(every) > len(rows):
            note += f" These are the {len(rows)} likeliest of {len(every)}."
        axes = Axis.of_chances("Chance"), Axis("", 0.5 - max(len(rows), 1), 0.9, {1: ""})
        return Chart(data.attrs["title"], note, axes, layers)
