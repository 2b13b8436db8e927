"""The `count` method: no emulator, only the runs, weighted to stand for the scenario."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, SCALES, VOLUME, Design, Input, outside
from emulation.errors import InputError
from emulation.hazard.distributions import Linked
from emulation.hazard.quadrature import Points, Quadrature, linked_tails

LEAST_SAMPLE = 10
# Half the window over which a density is measured, and the strip of runs that stand in for mass
# outside the design, as shares of an input's range.
_WINDOW, _STRIP = 0.002, 0.05


class TooFewRuns(InputError):
    """Counting cannot answer for this scenario."""


def _design_mass(design: Design, name: str, low: Array, high: Array) -> Array:
    """Between unit values: by the declared scale, or else by the runs' own quantiles."""
    each = design.inputs[name]
    if name in design.scales:
        forward = SCALES[design.scales[name]][0]
        return forward(each.from_unit(high)) - forward(each.from_unit(low))
    unit = design.unit[:, list(design.inputs).index(name)]
    levels = np.linspace(0, 1, int(np.sqrt(len(unit)) / 2) + 2)
    knots = np.r_[0, np.quantile(unit, levels[1:-1]), 1]
    return np.maximum(np.interp(high, knots, levels) - np.interp(low, knots, levels), 1e-12)


def _cdf(points: Points, periodic: bool) -> Callable[[Array], Array]:
    inside = np.ones(len(points.unit), bool) if periodic else ~outside(points.unit)
    unit, mass = (points.unit % 1 if periodic else points.unit)[inside], points.mass[inside]
    order = np.argsort(unit)
    return lambda at: np.interp(at, unit[order], np.cumsum(mass[order]) - mass[order] / 2)


def _linked_cdf(linked: Linked, design: Input, volume: Array, unit: Array) -> Array:
    return linked.cdf(design.from_unit(unit), volume)


def _density_ratio(
    design: Design,
    name: str,
    cdf: Callable[[Array], Array],
    tails: tuple[Array | float, Array | float],
) -> Array:
    """Scenario over design at each run, up to a constant."""
    unit = design.unit[:, list(design.inputs).index(name)].clip(0, 1)
    low, high = (unit - _WINDOW).clip(0, 1), (unit + _WINDOW).clip(0, 1)
    edges = tails[0] * (unit < _STRIP) + tails[1] * (unit > 1 - _STRIP)
    mass = np.maximum(cdf(high) - cdf(low), 0) + edges * (high - low) / _STRIP
    return mass / _design_mass(design, name, low, high)


@dataclass(frozen=True)
class RunWeights:
    weights: Array

    @classmethod
    def of(cls, points: Quadrature) -> "RunWeights":
        design, scenario = points.ensemble.design, points.scenario
        given = [scenario.volume, scenario.direction, *scenario.linked.values()]
        if any(each and each.kind in ("fixed", "observed") for each in given):
            raise TooFewRuns("Too few runs to count: none has exactly the scenario's fixed inputs.")
        volume, others = design.values[VOLUME], np.ones(len(design))
        if scenario.direction:
            periodic, arc = design.inputs[DIRECTION].periodic, points.fine_direction
            tails = (0.0, 0.0) if periodic else arc.tails
            others *= _density_ratio(design, DIRECTION, _cdf(arc, periodic), tails)
        for name, linked in scenario.linked.items():
            each = design.inputs[name]
            cdf = partial(_linked_cdf, linked, each, volume)
            others *= _density_ratio(design, name, cdf, linked_tails(linked, each, volume))

        # Volumes outside the design keep exactly their share, on the runs nearest that edge.
        below, above = points.fine_volume.tails
        weights = others * _density_ratio(
            design, VOLUME, _cdf(points.fine_volume, False), (0.0, 0.0)
        )
        if not weights.any():
            raise TooFewRuns("Too few runs to count: none lies within this scenario.")
        weights *= (1 - below - above) / weights.sum()
        for share, distance in (below, design.unit[:, 0]), (above, 1 - design.unit[:, 0]):
            edge = others * (distance < distance[others > 0].min() + _STRIP)
            weights += share * edge / edge.sum()
        self = cls(weights)
        if self.effective_size < LEAST_SAMPLE:
            raise TooFewRuns(
                f"Too few runs to count: the effective sample size is {self.effective_size:.1f}, "
                f"below {LEAST_SAMPLE}."
            )
        return self

    @property
    def effective_size(self) -> float:
        return float(1 / (self.weights @ self.weights))

    def exceedance(self, height: Array, h_crit: float | Array) -> Array:
        """The weighted share of `height` (runs, ...) above h_crit, among the runs with a value.

        NaN where those amount to too few runs.
        """
        bar = np.asarray(h_crit, np.float32)
        shape = np.broadcast_shapes(height.shape[1:], bar.shape)
        above, known, squares = (
            np.zeros(shape),
            np.ones(shape),
            np.full(shape, 1 / self.effective_size),
        )
        for run in np.flatnonzero(self.weights > 1e-12):
            weight, missing = self.weights[run], np.isnan(height[run])
            np.add(above, weight, out=above, where=height[run] > bar)
            np.subtract(known, weight, out=known, where=missing)
            np.subtract(squares, weight**2, out=squares, where=missing)
        enough = (known > 1e-6) & (known**2 >= LEAST_SAMPLE * squares * (1 - 1e-9))
        return np.where(enough, above / np.maximum(known, 1e-6), np.nan).clip(0, 1)
