"""Weighted sums over predicted events, with as many events as the sum's own error calls for."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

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
# For members that cannot share events: how many they have together, and the least that one has.
_AMONG_ALL, _LEAST_ALONE = 2**15, 256


def _least_events(emulator: Emulator, events: Events) -> int:
    """More where they cost little, for the sake of the rare flows that reach far cells."""
    if events.dimensions < 2:
        return 512 if events.dimensions else 2
    runs = len(emulator.x)
    products = len(emulator) * max(2 * runs, 1000) + len(emulator.kernels) * runs**2 / 2
    return 4096 if products > 8e6 else 8192 if products > 4e6 else 16_384


def _few(events: Events) -> int:
    return _WIDE_DRAFT if events.is_wide else _NARROW_DRAFT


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


def _weights(events: Events, members: tuple[Flows, ...], count: int) -> Array:
    return np.column_stack([events.weights(flows, count) for flows in members])


_kept_weights = lru_cache(maxsize=24)(_weights)


def _pooled(weights: Array) -> Array:
    """One column that stands for all the members' alike."""
    if weights.shape[1] == 1:
        return weights
    return (weights / weights.sum(axis=0).clip(1e-30)).mean(axis=1, keepdims=True)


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
        self._mean = np.zeros((*positions.shape, 1), np.float32)

    def agrees(self, added: Sequence[Batch], weights: Array) -> bool:
        """Whether the batches just added, which double the events, agree with those before."""

        def share(batch: Batch) -> Array:
            total = np.zeros_like(self._mean)
            batch.add(weights, self._tiles, self._levels, 0.0, total)
            return total

        # Means are kept, not sums, as each doubling's weights have a scale of their own.
        before, earlier = self._mean, weights[: added[0].span.start].sum()
        total = earlier * before + sum(self._compute.map(share, added))
        self._mean = whole = total / max(weights.sum(), np.float32(1e-30))
        if not 0 < earlier < weights.sum():
            return False
        gap = np.abs(before - whole)
        close = (gap <= _CELL_TOLERANCE * whole) | (whole < _MATTERS)
        return bool(gap.mean() <= _TOLERANCE * max(whole.mean(), _SELDOM) and close.all())


