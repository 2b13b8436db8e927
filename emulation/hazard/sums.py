"""Weighted sums over predicted events, with as many events as the sum's own error calls for."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.grid.cells import TILE
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Predictor, Slab
from emulation.grid.tasks import Compute
from emulation.hazard.predictions import Predictions
from emulation.scenario.events import Events
from emulation.scenario.flows import Flows

MOST_EVENTS = 2**17
MOST_BYTES = 3_000_000_000
_MOST_PAIRS = 2**35  # Of cell and event, on a grid too vast to be held: minutes of work.
# Events are doubled until each half of them is this close to the whole: summed over the cells, and
# at any one cell that matters. The whole is over twice as close to the truth.
_TOLERANCE, _CELL_TOLERANCE, _MATTERS = 0.03, 0.6, 1e-3
_SELDOM = 1e-4  # A threshold passed less often than this does not call for endless events.
_BATCH = 1024
# A narrow scenario needs new events at every step of a slider, but few show its shape.
_NARROW_DRAFT, _WIDE_DRAFT = 48, 512
_TRIAL_TILES = 32
_TRIAL_QUANTILE = 0.4  # Of the wet values: the threshold at which the sum is tried.
_PAIRS_IF_HURRIED = 20_000_000  # Of cell and event: a few milliseconds of summing.
_ROWS_A_THREAD = 120_000  # Fewer are summed sooner than they are handed over.
# For members that cannot share events: how many they have together, and the least that one has.
_AMONG_ALL = 2**15
_LEAST_ALONE = 256


def _least_events(emulator: Emulator, events: Events) -> int:
    """More where they cost little, for the sake of the rare flows that reach far cells."""
    if events.dimensions < 2:
        return 512 if events.dimensions else 2
    runs = len(emulator.x)
    products = len(emulator) * max(2 * runs, 1000) + len(emulator.kernels) * runs**2 / 2
    usual = 4096 if products > 8e6 else 8192 if products > 4e6 else 16_384
    # Over two wide inputs, half as many do as well. A flow of one size has sharper edges.
    return usual // 2 if events.dimensions == 2 and events.is_wide else usual


def _few(events: Events) -> int:
    return _WIDE_DRAFT if events.is_wide else _NARROW_DRAFT


def _spans(count: int) -> tuple[range, ...]:
    """Those of the batches for so many events."""
    return tuple(range(first, min(first + _BATCH, count)) for first in range(0, count, _BATCH))


def _doublings(least: int) -> Iterator[tuple[range, ...]]:
    """The spans of half the `least` events, of them all, and then of twice as many each time."""
    spans = _spans(least // 2)
    while (count := spans[-1].stop) <= MOST_EVENTS:
        yield spans
        spans += tuple(range(count + each.start, count + each.stop) for each in _spans(count))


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


class SumError(NamedTuple):
    """Summed over some cells: how far half of the events' chance is from that of all; and that."""

    gap: float
    total: float


