"""The mildest flow that brings the hazard to a site."""

import numpy as np
import xarray as xr

from dashboard.layers.chart import Chart, dots, lines, shape
from dashboard.layers.planes import axis_of, position
from dashboard.layers.scales import YELLOW_RED
from dashboard.products.base import SiteProduct
from dashboard.products.options import ChartInputs
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.hazard.causes import chosen_inputs

_MISSED = "#b4bac0"


def _mildest(data: xr.Dataset, up: Input, across: Input | None) -> tuple[Array, Array]:
    """Positions across, and up for each chance. They break where there is no such flow."""
    values = data[up.column].to_numpy()
    y = position(up, np.where(np.isfinite(values), values, np.nan))
    if across is None:
        return np.array([0.0, 1.0]), np.column_stack([y, y])
    x = position(across, data[across.column].to_numpy())
    # A design's arc may have a gap, which the line must not bridge.
    gaps = np.flatnonzero(np.diff(x) > 2 * np.median(np.diff(x))) + 1
    return np.insert(x, gaps, np.nan), np.insert(y, gaps, np.nan, axis=1)


class Threshold(SiteProduct):
    """One input's mildest value that does it, along another input, over the site's own runs."""

    name = "threshold"
    title = "Threshold"

    by: ChartInputs = ()

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.threshold_volume(fit, scenario, self.site, methods[0], inputs=self.by)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        inputs = chosen_inputs(ensemble, self.by)
        quantity = ensemble.quantity
        up = inputs[0]
        across = inputs[1] if len(inputs) > 1 else None
        output = data[f"run_{quantity.name}"].to_numpy()
        worse = quantity.is_worse(output, data.attrs["h_crit"])
        missed = np.isfinite(output) & ~worse
        run_x = position(across, data[f"run_{(across or up).column}"].to_numpy())
        run_y = position(up, data[f"run_{up.column}"].to_numpy())
        x, (possible, likely) = _mildest(data, up, across)
        layers = [
            dots(run_x[missed], run_y[missed], _MISSED, "Speck"),
            dots(run_x[worse], run_y[worse], YELLOW_RED[4]),
            lines([shape(x, likely)]),
            lines([shape(x, possible)], "Dashed"),
        ]
        return Chart(
            f"{data.attrs['extreme']} {up.label} that does it",
            self.chart_note(data, "Solid 50%, dashed 5%; red runs did."),
            (axis_of(across), axis_of(up)),
            layers,
        )
