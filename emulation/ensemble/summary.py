"""An ensemble in a few lines, for whoever has just imported it."""

import numpy as np

from emulation.ensemble.design import Design
from emulation.ensemble.model import Ensemble
from emulation.keywords import Keyword
from emulation.words import capitalised, to_figures


def _on_the_grid(ensemble: Ensemble) -> str:
    grid = ensemble.grid
    rows, columns = grid.shape
    dx, dy = grid.step
    west, south, east, north = grid.bounds
    crs = f"with no CRS (give {Keyword('crs')} to place it on the Earth)"
    if grid.crs:
        crs = f"in {grid.crs.name}"
    return (
        f"{len(ensemble)} runs on {columns} × {rows} cells of {dx:.6g} × {dy:.6g} m, "
        f"x {west:.10g} to {east:.10g}, y {south:.10g} to {north:.10g}, {crs}."
    )


def _on_an_input(design: Design, name: str) -> str:
    values = design.values[name]
    over = design.input(name)
    span = f"{over.format(values.min())} to {over.format(values.max())}"
    if name in design.inputs:
        form = f"period {over.format(over.period)}" if over.period else f"{over.scale} scale"
        return f"{name}: {span}; design range {over.describe()}; {form}."
    if name in design.tied:
        return f"{name}: {span}, tied to {design.tied[name]}, so scenarios cannot change it."
    return f"{name}: {over.format(values[0])} in every run, so not emulated."


def _on_the_output(ensemble: Ensemble) -> str:
    quantity = ensemble.quantity
    known = sum(int(np.isfinite(run).sum()) for run in ensemble.output)
    wet = ensemble.wet_runs
    greatest = quantity.format(to_figures(np.nanmax(ensemble.output), 4))
    meaning = ", which means never; less is worse" if quantity.less_is_worse else ""
    return (
        f"{capitalised(quantity.noun)}: {1 - wet.sum() / max(known, 1):.1%} of values are "
        f"zero{meaning}; the greatest is {greatest}. "
        f"{(wet > 0).sum():,} cells are wet in some run, {(wet >= 3).sum():,} in three or more, "
        f"and {ensemble.incomplete.sum():,} lack data in some run."
    )


def describe(ensemble: Ensemble) -> list[str]:
    """A line each on the grid, on every input and on the output."""
    inputs = [_on_an_input(ensemble.design, name) for name in ensemble.design.values]
    return [_on_the_grid(ensemble), *inputs, _on_the_output(ensemble)]
