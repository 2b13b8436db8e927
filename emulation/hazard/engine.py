"""One method's answer to one scenario: the step that every product starts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.grid.fit import Fit
from emulation.grid.methods import COUNT, status_of
from emulation.grid.tasks import Compute
from emulation.hazard.counting import RunWeights
from emulation.hazard.distributions import Pareto
from emulation.hazard.lattice import Lattice
from emulation.hazard.provenance import provenance
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import Scenario

SHIFT = float(ndtri(0.95))
ShapeRange = Sequence[float] | None


def is_ready(fit: Fit, scenario: Scenario, method: str) -> bool:
    """Whether a product for a completed scenario needs no fitting and no new lattice."""
    if method == COUNT:
        return True
    return fit.has(method) and Lattice.cached(fit.emulator(method), scenario) is not None


def prepare(fit: Fit, scenario: Scenario, method: str, compute: Compute | None = None) -> Lattice:
    """Do the slow part, if it has not been done: fit the method and build its lattice."""
    compute = compute or fit.compute
    return Lattice.of(fit.emulator(method, compute), scenario.completed(fit.ensemble), compute)


@dataclass(frozen=True, eq=False)
class Engine:
    points: Quadrature
    method: str
    source: Lattice | RunWeights

    @classmethod
    def of(cls, fit: Fit, scenario: Scenario | None, method: str | None) -> "Engine":
        return cls.over(fit, Quadrature.of(fit.ensemble, scenario), method or fit.default_method)

    @classmethod
    def over(cls, fit: Fit, points: Quadrature, method: str) -> "Engine":
        if method == COUNT:
            return cls(points, method, RunWeights.of(points))
        return cls(points, method, Lattice.of(fit.emulator(method), points.scenario, fit.compute))

    @property
    def scenario(self) -> Scenario:
        return self.points.scenario

    @property
    def lattice(self) -> Lattice:
        if isinstance(self.source, RunWeights):
            raise InputError("count gives probabilities only. Choose an emulator for this product.")
        return self.source

    def probability(self, shift: float = 0.0) -> Array:
        """(y, x), over the scenario's period, and NaN where there is no answer."""
        ensemble, h_crit = self.points.ensemble, self.scenario.h_crit
        if isinstance(self.source, RunWeights) and not shift:
            share = self.source.exceedance(ensemble.height, h_crit)
            per_flow = np.where(ensemble.wet_runs > 0, share, np.nan).astype(np.float32)
        else:
            per_flow = self.lattice.emulator.to_grid(
                self.lattice.exceedance(self.points, h_crit, shift)
            )
        return self.scenario.over_period(per_flow)

    def status(self, values: Array) -> Array:
        return status_of(self.points.ensemble, np.isfinite(values))

    def _with_shapes(self, shape_range: ShapeRange) -> list["Engine"]:
        """This, and the same at each end of a range for the Pareto shape."""
        if shape_range is None:
            return [self]
        volume = self.scenario.volume
        if not isinstance(volume, Pareto):
            raise InputError("A range for the Pareto shape needs a Pareto volume distribution.")
        ends = [self.scenario.replace(volume={**dict(volume), "shape": s}) for s in shape_range]
        others = [Quadrature.of(self.points.ensemble, scenario) for scenario in ends]
        return [self, *(Engine(points, self.method, self.source) for points in others)]

    def envelope(self, value: Callable[["Engine", float], Array], shape_range: ShapeRange) -> Array:
        """Central, low and high of `value(engine, shift)`. The bounds enclose the central one."""
        central, engines = value(self, 0.0), self._with_shapes(shape_range)
        low = np.min([central, *(value(each, -SHIFT) for each in engines)], axis=0)
        high = np.max([central, *(value(each, SHIFT) for each in engines)], axis=0)
        return np.array([central, low, high])

    def attrs(self, title: str) -> dict[str, Any]:
        attrs = provenance(self.points, self.method, title)
        if isinstance(self.source, RunWeights):
            attrs["effective_sample_size"] = size = self.source.effective_size
            attrs["note"] = f"Counting rests on an effective sample size of {size:.0f} runs."
        return attrs


def envelope_note(shape_range: ShapeRange) -> str:
    shapes = (
        "" if shape_range is None else " and a Pareto shape of {:g} to {:g}".format(*shape_range)
    )
    return (
        f"Low and high are a conservative envelope of the emulator's uncertainty (±{SHIFT:.3f} sd "
        f"for every flow at once){shapes}. They leave out the simulator's own error."
    )
