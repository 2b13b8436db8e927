"""Which runs to make next, to narrow one hazard map's uncertainty most.

Near the present fit, a cell's probability moves linearly with its latent process, so its variance
is a quadratic form in the latent covariance at the scenario's flows. Each proposal is the candidate
that most lowers the sum over cells of that probability's sd, given the proposals before it.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.planning import design_table, sobol
from emulation.errors import InputError
from emulation.gasp import ep
from emulation.grid.classes import evenly
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.grid.tasks import one_blas_thread
from emulation.hazard.forecast import Forecast
from emulation.hazard.outcomes import Emulated
from emulation.scenario.events import Mixture, sample
from emulation.scenario.model import Scenario

MAX_PROPOSALS = 500
MAX_CANDIDATES = 2000
_CELLS, _FLOWS, _NEARBY, _MEMBERS = 160, 1024, 600, 8
# Where a sample of flows is predicted, and their weights.
_Flows = tuple[Array, Array]


@dataclass
class _Cell:
    """What is still unknown at one cell."""

    variance: float  # of its probability
    link: Array  # the covariance of that with the latent at each candidate
    cov: Array  # among the candidates
    spread: Array  # the variance that a run at each candidate would be seen through
    explained: Array

    @classmethod
    def of(
        cls, emulator: Emulator, position: int, h_crit: float, flows: _Flows, candidates: Array
    ) -> _Cell:
        cell = emulator.one_cell(position)
        points, weights = flows
        latent = cell.latent(points)
        level = emulator.response.part(np.array([position])).level(h_crit)
        density = np.exp(-(latent.standardise(level) ** 2) / 2) / (2 * np.pi) ** 0.5 / latent.scale
        slope = weights * density[:, 0]
        matter = np.argsort(slope)[-len(slope) // 4 :]
        points = points[matter]
        slope = slope[matter]
        cov = cell.covariance(0, candidates, candidates).astype(np.float32)
        latent = cell.latent(candidates)
        heard = np.maximum(ndtr(latent.loc / latent.scale)[:, 0], 1e-9)
        # A run that leaves the cell dry gives only a bound, and so says less.
        lost = 1.0 if emulator.method.dry_role == ep.EXACT else 1 / np.sqrt(heard)
        kernel = cell.kriging.kernel
        nugget = kernel.nugget * (cell.sd * kernel.place(candidates).amplitude) ** 2
        return cls(
            float(slope @ cell.covariance(0, points, points) @ slope),
            slope @ cell.covariance(0, points, candidates),
            cov,
            (np.diag(cov).clip(0) + nugget) * lost,
            np.empty((0, len(cov)), np.float32),
        )

    def gain(self) -> Array:
        left = np.maximum(self.variance - self.link**2 / self.spread, 0)
        return np.sqrt(max(self.variance, 0)) - np.sqrt(left)

    def observe(self, chosen: int) -> None:
        root = np.sqrt(self.spread[chosen])
        row = (self.cov[chosen] - self.explained[:, chosen] @ self.explained) / root
        step = self.link[chosen] / root
        self.variance = self.variance - step**2
        self.link = self.link - step * row
        self.spread = np.maximum(self.spread - row**2, 1e-6 * self.spread)
        self.explained = np.vstack([self.explained, row.astype(np.float32)])


def _candidates(emulator: Emulator, mixture: Mixture, runs: int, seed: int) -> Array:
    """Unit inputs: flows of the scenario, others just beside them, and some from anywhere."""
    near = emulator.scaled(sample(mixture, _FLOWS, seed=len(mixture))[0])
    near = near[np.random.default_rng(0).permutation(len(near))[:_NEARBY]]
    near[::2] += np.random.default_rng(seed).normal(0, 0.02, near[::2].shape)
    anywhere = sobol(max(200, runs), len(emulator.inputs), seed)
    return np.unique(np.vstack([near.clip(0, 1), anywhere]), axis=0)


def _table(design: Design, values: dict[str, Array], first_id: int) -> pd.DataFrame:
    """Inputs that are not emulated still need a value: that of the run most like the new one."""
    table = design_table(design.inputs.values(), design.to_unit(values), first_id)
    for name in [name for name in design.values if name not in design.inputs]:
        leader = design.inputs[design.tied.get(name, next(iter(design.inputs)))]
        new, old = leader.to_unit(values[leader.name]), leader.to_unit(design.values[leader.name])
        nearest = np.abs(new[:, None] - old).argmin(axis=1)
        table[design.input(name).column] = design.values[name][nearest]
    return table


def _doubt(forecast: Forecast) -> Array:
    """How much each cell's chance per flow differs between one sd each way."""
    high, low = (forecast.mean(Emulated.everywhere, shift, counted=True) for shift in (1.0, -1.0))
    return (high - low).clip(0) / forecast.outlook.counts.sum()


def next_runs(
    fit: Fit,
    scenario: Scenario | None,
    runs: int,
    method: str | None = None,
    candidates: pd.DataFrame | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The best `runs` rows of `candidates` (a column an input), or a new table; best first."""
    most = MAX_PROPOSALS if candidates is None else min(MAX_PROPOSALS, len(candidates))
    if not 1 <= runs <= most or (candidates is not None and len(candidates) > MAX_CANDIDATES):
        raise InputError(
            f"Expected from 1 to {most} runs, out of at most {MAX_CANDIDATES:,} candidates; "
            f"got {runs}."
        )
    forecast = Forecast.emulated(fit, scenario, method)
    emulator = forecast.emulator
    mixture = forecast.outlook.mixture(_MEMBERS)
    if candidates is None:
        unit = _candidates(emulator, mixture, runs, seed)
    else:
        unit = emulator.scaled(fit.inputs_of(candidates))

    # Cells are sampled by how uncertain they are, and weighted back to stand for the whole map.
    doubt = forecast.mapped(_doubt).flat[emulator.cell]
    if doubt.max() < 1e-9:
        raise InputError(
            "This scenario's map is all but zero and certain, so no run would change it."
        )
    positions, repeats = np.unique(evenly(doubt, _CELLS), return_counts=True)
    values, weights = sample(mixture, _FLOWS)
    flows = emulator.points(values), weights
    cells = fit.compute.map(
        lambda position: _Cell.of(emulator, position, forecast.outlook.h_crit, flows, unit),
        positions.tolist(),
        "Weighing candidate runs",
    )
    chosen: list[int] = []
    with one_blas_thread():
        for _ in range(runs):
            gain = (repeats / doubt[positions]) @ np.array([cell.gain() for cell in cells])
            gain[chosen] = -np.inf
            chosen.append(int(np.argmax(gain)))
            for cell in cells:
                cell.observe(chosen[-1])
    if candidates is not None:
        return candidates.iloc[chosen]
    pairs = zip(emulator.inputs, unit[chosen].T, strict=True)
    values = {over.name: over.from_unit(column) for over, column in pairs}
    ids = fit.ensemble.run_ids
    first_id = int(ids.max()) + 1 if ids.dtype.kind in "iu" else len(ids)
    return _table(fit.ensemble.design, values, first_id)
