"""The hazard map by several methods."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import xarray as xr
from pydantic import Field

from dashboard.layers.caption import period_of
from dashboard.layers.frame import Frame
from dashboard.products.base import MapProduct
from dashboard.products.options import Methods, OneOf
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.grid.methods import METHODS

PAPER_METHODS = ("censored", "without-zeros", "with-zeros", "censored-raw")


def _others(values: Mapping[str, Any]) -> dict[str, str]:
    """All but the reference. The last comes first, as it is the default."""
    return {name: METHODS[name].label for name in reversed(values["methods"][1:])}


_CONTRAST = OneOf(
    "As a",
    "how it is set against the first: ratio (default) or difference.",
    choices=lambda _: {"ratio": "Ratio", "difference": "Difference"},
)
_CONTRASTED = OneOf("Last map", "the method of the last map. Default: the last.", choices=_others)


class Comparison(MapProduct):
    """How much does the method matter? The first is the reference."""

    name = "comparison"
    group = "How sure"
    title = "Compare"
    has_site_charts = True
    takes_several_methods = True

    methods: Annotated[tuple[str, ...], Methods("Methods", among=(*METHODS,), ranked=True)] = ()
    contrasted: Annotated[str | None, Field(max_length=40), _CONTRASTED] = None
    contrast: Annotated[Literal["ratio", "difference"], _CONTRAST] = "ratio"

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        methods = list(dict.fromkeys([method, *PAPER_METHODS]))
        return super().opening(ensemble, scenario, method) | {"methods": methods}

    def chosen_methods(self, fit: Fit) -> tuple[str, ...]:
        if self.methods:
            return super().chosen_methods(fit)
        return PAPER_METHODS if fit.on_demand else tuple(fit.methods)

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.comparison(fit, scenario, methods)

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        return f"The chance of {data.attrs['hazard']}, {period_of(data.attrs)}, by each method"

    def frames(self, data: xr.Dataset, ensemble: Ensemble) -> list[Frame]:
        names = data["model"].to_numpy().tolist()
        by_method = {name: data.isel(model=index) for index, name in enumerate(names)}
        frames = [
            replace(self.frame(layers, "probability", ensemble), title=METHODS[name].label)
            for name, layers in by_method.items()
        ]
        if len(names) == 1:
            return frames
        other = next((name for name in names[1:] if name == self.contrasted), names[-1])
        contrast = self.frame(by_method[other], self.contrast, ensemble)
        sign = "÷" if self.contrast == "ratio" else "−"
        title = f"{METHODS[other].title} {sign} {METHODS[names[0]].title}"
        return [*frames, replace(contrast, title=title, note="Purple is more; green is less.")]
