"""What a method can say of some sites: of places, or of zones. Chances are per flow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Place
from emulation.ensemble.model import Ensemble
from emulation.ensemble.readers.places import LABEL_ONLY
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import MAX_ZONES, Zone
from emulation.grid.predictor import Predictor
from emulation.grid.status import Status
from emulation.grid.summaries import Worst, emulators_of
from emulation.hazard.ground import OFF_GRID, Ground
from emulation.hazard.outcomes import Chances, Emulated, Outcomes, noted

_THRESHOLDS_AT_ONCE = 5


@dataclass(frozen=True, eq=False)
class Answers(ABC):
    """`runs` and `predictor` speak of the first site alone."""

    outcomes: Outcomes
    sites: Sequence[Any]

    @property
    def ensemble(self) -> Ensemble:
        """The runs behind them."""
        return self.outcomes.flows.ensemble

    @property
    @abstractmethod
    def statuses(self) -> list[str]:
        """Of each site: "fitted", or why it has no answer."""

    @abstractmethod
    def chances(self, thresholds: Array, shift: float = 0.0) -> Array:
        """(sites, thresholds), and NaN at a site that has no answer."""

    @abstractmethod
    def runs(self) -> Array:
        """Its value in each run."""

    @abstractmethod
    def predictor(self, outcomes: Emulated) -> tuple[Predictor, int]:
        """What emulates that value, and its position there, which is −1 if nothing does."""


class AtPlaces(Answers):
    """A place is the cell that holds it."""

    sites: Sequence[Place]

    @cached_property
    def _cells(self) -> Array:
        x, y = np.reshape([(place.x, place.y) for place in self.sites], (-1, 2)).T
        return self.ensemble.grid.cells_at(x, y)

    def _status(self, place: Place, cell: int) -> str:
        if cell < 0:
            return OFF_GRID
        return LABEL_ONLY if place.label_only else Status(self.outcomes.status.flat[cell]).label

    @cached_property
    def statuses(self) -> list[str]:
        return list(map(self._status, self.sites, self._cells, strict=True))

    def chances(self, thresholds: Array, shift: float = 0.0) -> Array:
        found = np.full((len(self.sites), len(thresholds)), np.nan)
        known = np.array([status == Status.FITTED.label for status in self.statuses], bool)
        if known.any():
            cells, each = np.meshgrid(self._cells[known], thresholds, indexing="ij")
            found[known] = self.outcomes.at(cells.ravel(), each.ravel(), shift).reshape(each.shape)
        return found

    def runs(self) -> Array:
        return np.where(self._cells[0] < 0, np.nan, self.ensemble.at(self._cells[:1])[0])

    def predictor(self, outcomes: Emulated) -> tuple[Predictor, int]:
        known = self.statuses[0] == Status.FITTED.label
        return outcomes.emulator, int(outcomes.emulator.position[self._cells[0]]) if known else -1


@lru_cache(maxsize=2 * MAX_ZONES)
def _worst_in(zone: Zone, ensemble: Ensemble) -> Worst:
    cells = touched(zone, ensemble.grid).cells
    return Worst(ensemble, cells, np.ones(len(cells)))


class InZones(Answers):
    """A zone is the worst value in any cell that it touches, emulated as one more cell."""

    sites: Sequence[Zone]

    @cached_property
    def ground(self) -> Ground:
        """Under the zones."""
        return Ground(self.sites, self.ensemble, self.outcomes.status)

    @cached_property
    def statuses(self) -> list[str]:
        return self.ground.statuses

    @cached_property
    def _of_worst(self) -> list[Chances]:
        return self.outcomes.of_summaries([_worst_in(zone, self.ensemble) for zone in self.sites])

    def chances(self, thresholds: Array, shift: float = 0.0) -> Array:
        """Never below a zone's worst cell, from which its own emulator can differ by chance."""
        found = np.array([chances(thresholds, shift)[0] for chances in self._of_worst])
        found = found.reshape(len(self.sites), len(thresholds))
        zone = self.ground.known.zone
        found[np.bincount(zone, minlength=len(found)) == 0] = np.nan
        # A cell's chance only falls as the threshold gets worse, so most need not be summed again.
        most, cell = np.ones(len(zone)), self.ground.known.cell
        order = np.argsort(self.ensemble.quantity.severity(thresholds))
        for columns in np.split(order, range(1, len(order), _THRESHOLDS_AT_ONCE)):
            pieces, among = np.nonzero(~(most[:, None] <= found[:, columns][zone]))
            if len(pieces):
                chances = self.outcomes.at(cell[pieces], thresholds[columns[among]], shift)
                np.fmax.at(found, (zone[pieces], columns[among]), chances)
                np.fmin.at(most, pieces, chances)
        return found

    def runs(self) -> Array:
        worst = _worst_in(self.sites[0], self.ensemble)
        has_data = self.statuses[0] not in (OFF_GRID, Status.NO_DATA.label)
        return np.where(has_data, worst.output[:, 0], np.nan)

    def predictor(self, outcomes: Emulated) -> tuple[Predictor, int]:
        worst = _worst_in(self.sites[0], self.ensemble)
        (own,) = emulators_of([worst], outcomes.emulator, outcomes.fit.compute)
        return own, int(own.position[0]) if self.statuses[0] == Status.FITTED.label else -1


def answers(outcomes: Outcomes, sites: Sequence[Place | Zone]) -> Answers:
    """For sites that are all of one kind."""
    return (InZones if sites and isinstance(sites[0], Zone) else AtPlaces)(outcomes, sites)


def about_site(site: Place | Zone, found: Outcomes | None, attrs: dict[str, Any]) -> dict[str, Any]:
    """A product's attributes, with which site it is of, and what must be said of a zone."""
    attrs = attrs | {"site": site.name, "site_x": site.x, "site_y": site.y}
    if isinstance(site, Place):
        return attrs
    caveat = InZones(found, [site]).ground.caveats[0] if found else ""
    rule = f"A flow counts in any cell that {site.name} touches."
    return noted(attrs, rule, caveat, site.note)
