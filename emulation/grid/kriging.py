"""One kernel at the runs: all of a prediction that does not depend on the cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg import LinAlgError

from emulation.arrays import Array
from emulation.gasp.kernels import Placed
from emulation.gasp.lapack import invert_cholesky, multiply_lower

_ROWS_AT_ONCE = 1000  # With thousands of runs, a whole matrix of temporaries is large.


class ClassKernel(Protocol):
    """Over unit inputs. A fit stores its `name` and `theta`."""

    name: str
    theta: Array
    nugget: float

    def place(self, x: Array, dtype: type = np.float64) -> Placed: ...
    def correlation(self, a: Array, b: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Kriging:
    """For runs at unit inputs x (runs, inputs), whose covariance over σ² is K = LLᵀ."""

    kernel: ClassKernel
    x: Array

    def between(self, a: Placed, b: Placed) -> Array:
        """The covariance over σ² of two sets of points, without the nugget."""
        covariance = self.kernel.correlation(a.coordinates, b.coordinates)
        covariance += a.trend @ b.trend.T
        return covariance

    def covariance(self) -> Array:
        """K, made afresh."""
        runs = self.kernel.place(self.x)
        count = len(self.x)
        covariance = np.empty((count, count))
        for start in range(0, count, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            covariance[rows] = self.between(self.kernel.place(self.x[rows]), runs)
        covariance.flat[:: count + 1] += self.kernel.nugget
        return covariance

    @cached_property
    def whitener(self) -> Array:
        """L⁻¹, in single precision, which halves the cost of every product."""
        factor = self.covariance()
        if not invert_cholesky(factor):
            raise LinAlgError("The runs' covariance is not positive definite.")
        return np.tril(factor.astype(np.float32))

    @cached_property
    def _runs(self) -> Placed:
        return self.kernel.place(self.x, np.float32)

    def project(self, points: Array) -> tuple[Placed, Array]:
        """The points, and L⁻¹k(x) as (runs, points)."""
        placed = self.kernel.place(points, np.float32)
        projected = self.between(self._runs, placed)
        multiply_lower(self.whitener, projected)
        return placed, projected
