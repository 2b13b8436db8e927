"""What an import learned that bears on a map. It is stored with the ensemble."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

PAIRING, NODATA = "pairing", "nodata"


@dataclass(frozen=True)
class Record:
    """`dry_cut` is the least and the greatest of the runs' cuts, under which values became zero.

    `skipped` has the inputs of each run that failed. `confirmed` names the checks that the
    ensemble's maker has answered for.
    """

    dry_cut: tuple[float, float] = (0.0, 0.0)
    skipped: tuple[Mapping[str, float], ...] = ()
    confirmed: frozenset[str] = frozenset()

    def to_attrs(self) -> dict[str, Any]:
        """What `from_attrs` reads."""
        attrs: dict[str, Any] = {"dry_cut": list(self.dry_cut)} if any(self.dry_cut) else {}
        if self.skipped:
            attrs["skipped_runs"] = json.dumps(self.skipped)
        return attrs | ({"confirmed": " ".join(sorted(self.confirmed))} if self.confirmed else {})

    @classmethod
    def from_attrs(cls, attrs: Mapping[str, Any]) -> Record:
        """From an ensemble's global attributes."""
        if attrs.get("ghaut_format_version") == 1:
            return cls._from_history(str(attrs.get("history", "")))
        cut = np.atleast_1d(attrs.get("dry_cut", 0)).astype(float)
        return cls(
            (float(cut.min()), float(cut.max())),
            tuple(map(dict, json.loads(attrs.get("skipped_runs", "[]")))),
            frozenset(str(attrs.get("confirmed", "")).split()),
        )

    @classmethod
    def _from_history(cls, history: str) -> Record:
        """Format version 1 said these things in words only, and kept no skipped run's inputs."""
        cut = re.search(r"Heights under (\S+) m became zero", history)
        skipped = re.findall(r"(?:Skipped|\),) run \S+ \(", history)
        least = float(cut[1]) if cut else 0.0
        return cls((least, least), ({},) * len(skipped))
