"""Fitting and evaluating blocks of neighbouring cells, which share their hyperparameters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.linalg import LinAlgError

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME, Design
from emulation.gasp import ep
from emulation.gasp.kernels import Columns, Kernel
from emulation.gasp.likelihood import SD_PRIOR, Evidence, Hyperparameters, Model, Sites, wet_scale
from emulation.gasp.posterior import Posterior
from emulation.grid.cross import Cross
from emulation.grid.methods import EMULATORS
from emulation.grid.regression import regress

BLOCK = 5
_STEPS = 10


def model_for(design: Design) -> Model:
    """Matérn in volume and direction, and squared-exponential in the inputs that are linked."""
    kinds = tuple(
        "periodic"
        if each.periodic
        else "matern52"
        if name in (VOLUME, DIRECTION)
        else "squared_exponential"
        for name, each in design.inputs.items()
    )
    bounds = np.outer([0, 1], np.ones(len(kinds)))
    return Model.for_design(design.unit, Kernel(kinds, period=1.0), bounds)


@dataclass(frozen=True, eq=False)
class CellFits:
    """What was fitted to some cells, block by block. Each cell's EP sites follow the last one's."""

    cell: Array  # flat index into the grid
    block: Array
    ranges: Array  # (cells, inputs)
    nugget: Array
    sd: Array  # σ on the response scale; NaN if the fit failed
    site_count: Array
    site_run: Array
    site_value: Array
    site_noise: Array  # in units of σ²

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def join(cls, parts: Sequence["CellFits"]) -> "CellFits":
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    @cached_property
    def _first_site(self) -> Array:
        return np.append(0, np.cumsum(self.site_count))

    def __len__(self) -> int:
        return len(self.cell)

    def part(self, start: int, stop: int) -> "CellFits":
        cells = slice(start, stop)
        sites = slice(self._first_site[start], self._first_site[min(stop, len(self))])
        return CellFits(
            *(
                a[sites if n.startswith("site_") and n != "site_count" else cells]
                for n, a in self.arrays().items()
            )
        )


def _block_slices(block: Array) -> Iterator[slice]:
    edges = [0, *(np.flatnonzero(np.diff(block)) + 1), len(block)]
    return map(slice, edges[:-1], edges[1:])


@dataclass(frozen=True, eq=False)
class Patch:
    """All that a task needs to know of some cells' runs. It can be sent to another machine."""

    model: Model
    method: str
    volume: Array
    height: Array  # (cells, runs)

    def _data(self) -> tuple[Array, Array]:
        method = EMULATORS[self.method]
        return method.response(self.height, self.volume), method.roles(self.height)

    def fit(self, cell: Array, block: Array) -> CellFits:
        evidence, (y, role) = Evidence(self.model), self._data()
        unit = np.array([wet_scale(row) for row in y])
        y /= unit[:, None]
        ranges, nugget = np.empty((len(y), self.model.x.shape[1])), np.empty(len(y))
        sd, precision, value = np.empty(len(y)), np.zeros_like(y), np.zeros_like(y)
        hyper = evidence.prior_median
        for part in _block_slices(block):  # Each starts from its neighbour's optimum.
            hyper = _shared_hyperparameters(evidence, y[part], role[part], hyper)
            ranges[part], nugget[part] = hyper.ranges, hyper.nugget
            covariance = evidence.covariance(hyper)
            sd[part] = _fit_cells(covariance, y[part], role[part], precision[part], value[part])
        which, run = np.nonzero(precision)
        return CellFits(
            cell,
            block,
            ranges,
            nugget,
            sd * unit,
            np.count_nonzero(precision, axis=1).astype(np.int32),
            run.astype(np.int16),
            (value[which, run] * unit[which]).astype(np.float32),
            (1 / precision[which, run]).astype(np.float32),
        )

    def _observations(self, fits: CellFits) -> tuple[Array, Array]:
        """Values and noise (cells, runs) of the regression that each cell's fit amounts to."""
        values, role = self._data()
        noise = np.where(role == ep.EXACT, 0.0, np.inf)
        sites = np.repeat(np.arange(len(fits)), fits.site_count), fits.site_run
        values[sites], noise[sites] = fits.site_value, fits.site_noise
        return values, noise

    def latent(self, fits: CellFits, points: Columns, *others: Columns) -> list[Array]:
        """Mean and variance (cells, *points), then the mean, which is cheap, at `others`."""
        evidence, (values, noise) = Evidence(self.model), self._observations(fits)
        first, *rest = (Cross(self.model, each) for each in (points, *others))
        results = []
        for part in _block_slices(fits.block):
            hyper = Hyperparameters(fits.ranges[part.start], fits.nugget[part.start])
            covariance, cross = evidence.covariance(hyper), first.single(hyper.ranges)
            weights, explained = regress(covariance, values[part], noise[part], cross)
            left = first.prior_variance - explained.reshape(-1, *first.shape)
            variance = ((np.maximum(left, 0) + hyper.nugget).T * fits.sd[part] ** 2).T
            mean, *more = (each.times(weights, hyper.ranges) for each in (first, *rest))
            results.append([mean, variance, *more])
        return [np.concatenate(arrays) for arrays in zip(*results, strict=True)]

    def posterior(self, fits: CellFits) -> Posterior:
        """The first cell's latent process, as the one-output library holds it."""
        (values, *_), (noise, *_) = self._observations(fits)
        runs = np.isfinite(noise)
        process = self.model.process(Hyperparameters(fits.ranges[0], fits.nugget[0]))
        return process.condition(self.model.x[runs], values[runs], fits.sd[0] ** 2, noise[runs])


def _shared_hyperparameters(
    evidence: Evidence, y: Array, role: Array, start: Hyperparameters
) -> Hyperparameters:
    """Those of the cell with the block's median count of wet runs."""
    typical = np.argsort((y > 0).sum(axis=1), kind="stable")[len(y) // 2]
    try:
        return evidence.maximise(y[typical], role[typical], start, _STEPS)
    except LinAlgError:
        return start


def _fit_cells(covariance: Array, y: Array, role: Array, precision: Array, value: Array) -> Array:
    """Fill in each cell's sites and return its σ, which is NaN where the arithmetic fails."""
    if not (role == ep.CENSORED).any():
        exact = role == ep.EXACT
        nowhere = np.empty((len(covariance), 0), np.float32)
        weights, _ = regress(covariance, y, np.where(exact, 0.0, np.inf), nowhere)
        pairs = zip(exact.sum(axis=1), (weights * y).sum(axis=1), strict=True)
        return 1 / np.array([ep.best_scale(1.0, n, square, 0.0, SD_PRIOR) for n, square in pairs])
    sd = np.full(len(y), np.nan)
    for i in range(len(y)):
        sites = Sites(precision[i], value[i])
        try:
            sites.update(covariance, y[i], role[i])
            sd[i] = sites.sd
        except LinAlgError:
            precision[i] = 0
    return sd
