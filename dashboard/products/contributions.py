"""What makes up a site's chance, and the doubt about it."""

import numpy as np
import xarray as xr

from dashboard.layers.caption import verdict
from dashboard.layers.chart import Axis, Chart, bars
from dashboard.layers.palette import EVACUATED_COLOUR, NOW_COLOUR
from dashboard.products.base import SiteProduct
from dashboard.products.options import Shapes
from emulation import Ensemble, Fit, Scenario, Zone, hazard
from emulation.ensemble.geometry import Place
from emulation.scenario.estimates import doubts
from emulation.words import capitalised

_COLOURS = {"source": NOW_COLOUR, "doubt": EVACUATED_COLOUR}


class Contributions(SiteProduct):
    """How much is from each source? And which doubt would it pay most to settle?"""

    name = "contributions"
    title = "Contributions"

    shape_range: Shapes = None

    @classmethod
    def applies(cls, site: Place | Zone | None, scenario: Scenario) -> bool:
        return bool(scenario.sources or scenario.alternatives or doubts(scenario))

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.contributions(fit, scenario, self.site, methods[0], self.shape_range)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        rows = data.to_dataframe()
        chance, bounds = verdict({**rows.iloc[0], "status": data.attrs["status"]})
        is_source = rows["kind"] == "source"
        has_sources = is_source.sum() > 1
        rows = rows if has_sources else rows[~is_source]
        rows = rows.sort_values(["kind", "share"], ascending=False)
        names = [
            f"{capitalised(name)}: {'unknown' if np.isnan(share) else f'{share:.0%}'}"
            for name, share in rows["share"].items()
        ]
        could_be = f", and could be {bounds}" if bounds else ""
        note = f"The chance is {chance}{could_be}."
        label = "Share of the doubt"
        if has_sources:
            label = "Share of the hazard (red), and of the doubt (blue)"
        axes = Axis.of_shares(label), Axis.of_rows(len(rows))
        layers = bars(names, (rows["share"], [_COLOURS[kind] for kind in rows["kind"]]))
        return Chart("What makes it up", self.chart_note(data, note), axes, layers)
