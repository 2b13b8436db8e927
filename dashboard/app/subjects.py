"""What one visitor's settings are about: a site, zones, and who is exposed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from dashboard.app.settings import Settings
from dashboard.app.tabs import ZONES
from dashboard.app.uploads import Uploaded
from dashboard.products.subjects import Subjects
from emulation import Ensemble, InputError, Zone
from emulation.ensemble.geometry import Grid, Place, merged
from emulation.ensemble.zones import combined
from emulation.hazard.entering import chosen_zones
from emulation.risk import Exposure, read_exposure

_example = lru_cache(maxsize=4)(Exposure.example)
_of_places = lru_cache(maxsize=8)(Exposure.of_places)


@lru_cache(maxsize=8)
def _uploaded(file: Uploaded, grid: Grid) -> Exposure | InputError:
    """A refusal is kept too, or the file would be read again for every frame."""
    try:
        with file.reading() as path:
            return read_exposure(path, grid, file.count or None)
    except InputError as error:
        return error


def read_again() -> None:
    """For when a file that the server had lost has come back."""
    _uploaded.cache_clear()


@dataclass(frozen=True, eq=False)
class Chosen:
    """`served` is any exposure that the server was started with."""

    ensemble: Ensemble
    served: Exposure | None
    settings: Settings

    def _with_added(self, parts: Sequence[Zone] = ()) -> tuple[Zone, ...]:
        """The visitor's zones, after an exposure's `parts` or else the ensemble's, if wanted."""
        added = self.settings.zones
        if added and not self.settings.own_zones:
            return combined((), added)
        return combined(chosen_zones(self.ensemble, parts), added)

    @cached_property
    def exposure(self) -> Exposure | InputError | None:
        """Or why it cannot be read. With no other, it is the places' populations, if any."""
        wanted = self.settings.exposure
        ensemble = self.ensemble
        if isinstance(wanted, Uploaded):
            return _uploaded(wanted, ensemble.grid)
        if wanted is None:
            places = merged(ensemble.landmarks.places, self.settings.places)
            return self.served or _of_places(places)
        try:
            return _example(self._with_added(), ensemble.grid)
        except InputError as error:
            return error

    @cached_property
    def zones(self) -> tuple[Zone, ...]:
        """For risk, an exposure's own named parts stand in for the ensemble's zones."""
        exposure = self.exposure if self.settings.model.yearly else None
        return self._with_added(exposure.zones if isinstance(exposure, Exposure) else ())

    @property
    def drawn(self) -> tuple[Zone, ...]:
        """The outlines that the view's map shows."""
        settings = self.settings
        if outlines := settings.model.outlines(settings.values):
            return outlines
        return self.zones if settings.view == ZONES or settings.model.yearly else ()

    @property
    def site(self) -> Place | Zone | None:
        """The chosen zone, while there is one of its name; or else the chosen place."""
        named = (zone for zone in self.zones if zone.name == self.settings.zone)
        return next(named, self.settings.site) if self.settings.zone else self.settings.site

    @property
    def evacuated(self) -> tuple[Zone, ...]:
        """In a view of risk."""
        names = set(self.settings.evacuated) if self.settings.model.yearly else ()
        return tuple(zone for zone in self.zones if zone.name in names)

    def at_risk(self) -> Subjects | None:
        """None if there is no exposure."""
        if isinstance(self.exposure, InputError):
            raise InputError(str(self.exposure))
        if self.exposure is None:
            return None
        return Subjects(None, (), self.zones, self.exposure, self.evacuated)
