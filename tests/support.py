"""Ensembles and helpers that several test modules use."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from emulation import Ensemble
from emulation.ensemble.geometry import Grid
from emulation.ensemble.inputs import Design, Input
from emulation.ensemble.planning import sobol

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "dashboard.cli"]
RANGES = {"volume": (1e4, 1e8), "basal_friction": (8.0, 24.0), "direction": (0.0, 360.0)}


def cut_down(ensemble, runs, step):
    """The first runs, at every `step`-th cell."""
    grid, part = ensemble.grid, ensemble.select(np.arange(runs))
    coarse = Grid(grid.x[::step], grid.y[::step], grid.crs)
    return replace(part, height=part.height[:, ::step, ::step], grid=coarse)


def onset(columns):
    """log₁₀ of the volume that first reaches each column of the toy volcano."""
    return np.linspace(3.5, 7, columns)


def toy(runs=64, shape=(3, 6), ranges=RANGES, change=None):
    """A volcano with a known answer: √h = log₁₀ V − onset(x) + change(inputs), where positive."""
    cube = sobol(runs, len(ranges), 0)
    values = {
        name: Input.declared(name, *span).from_unit(u)
        for (name, span), u in zip(ranges.items(), cube.T, strict=True)
    }
    size = np.log10(values["volume"]) + (change(values) if change else 0)
    height = np.maximum(size[:, None, None] - onset(shape[1]) + np.zeros((shape[0], 1)), 0) ** 2
    grid = Grid(100.0 * np.arange(shape[1]), 100.0 * np.arange(shape[0]))
    return Ensemble(height, Design(values, ranges, {}), grid, np.arange(runs))


def start(*arguments, cache=None, **options):
    """`ghaut` as a process of its own."""
    environment = {
        **os.environ,
        "PYTHONPATH": str(ROOT),
        **({"GHAUT_CACHE": str(cache)} if cache else {}),
    }
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, text=True, **options)
