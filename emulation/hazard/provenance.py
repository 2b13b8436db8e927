"""What every hazard product says about itself."""

from typing import Any

from emulation import files
from emulation.ensemble.inputs import FRICTION, VOLUME, quantity
from emulation.hazard.quadrature import Quadrature
from emulation.hazard.scenario import design_ranges

# Shares below this are rounding, and are not worth a sentence.
_NEGLIGIBLE = 1e-7


def rounded(value: float) -> str:
    """To two figures, as finer steps would suggest false precision."""
    return f"{float(f'{value:.2g}'):,.10f}".rstrip("0").rstrip(".")


def percent(p: float) -> str:
    if 0.995 <= p < 1:
        return "over 99%"
    return "under 0.0001%" if 0 < p < 1e-6 else f"{rounded(100 * p)}%"


def both_ways(p: float) -> str:
    """Such as "1%, 1 in 100"."""
    if p < 1e-6:
        return "under 0.0001%, under 1 in 1,000,000"
    return f"{percent(min(p, 0.999))}, 1 in {rounded(1 / p)}"


def _limits(points: Quadrature) -> str:
    scenario, sentences = points.scenario, []
    above, floor = points.share_above, points.share_on_floor
    if above > _NEGLIGIBLE:
        largest = quantity(VOLUME, points.inputs[VOLUME].high)
        rate = scenario.time.flows_per_year if scenario.expected_flows else None
        often = f" (one in {rounded(1 / (rate * above))} years)" if rate else ""
        sentences.append(
            f"A lower bound: {percent(above)} of flows{often} are larger than the largest "
            f"simulated, {largest}, and count as that."
        )
    for name, share in points.shares.items():
        share -= above * (name == VOLUME)
        if share > _NEGLIGIBLE:
            sentences.append(
                f"{percent(share).capitalize()} of flows have a {name.replace('_', ' ')} "
                f"{'below' if name == VOLUME else 'outside'} the simulated "
                f"{points.inputs[name].describe()}, and count as its edge"
                + ("." if name == VOLUME else ", which can understate the hazard.")
            )
    if floor > _NEGLIGIBLE:
        sentences.append(f"The friction floor holds back {percent(floor)} of flows.")
    return " ".join(sentences) or "No part of the scenario lies outside the simulated inputs."


def provenance(points: Quadrature, method: str, title: str) -> dict[str, Any]:
    """Attributes for a product. `scenario` is the TOML that reproduces it."""
    ensemble, scenario = points.ensemble, points.scenario
    assumptions, ranges = scenario.describe(), design_ranges(ensemble.design)
    own = [
        name
        for name in ("volume", "direction", "friction", "inputs")
        if getattr(scenario, name) and getattr(scenario, name) == getattr(ranges, name)
    ]
    if "volume" in own:
        assumptions = f"The design's own ranges, not a forecast. {assumptions}"
    elif set(own) - {"direction"}:
        assumptions += " Uniform ranges are the design's own."
    if ensemble.design.friction_is_tied:
        assumptions += f" {FRICTION.replace('_', ' ').capitalize()}: tied to volume, as simulated."
    about = ensemble.about
    source = [about.get("title") or f"{len(ensemble)} runs", about.get("source")]
    return {
        **files.stamp("hazard product"),
        "title": title,
        "method": method,
        "h_crit": scenario.h_crit,
        "period": scenario.describe_period(),
        "assumptions": assumptions,
        "limits": _limits(points),
        "share_outside_design": points.share_outside,
        "share_above_largest_volume": points.share_above,
        "share_on_friction_floor": points.share_on_floor,
        "source": "; ".join(filter(None, source)),
        "comment": about.get("comment", ""),
        "scenario": scenario.to_toml(),
    }
