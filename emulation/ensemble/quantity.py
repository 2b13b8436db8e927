"""The Quantity that an ensemble holds, and the words for it."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emulation import words
from emulation.arrays import Array
from emulation.ensemble import units
from emulation.ensemble.familiar import DEPTH, QUANTITIES
from emulation.errors import InputError

MAX_DEPTH = 5000.0
MAX_VALUE = 1e15
_ROUNDING = 1e-3


@dataclass(frozen=True)
class Quantity:
    """What the simulator gives at each cell. Zero always means that the flow did not get there."""

    name: str = DEPTH
    unit: str = "m"
    less_is_worse: bool = False

    @classmethod
    def named(cls, name: str, unit: str = "", less_is_worse: bool = False) -> Quantity:
        """By any of its usual names. A depth is in metres, and an earlier arrival is worse."""
        name = "_".join(name.split())
        for key, familiar in QUANTITIES.items():
            if name.casefold() in (key, *familiar.aliases):
                name = key
                less_is_worse = less_is_worse or familiar.less_is_worse
        if not re.fullmatch(r"[^\W\d][\w-]{0,39}", name):
            raise InputError(f"{name!r} cannot name a quantity: use up to 40 letters and digits.")
        return cls(name, "m" if name == DEPTH else units.tidy(unit), less_is_worse)

    @property
    def noun(self) -> str:
        """Its name in a sentence."""
        familiar = QUANTITIES.get(self.name)
        return familiar.noun if familiar else self.name.replace("_", " ")

    @property
    def heading(self) -> str:
        """For an axis: "Depth (m)"."""
        return words.heading(self.noun, self.unit)

    @property
    def zero(self) -> str:
        """What a value of zero means."""
        return "never" if self.less_is_worse else self.format(0)

    @property
    def most(self) -> float:
        """The greatest value that is not taken for a mistake."""
        return MAX_DEPTH if self.name == DEPTH else MAX_VALUE

    def format(self, value: float) -> str:
        """A value, with its unit."""
        return words.with_unit(f"{value:g}", self.unit)

    def worse_than(self, threshold: str) -> str:
        """Such as "flow deeper than 1 m" or "pressure above 10 kPa"."""
        familiar = QUANTITIES.get(self.name)
        if familiar and familiar.less_is_worse == self.less_is_worse:
            return f"flow {familiar.worse} than {threshold}"
        return f"{self.noun} {'below' if self.less_is_worse else 'above'} {threshold}"

    def describe(self, h_crit: float) -> str:
        """What counts as hazardous."""
        return self.worse_than(self.format(h_crit)) if h_crit else "any flow"

    def is_worse(self, values: Array, h_crit: ArrayLike) -> Array:
        """Whether each value passes h_crit: strictly, in its own precision. 0 means any flow."""
        bar = np.asarray(h_crit, values.dtype)
        if self.less_is_worse:
            return (values > 0) & ((values < bar) | (bar == 0))
        return values > bar

    def severity(self, values: ArrayLike) -> Array:
        """On a scale on which more is worse, and zero is still dry. It is its own inverse."""
        values = np.asarray(values)
        return 1 / np.where(values == 0, np.inf, values) if self.less_is_worse else values

    def checked(self, values: Array) -> Array:
        """With a solver's rounding below zero as zero. What can only be a mistake is refused."""
        low = np.fmin.reduce(values, axis=None)
        high = np.fmax.reduce(values, axis=None)
        if self.less_is_worse and high == np.inf:  # Infinity is "never".
            high = np.max(values, where=np.isfinite(values), initial=0)
        if low < -_ROUNDING or high > self.most:
            worst = low if low < -_ROUNDING else high
            raise InputError(
                f"One {self.noun} is {self.format(worst)}; each must lie "
                f"between 0 and {self.format(self.most)}. If that value stands for no data, "
                "declare it so in the file."
            )
        return np.maximum(values, 0) if low < 0 else values

    def attrs(self) -> dict[str, Any]:
        """The attributes of its netCDF variable."""
        familiar = QUANTITIES.get(self.name)
        attrs = {"units": self.unit, "long_name": familiar.long_name if familiar else self.noun}
        return attrs | ({"less_is_worse": 1} if self.less_is_worse else {})
