"""Predictions at a batch of events, kept in memory without the pairs that are surely dry."""

import threading
import weakref
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial

import numpy as np

from emulation.arrays import Array
from emulation.grid.cells import TILE
from emulation.grid.predictor import Part, Predictor
from emulation.grid.tasks import Compute
from emulation.hazard import exceedance
from emulation.scenario.events import Events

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
    def predict(cls, predictor: Predictor, events: Events, span: range, compute: Compute) -> Batch:
        """The slow step of every product."""
        points = predictor.points(events.values(span))
        parts = compute.map(partial(_rows_of, points), predictor.parts)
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


class Store:
    """The batches that were used last, up to some bytes. All visitors share it."""

    def __init__(self, most_bytes: int):
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._batches = OrderedDict[tuple[object, Events, range], Batch]()
        self._bytes = 0

    def holds(self, predictor: Predictor, events: Events, span: range) -> bool:
        """Whether `batch` would return at once."""
        return (weakref.ref(predictor), events, span) in self._batches

    def batch(self, predictor: Predictor, events: Events, span: range, compute: Compute) -> Batch:
        """Predicted now, if it is not here. The batches of one sum never push each other out."""
        key = weakref.ref(predictor), events, span
        batch = self._batches.get(key) or Batch.predict(predictor, events, span, compute)
        with self._lock:
            if self._batches.pop(key, None) is None:
                self._bytes += batch.nbytes
            self._batches[key] = batch
            while self._bytes > self._most_bytes and next(iter(self._batches))[:2] != key[:2]:
                self._bytes -= self._batches.popitem(last=False)[1].nbytes
        return batch

    def clear(self) -> None:
        """Forget them all."""
        with self._lock:
            self._batches.clear()
            self._bytes = 0


KEPT = Store(1_200_000_000)
# Apart, so that a long drag cannot push out what took seconds to make.
DRAFTS = Store(50_000_000)
