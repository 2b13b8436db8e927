"""The grid, and what is drawn on it: vent, coastline and places."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pyproj
import shapely
import xarray as xr
from numpy.typing import ArrayLike

from emulation.arrays import Array
from emulation.ensemble.limits import check_cells
from emulation.ensemble.zones import Zone
from emulation.errors import InputError
from emulation.keywords import Keyword

LEAST_CELL = 0.1


def parse_crs(given: str | dict[str, Any]) -> pyproj.CRS:
    """From text, or the attributes of a CF grid mapping. Any vertical datum is dropped."""
    try:
        crs = pyproj.CRS.from_cf(given) if isinstance(given, dict) else pyproj.CRS(given)
    except (pyproj.exceptions.CRSError, KeyError) as error:
        raise InputError(f"{str(given)[:60]!r} is not a known CRS, such as EPSG:32633.") from error
    crs = crs.sub_crs_list[0] if crs.is_compound else crs
    if not crs.is_projected or crs.axis_info[0].unit_conversion_factor != 1:
        raise InputError(
            f"The grid's CRS, {crs.name}, is not projected in metres. Reproject the runs."
        )
    return _registered(crs.to_wkt()) or crs


@lru_cache(maxsize=16)
def _registered(wkt: str) -> pyproj.CRS | None:
    """Under its EPSG code and name, if it has them. Looking them up is slow."""
    code = pyproj.CRS(wkt).to_epsg()
    return pyproj.CRS.from_epsg(code) if code else None


def same_crs(one: pyproj.CRS, other: pyproj.CRS) -> bool:
    """Whether two are the same system, however each is spelled."""
    return one.equals(other, ignore_axis_order=True) or (one.to_epsg() or 0) == other.to_epsg()


@dataclass(frozen=True, eq=False)
class Grid:
    """Evenly spaced cell centres in metres. Both rise: row 0 is the southernmost."""

    x: Array
    y: Array
    crs: pyproj.CRS | None = None

    def __post_init__(self) -> None:
        check_cells(self.x.size * self.y.size)
        for name, centres in ("x", self.x), ("y", self.y):
            steps = np.diff(centres)
            if not (len(steps) and steps.min() > 0 and np.ptp(steps) < 0.05 * steps.mean()):
                raise InputError(
                    f"The grid's {name} must be two or more evenly spaced cell centres."
                )

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.y), len(self.x)

    @cached_property
    def step(self) -> tuple[float, float]:
        """A cell's width and height, in metres."""
        return float(np.diff(self.x).mean()), float(np.diff(self.y).mean())

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north edges."""
        dx, dy = self.step
        x = self.x.tolist()
        y = self.y.tolist()
        return x[0] - dx / 2, y[0] - dy / 2, x[-1] + dx / 2, y[-1] + dy / 2

    @property
    def outline(self) -> shapely.Polygon:
        """The rectangle of its `bounds`."""
        return shapely.box(*self.bounds)

    def check_metres(self) -> None:
        """Refuse cells too small for any flow, as those in degrees or kilometres are."""
        west, south, east, north = self.bounds
        cell = min(self.step)
        span = max(east - west, north - south)
        on_the_globe = max(-west, east) <= 360 and max(-south, north) <= 90
        if cell < 0.999 * LEAST_CELL or (cell < 0.999 and (on_the_globe or span < 50)):
            raise InputError(
                f"The cells are {cell:.4g} across, which looks like degrees or kilometres. "
                "The grid must be in metres: reproject the runs."
            )

    def overlaps(self, other: Grid) -> bool:
        """Whether they share any ground."""
        ours, theirs = np.reshape([self.bounds, other.bounds], (2, 2, 2))
        return bool((ours[0] < theirs[1]).all() and (theirs[0] < ours[1]).all())

    def matches(self, other: Grid) -> bool:
        """Whether they have the same cells, to a hundredth of one. The CRS is not compared."""
        near = np.allclose(self.bounds, other.bounds, rtol=0, atol=0.01 * min(self.step))
        return self.shape == other.shape and near

    def locate(self, x: float, y: float) -> tuple[int, int] | None:
        """The row and column that hold a point, or None if it is off the grid."""
        cell = int(self.cells_at(np.array(x), np.array(y)))
        return None if cell < 0 else divmod(cell, len(self.x))

    def cells_at(self, x: Array, y: Array) -> Array:
        """The flat index of the cell that holds each point, or −1 if it is off the grid."""
        west, south, east, north = self.bounds
        dx, dy = self.step
        inside = (west <= x) & (x < east) & (south <= y) & (y < north)
        index = np.where(inside, [(y - south) / dy, (x - west) / dx], 0).astype(int)
        return np.where(inside, np.ravel_multi_index(tuple(index), self.shape, mode="clip"), -1)

    def centres(self, cells: Array) -> tuple[Array, Array]:
        """x and y of the cells that have some flat indices."""
        rows, columns = np.divmod(cells, len(self.x))
        return self.x[columns], self.y[rows]

    @cached_property
    def _from_lonlat(self) -> pyproj.Transformer:
        if self.crs is None:
            raise InputError(
                "This ensemble has no CRS, so longitude and latitude cannot be used. "
                f"Import it again with {Keyword('crs')}."
            )
        return pyproj.Transformer.from_crs("EPSG:4326", self.crs, always_xy=True)

    def from_lonlat(self, longitude: ArrayLike, latitude: ArrayLike) -> tuple[Any, Any]:
        """x and y in metres, from WGS84 degrees. A grid with no CRS refuses."""
        return self._from_lonlat.transform(longitude, latitude)

    def to_lonlat(self, x: ArrayLike, y: ArrayLike) -> tuple[Any, Any]:
        """Longitude and latitude in WGS84 degrees, from x and y in metres."""
        return self._from_lonlat.transform(x, y, direction="INVERSE")

    @cached_property
    def _grid_mapping(self) -> dict[str, Any]:
        return {"spatial_ref": xr.Variable((), np.int32(0), self.crs.to_cf())} if self.crs else {}

    @cached_property
    def _coordinates(self) -> xr.Coordinates:
        def axis(name: str, centres: Array) -> xr.Variable:
            attrs = {
                "units": "m",
                "standard_name": f"projection_{name}_coordinate",
                "axis": name.upper(),
            }
            return xr.Variable(name, centres, attrs, {"_FillValue": None})

        return xr.Coordinates({"y": axis("y", self.y), "x": axis("x", self.x)})

    def dataset(self, variables: dict[str, Any], attrs: dict[str, Any]) -> xr.Dataset:
        """Variables with this grid's coordinates and CRS, by the CF conventions."""
        data = xr.Dataset(variables | self._grid_mapping, self._coordinates, attrs)
        for variable in data.variables.values():
            if self.crs and variable.ndim > 1:
                variable.attrs["grid_mapping"] = "spatial_ref"
        return data


