"""The maps of one flow."""

from collections.abc import Mapping
from typing import Annotated, Any

import xarray as xr
from pydantic import Field

from dashboard.products.base import MapProduct
from dashboard.products.options import InputValues, Needs, Switch
from emulation import Ensemble, Fit, InputError, Scenario, hazard
from emulation.ensemble.familiar import VENT
from emulation.ensemble.inputs import Input
from emulation.scenario.section import Number


def _leading(ensemble: Ensemble) -> list[Input]:
    """The inputs that the page gives a slider. A vent has both its coordinates, or neither."""
    names = {over.name for over in ensemble.charted}
    if not names.isdisjoint(VENT):
        names.update(VENT)
    return [over for name, over in ensemble.design.inputs.items() if name in names or over.wraps]


class Flow(MapProduct):
    """What if this flow happened?"""

    name = "flow"
    group = "What if"
    title = "One flow"

    flow: Annotated[dict[str, Number], InputValues("Flow")] = Field(default_factory=dict)
    nearest: Annotated[bool, Switch("Show the nearest run", "draw the nearest run too.")] = True

    @classmethod
    def own(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Two inputs can also be given by their own names, as format version 1 stored them."""
        named = {key: values[key] for key in ("volume", "bearing") if values.get(key) is not None}
        return super().own({**values, "flow": {**values.get("flow", {}), **named}})

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        fixed = tuple(over.name for over in _leading(ensemble))
        return Needs(h_crit=False, period=False, fixed=fixed)

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        def example(over: Input) -> float:
            if over.period:
                return over.round_value(0.75)
            return over.round_value(0.5 if over.name in VENT else 0.6)

        flow = {over.column: example(over) for over in _leading(ensemble)}
        return super().opening(ensemble, scenario, method) | {"flow": flow}

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        if not self.flow:
            raise InputError("The map of one flow needs its inputs, such as its volume.")
        return hazard.single_flow(fit, scenario, methods[0], inputs=self.flow)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return f"What {data.attrs['title'].replace('One', 'one', 1)} would do"

    def mapped(self, data: xr.Dataset) -> list[str]:
        return [name for name in super().mapped(data) if self.nearest or name != "nearest"]
