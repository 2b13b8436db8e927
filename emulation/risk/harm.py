"""What a scenario's flows do in a year to whatever is in their way."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.zones import Zone, notes_of
from emulation.errors import FieldError
from emulation.grid.fit import Fit
from emulation.grid.status import Status
from emulation.hazard.outcomes import Outcomes, envelope_note, noted, outcomes
from emulation.risk.exposure import Exposure
from emulation.risk.vulnerability import Vulnerability
from emulation.scenario.model import Scenario
from emulation.words import amount, some

_NO_WARNING = "Nobody escapes or is warned, and surges, ash and lahars count only if simulated."


@dataclass(frozen=True, eq=False)
class Harm:
    """With no `vulnerability`, all is lost where a flow passes h_crit, and nothing elsewhere."""

    outcomes: Outcomes
    vulnerability: Vulnerability | None

    @classmethod
    def of(
        cls,
        fit: Fit,
        scenario: Scenario | None,
        method: str | None,
        vulnerability: Vulnerability | None,
    ) -> Harm:
        """Whatever the scenario's own period, it is one year."""
        yearly = (scenario or Scenario.default(fit.ensemble)).replace(time={"years": 1.0})
        if not yearly.rated(fit.ensemble).time.flows_per_year:
            raise FieldError(
                "Risk is by the year, so it needs flows_per_year: how often the flows of this "
                "scenario happen. No rate is known for them, so give one.",
                ("time", "flows_per_year"),
                "risk is by the year, and no rate is known for these flows. Set one.",
            )
        if vulnerability:
            yearly = yearly.replace(h_crit=0.0)
        return cls(outcomes(fit, yearly, method), vulnerability)

    @property
    def rate(self) -> float:
        """Flows a year."""
        return self.outcomes.scenario.expected_flows or 0.0

    @cached_property
    def steps(self) -> tuple[Array, Array]:
        """Thresholds, and the share that is lost on passing each."""
        flows = self.outcomes.flows
        if self.vulnerability:
            return self.vulnerability.steps(flows.ensemble.quantity)
        return np.array([flows.h_crit]), np.ones(1)

    def _known(self, cells: Array) -> Array:
        return (cells >= 0) & (self.outcomes.status.flat[cells] == Status.FITTED)

    def per_year(self, cells: Array, shift: float = 0.0) -> Array:
        """The mean share lost at flat indices: NaN where there is no answer, or at −1."""
        known = self._known(cells)
        distinct, repeated = np.unique(cells[known], return_inverse=True)
        lost = np.zeros(len(distinct))
        for threshold, share in zip(*self.steps, strict=True):
            lost += share * self.outcomes.at(distinct, threshold, shift)
        found = np.full(len(cells), np.nan)
        found[known] = self.rate * lost[repeated]
        return found

    def attrs(
        self, title: str, evacuated: Sequence[Zone], exposure: Exposure | None = None
    ) -> dict[str, Any]:
        """What a product says of itself, with all that it assumes."""
        ensemble, attrs = self.outcomes.flows.ensemble, self.outcomes.attrs(title)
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
            left_out = unknown_note(exposure, exposure.count[~self._known(cells)].sum())
            attrs["limits"] = f"{left_out} {attrs['limits']}".strip()
            attrs["comment"] = f"{exposure.warning} {attrs['comment']}".strip()
            bounds = envelope_note(self.outcomes.flows, None, [self.outcomes.method])
            attrs = noted(attrs, bounds) | {"counted": exposure.noun}
        return attrs | {"period": "per year", "assumptions": " ".join(filter(None, assumed))}


def chance_of(per_year: Array) -> Array:
    """Of being lost within a year, for one who would on average be lost so many times in it."""
    return -np.expm1(-per_year)


def unknown_note(exposure: Exposure, unknown: float) -> str:
    """A sentence on those who are where there is no answer, if any are."""
    if unknown < 1e-9 * exposure.count.sum():
        return ""
    return (
        f"{amount(unknown)} of the {exposure.noun} are on ground with no answer, and are left out: "
        "they are unknown, not safe."
    )
