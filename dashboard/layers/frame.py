"""One map: its values, its contours, and its reduction to the pixels that will show it."""

import threading
from dataclasses import dataclass, replace

import contourpy
import numpy as np
import shapely
import xarray as xr
lazy import datashader

from dashboard.layers.scales import Scale
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import Zone
from emulation.grid.status import Status
from emulation.hazard.ground import OFF_GRID

Bounds = tuple[float, float, float, float]  # west, south, east, north

_NEVER = 1e30
_REDUCING = threading.Lock()  # Datashader's loops are parallel, and numba runs one such at a time.


def _rounded_corners(line: Array) -> Array:
    """Chaikin's corner cutting, of a loop. Smoothing the field would erase narrow valleys."""
    cut = np.empty((2 * len(line) - 2, 2))
    cut[::2] = 0.75 * line[:-1] + 0.25 * line[1:]
    cut[1::2] = 0.25 * line[:-1] + 0.75 * line[1:]
    return np.vstack([cut, cut[:1]])


def _greatest(values: Array, shape: tuple[int, ...]) -> Array:
    """Of the cells that each of fewer pixels touches, or NaN if all are."""
    rows, columns = values.shape
    axes = {"y": np.arange(rows) + 0.5, "x": np.arange(columns) + 0.5}
    cells = xr.DataArray(values.astype(np.float32), axes, ("y", "x"))
    with _REDUCING:
        canvas = datashader.Canvas(plot_width=shape[1], plot_height=shape[0])
        return canvas.raster(cells, agg="max", interpolate="nearest").to_numpy()


def _within(axis: Array, low: float, high: float) -> slice:
    """The cells that reach into a span, and never fewer than two."""
    first, last = np.searchsorted(axis, [low, high]).tolist()
    return slice(min(max(first - 1, 0), len(axis) - 2), max(last + 1, 2))


def cells_within(grid: Grid, bounds: Bounds) -> tuple[slice, slice]:
    """The rows and the columns that reach into some bounds."""
    west, south, east, north = bounds
    return _within(grid.y, south, north), _within(grid.x, west, east)


def centres(low: float, high: float, count: int) -> Array:
    """Of so many cells between two edges."""
    return np.linspace(low, high, 2 * count + 1)[1::2]


@dataclass(frozen=True, eq=False)
class Frame:
    """One map of a sheet. `values` and `status` are (y, x), southernmost row first.

    Its classes' outlines may be `smooth`, and cut to `land`. Nobody is in its `emptied` zones.
    A `coarse` one has only a sample of the cells, and so no value for any site.
    """

    name: str
    title: str
    grid: Grid
    values: Array
    status: Array
    scale: Scale
    note: str = ""
    period: str = ""  # Where it is not the whole sheet's.
    smooth: bool = False
    land: shapely.Geometry | None = None
    emptied: tuple[Zone, ...] = ()
    coarse: bool = False

    def say(self, x: float, y: float) -> str:
        """The value at a point, or why there is none."""
        cell = self.grid.locate(x, y)
        if cell is None:
            return OFF_GRID
        if status := Status(self.status[cell]):
            return f"unknown: {status.label}"
        return self._words(self.values[cell])

    def say_of(self, site: Place | Zone) -> str:
        """The same at a place; or that of a zone's worst cell."""
        if self.coarse:
            return "to follow"
        if isinstance(site, Place):
            return self.say(site.x, site.y)
        if site in self.emptied:  # The cells on its edge are not blank, as others may live there.
            return self.scale.zero
        cells = touched(site, self.grid).cells
        values = self.values.flat[cells][self.status.flat[cells] == Status.FITTED]
        if not len(values):
            return "unknown"
        if self.scale.less_is_worse:
            return f"worst cell {self._words(values[values > 0].min() if values.any() else 0)}"
        return f"worst cell {self._words(values.max())}"

    def _words(self, value: float) -> str:
        scale = self.scale
        if scale.zero and value == 0:
            return scale.zero
        if scale.classes and scale.classes.names:
            name = scale.classes.names[scale.classes.ranks(np.array(value), scale.less_is_worse)]
            return f"{name} ({scale.say(float(value))})"
        return scale.say(float(value))

    def contours(self, rough: bool = False) -> dict[float, list[Array]]:
        """Each level's closed lines. `rough` ones have no rounded corner and no tiny loop.

        They close along cells that have no value, and along the grid's edge.
        """
        stretch = self.scale.stretch
        neutral = self.scale.neutral
        west, south, east, north = self.grid.bounds
        x, y = np.r_[west, self.grid.x, east], np.r_[south, self.grid.y, north]
        values = np.nan_to_num(stretch(self.values), nan=neutral)
        values = np.pad(values, 1, constant_values=neutral)
        field = contourpy.contour_generator(x, y, values, line_type="Separate")
        found = {}
        for level in self.scale.contours:
            lines = map(np.asarray, field.lines(float(stretch(level))))
            if rough:
                found[level] = [line for line in lines if len(line) > 12]
            else:
                found[level] = [_rounded_corners(line) for line in lines]
        return found

    def cropped(self, bounds: Bounds) -> Frame:
        """The part within some bounds."""
        rows, columns = cells_within(self.grid, bounds)
        grid = Grid(self.grid.x[columns], self.grid.y[rows], self.grid.crs)
        return replace(
            self, grid=grid, values=self.values[rows, columns], status=self.status[rows, columns]
        )

    def reduced(self, pixel: float) -> Frame:
        """With no cell under `pixel` metres across. Each shows the worst that it covers."""
        west, south, east, north = self.grid.bounds
        fitting = np.array([north - south, east - west]) / pixel + 1e-6
        shape = tuple(fitting.astype(int).clip(2, self.grid.shape).tolist())
        if shape == self.grid.shape:
            return self
        if self.scale.less_is_worse:
            least = -_greatest(-np.where(self.values == 0, _NEVER, self.values), shape)
            values = np.where(least >= _NEVER / 2, 0, least)
        else:
            values = _greatest(self.values, shape)
        status = np.where(np.isnan(values), _greatest(self.status, shape), Status.FITTED)
        grid = Grid(centres(west, east, shape[1]), centres(south, north, shape[0]), self.grid.crs)
        return replace(self, grid=grid, values=values, status=status.astype(np.int8))
