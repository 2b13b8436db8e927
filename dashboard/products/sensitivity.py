"""Sobol indices: as bars, and as a map of the leading input."""

from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
import xarray as xr

from dashboard.layers import tables
from dashboard.layers.chart import Axis, Chart, bars
from dashboard.products.base import ChartProduct, MapProduct, Product
from dashboard.products.options import Needs, OneOf
from emulation import Ensemble, Fit, Scenario, Zone, hazard
from emulation.ensemble.geometry import Place
from emulation.grid.status import Status
from emulation.hazard.indices import MATTERS, Of

_MAIN = "#2b6f8e"
_TOTAL = "#a9cbe0"
_OF = OneOf(
    "What decides",
    choices=lambda _: {"value": "The flow’s own value", "hazard": "Whether it is hazardous"},
)


def index_chart(data: xr.Dataset, title: str) -> Chart:
    """Each input's main index, within its total."""
    rows = tables.of_indices(data)
    names = [
        f"{name}: {main}, {total}" if verdict == MATTERS else f"{name}: {verdict}"
        for name, (main, total, verdict) in rows.iterrows()
    ]
    status = data.attrs.get("status", Status.FITTED.label)
    return Chart(
        title,
        "" if status == Status.FITTED.label else f"Unknown: {status}.",
        (Axis.of_shares("Share of the variance"), Axis.of_rows(len(rows))),
        bars(names, (data["total"], [_TOTAL] * len(rows)), (data["main"], [_MAIN] * len(rows))),
        {"Main index: alone": _MAIN, "Total index: with the others too": _TOTAL},
    )


class _Indices(Product):
    of: Annotated[Of, _OF] = "value"

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=values.get("of") == "hazard", period=False)

    def table(self, data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame:
        return tables.of_indices(data).rename_axis(columns=data.attrs.get("site", "Over the map"))


class Sensitivity(_Indices, ChartProduct):
    """Which inputs matter: at a site, or else over the whole map?"""

    name = "sensitivity"
    title = "Sobol indices"

    site: Place | Zone | None = None

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.sensitivity(fit, scenario, methods[0], self.site, self.of)

    def rows(self, data: xr.Dataset) -> xr.Dataset:
        return data[["main", "total", "verdict"]].reset_coords(drop=True)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        return index_chart(data, f"At {self.site.name}" if self.site else "Over the whole map")


class Leading(_Indices, MapProduct):
    """Which input matters most, cell by cell?"""

    name = "leading"
    group = "How sure"
    title = "Inputs"
    is_categorical = stands_alone = True

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.sensitivity(fit, scenario, methods[0], of=self.of)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return data.attrs["title"].replace("Which inputs decide", "The input that most decides")
