"""The F–N curve."""

from dataclasses import replace

import numpy as np
import xarray as xr

from dashboard.layers import tables
from dashboard.layers.caption import between, only_in
from dashboard.layers.chart import (
    Axis,
    Chart,
    bounded_curves,
    bounds_of,
    dots,
)
from dashboard.layers.palette import EVACUATED_COLOUR, NOW_COLOUR
from dashboard.products.at_risk import ExposedProduct
from emulation import Ensemble, Fit, Scenario, risk
from emulation.hazard.provenance import noted
from emulation.risk.loss import EVACUATED, NOW
from emulation.risk.society import BOUNDS
from emulation.words import LEAST_CHANCE, capitalised

_CASES = {NOW: ("As now", NOW_COLOUR), EVACUATED: ("Evacuated", EVACUATED_COLOUR)}


def _how_often(frequency: float) -> str:
    if frequency >= 1:
        return "once a year" if frequency == 1 else f"{frequency:,.0f} a year"
    return f"1 in {1 / frequency:,.0f} years"


def _frequencies(data: xr.Dataset) -> Axis:
    """Over whole decades, and at least three."""
    drawn = [name + case for name in BOUNDS for case in _CASES if name + case in data]
    values = data[drawn].to_dataarray().to_numpy().clip(LEAST_CHANCE)
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.ones(1)
    top = np.ceil(np.log10(max(values.max(), 1e3 * LEAST_CHANCE)))
    powers = 10.0 ** np.arange(min(np.floor(np.log10(values.min())), top - 3), top + 1)
    return Axis("", powers[0], 1.3 * powers[-1], {f: _how_often(f) for f in powers.tolist()}, True)


class Societal(ExposedProduct):
    """How often would one flow take so many? The table by zone comes with it."""

    name = "societal"
    title = "F–N curve"

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        table = self.by_zone(fit, scenario, methods[0])
        exposure = self.exposed()
        curve = risk.societal(fit, scenario, exposure, methods[0], self.loss_curve, self.evacuate)
        more = only_in(table.attrs["note"], curve.attrs["note"])
        # Both have shares under the same names. The table's are those of the expected loss.
        table = table.rename(
            {name: f"expected_loss_{name}" for name in table.keys() & curve.keys()}
        )
        return curve.merge(table).assign_attrs(noted(curve.attrs, more))

    def rows(self, data: xr.Dataset) -> xr.Dataset:
        return data.drop_dims("zone")

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        curves = []
        keys = {}
        for case, (words, colour) in _CASES.items():
            if f"frequency{case}" in data:
                names = [name + case for name in BOUNDS]
                known = data.dropna("loss", subset=names)
                losses = known["loss"].to_numpy()
                curves.append((losses, bounds_of(known, names), colour))
                keys[words if len(losses) else f"{words}: no run took so many"] = colour
        ends = [dots(x[-1:], bounds[0, -1:], colour) for x, bounds, colour in curves]
        least, most = data["loss"].to_numpy()[[0, -1]]
        counted = capitalised(data.attrs["counted"])
        across = Axis.of_decades(
            f"{counted} lost to one flow, or more", least, 10.0 ** np.ceil(np.log10(1.01 * most))
        )
        return Chart(
            "Societal risk (F–N curve)",
            f"Shaded: {between(data.attrs)}. Past its dot it is unknown, not zero.",
            (replace(across, low=0.9 * least), _frequencies(data)),
            [*bounded_curves(curves), *ends],
            keys,
            tables.of_losses(data, bool(self.names)),
            self.footnotes(data),
        )
