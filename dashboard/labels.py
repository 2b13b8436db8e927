"""Where a map's names go, so that they do not cover each other when the whole grid is shown."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Place

_LINE = 2.3  # The height of a name, in letter widths.
_MOST = 120


@dataclass(frozen=True)
class Label:
    """A name that lies to the `side` of its point (1 is east, 0 centred), and `up` or down."""

    place: Place
    side: int
    up: int
    box: Array  # west, south, east, north

    @property
    def align(self) -> str:
        """Of its text, as both Bokeh and matplotlib call it."""
        return {1: "left", 0: "center", -1: "right"}[self.side]


def _label(place: Place, side: int, up: int, letter: float) -> Label:
    size = letter * np.array([len(place.name) + 1, _LINE])
    centre = np.array([place.x, place.y]) + np.array([side, up]) * (size + letter) / 2
    return Label(place, side, up, np.concatenate([centre - size / 2, centre + size / 2]))


def place_labels(
    places: Sequence[Place], vent: tuple[float, float] | None, grid: Grid, letters: float
) -> list[Label]:
    """For a map whose longer side would hold so many `letters`.

    Sites come first, and are always named. A mere label for which there is no room is left out.
    """
    west, south, east, north = grid.bounds
    letter = max(east - west, north - south) / letters
    shown = sorted((p for p in places if grid.locate(p.x, p.y)), key=lambda p: p.label_only)
    points = [(p.x, p.y) for p in shown[:_MOST] if not p.label_only] + ([vent] if vent else [])
    taken = [np.tile(point, 2) + letter * np.array([-0.4, -0.4, 0.4, 0.4]) for point in points]

    def has_room(box: Array) -> bool:
        others = np.reshape(taken, (-1, 4))
        overlaps = (others[:, :2] < box[2:]) & (others[:, 2:] > box[:2])
        return west <= box[0] and box[2] <= east and not overlaps.all(axis=1).any()

    labels = []
    for count, place in enumerate(shown):
        inward = 1 if place.x < 0.35 * west + 0.65 * east else -1
        corners = [(inward, 1), (inward, -1), (-inward, 1), (-inward, -1)]
        choices = [(0, 0), (0, 1), (0, -1), *corners] if place.label_only else corners
        options = [_label(place, side, up, letter) for side, up in choices]
        free = next((each for each in options if count < _MOST and has_room(each.box)), None)
        if free or not place.label_only:
            labels.append(free or options[0])
            taken.append(labels[-1].box)
    return labels
