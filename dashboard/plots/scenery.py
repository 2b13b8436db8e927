"""What a map shows besides its values: relief, coast, places and the vent."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property

import holoviews as hv
import numpy as np
import shapely

from dashboard.layers.layer import Layer
from dashboard.plots.labels import Label, Placer
from dashboard.plots.map_layers import image, joined, lettering, points
from dashboard.terrain.relief import Relief
from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.geometry import Place, merged


def _thinned(points: Array, most: int) -> Array:
    return points[:: len(points) // most + 1]


@dataclass(frozen=True)
class Scenery:
    """`added` places join the ensemble's own. Unless it is `labelled`, the map has no words."""

    ensemble: Ensemble
    added: tuple[Place, ...] = ()
    relief: Relief | None = None
    labelled: bool = True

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
        return f"{self.ensemble.landmarks.credit} {relief}".strip()

    @cached_property
    def _land(self) -> shapely.Geometry:
        outlines = [shapely.Polygon(ring) for ring in self.ensemble.landmarks.land]
        land = shapely.union_all(shapely.make_valid(outlines))
        shapely.prepare(land)
        return land

    def _sea(self) -> Layer:
        sea = shapely.box(*self.ensemble.grid.bounds).difference(self._land)
        shapes = []
        for part in shapely.get_parts(shapely.orient_polygons(sea)):
            x, y = shapely.get_coordinates(part.exterior).T
            holes = [shapely.get_coordinates(ring) for ring in part.interiors]
            shapes.append({"x": x, "y": y, "holes": [holes]})
        return Layer("Sea", hv.Polygons, shapes)

    @cached_property
    def _named(self) -> tuple[Placer, list[Label]]:
        vent = self.ensemble.landmarks.vent
        markers = [(place.x, place.y) for place in self.places if not place.label_only]
        placer = Placer(self.ensemble.grid.bounds, [*markers, vent] if vent else markers)
        named = self.places if self.labelled else []
        return placer, [placer.beside(p.name, (p.x, p.y), p.label_only) for p in named]

    def labels_along(self, lines: dict[str, list[Array]]) -> list[Label]:
        """Each text on one of its longer lines: on land if it can be, and clear of the names.

        The worst level comes first. No label covers a worse line, which it would seem to name.
        """
        placer, labels = copy(self._named[0]), []
        worse = np.empty((0, 2))
        for text, each in lines.items() if self.labelled else ():
            if long := [line for line in each if len(line) > 24]:
                along = _thinned(np.vstack(long), 64)
                ashore = shapely.contains_xy(self._land, *along.T)
                labels.append(placer.on_any(text, along[ashore] if ashore.any() else along, worse))
            worse = _thinned(np.vstack([worse, *each]), 1500)
        return labels

    @cached_property
    def layers(self) -> dict[str, Layer]:
        """By their groups."""
        landmarks, bounds = self.ensemble.landmarks, self.ensemble.grid.bounds
        sites = [(place.x, place.y) for place in self.places if not place.label_only]
        names = self._named[1]
        layers = [
            joined([*landmarks.land, *landmarks.shores], "Coast"),
            lettering(names[: len(sites)], "Names"),
            lettering(names[len(sites) :], "Landforms"),
            points(sites, "Places"),
            points([landmarks.vent] if landmarks.vent else [], "Vent"),
        ]
        if landmarks.land:
            layers.append(self._sea())
        if self.relief:
            layers.append(image({"image": self.relief.light}, bounds, "Relief"))
        return {layer.group: layer for layer in layers}
