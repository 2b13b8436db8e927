"""What a map shows besides its values: relief, coast, places, zones and the vent."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from dashboard.layers.layer import Layer
from dashboard.layers.palette import SEA
from dashboard.plots.labels import Label, Placer
from dashboard.plots.map_layers import filled, image, joined, lettering, outlined, points
from dashboard.terrain.relief import Relief
from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.zones import Zone, notes_of


def _thinned(points: Array, most: int) -> Array:
    return points[:: len(points) // most + 1]


@dataclass(frozen=True)
class Scenery:
    """`added` places join the ensemble's own. Unless it is `labelled`, the map has no words."""

    ensemble: Ensemble
    added: tuple[Place, ...] = ()
    relief: Relief | None = None
    labelled: bool = True
    zones: tuple[Zone, ...] = ()

    @cached_property
    def places(self) -> list[Place]:
        """Those on the grid. Sites come before mere labels."""
        every = merged(self.ensemble.landmarks.places, self.added)
        on_grid = [place for place in every if self.ensemble.grid.locate(place.x, place.y)]
        return sorted(on_grid, key=lambda place: place.label_only)

    @property
    def credit(self) -> str:
        """For all of it."""
        relief = self.relief.credit if self.relief else ""
        zones = f"Zones: {notes}" if (notes := notes_of(self.zones)) else ""
        return " ".join(filter(None, [self.ensemble.landmarks.credit, relief, zones]))

    @cached_property
    def sea(self) -> shapely.Geometry:
        """All of the grid that is not land."""
        return shapely.box(*self.ensemble.grid.bounds) - self.ensemble.landmarks.dry_land

    @cached_property
    def _zone_names(self) -> list[Place]:
        """Where each is written. A place of the same name within it will do for both."""
        found = []
        for zone in self.zones:
            part = zone.shape & shapely.box(*self.ensemble.grid.bounds)
            alike = [shapely.Point(p.x, p.y) for p in self.places if p.name == zone.name]
            if not (part.is_empty or shapely.dwithin(part, np.array(alike, object), 1).any()):
                at = part.point_on_surface()
                found.append(Place(zone.name, at.x, at.y, label_only=True))
        return found

    @cached_property
    def _named(self) -> tuple[Placer, list[Label]]:
        vent = self.ensemble.landmarks.vent
        sites = [place for place in self.places if not place.label_only]
        markers = [(place.x, place.y) for place in sites]
        placer = Placer(self.ensemble.grid.bounds, [*markers, vent] if vent else markers)
        named = [*sites, *self._zone_names, *self.places[len(sites) :]] if self.labelled else []
        return placer, [placer.beside(p.name, (p.x, p.y), p.label_only) for p in named]

    def labels_along(self, lines: dict[str, list[Array]]) -> list[Label]:
        """Each text on one of its longer lines: on land if it can be, and clear of the names.

        The worst level comes first. No label covers a worse line, which it would seem to name.
        """
        placer = copy(self._named[0])
        labels = []
        worse = np.empty((0, 2))
        for text, each in lines.items() if self.labelled else ():
            if long := [line for line in each if len(line) > 24]:
                along = _thinned(np.vstack(long), 64)
                ashore = shapely.contains_xy(self.ensemble.landmarks.dry_land, *along.T)
                labels.append(placer.on_any(text, along[ashore] if ashore.any() else along, worse))
            worse = _thinned(np.vstack([worse, *each]), 1500)
        return labels

    @cached_property
    def layers(self) -> dict[str, Layer]:
        """By their groups."""
        landmarks = self.ensemble.landmarks
        bounds = self.ensemble.grid.bounds
        sites = [(place.x, place.y) for place in self.places if not place.label_only]
        names = self._named[1]
        layers = [
            joined([*landmarks.land, *landmarks.shores], "Coast"),
            lettering(names[: len(sites)], "Names"),
            lettering(names[len(sites) :], "Landforms"),
            *(outlined([zone.shape for zone in self.zones], each) for each in ("Casing", "Zones")),
            points(sites, "Places"),
            points([landmarks.vent] if landmarks.vent else [], "Vent"),
        ]
        if landmarks.land:
            layers.append(filled([(self.sea, SEA)], "Sea"))
        if self.relief:
            layers.append(image({"image": self.relief.light}, bounds, "Relief"))
        return {layer.group: layer for layer in layers}
