"""An ensemble's runs as an emulator takes them: in a fixed order, and on the latent scale."""

from collections.abc import Sequence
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

# Nearness falls by e over this share of a typical flow's width, the root of its area.
_REACH = 0.3
_STEPS = 255
_CELLS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Sampler:
    """Gives a `Sample` of any of the `cells` (flat indices), by their position among them."""

    ensemble: Ensemble
    method: Method
    inputs: Sequence[Input]
    cells: Array

    @cached_property
    def _unit(self) -> Array:
        values = self.ensemble.design.values
        return unit_points(self.inputs, values).round(12)

    @cached_property
    def _order(self) -> Array:
        """By their inputs, so that a fit does not depend on the order of a table's rows."""
        return np.lexsort(self._unit.T[::-1])

    @cached_property
    def x(self) -> Array:
        """The unit inputs (runs, inputs)."""
        return self._unit[self._order]

    @cached_property
    def periodic(self) -> Array:
        """Which inputs wrap round."""
        return np.array([each.wraps for each in self.inputs])

    def slabs(self) -> list[Array]:
        """All the positions, in parts small enough to sample at once."""
        return np.array_split(np.arange(len(self.cells)), -(-len(self.cells) // _CELLS_AT_ONCE))

    def _output(self, positions: Array) -> Array:
        """(runs, cells)."""
        return self.ensemble.at(self.cells[positions]).T[self._order]

    def response(self, warp: str, positions: Array) -> Response:
        """How those cells' output becomes their latent."""
        if self.ensemble.quantity.less_is_worse:
            return Earliness.of(warp, self._output(positions))
        return Response(warp)

    def latent(self, warp: str, positions: Array) -> Array:
        """(cells, runs), and 0 where it is dry or missing."""
        return np.nan_to_num(self.response(warp, positions).level(self._output(positions)).T)

    @cached_property
    def _nearness(self) -> Array:
        """(runs, cells), in `_STEPS`: exp(−d / reach), for a flow that stops a distance d away."""
        ensemble = self.ensemble
        nearness = np.full((len(ensemble), len(self.cells)), _STEPS, np.uint8)
        if self.method.dry_role != ep.CENSORED:
            return nearness
        dx, dy = ensemble.grid.step
        reach = _REACH * np.sqrt(ensemble.wet_runs.sum() / len(ensemble) * dx * dy)
        source = ensemble.wet_runs == ensemble.wet_runs.max()
        for row, run in zip(nearness, self._order, strict=True):
            # A missing value may hide flow, and a run with none stopped at its source.
            wet = ensemble.output[run] > 0
            unknown = np.isnan(ensemble.output[run]) & (ensemble.wet_runs > 0)
            flow = (wet if wet.any() else source) | unknown
            distance = ndimage.distance_transform_edt(~flow, (dy, dx)).flat[self.cells]
            gap = np.maximum(distance - max(dx, dy), 0)  # It may have stopped just short of a cell.
            row[:] = np.rint(_STEPS * np.exp(-gap / reach))
        return nearness

    def sample(self, warp: str, unit: float | None, positions: Array) -> Sample:
        """With the latent in units of `unit`, or else of each cell's own wet values."""
        latent = self.latent(warp, positions)
        units = np.array([[unit or wet_scale(row)] for row in latent])
        return Sample(
            self.x,
            latent / units,
            self.method.roles(self._output(positions).T),
            self._nearness[:, positions].T.astype(np.float32) / _STEPS,
            units,
        ).select()
