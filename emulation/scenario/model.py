"""The Scenario: what is assumed about future flows, and its TOML file."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import tomli_w
from pydantic import Field, model_validator

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.familiar import INPUTS, about_input
from emulation.ensemble.inputs import Input
from emulation.ensemble.model import Ensemble
from emulation.errors import FieldError, InputError
from emulation.scenario import distributions as kinds
from emulation.scenario.kinds import Distribution, Vent
from emulation.scenario.rates import Time
from emulation.scenario.section import Section, Weight, validated
from emulation.scenario.vent import MappedVent, NormalVent
lazy from emulation.scenario.vent_file import vent_table

MAX_BYTES = 1_000_000
DESIGN_RANGES = "The design's own ranges"
_PATCHY = 0.35
# The inputs that have a table of their own, outside [inputs].
_TABLES = {name: familiar.table for name, familiar in INPUTS.items() if familiar.table}


def table_of(name: str) -> str:
    """Where a scenario file describes an input."""
    return _TABLES.get(name, f"inputs.{name}")


def keys_of(name: str) -> tuple[str, ...]:
    """The same, as a path of keys."""
    return tuple(table_of(name).split(".", 1))


def laid_out(by_input: Mapping[str, Any]) -> dict[str, Any]:
    """Inputs' distributions as the tables of a scenario file."""
    own = {_TABLES[name]: each for name, each in by_input.items() if name in _TABLES}
    return own | {"inputs": {name: each for name, each in by_input.items() if name not in _TABLES}}


