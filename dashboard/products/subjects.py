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

    def _exposed(self, ensemble: Ensemble) -> Exposure | None:
        """With no `exposure`, the populations of all the places, if they have any."""
        return self.exposure or Exposure.of_places(merged(ensemble.landmarks.places, self.places))

    def _evacuated(self, ensemble: Ensemble) -> tuple[Zone, ...]:
        exposure = self._exposed(ensemble) if self.evacuate else None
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
        if "exposure" in kind.model_fields:
            given["exposure"] = self._exposed(ensemble)
        taken = {
            name: value for name, value in given.items() if value and name in kind.model_fields
        }
        return validated(kind, {**options, **taken})
