"""The ground under some zones: which of it has an answer, and what must be said of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import Zone
from emulation.grid.status import Status
from emulation.words import capitalised, percent

OFF_GRID = "outside the simulated area"
# By the name of its column: how a sentence about a share of a zone ends.
UNKNOWN = {
    "share_off_grid": f"is {OFF_GRID}",
    "share_no_data": "has no data",
    "share_not_fitted": "is not fitted",
    "share_no_run_reached": "was reached by no run",
}


class Pieces(NamedTuple):
    """For each cell of each zone: the zone's number, the flat index, and the zone's share there."""

    zone: Array
    cell: Array
    share: Array


@dataclass(frozen=True, eq=False)
class Ground:
    """`status` (y, x) is that of one method."""

    zones: Sequence[Zone]
    ensemble: Ensemble
    status: Array

    @cached_property
    def _pieces(self) -> Pieces:
        every = [touched(zone, self.ensemble.grid) for zone in self.zones]
        return Pieces(
            np.repeat(np.arange(len(every)), [len(each.cells) for each in every]),
            np.concatenate([np.empty(0, int), *(each.cells for each in every)]),
            np.concatenate([[], *(each.shares for each in every)]),
        )

    @cached_property
    def known(self) -> Pieces:
        """Those whose cell has an answer."""
        fitted = self.status.flat[self._pieces.cell] == Status.FITTED
        return Pieces(*(column[fitted] for column in self._pieces))

    def mean(self, values: Array) -> Array:
        """Over each zone, of values at the `known` pieces. The rest of it counts as zero."""
        return np.bincount(self.known.zone, self.known.share * values, len(self.zones))

    def worst(self, values: Array) -> Array:
        """The greatest in each zone of values at the `known` pieces; NaN if it has none."""
        found = np.full(len(self.zones), np.nan)
        np.fmax.at(found, self.known.zone, values)
        return found

    @cached_property
    def _by_status(self) -> Array:
        """(zones, statuses): the share of each. A cell that is only just touched still shows."""
        zone, cell, share = self._pieces
        shares = np.zeros((len(self.zones), len(Status)))
        np.add.at(shares, (zone, self.status.flat[cell]), np.maximum(share, 1e-12))
        return shares

    @cached_property
    def unknown(self) -> dict[str, Array]:
        """The share of each zone that has no answer, by the keys of UNKNOWN."""
        off_grid = np.array([touched(zone, self.ensemble.grid).off_grid for zone in self.zones])
        others = self._by_status[:, [Status.NO_DATA, Status.NOT_FITTED, Status.NO_RUN_REACHED]]
        return dict(zip(UNKNOWN, [off_grid, *others.T.clip(max=1)], strict=True))

    @cached_property
    def statuses(self) -> list[str]:
        """Of each zone: "fitted" if any cell is, or else what is true of most of it on the grid."""
        return [
            Status(0 if row[Status.FITTED] else row.argmax()).label if row.any() else OFF_GRID
            for row in self._by_status
        ]

    @cached_property
    def _patchy(self) -> Array:
        return self.mean(self.ensemble.incomplete.flat[self.known.cell])

    def _caveat(self, zone: int) -> str:
        shares = {ending: self.unknown[key][zone] for key, ending in UNKNOWN.items()}
        shares["has no data in some runs"] = self._patchy[zone]
        parts = [f"{_amount(share)} {ending}" for ending, share in shares.items() if share > 0]
        if not parts:
            return ""
        has_answer = self.statuses[zone] == Status.FITTED.label
        meaning = "so its figures are lower bounds" if has_answer else "so it is unknown, not safe"
        return f"{capitalised(' and '.join(parts))}, {meaning}."

    @cached_property
    def caveats(self) -> list[str]:
        """For each zone, a sentence on the part that has no answer, if any has none."""
        return list(map(self._caveat, range(len(self.zones))))


def _amount(share: float) -> str:
    if share > 1 - 1e-9:
        return "all of it"
    return "under 1% of it" if share < 0.01 else f"{percent(share)} of it"
