"""Numbers that may be uncertain: given as 5th, 50th and 95th percentiles, wherever they stand."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, PlainSerializer, WrapValidator
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.scenario.section import Number, Positive, Weight

PERCENTILES = ("p05", "p50", "p95")
SCORE_95 = float(ndtri(0.95))
# A path of keys into a scenario.
Keys = tuple[str | int, ...]


class Uncertain(float):
    """In arithmetic it is its median, so whatever needs just one value can take it as it is.

    It is normal on each side of the median, with that side's own spread: in its logarithm, if
    `p05` is positive.
    """

    p05: float
    p95: float

    def __new__(cls, p05: float, p50: float, p95: float) -> Uncertain:
        self = super().__new__(cls, p50)
        self.p05 = p05
        self.p95 = p95
        return self

    @property
    def percentiles(self) -> tuple[float, float, float]:
        """The 5th, 50th and 95th."""
        return self.p05, float(self), self.p95

    def __reduce__(self) -> tuple[Any, ...]:
        return Uncertain, self.percentiles

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Uncertain) and self.percentiles == other.percentiles

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.percentiles)

    def __repr__(self) -> str:
        return f"Uncertain{self.percentiles}"

    def at(self, scores: ArrayLike) -> Array:
        """Its values at standard normal scores. If `p05` is zero, none is below that."""
        low, median, high = np.log(self.percentiles) if self.p05 > 0 else self.percentiles
        steps = np.asarray(scores) / SCORE_95
        values = median + steps * np.where(steps > 0, high - median, median - low)
        if self.p05 > 0:
            return np.exp(values)
        return values.clip(0) if self.p05 == 0 else values


def times(number: float, factor: float) -> float:
    """A product that keeps a number's doubt."""
    if isinstance(number, Uncertain) and factor:
        return Uncertain(*(factor * each for each in number.percentiles))
    return float(number) * factor


def written(number: Any) -> Any:
    """As a scenario file has it."""
    if isinstance(number, Uncertain):
        return dict(zip(PERCENTILES, number.percentiles, strict=True))
    return number


def _read(given: Any, number: Callable[[Any], float]) -> float:
    given = written(given)
    if not isinstance(given, dict):
        return number(given)
    if set(given) != set(PERCENTILES):
        raise ValueError("an uncertain number needs just p05, p50 and p95")
    low, median, high = (number(given[key]) for key in PERCENTILES)
    if not low <= median <= high:
        raise ValueError(f"its percentiles must rise; got {low:g}, {median:g} and {high:g}")
    return median if low == high else Uncertain(low, median, high)


# Put last, so that any limits before it hold for each of the percentiles.
_READ = WrapValidator(_read)
_WRITE = PlainSerializer(written)
type Maybe[Plain] = Annotated[Plain, _READ, _WRITE]
Estimate = Maybe[Number]
PositiveEstimate = Maybe[Positive]
WeightEstimate = Maybe[Weight]


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, tuple):
        return dict(enumerate(value))
    has_parts = isinstance(value, BaseModel | dict) and not getattr(value, "is_exact", False)
    return dict(value) if has_parts else {}


def doubts(value: Any) -> dict[Keys, Uncertain]:
    """All the uncertain numbers within a table."""
    if isinstance(value, Uncertain):
        return {(): value}
    parts = _parts(value).items()
    return {(key, *keys): each for key, part in parts for keys, each in doubts(part).items()}


def settled(value: Any, numbers: Mapping[Keys, float]) -> Any:
    """A table with some of its numbers replaced. Raises ValueError if it is then invalid."""
    if () in numbers:
        return numbers[()]
    parts = _parts(value)
    for key in {keys[0] for keys in numbers}:
        parts[key] = settled(parts[key], {k[1:]: n for k, n in numbers.items() if k[0] == key})
    if isinstance(value, BaseModel):
        return value.model_validate(parts)
    return tuple(parts.values()) if isinstance(value, tuple) else parts
