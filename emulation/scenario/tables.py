"""The tables that describe flows: a scenario's own, and those of its sources and alternatives."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from emulation.ensemble.familiar import INPUTS
from emulation.ensemble.readers.columns import tidy_name
from emulation.scenario.estimates import WeightEstimate
from emulation.scenario.kinds import Distribution, Vent
from emulation.scenario.rates import Rate, Time
from emulation.scenario.section import Number, Section

MAX_SOURCES = MAX_ALTERNATIVES = 12
MAIN = "Main flows"
# The inputs that have a table of their own, outside [inputs].
TABLES = {name: familiar.table for name, familiar in INPUTS.items() if familiar.table}

Name = Annotated[str, AfterValidator(tidy_name)]


def table_of(name: str) -> str:
    """Where a scenario file describes an input."""
    return TABLES.get(name, f"inputs.{name}")


def keys_of(name: str) -> tuple[str, ...]:
    """The same, as a path of keys."""
    return tuple(table_of(name).split(".", 1))


def laid_out(by_input: Mapping[str, Any]) -> dict[str, Any]:
    """Inputs' distributions as the tables of a scenario file."""
    own = {TABLES[name]: each for name, each in by_input.items() if name in TABLES}
    return own | {"inputs": {name: each for name, each in by_input.items() if name not in TABLES}}


def by_input(tables: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `laid_out`."""
    own = {name: tables[table] for name, table in TABLES.items() if tables.get(table)}
    return own | dict(tables.get("inputs", {}))


class Tables(Section):
    """Distributions, for any of the inputs."""

    volume: Distribution | None = None
    direction: Distribution | None = None
    friction: Distribution | None = None
    vent: Vent | None = None
    inputs: dict[str, Distribution] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _in_their_own_tables(cls, tables: Any) -> Any:
        """[inputs.volume] is another way to write [volume]."""
        if not (isinstance(tables, dict) and isinstance(tables.get("inputs"), dict)):
            return tables
        for name, table in TABLES.items():
            if name in tables["inputs"] and tables.get(table):
                raise ValueError(f"Keep only one of [{table}] and [inputs.{name}]")
        return {**tables, **laid_out(tables["inputs"])}

    @model_validator(mode="after")
    def _one_vent(self) -> Self:
        if self.vent and (twice := set(self.vent.inputs) & set(self.distributions)):
            raise ValueError(f"Keep only one of [vent] and [{table_of(min(twice))}]")
        return self

    @property
    def distributions(self) -> dict[str, Distribution]:
        """By the input's name, less any that `vent` describes."""
        return by_input(vars(self))

    @property
    def changes(self) -> dict[str, Any]:
        """Its tables, as `Scenario.replace` takes them."""
        return {"inputs": self.distributions} | ({"vent": self.vent} if self.vent else {})

    def with_only(self, distributions: Mapping[str, Distribution], **others: Any) -> Self:
        """With these distributions in place of all its own, and unchecked."""
        tables = dict.fromkeys(TABLES.values()) | laid_out(distributions)
        return self.model_copy(update=tables | others)

    def without(self, names: Any) -> Self:
        """With no distribution for the named inputs."""
        return self.with_only({n: each for n, each in self.distributions.items() if n not in names})


class Source(Tables):
    """A further kind of event, with its own rate. What it leaves out is as in the main flows."""

    name: Name
    flows_per_year: Rate


def _distinct[Named: Source | Alternative](parts: tuple[Named, ...]) -> tuple[Named, ...]:
    names = [MAIN, *(part.name for part in parts)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"the name {twice[0]!r} is taken")
    return parts


Sources = Annotated[tuple[Source, ...], Field(max_length=MAX_SOURCES), AfterValidator(_distinct)]


class Alternative(Tables):
    """One of some competing views. Each table that it gives takes the place of the scenario's."""

    name: Name
    weight: Annotated[Number, Field(gt=0, le=1)]
    h_crit: WeightEstimate | None = None
    time: Time = Time()
    sources: Sources | None = None


def _weighed(parts: tuple[Alternative, ...]) -> tuple[Alternative, ...]:
    """Thirds may be written as 0.33."""
    total = sum(part.weight for part in parts)
    if parts and abs(total - 1) > 0.011:
        raise ValueError(f"the weights must sum to 1, not to {total:.3g}")
    return parts


Alternatives = Annotated[
    tuple[Alternative, ...],
    Field(max_length=MAX_ALTERNATIVES),
    AfterValidator(_distinct),
    AfterValidator(_weighed),
]
