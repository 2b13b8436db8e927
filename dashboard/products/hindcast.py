"""A real deposit, under the emulated flow that is most like it."""

from collections.abc import Mapping
from typing import Annotated, Any

import pandas as pd
import xarray as xr
from pydantic import Field

from dashboard.layers import tables
from dashboard.products.base import MapProduct
from dashboard.products.options import Amount, KnownInputs, Needs, Outline
from emulation import Ensemble, Fit, Scenario, Zone, hazard
from emulation.ensemble.zones import AREA, describe_size
from emulation.errors import Needed
from emulation.hazard.deposits import usual_edge
from emulation.scenario.section import Number, Weight

_Ends = Annotated[tuple[Number, ...], Field(min_length=1, max_length=2)]
_KNOWN = KnownInputs(
    "What is known of the event", "A value, or a range such as 5 to 8; or nothing."
)
_EDGE = Amount("The flow’s value at the deposit’s edge", low=0.001, high=1000, log=True)


def areas(data: xr.Dataset) -> str:
    """Of the overlay, in a sentence."""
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
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        return {"deposit": None, "known": {}, "edge": usual_edge(ensemble)}

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if self.deposit is None:
            raise Needed(
                "A hindcast needs a deposit’s outline: GeoJSON, GeoPackage, KML or a shapefile."
            )
        known = {name: (ends[0], ends[-1]) for name, ends in self.known.items()}
        data = hazard.hindcast(fit, self.deposit, methods[0], known, self.edge)
        return data.assign_attrs(note=areas(data))

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        title, jaccard = data.attrs["title"], data.attrs["jaccard"]
        return f"{title}: the best flow has a Jaccard index of {jaccard:.2f}"

    def table(self, data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame:
        return tables.of_hindcast(data, ensemble)
