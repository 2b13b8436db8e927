"""The controls of each kind of distribution, with ranges and starting values from the design."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emulation.ensemble.inputs import SCALES, UNITS, Input


@dataclass(frozen=True)
class Field:
    """A key of a scenario's table. It is a slider if it has a `slider`; else a list or a choice."""

    key: str
    label: str
    default: Any
    slider: dict[str, Any] = field(default_factory=dict)
    help: str = ""
    optional: str = ""  # The label of the tick box that turns it on.
    choices: tuple[str, ...] = ()


# For each kind: its name on the page, and its fields.
Kinds = dict[str, tuple[str, list[Field]]]


def linear(start: float, end: float, step: float) -> dict[str, Any]:
    return {"start": start, "end": end, "step": step}


def logarithmic(start: float, end: float) -> dict[str, Any]:
    return {"start": start, "end": end, "log": True}


BEARING = linear(0, 360, 1)


def volume_kinds(design: Input) -> Kinds:
    span, middle = logarithmic(design.low, design.high), float(f"{design.from_unit(0.4):.2g}")
    minimum = Field("minimum", "Smallest volume (m³)", design.low, span)
    cap = Field(
        "maximum", "Largest volume (m³)", design.high, logarithmic(design.low, 10 * design.high),
        "Larger flows are ruled out, and the rest made more likely.", "Set a largest volume",
    )  # fmt: skip
    shape = Field(
        "shape",
        "Shape",
        1.0,
        linear(0.2, 2, 0.01),
        "The smaller the shape, the commoner large flows are.",
    )
    spread = Field(
        "sigma_log10",
        "Spread (powers of ten)",
        0.5,
        linear(0.02, 1.5, 0.01),
        "The standard deviation of log₁₀ volume.",
    )
    return {
        "pareto": ("Pareto", [minimum, shape, cap]),
        "lognormal": (
            "Log-normal",
            [Field("median", "Median volume (m³)", middle, span), spread, cap],
        ),
        "loguniform": (
            "Log-uniform",
            [minimum, Field("maximum", "Largest volume (m³)", design.high, span)],
        ),
        "fixed": ("Fixed", [Field("value", "Volume (m³)", middle, span)]),
    }


def direction_kinds(design: Input) -> Kinds:
    middle, start, end = (round(float(b)) % 360 for b in design.from_unit([0.75, 0.625, 0.875]))
    bearing = Field("bearing", "Bearing (° from north)", middle, BEARING, "Clockwise: 90° is east.")
    focus = Field(
        "concentration",
        "Concentration",
        4.0,
        logarithmic(0.1, 1000),
        "How tightly flows keep to the bearing: 4 is about ±30°, and 100 about ±6°.",
    )
    return {
        "uniform": ("All equally likely", []),
        "von_mises": ("Von Mises", [bearing, focus]),
        "sector": (
            "Sector",
            [
                Field("start", "From (° from north)", start, BEARING),
                Field("end", "Clockwise to (°)", end, BEARING),
            ],
        ),
        "observed": (
            "Observed",
            [
                Field("bearings", "Bearings (°)", [start, end]),
                Field("counts", "Flows on each", [1, 1]),
            ],
        ),
        "fixed": ("Fixed", [bearing]),
    }


def _plain_kinds(design: Input, name: str) -> tuple[Kinds, dict[str, Any], float, str]:
    step = 10 ** np.floor(np.log10((design.high - design.low) / 100))
    span, middle = (
        linear(design.low, design.high, step),
        float(np.round((design.low + design.high) / 2 / step) * step),
    )
    unit = {"degree": " (°)", "m": " (m)"}.get(UNITS.get(design.name, ""), "")
    ends = [
        Field("minimum", f"Lowest {name}{unit}", design.low, span),
        Field("maximum", f"Highest {name}{unit}", design.high, span),
    ]
    return (
        {
            "uniform": ("Uniform", ends),
            "fixed": ("Fixed", [Field("value", f"Fixed {name}{unit}", middle, span)]),
        },
        span,
        middle,
        unit,
    )


def friction_kinds(design: Input) -> Kinds:
    kinds, span, middle, _ = _plain_kinds(design, "friction")
    level = round(float(SCALES["log_tan"][0](np.array(middle))), 2)
    relation = [
        Field(
            "intercept",
            "Intercept (log₁₀ tan φ)",
            level,
            linear(-1.2, 0, 0.001),
            "At the centre volume.",
        ),
        Field("slope", "Slope (per tenfold volume)", 0.0, linear(-0.4, 0.1, 0.001)),
        Field("centre", "Centre (log₁₀ m³)", 5.5, linear(3, 10, 0.1)),
        Field(
            "variance",
            "Variance",
            [0.001, 0, 0],
            help="Of log₁₀ tan φ: a + b x + c x², where x is log₁₀ volume less the centre.",
        ),
        Field(
            "floor",
            "Floor (°)",
            design.low,
            span,
            "Friction never falls below this.",
            "Set a floor",
        ),
        Field(
            "bound",
            "At the floor",
            "truncated",
            help="Truncated redraws a lower friction; censored puts it on the floor.",
            choices=("truncated", "censored"),
        ),
    ]
    return {"volume_relation": ("Depends on volume", relation), **kinds}


def further_kinds(design: Input) -> Kinds:
    name = design.name.replace("_", " ")
    kinds, span, middle, unit = _plain_kinds(design, name)
    width = design.high - design.low
    normal = [
        Field("mean", f"Mean {name}{unit}", middle, span),
        Field("sd", f"Sd of {name}{unit}", width / 10, logarithmic(width / 1000, width / 2)),
    ]
    return {**kinds, "normal": ("Normal", normal)}
