"""Space-filling designs."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from scipy.stats import qmc

from emulation.arrays import Array
from emulation.ensemble.design_table import canonical
from emulation.ensemble.inputs import DIRECTION, MAX_INPUTS, VOLUME, Input
from emulation.ensemble.model import check_size
from emulation.errors import InputError


def sobol(count: int, inputs: int, seed: int) -> Array:
    """The first points of a scrambled Sobol sequence in the unit cube."""
    return qmc.Sobol(inputs, seed=seed).random_base2(int(np.ceil(np.log2(count))))[:count]


def design_table(inputs: Iterable[Input], unit: Array, first_id: int = 0) -> pd.DataFrame:
    """A row a run, in m³ and degrees, with the direction as `bearing`: as the importer reads it."""
    columns = {"run": first_id + np.arange(len(unit))}
    for each, column in zip(inputs, unit.T, strict=True):
        values = each.from_unit(column)
        columns["bearing" if each.name == DIRECTION else each.name] = (
            values % 360 if each.name == DIRECTION else values
        )
    return pd.DataFrame(columns)


def space_filling(
    ranges: Mapping[str, tuple[float, float]], runs: int, seed: int = 0
) -> pd.DataFrame:
    """Even in log volume, in log tan of basal friction, and in every other input as it is."""
    check_size(runs, 1)
    inputs = {canonical(name): span for name, span in ranges.items()}
    if VOLUME not in inputs or len(inputs) > MAX_INPUTS:
        raise InputError(f"A design needs a range for volume, and at most {MAX_INPUTS} inputs.")
    return design_table(
        [Input.declared(name, *span) for name, span in inputs.items()],
        sobol(runs, len(inputs), seed),
    )
