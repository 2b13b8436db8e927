"""Ensembles and helpers that several test modules use."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.inference import catalogue
from emulation import Ensemble
from emulation.ensemble.design import Design
from emulation.ensemble.geometry import Grid
from emulation.ensemble.planning import space_filling
from emulation.ensemble.quantity import Quantity
from emulation.ensemble.readers import dates
from emulation.scenario.outlook import Outlook

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "dashboard.cli"]
RANGES = {"volume": (1e4, 1e8), "basal_friction": (8.0, 24.0), "direction": (0.0, 360.0)}


def cut_down(ensemble, runs, step):
    """The first runs, at every `step`-th cell."""
    grid, part = ensemble.grid, ensemble.select(np.arange(runs))
    coarse = Grid(grid.x[::step], grid.y[::step], grid.crs)
    return replace(part, output=part.output[:, ::step, ::step], grid=coarse)


def onset(columns):
    """log₁₀ of the volume that first reaches each column of the toy volcano."""
    return np.linspace(3.5, 7, columns)


def planned(ranges, runs, seed=0):
    """Each input's values in a space-filling design."""
    table = space_filling(ranges, runs, seed).rename(columns={"bearing": "direction"})
    return {name: table[name].to_numpy() for name in ranges}


def ensemble_of(output, values, ranges, **others):
    """On cells of 100 m, from the origin."""
    grid = Grid(*(100.0 * np.arange(size) for size in output.shape[:0:-1]))
    return Ensemble(output, Design(values, ranges), grid, np.arange(len(output)), **others)


def toy(runs=64, shape=(3, 6), ranges=RANGES, change=None):
    """A volcano with a known answer: √h = log₁₀ V − onset(x) + change(inputs), where positive."""
    values = planned(ranges, runs)
    size = np.log10(values["volume"]) + (change(values) if change else 0)
    height = np.maximum(size[:, None, None] - onset(shape[1]) + np.zeros((shape[0], 1)), 0) ** 2
    return ensemble_of(height, values, ranges)


def cones(runs, ranges, side=30):
    """Round flows about a vent, on a square of `side` cells. Every input has some effect."""
    values = planned(ranges, runs)
    given = {name: column[:, None, None] for name, column in values.items()}
    middle, (x, y) = 50.0 * (side - 1), 100.0 * np.indices((side, side))[::-1]
    distance = np.hypot(x - given.pop("vent_x", middle), y - given.pop("vent_y", middle))
    size = given.pop("volume", 1e6) / 1e6
    reach = 450 * size**0.25 * (12 / given.pop("basal_friction", 12)) ** 0.7
    for name, column in given.items():
        reach = reach * (0.9 + 0.2 * (column - ranges[name][0]) / np.ptp(ranges[name]))
    height = 5 * size**0.3 * np.maximum(0, 1 - distance / reach)
    return ensemble_of(np.where(height < 0.02, 0, height), values, ranges)


def fans(runs=200):
    """Flows that thin to nothing 30° each side of their direction, from the middle of 30 cells."""
    ranges = {"direction": (0.0, 360.0), "volume": (1e5, 1e7)}
    values = planned(ranges, runs)
    x, y = 100.0 * np.indices((30, 30))[::-1] - 1450
    off = (np.degrees(np.arctan2(x, y)) - values["direction"][:, None, None] + 180) % 360 - 180
    depth = (values["volume"][:, None, None] / 1e5) ** 0.1 * 20 * (1 - np.abs(off) / 30)
    return ensemble_of(depth.clip(0), values, ranges)


ARRIVALS = {"pace": (10.0, 30.0), "supply": (600.0, 2400.0)}
DISTANCE = 50 + 100 * np.hypot(*np.indices((20, 28)))


def arrivals(runs=128, seed=0):
    """A flow from one corner, which keeps its `pace` until it has gone as far as its `supply`."""
    values = planned(ARRIVALS, runs, seed)
    pace, supply = (column[:, None, None] for column in values.values())
    times = np.where(supply > DISTANCE, DISTANCE / pace, 0)
    ensemble = ensemble_of(times, values, ARRIVALS, quantity=Quantity.named("arrival time", "s"))
    return replace(ensemble, design=replace(ensemble.design, units={"pace": "m/s"}))


def rgb(colour):
    return tuple(bytes.fromhex(colour[1:7]))


def start(*arguments, cache=None, **options):
    """`ghaut` as a process of its own."""
    environment = {
        **os.environ,
        "PYTHONPATH": str(ROOT),
        **({"GHAUT_CACHE": str(cache)} if cache else {}),
    }
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], env=environment, text=True, **options)


def share_outside(ensemble, scenario):
    (stream,) = Outlook.of(ensemble, scenario).streams
    return stream.members.share_outside


def uncertain(p05, p50, p95):
    return {"p05": p05, "p50": p50, "p95": p95}


def flows_table():
    """A made-up catalogue, as CSV."""
    flows = catalogue(1)
    rows = zip(map(dates.describe, flows.time), flows.volume, flows.bearing, strict=True)
    return "date,volume,bearing\n" + "".join(f"{d},{v:.0f},{b:.0f}\n" for d, v, b in rows)
