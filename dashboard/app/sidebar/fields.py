"""The controls of each kind of distribution, with words and ranges from the design."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dashboard.app.controls.lists import as_text, numbers
from dashboard.app.controls.ranges import linear, logarithmic, slider_for
from emulation.ensemble.inputs import SCALES, Input
from emulation.words import heading


@dataclass(frozen=True)
class Field:
    """A key of a scenario's table. It is a slider if it has a `slider`; else a choice, or text.

    One whose `default` is None shows only if a scenario file has given it.
    """

    key: str
    label: str
    default: Any
    slider: dict[str, Any] = field(default_factory=dict)
    help: str = ""
    optional: str = ""  # The label of the tick box that turns it on.
    choices: dict[str, str] = field(default_factory=dict)
    parse: Callable[[str], Any] = numbers
    show: Callable[[Any], str] = as_text


@dataclass(frozen=True)
class Kind:
    """A kind's name on the page, its fields, and its other keys.

    One that is not `offered` suits the input so badly that it shows only if a file has chosen it.
    """

    name: str
    fields: list[Field]
    offered: bool = True
    others: dict[str, Any] = field(default_factory=dict)


def _positive_kinds(over: Input) -> dict[str, Kind]:
    high = over.high if over.high > 0 else 1.0
    low = over.low if over.low > 0 else high / 1000
    span = logarithmic(low, high)
    offered = over.high > 0 and not over.period
    minimum = Field("minimum", heading(f"smallest {over.label}", over.unit), low, span)
    largest = heading(f"largest {over.label}", over.unit)
    cap = Field(
        "maximum", largest, high, logarithmic(low, 10 * high),
        "Larger values are ruled out, and the rest made more likely.",
        f"Set a largest {over.label}",
    )  # fmt: skip
    decades = float(np.log10(high / low))
    shape = Field(
        "shape", f"Rarity of large {over.label}s (shape)",
        max(round(2 / decades), 1), linear(0.2, max(2, round(8 / decades)), 0.01),
        "The Pareto shape. The smaller it is, the commoner large values are.",
    )  # fmt: skip
    widest = float(f"{min(1.5, decades / 2):.1g}") if decades < 3 else 1.5
    spread = Field(
        "sigma_log10", "Spread (powers of ten)", float(f"{widest / 3:.1g}"),
        logarithmic(widest / 100, widest), f"The standard deviation of log₁₀ {over.label}.",
    )  # fmt: skip
    middle = max(over.round_value(0.4), low)
    median = Field("median", heading(f"median {over.label}", over.unit), middle, span)
    return {
        "pareto": Kind("Mostly small (Pareto)", [minimum, shape, cap], offered),
        "lognormal": Kind("Near a typical size (log-normal)", [median, spread, cap], offered),
        "loguniform": Kind(
            "Any size alike (log-uniform)",
            [minimum, Field("maximum", largest, high, span)],
            offered,
        ),
    }


def _circular_kinds(over: Input) -> dict[str, Kind]:
    span = slider_for(over)
    offered = over.period is not None
    centre = Field(
        "bearing", heading(f"usual {over.label}", over.unit), over.round_value(0.75), span
    )
    start = Field("start", heading("from", over.unit), over.round_value(0.625), span)
    end = Field("end", heading("round to", over.unit), over.round_value(0.875), span)
    if over.compass:
        centre = Field("bearing", "Bearing (° from north)", centre.default, span, "90° is east.")
        start = Field("start", "From (° from north)", start.default, span)
        end = Field("end", "Clockwise to (°)", end.default, span)
    focus = Field(
        "concentration", "Concentration", 4.0, logarithmic(0.1, 1000),
        "How tightly flows keep to it: 4 is about ±30° of the circle, and 100 about ±6°.",
    )  # fmt: skip
    weights = Field(
        "weights", "Weight of each sector", [1, 1, 1, 1, 1, 2, 4, 2],
        help="Equal sectors, the first about 0°. Write an uncertain one as 5%/50%/95%: 1/2/4.",
    )  # fmt: skip
    return {
        "von_mises": Kind("Mostly one way (von Mises)", [centre, focus], offered),
        "sector": Kind("Within a sector", [start, end], offered),
        "rose": Kind("By sectors (rose)", [weights], offered),
    }


def _plain_kinds(over: Input) -> dict[str, Kind]:
    span = slider_for(over)
    width = over.high - over.low
    middle = over.round_value(0.75 if over.period else 0.5)

    def named(words: str) -> str:
        return heading(f"{words} {over.column if over.compass else over.label}", over.unit)

    ends = [
        Field("minimum", named("lowest"), None if over.period else over.low, span),
        Field("maximum", named("highest"), None if over.period else over.high, span),
    ]
    usual_sd = float(f"{np.ptp(over.from_unit([0.45, 0.55])):.2g}")
    sd = Field("sd", named("spread (sd) of"), usual_sd, logarithmic(usual_sd / 100, width / 2))
    seen = [over.round_value(0.625), over.round_value(0.875)]
    observed = [Field("values", named("each"), seen), Field("counts", "Flows on each", [1, 1])]
    return {
        "uniform": Kind("All equally likely (uniform)", ends),
        "normal": Kind("Near a value (normal)", [Field("mean", named("mean"), middle, span), sd]),
        "observed": Kind("As observed", observed),
        "fixed": Kind("Fixed", [Field("value", named("fixed"), middle, span)]),
    }


def _relation(over: Input, given: Input | None) -> Kind:
    """It is offered where there is a `given` input to depend on."""
    scale = "log_tan" if over.unit == "degree" and 0 < over.low < over.high < 90 else over.scale
    form = {"log_tan": "log₁₀ tan φ", "log": f"log₁₀ {over.label}", "linear": over.label}[scale]
    low, high = SCALES[scale][0](np.array([over.low, over.high])).tolist()
    width = high - low
    step = float(10 ** np.floor(np.log10(width / 300)))
    first, last = np.log10([given.low, given.high]).tolist() if given else (3, 10)
    leader = given.label if given else "the other input"
    fields = [
        Field(
            "intercept", f"Intercept ({form})", float(f"{(low + high) / 2:.3g}"),
            linear(low, high, step), f"At the centre {leader}.",
        ),
        Field("slope", f"Slope (per tenfold {leader})", 0.0, linear(-width / 2, width / 2, step)),
        Field(
            "centre", f"Centre (log₁₀ {leader})", round((first + last) / 2, 1),
            linear(first, last, 0.1),
        ),
        Field(
            "variance", "Variance", [float(f"{(width / 20) ** 2:.1g}"), 0, 0],
            help=f"Of {form}: a + b x + c x², where x is log₁₀ {leader} less the centre.",
        ),
        Field(
            "floor", heading(f"least {over.label}", over.unit), over.low, slider_for(over),
            "Its floor: it never falls below this.", f"Set a least {over.label}",
        ),
        Field(
            "bound", "A lower value is", "truncated",
            choices={"truncated": "Drawn again (truncated)", "censored": "Raised (censored)"},
        ),
    ]  # fmt: skip
    others = {"scale": scale, "given": given.name} if given else {}
    return Kind(f"Depends on {leader}", fields, given is not None and not over.period, others)


def kinds_for(over: Input, leading: Input) -> dict[str, Kind]:
    """Every kind, those that suit the input first. It may depend on the `leading` one."""
    positive = _positive_kinds(over)
    circular = _circular_kinds(over)
    plain = _plain_kinds(over)
    can_lead = leading != over and leading.low > 0 and not leading.period
    relation = {"volume_relation": _relation(over, leading if can_lead else None)}
    if over.period:
        return {"uniform": plain["uniform"]} | circular | plain | positive | relation
    if over.scale == "log":
        return positive | plain | relation | circular
    return plain | positive | relation | circular


def _parse_areas(text: str) -> list[dict[str, Any]]:
    areas = []
    for weight, *rest in filter(None, map(numbers, text.split(";"))):
        corners = [rest[i : i + 2] for i in range(0, len(rest), 2)]
        circle = dict(zip(("x", "y", "radius"), rest, strict=False))
        areas.append({"weight": weight, **(circle if len(rest) <= 3 else {"polygon": corners})})
    return areas


def _show_areas(areas: list[dict[str, Any]]) -> str:
    def values(area: dict[str, Any]) -> list[Any]:
        corners = [value for corner in area.get("polygon", []) for value in corner]
        return [*(area[k] for k in ("weight", "x", "y", "radius") if k in area), *corners]

    return "; ".join(as_text(values(area)) for area in areas)


SEPARATE = "separate"


def vent_kinds(east: Input, north: Input) -> dict[str, Kind]:
    """The joint kinds, and `SEPARATE`, which leaves each coordinate to its own distribution."""
    x = east.round_value(0.5)
    y = north.round_value(0.5)
    width = min(east.high - east.low, north.high - north.low)
    spread = logarithmic(width / 1000, width / 2)
    sd = float(f"{width / 8:.2g}")
    normal = [
        Field("x", "Vent easting (m)", x, slider_for(east)),
        Field("y", "Vent northing (m)", y, slider_for(north)),
        Field("sd", "Spread (sd) of the vent (m)", sd, spread),
        Field("sd_y", "Northward spread (m)", None, spread),
    ]
    areas = Field(
        "areas", "Areas", [{"weight": 1, "x": x, "y": y, "radius": 2 * sd}],
        help="Separated by semicolons. A circle is: weight, easting, northing, radius. "
        "A polygon is: weight, then each corner's easting and northing.",
        parse=_parse_areas, show=_show_areas,
    )  # fmt: skip
    names = {"inputs": [east.name, north.name]}
    raster = {"west": x - sd, "north": y + sd, "cell_size": 2 * sd, "weights": [[1]]}
    return {
        "normal": Kind("Near a point (normal)", normal, others=names),
        "areas": Kind("Weighted areas", [areas], others=names),
        "raster": Kind("From a map (raster)", [], others=names | raster),
        SEPARATE: Kind("Each coordinate alone", []),
    }
