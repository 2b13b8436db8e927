"""The `count` method: no emulator, only the runs, weighted to stand for the scenario."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtr
lazy from scipy.spatial import KDTree

from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.quantity import Quantity
from emulation.errors import InputError
from emulation.scenario.flows import Flows
from emulation.scenario.vent import vent_points

LEAST_SAMPLE = 10
# Half the window over which a density is measured, and the strip of runs that stand in for mass
# outside the design, as shares of an input's range. A vent's window is square, and so wider.
_WINDOW, _STRIP, _VENT_WINDOW = 0.002, 0.05, 0.02


class TooFewRuns(InputError):
    """Counting cannot answer for this scenario."""


def _unit(design: Design, name: str) -> Array:
    return design.unit[:, list(design.inputs).index(name)].clip(0, 1)


def _window(design: Design, name: str, half: float) -> tuple[Array, Array, Array]:
    """About each run: its ends, and the design's mass there, by its declared scale or its runs."""
    unit = _unit(design, name)
    low = (unit - half).clip(0, 1)
    high = (unit + half).clip(0, 1)
    if name in design.scales:
        return low, high, high - low
    levels = np.linspace(0, 1, int(np.sqrt(len(unit)) / 2) + 2)
    knots = np.r_[0, np.quantile(unit, levels[1:-1]), 1]
    mass = np.interp(high, knots, levels) - np.interp(low, knots, levels)
    return low, high, np.maximum(mass, 1e-12)


def _density_ratio(flows: Flows, name: str, *, with_tails: bool) -> Array:
    """Scenario over design at each run, for one input."""
    design = flows.ensemble.design
    over = flows.inputs[name]
    low, high, simulated = _window(design, name, _WINDOW)
    tails: tuple[Array | float, Array | float]
    if relation := flows.related.get(name):
        given = design.values[relation.given]
        mass = relation.cdf(over.from_unit(high), given) - relation.cdf(over.from_unit(low), given)
        tails = relation.tails(over, given)
    else:
        mass = flows.marginals[name].between(low, high)
        tails = flows.marginals[name].tails
    unit = _unit(design, name)
    edges = tails[0] * (unit < _STRIP) + tails[1] * (unit > 1 - _STRIP) if with_tails else 0
    return (np.maximum(mass, 0) + edges * (high - low) / _STRIP) / simulated


def _vent_ratio(flows: Flows) -> Array | float:
    if not (vent := flows.scenario.mapped_vent):
        return 1.0
    design = flows.ensemble.design
    unit, mass = vent_points(vent, *(flows.inputs[name] for name in vent.inputs))
    runs = np.column_stack([_unit(design, name) for name in vent.inputs])
    near = KDTree(unit.clip(0, 1)).query_ball_point(runs, _VENT_WINDOW, p=np.inf)
    simulated = np.prod([_window(design, name, _VENT_WINDOW)[2] for name in vent.inputs], axis=0)
    return np.array([mass[points].sum() for points in near]) / simulated


def _with_gaps(weights: Array, flows: Flows) -> Array:
    """The flows that no run is near count as the nearest run."""
    values, reasons = flows.in_gaps
    if not reasons:
        return weights
    mass = np.sum(list(reasons.values()), axis=0)
    runs = np.flatnonzero(~flows.ensemble.empty_runs)[flows.ensemble.coverage.nearest_runs(values)]
    return weights * (1 - mass.sum()) + np.bincount(runs, mass, len(weights))


@dataclass(frozen=True)
class RunWeights:
    """A weight for each run. They sum to 1."""

    weights: Array

    @classmethod
    def of(cls, flows: Flows) -> RunWeights:
        """Raises TooFewRuns unless they are worth `LEAST_SAMPLE` runs."""
        if any(marginal.edges is None for marginal in flows.marginals.values()):
            raise TooFewRuns("Too few runs to count: none has exactly the scenario's fixed inputs.")
        # The input with most outside the design keeps exactly that share, on the runs at its edge.
        spilling = max(flows.marginals, key=flows.shares.__getitem__, default=None)
        others = np.ones(len(flows.ensemble)) * _vent_ratio(flows)
        for name in sorted({*flows.marginals, *flows.related} - {spilling}):
            others *= _density_ratio(flows, name, with_tails=True)
        weights = others * (_density_ratio(flows, spilling, with_tails=False) if spilling else 1)
        if not weights.any():
            raise TooFewRuns("Too few runs to count: none lies within this scenario.")
        weights /= weights.sum()
        if spilling:
            tails = flows.marginals[spilling].tails
            unit = _unit(flows.ensemble.design, spilling)
            weights *= 1 - sum(tails)
            for share, distance in zip(tails, (unit, 1 - unit), strict=True):
                edge = others * (distance < distance[others > 0].min() + _STRIP)
                weights += share * edge / edge.sum()
        self = cls(_with_gaps(weights, flows))
        if self.effective_size < LEAST_SAMPLE:
            raise TooFewRuns(
                f"Too few runs to count: the effective sample size is {self.effective_size:.1f}, "
                f"below {LEAST_SAMPLE}."
            )
        return self

    @property
    def effective_size(self) -> float:
        """How many runs of equal weight they are worth."""
        return float(1 / (self.weights @ self.weights))

    def bound(self, share: Array, sds: float) -> Array:
        """The Clopper–Pearson bound of a share, at the level of so many sds; 0 for itself."""
        if sds == 0:
            return share
        worse = share * self.effective_size
        size = self.effective_size
        above = float(sds > 0)
        a, b = np.maximum([worse + above, size - worse + 1 - above], 1e-9)
        return betaincinv(a, b, ndtr(sds)).round(12)

    def share(self, quantity: Quantity, output: Array, h_crit: float | Array) -> Array:
        """The weighted share of `output` (runs, ...) worse than h_crit, among runs with a value.

        NaN where those amount to too few runs.
        """
        shape = np.broadcast_shapes(output.shape[1:], np.shape(h_crit))
        worse = np.zeros(shape)
        known = np.ones(shape)
        squares = np.full(shape, 1 / self.effective_size)
        for run in np.flatnonzero(self.weights > 1e-12):
            weight = self.weights[run]
            missing = np.isnan(output[run])
            np.add(worse, weight, out=worse, where=quantity.is_worse(output[run], h_crit))
            np.subtract(known, weight, out=known, where=missing)
            np.subtract(squares, weight**2, out=squares, where=missing)
        enough = (known > 1e-6) & (known**2 >= LEAST_SAMPLE * squares * (1 - 1e-9))
        return np.where(enough, worse / np.maximum(known, 1e-6), np.nan).clip(0, 1)
