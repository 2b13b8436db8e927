"""Finding a site from its name or its coordinates."""

import re
from collections.abc import Sequence

from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.model import Ensemble
from emulation.ensemble.readers.coordinates import parse_point
from emulation.ensemble.zones import Zone, combined
from emulation.errors import InputError
from emulation.words import some

Site = Place | Zone | str | tuple[float, float]


def find_zone(ensemble: Ensemble, name: str, added: Sequence[Zone] = ()) -> Zone:
    """One of the ensemble's own, or of some more."""
    known = combined(ensemble.landmarks.zones, added)
    alike = [zone for zone in known if zone.name.casefold() == name.casefold()]
    if not alike:
        names = some([zone.name for zone in known], 20) or "none"
        raise InputError(f"There is no zone named {name!r}. The zones are: {names}.")
    return next((zone for zone in alike if zone.name == name), alike[0])


def find_site(
    ensemble: Ensemble, site: Site, places: Sequence[Place] = (), zones: Sequence[Zone] = ()
) -> Place | Zone:
    """From itself, (x, y) in the grid's coordinates, or a name.

    Of one name, an added zone comes before a place, and a place before an ensemble's zone.
    """
    if isinstance(site, Place | Zone):
        return site
    if not isinstance(site, str):
        return Place(f"{site[0]:.0f} E, {site[1]:.0f} N", *site)
    known = merged(ensemble.landmarks.places, places)
    alike = [place for place in known if place.name.casefold() == site.casefold()]
    found = [place for place in alike if place.name == site] or alike
    named_zones = {
        zone.name.casefold() for zone in (*zones, *(() if found else ensemble.landmarks.zones))
    }
    if site.casefold() in named_zones:
        return find_zone(ensemble, site, zones)
    if not found:
        names = some([place.name for place in known], 20) or "none"
        raise InputError(f"There is no place named {site!r}. The places are: {names}.")
    if len(found) > 1:
        points = " and at ".join(f"'{place.x:.0f}, {place.y:.0f}'" for place in found[:3])
        raise InputError(
            f"{len(found)} places are named {site!r}: at {points}. Give the coordinates of one."
        )
    return found[0]


def parse_site(
    ensemble: Ensemble, text: str, places: Sequence[Place] = (), zones: Sequence[Zone] = ()
) -> Place | Zone:
    """From what a person types: a name, or coordinates."""
    known: list[Place | Zone] = [
        *ensemble.landmarks.places,
        *places,
        *ensemble.landmarks.zones,
        *zones,
    ]
    names = {each.name.casefold() for each in known}
    if text.casefold() in names or not re.match(r"[\s(\[]*[NSEW]?\s*[-−+.\d]", text):
        return find_site(ensemble, text, places, zones)
    return Place(" ".join(text.split()), *parse_point(ensemble.grid, text))
