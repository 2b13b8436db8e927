"""Which runs to make next, to narrow one hazard map's uncertainty most.

Near the present fit, a cell's probability moves linearly with its latent process, so its variance
is a quadratic form in the latent covariance at the scenario's flows. Each proposal is the candidate
that most lowers the sum over cells of that probability's sd, given the proposals before it.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr
from threadpoolctl import threadpool_limits

from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, VOLUME
from emulation.ensemble.planning import design_table, sobol
from emulation.errors import InputError
from emulation.grid.emulator import Emulator
from emulation.grid.fit import Fit
from emulation.hazard.engine import Engine
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import Scenario

MAX_PROPOSALS = 500
MAX_CANDIDATES = 2000
_CELLS, _FLOWS = 160, 1024


def _flows(points: Quadrature, count: int, seed: int) -> tuple[Array, Array]:
    """Unit inputs of flows of the scenario, and their weights. Rare large ones are oversampled."""
    inputs, cube = points.inputs, sobol(count, len(points.inputs), seed).clip(1e-9, 1 - 1e-9)
    fine, arc = points.fine_volume, points.fine_direction
    tilted = fine.mass**0.3 / (fine.mass**0.3).sum()
    pick = np.searchsorted(np.cumsum(tilted), cube[:, 0])
    columns = {VOLUME: fine.unit[pick].clip(0, 1)}
    volume = inputs[VOLUME].from_unit(columns[VOLUME])
    for (name, each), p in zip(inputs.items(), cube.T, strict=True):
        if name == DIRECTION:
            unit = arc.unit[np.searchsorted(np.cumsum(arc.mass), p)]
            columns[name] = unit % 1 if each.periodic else unit
        elif name != VOLUME:
            columns[name] = each.to_unit(points.scenario.linked[name].ppf(p, volume))
    weights = fine.mass[pick] / tilted[pick]
    return np.column_stack([columns[name] for name in inputs]).clip(0, 1), weights / weights.sum()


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
        cls,
        emulator: Emulator,
        position: int,
        flows: Array,
        weights: Array,
        h_crit: float,
        candidates: Array,
    ) -> "_Cell":
        fit, method = emulator.posterior(position), emulator.method
        volume = emulator.ensemble.design.inputs[VOLUME].from_unit(flows[:, 0])
        mean, variance = fit.predict(flows)
        z = (mean - method.level(h_crit) * method.volume_factor(volume)) / np.sqrt(variance)
        slope = weights * np.exp(-z * z / 2) / np.sqrt(2 * np.pi * variance)
        matter = np.argsort(slope)[-len(slope) // 4 :]
        flows, slope = flows[matter], slope[matter]
        mean, variance = fit.predict(candidates)
        # A run that leaves the cell dry gives only a bound, and so says less.
        heard = np.maximum(ndtr(mean / np.sqrt(variance)), 1e-9) if method.zeros != "data" else 1.0
        cov = fit.covariance(candidates, candidates).astype(np.float32)
        spread = variance * (1 / np.sqrt(heard) - 1) + variance
        own = float(slope @ fit.covariance(flows, flows) @ slope)
        return cls(
            own,
            slope @ fit.covariance(flows, candidates),
            cov,
            spread,
            np.empty((0, len(cov)), np.float32),
        )

    def gain(self) -> Array:
        left = np.maximum(self.variance - self.link**2 / self.spread, 0)
        return np.sqrt(max(self.variance, 0)) - np.sqrt(left)

    def observe(self, chosen: int) -> None:
        root = np.sqrt(self.spread[chosen])
        row = (self.cov[chosen] - self.explained[:, chosen] @ self.explained) / root
        step = self.link[chosen] / root
        self.variance, self.link = self.variance - step**2, self.link - step * row
        self.spread = np.maximum(self.spread - row**2, 1e-6 * self.spread)
        self.explained = np.vstack([self.explained, row.astype(np.float32)])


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
    engine, design = Engine.of(fit, scenario, method), fit.ensemble.design
    points, emulator = engine.points, engine.lattice.emulator
    if candidates is None:
        # Runs just beside the scenario's flows are informative too, and a fixed flow needs them.
        near = _flows(points, 600, seed + 1)[0]
        near += (
            np.random.default_rng(seed).normal(0, 0.02, near.shape) * (np.arange(600) % 2)[:, None]
        )
        unit = np.unique(
            np.vstack([near.clip(0, 1), sobol(max(200, runs), len(design.inputs), seed + 2)]),
            axis=0,
        )
    else:
        unit = design.to_unit({str(name): column.to_numpy() for name, column in candidates.items()})

    # Cells are sampled by how uncertain they are, and weighted back to stand for the whole map.
    low, high = (
        engine.lattice.exceedance(points, engine.scenario.h_crit, shift) for shift in (-1, 1)
    )
    doubt = np.nan_to_num(high - low).clip(0)
    if doubt.max() < 1e-9:
        raise InputError(
            "This scenario's map is all but zero and certain, so no run would change it."
        )
    draws = np.searchsorted(np.cumsum(doubt) / doubt.sum(), (np.arange(_CELLS) + 0.5) / _CELLS)
    positions, repeats = np.unique(draws, return_counts=True)
    flows, weights = _flows(points, _FLOWS, seed)
    cells: list[Any] = [None] * len(positions)
    shared = flows, weights, engine.scenario.h_crit, unit
    fit.compute.run(
        "Weighing candidate runs",
        range(len(positions)),
        lambda i: partial(_Cell.of, emulator, positions[i], *shared),
        cells.__setitem__,
    )
    chosen: list[int] = []
    with threadpool_limits(1):
        for _ in range(runs):
            gain = (repeats / doubt[positions]) @ np.array([cell.gain() for cell in cells])
            gain[chosen] = -np.inf
            chosen.append(int(np.argmax(gain)))
            for cell in cells:
                cell.observe(chosen[-1])
    if candidates is not None:
        return candidates.iloc[chosen]
    ids = fit.ensemble.run_ids
    table = design_table(
        design.inputs.values(),
        unit[chosen],
        int(ids.max()) + 1 if ids.dtype.kind in "iu" else len(ids),
    )
    # Inputs that are not emulated still need a value: that of the run nearest in volume.
    nearest = np.abs(unit[chosen, :1] - design.unit[:, 0]).argmin(axis=1)
    rest = {
        "bearing" if name == DIRECTION else name: v[nearest]
        for name, v in design.values.items()
        if name not in design.inputs
    }
    return table.assign(**rest)
