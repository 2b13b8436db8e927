"""Space-filling designs."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
lazy from scipy.stats import qmc

from emulation.arrays import Array
from emulation.ensemble.design import MAX_INPUTS
from emulation.ensemble.design_table import canonically_named
from emulation.ensemble.familiar import about_input
from emulation.ensemble.inputs import Input
from emulation.ensemble.limits import check_size
from emulation.errors import InputError


def sobol(count: int, inputs: int, seed: int) -> Array:
    """The first points of a scrambled Sobol sequence in the unit cube."""
    return qmc.Sobol(inputs, seed=seed).random_base2(int(np.ceil(np.log2(count))))[:count]


def design_table(inputs: Iterable[Input], unit: Array, first_id: int = 0) -> pd.DataFrame:
    """A row a run, in each input's own unit, as the importer reads it."""
    columns = {"run": first_id + np.arange(len(unit))}
    for each, column in zip(inputs, unit.T, strict=True):
        columns[each.column] = each.on_first_turn(each.from_unit(column))
    return pd.DataFrame(columns)


def space_filling(
    ranges: Mapping[str, tuple[float, float]],
    runs: int,
    seed: int = 0,
    scales: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Even on each input's scale: by default, log for volume and log tan for basal friction."""
    check_size(runs, 1)
    spans = canonically_named(ranges)
    chosen = canonically_named(scales or {})
    if not 1 <= len(spans) <= MAX_INPUTS:
        raise InputError(f"A design needs ranges for 1 to {MAX_INPUTS} inputs; got {len(spans)}.")
    if unknown := set(chosen) - set(spans):
        raise InputError(f"{min(unknown)} has a scale, but no range.")
    inputs = []
    for name, span in spans.items():
        familiar = about_input(name)
        scale = chosen.get(name, familiar.planning_scale)
        inputs.append(Input.declared(name, span, familiar.unit, scale, familiar.period))
    return design_table(inputs, sobol(runs, len(inputs), seed))
