"""Correlation functions and the linear trend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from emulation.arrays import Array
from emulation.errors import InputError

KERNELS = ("squared_exponential", "power_exponential", "matern32", "matern52", "periodic")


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
        factors = [
            self.factor(j, distance * (1 / ranges[j])) for j, distance in enumerate(distances)
        ]
        return reduce(np.multiply, factors)

    def factor(self, j: int, d: Array) -> Array:
        """The correlation along input j, at distances d in units of its range."""
        match self.kinds[j]:
            case "squared_exponential":
                return np.exp(-d * d)
            case "power_exponential":
                return np.exp(-(d**self.power))
            case "matern32":
                d = 3**0.5 * d
                return (1 + d) * np.exp(-d)
        d = -(5**0.5) * d
        return ((d * (1 / 3) - 1) * d + 1) * np.exp(d)

    def log_slope(self, j: int, d: Array) -> Array:
        """∂ log(correlation) / ∂ log(range j), at distances d in units of that range."""
        match self.kinds[j]:
            case "squared_exponential":
                return 2 * d * d
            case "power_exponential":
                return self.power * d**self.power
            case "matern32":
                return 3 * d * d / (1 + 3**0.5 * d)
        d = 5**0.5 * d
        rise = 1 + d
        square = d * d
        return square * rise / (3 * rise + square)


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
