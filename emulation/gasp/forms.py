"""Correlation functions of one distance d, in units of its range."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array


class Form(ABC):
    """A correlation function, with the derivative that fitting needs. Both are elementwise."""

    @abstractmethod
    def correlation(self, d: Array) -> Array:
        """1 at d = 0."""

    @abstractmethod
    def log_slope(self, d: Array) -> Array:
        """∂ log(correlation) / ∂ log(range)."""


class SquaredExponential(Form):
    """exp(−d²)."""

    def correlation(self, d: Array) -> Array:
        return np.exp(-d * d)

    def log_slope(self, d: Array) -> Array:
        return 2 * d * d


@dataclass(frozen=True)
class PowerExponential(Form):
    """exp(−d^power)."""

    power: float

    def correlation(self, d: Array) -> Array:
        return np.exp(-(d**self.power))

    def log_slope(self, d: Array) -> Array:
        return self.power * d**self.power


class Matern32(Form):
    """(1 + r)·exp(−r), for r = √3·d."""

    def correlation(self, d: Array) -> Array:
        r = 3**0.5 * d
        return (1 + r) * np.exp(-r)

    def log_slope(self, d: Array) -> Array:
        return 3 * d * d / (1 + 3**0.5 * d)


class Matern52(Form):
    """(1 + r + r²/3)·exp(−r), for r = √5·d."""

    def correlation(self, d: Array) -> Array:
        minus_r = -(5**0.5) * d
        return ((minus_r * (1 / 3) - 1) * minus_r + 1) * np.exp(minus_r)

    def log_slope(self, d: Array) -> Array:
        r = 5**0.5 * d
        rise = 1 + r
        square = r * r
        return square * rise / (3 * rise + square)


def forms(power: float) -> dict[str, Form]:
    """By the name of each kernel. A periodic one differs only in how its distance is measured."""
    return {
        "squared_exponential": SquaredExponential(),
        "power_exponential": PowerExponential(power),
        "matern32": Matern32(),
        "matern52": Matern52(),
        "periodic": Matern52(),
    }
