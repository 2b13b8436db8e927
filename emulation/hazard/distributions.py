"""The distributions that a scenario gives to the simulator's inputs."""

from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field, model_validator
from scipy.special import ndtr, ndtri

from emulation.arrays import Array
from emulation.ensemble.inputs import FRICTION, SCALES, VOLUME, quantity
from emulation.gasp.distributions import Predictive, censored_normal, truncated_normal

Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(gt=0, le=1e15)]
Bearing = Annotated[Number, Field(ge=-360, le=720)]
Angle = Annotated[Number, Field(gt=0, lt=90)]

_ARC_POINTS = 2880


class Section(BaseModel):
    """A table of a scenario file. A misspelt key is an error, never ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = getattr(self, "minimum", None), getattr(self, "maximum", None)
        if low is not None and high is not None and low >= high:
            raise ValueError(f"the maximum, {high:g}, must be above the minimum, {low:g}")
        return self


def _volume(value: float) -> str:
    return quantity(VOLUME, value)


class _Capped(Section):
    """A volume distribution whose optional maximum truncates and renormalises it."""

    maximum: Positive | None = None

    def _cdf(self, volume: Array) -> Array:
        raise NotImplementedError

    def _ppf(self, p: Array) -> Array:
        raise NotImplementedError

    def _kept(self) -> float:
        return float(self._cdf(np.array(self.maximum))) if self.maximum else 1.0

    def cdf(self, volume: ArrayLike) -> Array:
        return np.minimum(self._cdf(np.asarray(volume)) / self._kept(), 1)

    def ppf(self, p: ArrayLike) -> Array:
        with np.errstate(over="ignore", divide="ignore"):
            return self._ppf(np.asarray(p) * self._kept())

    def _cap(self) -> str:
        return f", up to {_volume(self.maximum)}" if self.maximum else ""


class Pareto(_Capped):
    kind: Literal["pareto"] = "pareto"
    minimum: Positive
    shape: Annotated[Number, Field(ge=0.01, le=100)]

    def _cdf(self, volume: Array) -> Array:
        return -np.expm1(self.shape * np.log(self.minimum / np.maximum(volume, self.minimum)))

    def _ppf(self, p: Array) -> Array:
        return self.minimum * np.exp(-np.log1p(-p) / self.shape)

    def describe(self) -> str:
        return f"Pareto from {_volume(self.minimum)}, shape {self.shape:.3g}{self._cap()}"


class Lognormal(_Capped):
    kind: Literal["lognormal"] = "lognormal"
    median: Positive
    sigma_log10: Annotated[Number, Field(ge=1e-6, le=10)]

    @model_validator(mode="after")
    def _has_mass(self) -> Self:
        if self._kept() < 1e-6:
            raise ValueError("the maximum is so far below the median that it leaves no flows")
        return self

    def _cdf(self, volume: Array) -> Array:
        return ndtr(np.log10(volume / self.median) / self.sigma_log10)

    def _ppf(self, p: Array) -> Array:
        return self.median * 10 ** (self.sigma_log10 * ndtri(p))

    def describe(self) -> str:
        spread = f"sd {self.sigma_log10:.3g} in log₁₀"
        return f"log-normal, median {_volume(self.median)}, {spread}{self._cap()}"


class LogUniform(Section):
    kind: Literal["loguniform"] = "loguniform"
    minimum: Positive
    maximum: Positive

    def cdf(self, volume: ArrayLike) -> Array:
        span = np.log(self.maximum / self.minimum)
        return np.clip(np.log(np.asarray(volume) / self.minimum) / span, 0, 1)

    def ppf(self, p: ArrayLike) -> Array:
        return self.minimum * (self.maximum / self.minimum) ** np.asarray(p)

    def describe(self) -> str:
        return f"log-uniform, {_volume(self.minimum)} to {_volume(self.maximum)}"


class FixedVolume(Section):
    kind: Literal["fixed"] = "fixed"
    value: Positive

    def describe(self) -> str:
        return _volume(self.value)


def _arc(start: float, length: float) -> tuple[Array, Array]:
    bearings = start + length * (np.arange(_ARC_POINTS) + 0.5) / _ARC_POINTS
    return bearings, np.full(_ARC_POINTS, 1 / _ARC_POINTS)


class AnyDirection(Section):
    """Each direction kind gives `points`: bearings, unbroken at north, and their masses."""

    kind: Literal["uniform"] = "uniform"

    def points(self) -> tuple[Array, Array]:
        return _arc(0, 360)

    def describe(self) -> str:
        return "all equally likely"


class VonMises(Section):
    kind: Literal["von_mises"] = "von_mises"
    bearing: Bearing
    concentration: Annotated[Number, Field(ge=0, le=1e9)]

    def points(self) -> tuple[Array, Array]:
        # Beyond this angle the density is under 10⁻⁸ of its peak.
        reach = np.degrees(np.arccos(1 - 18.5 / max(self.concentration, 9.25)))
        offset, _ = _arc(-reach, 2 * reach)
        density = np.exp(self.concentration * (np.cos(np.radians(offset)) - 1))
        return self.bearing % 360 + offset, density / density.sum()

    def describe(self) -> str:
        return f"von Mises about {self.bearing % 360:.4g}°, concentration {self.concentration:.3g}"


class Sector(Section):
    """Clockwise from `start` to `end`."""

    kind: Literal["sector"] = "sector"
    start: Bearing
    end: Bearing

    @model_validator(mode="after")
    def _has_width(self) -> Self:
        if self.start == self.end:
            raise ValueError("the sector starts where it ends; use a fixed or a uniform direction")
        return self

    def points(self) -> tuple[Array, Array]:
        return _arc(self.start % 360, (self.end - self.start) % 360 or 360)

    def describe(self) -> str:
        return f"clockwise from {self.start:.4g}° to {self.end:.4g}°"


class Observed(Section):
    kind: Literal["observed"] = "observed"
    bearings: Annotated[tuple[Bearing, ...], Field(min_length=1, max_length=10_000)]
    counts: tuple[Annotated[Number, Field(ge=0, le=1e15)], ...]

    @model_validator(mode="after")
    def _paired(self) -> Self:
        if len(self.counts) != len(self.bearings) or not any(self.counts):
            raise ValueError("give one count for each bearing, and not all of them zero")
        return self

    def points(self) -> tuple[Array, Array]:
        return np.array(self.bearings) % 360, np.array(self.counts) / sum(self.counts)

    def describe(self) -> str:
        return f"as observed, {sum(self.counts):,.10g} flows on {len(self.bearings)} bearings"


class FixedDirection(Section):
    kind: Literal["fixed"] = "fixed"
    bearing: Bearing

    def points(self) -> tuple[Array, Array]:
        return np.array([self.bearing % 360]), np.ones(1)

    def describe(self) -> str:
        return f"bearing {self.bearing % 360:.4g}°"


class VolumeRelation(Section):
    """log₁₀ tan φ is normal; its mean is linear, and its variance quadratic, in log₁₀ V − `centre`.

    Like each kind for friction and further inputs, its `cdf` and `ppf` are given the volume.
    """

    kind: Literal["volume_relation"] = "volume_relation"
    intercept: Number
    slope: Number
    variance: tuple[Number, Number, Number]
    centre: Number = 5.5
    floor: Angle | None = None
    bound: Literal["truncated", "censored"] = "truncated"

    def moments(self, volume: Array) -> tuple[Array, Array]:
        """Mean and variance of log₁₀ tan φ, before the floor."""
        x = np.log10(volume) - self.centre
        return self.intercept + self.slope * x, np.polyval(self.variance[::-1], x)

    def _log_tan(self, volume: Array) -> Predictive:
        mean, variance = self.moments(volume)
        floor = float(SCALES["log_tan"][0](np.array(self.floor))) if self.floor else -np.inf
        bounded = truncated_normal if self.bound == "truncated" else censored_normal
        return bounded(mean, np.sqrt(np.maximum(variance, 0)), floor)

    def cdf(self, angle: ArrayLike, volume: Array) -> Array:
        return self._log_tan(volume).cdf(SCALES["log_tan"][0](np.asarray(angle)))

    def ppf(self, p: Array, volume: Array) -> Array:
        return SCALES["log_tan"][1](self._log_tan(volume).ppf(p))

    def describe(self, name: str = FRICTION) -> str:
        floor = f", {self.bound} at {self.floor:g}°" if self.floor else ""
        line = f"{self.intercept:.4g} {self.slope:+.4g} (log₁₀ V − {self.centre:g})"
        return f"log₁₀ tan φ = {line} with scatter{floor}".replace(" -", " −")


class Uniform(Section):
    kind: Literal["uniform"] = "uniform"
    minimum: Number
    maximum: Number

    def cdf(self, value: ArrayLike, volume: Array) -> Array:
        return np.clip((np.asarray(value) - self.minimum) / (self.maximum - self.minimum), 0, 1)

    def ppf(self, p: Array, volume: Array) -> Array:
        return self.minimum + p * (self.maximum - self.minimum)

    def describe(self, name: str) -> str:
        return f"uniform, {quantity(name, self.minimum)} to {quantity(name, self.maximum)}"


class Gaussian(Section):
    kind: Literal["normal"] = "normal"
    mean: Number
    sd: Positive

    def cdf(self, value: ArrayLike, volume: Array) -> Array:
        return ndtr((np.asarray(value) - self.mean) / self.sd)

    def ppf(self, p: Array, volume: Array) -> Array:
        return self.mean + self.sd * ndtri(p)

    def describe(self, name: str) -> str:
        return f"normal, mean {quantity(name, self.mean)}, sd {quantity(name, self.sd)}"


class Fixed(Section):
    kind: Literal["fixed"] = "fixed"
    value: Number

    def cdf(self, value: ArrayLike, volume: Array) -> Array:
        return (np.asarray(value) >= self.value) * 1.0

    def ppf(self, p: Array, volume: Array) -> Array:
        return np.full(np.shape(p), self.value)

    def describe(self, name: str) -> str:
        return quantity(name, self.value)


Volume = Pareto | Lognormal | LogUniform | FixedVolume
Direction = AnyDirection | VonMises | Sector | Observed | FixedDirection
Friction = VolumeRelation | Uniform | Fixed
Further = Uniform | Gaussian | Fixed
Linked = VolumeRelation | Uniform | Gaussian | Fixed
