"""The change from a pinned scenario."""

from dataclasses import replace
from typing import Annotated, Any

import xarray as xr

from dashboard.layers.caption import only_in
from dashboard.layers.frame import Frame
from dashboard.products.base import MapProduct
from dashboard.products.options import OtherScenario
from emulation import Ensemble, Fit, InputError, Scenario, hazard


class Change(MapProduct):
    """What has changed since a scenario was pinned?"""

    name = "change"
    group = "What if"
    title = "Change"
    stands_alone = True

    pinned: Annotated[
        Scenario | None, OtherScenario("Pin this scenario", "the scenario to compare with.")
    ] = None

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        return {"pinned": scenario.model_dump(mode="json", exclude_none=True)}

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if self.pinned is None:
            raise InputError("The map of a change needs a pinned scenario to compare with.")
        return hazard.change(fit, scenario, self.pinned, methods[0])

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return f"How the chance of {data.attrs['hazard']} differs from the pinned scenario’s"

    def frames(self, data: xr.Dataset, ensemble: Ensemble) -> list[Frame]:
        pinned, now, ratio = super().frames(data, ensemble)
        was = data["pinned"].attrs["assumptions"]
        assumed = data.attrs["assumptions"]
        return [
            replace(pinned, note=only_in(was, assumed) or "The same flows as now."),
            replace(now, note=only_in(assumed, was)),
            replace(ratio, note="Purple is more hazard now; green is less."),
        ]
