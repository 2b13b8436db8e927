"""Which map to make. The page and the command line both ask through a `Request`."""

from collections.abc import Sequence
from typing import Annotated, Literal

import xarray as xr
from pydantic import Field

from emulation import Fit, InputError, Scenario, hazard
from emulation.ensemble.geometry import Place
from emulation.hazard.distributions import Bearing, Number, Positive, Section
from emulation.hazard.engine import ShapeRange

Product = Literal["probability", "confidence", "height", "flow", "change", "comparison"]

PAPER_METHODS = ("censored", "without-zeros", "with-zeros", "censored-raw")
ASSUMPTIONS = {
    "censored": "The default: a dry run means “not reached”, and errors scale with the flow.",
    "without-zeros": "The paper’s (a): dry runs are thrown away, as if they said nothing.",
    "with-zeros": "The paper’s (b): a dry run is an ordinary measurement of 0 m.",
    "censored-raw": "The paper’s (c): a dry run means “not reached”; errors ignore flow size.",
    "log": "Common practice: log(1 + depth), with dry runs as ordinary measurements.",
    "count": "No emulator: the weighted share of simulated runs that are deep enough.",
}


class Request(Section):
    """Exports store it, so that with their scenario it reproduces them."""

    product: Product = "probability"
    methods: tuple[str, ...] = ()  # Empty means the default. A comparison's first is its reference.
    scale: Literal["log", "linear"] = "log"
    shape_range: tuple[Positive, Positive] | None = None
    probability: Number = 0.01
    volume: Positive | None = None
    bearing: Bearing | None = None
    nearest: bool = True
    pinned: Scenario | None = None
    contrast: Literal["ratio", "difference"] = "ratio"
    contrasted: Annotated[str, Field(max_length=40)] | None = None

    def chosen_methods(self, fit: Fit) -> tuple[str, ...]:
        if self.product != "comparison":
            return self.methods or (fit.default_method,)
        return self.methods or (PAPER_METHODS if fit.on_demand else (*fit.emulators, "count"))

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
                if self.volume is None:
                    raise InputError("The map of one flow needs its volume: give --volume.")
                data = hazard.single_flow(
                    fit, scenario, methods[0], volume=self.volume, bearing=self.bearing
                )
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
) -> xr.Dataset:
    """ "curve" or "years" for all the methods; "disaggregation" or "threshold" for the first."""
    if name in ("curve", "years"):
        curve = hazard.hazard_curve if name == "curve" else hazard.over_time
        return curve(fit, scenario, site, methods, shape_range=shape_range)
    by_flow = hazard.disaggregation if name == "disaggregation" else hazard.threshold_volume
    return by_flow(fit, scenario, site, methods[0])
