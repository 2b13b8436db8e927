"""Cubic B-splines through evenly spaced nodes on [0, 1], closed or periodic."""

from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array


@dataclass(frozen=True)
class Axis:
    """`count` nodes. A single node is an input that the ensemble does not have."""

    count: int
    periodic: bool

    @property
    def nodes(self) -> Array:
        return np.linspace(0, 1, self.count, endpoint=not self.periodic)

    @property
    def size(self) -> int:
        """How many coefficients there are."""
        return self.count if self.periodic else self.count + 2

    def taps(self, unit: Array) -> tuple[Array, Array]:
        """The index and weight (points, 4) of the coefficients that make up each point."""
        steps = self.count if self.periodic else self.count - 1
        left = np.minimum((unit * steps).astype(int), steps - 1)
        t = (unit * steps - left)[:, None]
        weight = (
            np.hstack([(1 - t) ** 3, 4 - 3 * t * t * (2 - t), 1 + 3 * t * (1 + t - t * t), t**3])
            / 6
        )
        return (left[:, None] + np.arange(4)) % self.size, weight

    def matrix(self, unit: Array) -> Array:
        """(points, coefficients)."""
        index, weight = self.taps(unit)
        return np.einsum("pt,ptc->pc", weight, np.eye(self.size)[index])

    def coefficients(self) -> Array:
        """(coefficients, nodes): takes values at the nodes to coefficients."""
        rows = self.matrix(self.nodes)
        if (
            not self.periodic
        ):  # "Not a knot": one cubic spans the first two steps, and the last two.
            end = np.pad([1, -4, 6, -4, 1], (0, self.size - 5))
            rows = np.vstack([rows, end, end[::-1]])
        return np.linalg.inv(rows)[:, : self.count]