@dataclass(frozen=True, eq=False)
class EventSum:
    """Events, predicted, with a column of `weights` for each of the members that share them.

    A `draft` has fewer than its error calls for.
    """

    predictor: Predictor
    events: Events
    batches: tuple[Batch, ...]
    weights: Array
    compute: Compute
    store: Store = KEPT
    draft: bool = False

    @classmethod
    def of(
        cls,
        emulator: Emulator,
        events: Events,
        members: tuple[Flows, ...],
        compute: Compute,
        *,
        drafting: bool = False,
    ) -> EventSum | None:
        """If `drafting`, use only what has been predicted already; None if that is too little."""
        least = _least_events(emulator, events)
        weighting = [*flows.independent.values() for flows in members]
        enough = _enough(weakref.ref(emulator), events, least, *weighting)
        trial = None if enough else _Trial(emulator, compute)
        few = _few(events)
        so_far = cls(emulator, events, (), np.empty(0), compute)
        for spans in _doublings(least):
            count = spans[-1].stop
            if drafting and count > few and not all(KEPT.holds(emulator, events, s) for s in spans):
                return replace(so_far, draft=True) if len(so_far) > few else None
            added = [KEPT.batch(emulator, events, span, compute) for span in spans]
            batches = *so_far.batches, *added
            so_far = replace(so_far, batches=batches, weights=_kept_weights(events, members, count))
            too_large = 2 * sum(batch.nbytes for batch in so_far.batches) > MOST_BYTES
            agrees = trial.agrees(added, _pooled(so_far.weights)) if trial else count in enough
            if agrees or too_large:
                enough.add(count)
                break
        return so_far

    @classmethod
    def among(
        cls,
        emulator: Emulator,
        events: Events,
        members: tuple[Flows, ...],
        compute: Compute,
        *,
        drafting: bool = False,
        sets: int,
    ) -> EventSum | None:
        """The same, for one of so many `sets` of events whose errors cancel in their mean."""
        count = max(_AMONG_ALL >> (sets - 1).bit_length(), _LEAST_ALONE)
        count = min(count, _least_events(emulator, events))
        spans = [range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH)]
        if drafting and not all(KEPT.holds(emulator, events, span) for span in spans):
            return None
        batches = tuple(KEPT.batch(emulator, events, span, compute) for span in spans)
        return cls(emulator, events, batches, _weights(events, members, count), compute)

    @classmethod
    def sketch(cls, emulator: Emulator, flows: Flows, like: Events, compute: Compute) -> EventSum:
        """A draft, from a few events of its own in place of some shared ones."""
        events, count = Events.own(flows), _few(like)
        batch = DRAFTS.batch(emulator, events, range(count), compute)
        weights = _weights(events, (flows,), count)
        return cls(emulator, events, (batch,), weights, compute, DRAFTS, draft=True)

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
        """(2, tiles, TILE, members): the sums over each half of the events."""
        share = len(tiles) / len(self.predictor.tiles)
        members = self.weights.shape[1]
        rows = share * sum(len(batch.rows) for batch in self.batches)
        threads = min(max(int(rows // _ROWS_A_THREAD), 1), self.compute.threads)

        def sum_part(first: int) -> Array:
            own_tiles = np.ascontiguousarray(tiles[first::threads])
            own_levels = np.ascontiguousarray(levels[first::threads], np.float32)
            out = np.zeros((2, *own_levels.shape, members), np.float32)
            for batch in self.batches:
                half = out[2 * batch.span.start // len(self)]
                batch.add(self.weights, own_tiles, own_levels, shift, half)
            return out

        halves = np.empty((2, len(tiles), TILE, members), np.float32)
        for first, part in enumerate(self.compute.map(sum_part, range(threads))):
            halves[:, first::threads] = part
        return halves

    @cached_property
    def _total(self) -> Array:
        return self.weights.sum(axis=0, dtype=float).clip(1e-30).astype(np.float32)

    def everywhere(self, levels: Array, shift: float = 0.0) -> tuple[Array, float]:
        """P(latent > level) (fitted cells, members), and the sum's own relative error.

        The mean is moved by `shift` sd. The error is NaN if there is only one batch.
        """
        slot = self.predictor.slot
        tiled = np.broadcast_to(levels, len(slot))[self.predictor.tiles]
        halves = self._halves(np.arange(len(tiled)), tiled, shift).reshape(2, tiled.size, -1)
        first, second = halves.take(slot, axis=1)
        total = np.minimum((first + second) / self._total, 1)
        if len(self.batches) == 1:
            return total, np.nan
        gap = np.abs(first[:, 0] / self.weights[: len(self) // 2, 0].sum() - total[:, 0])
        return total, float(gap.sum() / max(total[:, 0].sum(), 1e-6))

    def at(self, positions: Array, levels: Array, shift: float = 0.0) -> Array:
        """P(latent > level) (pairs, members), for pairs of a fitted cell's position and a level."""
        slots, count = self.predictor.slot[positions], len(self.predictor.tiles)
        tiles, lanes = np.divmod(slots, TILE)
        # The cells of a tile are summed at once, and again for each further level of any of them.
        passes, row = np.unique(_other_levels(slots, levels) * count + tiles, return_inverse=True)
        tiled = np.full((len(passes), TILE), levels.max(initial=0))
        tiled[row, lanes] = levels
        total = self._halves(passes % count, tiled, shift).sum(axis=0)[row, lanes]
        return np.minimum(total / self._total, 1)

    def ceilings(self) -> Array:
        """For every fitted cell, a level that it cannot pass."""
        by_tile = np.max([batch.ceilings() for batch in self.batches], axis=0)
        return by_tile[self.predictor.slot // TILE]
