"""Weighted sums over predicted events, with as many events as the sum's own error calls for."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from emulation.arrays import Array
from emulation.grid.cells import TILE
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Predictor
from emulation.grid.tasks import Compute
from emulation.hazard.batches import DRAFTS, KEPT, Batch, Store
from emulation.scenario.events import Events
from emulation.scenario.flows import Flows

MOST_EVENTS = 2**17
MOST_BYTES = 3_000_000_000
# Events are doubled until each half of them is this close to the whole: summed over the cells, and
# at any one cell that matters. The whole is over twice as close to the truth.
_TOLERANCE, _CELL_TOLERANCE, _MATTERS = 0.03, 0.6, 1e-3
_SELDOM = 1e-4  # A threshold passed less often than this does not call for endless events.
_BATCH = 1024
# A narrow scenario needs new events at every step of a slider, but few show its shape.
_NARROW_DRAFT, _WIDE_DRAFT = 48, 512
_TRIAL_TILES = 32
_TRIAL_QUANTILE = 0.4  # Of the wet values: the threshold at which the sum is tried.
_ROWS_A_THREAD = 20_000


def _least_events(emulator: Emulator, events: Events) -> int:
    """More where they cost little, for the sake of the rare flows that reach far cells."""
    if events.dimensions < 2:
        return 512 if events.dimensions else 2
    runs = len(emulator.x)
    products = len(emulator) * max(2 * runs, 1000) + len(emulator.kernels) * runs**2 / 2
    return 4096 if products > 8e6 else 8192 if products > 4e6 else 16_384


def _doublings(least: int) -> Iterator[list[range]]:
    """The spans of the batches that make the first half, the second, and then each doubling."""
    start, stop = 0, least // 2
    while stop <= MOST_EVENTS:
        yield [range(first, min(first + _BATCH, stop)) for first in range(start, stop, _BATCH)]
        start, stop = stop, 2 * stop


def _other_levels(slots: Array, levels: Array) -> Array:
    """For each pair, how many lower levels its slot is paired with."""
    order = np.lexsort([levels, slots])
    distinct = np.cumsum(np.diff(levels[order], prepend=0) != 0)
    lower = np.empty(len(slots), int)
    lower[order] = distinct - distinct[np.searchsorted(slots[order], slots[order])]
    return lower


@lru_cache(maxsize=64)
def _enough(*_weighting: object) -> set[int]:
    """Where a trial leaves its number of events, for the next product or threshold to find."""
    return set()


class _Trial:
    """The sum at a sample of cells, as events are added.

    Its threshold is the ensemble's, not the scenario's: were the events to change with h_crit,
    a higher threshold could have a higher chance.
    """

    def __init__(self, emulator: Emulator, compute: Compute):
        self._compute = compute
        step = max(len(emulator.tiles) // _TRIAL_TILES, 1)
        self._tiles = np.arange(step // 2, len(emulator.tiles), step)
        positions = emulator.tiles[self._tiles]
        threshold = np.full(positions.shape, emulator.ensemble.wet_quantile(_TRIAL_QUANTILE))
        self._levels = emulator.response.part(positions).level(threshold).astype(np.float32)
        self._total = np.zeros_like(self._levels)

    def agrees(self, added: Sequence[Batch], weights: Array) -> bool:
        """Whether the batches just added, which double the events, agree with those before."""

        def share(batch: Batch) -> Array:
            total = np.zeros_like(self._levels)
            batch.add(weights, self._tiles, self._levels, 0.0, total)
            return total

        before = self._total
        self._total = before + sum(self._compute.map(share, added))
        earlier = weights[: added[0].span.start].sum()
        if not 0 < earlier < weights.sum():
            return False
        whole = self._total / weights.sum()
        gap = np.abs(before / earlier - whole)
        close = (gap <= _CELL_TOLERANCE * whole) | (whole < _MATTERS)
        return bool(gap.mean() <= _TOLERANCE * max(whole.mean(), _SELDOM) and close.all())


@dataclass(frozen=True, eq=False)
class EventSum:
    """A scenario's events, predicted and weighted. A `draft` has fewer than its error calls for."""

    predictor: Predictor
    events: Events
    batches: tuple[Batch, ...]
    weights: Array
    compute: Compute
    store: Store = KEPT
    draft: bool = False

    @classmethod
    def of(
        cls, emulator: Emulator, flows: Flows, compute: Compute, *, drafting: bool = False
    ) -> EventSum:
        """If `drafting`, use what has been predicted already, or else only a few events."""
        events = Events.of(flows)
        least = _least_events(emulator, events)
        enough = _enough(weakref.ref(emulator), events, least, *flows.independent.items())
        trial = None if enough else _Trial(emulator, compute)
        few = _WIDE_DRAFT if events.is_wide else _NARROW_DRAFT
        so_far = cls(emulator, events, (), np.empty(0), compute)
        for spans in _doublings(least):
            count = spans[-1].stop
            if drafting and count > few and not all(KEPT.holds(emulator, events, s) for s in spans):
                sketch = so_far if len(so_far) > few else cls._few(emulator, flows, compute, few)
                return replace(sketch, draft=True)
            added = [KEPT.batch(emulator, events, span, compute) for span in spans]
            batches = *so_far.batches, *added
            so_far = replace(so_far, batches=batches, weights=events.weights(flows, count))
            too_large = 2 * sum(batch.nbytes for batch in so_far.batches) > MOST_BYTES
            if (trial.agrees(added, so_far.weights) if trial else count in enough) or too_large:
                enough.add(count)
                break
        return so_far

    @classmethod
    def _few(cls, emulator: Emulator, flows: Flows, compute: Compute, count: int) -> EventSum:
        events = Events.of(flows, shared=False)
        batch = DRAFTS.batch(emulator, events, range(count), compute)
        return cls(emulator, events, (batch,), events.weights(flows, count), compute, DRAFTS)

    def for_others(self, predictors: Sequence[Predictor]) -> list[EventSum]:
        """The same events and weights, predicted by each."""
        spans, alone = (
            [batch.span for batch in self.batches],
            Compute(1, abandoned=self.compute.abandoned),
        )
        pairs = [(each, span) for each in predictors for span in spans]

        def batch(each: Predictor, span: range) -> Batch:
            return self.store.batch(each, self.events, span, alone)

        new = [pair for pair in pairs if not self.store.holds(pair[0], self.events, pair[1])]
        made = dict(zip(new, self.compute.map(lambda pair: batch(*pair), new), strict=True))
        return [
            replace(
                self,
                predictor=each,
                batches=tuple(made.get((each, span)) or batch(each, span) for span in spans),
            )
            for each in predictors
        ]

    def __len__(self) -> int:
        return len(self.weights)

    def _halves(self, tiles: Array, levels: Array, shift: float) -> Array:
        """(2, tiles, TILE): the sums over the first half of the events, and over the second."""
        share = len(tiles) / len(self.predictor.tiles)
        rows = share * sum(len(batch.rows) for batch in self.batches)
        threads = min(max(int(rows // _ROWS_A_THREAD), 1), self.compute.threads)

        def sum_part(first: int) -> Array:
            own_tiles = np.ascontiguousarray(tiles[first::threads])
            own_levels = np.ascontiguousarray(levels[first::threads], np.float32)
            out = np.zeros((2, *own_levels.shape), np.float32)
            for batch in self.batches:
                half = out[2 * batch.span.start // len(self)]
                batch.add(self.weights, own_tiles, own_levels, shift, half)
            return out

        halves = np.empty((2, len(tiles), TILE), np.float32)
        for first, part in enumerate(self.compute.map(sum_part, range(threads))):
            halves[:, first::threads] = part
        return halves

    def everywhere(self, levels: Array, shift: float = 0.0) -> tuple[Array, float]:
        """P(latent > level) at every fitted cell, and the sum's own relative error over them all.

        The mean is moved by `shift` sd. The error is NaN if there is only one batch.
        """
        slot = self.predictor.slot
        tiled = np.broadcast_to(levels, len(slot))[self.predictor.tiles]
        halves = self._halves(np.arange(len(tiled)), tiled, shift).reshape(2, -1)
        first, second = halves.take(slot, axis=1)
        total = np.minimum((first + second) / self.weights.sum(), 1)
        if len(self.batches) == 1:
            return total, np.nan
        gap = np.abs(first / self.weights[: len(self) // 2].sum() - total)
        return total, float(gap.sum() / max(total.sum(), 1e-6))

    def at(self, positions: Array, levels: Array, shift: float = 0.0) -> Array:
        """P(latent > level), for pairs of a fitted cell's position and a level."""
        slots, count = self.predictor.slot[positions], len(self.predictor.tiles)
        tiles, lanes = np.divmod(slots, TILE)
        # The cells of a tile are summed at once, and again for each further level of any of them.
        passes, row = np.unique(_other_levels(slots, levels) * count + tiles, return_inverse=True)
        tiled = np.full((len(passes), TILE), levels.max(initial=0))
        tiled[row, lanes] = levels
        total = self._halves(passes % count, tiled, shift).sum(axis=0)[row, lanes]
        return np.minimum(total / self.weights.sum(), 1)

    def ceilings(self) -> Array:
        """For every fitted cell, a level that it cannot pass."""
        by_tile = np.max([batch.ceilings() for batch in self.batches], axis=0)
        return by_tile[self.predictor.slot // TILE]
