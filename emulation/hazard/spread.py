"""From each member's chances per flow to a mean, percentiles, and the share of each doubt.

A *table* is one stream's chances (values, shifts, members), at `SHIFTS` or at no shift alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation.arrays import Array
from emulation.compiled import compiling
from emulation.scenario.estimates import SCORE_95
from emulation.scenario.outlook import Branch, Doubt, Draws

# Between these, the fourth root of a chance is close to linear in the emulator's error.
SHIFTS = tuple((SCORE_95 * np.linspace(-1, 1, 5)).tolist())
_FOR_A_MEAN, _FOR_PERCENTILES, _FOR_SHARES = 512, 2048, 256
_FEWER_IF_ROUGH = 8
# A percentile is the mean of the draws between these, which is far steadier than any one of them.
_ABOUT_A_PERCENTILE = 0.035, 0.0665
# In a variance of logarithms, a draw counts as no less than this share of the 95th percentile.
_FLOOR = np.float32(1e-3)


def _count(usual: int, rough: bool) -> int:
    return usual // _FEWER_IF_ROUGH if rough else usual


def chance_of(expected: Array) -> Array:
    """Of at least one, where so many are to be expected."""
    half = np.tanh(expected / 2)  # As exact as expm1, which has no SIMD on most processors.
    return 2 * half / (1 + half)


@compiling(fastmath=True)
def _add_draws(
    roots: Array, index: Array, step: int, part: Array, counts: Array, out: Array
) -> None:
    """Each draw lies a `part` of the way from its `index` in `roots` to that `step` further on."""
    for value in range(len(out)):
        own = roots[value]
        for draw in range(len(index)):
            at = np.uintp(index[draw])
            root = own[at] + part[draw] * (own[at + np.uintp(step)] - own[at])
            root = max(root, np.float32(0))
            out[value, draw] += counts[draw] * (root * root) * (root * root)


@dataclass(frozen=True, eq=False)
class Mean:
    """Over one branch's doubts. The emulator's is in each chance already."""

    branch: Branch
    rough: bool

    @cached_property
    def _draws(self) -> Draws:
        return self.branch.draws(_count(_FOR_A_MEAN, self.rough) if self.branch.doubts else 1)

    def parts(self, chances: Sequence[Array]) -> list[Array]:
        """The mean count of each stream's flows that pass, from its chances (values, members)."""
        draws = self._draws
        found = []
        for counts, own in zip(draws.counts.T, chances, strict=True):
            by_member = np.bincount(draws.member % own.shape[1], counts, own.shape[1])
            found.append(own @ (by_member / len(counts)).astype(own.dtype))
        return found

    def chance(self, chances: Sequence[Array]) -> Array:
        """That at least one passes."""
        draws = self._draws
        expected = np.float32(0)
        for counts, own in zip(draws.counts.T, chances, strict=True):
            drawn = own.T if own.shape[1] == 1 else np.ascontiguousarray(own.T)[draws.member]
            expected = expected + drawn * counts.astype(own.dtype)[:, None]
        return chance_of(np.asarray(expected)).mean(axis=0)


def _basis(draws: Draws) -> tuple[Array, list[Doubt]]:
    """Orthonormal columns for a straight and a curved effect of each doubt, and their kinds."""
    kinds = [kind for kind, _ in draws.scores]
    scores = np.column_stack([score for _, score in draws.scores])
    columns = np.column_stack([np.ones(len(scores)), scores, scores**2])
    basis = np.linalg.qr(columns)[0][:, 1:]
    return basis.astype(np.float32), (2 * kinds)[: basis.shape[1]]


def _expected(draws: Draws, tables: Sequence[Array], out: Array) -> Array:
    """Add to `out` (values, draws) the count of flows that pass."""
    place = (draws.shift - SHIFTS[0]) / (SHIFTS[1] - SHIFTS[0])
    below = np.floor(place).clip(0, len(SHIFTS) - 2).astype(int)
    part = (place - below).astype(np.float32)
    for counts, table in zip(draws.counts.T, tables, strict=True):
        members = table.shape[2]
        roots = np.sqrt(np.sqrt(table, dtype=np.float32)).reshape(len(table), -1)
        index = below * members + draws.member % members
        _add_draws(roots, index, members, part, counts.astype(np.float32), out)
    return out


@dataclass(frozen=True, eq=False)
class Spread:
    """Of the count of flows that pass, over all the branches. Each has its streams' tables."""

    branches: Sequence[Branch]
    rough: bool

    @cached_property
    def _draws(self) -> list[Draws | None]:
        """In proportion to the branches' weights."""
        shares = np.cumsum([each.weight for each in self.branches])
        ends = np.rint(shares * _count(_FOR_PERCENTILES, self.rough))
        counts = np.diff(ends, prepend=0).astype(int).tolist()
        return [b.draws(n) if n else None for b, n in zip(self.branches, counts, strict=True)]

    def percentiles(self, tables: Sequence[Sequence[Array]]) -> tuple[Array, Array]:
        """The 5th and the 95th."""
        rows = len(tables[0][0])
        each = [
            _expected(draws, own, np.zeros((rows, len(draws.shift)), np.float32))
            for draws, own in zip(self._draws, tables, strict=True)
            if draws
        ]
        drawn = np.hstack(each) if len(each) > 1 else each[0]
        first, last = (round(share * drawn.shape[1]) for share in _ABOUT_A_PERCENTILE)
        drawn.partition(last, axis=1)
        drawn[:, last:].partition(-last, axis=1)
        tails = np.sort(drawn[:, :last])[:, first:], np.sort(drawn[:, -last:])[:, :-first]
        low, high = (np.sqrt(np.sqrt(tail)).mean(axis=1) ** 4 for tail in tails)
        return low, high

    @cached_property
    def _explaining(self) -> list[tuple[Draws, Array, list[Doubt]]]:
        return [(draws := each.draws(_FOR_SHARES), *_basis(draws)) for each in self.branches]

    def variances(self, tables: Sequence[Sequence[Array]], high: Array) -> dict[Doubt, Array]:
        """Of its logarithm: what each kind of doubt explains by itself."""
        weights = np.array([each.weight for each in self.branches])
        found = dict.fromkeys(Doubt, np.zeros(len(high)))
        floor = np.maximum(_FLOOR * high, np.float32(1e-30))
        means = []
        for weight, own, (draws, basis, kinds) in zip(
            weights, tables, self._explaining, strict=True
        ):
            logs = np.log(_expected(draws, own, np.repeat(floor[:, None], _FOR_SHARES, axis=1)))
            means.append(logs.mean(axis=1))
            for kind, column in zip(kinds, (logs @ basis).T, strict=True):
                found[kind] = found[kind] + weight * column**2 / _FOR_SHARES
        found[Doubt.ALTERNATIVES] = weights @ (means - weights @ np.array(means)) ** 2
        return found