@dataclass(frozen=True)
class Place:
    """A named point in the grid's coordinates. A `label_only` one is too rough to be a site."""

    name: str
    x: float
    y: float
    label_only: bool = False
    population: float | None = None


def merged(known: Sequence[Place], added: Sequence[Place]) -> tuple[Place, ...]:
    """With no place twice, though a table may have rounded its position or added its population."""
    by_name = defaultdict[str, list[int]](list)
    places: list[Place] = []
    for place in (*known, *added):
        alike = by_name[place.name]
        same = [i for i in alike if np.hypot(place.x - places[i].x, place.y - places[i].y) <= 2]
        if not same:
            alike.append(len(places))
            places.append(place)
        elif place.population is not None:
            places[same[0]] = replace(places[same[0]], population=place.population)
    return tuple(places)


@dataclass(frozen=True)
class Landmarks:
    """In the grid's coordinates. `land` holds outlines of land; `shores` holds open lines.

    `terrain` (y, x) holds elevations in metres, for relief.
    """

    vent: tuple[float, float] | None = None
    land: tuple[Array, ...] = ()
    shores: tuple[Array, ...] = ()
    places: tuple[Place, ...] = ()
    credit: str = ""
    terrain: Array | None = field(default=None, compare=False)
    zones: tuple[Zone, ...] = ()

    @cached_property
    def dry_land(self) -> shapely.Geometry:
        """All that the outlines of land enclose. It is empty if there are none."""
        land = shapely.union_all(shapely.make_valid([shapely.Polygon(ring) for ring in self.land]))
        shapely.prepare(land)
        return land

    def to_attrs(self) -> dict[str, Any]:
        """All but `terrain`, as an ensemble's global attributes."""
        attrs: dict[str, Any] = dict(zip(("vent_x", "vent_y"), self.vent or (), strict=False))
        if self.land or self.shores:
            lines = {"land": self.land, "shores": self.shores}
            attrs["coastline"] = json.dumps(lines, default=lambda line: line.round(1).tolist())
        if self.places:
            attrs["places"] = json.dumps([asdict(place) for place in self.places])
        if self.zones:
            attrs["zones"] = json.dumps([asdict(zone) for zone in self.zones])
        return attrs | ({"landmark_credit": self.credit} if self.credit else {})

    @classmethod
    def from_attrs(cls, attrs: dict[str, Any]) -> Landmarks:
        """The inverse of `to_attrs`."""
        lines = json.loads(attrs.get("coastline", "{}"))
        return cls(
            (float(attrs["vent_x"]), float(attrs["vent_y"])) if "vent_x" in attrs else None,
            tuple(np.array(line) for line in lines.get("land", ())),
            tuple(np.array(line) for line in lines.get("shores", ())),
            tuple(Place(**place) for place in json.loads(attrs.get("places", "[]"))),
            str(attrs.get("landmark_credit", "")),
            zones=tuple(Zone(**zone) for zone in json.loads(attrs.get("zones", "[]"))),
        )
