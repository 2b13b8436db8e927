"""The distributions that a scenario can give to any of the simulator's inputs."""

from abc import abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AliasChoices, Field, model_validator
from scipy.special import ndtr, ndtri

from emulation.arrays import Array
from emulation.ensemble.inputs import Input
from emulation.scenario.estimates import Estimate, Maybe, PositiveEstimate, WeightEstimate
from emulation.scenario.marginal import Marginal
from emulation.scenario.section import Number, Section

_POINTS = 2048
_TAIL = 1e-8
_MOST_TURNS = 50


class Independent(Section):
    """The distribution of one input, whatever the others are."""

    @abstractmethod
    def marginal(self, over: Input) -> Marginal:
        """Its probability masses on an input's unit scale."""

    @abstractmethod
    def describe(self, over: Input) -> str:
        """In a few words, with the input's unit."""


def _along_a_line(over: Input, cdf: Callable[[Any], Array], ends: Array) -> Marginal:
    """For an input with no period. All but the tails of the mass lie between the two `ends`."""
    first, last = over.to_unit(ends).clip(0, 1)
    inner = np.linspace(first, last, _POINTS + 1)
    below, above = cdf([over.low, over.high])
    within = cdf(over.from_unit(inner[1:-1])).clip(below, above)
    mass = np.diff(np.concatenate([[0, below], within, [above, 1]])).clip(0)
    # What lies outside the design is gathered in an interval beyond each end.
    edges = np.concatenate([[-2e-6], inner, [1 + 2e-6]])
    unit = np.concatenate([[-1e-6], (inner[1:] + inner[:-1]) / 2, [1 + 1e-6]])
    return Marginal(over, unit, mass, edges)


class _Continuous(Independent):
    @abstractmethod
    def cdf(self, value: ArrayLike) -> Array: ...

    @abstractmethod
    def ppf(self, p: ArrayLike) -> Array: ...

    def marginal(self, over: Input) -> Marginal:
        """The points span only the mass, so a narrow distribution has as many as a wide one."""
        ends = self.ppf([_TAIL, 1 - _TAIL])
        if over.period:
            reach = _MOST_TURNS * over.period  # Beyond it, a turn is covered evenly anyway.
            first, last = np.clip(ends, *(self.ppf(0.5) + np.array([-reach, reach])))
            values = np.linspace(first, last, _POINTS + 1)
            return Marginal.round_the_turn(over, values, np.diff(self.cdf(values)))
        return _along_a_line(over, self.cdf, ends)


class _Capped(_Continuous):
    """An optional maximum truncates and renormalises it."""

    maximum: PositiveEstimate | None = None

    @abstractmethod
    def _cdf(self, value: Array) -> Array: ...

    @abstractmethod
    def _ppf(self, p: Array) -> Array: ...

    def _kept(self) -> float:
        return float(self._cdf(np.array(self.maximum))) if self.maximum else 1.0

    def cdf(self, value: ArrayLike) -> Array:
        return np.minimum(self._cdf(np.asarray(value)) / self._kept(), 1)

    def ppf(self, p: ArrayLike) -> Array:
        with np.errstate(over="ignore", divide="ignore"):
            return self._ppf(np.asarray(p) * self._kept())

    def _cap(self, over: Input) -> str:
        return f", up to {over.format(self.maximum)}" if self.maximum else ""


class Pareto(_Capped):
    """P(value > v) = (minimum / v)^shape."""

    kind: Literal["pareto"] = "pareto"
    minimum: PositiveEstimate
    shape: Maybe[Annotated[Number, Field(ge=0.01, le=100)]]

    def _cdf(self, value: Array) -> Array:
        return -np.expm1(self.shape * np.log(self.minimum / np.maximum(value, self.minimum)))

    def _ppf(self, p: Array) -> Array:
        return self.minimum * np.exp(-np.log1p(-p) / self.shape)

    def describe(self, over: Input) -> str:
        return f"Pareto from {over.format(self.minimum)}, shape {self.shape:.3g}{self._cap(over)}"


