"""A distribution that depends on another input, as friction does on volume."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.familiar import VOLUME
from emulation.ensemble.inputs import SCALES, Input
from emulation.gasp.distributions import Predictive, censored_normal, truncated_normal
from emulation.scenario.estimates import Estimate
from emulation.scenario.section import Section

_FORMS = {"log_tan": "log₁₀ tan φ", "log": "log₁₀ of it", "linear": "it"}


class Relation(Section):
    """The input is normal on `scale`, with a mean that is linear, and a variance that is
    quadratic, in x = log₁₀(`given`) − `centre`. A `floor` holds it up.
    """

    kind: Literal["volume_relation"] = "volume_relation"
    intercept: Estimate
    slope: Estimate
    variance: tuple[Estimate, Estimate, Estimate]
    centre: Estimate = 5.5
    floor: Estimate | None = None
    bound: Literal["truncated", "censored"] = "truncated"
    given: str = VOLUME
    scale: Literal["log_tan", "log", "linear"] = "log_tan"

    def moments(self, given: Array) -> tuple[Array, Array]:
        """Mean and variance on `scale`, before the floor."""
        x = np.log10(given) - self.centre
        return self.intercept + self.slope * x, np.polyval(self.variance[::-1], x)

    def _on_scale(self, given: Array) -> Predictive:
        mean, variance = self.moments(given)
        floor = -np.inf if self.floor is None else SCALES[self.scale][0](np.array(self.floor))
        bounded = truncated_normal if self.bound == "truncated" else censored_normal
        return bounded(mean, np.sqrt(np.maximum(variance, 0)), float(floor))

    def cdf(self, value: ArrayLike, given: Array) -> Array:
        """P(input ≤ value), at each value of the other input."""
        return self._on_scale(given).cdf(SCALES[self.scale][0](np.asarray(value)))

    def ppf(self, p: Array, given: Array) -> Array:
        """The input's quantile at probability p, at each value of the other input."""
        return SCALES[self.scale][1](self._on_scale(given).ppf(p))

    def tails(self, over: Input, given: Array) -> tuple[Array, Array]:
        """The chance of lying below the design, and above it."""
        low, high = over.from_unit([-1e-9, 1 + 1e-9])
        return self.cdf(low, given), 1 - self.cdf(high, given)

    def held_by_floor(self, given: Array) -> Array:
        """The chance that the input would be lower but for the floor."""
        if self.floor is None:
            return np.zeros(np.shape(given))
        return self.model_copy(update={"floor": None, "bound": "censored"}).cdf(self.floor, given)

    def describe(self, over: Input) -> str:
        """In a few words, with the input's unit."""
        floor = "" if self.floor is None else f", {self.bound} at {over.format(self.floor)}"
        given = "V" if self.given == VOLUME else self.given
        line = f"{self.intercept:.4g} {self.slope:+.4g} (log₁₀ {given} − {self.centre:g})"
        return f"{_FORMS[self.scale]} = {line} with scatter{floor}".replace(" -", " −")
