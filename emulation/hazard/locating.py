"""Finding a site on the grid, and saying why it has no answer if it has none."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.model import Ensemble
from emulation.ensemble.readers.coordinates import parse_point
from emulation.ensemble.readers.places import LABEL_ONLY
from emulation.errors import InputError
from emulation.grid.status import Status
from emulation.hazard.outcomes import Outcomes
from emulation.words import some

OFF_GRID = "outside the simulated area"

Site = Place | str | tuple[float, float]


def find_site(ensemble: Ensemble, site: Site, places: Sequence[Place] = ()) -> Place:
    """From a place, a place's name, or (x, y) in the grid's coordinates."""
    if isinstance(site, Place):
        return site
    if not isinstance(site, str):
        return Place(f"{site[0]:.0f} E, {site[1]:.0f} N", *site)
    known = merged(ensemble.landmarks.places, places)
    alike = [place for place in known if place.name.casefold() == site.casefold()]
    found = [place for place in alike if place.name == site] or alike
    if not found:
        names = some([place.name for place in known], 20) or "none"
        raise InputError(f"There is no place named {site!r}. The places are: {names}.")
    if len(found) > 1:
        points = " and at ".join(f"'{place.x:.0f}, {place.y:.0f}'" for place in found[:3])
        raise InputError(
            f"{len(found)} places are named {site!r}: at {points}. Give the coordinates of one."
        )
    return found[0]


def parse_site(ensemble: Ensemble, text: str, places: Sequence[Place] = ()) -> Place:
    """From what a person types: a place's name, or its coordinates."""
    names = {place.name.casefold() for place in (*ensemble.landmarks.places, *places)}
    if text.casefold() in names or not re.match(r"[\s(\[]*[NSEW]?\s*[-−+.\d]", text):
        return find_site(ensemble, text, places)
    return Place(" ".join(text.split()), *parse_point(ensemble.grid, text))


def where(place: Place) -> dict[str, Any]:
    """The attributes that say which site a product is of."""
    return {"site": place.name, "site_x": place.x, "site_y": place.y}


@dataclass(frozen=True)
class Located:
    """A place as one method sees it. `cell`, a flat index, is None unless there is an answer."""

    status: str
    cell: int | None = None

    @classmethod
    def of(cls, outcomes: Outcomes, place: Place) -> "Located":
        """By the cell that holds it."""
        grid = outcomes.flows.ensemble.grid
        cell = grid.locate(place.x, place.y)
        if cell is None or place.label_only:
            return cls(OFF_GRID if cell is None else LABEL_ONLY)
        status = Status(outcomes.status[cell])
        flat = int(np.ravel_multi_index(cell, grid.shape))
        return cls(status.label, flat if status == Status.FITTED else None)
