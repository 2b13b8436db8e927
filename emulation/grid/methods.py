"""The methods. The five emulators differ only in their response scale and their use of zeros."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.model import Ensemble
from emulation.errors import InputError
from emulation.gasp import ep
from emulation.gasp.distributions import EXPM1, SQUARE, Predictive, Warp
from emulation.gasp.latent import Normal

DEFAULT, COUNT = "censored", "count"


class Status(IntEnum):
    """Why a cell has a value, or has none."""

    FITTED = 0
    NO_RUN_REACHED = 1
    NOT_FITTED = 2
    NO_DATA = 3

    @property
    def label(self) -> str:
        return ("fitted", "no run reached here", "not fitted", "no data")[self]


STATUS_ATTRS = {
    "long_name": "why a cell has a value, or has none",
    "flag_values": np.array(list(Status), np.int8),
    "flag_meanings": " ".join(status.name.lower() for status in Status),
}


def status_of(ensemble: Ensemble, fitted: Array) -> Array:
    """(y, x), given the cells that have a value.

    A cell that is dry wherever it has data counts as no data: a missing run may have reached it.
    """
    choices = [Status.FITTED, Status.NOT_FITTED, Status.NO_DATA]
    cases = [fitted, ensemble.wet_runs > 0, ensemble.incomplete]
    return np.select(cases, choices, Status.NO_RUN_REACHED).astype(np.int8)


@dataclass(frozen=True)
class Method:
    """The latent response is warp⁻¹(h) / V^volume_power."""

    name: str
    zeros: Literal["censored", "data", "dropped"]
    warp: Warp | None = None
    volume_power: float = 0.0

    @property
    def least_wet_runs(self) -> int:
        return 3 if self.zeros == "dropped" else 1

    def level(self, height: ArrayLike) -> Array:
        values = np.asarray(height, float)
        return self.warp.to_latent(values) if self.warp else values

    def volume_factor(self, volume: Array) -> Array:
        return volume**-self.volume_power

    def roles(self, height: Array) -> Array:
        dry = {"censored": ep.CENSORED, "data": ep.EXACT, "dropped": ep.MISSING}[self.zeros]
        return np.select([height > 0, height == 0], [ep.EXACT, dry], ep.MISSING).astype(np.int8)

    def response(self, height: Array, volume: Array) -> Array:
        """For heights (..., runs); zero stands in for a missing value, whose role excludes it."""
        return np.nan_to_num(self.level(height) * self.volume_factor(volume))

    def heights(self, mean: Array, sd: Array, volume: Array) -> Predictive:
        """The distribution of height, given the latent's mean and sd (..., runs)."""
        factor = self.volume_factor(volume)
        return Predictive(Normal(mean / factor, sd / factor), 0.0, warp=self.warp)


EMULATORS = {
    method.name: method
    for method in (
        Method(DEFAULT, "censored", SQUARE, volume_power=0.15),
        Method("censored-raw", "censored"),
        Method("with-zeros", "data"),
        Method("without-zeros", "dropped"),
        Method("log", "data", EXPM1),
    )
}
METHODS = (*EMULATORS, COUNT)


def emulator_method(name: str) -> Method:
    if name == COUNT:
        raise InputError("count has no emulator: it draws hazard maps, but cannot predict a run.")
    if name not in EMULATORS:
        raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
    return EMULATORS[name]
