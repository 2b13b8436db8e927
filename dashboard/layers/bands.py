"""A map's ground in coloured classes: its own, or else those between its contours."""

from dataclasses import dataclass

import numpy as np

from dashboard.layers.frame import Frame
from dashboard.layers.palette import STATUS_COLOURS, ramp, step_of
from dashboard.layers.scales import DRY, Scale
from emulation.risk.zoning import Area, Classes, Zonation


@dataclass(frozen=True, eq=False)
class Band:
    """One class's ground."""

    area: Area
    colour: str


def shades(scale: Scale) -> list[str]:
    """Of its classes, from the mildest."""
    if scale.classes:
        shares = np.linspace(0, 1, len(scale.classes.breaks) + 1)
    else:
        edges = np.sort(scale.stretch(np.array([scale.low, *scale.contours, scale.high])))
        shares = (edges[:-1] + edges[1:]) / 2
    return [ramp(scale.colours)[step] for step in step_of(shares)]


def bands(frame: Frame) -> list[Band]:
    """Those that have any ground, the worst first, and last the unknown."""
    scale = frame.scale
    colours = [*shades(scale), DRY]  # A zero has rank −1.
    extremes = {"difference": (-1.0, 1.0), "probability": (0.0, 1.0)}.get(scale.kind, (0.0, None))
    zonation = Zonation(
        scale.classes or Classes(scale.contours),
        frame.grid,
        frame.values,
        frame.status,
        scale.break_label,
        scale.less_is_worse,
        extremes,
        scale.zero,
    )
    return [
        Band(area, STATUS_COLOURS[area.status][0] if area.rank is None else colours[area.rank])
        for area in zonation.areas(frame.smooth, frame.land)
    ]
