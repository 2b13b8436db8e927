"""Made-up ensembles, which nothing in Ghaut was tuned to, and other sizes of real ones."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyproj
from scipy.ndimage import zoom

from emulation import Ensemble
from emulation.ensemble.design import Design
from emulation.ensemble.geometry import Grid, Landmarks, Place
from emulation.ensemble.planning import space_filling

type Ranges = dict[str, tuple[float, float]]

RANGES = {"volume": (1e4, 1e8), "basal_friction": (8.0, 24.0), "direction": (0.0, 360.0)}


def cone(runs: int, side: int, radius: float = 6000) -> Ensemble:
    """A made-up volcano with seven valleys, mapped to a `radius` in metres from its vent.

    Runout grows with volume and falls with friction.
    """
    table = space_filling(RANGES, runs, seed=7).rename(columns={"bearing": "direction"})
    axis = np.linspace(-radius, radius, side)
    east, north = np.meshgrid(axis, axis)
    distance = np.hypot(east, north)
    bearing = np.arctan2(east, north)
    valleys = 1 + 0.35 * np.cos(7 * bearing + distance / 1500)
    height = np.empty((runs, side, side), np.float32)
    for run, flow in table.iterrows():
        aim = np.exp(1.5 * (np.cos(bearing - np.radians(flow["direction"])) - 1))
        runout = (
            7
            * flow["volume"] ** 0.25
            / np.tan(np.radians(flow["basal_friction"]))
            * (0.2 + aim)
            * valleys
        )
        height[run] = (
            0.05 * flow["volume"] ** 0.33 * valleys * np.maximum(1 - distance / runout, 0) ** 1.5
        ).round(2)
    values = {name: table[name].to_numpy() for name in RANGES}
    grid = Grid(axis + 5e5, axis + 4e6, pyproj.CRS(32633))
    landmarks = Landmarks((5e5, 4e6), places=(Place("Town", 501_500, 4_000_500),))
    return Ensemble(height, Design(values, RANGES), grid, np.arange(runs), landmarks=landmarks)


def refined(ensemble: Ensemble, times: float) -> Ensemble:
    """The same runs, interpolated to `times` as many cells."""
    height = np.array([zoom(run, times**0.5, order=1) for run in ensemble.output])
    height[height < 0.005] = 0
    old = ensemble.grid
    _, rows, columns = height.shape
    grid = Grid(np.linspace(*old.x[[0, -1]], columns), np.linspace(*old.y[[0, -1]], rows), old.crs)
    return replace(ensemble, output=height, grid=grid)


def cut_down(ensemble: Ensemble, runs: int, step: int) -> Ensemble:
    """The first runs, at every `step`-th cell."""
    grid = ensemble.grid
    part = ensemble.select(np.arange(runs))
    coarse = Grid(grid.x[::step], grid.y[::step], grid.crs)
    return replace(part, output=part.output[:, ::step, ::step], grid=coarse)


def planned(ranges: Ranges, runs: int, seed: int = 0) -> dict[str, np.ndarray]:
    """Each input's values in a space-filling design."""
    table = space_filling(ranges, runs, seed).rename(columns={"bearing": "direction"})
    return {name: table[name].to_numpy() for name in ranges}


def ensemble_of(
    output: np.ndarray, values: dict[str, np.ndarray], ranges: Ranges, **others: Any
) -> Ensemble:
    """On cells of 100 m, from the origin."""
    grid = Grid(*(100.0 * np.arange(size) for size in output.shape[:0:-1]))
    return Ensemble(output, Design(values, ranges), grid, np.arange(len(output)), **others)


def cones(runs: int, ranges: Ranges, side: int = 30) -> Ensemble:
    """Round flows about a vent, on a square of `side` cells. Every input has some effect."""
    values = planned(ranges, runs)
    given = {name: column[:, None, None] for name, column in values.items()}
    middle = 50.0 * (side - 1)
    x, y = 100.0 * np.indices((side, side))[::-1]
    distance = np.hypot(x - given.pop("vent_x", middle), y - given.pop("vent_y", middle))
    size = given.pop("volume", 1e6) / 1e6
    reach = 450 * size**0.25 * (12 / given.pop("basal_friction", 12)) ** 0.7
    for name, column in given.items():
        reach = reach * (0.9 + 0.2 * (column - ranges[name][0]) / np.ptp(ranges[name]))
    height = 5 * size**0.3 * np.maximum(0, 1 - distance / reach)
    return ensemble_of(np.where(height < 0.02, 0, height), values, ranges)
