"""A rough measure, from the runs alone, of how much each input matters and which way."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import orth

from emulation.arrays import Array
from emulation.ensemble.design import Design
from emulation.ensemble.inputs import Input


@dataclass(frozen=True)
class Influence:
    """How much of the maps' variation an input `explains` by itself, in no particular unit.

    `widens` is the change in a flow's log area, in sds, for one sd more of the input.
    """

    over: Input
    explains: float
    widens: float


def _standardised(columns: Array) -> Array:
    return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-9)


def influences(design: Design, output: Array) -> tuple[Influence, ...]:
    """From some cells' output (cells, runs); the greatest first.

    The figures are rounded, so that the order of a table's rows and columns cannot show in them.
    """
    maps = np.sqrt(output, dtype=float)
    maps /= np.maximum(np.sqrt(np.vecdot(maps, maps))[:, None], 1e-300)
    log_area = _standardised(np.log1p((output > 0).sum(axis=0)))
    slopes = np.linalg.lstsq(_standardised(design.unit), log_area)[0]
    found = []
    for over, unit, slope in zip(design.inputs.values(), design.unit.T, slopes, strict=True):
        angle = 2 * np.pi * unit
        terms = np.column_stack([np.cos(angle), np.sin(angle)] if over.wraps else [unit, unit**2])
        terms -= terms.mean(axis=0)
        explained = np.square(maps @ orth(terms, rcond=1e-9)).sum()
        found.append(Influence(over, round(float(explained), 7), round(float(slope), 7)))
    return tuple(sorted(found, key=lambda each: -each.explains))
