"""From an ensemble's output to the latent scale, on which more is worse and zero is dry, and back.

Arrays have the cells along their last axis.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from emulation.arrays import Array
from emulation.gasp.distributions import EXPM1, SQUARE, Predictive, Warp
from emulation.gasp.latent import Normal
from emulation.gasp.scores import Distribution

WARPS: dict[str, Warp | None] = {"linear": None, "sqrt": SQUARE, "log1p": EXPM1}


@dataclass(frozen=True, eq=False)
class Response:
    """For a quantity of which more is worse: the latent is the warped output."""

    warp: str

    def level(self, output: ArrayLike) -> Array:
        """The latent value of an output, or of a threshold."""
        warp = WARPS[self.warp]
        values = np.asarray(output, float)
        return warp.to_latent(values) if warp else values

    def output(self, level: Array) -> Array:
        """The inverse of `level`, for levels of zero or more."""
        warp = WARPS[self.warp]
        return warp.to_output(level) if warp else level

    def distribution(self, latent: Normal) -> Distribution:
        """Of the output."""
        return Predictive(latent, 0.0, warp=WARPS[self.warp])

    def part(self, cells: Array | slice) -> Response:
        """For some of its cells."""
        return self

    def arrays(self) -> dict[str, Array]:
        """What a fit stores of it, a value a cell."""
        return {}


@dataclass(frozen=True, eq=False)
class Earliness(Response):
    """For a quantity of which less is worse: the latent is the warped log(`latest` / output).

    A flow that only just gets to a cell arrives about as late as any has. So measured from that
    time, the latent falls to zero where the flow stops, with little of a step.
    """

    latest: Array

    @classmethod
    def of(cls, warp: str, output: Array) -> Earliness:
        """For output (runs, cells). The fewer runs arrive, the later one may that was not run."""
        margin = 1 / np.maximum((output > 0).sum(axis=0), 1)
        return cls(warp, np.fmax.reduce(output, axis=0) * np.exp(margin))

    def level(self, output: ArrayLike) -> Array:
        """The latent value of an output, or of a threshold. Zero, or "never", stays zero."""
        values = np.asarray(output, float)
        earliness = np.log(np.maximum(self.latest / np.where(values == 0, np.inf, values), 1))
        return super().level(earliness)

    def output(self, level: Array) -> Array:
        """The inverse of `level`, for levels of zero or more."""
        return np.where(level == 0, 0, self.latest * np.exp(-super().output(level)))

    def distribution(self, latent: Normal) -> Distribution:
        """Of the output, given that the flow arrives: "never" has no place in a mean."""
        return _Arrival(self, latent)

    def part(self, cells: Array | slice) -> Earliness:
        """For some of its cells."""
        return replace(self, latest=self.latest[cells])

    def arrays(self) -> dict[str, Array]:
        """What a fit stores of it, a value a cell."""
        return {"latest": self.latest}


@dataclass(frozen=True)
class _Arrival:
    response: Earliness
    latent: Normal

    def ppf(self, p: ArrayLike) -> Array:
        level = self.latent.truncated_ppf(1 - np.asarray(p), 0.0, np.inf)
        return self.response.output(np.maximum(level, 1e-30))

    def interval(self, confidence: float = 0.95) -> tuple[Array, Array]:
        return self.ppf((1 - confidence) / 2), self.ppf((1 + confidence) / 2)

    def mean(self) -> Array:
        scores, weights = np.polynomial.hermite_e.hermegauss(7)
        return np.average([self.ppf(p) for p in ndtr(scores)], axis=0, weights=weights)


@dataclass(frozen=True)
class Prediction:
    """What is known of some cells' output in some runs."""

    response: Response
    latent: Normal

    @property
    def value(self) -> Distribution:
        """The output's mean and quantiles."""
        return self.response.distribution(self.latent)

    def p_zero(self) -> Array:
        """The chance that the flow does not get there."""
        return self.latent.cdf(0.0)

    def p_worse(self, h_crit: float) -> Array:
        """The chance of an output worse than a threshold."""
        return self.latent.sf(self.response.level(h_crit))
