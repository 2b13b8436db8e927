"""What a method can say of some sites: of places, or of zones. Chances are per flow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.geometry import Place
from emulation.ensemble.model import Ensemble
from emulation.ensemble.readers.places import LABEL_ONLY
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import MAX_ZONES, Zone
from emulation.grid.emulator import Emulator
from emulation.grid.predictor import Predictor
from emulation.grid.status import Status
from emulation.grid.summaries import Worst, emulators_of
from emulation.grid.tasks import Compute
from emulation.hazard.forecast import Forecast
from emulation.hazard.ground import OFF_GRID, Ground
from emulation.hazard.outcomes import Chances, Outcomes
from emulation.hazard.provenance import noted

_THRESHOLDS_AT_ONCE = 5


@dataclass(frozen=True, eq=False)
class Answers(ABC):
    """`runs` and `predictor` speak of the first site alone."""

    outcomes: Outcomes
    sites: Sequence[Any]

    @property
    def ensemble(self) -> Ensemble:
        """The runs behind them."""
        return self.outcomes.ensemble

    @property
    @abstractmethod
    def statuses(self) -> list[str]:
        """Of each site: "fitted", or why it has no answer."""

    @abstractmethod
    def chances(self, thresholds: Array, shift: float = 0.0) -> Array:
        """(sites, thresholds, members), and NaN at a site that has no answer."""

    @abstractmethod
    def runs(self) -> Array:
        """Its value in each run."""

    @abstractmethod
    def predictor(self, emulator: Emulator, compute: Compute) -> tuple[Predictor, int]:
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
        found = np.full((len(self.sites), len(thresholds), self.outcomes.members), np.nan)
        known = np.array([status == Status.FITTED.label for status in self.statuses], bool)
        if known.any():
            cells, each = np.meshgrid(self._cells[known], thresholds, indexing="ij")
            chances = self.outcomes.at(cells.ravel(), each.ravel(), shift)
            found[known] = chances.reshape(*each.shape, -1)
        return found

    def runs(self) -> Array:
        return np.where(self._cells[0] < 0, np.nan, self.ensemble.at(self._cells[:1])[0])

    def predictor(self, emulator: Emulator, compute: Compute) -> tuple[Predictor, int]:
        known = self.statuses[0] == Status.FITTED.label
        return emulator, int(emulator.position[self._cells[0]]) if known else -1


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
        found = found.reshape(len(self.sites), len(thresholds), self.outcomes.members)
        zone = self.ground.known.zone
        found[np.bincount(zone, minlength=len(found)) == 0] = np.nan
        # A cell's chance only falls as the threshold gets worse, so most need not be summed again.
        most = np.ones((len(zone), self.outcomes.members))
        cell = self.ground.known.cell
        order = np.argsort(self.ensemble.quantity.severity(thresholds))
        for columns in np.split(order, range(1, len(order), _THRESHOLDS_AT_ONCE)):
            pieces, among = np.nonzero(~(most[:, None] <= found[:, columns][zone]).all(axis=-1))
            if len(pieces):
                chances = self.outcomes.at(cell[pieces], thresholds[columns[among]], shift)
                np.fmax.at(found, (zone[pieces], columns[among]), chances)
                np.fmin.at(most, pieces, chances)
        return found

    def runs(self) -> Array:
        worst = _worst_in(self.sites[0], self.ensemble)
        has_data = self.statuses[0] not in (OFF_GRID, Status.NO_DATA.label)
        return np.where(has_data, worst.output[:, 0], np.nan)

    def predictor(self, emulator: Emulator, compute: Compute) -> tuple[Predictor, int]:
        worst = _worst_in(self.sites[0], self.ensemble)
        (own,) = emulators_of([worst], emulator, compute)
        return own, int(own.position[0]) if self.statuses[0] == Status.FITTED.label else -1


@dataclass(frozen=True, eq=False)
class Survey:
    """A forecast's answers for some sites, which are all of one kind."""

    forecast: Forecast
    sites: Sequence[Place | Zone]
    _passed: dict[tuple[Outcomes, float], Array] = field(default_factory=dict, init=False)

    @cached_property
    def _by_outcomes(self) -> dict[Outcomes, Answers]:
        kind = InZones if self.sites and isinstance(self.sites[0], Zone) else AtPlaces
        return {outcomes: kind(outcomes, self.sites) for outcomes in self.forecast.every}

    @property
    def any(self) -> Any:
        """Answers that can say whatever is not a chance."""
        return self._by_outcomes[self.forecast.every[0]]

    def chances(self, thresholds: Array, outcomes: Outcomes, shift: float) -> Array:
        """(sites, thresholds, members)."""
        return self._by_outcomes[outcomes].chances(thresholds, shift)

    def passing(self, outcomes: Outcomes, shift: float) -> Array:
        """(sites, members): the chance of passing h_crit."""
        if (outcomes, shift) not in self._passed:
            found = self.chances(np.array([outcomes.h_crit]), outcomes, shift)[:, 0]
            self._passed[outcomes, shift] = found
        return self._passed[outcomes, shift]


def about_site(site: Place | Zone, found: Forecast | None, attrs: dict[str, Any]) -> dict[str, Any]:
    """A product's attributes, with which site it is of, and what must be said of a zone."""
    attrs = attrs | {"site": site.name, "site_x": site.x, "site_y": site.y}
    if isinstance(site, Place):
        return attrs
    caveat = Survey(found, [site]).any.ground.caveats[0] if found else ""
    rule = f"A flow counts in any cell that {site.name} touches."
    return noted(attrs, rule, caveat, site.note)