def by_input(tables: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `laid_out`."""
    own = {name: tables[table] for name, table in _TABLES.items() if tables.get(table)}
    return own | dict(tables.get("inputs", {}))


class Scenario(Section):
    """Its fields are the tables of its file. One that is left out comes from the ensemble."""

    h_crit: Weight | None = None
    volume: Distribution | None = None
    direction: Distribution | None = None
    friction: Distribution | None = None
    vent: Vent | None = None
    inputs: dict[str, Distribution] = Field(default_factory=dict)
    time: Time = Time()

    @model_validator(mode="before")
    @classmethod
    def _in_their_own_tables(cls, tables: Any) -> Any:
        """[inputs.volume] is another way to write [volume]."""
        if not (isinstance(tables, dict) and isinstance(tables.get("inputs"), dict)):
            return tables
        for name, table in _TABLES.items():
            if name in tables["inputs"] and tables.get(table):
                raise ValueError(f"Keep only one of [{table}] and [inputs.{name}]")
        return {**tables, **laid_out(tables["inputs"])}

    @model_validator(mode="after")
    def _one_vent(self) -> Scenario:
        if self.vent and (twice := set(self.vent.inputs) & set(self.distributions)):
            raise ValueError(f"Keep only one of [vent] and [{table_of(min(twice))}]")
        return self

    @classmethod
    def from_toml(
        cls, text: str, name: str = "The scenario", folder: Path | None = None
    ) -> Scenario:
        """A vent's `file` is looked for in `folder`. With no folder, no file may be named."""
        try:
            values = tomllib.loads(text)
            files.check_version(values.pop("format_version", files.FORMAT_VERSION))
            if not values:
                raise InputError("it is empty.")
            for table in [*values.values(), *dict(values.get("inputs", {})).values()]:
                if isinstance(table, dict) and isinstance(table.get("kind"), str):
                    table["kind"] = table["kind"].casefold()
            if isinstance(vent := values.get("vent"), dict) and "file" in vent:
                vent |= _vent_file(folder, str(vent.pop("file")))
            return validated(cls, values)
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
        values = self.model_dump(exclude_none=True, exclude={"vent"})
        text = tomli_w.dumps(
            {"format_version": files.FORMAT_VERSION, **{k: v for k, v in values.items() if v != {}}}
        )
        return f"{text}\n{_vent_toml(self.vent)}" if self.vent else text

    def save(self, path: files.PathLike) -> None:
        """As TOML, whole or not at all."""
        files.write_bytes(path, self.to_toml().encode())

    @property
    def distributions(self) -> dict[str, Distribution]:
        """By the input's name, less any that `vent` describes."""
        return by_input(dict(self))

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
        cleared = {name for name, table in _TABLES.items() if table in changes}
        cleared |= set(vent.inputs if vent else ())
        kept = {name: each for name, each in self.distributions.items() if name not in cleared}
        others = {key: value for key, value in changes.items() if key not in _TABLES.values()}
        values = {"h_crit": self.h_crit, "time": self.time, **others, "vent": vent}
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

    def _with(self, distributions: Mapping[str, Distribution], **others: Any) -> Scenario:
        tables = dict.fromkeys(_TABLES.values()) | laid_out(distributions)
        return self.model_copy(update=tables | others)

    def without(self, names: Any) -> Scenario:
        """With no distribution for the named inputs."""
        return self._with({n: each for n, each in self.distributions.items() if n not in names})

    def filled(self, default: Scenario) -> Scenario:
        """With what it leaves out, but for `time`, taken from another."""
        ours = self.distributions
        vent = self.vent or default.vent
        theirs = default.distributions
        if not self.vent and vent and set(vent.inputs) & set(ours):
            theirs |= vent.marginals() if isinstance(vent, NormalVent) else {}
            vent = None
        theirs = {n: each for n, each in theirs.items() if not (vent and n in vent.inputs)}
        h_crit = default.h_crit if self.h_crit is None else self.h_crit
        return self._with(theirs | ours, vent=vent, h_crit=h_crit)

    def rated(self, ensemble: Ensemble) -> Scenario:
        """With all that it leaves out filled in, and with its own rate or else the default's."""
        presets = Scenario.presets(ensemble)
        default = next(iter(presets.values()))
        whole = self.filled(default).filled(presets[DESIGN_RANGES])
        given = self.time.as_given(self.volume)
        if given is None:
            return whole.with_rate_of(default) if self.time.years else whole
        given = given.model_copy(update={"volume": given.volume or default.volume})
        return whole.model_copy(update={"time": self.time.carrying(given, whole.volume)})

    def completed(self, ensemble: Ensemble) -> Scenario:
        """`rated`, and refused if it has a period but no rate."""
        whole = self.rated(ensemble)
        if whole.time.years and not whole.time.flows_per_year:
            raise FieldError(
                "A period needs flows_per_year: how often the flows of this scenario happen. "
                "No rate is known for them, so give one.",
                ("time", "flows_per_year"),
                "a period needs one, and no rate is known for these flows. Set one.",
            )
        return whole

    @property
    def mapped_vent(self) -> MappedVent | None:
        """The vent, if its easting and northing depend on each other."""
        return None if isinstance(self.vent, NormalVent) else self.vent

    @property
    def expected_flows(self) -> float | None:
        """In the period, if there is one."""
        years, rate = self.time.years, self.time.flows_per_year
        return years * rate if years and rate else None

    def over_period(self, per_flow: Array) -> Array:
        """The chance within the period, if there is one, of what has a chance per flow."""
        flows = self.expected_flows
        return -np.expm1(-flows * per_flow) if flows else per_flow

    def per_flow(self, probability: float) -> float:
        """The inverse of `over_period`."""
        flows = self.expected_flows
        return float(-np.log1p(-probability) / flows) if flows else probability

    def describe_period(self) -> str:
        """Such as "per flow" or "within 10 years"."""
        years = self.time.years
        if not years:
            return "per flow"
        return "within 1 year" if years == 1 else f"within {years:,.6g} years"


_PRESETS = WeakKeyDictionary[Ensemble, dict[str, Scenario]]()


def _vent_file(folder: Path | None, name: str) -> dict[str, Any]:
    if folder is None:
        raise InputError("its vent names a file, which cannot be read from here.")
    return vent_table(folder / name)


@lru_cache(maxsize=8)
def _vent_toml(vent: NormalVent | MappedVent) -> str:
    """With a raster's rows each on one line, where tomli_w would give every number its own."""
    values = vent.model_dump(exclude_none=True, exclude_defaults=True)
    rows = "".join(f"    {list(row)},\n" for row in values.pop("weights", ()))
    text = tomli_w.dumps({"vent": {"kind": vent.kind, **values}})
    return f"{text}weights = [\n{rows}]\n" if rows else text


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
    return Scenario()._with(distributions)
