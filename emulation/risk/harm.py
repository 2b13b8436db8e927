"""What a scenario's flows do in a year to whatever is in their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.zones import Zone, notes_of
from emulation.errors import FieldError
from emulation.grid.fit import Fit
from emulation.grid.status import Status
from emulation.hazard.forecast import Forecast, Value
from emulation.hazard.outcomes import Outcomes
from emulation.risk.exposure import Exposure
from emulation.risk.vulnerability import Vulnerability
from emulation.scenario.model import Scenario
from emulation.words import amount, some

_NO_WARNING = "Nobody escapes or is warned, and surges, ash and lahars count only if simulated."


@dataclass(frozen=True, eq=False)
class Harm:
    """With no `vulnerability`, all is lost where a flow passes h_crit, and nothing elsewhere."""

    forecast: Forecast
    vulnerability: Vulnerability | None

    @classmethod
    def of(
        cls,
        fit: Fit,
        scenario: Scenario | None,
        method: str | None,
        vulnerability: Vulnerability | None,
    ) -> Harm:
        """Over one year, whatever the scenario's own period. Flows with no rate are refused."""
        yearly = (scenario or Scenario.default(fit.ensemble)).replace(time={"years": 1.0})
        if not yearly.rated(fit.ensemble).has_rates:
            raise FieldError(
                "Risk is by the year, so it needs flows_per_year: how often the flows of this "
                "scenario happen. No rate is known for them, so give one.",
                ("time", "flows_per_year"),
                "risk is by the year, and no rate is known for these flows. Set one.",
            )
        if vulnerability:
            parts = [each.model_copy(update={"h_crit": None}) for each in yearly.alternatives]
            yearly = yearly.replace(h_crit=0.0, alternatives=parts)
        return cls(Forecast.of(fit, yearly, method), vulnerability)

    @property
    def status(self) -> Array:
        """(y, x): which cells have an answer."""
        return self.forecast.every[0].status

    def steps(self, outcomes: Outcomes) -> tuple[Array, Array]:
        """Thresholds, and the share that is lost on passing each."""
        if self.vulnerability:
            return self.vulnerability.steps(outcomes.ensemble.quantity)
        return np.array([outcomes.h_crit]), np.ones(1)

    def known(self, cells: Array) -> Array:
        """Whether each flat index has an answer. That of −1 has none."""
        return (cells >= 0) & (self.status.flat[cells] == Status.FITTED)

    def at(self, cells: Array) -> Value:
        """For the forecast: the mean share that one flow takes, at cells that have an answer."""

        @cache
        def lost(outcomes: Outcomes, shift: float) -> Array:
            steps = zip(*self.steps(outcomes), strict=True)
            each = (share * outcomes.at(cells, threshold, shift) for threshold, share in steps)
            return sum(each, np.zeros((len(cells), outcomes.members)))

        return lost

    def everywhere(self, outcomes: Outcomes, shift: float) -> Array:
        """The same, at all of the outcomes' cells."""
        return self.at(outcomes.cells)(outcomes, shift)

    def attrs(
        self,
        title: str,
        evacuated: Sequence[Zone],
        exposure: Exposure | None = None,
        *,
        bounded: bool = True,
    ) -> dict[str, Any]:
        """What a product says of itself, with all that it assumes."""
        ensemble = self.forecast.fit.ensemble
        attrs = self.forecast.attrs(title, bounded=bounded)
        loss = f"All is lost to {attrs['hazard']}, and nothing to any other."
        if self.vulnerability:
            loss = self.vulnerability.describe(ensemble.quantity)
            attrs["hazard"] = f"loss by {ensemble.quantity.noun}"
            del attrs["h_crit"]
        assumed = [attrs["assumptions"], loss, _NO_WARNING]
        if evacuated:
            names = some([zone.name for zone in evacuated])
            assumed += [f"Evacuated, wholly and all year: {names}.", notes_of(evacuated)]
        if exposure:
            assumed.append(exposure.source)
            cells = ensemble.grid.cells_at(exposure.x, exposure.y)
            left_out = unknown_note(exposure, exposure.count[~self.known(cells)].sum())
            attrs["limits"] = f"{left_out} {attrs['limits']}".strip()
            attrs["comment"] = f"{exposure.warning} {attrs['comment']}".strip()
            attrs["counted"] = exposure.noun
        return attrs | {"period": "per year", "assumptions": " ".join(filter(None, assumed))}


def unknown_note(exposure: Exposure, unknown: float) -> str:
    """A sentence on those who are where there is no answer, if any are."""
    if unknown < 1e-9 * exposure.count.sum():
        return ""
    return (
        f"{amount(unknown)} of the {exposure.noun} are on ground with no answer, and are left out: "
        "they are unknown, not safe."
    )
