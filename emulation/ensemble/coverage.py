"""Where the runs are. A declared range is no evidence: only runs that gave a result are.

All of it is on the inputs' unit scales. A space-filling design has no gap and no hole.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
lazy from scipy.spatial import KDTree

from emulation.arrays import Array
from emulation.ensemble.inputs import Input, unit_points

# Random runs leave a stretch empty that should hold ln(runs) + this many once in 150 designs.
_SURPRISE = 5
_END_SPACINGS = 4
# An emulator bridges anything narrower than these.
_LEAST_GAP = 0.1
_LEAST_END = 0.05  # A gap at an end.
_LEAST_REACH = 0.15  # Half a hole's side.
# A few bearings, each run many times, say nothing of the valleys between them.
_WIDEST_TURN = 1 / 6
_FALSE_ALARM = 0.05
_NODES = np.linspace(0, 1, 25)


@dataclass(frozen=True)
class Gap:
    """A stretch of one input in which no run is near. An infinite end is the design's."""

    axis: int
    low: float
    high: float
    wraps: bool

    def along(self, unit: Array) -> Array:
        """Points' values of its input, on the turn that it starts in."""
        column = unit[:, self.axis]
        return np.where(column < self.low, column + 1, column) if self.wraps else column

    def holds(self, unit: Array) -> Array:
        """Which points lie in it."""
        return (self.along(unit) > self.low) & (self.along(unit) < self.high)


@dataclass(frozen=True, eq=False)
class _Holes:
    """Boxes over two or more inputs that hold no run: `centres`, and half their sides."""

    axes: list[int]
    centres: Array
    reach: Array
    runs: Any  # A k-d tree