@dataclass(frozen=True, eq=False)
class EventSum:
    """Predictions at events, with a column of `weights` for each of the members that share them.

    A `draft` has fewer events than its error calls for.
    """

    predictions: Predictions
    weights: Array
    compute: Compute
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
        few = _few(events)
        weighting = [*flows.independent.values() for flows in members]
        enough = _enough(weakref.ref(emulator), events, least, *weighting)
        so_far = None
        for spans in _doublings(least):
            count = spans[-1].stop
            predictions = Predictions(emulator, events, spans)
            if drafting and count > few and not predictions.are_made:
                return replace(so_far, draft=True) if so_far and len(so_far) > few else None
            so_far = cls(predictions, _kept_weights(events, members, count), compute)
            if count in enough or (not enough and so_far._suffices(emulator, least)):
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
        predictions = Predictions(emulator, events, _spans(count))
        if drafting and not predictions.are_made:
            return None
        return cls(predictions, _weights(events, members, count), compute)

    @classmethod
    def sketch(cls, emulator: Emulator, flows: Flows, like: Events, compute: Compute) -> EventSum:
        """A draft, from a few events of its own in place of some shared ones."""
        events = Events.own(flows)
        count = _few(like)
        predictions = Predictions(emulator, events, _spans(count), sketch=True)
        return cls(predictions, _weights(events, (flows,), count), compute, draft=True)

    def hurried(self) -> EventSum:
        """A draft from its first batches, if all of them would hold up a slider."""
        cells = len(self.predictor.whole.slot)
        spans = self.predictions.spans[: max(_PAIRS_IF_HURRIED // (cells * _BATCH), 1)]
        if spans == self.predictions.spans:
            return self
        fewer = replace(self.predictions, spans=spans)
        return EventSum(fewer, self.weights[: spans[-1].stop], self.compute, draft=True)

    def for_others(self, predictors: Sequence[Predictor]) -> list[EventSum]:
        """The same events and weights, predicted by each."""
        every = [replace(self.predictions, predictor=each) for each in predictors]
        new = [(each, span) for each in every if not each.are_made for span in each.spans]

        def predict(pair: tuple[Predictions, range]) -> None:
            predictions, span = pair
            predictions.batch(predictions.predictor.whole, span, self.compute)

        self.compute.map(predict, new)
        return [replace(self, predictions=each) for each in every]

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def predictor(self) -> Predictor:
        """Whose predictions these are."""
        return self.predictions.predictor

    def _suffices(self, emulator: Emulator, least: int) -> bool:
        """Whether its halves agree at a sample of cells, or twice the events would be too many.

        The threshold is the ensemble's, not the scenario's: were the events to change with h_crit,
        a higher threshold could have a higher chance.
        """
        if self._is_too_large_to_double(emulator):
            return True
        if len(self) < least:
            return False
        tiles = emulator.whole.tiles
        step = max(len(tiles) // _TRIAL_TILES, 1)
        positions = tiles[step // 2 :: step].ravel()
        threshold = np.full(len(positions), emulator.ensemble.wet_quantile(_TRIAL_QUANTILE))
        levels = emulator.response.part(positions).level(threshold)
        weights = _pooled(self.weights)
        first, second = replace(self, weights=weights)._halves_at(positions, levels, 0.0)
        earlier = weights[: len(self) // 2].sum()
        if not 0 < earlier < weights.sum():
            return False
        whole = (first + second) / weights.sum()
        gap = np.abs(first / earlier - whole)
        close = (gap <= _CELL_TOLERANCE * whole) | (whole < _MATTERS)
        return bool(gap.mean() <= _TOLERANCE * max(whole.mean(), _SELDOM) and close.all())

    def _is_too_large_to_double(self, emulator: Emulator) -> bool:
        if emulator.is_vast:
            return 2 * len(self) * len(emulator) > _MOST_PAIRS
        batches = self.predictions.of(emulator.whole, self.compute)
        return 2 * sum(batch.nbytes for batch in batches) > MOST_BYTES

    def _halves(self, slab: Slab, tiles: Array, levels: Array, shift: float) -> Array:
        """(2, tiles, TILE, members): the sums over each half of the events, at a slab's tiles."""
        batches = self.predictions.of(slab, self.compute)
        members = self.weights.shape[1]
        rows = len(tiles) / len(slab.tiles) * sum(len(batch.rows) for batch in batches)
        threads = min(max(int(rows // _ROWS_A_THREAD), 1), self.compute.threads)

        def sum_part(first: int) -> Array:
            own_tiles = np.ascontiguousarray(tiles[first::threads])
            own_levels = np.ascontiguousarray(levels[first::threads], np.float32)
            out = np.zeros((2, *own_levels.shape, members), np.float32)
            for batch in batches:
                half = out[2 * batch.span.start // len(self)]
                batch.add(self.weights, own_tiles, own_levels, shift, half)
            return out

        halves = np.empty((2, len(tiles), TILE, members), np.float32)
        for first, part in enumerate(self.compute.map(sum_part, range(threads))):
            halves[:, first::threads] = part
        return halves

    def _halves_at(self, positions: Array, levels: Array, shift: float) -> Array:
        """(2, pairs, members)."""
        slabs = self.predictor.slabs
        starts = [slab.positions.start for slab in slabs]
        within = np.searchsorted(starts, positions, side="right") - 1
        halves = np.empty((2, len(positions), self.weights.shape[1]), np.float32)

        def fill(index: int) -> None:
            slab = slabs[index]
            pairs = np.flatnonzero(within == index)
            slots = slab.slot[positions[pairs] - starts[index]]
            own = levels[pairs]
            tiles, lanes = np.divmod(slots, TILE)
            # A tile's cells are summed at once, and again for each further level of any of them.
            count = len(slab.tiles)
            passes, row = np.unique(_other_levels(slots, own) * count + tiles, return_inverse=True)
            tiled = np.full((len(passes), TILE), own.max(initial=0))
            tiled[row, lanes] = own
            halves[:, pairs] = self._halves(slab, passes % count, tiled, shift)[:, row, lanes]

        self.compute.map(fill, np.flatnonzero(np.bincount(within)).tolist())
        return halves

    @cached_property
    def _total(self) -> Array:
        return self.weights.sum(axis=0, dtype=float).clip(1e-30).astype(np.float32)

    def over(self, slab: Slab, levels: Array, shift: float) -> tuple[Array, SumError | None]:
        """P(latent > level) (a slab's cells, members), with the mean moved by `shift` sd.

        A sum of only one batch has no measure of its own error.
        """
        tiled = np.broadcast_to(levels, len(slab.slot))[slab.tiles]
        halves = self._halves(slab, np.arange(len(tiled)), tiled, shift)
        first, second = halves.reshape(2, tiled.size, -1).take(slab.slot, axis=1)
        total = np.minimum((first + second) / self._total, 1)
        if len(self.predictions.spans) == 1:
            return total, None
        gap = np.abs(first[:, 0] / self.weights[: len(self) // 2, 0].sum() - total[:, 0])
        return total, SumError(float(gap.sum()), float(total[:, 0].sum()))

    def at(self, positions: Array, levels: Array, shift: float = 0.0) -> Array:
        """P(latent > level) (pairs, members), for pairs of a fitted cell's position and a level."""
        return np.minimum(self._halves_at(positions, levels, shift).sum(axis=0) / self._total, 1)

    def ceilings(self, slab: Slab) -> Array:
        """For each of a slab's cells, a level that it cannot pass."""
        batches = self.predictions.of(slab, self.compute)
        return np.max([batch.ceilings() for batch in batches], axis=0)[slab.slot // TILE]
