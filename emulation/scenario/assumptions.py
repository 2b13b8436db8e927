"""What a scenario assumes, in sentences."""

from collections.abc import Iterator

from emulation.ensemble.familiar import about_input
from emulation.ensemble.model import Ensemble
from emulation.scenario.distributions import Uniform
from emulation.scenario.estimates import Uncertain, doubts
from emulation.scenario.model import DESIGN_RANGES, Scenario
from emulation.scenario.outlook import Outlook
from emulation.scenario.rates import Time
from emulation.scenario.tables import Alternative, Source, Tables
from emulation.words import capitalised, percent, scientific, to_figures

ONLY_SOURCES = "Only the sources are mapped, as the main flows have no rate."
_MOST_SPELLED_OUT = 3


def _span(number: Uncertain) -> str:
    narrow = number.p95 - number.p05 < abs(number) / 20
    ends = (f"{end:.7g}" if narrow else scientific(end) for end in (number.p05, number.p95))
    return " to ".join(ends).replace("-", "−")


def _doubted(value: object) -> str:
    """The ranges of a table's uncertain numbers, to follow its description."""
    found = doubts(value)
    if len(found) > _MOST_SPELLED_OUT:
        return f" ({len(found)} of its numbers are uncertain)"
    named = []
    for keys, number in found.items():
        words = [key for key in keys if isinstance(key, str) and key != "value"]
        named.append(" ".join([*words, _span(number)]))
    return f" (90% range: {'; '.join(named)})" if found else ""


def _tables(ensemble: Ensemble, tables: Tables) -> Iterator[tuple[str, str]]:
    """The heading and description of each."""
    for name, over in ensemble.design.inputs.items():
        if given := tables.distributions.get(name):
            north = ", from grid north" if over.compass and given != Uniform() else ""
            yield over.label + north, given.describe(over) + _doubted(given)
    if tables.vent:
        yield "vent", tables.vent.describe() + _doubted(tables.vent)


def _rate(rate: float, note: str | None = None) -> str:
    return f"{rate:.3g} flows a year{_doubted(rate)}{f' ({note})' if note else ''}"


def _differences(ensemble: Ensemble, part: Source | Alternative) -> str:
    time = part.time if isinstance(part, Alternative) else Time(flows_per_year=part.flows_per_year)
    said = [_rate(time.flows_per_year, time.note)] if time.flows_per_year else []
    said += [f"{heading}: {words}" for heading, words in _tables(ensemble, part)]
    if isinstance(part, Alternative) and part.h_crit is not None:
        said.append(ensemble.quantity.describe(part.h_crit) + _doubted(part.h_crit))
    if isinstance(part, Alternative) and part.sources is not None:
        own = [f"source {s.name} ({_differences(ensemble, s)})" for s in part.sources]
        said += own or ["no sources"]
    return "; ".join(said) or "as above"


def _of_time(outlook: Outlook) -> Iterator[str]:
    scenario = outlook.scenario
    time = scenario.time
    parts = scenario.alternatives
    inherited = not parts or not all(part.time.flows_per_year for part in parts)
    has_sources = any(view.sources for view in scenario.views)
    if time.flows_per_year and inherited and (time.years or has_sources):
        yield f"Rate: {_rate(time.flows_per_year, time.note)}."
    elif scenario.sources and inherited:
        yield ONLY_SOURCES
    if isinstance(time.years, Uncertain):
        yield f"Period: {time.years:.3g} years{_doubted(time.years)}."


def _of_design(ensemble: Ensemble, scenario: Scenario) -> tuple[list[str], list[str]]:
    """What to say first, and last, of distributions that only repeat the design's ranges."""
    given = scenario.distributions
    inputs = ensemble.design.inputs
    ranges = Scenario.presets(ensemble)[DESIGN_RANGES].distributions
    own = [name for name in given if given[name] == ranges[name] and not inputs[name].wraps]
    if ensemble.by_influence[0].name in own or any(about_input(name).is_size for name in own):
        return [f"{DESIGN_RANGES}, not a forecast."], []
    return [], ["Uniform ranges are the design's own."] if own else []


def assumptions(outlook: Outlook) -> list[str]:
    """A sentence for each table, source and alternative."""
    ensemble = outlook.ensemble
    scenario = outlook.scenario
    design = ensemble.design
    quantity = ensemble.quantity
    used = [stream.scenario.distributions for stream in outlook.streams]
    given = scenario.distributions.items()
    shared = scenario.without([n for n, each in given if all(own.get(n) != each for own in used)])
    parts = [f"{capitalised(heading)}: {words}." for heading, words in _tables(ensemble, shared)]
    for name, leader in design.tied.items():
        parts.append(f"{capitalised(design.input(name).label)}: tied to {leader}, as simulated.")
    if cut := ensemble.record.dry_cut[0]:
        parts.append(f"Dry under {quantity.format(to_figures(cut, 2))}.")
    if isinstance(scenario.h_crit, Uncertain):
        parts.append(f"Threshold: {quantity.format(scenario.h_crit)}{_doubted(scenario.h_crit)}.")
    parts += _of_time(outlook)
    parts += [f"Source “{each.name}”: {_differences(ensemble, each)}." for each in scenario.sources]
    for each in scenario.alternatives:
        weight = percent(each.weight)
        parts.append(f"Alternative “{each.name}”, weight {weight}: {_differences(ensemble, each)}.")
    about = [_of_design(ensemble, stream.members.central.scenario) for stream in outlook.streams]
    first, last = max(about)
    return [*first, *parts, *last]
