"""An ensemble's runs as an emulator takes them: in a fixed order, and on the latent scale."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from emulation.arrays import Array
from emulation.ensemble.inputs import Input, unit_points
from emulation.ensemble.model import Ensemble
from emulation.gasp import ep
from emulation.gasp.sites import wet_scale
from emulation.grid.cells import Sample
from emulation.grid.methods import Method
from emulation.grid.response import Earliness, Response
from emulation.grid.tasks import Compute

# Nearness falls by e over this share of a typical flow's width, the root of its area.
_REACH = 0.3
_STEPS = 255
_VALUES_AT_ONCE = 1_000_000


def _latent(response: Response, output: Array) -> Array:
    return np.nan_to_num(response.level(output).T)


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives a `Sample` of any of the `cells` (flat indices), by their position among them."""

    ensemble: Ensemble
    method: Method
    inputs: Sequence[Input]
    cells: Array
    threads: int = 1

    @cached_property
    def _unit(self) -> Array:
        values = self.ensemble.design.values
        return unit_points(self.inputs, values).round(12)

    @cached_property
    def order(self) -> Array:
        """Of the runs: by their inputs, so that a fit does not depend on a table's order."""
        return np.lexsort(self._unit.T[::-1])

    @cached_property
    def x(self) -> Array:
        """The unit inputs (runs, inputs)."""
        return self._unit[self.order]

    @cached_property
    def periodic(self) -> Array:
        """Which inputs wrap round."""
        return np.array([each.wraps for each in self.inputs])

    def each_share[Result](self, work: Callable[[Array], Result]) -> list[Result]:
        """Of `work` on all the positions, a few at a time."""
        count = -(-len(self.cells) * len(self.ensemble) // _VALUES_AT_ONCE)
        return Compute(self.threads).map(work, np.array_split(np.arange(len(self.cells)), count))

    def _output(self, positions: Array) -> Array:
        """(runs, cells)."""
        flat = self.ensemble.output.reshape(len(self.ensemble), -1)
        return flat.take(self.cells[positions], axis=1)[self.order]

    def response(self, warp: str, positions: Array) -> Response:
        """How those cells' output becomes their latent."""
        if not self.ensemble.quantity.less_is_worse:  # Then the output need not be gathered.
            return Response(warp)
        return self.response_of(warp, self._output(positions))

    def response_of(self, warp: str, output: Array) -> Response:
        """The same, for any output (runs, cells)."""
        less_is_worse = self.ensemble.quantity.less_is_worse
        return Earliness.of(warp, output) if less_is_worse else Response(warp)

    def latent(self, warp: str, positions: Array) -> Array:
        """(cells, runs), and 0 where it is dry or missing."""
        output = self._output(positions)
        return _latent(self.response_of(warp, output), output)

    @cached_property
    def _nearness(self) -> Array:
        ensemble = self.ensemble
        nearness = np.full((len(ensemble), len(self.cells)), _STEPS, np.uint8)
        if self.method.dry_role != ep.CENSORED:
            return nearness
        dx, dy = ensemble.grid.step
        reach = _REACH * np.sqrt(ensemble.wet_runs.sum() / len(ensemble) * dx * dy)
        source = ensemble.wet_runs == ensemble.wet_runs.max()
        reached = ensemble.wet_runs > 0
        rows, columns = np.unravel_index(self.cells, ensemble.grid.shape)

        def fill(row: int) -> None:
            # A missing value may hide flow, and a run with none stopped at its source.
            output = ensemble.output[self.order[row]]
            wet = output > 0
            flow = (wet if wet.any() else source) | (np.isnan(output) & reached)
            nearest = ndimage.distance_transform_edt(~flow, (dy, dx), False, return_indices=True)
            up, across = nearest.reshape(2, -1).take(self.cells, axis=1)
            distance = np.sqrt((dy * (up - rows)) ** 2 + (dx * (across - columns)) ** 2)
            gap = np.maximum(distance - max(dx, dy), 0)  # It may have stopped just short of a cell.
            nearness[row] = np.rint(_STEPS * np.exp(-gap / reach))

        Compute(self.threads).map(fill, range(len(ensemble)))
        return nearness

    def nearness(self, positions: Array) -> Array:
        """(runs, cells): exp(−d / reach), for a flow that stops a distance d away."""
        return self._nearness.take(positions, axis=1).astype(np.float32) / _STEPS

    def sample(self, warp: str, unit: float | None, positions: Array) -> Sample:
        """With the latent in units of `unit`, or else of each cell's own wet values."""
        output = self._output(positions)
        response = self.response_of(warp, output)
        return self.sample_of(output, response, self.nearness(positions), unit)

    def sample_of(
        self, output: Array, response: Response, nearness: Array, unit: float | None = None
    ) -> Sample:
        """The same, of any output (runs, cells) whose runs are in this one's `order`."""
        latent = _latent(response, output)
        units = np.array([[unit or wet_scale(row)] for row in latent])
        return Sample(
            self.x, latent / units, self.method.roles(output.T), nearness.T, units
        ).select()
