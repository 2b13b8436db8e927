"""Zonation: a map's cells in a few named classes, with unknown ground in classes of its own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import shapely
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.model import Ensemble
from emulation.ensemble.readers.columns import tidy_text
from emulation.errors import FieldError, InputError
from emulation.grid.status import Status
from emulation.hazard.datasets import CHANCES, shown
from emulation.risk import outlines
from emulation.words import LEAST_CHANCE, one_in, to_figures

MAX_BREAKS = 11
MAX_NAME = 60
UNKNOWN = "unknown, not safe"
Label = Callable[[float], str]


def _refuse(field: str, noun: str, cause: str) -> FieldError:
    return FieldError(f"The {noun}: {cause}", (field,), cause)


def _as_percent(chance: float) -> str:
    return f"{100 * chance:.6g}%"


def as_odds(chance: float) -> str:
    """A break, to the three figures that it may have been given."""
    return f"1 in {to_figures(1 / chance, 3):,.10g}"


@dataclass(frozen=True)
class Classes:
    """Ranges of a value, parted by `breaks` in any order. Any `names` run from mildest to worst.

    A class's *rank* is 0 for the mildest. A value on a break is in the worse class.
    """

    breaks: tuple[float, ...]
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        breaks = sorted(map(float, self.breaks))
        names = tuple(map(tidy_text, self.names))
        if not (0 < len(breaks) <= MAX_BREAKS and np.isfinite(breaks).all() and all(breaks)):
            raise _refuse("classes", "breaks", f"give 1 to {MAX_BREAKS} numbers, and not zero.")
        if len(np.unique(np.array(breaks, np.float32))) < len(breaks):
            raise _refuse("classes", "breaks", "two of them are the same.")
        if names and len(names) != len(breaks) + 1:
            cause = f"the breaks make {len(breaks) + 1} classes, but there are {len(names)} names."
            raise _refuse("names", "names of the classes", cause)
        if not all(0 < len(name) <= MAX_NAME for name in names):
            raise _refuse(
                "names", "names of the classes", f"each needs 1 to {MAX_NAME} characters."
            )
        object.__setattr__(self, "breaks", tuple(breaks))
        object.__setattr__(self, "names", names)

    def of_chances(self) -> Classes:
        """The same, unless a break cannot be a chance that the runs could support."""
        if not (self.breaks[0] >= LEAST_CHANCE and self.breaks[-1] < 1):
            cause = "a chance must be at least 0.000001 and below 1. Write 1% as 0.01."
            raise _refuse("classes", "breaks", cause)
        return self

    def of_outputs(self) -> Classes:
        """The same, unless a break cannot be a depth or any other output."""
        if self.breaks[0] < 0:
            raise _refuse("classes", "breaks", "each must be above zero.")
        return self

    def ranks(self, values: Array, less_is_worse: bool = False) -> Array:
        """The rank of each value. Where less is worse, zero is "never", and so the mildest."""
        values = np.asarray(values, np.float32)
        index = np.digitize(values, np.array(self.breaks, np.float32), right=less_is_worse)
        return np.where(values == 0, 0, len(self.breaks) - index) if less_is_worse else index

    def labels(self, label: Label | None = None, less_is_worse: bool = False) -> list[str]:
        """Each rank's range in words. Chances need no `label`: they are per cent, or odds."""
        each = list(map(label or (_as_percent if self.breaks[0] >= 1e-3 else as_odds), self.breaks))
        found = [
            f"under {each[0]}",
            *map("{} to {}".format, each, each[1:], strict=False),
            f"over {each[-1]}",
        ]
        if label is None and self.breaks[0] <= LEAST_CHANCE:
            found[0] = one_in(0)
        return found[::-1] if less_is_worse else found

    def names_of(self, chances: Array) -> Array:
        """The name of each chance's class. That of NaN is UNKNOWN."""
        names = np.array(self.names or self.labels())
        return np.where(np.isnan(chances), UNKNOWN, names[self.ranks(chances)])


