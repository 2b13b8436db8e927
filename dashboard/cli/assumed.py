"""The scenario that a command is given."""

from dataclasses import dataclass
from pathlib import Path

from dashboard.export.stored import read_scenario
from dashboard.products import MapProduct, Probability
from emulation import Ensemble, Scenario


@dataclass(frozen=True)
class Assumed:
    """A scenario file, and the options that override it."""

    path: Path | None
    h_crit: float | None = None
    years: float | None = None
    rate: float | None = None

    def read(self, ensemble: Ensemble) -> tuple[Scenario, MapProduct]:
        """With the map that the file holds, if it is an export."""
        scenario, stored = (
            read_scenario(self.path) if self.path else (Scenario.default(ensemble), Probability())
        )
        time = {"years": scenario.time.years if self.years is None else self.years}
        time |= {} if self.rate is None else {"flows_per_year": self.rate}
        h_crit = scenario.h_crit if self.h_crit is None else self.h_crit
        return scenario.replace(h_crit=h_crit, time=time), stored
