"""A coarse stand-in for part of a large grid, whose maps take no longer than a small grid's."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.coverage import Coverage
from emulation.ensemble.geometry import Grid
from emulation.ensemble.model import Ensemble
from emulation.grid.fit import Fit
from emulation.grid.methods import method_named

MOST_CELLS = 32_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Excerpt(Ensemble):
    """Some cells of the `whole`, which still decides the scales, and where runs are."""

    whole: Ensemble

    @cached_property
    def sample(self) -> Array:
        return self.whole.sample

    @cached_property
    def coverage(self) -> Coverage:
        return self.whole.coverage


def _blocks(axis: Array, cells: slice, side: float) -> tuple[Array, Array]:
    """For blocks about `side` cells long: where each starts, and their centres, evenly spaced."""
    first, stop, _ = cells.indices(len(axis))
    length = stop - first
    edges = np.linspace(0, length, max(int(length / side), 2) + 1)
    middles = first + (edges[:-1] + edges[1:]) / 2 - 0.5
    return np.rint(edges[:-1]).astype(int), np.interp(middles, np.arange(len(axis)), axis)


def _most_reached(ensemble: Ensemble, rows: slice, columns: slice) -> tuple[Grid, Array]:
    """A grid of blocks; and for each, the flat index of the cell that most runs reach."""
    grid = ensemble.grid
    size = ensemble.wet_runs.size
    index = np.arange(size).reshape(grid.shape)[rows, columns]
    side = max(np.sqrt(index.size / MOST_CELLS), 1)
    first_rows, y = _blocks(grid.y, rows, side)
    first_columns, x = _blocks(grid.x, columns, side)
    rank = size * ensemble.wet_runs[rows, columns].astype(np.int64) + index
    greatest = np.maximum.reduceat(np.maximum.reduceat(rank, first_rows), first_columns, axis=1)
    return Grid(x, y, grid.crs), greatest.ravel() % size


def overview(fit: Fit, methods: Sequence[str], rows: slice, columns: slice) -> Fit:
    """A fit of at most about `MOST_CELLS` blocks, over some rows and columns of the grid.

    Each block has the cell that most runs reach, so that no narrow valley is lost. If a method has
    no cell there, it is of the whole grid.
    """
    whole = fit.ensemble
    grid, cells = _most_reached(whole, rows, columns)
    emulators = {name: fit.emulator(name) for name in methods if method_named(name).emulates}
    if any((each.position[cells] < 0).all() for each in emulators.values()):
        grid, cells = _most_reached(whole, slice(None), slice(None))
    output = whole.output.reshape(len(whole), -1).take(cells, axis=1)
    own: dict[str, Any] = {each.name: getattr(whole, each.name) for each in fields(Ensemble)}
    own |= {"output": output.reshape(len(whole), *grid.shape), "grid": grid}
    own["landmarks"] = replace(whole.landmarks, terrain=None)
    excerpt = _Excerpt(**own, whole=whole)
    coarse = {name: each.overview(excerpt, cells) for name, each in emulators.items()}
    return replace(fit, ensemble=excerpt, emulators=coarse, on_demand=False, excerpt_of=whole)
