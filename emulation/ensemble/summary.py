"""An ensemble in a few lines, for whoever has just imported it."""

import numpy as np

from emulation.ensemble.model import Ensemble
from emulation.keywords import Keyword
from emulation.words import capitalised


def describe(ensemble: Ensemble) -> list[str]:
    """A line each on the grid, on every input and on the output."""
    design = ensemble.design
    grid = ensemble.grid
    quantity = ensemble.quantity
    rows, columns = grid.shape
    west, south, east, north = grid.bounds
    lines = [
        f"{len(ensemble)} runs on {columns} × {rows} cells of {grid.step[0]:.6g} × "
        f"{grid.step[1]:.6g} m, "
        f"x {west:.10g} to {east:.10g}, y {south:.10g} to {north:.10g}, "
        + (
            f"in {grid.crs.name}."
            if grid.crs
            else f"with no CRS (give {Keyword('crs')} to place it on the Earth)."
        )
    ]
    for name, values in design.values.items():
        each = design.input(name)
        span = f"{each.format(values.min())} to {each.format(values.max())}"
        if name in design.inputs:
            form = f"period {each.format(each.period)}" if each.period else f"{each.scale} scale"
            lines.append(f"{name}: {span}; design range {each.describe()}; {form}.")
        elif name in design.tied:
            lines.append(
                f"{name}: {span}, tied to {design.tied[name]}, so scenarios cannot change it."
            )
        else:
            lines.append(f"{name}: {each.format(values[0])} in every run, so not emulated.")
    known = sum(int(np.isfinite(run).sum()) for run in ensemble.output)
    wet = ensemble.wet_runs
    greatest = quantity.format(float(f"{np.nanmax(ensemble.output):.4g}"))
    meaning = ", which means never; less is worse" if quantity.less_is_worse else ""
    return [
        *lines,
        f"{capitalised(quantity.noun)}: {1 - wet.sum() / max(known, 1):.1%} of values are "
        f"zero{meaning}; the greatest is {greatest}. "
        f"{(wet > 0).sum():,} cells are wet in some run, {(wet >= 3).sum():,} in three or more, "
        f"and {ensemble.incomplete.sum():,} lack data in some run.",
    ]
