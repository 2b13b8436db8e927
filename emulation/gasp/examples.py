"""The one-dimensional examples of the two papers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.gasp.censored import CensoredGasp
from emulation.gasp.classical import Gasp, LogGasp, TruncatedGasp
from emulation.gasp.distributions import Predictive
from emulation.gasp.estimator import Estimator


@dataclass(frozen=True)
class Example:
    """A simulator of one input, its published design and test points, and the emulators tried."""

    simulator: Callable[[Array], Array]
    design: tuple[float, ...]
    test: Array
    methods: dict[str, Callable[[Array, Array], Estimator]]
    floor: float = -np.inf

    def fit(self, method: str, design: ArrayLike | None = None) -> Estimator:
        """One of `methods`, fitted to the simulator at the published design or at another."""
        x = np.asarray(self.design if design is None else design, float)
        return self.methods[method](x, self.simulator(x))

    def predict(self, emulator: Estimator) -> Predictive:
        """At the test points, projected at the simulator's floor if it has one."""
        prediction = emulator.predict(self.test)
        return Predictive(prediction.latent, self.floor) if np.isfinite(self.floor) else prediction


ZERO_INFLATED = Example(
    lambda x: np.maximum(0, 3 * x + np.cos(5 * x)),
    (-1, -0.8, -0.6, -0.4, -0.2, 0.2, 0.4, 0.6, 0.8),
    np.linspace(-1, 1, 201),
    {
        "(a) without zeros": lambda x, y: Gasp().fit(x[y > 0], y[y > 0]),
        "(b) with zeros": lambda x, y: Gasp().fit(x, y),
        "(c) censored, exact": lambda x, y: CensoredGasp(
            recipe="paper", inference="exact", draws=2000
        ).fit(x, y),
        "(c) censored, EP": lambda x, y: CensoredGasp(recipe="paper").fit(x, y),
        "censored, default recipe": lambda x, y: CensoredGasp().fit(x, y),
    },
    floor=0.0,
)

POSITIVE = Example(
    lambda x: 3 * x + np.cos(5 * x) + 3.1,
    (-1, -0.5, 0, 0.5, 1),
    np.linspace(-1.3, 1, 231),
    {
        "plain": lambda x, y: Gasp().fit(x, y),
        "truncated at zero": lambda x, y: TruncatedGasp().fit(x, y),
        "log": lambda x, y: LogGasp().fit(x, y),
    },
)
