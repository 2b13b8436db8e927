"""What a product is of, apart from its options: a site, places, zones, and who is exposed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dashboard.products.base import Product, SiteProduct
from emulation import Ensemble, InputError, Zone
from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.zones import combined
from emulation.hazard.locating import find_zone
from emulation.risk import Exposure
from emulation.scenario.section import validated


@dataclass(frozen=True)
class Subjects:
    """`places` and `zones` are added to the ensemble's own. Zones to `evacuate` may be named."""

    site: Place | Zone | None = None
    places: Sequence[Place] = ()
    zones: Sequence[Zone] = ()
    exposure: Exposure | None = None
    evacuate: Sequence[Zone | str] = ()

    def _evacuated(self, ensemble: Ensemble) -> tuple[Zone, ...]:
        places = merged(ensemble.landmarks.places, self.places)
        exposure = self.exposure or (Exposure.of_places(places) if self.evacuate else None)
        added = *(exposure.zones if exposure else ()), *self.zones
        return tuple(
            find_zone(ensemble, each, added) if isinstance(each, str) else each
            for each in self.evacuate
        )

    def drawn(self, ensemble: Ensemble) -> tuple[Zone, ...]:
        """The zones that a map of them shows."""
        return combined(self.zones, self._evacuated(ensemble))

    def product[Kind: Product](
        self,
        kind: type[Kind],
        ensemble: Ensemble,
        options: Mapping[str, Any],
        spelled: Callable[[str], str] = str,
    ) -> Kind:
        """A product of those that it takes. `spelled` gives an argument's name, for a message."""
        if self.site is None and issubclass(kind, SiteProduct):
            raise InputError(f"The {kind.name} product needs {spelled('at')}.")
        given: dict[str, Any] = {
            "site": self.site,
            "exposure": self.exposure,
            "evacuate": self._evacuated(ensemble),
        }
        for name, value in given.items():
            if value and name not in kind.model_fields:
                argument = spelled("at" if name == "site" else name)
                raise InputError(f"The {kind.name} product takes no {argument}.")
        given |= {"extra": self.places, "zones": self.zones}
        taken = {
            name: value for name, value in given.items() if value and name in kind.model_fields
        }
        return validated(kind, {**options, **taken})
