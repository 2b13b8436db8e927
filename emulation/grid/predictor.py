"""Fitted outputs that are predicted together: a grid's cells, or summaries of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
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


class Predictor(ABC):
    """Each output is a cell of one of its parts, and has a *position* among them all."""

    ensemble: Ensemble
    inputs: tuple[Input, ...]
    response: Response

    @property
    @abstractmethod
    def parts(self) -> list[Part]:
        """The pieces in which it predicts."""

    @cached_property
    def tiles(self) -> Array:
        """The positions (tiles, TILE) of all the parts' tiles."""
        return np.vstack([part.positions.start + part.cells.tiles for part in self.parts])

    @cached_property
    def slot(self) -> Array:
        """Where each position first comes in the flattened `tiles`."""
        return np.unique(self.tiles, return_index=True)[1]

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
