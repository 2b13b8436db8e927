"""The Scenario: what is assumed about future flows, and its TOML file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import model_validator

from emulation import files
from emulation.ensemble.familiar import about_input
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.errors import FieldError, InputError
from emulation.scenario import distributions as kinds
from emulation.scenario import toml_text
from emulation.scenario.estimates import Keys, WeightEstimate
from emulation.scenario.kinds import Distribution
from emulation.scenario.rates import Time
from emulation.scenario.section import validated
from emulation.scenario.tables import (
    MAIN,
    TABLES,
    Alternative,
    Alternatives,
    Sources,
    Tables,
    by_input,
    laid_out,
)
from emulation.scenario.vent import MappedVent, NormalVent

MAX_BYTES = 1_000_000
DESIGN_RANGES = "The design's own ranges"
_PATCHY = 0.35
_NOT_FLOWS = "h_crit", "time", "sources", "alternatives"


class Scenario(Tables):
    """Its fields are the tables of its file. One that is left out comes from the ensemble.

    Beside `sources`, its own flows happen too if `time` gives them a rate.
    """

    h_crit: WeightEstimate | None = None
    time: Time = Time()
    sources: Sources = ()
    alternatives: Alternatives = ()

    @model_validator(mode="before")
    @classmethod
    def _one_period(cls, tables: Any) -> Any:
        """An alternative may repeat the period, but a chance can only be within one."""
        parts = tables.get("alternatives") if isinstance(tables, dict) else None
        if not (isinstance(parts, list | tuple) and any(map(_years_in, parts))):
            return tables
        first, *others = filter(None, map(_years_in, [tables, *parts]))
        if any(years != first for years in others):
            raise ValueError("The alternatives must share one period: give years once, in [time]")
        parts = [_with_years(part, None) if _years_in(part) else part for part in parts]
        return _with_years(tables, first) | {"alternatives": parts}

    @classmethod
    def from_toml(
        cls, text: str, name: str = "The scenario", folder: Path | None = None
    ) -> Scenario:
        """A vent's `file` is looked for in `folder`. With no folder, no file may be named."""
        try:
            return validated(cls, toml_text.loads(text, folder))
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{name} is not a valid TOML scenario: {error}.") from error

    @classmethod
    def open(cls, path: files.PathLike) -> Scenario:
        """Read a scenario file."""
        return cls.from_toml(files.read_text(path, MAX_BYTES), str(path), Path(path).parent)

    def to_toml(self) -> str:
        """All of it, a vent's raster included."""
        return toml_text.dumps(self.model_dump(exclude_none=True, exclude={"vent"}), self.vent)

    def save(self, path: files.PathLike) -> None:
        """As TOML, whole or not at all."""
        files.write_bytes(path, self.to_toml().encode())

    def replace(self, **changes: Any) -> Scenario:
        """A copy with other tables, which may be given as dicts.

        `inputs` changes those that it names. It takes the place of `vent` for them, and `vent`
        takes its place. Unless `time` gives a rate, this one's is carried to the new volumes.
        """
        named = by_input({**changes, "inputs": changes.get("inputs") or {}})
        vent = self.vent
        if "vent" in changes:
            vent = validated(Scenario, {"vent": changes["vent"]}).vent
        elif vent and set(vent.inputs) & set(named):
            vent = None
        cleared = {name for name, table in TABLES.items() if table in changes}
        cleared |= set(vent.inputs if vent else ())
        kept = {name: each for name, each in self.distributions.items() if name not in cleared}
        others = {key: value for key, value in changes.items() if key not in TABLES.values()}
        values = {key: getattr(self, key) for key in _NOT_FLOWS} | others | {"vent": vent}
        new = validated(Scenario, values | laid_out(kept | named))
        if "time" in changes and {"flows_per_year", "given"} & new.time.model_fields_set:
            return new
        return new.with_rate_of(self)

    def with_rate_of(self, other: Scenario) -> Scenario:
        """With another's rate, if it has one, carried to these flows."""
        given = other.time.as_given(other.volume)
        if given is None:
            return self
        time = self.time.model_copy(update={"note": self.time.note or other.time.note})
        return self.model_copy(update={"time": time.carrying(given, self.volume)})

    @classmethod
    def presets(cls, ensemble: Ensemble) -> dict[str, Scenario]:
        """The ensemble's own scenarios, the default first, and last that of its design ranges."""
        if ensemble not in _PRESETS:
            ranges = _design_ranges(ensemble).replace(h_crit=ensemble.usual_threshold)
            presets: dict[str, Scenario] = {}
            for name, text in ensemble.scenarios.items():
                default = next(iter(presets.values()), ranges)
                scenario = cls.from_toml(text, name).filled(default)
                presets[name] = scenario.without(ensemble.design.tied)
            _PRESETS[ensemble] = presets | {DESIGN_RANGES: ranges}
        return dict(_PRESETS[ensemble])

    @classmethod
    def default(cls, ensemble: Ensemble) -> Scenario:
        """The first of `presets`."""
        return next(iter(cls.presets(ensemble).values()))

    def filled(self, default: Scenario) -> Scenario:
        """With what it leaves out, taken from another: its distributions, and its threshold."""
        ours = self.distributions
        vent = self.vent or default.vent
        theirs = default.distributions
        if not self.vent and vent and set(vent.inputs) & set(ours):
            if isinstance(vent, NormalVent):
                theirs |= vent.marginals()
            vent = None
        theirs = {n: each for n, each in theirs.items() if not (vent and n in vent.inputs)}
        h_crit = default.h_crit if self.h_crit is None else self.h_crit
        return self.with_only(theirs | ours, vent=vent, h_crit=h_crit)

    def rated(self, ensemble: Ensemble) -> Scenario:
        """With all that it leaves out filled in, and with its own rate or else the default's."""
        presets = Scenario.presets(ensemble)
        default = next(iter(presets.values()))
        whole = self.filled(default).filled(presets[DESIGN_RANGES])
        given = self.time.as_given(self.volume)
        if given is None:
            needed = self.time.years or any(part.sources for part in self.alternatives)
            return whole.with_rate_of(default) if needed and not self.sources else whole
        given = given.model_copy(update={"volume": given.volume or default.volume})
        return whole.model_copy(update={"time": self.time.carrying(given, whole.volume)})

    def completed(self, ensemble: Ensemble) -> Scenario:
        """`rated`, and refused if flows that need a rate have none."""
        whole = self.rated(ensemble)
        usual = Scenario.default(ensemble).volume
        for index, view in enumerate(whole.views):
            if not view._lacks_rate(usual):
                continue
            if whole.alternatives:
                raise _no_rate(("alternatives", index), whole.alternatives[index].name, view)
            raise _no_rate((), "", view)
        return whole

    @property
    def has_rates(self) -> bool:
        """Whether every alternative says how often some flows happen."""
        return all(view.time.flows_per_year or view.sources for view in self.views)

    def _lacks_rate(self, usual: Distribution | None) -> bool:
        """Beside sources, flows with no rate do not happen, which must not go unnoticed."""
        if self.time.flows_per_year or not self.sources:
            return bool(self.time.years) and not self.time.flows_per_year
        unused = self.volume != usual and all(source.volume for source in self.sources)
        return unused or self.time.given is not None

    @property
    def views(self) -> list[Scenario]:
        """The whole scenario as each alternative sees it; or, if there is none, itself."""
        if not self.alternatives:
            return [self]
        common = self.model_copy(update={"alternatives": ()})

        def view(part: Alternative) -> Scenario:
            time = part.time.model_dump(exclude_none=True) | {"years": self.time.years}
            others = {key: getattr(part, key) for key in ("h_crit", "sources")}
            given = {key: value for key, value in others.items() if value is not None}
            return common._overridden(part, time=time, **given)

        return list(map(view, self.alternatives))

    @property
    def kinds_of_event(self) -> dict[str, Scenario]:
        """By name, each as a plain scenario: the main flows, if they happen, and each source."""
        if not self.sources:
            return {MAIN: self}
        main = self.model_copy(update={"sources": ()})
        found = {MAIN: main} if self.time.flows_per_year else {}
        for source in self.sources:
            time = {"years": self.time.years, "flows_per_year": source.flows_per_year}
            found[source.name] = main._overridden(source, time=time)
        return found

    def _overridden(self, part: Tables, **others: Any) -> Scenario:
        """One that replaces half of a vent keeps the other half."""
        return self.replace(**part.changes, **others).filled(self)

    def of_one_flow(self, inputs: Mapping[str, float]) -> Scenario:
        """With some inputs fixed, whatever the alternatives say, and with no sources or rate."""
        alternatives = []
        for part in self.alternatives:
            vent = None if part.vent and set(part.vent.inputs) & set(inputs) else part.vent
            timeless = {"vent": vent, "time": Time(), "sources": None}
            alternatives.append(part.without(inputs).model_copy(update=timeless))
        fixed = {name: {"kind": "fixed", "value": value} for name, value in inputs.items()}
        time = {"flows_per_year": None}
        return self.replace(inputs=fixed, time=time, sources=(), alternatives=alternatives)

    def with_shapes(self, ensemble: Ensemble, shape_range: Sequence[float] | None) -> Scenario:
        """With two Pareto shapes as the 5th and 95th percentiles, widened to take in its own."""
        if shape_range is None:
            return self
        whole = self.rated(ensemble)
        inputs = {}
        for name, each in whole.distributions.items():
            if isinstance(each, kinds.Pareto):
                shapes = [*shape_range, float(each.shape)]
                shape = {"p05": min(shapes), "p50": shapes[-1], "p95": max(shapes)}
                inputs[name] = dict(each) | {"shape": shape}
        if not inputs:
            raise InputError("A range for the Pareto shape needs a Pareto distribution.")
        return whole.replace(inputs=inputs)

    @property
    def mapped_vent(self) -> MappedVent | None:
        """The vent, if its easting and northing depend on each other."""
        return None if isinstance(self.vent, NormalVent) else self.vent

    def describe_period(self) -> str:
        """Such as "per flow" or "within 10 years"."""
        years = self.time.years
        if not years:
            return "per flow"
        return "within 1 year" if years == 1 else f"within {years:,.6g} years"


