"""What every hazard product says about itself."""

from collections.abc import Iterator
from typing import Any

from emulation import files
from emulation.ensemble.familiar import about_input
from emulation.ensemble.inputs import Input
from emulation.scenario.distributions import Uniform
from emulation.scenario.flows import Flows
from emulation.scenario.kinds import Distribution
from emulation.scenario.model import DESIGN_RANGES, Scenario
from emulation.words import capitalised, percent, rounded

# Shares below this are rounding, and are not worth a sentence.
_NEGLIGIBLE = 1e-7


def _limits_of_the_runs(flows: Flows) -> Iterator[str]:
    ensemble = flows.ensemble
    if failed := len(ensemble.record.skipped) + int(ensemble.empty_runs.sum()):
        total = len(ensemble) + len(ensemble.record.skipped)
        yield f"{failed} of {total} runs gave no result, and were skipped."
    if ensemble.runs_leaving:
        yield f"Flows leave the grid's edge in {ensemble.runs_leaving} runs."
    least, greatest = ensemble.record.dry_cut
    if flows.h_crit < greatest:
        cut = ensemble.quantity.format(float(f"{greatest:.2g}"))
        where = " in the largest runs" if greatest > least else ""
        yield f"Values under {cut} were made dry{where}, so thinner flow is missed."


def _limits(flows: Flows) -> str:
    scenario, sentences = flows.scenario, []
    too_large = flows.shares_too_large
    for name, share in too_large.items():
        if share > _NEGLIGIBLE:
            over = flows.inputs[name]
            rate = scenario.time.flows_per_year if scenario.expected_flows else None
            often = f" (one in {rounded(1 / (rate * share))} years)" if rate else ""
            sentences.append(
                f"A lower bound: {percent(share)} of flows{often} are larger than the largest "
                f"simulated, {over.format(over.high)}, and count as that."
            )
    for name, over in flows.inputs.items():
        if (share := flows.shares[name] - too_large.get(name, 0)) > _NEGLIGIBLE:
            small = name in too_large
            sentences.append(
                f"In {percent(share)} of flows, {over.label} is {'below' if small else 'outside'} "
                f"the simulated {over.describe()}, and counts as its edge"
                + ("." if small else ", which can understate the hazard.")
            )
    for reason, share in flows.shares_in_gaps.items():
        if share > _NEGLIGIBLE:
            sentences.append(
                f"For {percent(share)} of flows, {reason}: each counts as the nearest simulated "
                "flow, which can understate the hazard."
            )
    for name, share in flows.shares_on_floor.items():
        if share > _NEGLIGIBLE:
            label = flows.inputs[name].label
            sentences.append(f"The {label} floor holds back {percent(share)} of flows.")
    sentences = sentences or ["No part of the scenario lies outside the simulated inputs."]
    return " ".join([*sentences, *_limits_of_the_runs(flows)])


def _heading(over: Input, given: Distribution) -> str:
    has_bearings = over.compass and given != Uniform()
    return capitalised(over.label) + (", from grid north" if has_bearings else "")


def _assumptions(flows: Flows) -> str:
    design, scenario = flows.ensemble.design, flows.scenario
    given, ranges = (
        scenario.distributions,
        Scenario.presets(flows.ensemble)[DESIGN_RANGES].distributions,
    )
    parts = [
        f"{_heading(over, given[name])}: {given[name].describe(over)}."
        for name, over in flows.inputs.items()
        if name in given
    ]
    if scenario.vent:
        parts.append(f"Vent: {scenario.vent.describe()}.")
    for name, leader in design.tied.items():
        parts.append(f"{capitalised(design.input(name).label)}: tied to {leader}, as simulated.")
    if cut := flows.ensemble.record.dry_cut[0]:
        parts.append(f"Dry under {flows.ensemble.quantity.format(float(f'{cut:.2g}'))}.")
    if scenario.expected_flows:
        note = f" ({scenario.time.note})" if scenario.time.note else ""
        parts.append(f"Rate: {scenario.time.flows_per_year:.3g} flows a year{note}.")
    own = [name for name in given if given[name] == ranges[name] and not flows.inputs[name].wraps]
    if flows.ensemble.by_influence[0].name in own or any(about_input(n).is_size for n in own):
        parts.insert(0, "The design's own ranges, not a forecast.")
    elif own:
        parts.append("Uniform ranges are the design's own.")
    return " ".join(parts)


def describe_chance(flows: Flows) -> str:
    """The title of a probability map."""
    hazard = flows.ensemble.quantity.describe(flows.h_crit)
    return f"Probability of {hazard}, {flows.scenario.describe_period()}"


def provenance(flows: Flows, method: str, title: str) -> dict[str, Any]:
    """Attributes for a product. `scenario` is the TOML that reproduces it."""
    ensemble, scenario = flows.ensemble, flows.scenario
    about = ensemble.about
    source = [about.get("title") or f"{len(ensemble)} runs", about.get("source")]
    return {
        **files.stamp("hazard product"),
        "title": title,
        "method": method,
        "h_crit": flows.h_crit,
        "hazard": ensemble.quantity.describe(flows.h_crit),
        "period": scenario.describe_period(),
        "assumptions": _assumptions(flows),
        "limits": _limits(flows),
        "share_outside_design": flows.share_outside,
        "share_above_largest_volume": float(sum(flows.shares_too_large.values())),
        "share_on_friction_floor": float(sum(flows.shares_on_floor.values())),
        "source": "; ".join(filter(None, source)),
        "dry_cut": ensemble.record.dry_cut[0],
        "comment": about.get("comment", ""),
        "scenario": scenario.to_toml(),
    }
