"""Batches of predictions: made when they are first summed, and then kept for all visitors."""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from emulation.arrays import Array
from emulation.grid.predictor import Predictor, Slab
from emulation.grid.tasks import Compute
from emulation.hazard.batches import Batch
from emulation.scenario.events import Events


class _Owner(NamedTuple):
    """What the batches of one sum have in common."""

    predictor: weakref.ref[Predictor]
    positions: slice
    events: Events


type _Key = tuple[_Owner, range]


class BatchCache:
    """The batches that were used last, up to some bytes."""

    def __init__(self, most_bytes: int):
        self._most_bytes = most_bytes
        self._lock = threading.Lock()
        self._batches = OrderedDict[_Key, Batch]()
        self._bytes = 0

    def __contains__(self, key: _Key) -> bool:
        return key in self._batches

    def get(self, key: _Key, predict: Callable[[], Batch]) -> Batch:
        """Predicted now, if it is not here. Those that belong together never evict each other."""
        batch = self._batches.get(key) or predict()
        with self._lock:
            if self._batches.pop(key, None) is None:
                self._bytes += batch.nbytes
                self._forget_orphans()
            self._batches[key] = batch
            while self._bytes > self._most_bytes and next(iter(self._batches))[0] != key[0]:
                self._bytes -= self._batches.popitem(last=False)[1].nbytes
        return batch

    def _forget_orphans(self) -> None:
        for key in [key for key in self._batches if key[0].predictor() is None]:
            self._bytes -= self._batches.pop(key).nbytes

    def clear(self) -> None:
        """Forget them all."""
        with self._lock:
            self._batches.clear()
            self._bytes = 0


KEPT = BatchCache(1_200_000_000)
# These are apart, so that none evicts what is in use and took seconds to make.
_DRAFTS = BatchCache(50_000_000)
_OVERVIEWS = BatchCache(400_000_000)
_PASSING = BatchCache(150_000_000)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Of a predictor's cells, at some `spans` of events. A `sketch`'s are soon forgotten."""

    predictor: Predictor
    events: Events
    spans: tuple[range, ...]
    sketch: bool = False
    _points: dict[range, Array] = field(default_factory=dict, init=False)
    _held: dict[range, Batch] = field(default_factory=dict, init=False)

    @cached_property
    def _cache(self) -> BatchCache:
        if self.predictor.is_vast:
            return _PASSING
        if self.sketch:
            return _DRAFTS
        return _OVERVIEWS if self.predictor.is_overview else KEPT

    def _key(self, slab: Slab, span: range) -> _Key:
        return _Owner(weakref.ref(self.predictor), slab.positions, self.events), span

    @property
    def are_made(self) -> bool:
        """Whether every batch is in memory."""
        slabs = self.predictor.slabs
        return all(self._key(slab, span) in self._cache for slab in slabs for span in self.spans)

    def batch(self, slab: Slab, span: range, compute: Compute) -> Batch:
        """Unless the predictor is vast, it is then held for as long as these predictions are."""

        def predict() -> Batch:
            if span not in self._points:
                self._points[span] = self.predictor.points(self.events.values(span))
            return Batch.predict(slab, self._points[span], span, compute)

        batch = self._held.get(span) or self._cache.get(self._key(slab, span), predict)
        if not self.predictor.is_vast:
            self._held[span] = batch
        return batch

    def of(self, slab: Slab, compute: Compute) -> list[Batch]:
        """A slab's batch for each span."""
        return [self.batch(slab, span, compute) for span in self.spans]
