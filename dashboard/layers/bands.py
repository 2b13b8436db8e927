"""A map's cells in classes between its contours, with unknown ground in classes of its own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dashboard.layers.frame import Frame
from dashboard.layers.palette import DRY, STATUS_COLOURS, ramp, step_of
from emulation.arrays import Array


@dataclass(frozen=True, eq=False)
class Band:
    """`cells` (y, x) says which are in it."""

    label: str
    colour: str
    cells: Array


def _between_contours(frame: Frame) -> Iterator[Band]:
    scale, levels = frame.scale, sorted(frame.scale.contours)
    names = list(map(scale.label, levels))
    labels = [f"under {names[0]}", *map("{} to {}".format, names, names[1:]), f"over {names[-1]}"]
    edges = scale.stretch(
        np.array([min(scale.low, scale.high), *levels, max(scale.low, scale.high)])
    )
    shades = [ramp(scale.colours)[step] for step in step_of((edges[:-1] + edges[1:]) / 2)]
    # A value on a level goes to the worse side of it.
    index = np.digitize(frame.values, np.array(levels, np.float32), right=scale.less_is_worse)
    valued = ~np.isnan(frame.values) & ~((frame.values == 0) & bool(scale.zero))
    order = range(len(labels))
    for i in order if scale.less_is_worse else reversed(order):
        yield Band(labels[i], shades[i], valued & (index == i))


def bands(frame: Frame) -> list[Band]:
    """Those that have any cell, the worst first. Every cell is in just one."""
    found = list(_between_contours(frame))
    if frame.scale.zero:
        found.append(Band(frame.scale.zero, DRY, frame.values == 0))
    for status, (ground, _) in STATUS_COLOURS.items():
        found.append(Band(f"unknown, not safe: {status.label}", ground, frame.status == status))
    return [band for band in found if band.cells.any()]
