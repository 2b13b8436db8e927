"""Zones: named areas and roads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely

from emulation.errors import InputError
from emulation.words import rounded, some

MAX_ZONES = 1000
MAX_NAME = 100
POINTS, ROAD, AREA = KINDS = "points", "road", "area"  # By their dimension.


@lru_cache(maxsize=4 * MAX_ZONES)
def _parsed(wkt: str) -> shapely.Geometry:
    shape = shapely.from_wkt(wkt, on_invalid="ignore")
    if shape is None or shape.is_empty or not shape.is_valid:
        raise InputError("A zone needs a valid shape that is not empty.")
    return shape


def mended(shapes: Any) -> Any:
    """One shape or many, made valid. All that a self-crossing outline encloses is inside it."""
    every = np.array(shapes, object)
    invalid = ~shapely.is_valid(every)
    every[invalid] = shapely.make_valid(every[invalid], method="structure", keep_collapsed=True)
    return every[()]


def single_parts(shapes: Any) -> np.ndarray:
    """The points, lines and polygons of one shape or many. A collection may hold multiples."""
    return shapely.get_parts(shapely.get_parts(shapes))


@dataclass(frozen=True)
class Zone:
    """An area, a road or some points, in the grid's coordinates. Make one with `Zone.of`.

    `note` is what must be said wherever it is named, such as that it is only an example.
    """

    name: str
    wkt: str
    note: str = ""

    def __post_init__(self) -> None:
        if not 0 < len(self.name) <= MAX_NAME:
            raise InputError(f"A zone's name needs 1 to {MAX_NAME} characters.")
        _parsed(self.wkt)

    def __repr__(self) -> str:
        return f"<Zone {self.name}: {self.kind}>"

    @classmethod
    def of(cls, name: str, shape: shapely.Geometry, note: str = "") -> Zone:
        """From any Shapely geometry, which is mended and kept to a centimetre."""
        if not np.isfinite(shapely.get_coordinates(shape)).all():
            raise InputError(f"The zone {name!r} has a coordinate that is not a number.")
        whole = mended(shapely.force_2d(shape))
        if isinstance(whole, shapely.GeometryCollection):
            whole = shapely.union_all(whole)
        rounded_shape = mended(shapely.transform(whole, lambda xy: xy.round(2)))
        return cls(name, shapely.to_wkt(rounded_shape, rounding_precision=-1), note)

    @property
    def shape(self) -> shapely.Geometry:
        """As Shapely has it."""
        return _parsed(self.wkt)

    @property
    def kind(self) -> str:
        """One of KINDS. A shape of mixed parts is of the highest."""
        return KINDS[shapely.get_dimensions(self.shape)]

    @property
    def x(self) -> float:
        """The easting of a point within it."""
        return float(self.shape.point_on_surface().x)

    @property
    def y(self) -> float:
        """The northing of the same point."""
        return float(self.shape.point_on_surface().y)

    @property
    def size(self) -> float:
        """In m², in m, or as a number of points."""
        return float(sizes(np.array([self.shape]), self.kind)[0])


def sizes(shapes: np.ndarray, kind: str) -> np.ndarray:
    """Each shape's area in m², length in m or number of points, as `kind` says."""
    measures = {AREA: shapely.area, ROAD: shapely.length, POINTS: shapely.get_num_coordinates}
    return np.asarray(measures[kind](shapes), float)


def describe_size(size: float, kind: str) -> str:
    """Such as "1.2 km²"."""
    if kind == AREA:
        return f"{rounded(size / 1e6)} km²" if size >= 1e4 else f"{rounded(size)} m²"
    if kind == ROAD:
        return f"{rounded(size / 1e3)} km" if size >= 1e3 else f"{rounded(size)} m"
    return f"{rounded(size)} point{'' if rounded(size) == '1' else 's'}"


def combined(known: Sequence[Zone], added: Sequence[Zone]) -> tuple[Zone, ...]:
    """An added zone takes the place of a known one of the same name."""
    zones = tuple({zone.name: zone for zone in (*known, *added)}.values())
    if len(zones) > MAX_ZONES:
        raise InputError(f"That makes {len(zones):,} zones; the limit is {MAX_ZONES:,}.")
    return zones


def notes_of(zones: Sequence[Zone]) -> str:
    """Each note once, with the zones that it is about unless that is all of them."""
    about: dict[str, list[str]] = {}
    for zone in zones:
        about.setdefault(zone.note, []).append(zone.name)
    if len(about) == 1:
        return zones[0].note
    return " ".join(f"{some(names, 5)}: {note}" for note, names in about.items() if note)