@dataclass(frozen=True, eq=False)
class Area:
    """One class's ground, in the grid's coordinates. `lower` and `upper` are None where unbounded.

    Unknown ground has neither, nor a `rank`, and its `status` says why it is unknown.
    """

    name: str
    label: str
    rank: int | None
    lower: float | None
    upper: float | None
    status: Status
    shape: Any


@dataclass(frozen=True, eq=False)
class Zonation:
    """A map's `values` and `status` (y, x) in classes. `label` words a break that is no chance.

    If `zero` names it, exactly zero is a class of rank −1. All values lie within `span`.
    """

    classes: Classes
    grid: Grid
    values: Array
    status: Array
    label: Label | None = None
    less_is_worse: bool = False
    span: tuple[float, float | None] = (0.0, None)
    zero: str = ""

    @cached_property
    def ranks(self) -> Array:
        """Each cell's (y, x). It means nothing where `status` is not "fitted"."""
        ranks = self.classes.ranks(self.values, self.less_is_worse)
        return np.where((self.values == 0) & bool(self.zero), -1, ranks)

    def _known(self, rank: int, shape: Any) -> Area:
        if rank < 0:
            return Area(self.zero, self.zero, rank, 0.0, 0.0, Status.FITTED, shape)
        label = self.classes.labels(self.label, self.less_is_worse)[rank]
        edges = [self.span[0], *self.classes.breaks, self.span[1]]
        at = len(edges) - 2 - rank if self.less_is_worse else rank
        name = self.classes.names[rank] if self.classes.names else label
        return Area(name, label, rank, edges[at], edges[at + 1], Status.FITTED, shape)

    def areas(self, smooth: bool = False, land: Any = None) -> list[Area]:
        """Valid polygons that do not overlap, the worst class first, within `land` if it is given.

        They follow the cells' edges. To `smooth` them only ever moves ground to a worse class.
        """
        known = self.status == Status.FITTED
        ranks = np.unique(self.ranks[known]).tolist()[::-1]
        if smooth:
            at_least = [known & (self.ranks >= rank) for rank in ranks]
            shapes = outlines.smoothed(at_least, self.grid)
        else:
            shapes = [outlines.of_cells(known & (self.ranks == rank), self.grid) for rank in ranks]
        found = list(map(self._known, ranks, shapes, strict=True))
        for status in (each for each in Status if each != Status.FITTED):
            shape = outlines.of_cells(self.status == status, self.grid)
            name = f"{UNKNOWN}: {status.label}"
            found.append(Area(name, name, None, None, None, status, shape))
        if land is not None:
            found = [replace(each, shape=outlines.polygonal(each.shape & land)) for each in found]
        return [each for each in found if not each.shape.is_empty]


def land_of(ensemble: Ensemble) -> shapely.Geometry:
    """The land to clip a zonation to. An ensemble with no outline of it is refused."""
    if not ensemble.landmarks.land:
        cause = "this ensemble has no outline of its land. Import it with a coastline of polygons."
        raise FieldError(f"Cannot clip to land: {cause}", ("land_only",), cause)
    return ensemble.landmarks.dry_land


def zonation(
    ensemble: Ensemble,
    data: xr.Dataset,
    classes: Classes,
    variable: str | None = None,
    smooth: bool = False,
    land_only: bool = False,
) -> list[Area]:
    """The classes of a map of a chance, a risk or the ensemble's quantity."""
    quantity = ensemble.quantity
    kinds = {str(name): each.attrs.get("quantity") for name, each in data.items() if each.ndim == 2}
    usable = [name for name, kind in kinds.items() if kind in (*CHANCES, quantity.name)]
    name = variable or min(usable, key=lambda name: name != "probability", default="")
    if name not in usable:
        raise InputError(f"A zonation needs one of these maps: {', '.join(usable) or 'none here'}.")
    cells = ensemble.grid, *shown(data, name)
    if kinds[name] in CHANCES:
        zero = data[name].attrs.get("zero", "")
        zoned = Zonation(classes.of_chances(), *cells, span=(0.0, 1.0), zero=zero)
    else:
        zoned = Zonation(classes.of_outputs(), *cells, quantity.format, quantity.less_is_worse)
    return zoned.areas(smooth, land_of(ensemble) if land_only else None)
