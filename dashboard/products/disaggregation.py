"""Which flows cause a site's hazard."""

from typing import Any

import numpy as np
import xarray as xr

from dashboard.layers.chart import Chart, areas, lines, shape, words
from dashboard.layers.layer import Layer
from dashboard.layers.palette import RULE, ramp, step_of
from dashboard.layers.planes import axis_of, marks, position
from dashboard.layers.scales import YELLOW_RED
from dashboard.products.base import SiteProduct
from dashboard.products.options import ChartInputs
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.arrays import Array
from emulation.ensemble.inputs import Input

_LONE_WIDTH = 0.04  # Of a fixed value's mark, as a share of the range.
_HUB = 0.12
_SHADES = ramp(YELLOW_RED)


def _on_dial(turns: Array, outward: Array) -> tuple[Array, Array]:
    radius = _HUB + (1 - _HUB) * outward
    return radius * np.sin(2 * np.pi * turns), radius * np.cos(2 * np.pi * turns)


def _dial(outward: Input) -> list[Layer]:
    rings = marks(outward)
    rings = dict(list(rings.items())[:: len(rings) // 4 + 1])
    turns = np.linspace(0, 1, 73)
    circles = [shape(*_on_dial(turns, np.array(each)), RULE) for each in {*rings, 1.0}]
    compass = _on_dial(np.arange(4) / 4, np.array(1.13))
    south_east = _on_dial(np.array(0.375), np.array(list(rings)))
    x, y = np.hstack([compass, south_east])
    return [lines(circles, "Guide"), words(x, y, [*"NESW", *rings.values()])]


def _ends(over: Input | None, data: xr.Dataset, index: int) -> Array:
    """The positions of a bin's two sides."""
    if over is None:
        return np.array([0.0, 1.0])
    centres = data.variables[over.column]
    width = centres.attrs["bin_share"] or _LONE_WIDTH
    if over.period:
        width *= (over.high - over.low) / over.period
    return position(over, centres.to_numpy()[index]) + np.array([-width, width]) / 2


def _bins(data: xr.Dataset, inputs: list[Input], on_dial: bool) -> list[dict[str, Any]]:
    total = data["contribution"].sum().item()
    if not total > 1e-9:
        return []
    shares = data["contribution"].to_numpy().reshape(data.sizes[inputs[0].column], -1) / total
    up = inputs[0]
    across = inputs[1] if len(inputs) > 1 else None
    found = []
    for index in np.argwhere(shares > 0.01 * shares.max()).tolist():
        left, right = _ends(across, data, index[1])
        side = np.linspace(left, right, 4)
        outline = np.r_[side, side[::-1]], _ends(up, data, index[0]).repeat(len(side))
        about = ", ".join(
            f"{over.label} {over.format(data.variables[over.column].to_numpy()[i])}"
            for over, i in zip(inputs, index, strict=False)
        )
        share = shares[*index]
        x, y = _on_dial(*outline) if on_dial else outline
        colour = _SHADES[step_of(share / shares.max())]
        found.append(shape(x, y, colour, f"{share:.1%} of the hazard: about {about}"))
    return found


class Disaggregation(SiteProduct):
    """Bins shaded by their share of the hazard: on a compass, larger outward, if there is one."""

    name = "disaggregation"
    title = "Causes"

    by: ChartInputs = ()

    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        return hazard.disaggregation(fit, scenario, self.site, methods[0], inputs=self.by)

    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        inputs = [ensemble.design.find(str(column)) for column in data["contribution"].dims]
        up = inputs[0]
        across = inputs[1] if len(inputs) > 1 else None
        on_dial = bool(across and across.compass and not up.period)
        bins = areas(_bins(data, inputs, on_dial), "Bin")
        by = " and ".join(over.label for over in inputs)
        note = self.chart_note(data, f"By {by}; darker is more.")
        if on_dial:
            return Chart("Which flows cause it", note, None, [bins, *_dial(up)])
        return Chart("Which flows cause it", note, (axis_of(across), axis_of(up)), [bins])
