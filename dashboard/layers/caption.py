"""What a product says of itself, in the order in which a reader needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from emulation.grid.methods import METHODS
from emulation.scenario.assumptions import ONLY_SOURCES
from emulation.scenario.model import DESIGN_RANGES
from emulation.words import LEAST_CHANCE, both_ways, percent

_WEIGHTY_SHARE = 0.01
_PER_FLOW = "per flow"


def period_of(attrs: Mapping[str, Any]) -> str:
    """To end a plain sentence."""
    return "each time a flow happens" if attrs["period"] == _PER_FLOW else attrs["period"]


def sentences(text: str) -> list[str]:
    """Those of some of Ghaut's own prose, each with its full stop."""
    return [f"{each}." for each in text.rstrip(".").split(". ") if each]


def only_in(ours: str, theirs: str) -> str:
    """The sentences of one text that another lacks."""
    others = sentences(theirs)
    return " ".join(each for each in sentences(ours) if each not in others)


def verdict(row: Any) -> tuple[str, str]:
    """A site's probability, or why there is none; and its bounds, if it has any."""
    if np.isnan(row["probability"]):
        return str(row["status"]), ""
    if row["high"] < LEAST_CHANCE:
        return both_ways(row["probability"]), ""
    bounds = f"{percent(row['low'])} to {percent(row['high'])}"
    if row["probability"] < LEAST_CHANCE:
        return f"up to {percent(row['high'])}", bounds
    return both_ways(row["probability"]), bounds


def between(attrs: Mapping[str, Any]) -> str:
    """What a chart's band or line spans."""
    return f"low to high, over {attrs['bounds']}"


def _weightiest_warning(attrs: Mapping[str, Any]) -> str:
    """The data's own warning is always there. Another joins it only if it weighs as much."""
    share = attrs["share_outside_design"]
    if share >= _WEIGHTY_SHARE:
        return f"The hazard may be higher: {percent(share)} of these flows were not simulated."
    if attrs["assumptions"].startswith(DESIGN_RANGES):
        why = "" if attrs["comment"] else ": it only spans the flows that were simulated"
        return f"Not a forecast{why}."
    return "" if attrs["comment"] else "The hazard may be higher: this is only a simulation."


@dataclass(frozen=True)
class Caption:
    """`caveat` is the one line that must be seen. The rest is the small print."""

    caveat: str = ""
    limits: str = ""
    assumed: str = ""
    source: str = ""

    @classmethod
    def of(cls, attrs: Mapping[str, Any], warning: str | None = None) -> Caption:
        """From a product's attributes. Its own `warning` takes the place of a forecast's."""
        warning = _weightiest_warning(attrs) if warning is None else warning
        limits = attrs["limits"]
        if attrs.get("draft"):
            limits = (
                f"A draft from {attrs['events']:,} emulated flows, which can miss the rare ones. "
                "The full map follows when the sliders rest."
            )
        methods = [METHODS[name] for name in attrs["method"].split(", ")]
        named = f"Method: {methods[0].label}."
        if len(methods) > 1:
            named = " ".join(["Methods:", *(f"{each.label}. {each.summary}" for each in methods)])
        only_sources = ONLY_SOURCES if ONLY_SOURCES in attrs["assumptions"] else ""
        return cls(
            " ".join(filter(None, [only_sources, warning, attrs["comment"]])),
            limits,
            f"{attrs['assumptions']} {named} {attrs.get('note', '')}".strip(),
            f"Data: {attrs['source'].rstrip('.')}. Ghaut {attrs['ghaut_version']}.",
        )