@dataclass(frozen=True, eq=False)
class Coverage:
    """The gaps and holes among the `runs` (runs, inputs) that gave a result; others `failed`."""

    inputs: tuple[Input, ...]
    runs: Array
    failed: Array

    def _telling_failures(self, tests: int) -> float:
        """How many failed runs, with no other among them, are more than bad luck."""
        total = len(self.runs) + len(self.failed)
        if not len(self.failed):
            return np.inf
        return float(np.log(_FALSE_ALARM / (total * tests)) / np.log(len(self.failed) / total))

    def _gaps_along(self, axis: int) -> Iterator[Gap]:
        over = self.inputs[axis]
        failed = self.failed[:, axis]
        seen = np.unique(self.runs[:, axis].round(9))
        count = len(seen)
        if over.wraps:
            seen = np.append(seen, seen[0] + 1)
            failed = np.append(failed, failed + 1)
        spacing = float(np.ptp(seen)) / max(len(seen) - 1, 1)
        widest = max((np.log(count) + _SURPRISE) * spacing, _LEAST_GAP)
        if over.period and 3 * count <= len(self.runs):
            turn = _WIDEST_TURN * over.period / (over.high - over.low)
            widest = min(widest, 1.001 * turn)
            spacing = min(spacing, turn / 2)
        edges = seen if over.wraps else np.r_[-np.inf, seen, np.inf]
        widths = np.diff(edges if over.wraps else edges.clip(0, 1))
        limits = np.where(
            np.isinf(np.diff(edges)), max(_END_SPACINGS * spacing, _LEAST_END), widest
        )
        failures = np.diff(np.searchsorted(np.sort(failed), edges))
        telling = failures >= self._telling_failures(len(self.inputs))
        for i in np.flatnonzero((widths > limits) | (telling & (widths > 2 * spacing))):
            yield Gap(axis, float(edges[i] + spacing), float(edges[i + 1] - spacing), over.wraps)

    @cached_property
    def gaps(self) -> list[Gap]:
        """The gaps along each input: beyond the runs, and between them."""
        return [gap for axis in range(len(self.inputs)) for gap in self._gaps_along(axis)]

    def _tree(self, points: Array, axes: list[int]) -> Any:
        box = np.array([1.0 if self.inputs[axis].wraps else 10.0 for axis in axes])
        return KDTree(points[:, axes].clip(0, 1) % box, boxsize=box)

    def _expected(self, axes: list[int], centres: Array, reach: Array) -> Array:
        """The runs in each box if they were even, or else independent, whichever is fewer."""
        even = independent = np.full(len(centres), float(len(self.runs)))
        for axis, centre in zip(axes, centres.T, strict=True):
            seen = np.sort(self.runs[:, axis])
            ends = np.array([centre - reach, centre + reach])
            if self.inputs[axis].wraps:
                seen = np.r_[seen - 1, seen, seen + 1]
            else:
                ends = ends.clip(0, 1)
            within = np.searchsorted(seen, ends[1] - 1e-9) - np.searchsorted(seen, ends[0] + 1e-9)
            even = even * np.minimum(ends[1] - ends[0], 1)
            independent = independent * np.minimum(within / len(self.runs), 1)
        return np.minimum(even, independent)

    @cached_property
    def _holes(self) -> list[_Holes]:
        """Among each pair of inputs, and about the failed runs among all of them."""
        count = len(self.inputs)
        nodes = np.reshape(np.meshgrid(_NODES, _NODES), (2, -1)).T
        trials = [(list(pair), nodes) for pair in combinations(range(count), 2)]
        failed = self.failed.clip(0, 1)
        for gap in self.gaps:  # It explains its own failures.
            failed = failed[~gap.holds(failed)]
        if count > 2 and len(failed):
            outermost = np.where(np.abs(failed - 0.5) > 0.25, failed.round(), failed)
            trials.append((list(range(count)), np.vstack([failed, outermost])))
        surprising = np.log(len(self.runs) * max(len(trials), 1)) + _SURPRISE
        found = []
        for axes, centres in trials:
            runs = self._tree(self.runs, axes)
            reach = runs.query(centres, p=np.inf)[0]
            empty = (reach > _LEAST_REACH) & (self._expected(axes, centres, reach) > surprising)
            if len(failed):
                tree = self._tree(failed, axes)
                failures = tree.query_ball_point(centres, reach, p=np.inf, return_length=True)
                empty |= failures >= self._telling_failures(len(trials))
            near = 0.3 / len(self.runs) ** (1 / len(axes))
            if (empty := empty & (reach > near)).any():
                found.append(_Holes(axes, centres[empty], reach[empty] - near, runs))
        return found

    @property
    def is_whole(self) -> bool:
        """Whether some run is near every point of the design."""
        return not (self.gaps or self._holes)

    def _inside(self, holes: _Holes, unit: Array) -> Array:
        inside = np.zeros(len(unit), bool)
        tree = self._tree(unit, holes.axes)
        for members in tree.query_ball_point(
            holes.centres, holes.reach, p=np.inf, return_sorted=False
        ):
            inside[members] = True
        return inside

    def _unit(self, values: Mapping[str, Array]) -> Array:
        return unit_points(self.inputs, values).clip(0, 1)

    def _moved(self, values: Mapping[str, Array]) -> tuple[Array, dict[str, Array]]:
        """Unit points, moved to where runs are; and which were moved, by the reason why."""
        unit = self._unit(values)
        reasons = {}
        for gap in self.gaps:
            along = gap.along(unit)
            within = gap.holds(unit)
            edge = np.where(along - gap.low < gap.high - along, gap.low, gap.high)[within]
            unit[within, gap.axis] = edge % 1 if gap.wraps else edge
            reasons[self._describe(gap)] = within
        for holes in self._holes:
            within = self._inside(holes, unit)
            block = np.ix_(np.flatnonzero(within), np.array(holes.axes))
            unit[block] = holes.runs.data[holes.runs.query(unit[block])[1]]
            labels = " and ".join(self.inputs[axis].label for axis in holes.axes)
            reasons[f"no run has such a {labels} together"] = within
        return unit, reasons

    def _describe(self, gap: Gap) -> str:
        over = self.inputs[gap.axis]
        ends = over.on_first_turn(over.from_unit(np.clip([gap.low, gap.high], -1, 2)))
        low, high = map(over.format, ends.tolist())
        if np.isinf(gap.low):
            return f"no run has a {over.label} under {high}"
        span = f"over {low}" if np.isinf(gap.high) else f"from {low} to {high}"
        return f"no run has a {over.label} {span}"

    def far(self, values: Mapping[str, Array]) -> dict[str, Array]:
        """Which of some flows no run is near, under the words that say why."""
        return {} if self.is_whole else self._moved(values)[1]

    def nearest(self, values: Mapping[str, Array]) -> Mapping[str, Array]:
        """The flows, with each that no run is near replaced by the nearest that one is."""
        if self.is_whole:
            return values
        columns = zip(self.inputs, self._moved(values)[0].T, strict=True)
        return {over.name: over.from_unit(unit) for over, unit in columns}

    def nearest_runs(self, values: Mapping[str, Array]) -> Array:
        """The position, among `runs`, of the run nearest to each flow."""
        return self._tree(self.runs, list(range(len(self.inputs)))).query(self._unit(values))[1]

    def share_in_gaps(self, over: Input) -> float:
        """The share of one input's design range that lies in gaps."""
        own = [gap for gap in self.gaps if self.inputs[gap.axis] == over]
        end = 2 if over.wraps else 1  # A gap may run on into the next turn.
        return sum(min(gap.high, end) - max(gap.low, 0) for gap in own)
