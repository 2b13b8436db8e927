"""A real deposit on the grid, and how much a flow overlaps it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import AREA, Zone, describe_size
from emulation.errors import InputError
from emulation.words import percent

_AT_SEA = 0.02  # An outline with less of its area at sea was mapped on land alone.
_COARSE_CELLS = 20


def jaccard_index(hits: Array, reached: Array, size: int) -> Array:
    """The cells that both cover, over those that either does."""
    return hits / (reached + size - hits)


@dataclass(frozen=True, eq=False)
class Footprint:
    """A deposit on the grid: the cells that it half covers. Arrays are over the flattened grid."""

    ensemble: Ensemble
    deposit: Zone

    @cached_property
    def _covered(self) -> Array:
        grid = self.ensemble.grid
        cells = touched(self.deposit, grid)
        found = np.zeros(np.prod(grid.shape), bool)
        found[cells.cells] = cells.shares * self.deposit.size >= np.prod(grid.step) / 2
        return found

    @cached_property
    def _has_data(self) -> Array:
        return (~self.ensemble.incomplete | (self.ensemble.wet_runs > 0)).ravel()

    @cached_property
    def unmapped(self) -> Array:
        """The sea, if the outline stops at the coast, since it then says nothing of the sea."""
        grid = self.ensemble.grid
        landmarks = self.ensemble.landmarks
        centres = grid.centres(np.arange(len(self._covered)))
        sea = ~shapely.contains_xy(landmarks.dry_land, *centres)
        stops = landmarks.land and (sea & self._covered).sum() < _AT_SEA * self._covered.sum()
        return sea & ~self._covered & bool(stops)

    @cached_property
    def compared(self) -> Array:
        """Where both the runs and the outline say whether a flow was."""
        return self._has_data & ~self.unmapped

    @cached_property
    def cells(self) -> Array:
        """Those of it that are compared."""
        return self._covered & self.compared

    def check(self) -> None:
        """Refuse one that cannot be compared."""
        if self.deposit.kind != AREA:
            raise InputError("A deposit must be an area, not a line or points.")
        if not self.cells.any():
            cell = describe_size(np.prod(self.ensemble.grid.step), AREA)
            raise InputError(f"The deposit does not half cover any cell ({cell}) that has data.")

    def of_runs(self, h_crit: float) -> Array:
        """Each run's Jaccard index."""
        worse = (
            self.ensemble.quantity.is_worse(run.ravel(), h_crit) for run in self.ensemble.output
        )
        counts = [
            [np.count_nonzero(each & own) for own in (self.cells, self.compared)] for each in worse
        ]
        hits, reached = np.transpose(counts)
        return jaccard_index(hits, reached, self.cells.sum())

    def limits(self) -> Iterator[str]:
        """Sentences on what the comparison leaves out."""
        size = self.cells.sum()
        if off_grid := touched(self.deposit, self.ensemble.grid).off_grid:
            yield f"{percent(off_grid)} of the deposit is off the grid, and is not compared."
        if lost := 1 - size / self._covered.sum():
            yield f"{percent(lost)} of it is where the runs have no data, and is not compared."
        if beyond := (self.cells & (self.ensemble.wet_runs == 0).ravel()).sum():
            yield f"No run reached {percent(beyond / size)} of it."
        if size < _COARSE_CELLS:
            yield f"It covers only {size} cells, so the grid is too coarse to judge by."
