"""Predictions at a batch of events, without the pairs that are surely dry."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from emulation.arrays import Array
from emulation.grid.cells import TILE
from emulation.grid.predictor import Part, Slab
from emulation.grid.tasks import Compute
from emulation.hazard import exceedance

_OVERHEAD_BYTES = 10_000


def _rows_of(points: Array, part: Part) -> tuple[Array, Array, Array, Array]:
    cells = part.cells
    terms = cells.terms(points)
    variance = cells.sd[cells.tiles] ** 2
    ceiling, kept = exceedance.score(terms.tiled, terms.unexplained, terms.amplitude, variance)
    counts = kept.sum(axis=1)
    event = np.argsort(np.where(kept, -ceiling, np.inf), axis=1)[
        np.arange(len(points)) < counts[:, None]
    ]
    tile = np.repeat(np.arange(len(counts)), counts)
    rows = np.empty((len(tile), 3), np.float32)
    rows[:, exceedance.CEILING] = ceiling[tile, event]
    packed = np.empty((len(tile), 2, TILE), np.int16)
    exceedance.pack(terms.tiled, terms.amplitude, tile, event, packed, rows)
    return counts, event.astype(np.uint16), rows, packed


@dataclass(frozen=True, eq=False)
class Batch:
    """The rows that `exceedance.integrate` reads, for the events of `span`."""

    span: range
    first_row: Array
    event: Array
    rows: Array
    cells: Array

    @classmethod
    def predict(cls, slab: Slab, points: Array, span: range, compute: Compute) -> Batch:
        """The slow step of every product."""
        parts = compute.map(partial(_rows_of, points), slab.parts)
        counts, *arrays = map(np.concatenate, zip(*parts, strict=True))
        return cls(span, np.append(0, np.cumsum(counts)), *arrays)

    @property
    def nbytes(self) -> int:
        """Of memory."""
        return self.rows.nbytes + self.cells.nbytes + _OVERHEAD_BYTES

    def add(self, weights: Array, tiles: Array, levels: Array, shift: float, out: Array) -> None:
        """Add its events' share of a sum, given the `weights` (events, members) of them all."""
        arrays = self.first_row, self.event, self.rows, self.cells
        own = weights[self.span.start : self.span.stop]
        integrate = exceedance.integrate if own.shape[1] == 1 else exceedance.integrate_many
        integrate(*arrays, own, tiles, levels, np.float32(shift), out)

    def ceilings(self) -> Array:
        """Of each tile: the level that none of its cells could pass."""
        tops = np.append(self.rows[:, exceedance.CEILING], 0)[self.first_row[:-1]]
        return np.where(np.diff(self.first_row) > 0, tops, 0).clip(0)
