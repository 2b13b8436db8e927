"""Searching an emulator's inputs for the highest score, and for all that score about as high."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
lazy from scipy.optimize import differential_evolution

from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.inputs import Input, outside
from emulation.ensemble.planning import sobol
from emulation.errors import FieldError, InputError
from emulation.scenario.drawing import Values

# A value, or the two ends of a range.
Known = Mapping[str, float | tuple[float, float]]

_STARTS, _POPULATION, _GENERATIONS = 1024, 48, 20
_WIDENINGS, _TRIED_AT_ONCE = 6, 160


def _narrowed(over: Input, known: float | tuple[float, float]) -> Input:
    """To what is known of it, within the design."""
    low, high = np.broadcast_to(known, 2).tolist()
    if not np.isfinite([low, high]).all():
        raise InputError(f"The event's {over.label} must be a number.")
    if over.period:
        width = (high - low) % over.period if high - low != over.period else over.period
        low = float(over.from_unit(over.to_unit(low)))
        high = low + width
    elif not low <= high:
        cause = f"its range must rise; got {low:g} to {high:g}."
        raise FieldError(f"{over.label}: {cause}", ("known", over.column), cause)
    if over.wraps:
        return replace(over, low=low, high=high)
    slack = 1e-9 * (over.high - over.low)
    if not (low <= over.high + slack and high >= over.low - slack):
        cause = f"the runs cover only {over.describe()}."
        raise FieldError(f"The event's {over.label}: {cause}", ("known", over.column), cause)
    return replace(over, low=max(min(low, over.high), over.low), high=min(high, over.high))


def ranges_of(design: Design, known: Known) -> dict[str, Input]:
    """Each emulated input, over just the range that is to be searched."""
    given = {design.find(name).name: value for name, value in known.items()}
    if len(given) < len(known):
        raise InputError("An input is given twice, under two names. Keep one.")
    inputs = design.inputs.items()
    return {n: _narrowed(over, given[n]) if n in given else over for n, over in inputs}


@dataclass
class Search:
    """Points (count, ranges) are in shares of each range. It keeps every one that it has scored."""

    ranges: dict[str, Input]
    score: Callable[[Values], Array]
    _points: list[Array] = field(default_factory=list, init=False)
    _scores: list[Array] = field(default_factory=list, init=False)

    @property
    def _wraps(self) -> Array:
        return np.array([over.wraps for over in self.ranges.values()])

    def _values(self, points: Array) -> Values:
        pairs = zip(self.ranges.items(), points.T, strict=True)
        return {name: over.from_unit(column) for (name, over), column in pairs}

    def _try(self, points: Array) -> Array:
        self._points.append(np.where(self._wraps, points % 1, points.clip(0, 1)))
        self._scores.append(self.score(self._values(self._points[-1])))
        return self._scores[-1]

    def _ranked(self) -> tuple[Array, Array]:
        """All so far, the best first. Round a circle, each is on the turn nearest to the best."""
        points = np.vstack(self._points)
        scores = np.concatenate(self._scores)
        order = np.argsort(-scores, kind="stable")
        best = points[order[0]]
        points = np.where(self._wraps, (points - best + 0.5) % 1 + best - 0.5, points)
        return points[order], scores[order]

    def _start(self, likely: Values) -> None:
        self._try(sobol(_STARTS, len(self.ranges), seed=0))
        free = [over.high > over.low for over in self.ranges.values()]
        columns = [
            over.to_unit(likely[name]) if varies else np.zeros(len(likely[name]))
            for (name, over), varies in zip(self.ranges.items(), free, strict=True)
        ]
        points = np.column_stack(columns)
        self._try(np.where(outside(points), 0.5, points))

    def _climb(self) -> None:
        points = self._ranked()[0]
        low = np.where(self._wraps, points[0] - 0.5, 0)
        differential_evolution(
            lambda columns: -self._try(columns.T),
            np.column_stack([low, low + 1]),
            init=points[:_POPULATION],
            maxiter=_GENERATIONS,
            tol=0,
            recombination=0.9,
            polish=False,
            updating="deferred",
            vectorized=True,
            rng=0,
        )

    def _widen(self, tolerance: float, random: np.random.Generator) -> None:
        """Step on from the outermost good points, along any ridge that the good ones make."""
        points, scores = self._ranked()
        good = points[scores >= scores[0] - tolerance]
        outermost = good[np.r_[good.argmin(axis=0), good.argmax(axis=0)]]
        start = random.choice(outermost, _TRIED_AT_ONCE)
        onward = (start - random.choice(good, len(start))) * random.random((len(start), 1))
        aside = random.normal(size=start.shape) * random.choice([0.003, 0.02, 0.3], start.shape)
        self._try(start + onward + aside * (random.random(start.shape) < 0.5))

    def run(self, likely: Values, tolerance: float) -> tuple[Values, float]:
        """All that score within `tolerance` of the best, which comes first; and its score.

        `likely` are some inputs that are worth trying.
        """
        self._start(likely)
        self._climb()
        random = np.random.default_rng(0)
        for _ in range(_WIDENINGS):
            self._widen(tolerance, random)
        points, scores = self._ranked()
        return self._values(points[scores >= scores[0] - tolerance]), float(scores[0])
