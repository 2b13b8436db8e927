"""Which map to make. The page and the command line both ask through a `Request`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import xarray as xr
from pydantic import Field, model_validator

from emulation import Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place
from emulation.hazard.outcomes import ShapeRange
from emulation.scenario.section import Number, Positive, Section

Product = Literal["probability", "confidence", "height", "flow", "change", "comparison"]

PAPER_METHODS = ("censored", "without-zeros", "with-zeros", "censored-raw")


class WithFlow(Section):
    """`flow` gives the inputs of one flow, by the names of their columns."""

    flow: dict[str, Number] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _gathered(cls, values: Any) -> Any:
        """Two have options of their own, and had keys of their own in format version 1."""
        if not isinstance(values, dict) or not isinstance(values.get("flow", {}), dict):
            return values
        own = {key: values[key] for key in ("volume", "bearing") if key in values}
        flow = values.get("flow", {}) | {key: v for key, v in own.items() if v is not None}
        return {key: value for key, value in values.items() if key not in own} | {"flow": flow}


class Request(WithFlow):
    """Exports store it, so that with their scenario it reproduces them."""

    product: Product = "probability"
    methods: tuple[str, ...] = ()  # Empty means the default. A comparison's first is its reference.
    scale: Literal["log", "linear"] = "log"
    shape_range: tuple[Positive, Positive] | None = None
    probability: Number = 0.01
    nearest: bool = True
    pinned: Scenario | None = None
    contrast: Literal["ratio", "difference"] = "ratio"
    contrasted: Annotated[str, Field(max_length=40)] | None = None

    def chosen_methods(self, fit: Fit) -> tuple[str, ...]:
        if self.product != "comparison":
            return self.methods or (fit.default_method,)
        return self.methods or (PAPER_METHODS if fit.on_demand else tuple(fit.methods))

    def compute(self, fit: Fit, scenario: Scenario) -> xr.Dataset:
        methods = self.chosen_methods(fit)
        if len(methods) > 1 and self.product != "comparison":
            raise InputError(f"The {self.product} map takes one method; got {len(methods)}.")
        match self.product:
            case "probability":
                data = hazard.probability(fit, scenario, methods[0])
            case "confidence":
                data = hazard.confidence(fit, scenario, methods[0], self.shape_range)
            case "height":
                data = hazard.height(fit, scenario, methods[0], self.probability)
            case "flow":
                if not self.flow:
                    raise InputError(
                        "The map of one flow needs its inputs: give --volume or --input."
                    )
                data = hazard.single_flow(fit, scenario, methods[0], inputs=self.flow)
            case "change":
                if self.pinned is None:
                    raise InputError(
                        "The map of a change needs the earlier scenario: give --pinned."
                    )
                data = hazard.change(fit, scenario, self.pinned, methods[0])
            case "comparison":
                data = hazard.comparison(fit, scenario, methods)
        stored = self.model_copy(update={"methods": methods})
        return data.assign_attrs(request=stored.model_dump_json(exclude_none=True))


def site_product(
    name: str,
    fit: Fit,
    scenario: Scenario,
    site: Place,
    methods: Sequence[str],
    shape_range: ShapeRange,
    inputs: Sequence[str] = (),
) -> xr.Dataset:
    """ "curve" or "years" for all the methods; "disaggregation" or "threshold" for the first."""
    if name in ("curve", "years"):
        curve = hazard.hazard_curve if name == "curve" else hazard.over_time
        return curve(fit, scenario, site, methods, shape_range=shape_range)
    by_flow = hazard.disaggregation if name == "disaggregation" else hazard.threshold_volume
    return by_flow(fit, scenario, site, methods[0], inputs=inputs)
