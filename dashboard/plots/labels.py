"""Where a map's words go, and how far in it must be zoomed for each to be clear of the others.

Lengths on the screen are in ems, and a zoom is in ems a metre. So one placement holds for every
size of map, and whatever draws it has only to hide the words that need a greater zoom.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dashboard.layers.frame import Bounds
from emulation.arrays import Array

HEIGHT = 1.45
GAP = 0.5  # Between a point and its name.
_DOT = 0.45  # Half the size of a point's marker.
_SMALLEST_MAP = 36  # Any placement that is clear on a map this many ems long will do.
_BESIDE = ((1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1), (0, 1), (0, -1))


@dataclass(frozen=True)
class Label:
    """Words that lie to the `side` of their point (1 is east, 0 centred), and `up` or down."""

    text: str
    x: float
    y: float
    side: int
    up: int
    zoom: float


def _letter(character: str) -> float:
    if character in "mwMW%@" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if character in " .,:;'’!|fijlrtI":
        return 0.42
    return 0.66 if character.islower() or character.isdigit() else 0.8


def _half_size(text: str, bold: bool) -> Array:
    """With its padding, and no less than in the widest of the usual fonts."""
    width = sum(map(_letter, text)) * (1.1 if bold else 1) + 0.4
    return np.array([width, HEIGHT]) / 2


class Placer:
    """Holds what is already on a map. Words that are placed earlier have priority."""

    def __init__(self, bounds: Bounds, markers: Sequence[tuple[float, float]]):
        self._corners = np.reshape(bounds, (2, 2))
        self._enough = _SMALLEST_MAP / np.ptp(self._corners, axis=0).max()
        # Of each box: its point, its centre's offset, half its size, and the zoom that shows it.
        boxes = [(*point, 0, 0, _DOT, _DOT, 0) for point in markers]
        self._boxes = np.reshape(boxes, (-1, 7)).astype(float)

    def _clear_from(self, points: Array, offsets: Array, half: Array) -> Array:
        """The zoom past which each candidate is inside the map, and overlaps no box."""
        apart = points[:, None] - self._boxes[:, :2]
        shifted = offsets[:, None] - self._boxes[:, 2:4]
        reach = half + self._boxes[:, 4:6]
        with np.errstate(divide="ignore", invalid="ignore"):
            ends = (-reach - shifted) / apart, (reach - shifted) / apart
            low, high = self._corners
            edges = np.fmax((half - offsets) / (points - low), (half + offsets) / (high - points))
        first = np.maximum(np.fmin(*ends).max(axis=-1), self._boxes[:, 6])
        last = np.fmax(*ends).min(axis=-1)
        overlaps = np.where(first < last, last, 0)
        return np.maximum(overlaps.max(axis=1, initial=0), edges.max(axis=1))

    def _add(self, text: str, point: Array, side: Array, half: Array, zoom: float) -> Label:
        self._boxes = np.vstack([self._boxes, np.r_[point, side * (half + GAP), half, zoom]])
        x, y = point.tolist()
        across, up = side.tolist()
        return Label(text, x, y, across, up, min(float(zoom), 1e30))

    def beside(self, text: str, point: tuple[float, float], may_cover: bool) -> Label:
        """Place a name on its point if it `may_cover` it, or else by it: outward, if it can be."""
        outward = 1 if point[0] > self._corners[:, 0].mean() else -1
        sides = np.array([(0, 0), *_BESIDE] if may_cover else _BESIDE) * (outward, 1)
        points = np.tile(point, (len(sides), 1))
        half = _half_size(text, bold=False)
        zooms = self._clear_from(points, sides * (half + GAP), half)
        best = np.argmin(np.maximum(zooms, self._enough))
        return self._add(text, points[best], sides[best], half, zooms[best])

    def on_any(self, text: str, points: Array, avoided: Array) -> Label:
        """Place bold words on the clearest of some points, and never over an `avoided` one."""
        half = _half_size(text, bold=True)
        with np.errstate(divide="ignore"):
            clearing = (half / np.abs(points[:, None] - avoided)).min(axis=-1)
        zooms = np.maximum(self._clear_from(points, 0 * points, half), clearing.max(1, initial=0))
        best = np.argmin(zooms)
        return self._add(text, points[best], np.zeros(2, int), half, zooms[best])
