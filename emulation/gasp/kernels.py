"""The product kernel and the linear trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.forms import Form, forms

KERNELS = tuple(forms(power=1.0))


class Placed(NamedTuple):
    """Points as a kernel sees them.

    The latent is `amplitude` times a process whose covariance over σ² is the correlation between
    `coordinates`, plus the Gram matrix of `trend`, plus a nugget.
    """

    coordinates: Array
    trend: Array
    amplitude: Array


@dataclass(frozen=True)
class Kernel:
    """A product of one correlation function an input.

    `periodic` is Matérn 5/2 in |sin(πΔ/period)|; `power` is the exponent of `power_exponential`.
    """

    kinds: tuple[str, ...]
    power: float = 1.9
    period: float = 360.0

    def __post_init__(self) -> None:
        for kind in self.kinds:
            if kind not in KERNELS:
                raise InputError(f"Unknown kernel {kind!r}. Choose from {', '.join(KERNELS)}.")
        if not (0 < self.power <= 2 and self.period > 0):
            raise InputError("The kernel's power must lie in (0, 2] and its period be positive.")

    @property
    def periodic(self) -> Array:
        """Whether each input (inputs,) is periodic."""
        return np.array([kind == "periodic" for kind in self.kinds])

    def spans(self, x: Array) -> Array:
        """The greatest distance along each input of a design (runs, inputs); never zero."""
        span = np.ptp(x, axis=0)
        return np.where(self.periodic | (span == 0), 1.0, span)

    def distances(self, x: Array, points: Array) -> list[Array]:
        """For each input, the distance from x (runs, inputs) to `points` (inputs, ...)."""
        gaps = [np.subtract.outer(x[:, j], column) for j, column in enumerate(points)]
        return [
            np.abs(np.sin(np.pi / self.period * gap) if periodic else gap)
            for gap, periodic in zip(gaps, self.periodic, strict=True)
        ]

    def correlation(self, distances: Sequence[Array], ranges: Array) -> Array:
        """At what `distances` gives, for `ranges` (inputs,) in the inputs' own units."""
        factors = [
            self.factor(j, distance * (1 / ranges[j])) for j, distance in enumerate(distances)
        ]
        return reduce(np.multiply, factors)

    def factor(self, j: int, d: Array) -> Array:
        """The correlation along input j, at distances d in units of its range."""
        return self._forms[j].correlation(d)

    def log_slope(self, j: int, d: Array) -> Array:
        """∂ log(correlation) / ∂ log(range j), at distances d in units of that range."""
        return self._forms[j].log_slope(d)

    @cached_property
    def _forms(self) -> list[Form]:
        by_name = forms(self.power)
        return [by_name[kind] for kind in self.kinds]


@dataclass(frozen=True)
class Trend:
    """The basis h(x) = (1, (x − centre) / scale), over the inputs listed in `inputs`."""

    inputs: tuple[int, ...]
    centre: Array
    scale: Array

    def basis(self, x: Array) -> Array:
        """(runs, 1 + len(inputs))."""
        terms = ((x - self.centre) / self.scale)[:, list(self.inputs)]
        return np.column_stack([np.ones(len(x)), terms])
