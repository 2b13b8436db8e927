"""What all the one-output emulators share: checks at the boundary, and the way they are called."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp.distributions import Predictive
from emulation.gasp.kernels import Kernel
from emulation.gasp.latent import Mixture, Normal
from emulation.gasp.posterior import Posterior

MAX_RUNS = 5000


def finite(values: ArrayLike, name: str) -> Array:
    """A copy as floats. Anything missing or infinite is refused, under `name`."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers: {error}") from error
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0][0]
        raise InputError(f"{name} has a missing or infinite value in row {row}.")
    return array


def distinct_runs(x: Array, y: Array) -> tuple[Array, Array]:
    """Without a nugget, a repeated run says nothing new and would make R singular."""
    first = np.sort(np.unique(np.column_stack([x, y]), axis=0, return_index=True)[1])
    return x[first], y[first]


def one_of(value: str, choices: Sequence[str], name: str) -> None:
    """Refuse a value of the option `name` that is not among its choices."""
    if value not in choices:
        raise InputError(f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")


@dataclass(kw_only=True)
class Estimator(ABC):
    """An emulator of one output. Constructors only store; `fit` checks."""

    kernel: str | Sequence[str] | None = None
    power: float = 1.9
    period: float = 360.0
    _posterior: Posterior | None = field(default=None, init=False, repr=False, compare=False)

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        """Fit to inputs x (runs, inputs), or (runs,) for one input, and outputs y (runs,)."""
        inputs, outputs = finite(x, "x"), finite(y, "y")
        inputs = inputs[:, None] if inputs.ndim == 1 else inputs
        outputs = outputs[:, 0] if outputs.shape[1:] == (1,) else outputs
        if inputs.ndim != 2 or inputs.size == 0 or outputs.shape != inputs.shape[:1]:
            raise InputError(
                "Expected x of shape (runs, inputs) and y of shape (runs,), with at least one run; "
                f"got {inputs.shape} and {outputs.shape}."
            )
        if len(inputs) > MAX_RUNS:
            raise InputError(f"Got {len(inputs):,} runs; the limit is {MAX_RUNS:,}.")
        try:
            self._posterior = self._fit(inputs, outputs)
        except LinAlgError as error:
            raise InputError(
                "The runs' correlation matrix is singular: some runs nearly coincide, "
                "or the ranges "
                'are too long. Give a nugget (such as nugget=1e-6, or "fit") or shorter ranges.'
            ) from error
        return self

    @property
    def posterior(self) -> Posterior:
        """The fitted latent process: its `process.ranges`, `variance`, `beta` and so on."""
        if self._posterior is None:
            raise InputError("This emulator is not fitted yet: call fit(x, y) first.")
        return self._posterior

    def points(self, x: ArrayLike) -> Array:
        """x as (points, inputs), checked against the fitted design."""
        points = finite(x, "x")
        inputs = self.posterior.x.shape[1]
        if points.ndim < 2:
            points = points.reshape(-1, 1) if inputs == 1 else points.reshape(1, -1)
        if points.shape[1:] != (inputs,):
            raise InputError(f"Expected x of shape (points, {inputs}); got {np.shape(x)}.")
        return points

    def predict(self, x: ArrayLike) -> Predictive:
        """The output's distribution at each row of x (points, inputs)."""
        return self.output(self._latent(self.points(x)))

    def output(self, latent: Normal | Mixture) -> Predictive:
        """The output's distribution, given the latent's."""
        return Predictive(latent)

    def _latent(self, points: Array) -> Normal | Mixture:
        mean, variance = self.posterior.predict(points)
        return Normal(mean, np.sqrt(variance))

    def _kernel(self, inputs: int, default: str) -> Kernel:
        kinds = self.kernel or default
        kinds = (kinds,) * inputs if isinstance(kinds, str) else tuple(kinds)
        if len(kinds) != inputs:
            raise InputError(f"Expected one kernel for each of {inputs} inputs; got {len(kinds)}.")
        return Kernel(kinds, self.power, self.period)

    @abstractmethod
    def _fit(self, x: Array, y: Array) -> Posterior: ...