class Lognormal(_Capped):
    """log₁₀ of the value is normal."""

    kind: Literal["lognormal"] = "lognormal"
    median: PositiveEstimate
    sigma_log10: Maybe[Annotated[Number, Field(ge=1e-6, le=10)]]

    @model_validator(mode="after")
    def _has_mass(self) -> Self:
        if self._kept() < 1e-6:
            raise ValueError("the maximum is so far below the median that it leaves no flows")
        return self

    def _cdf(self, value: Array) -> Array:
        return ndtr(np.log10(np.maximum(value, 1e-300) / self.median) / self.sigma_log10)

    def _ppf(self, p: Array) -> Array:
        return self.median * 10 ** (self.sigma_log10 * ndtri(p))

    def describe(self, over: Input) -> str:
        spread = f"sd {self.sigma_log10:.3g} in log₁₀"
        return f"log-normal, median {over.format(self.median)}, {spread}{self._cap(over)}"


class LogUniform(_Continuous):
    """The logarithm of the value is uniform."""

    kind: Literal["loguniform"] = "loguniform"
    minimum: PositiveEstimate
    maximum: PositiveEstimate

    def cdf(self, value: ArrayLike) -> Array:
        within = np.clip(value, self.minimum, self.maximum)
        return np.log(within / self.minimum) / np.log(self.maximum / self.minimum)

    def ppf(self, p: ArrayLike) -> Array:
        return self.minimum * (self.maximum / self.minimum) ** np.asarray(p)

    def describe(self, over: Input) -> str:
        return f"log-uniform, {over.format(self.minimum)} to {over.format(self.maximum)}"


class Uniform(_Continuous):
    """With no ends: over a whole period, or else over the design's range."""

    kind: Literal["uniform"] = "uniform"
    minimum: Estimate | None = None
    maximum: Estimate | None = None

    @model_validator(mode="after")
    def _both_ends(self) -> Self:
        if (self.minimum is None) != (self.maximum is None):
            raise ValueError("give both a minimum and a maximum, or neither")
        return self

    def _within(self, over: Input) -> Uniform:
        if self.minimum is not None:
            return self
        low, high = (0.0, over.period) if over.period else (over.low, over.high)
        return Uniform(minimum=low, maximum=high)

    def cdf(self, value: ArrayLike) -> Array:
        return np.interp(np.asarray(value), np.array([self.minimum, self.maximum]), [0, 1])

    def ppf(self, p: ArrayLike) -> Array:
        return np.interp(np.asarray(p), [0, 1], np.array([self.minimum, self.maximum]))

    def marginal(self, over: Input) -> Marginal:
        return _Continuous.marginal(self._within(over), over)

    def describe(self, over: Input) -> str:
        if self.minimum is None and over.period:
            return "all equally likely"
        low, high = self._within(over).ppf([0, 1])
        return f"uniform, {over.format(low)} to {over.format(high)}"


class Gaussian(_Continuous):
    """A normal distribution."""

    kind: Literal["normal"] = "normal"
    mean: Estimate
    sd: PositiveEstimate

    def cdf(self, value: ArrayLike) -> Array:
        return ndtr((np.asarray(value) - self.mean) / self.sd)

    def ppf(self, p: ArrayLike) -> Array:
        return self.mean + self.sd * ndtri(p)

    def describe(self, over: Input) -> str:
        return f"normal, mean {over.format(self.mean)}, sd {over.format(self.sd)}"


def _turn(over: Input) -> float:
    """The kinds that go round a circle take an input with no period for an angle in degrees."""
    return over.period or 360.0


def _circular(over: Input, edges: Array, mass: Array) -> Marginal:
    """From the `mass` of intervals that go round a circle, whether or not the input does."""
    if over.period:
        return Marginal.round_the_turn(over, edges, mass)
    cumulative = np.append(0, np.cumsum(mass) / mass.sum())
    ends = np.interp([_TAIL, 1 - _TAIL], cumulative, edges)
    return _along_a_line(over, lambda value: np.interp(value, edges, cumulative), ends)