_PRESETS = WeakKeyDictionary[Ensemble, dict[str, Scenario]]()


def _years_in(tables: Any) -> Any:
    time = tables.get("time") if isinstance(tables, dict) else None
    return time.get("years") if isinstance(time, dict) else None


def _with_years(tables: dict[str, Any], years: Any) -> dict[str, Any]:
    return tables | {"time": dict(tables.get("time", {})) | {"years": years}}


def _no_rate(where: Keys, name: str, view: Scenario) -> FieldError:
    needs = "Beside sources, the main flows need" if view.sources else "A period needs"
    message = (
        f"{needs} flows_per_year: how often the flows of this scenario happen. "
        "No rate is known for them, so give one."
    )
    cause = f"{'sources need' if view.sources else 'a period needs'} one, and no rate is known"
    return FieldError(
        f"{name}: {message}" if name else message,
        (*where, "time", "flows_per_year"),
        f"{cause} for these flows. Set one.",
    )


def _whole_range(each: Input) -> Distribution:
    if each.wraps:
        return kinds.Uniform()
    if each.period:
        return kinds.Sector(start=each.low, end=each.high % each.period)
    decades = each.scale == "log" and (about_input(each.name).is_size or each.high > 10 * each.low)
    kind = kinds.LogUniform if decades else kinds.Uniform
    return kind(minimum=each.low, maximum=each.high)


def _design_ranges(ensemble: Ensemble) -> Scenario:
    """Each input even over its design range or, if the runs leave much of that empty, as run."""
    distributions = {}
    for name, over in ensemble.design.inputs.items():
        distributions[name] = _whole_range(over)
        if ensemble.coverage.share_in_gaps(over) > _PATCHY:
            seen = ensemble.design.values[name][~ensemble.empty_runs]
            values, counts = np.unique(seen, return_counts=True)
            distributions[name] = kinds.Observed(values=values.tolist(), counts=counts.tolist())
    return Scenario().with_only(distributions)
