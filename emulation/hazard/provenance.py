"""What every hazard product says about itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from emulation import files
from emulation.ensemble.model import Ensemble
from emulation.grid.methods import method_named
from emulation.scenario.assumptions import assumptions
from emulation.scenario.estimates import SCORE_95
from emulation.scenario.flows import Flows
from emulation.scenario.outlook import Doubt, Members, Outlook, Stream
from emulation.words import listed, percent, rounded

# Shares below this are rounding, and are not worth a sentence.
_NEGLIGIBLE = 1e-7
# By whether the method emulates: what its bounds are, if nothing else is in doubt.
_ENVELOPES = {
    True: f"a conservative envelope of the emulator's uncertainty (±{SCORE_95:.3f} sd for every "
    "flow at once)",
    False: "the 5% and 95% bounds of a share of so few runs",
}


def _limits_of_the_runs(ensemble: Ensemble, h_crit: float) -> Iterator[str]:
    if failed := len(ensemble.record.skipped) + int(ensemble.empty_runs.sum()):
        total = len(ensemble) + len(ensemble.record.skipped)
        yield f"{failed} of {total} runs gave no result, and were skipped."
    if ensemble.runs_leaving:
        yield f"Flows leave the grid's edge in {ensemble.runs_leaving} runs."
    least, greatest = ensemble.record.dry_cut
    if h_crit < greatest:
        cut = ensemble.quantity.format(float(f"{greatest:.2g}"))
        where = " in the largest runs" if greatest > least else ""
        yield f"Values under {cut} were made dry{where}, so thinner flow is missed."


def _limits_of(stream: Stream) -> Iterator[str]:
    """Its shares are means over its doubts."""
    members = stream.members
    inputs = stream.members.central.inputs
    shares = members.mean(lambda flows: flows.shares)
    too_large = members.mean(lambda flows: flows.shares_too_large)
    of = f"“{stream.label}”" if stream.label else "flows"
    for name, share in too_large.items():
        if share > _NEGLIGIBLE:
            over = inputs[name]
            years = stream.scenario.time.years
            often = f" (one in {rounded(1 / (stream.rate * share))} years)" if years else ""
            yield (
                f"A lower bound: {percent(share)} of {of}{often} are larger than the largest "
                f"simulated, {over.format(over.high)}, and count as that."
            )
    for name, over in inputs.items():
        if (share := shares[name] - too_large.get(name, 0)) > _NEGLIGIBLE:
            small = name in too_large
            yield (
                f"In {percent(share)} of {of}, {over.label} is {'below' if small else 'outside'} "
                f"the simulated {over.describe()}, and counts as its edge"
                + ("." if small else ", which can understate the hazard.")
            )
    for reason, share in members.mean(lambda flows: flows.shares_in_gaps).items():
        if share > _NEGLIGIBLE:
            yield (
                f"For {percent(share)} of {of}, {reason}: each counts as the nearest simulated "
                "flow, which can understate the hazard."
            )
    for name, share in members.mean(lambda flows: flows.shares_on_floor).items():
        if share > _NEGLIGIBLE:
            yield f"The {inputs[name].label} floor holds back {percent(share)} of {of}."


def _distinct_streams(outlook: Outlook) -> list[Stream]:
    """Of those that differ only in their rate, the commonest speaks for all, by its own name."""
    found: dict[Members, list[Stream]] = {}
    for stream in outlook.streams:
        found.setdefault(stream.members, []).append(stream)

    def speaker(alike: list[Stream]) -> Stream:
        commonest = max(alike, key=lambda each: each.rate)
        if len(found) == 1:
            return replace(commonest, label="")
        return replace(commonest, label=commonest.name) if len(alike) > 1 else commonest

    return list(map(speaker, found.values()))


def _limits(outlook: Outlook) -> str:
    sentences = [*_limits_of(stream) for stream in _distinct_streams(outlook)]
    return " ".join(sentences) or "No part of the scenario lies outside the simulated inputs."


def noted(attrs: dict[str, Any], *notes: str) -> dict[str, Any]:
    """With more said in its note, unless that has been said."""
    said = attrs.get("note", "")
    return attrs | {"note": " ".join(filter(None, [said, *(n for n in notes if n not in said)]))}


def bounds_attrs(attrs: dict[str, Any], outlook: Outlook, methods: Sequence[str]) -> dict[str, Any]:
    """With what the methods' bounds include: briefly as `bounds`, and in full in the note."""
    emulates = dict.fromkeys(method_named(name).emulates for name in methods)
    own = " or ".join(Doubt.EMULATOR if each else "the few runs" for each in emulates)
    included = listed([*outlook.doubts, own])
    if outlook.doubts:
        meaning = (
            f"the 5th and 95th percentiles, over doubt about {included}; the figure is the mean"
        )
    else:
        meaning = ", or ".join(_ENVELOPES[each] for each in emulates)
    possible = [Doubt.RATE] if outlook.scenario.time.years else []
    possible += [Doubt.VOLUMES] if outlook.scenario.volume else []
    exact = [kind for kind in (*possible, Doubt.OTHER_INPUTS) if kind not in outlook.doubts]
    taken = f"take {listed(exact)} as exactly known, and " if exact else ""
    note = f"Low and high are {meaning}. They {taken}leave out the simulator's own error."
    return noted(attrs, note) | {
        "bounds": f"doubt about {included}{'' if outlook.doubts else ' alone'}"
    }


def describe_chance(outlook: Outlook) -> str:
    """The title of a probability map."""
    hazard = outlook.ensemble.quantity.describe(outlook.h_crit)
    return f"Probability of {hazard}, {outlook.scenario.describe_period()}"


def _greatest(outlook: Outlook, shares: Callable[[Flows], Mapping[str, float]]) -> float:
    return float(max(sum(each.members.mean(shares).values()) for each in outlook.streams))


def about_runs(ensemble: Ensemble, method: str, title: str, h_crit: float) -> dict[str, Any]:
    """Attributes for a product that has no scenario."""
    about = ensemble.about
    source = [about.get("title") or f"{len(ensemble)} runs", about.get("source")]
    return {
        **files.stamp("hazard product"),
        "title": title,
        "method": method,
        "h_crit": h_crit,
        "hazard": ensemble.quantity.describe(h_crit),
        "limits": " ".join(_limits_of_the_runs(ensemble, h_crit)),
        "source": "; ".join(filter(None, source)),
        "dry_cut": ensemble.record.dry_cut[0],
        "comment": about.get("comment", ""),
    }


def provenance(outlook: Outlook, method: str, title: str) -> dict[str, Any]:
    """Attributes for a product. `scenario` is the TOML that reproduces it.

    Each share is the greatest that any kind of event has.
    """
    attrs = about_runs(outlook.ensemble, method, title, outlook.h_crit)
    return attrs | {
        "period": outlook.scenario.describe_period(),
        "assumptions": " ".join(assumptions(outlook)),
        "limits": f"{_limits(outlook)} {attrs['limits']}".strip(),
        "share_outside_design": max(each.members.share_outside for each in outlook.streams),
        "share_above_largest_volume": _greatest(outlook, lambda flows: flows.shares_too_large),
        "share_on_friction_floor": _greatest(outlook, lambda flows: flows.shares_on_floor),
        "scenario": outlook.scenario.to_toml(),
    }
