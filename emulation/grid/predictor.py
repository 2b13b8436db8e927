"""Fitted outputs that are predicted together: a grid's cells, or summaries of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import Input, unit_points
from emulation.ensemble.model import Ensemble
from emulation.grid.cells import Cells
from emulation.grid.response import Response


@dataclass(frozen=True, eq=False)
class Part:
    """Cells that share a kernel, and where they come among a predictor's."""

    positions: slice
    cells: Cells


@dataclass(frozen=True, eq=False)
class Slab:
    """Consecutive parts, whose predictions are made, kept and summed together."""

    parts: Sequence[Part]

    @property
    def positions(self) -> slice:
        """Those of its cells, among the predictor's."""
        return slice(self.parts[0].positions.start, self.parts[-1].positions.stop)

    @cached_property
    def tiles(self) -> Array:
        """(tiles, TILE): its cells, counted from its first."""
        first = self.positions.start
        return np.vstack([part.positions.start - first + part.cells.tiles for part in self.parts])

    @cached_property
    def slot(self) -> Array:
        """Where each of its cells first comes in the flattened `tiles`."""
        return np.unique(self.tiles, return_index=True)[1]


class Predictor(ABC):
    """Each output is a cell of one of its parts, and has a *position* among them all."""

    ensemble: Ensemble
    inputs: tuple[Input, ...]
    response: Response
    is_overview: bool = False  # Whether it stands in for a larger one.

    @property
    @abstractmethod
    def parts(self) -> list[Part]:
        """Its cells, in the groups in which it predicts."""

    @property
    def is_vast(self) -> bool:
        """Whether it has too many cells to hold all their predictions at once."""
        return False

    @cached_property
    def whole(self) -> Slab:
        """All its cells."""
        return Slab(self.parts)

    @cached_property
    def slabs(self) -> list[Slab]:
        """Those in which it is summed: just the `whole`, unless it is vast."""
        return [Slab([part]) for part in self.parts] if self.is_vast else [self.whole]

    def one_cell(self, position: int) -> Cells:
        """The cell at a position, alone."""
        part = next(part for part in self.parts if position < part.positions.stop)
        row = position - part.positions.start
        return part.cells.select(slice(row, row + 1))

    def points(self, values: Mapping[str, Array]) -> Array:
        """Where flows are predicted: `scaled`, but one that no run is near as the nearest flow."""
        return self.scaled(self.ensemble.coverage.nearest(values))

    def scaled(self, values: Mapping[str, Array]) -> Array:
        """Unit inputs (points, inputs). A value outside the design counts as its edge."""
        return unit_points(self.inputs, values).clip(0, 1)