class VonMises(Independent):
    """The normal distribution of a circle, about `bearing`."""

    kind: Literal["von_mises"] = "von_mises"
    bearing: Annotated[Estimate, Field(validation_alias=AliasChoices("bearing", "mean"))]
    concentration: Maybe[Annotated[Number, Field(ge=0, le=1e9)]]

    def marginal(self, over: Input) -> Marginal:
        # Beyond this angle the density is under 10⁻⁸ of its peak.
        reach = np.arccos(1 - 18.5 / max(self.concentration, 9.25))
        angles = np.linspace(-reach, reach, _POINTS + 1)
        mass = np.exp(self.concentration * (np.cos((angles[1:] + angles[:-1]) / 2) - 1))
        values = over.on_first_turn(self.bearing) + angles * _turn(over) / (2 * np.pi)
        return _circular(over, values, mass)

    def describe(self, over: Input) -> str:
        about = over.format(float(over.on_first_turn(self.bearing)))
        return f"von Mises about {about}, concentration {self.concentration:.3g}"


class Sector(Independent):
    """Uniform from `start` to `end`, clockwise, and so through zero if need be."""

    kind: Literal["sector"] = "sector"
    start: Estimate
    end: Estimate

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        if self.start == self.end:
            raise ValueError("the sector starts where it ends; use a fixed or a uniform kind")
        return self

    def marginal(self, over: Input) -> Marginal:
        width = self.end - self.start
        if over.period or width < 0:
            width = width % _turn(over) or _turn(over)
        start = float(over.on_first_turn(self.start))
        return Uniform(minimum=start, maximum=start + width).marginal(over)

    def describe(self, over: Input) -> str:
        way = "clockwise " if over.compass else ""
        return f"{way}from {over.format(self.start)} to {over.format(self.end)}"


class Rose(Independent):
    """Uniform within each of some equal sectors. The first is centred on zero."""

    kind: Literal["rose"] = "rose"
    weights: Annotated[tuple[WeightEstimate, ...], Field(min_length=2, max_length=72)]

    @model_validator(mode="after")
    def _has_weight(self) -> Self:
        if not any(self.weights):
            raise ValueError("every weight is zero")
        return self

    def marginal(self, over: Input) -> Marginal:
        count = len(self.weights)
        mass = np.repeat(self.weights, _POINTS // count)
        edges = _turn(over) * (np.linspace(0, 1, len(mass) + 1) - 0.5 / count)
        return _circular(over, edges, mass)

    def describe(self, over: Input) -> str:
        count = len(self.weights)
        usual = over.format(float(np.argmax(self.weights)) * _turn(over) / count)
        return f"a rose of {count} sectors, most often about {usual}"


class Observed(Independent):
    """Only the `values` that were seen, each as often as it was."""

    kind: Literal["observed"] = "observed"
    values: Annotated[
        tuple[Estimate, ...],
        Field(min_length=1, max_length=10_000, validation_alias=AliasChoices("values", "bearings")),
    ]
    counts: tuple[WeightEstimate, ...]

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.counts) != len(self.values) or not any(self.counts):
            raise ValueError("give one count for each value, and not all of them zero")
        return self

    def marginal(self, over: Input) -> Marginal:
        values = over.on_first_turn(self.values)
        order = np.argsort(values, kind="stable")
        return Marginal.discrete(over, values[order], np.array(self.counts)[order])

    def describe(self, over: Input) -> str:
        what = "bearings" if over.compass else "values"
        return f"as observed, {sum(self.counts):,.10g} flows on {len(self.values)} {what}"


class Fixed(Independent):
    """One value."""

    kind: Literal["fixed"] = "fixed"
    value: Annotated[Estimate, Field(validation_alias=AliasChoices("value", "bearing"))]

    def marginal(self, over: Input) -> Marginal:
        return Marginal.discrete(over, np.array([self.value]), np.ones(1))

    def describe(self, over: Input) -> str:
        value = over.format(float(over.on_first_turn(self.value)))
        return f"bearing {value}" if over.compass else value


@lru_cache(maxsize=1024)
def marginal_of(distribution: Independent, over: Input) -> Marginal:
    """`distribution.marginal(over)`, kept, since a slider changes one distribution at a time."""
    return distribution.marginal(over)
