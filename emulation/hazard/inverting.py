"""The output that is passed with a given chance, at every cell at once."""

from typing import Literal

import numpy as np
from scipy.special import ndtri

from emulation.arrays import Array
from emulation.hazard.forecast import Forecast, Value
from emulation.hazard.outcomes import Emulated

type Bound = Literal["low", "high"]

_HALVINGS = 7
_SECANTS = 3
_HEADROOM = 1.5  # A high bound raises the emulator's means above the levels that they can pass.


def passing(levels: Array) -> Value:
    """For a forecast: the chance that the latent of each of its cells passes its level."""

    def chances(outcomes: Emulated, shift: float) -> Array:
        return outcomes.above(levels, shift)

    return chances


def value_at(forecast: Forecast, chance: float, bound: Bound | None = None) -> Array:
    """The output that is passed with a chance, at each cell; zero where any flow is less likely.

    The chance is the forecast's mean, or else one of its bounds.
    """

    def curve(value: Value) -> Array:
        if bound:
            return forecast.bounded(value, shares=False).bounds()[bound]
        return forecast.mean(value)

    headroom = _HEADROOM if bound == "high" else 1
    reached = curve(passing(np.zeros(1)))
    ceiling = headroom * np.max([each.ceilings() for each in forecast.every], axis=0)
    wanted = reached > chance

    def gap(p: Array) -> Array:
        return ndtri(np.clip(p, 1e-12, 1 - 1e-7)) - ndtri(chance)

    # In the root of the level over its ceiling, between ends that bracket the answer.
    low = np.zeros(len(reached))
    high = np.ones(len(reached))
    at_low, at_high = gap(reached), gap(np.zeros(len(reached)))

    def secant() -> Array:
        return low + (high - low) * (at_low / np.maximum(at_low - at_high, 1e-12)).clip(0, 1)

    for step in range(_HALVINGS + _SECANTS):
        trial = (low + high) / 2 if step < _HALVINGS else secant()
        value = gap(curve(passing(np.where(wanted, trial**2 * ceiling, 2 * ceiling + 1))))
        low, at_low = np.where(value > 0, [trial, value], [low, at_low])
        high, at_high = np.where(value > 0, [high, at_high], [trial, value])
    levels = np.where(wanted, secant() ** 2 * ceiling, 0)
    return forecast.every[0].response.output(levels)
