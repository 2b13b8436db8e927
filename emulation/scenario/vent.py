"""Where a vent may open: joint distributions of its easting and northing, in the grid's metres."""

from functools import lru_cache
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
lazy import shapely

from emulation.arrays import Array
from emulation.ensemble.familiar import VENT
from emulation.ensemble.inputs import Input
from emulation.ensemble.planning import sobol
from emulation.scenario.distributions import Gaussian
from emulation.scenario.estimates import Estimate, PositiveEstimate, WeightEstimate
from emulation.scenario.section import Number, Positive, Section, Weight

MAX_AREAS = 200
MAX_RASTER_CELLS = 40_000
_POINTS = 2**16


class _TwoInputs(Section):
    inputs: tuple[str, str] = VENT


class NormalVent(_TwoInputs):
    """About (x, y), with the same `sd` each way unless `sd_y` gives the northward one."""

    kind: Literal["normal"] = "normal"
    x: Estimate
    y: Estimate
    sd: PositiveEstimate
    sd_y: PositiveEstimate | None = None

    def marginals(self) -> dict[str, Gaussian]:
        """The two are independent."""
        east = Gaussian(mean=self.x, sd=self.sd)
        north = Gaussian(mean=self.y, sd=self.sd_y or self.sd)
        return dict(zip(self.inputs, (east, north), strict=True))

    def describe(self) -> str:
        """In a few words."""
        spread = f"{self.sd:.4g} m" + (f" east and {self.sd_y:.4g} m north" if self.sd_y else "")
        return f"normal about {self.x:.0f} E, {self.y:.0f} N, sd {spread}"


class VentArea(Section):
    """A circle or a polygon, and its share of the flows, whatever its size."""

    weight: WeightEstimate = 1.0
    x: Estimate | None = None
    y: Estimate | None = None
    radius: PositiveEstimate | None = None
    polygon: Annotated[tuple[tuple[Estimate, Estimate], ...], Field(min_length=3)] | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        circle = [value is not None for value in (self.x, self.y, self.radius)]
        if any(circle) if self.polygon else not all(circle):
            raise ValueError("give either x, y and radius, or polygon")
        if self.polygon and not len(self._triangles()):
            raise ValueError("the polygon has no area")
        return self

    def _triangles(self) -> Array:
        """(triangles, corners, 2)."""
        whole = shapely.make_valid(shapely.Polygon(self.polygon), method="structure")
        parts = shapely.get_parts(shapely.constrained_delaunay_triangles(whole))
        return shapely.get_coordinates(parts).reshape(-1, 4, 2)[:, :3]

    def points(self, cube: Array) -> Array:
        """Even over the area, from points (count, 3) that are even over the unit cube."""
        reach = np.sqrt(cube[:, :1])
        along = cube[:, 1:2]
        pick = cube[:, 2]
        if self.radius:
            angle = 2 * np.pi * along
            offset = self.radius * reach * np.hstack([np.cos(angle), np.sin(angle)])
            return np.array([self.x, self.y]) + offset
        a, b, c = self._triangles().transpose(1, 0, 2)
        areas = np.cumsum(np.abs(np.linalg.det(np.stack([b - a, c - a], axis=1))))
        chosen = np.searchsorted(areas, pick * areas[-1])
        return (1 - reach) * a[chosen] + reach * ((1 - along) * b[chosen] + along * c[chosen])


class VentAreas(_TwoInputs):
    """Uniform within each of some weighted areas."""

    kind: Literal["areas"] = "areas"
    areas: Annotated[tuple[VentArea, ...], Field(min_length=1, max_length=MAX_AREAS)]

    @model_validator(mode="after")
    def _has_weight(self) -> Self:
        if not any(area.weight for area in self.areas):
            raise ValueError("every weight is zero")
        return self

    def points(self) -> tuple[Array, Array]:
        """Positions (points, 2) and their masses."""
        cube = sobol(_POINTS >> (len(self.areas) - 1).bit_length(), 3, seed=0)
        mass = np.repeat([area.weight for area in self.areas], len(cube))
        return np.vstack([area.points(cube) for area in self.areas]), mass / mass.sum()

    def describe(self) -> str:
        """In a few words."""
        count = len(self.areas)
        return "anywhere in one area" if count == 1 else f"in {count} weighted areas"


class VentRaster(_TwoInputs):
    """Uniform within each cell of a raster, whose `weights` are rows from the north."""

    is_exact: ClassVar[bool] = True  # So that its many cells are not searched for doubts.

    kind: Literal["raster"] = "raster"
    west: Number
    north: Number
    cell_size: Positive
    weights: tuple[tuple[Weight, ...], ...]
    crs: str | None = None  # Checked against the ensemble's.

    @model_validator(mode="after")
    def _is_a_grid(self) -> Self:
        if len({len(row) for row in self.weights}) != 1 or not any(map(any, self.weights)):
            raise ValueError("the weights must be rows of one length, and not all zero")
        if len(self.weights) * len(self.weights[0]) > MAX_RASTER_CELLS:
            raise ValueError(f"the raster has over {MAX_RASTER_CELLS:,} cells, which is the limit")
        return self

    def points(self) -> tuple[Array, Array]:
        """Positions (points, 2) and their masses."""
        weights = np.array(self.weights)
        cells = np.argwhere(weights > 0)
        side = int(np.sqrt(_POINTS / len(cells)))
        within = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
        down, across = self.cell_size * (cells[:, None] + within).reshape(-1, 2).T
        mass = np.repeat(weights[weights > 0], side**2)
        return np.column_stack([self.west + across, self.north - down]), mass / mass.sum()

    def describe(self) -> str:
        """In a few words."""
        return f"by a raster of {len(self.weights[0])} × {len(self.weights)} cells"


MappedVent = VentAreas | VentRaster


@lru_cache(maxsize=8)
def vent_points(vent: MappedVent, east: Input, north: Input) -> tuple[Array, Array]:
    """Unit positions (points, 2), which may lie outside the design, and their masses."""
    positions, mass = vent.points()
    return np.column_stack([east.to_unit(positions[:, 0]), north.to_unit(positions[:, 1])]), mass
