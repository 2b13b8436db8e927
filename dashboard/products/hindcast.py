"""A real deposit, under the emulated flow that is most like it."""

from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
import xarray as xr
from pydantic import Field

from dashboard.layers import tables
from dashboard.layers.caption import Caption
from dashboard.products.base import MapProduct
from dashboard.products.options import Amount, KnownInputs, Needs, Outline
from emulation import Ensemble, Fit, Scenario, Zone, hazard
from emulation.ensemble.zones import AREA, describe_size
from emulation.errors import Needed
from emulation.hazard.deposits import POOR, usual_edge
from emulation.scenario.section import Number, Weight

_Ends = Annotated[tuple[Number, ...], Field(min_length=1, max_length=2)]
_KNOWN = KnownInputs(
    "What is known of the event", "A value, or a range such as 5 to 8; or nothing."
)
_EDGE = Amount("The flow’s value at the deposit’s edge", low=0.001, high=1000, log=True)


def _areas_in_words(data: xr.Dataset) -> str:
    hit, missed, over = (
        describe_size(data.attrs[f"area_{name}"], AREA)
        for name in ("hit", "missed", "over_predicted")
    )
    return f"Hit: {hit}. Missed: {missed}. Over-predicted: {over}."


class Hindcast(MapProduct):
    """Can the simulator make this deposit, and with which inputs? It ends at a value of `edge`."""

    name = "hindcast"
    group = "Evidence"
    title = "Hindcast"
    is_categorical = stands_alone = True

    deposit: Annotated[Zone | None, Outline("Open a deposit’s outline")] = None
    known: Annotated[dict[str, _Ends], _KNOWN] = Field(default_factory=dict)
    edge: Annotated[Weight | None, _EDGE] = None

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=False, period=False, flows=False)

    @classmethod
    def outlines(cls, values: Mapping[str, Any]) -> tuple[Zone, ...]:
        if not (deposit := values["deposit"]):
            return ()
        return (deposit if isinstance(deposit, Zone) else Zone(**deposit),)

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        return {"deposit": None, "known": {}, "edge": usual_edge(ensemble)}

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if self.deposit is None:
            raise Needed(
                "A hindcast needs a deposit’s outline: GeoJSON, GeoPackage, KML or a shapefile."
            )
        known = {name: (ends[0], ends[-1]) for name, ends in self.known.items()}
        data = hazard.hindcast(fit, self.deposit, methods[0], known, self.edge)
        return data.assign_attrs(note=_areas_in_words(data))

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        title = data.attrs["title"]
        jaccard = data.attrs["jaccard"]
        return f"{title}: the best flow has a Jaccard index of {jaccard:.2f}"

    def caption(self, data: xr.Dataset) -> Caption:
        """It is no forecast, so its only warning is that of a poor match."""
        is_poor = data.attrs["jaccard"] < POOR
        return Caption.of(data.attrs, data.attrs["finding"] if is_poor else "")

    def table(self, data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame:
        return tables.of_hindcast(data, ensemble)
