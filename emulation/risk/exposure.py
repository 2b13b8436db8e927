"""Who or what is exposed, as counts at points."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.readers.zones import zones_of
from emulation.ensemble.touching import Touched
from emulation.ensemble.zones import AREA, Zone
from emulation.errors import InputError

PEOPLE = "people"
MAX_LARGE_SHAPES = 5000
MAX_COUNT = 1e15
EXAMPLE = "example"
EXAMPLE_COUNT = 100
TOLERANCE = 0.05  # m. A zone is kept to a centimetre, and a point on its edge is in it.


@dataclass(frozen=True, eq=False, repr=False)
class Exposure:
    """`count` of `noun` at each point of the grid's coordinates, for a `presence` of 0 to 1.

    Every product gives its `source`, and puts any `warning` first. `zones` are its named parts.
    """

    x: Array
    y: Array
    count: Array
    presence: Array
    noun: str = PEOPLE
    source: str = ""
    warning: str = ""
    zones: tuple[Zone, ...] = ()
    _within: dict[Zone, Array] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        if not ((self.count >= 0) & (self.count <= MAX_COUNT)).all():
            raise InputError(f"Each count of {self.noun} must be a number from 0 to {MAX_COUNT:g}.")
        if not ((self.presence >= 0) & (self.presence <= 1)).all():
            raise InputError("Each share of time present must be from 0 to 1.")
        if not (np.isfinite(self.x) & np.isfinite(self.y)).all():
            raise InputError(f"Some of the {self.noun} have a position that is not a number.")

    def __repr__(self) -> str:
        return f"<Exposure of {self.count.sum():,.0f} {self.noun}>"

    @classmethod
    def at(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        count: ArrayLike = 1,
        presence: ArrayLike = 1,
        noun: str = PEOPLE,
    ) -> Exposure:
        """At points, in the grid's metres. A single `count` or `presence` stands for them all."""
        given = (np.atleast_1d(np.asarray(each, float)) for each in (x, y, count, presence))
        x, y, count, presence = np.broadcast_arrays(*given)
        return cls(x, y, count, presence, noun)

    @classmethod
    def over(
        cls,
        shapes: ArrayLike,
        grid: Grid,
        count: ArrayLike = 1,
        presence: ArrayLike = 1,
        noun: str = PEOPLE,
    ) -> Exposure:
        """Spread evenly over each Shapely geometry. One that is no wider than a cell is a point."""
        shapes = np.asarray(shapes, object)
        west, south, east, north = shapely.bounds(shapes).T
        large = np.maximum(east - west, north - south) > min(grid.step)
        whole = grid.outline
        large[large] = shapely.intersects(shapes[large], whole)
        if large.sum() > MAX_LARGE_SHAPES:
            raise InputError(
                f"{large.sum():,} of the shapes are wider than a cell; the limit is "
                f"{MAX_LARGE_SHAPES:,}. Give them as points, or as a raster."
            )
        points = [shapely.get_coordinates(shapely.point_on_surface(shapes[~large]))]
        owners = [np.flatnonzero(~large)]
        shares = [np.ones(len(points[0]))]
        for row in np.flatnonzero(large):
            cells = Touched.by(shapes[row], grid)
            points.append(cells.points)
            shares.append(cells.shares)
            if cells.off_grid:
                points.append(shapely.get_coordinates((shapes[row] - whole).point_on_surface()))
                shares.append(np.array([cells.off_grid]))
            owners.append(np.full(len(cells.cells) + bool(cells.off_grid), row))
        owner = np.concatenate(owners)
        count, presence = (np.broadcast_to(each, len(shapes))[owner] for each in (count, presence))
        x, y = np.vstack(points).T
        return cls.at(x, y, count * np.concatenate(shares), presence, noun)

    @classmethod
    def example(cls, zones: Sequence[Zone], grid: Grid) -> Exposure:
        """Invented people, to try the method with. Every product says that they are."""
        areas = [zone.shape for zone in zones if zone.kind == AREA]
        if not areas:
            raise InputError("The example puts people in each zone, but there is no area. Add one.")
        source = f"Exposure: {EXAMPLE_COUNT} people spread evenly over each zone."
        warning = "The people are an invented example, not a real population."
        return replace(cls.over(areas, grid, EXAMPLE_COUNT), source=source, warning=warning)

    @classmethod
    def of_places(cls, places: Sequence[Place]) -> Exposure | None:
        """The populations of some places; None if none has one."""
        places = [place for place in places if place.population]
        if not places:
            return None
        x, y, count = np.transpose([(place.x, place.y, place.population) for place in places])
        names = [place.name for place in places]
        zones = zones_of(shapely.points(x, y), names, [""] * len(names))
        source = "Exposure: the populations of the places, each all in one cell."
        return replace(cls.at(x, y, count), source=source, zones=zones)

    @cached_property
    def _by_x(self) -> tuple[Array, Array]:
        order = np.argsort(self.x)
        return order, self.x[order]

    def within(self, zone: Zone) -> Array:
        """The indices of the points in a zone itself, not of all in the cells that it touches."""
        if zone not in self._within:
            shape = zone.shape.buffer(TOLERANCE, quad_segs=2)
            order, x = self._by_x
            west, south, east, north = shape.bounds
            near = order[slice(*np.searchsorted(x, [west, east]))]
            near = near[(south <= self.y[near]) & (self.y[near] <= north)]
            shapely.prepare(shape)
            self._within[zone] = near[shapely.intersects_xy(shape, self.x[near], self.y[near])]
        return self._within[zone]

    def outside(self, zones: Sequence[Zone]) -> Array:
        """Whether each point is in none of some zones."""
        found = np.ones(len(self.x), bool)
        for zone in zones:
            found[self.within(zone)] = False
        return found
