"""The Scenario: what is assumed about future flows, and its TOML file."""

import tomllib
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, TypeVar

import numpy as np
import tomli_w
from pydantic import BaseModel, Field, ValidationError

from emulation import files
from emulation.arrays import Array
from emulation.ensemble.inputs import DIRECTION, FRICTION, VOLUME, Design
from emulation.ensemble.model import MAX_HEIGHT, Ensemble
from emulation.errors import InputError
from emulation.hazard import distributions as kinds
from emulation.hazard.distributions import Number, Positive, Section

MAX_BYTES = 1_000_000
DESIGN_RANGES = "The design's own ranges"
_KIND = Field(discriminator="kind")

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    """Build a model, or say in one line what is wrong with the values."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:4]:
            where, cause = ".".join(map(str, problem["loc"])), problem["msg"]
            if problem["type"] == "extra_forbidden":
                cause = "unknown key"
            elif problem["type"] == "union_tag_not_found":
                cause = 'needs a line such as kind = "fixed"'
            elif not isinstance(problem["input"], dict):
                cause += f" (got {problem['input']!r:.40})"
            cause = cause.removeprefix("Value error, ")
            problems.append(f"{where}: {cause[0].lower()}{cause[1:]}")
        raise InputError("; ".join(problems) + ".") from error


class Time(Section):
    """`flows_per_year` is the rate of the flows that the volume distribution describes."""

    years: Positive | None = None
    flows_per_year: Positive | None = None
    note: Annotated[str, Field(max_length=200)] | None = None


class Scenario(Section):
    """A section that is left out is taken from the ensemble's default scenario."""

    h_crit: Annotated[Number, Field(ge=0, le=MAX_HEIGHT)] = 1.0
    volume: Annotated[kinds.Volume, _KIND] | None = None
    direction: Annotated[kinds.Direction, _KIND] | None = None
    friction: Annotated[kinds.Friction, _KIND] | None = None
    inputs: dict[str, Annotated[kinds.Further, _KIND]] = Field(default_factory=dict)
    time: Time = Time()

    @classmethod
    def from_toml(cls, text: str, name: str = "The scenario") -> "Scenario":
        try:
            values = tomllib.loads(text)
            files.check_version(values.pop("format_version", files.FORMAT_VERSION))
            if not values:
                raise InputError("it is empty.")
            return validated(cls, values)
        except InputError as error:
            raise InputError(f"{name}: {error}") from error
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{name} is not a valid TOML scenario: {error}.") from error

    @classmethod
    def open(cls, path: files.PathLike) -> "Scenario":
        return cls.from_toml(files.decode(files.read_bytes(path, MAX_BYTES), str(path)), str(path))

    def to_toml(self) -> str:
        values = {k: v for k, v in self.model_dump(exclude_none=True).items() if v != {}}
        return tomli_w.dumps({"format_version": files.FORMAT_VERSION, **values})

    def save(self, path: files.PathLike) -> None:
        files.write_bytes(path, self.to_toml().encode())

    def replace(self, **changes: Any) -> "Scenario":
        """A copy with other values, which may be given as the dicts of the file's tables."""
        return validated(Scenario, {**dict(self), **changes})

    @classmethod
    def presets(cls, ensemble: Ensemble) -> dict[str, "Scenario"]:
        """The ensemble's own scenarios, the default first, and last that of its design ranges."""
        ranges, presets = design_ranges(ensemble.design), dict[str, Scenario]()
        for name, text in ensemble.scenarios.items():
            presets[name] = cls.from_toml(text, name).filled(next(iter(presets.values()), ranges))
        return presets | {DESIGN_RANGES: ranges}

    @classmethod
    def default(cls, ensemble: Ensemble) -> "Scenario":
        return _default(ensemble.design, next(iter(ensemble.scenarios.values()), None))

    def filled(self, default: "Scenario") -> "Scenario":
        sections = {
            name: getattr(self, name) or getattr(default, name)
            for name in ("volume", "direction", "friction")
        }
        return self.model_copy(update=sections | {"inputs": default.inputs | self.inputs})

    def completed(self, ensemble: Ensemble) -> "Scenario":
        """With a distribution for exactly the ensemble's inputs, and a rate for any period."""
        default = Scenario.default(ensemble)
        scenario = self.filled(default)._for_design(ensemble.design)
        if self.time.years and not self.time.flows_per_year:
            rate = scenario.known_rate(default)
            if rate is None:
                raise InputError(
                    "A period needs flows_per_year: how often the flows of this volume "
                    "distribution happen. No rate is known for them, so give one."
                )
            time = Time(years=self.time.years, flows_per_year=rate, note=default.time.note)
            scenario = scenario.model_copy(update={"time": time})
        return scenario

    def known_rate(self, default: "Scenario") -> float | None:
        """The default's rate, if this scenario's flows are the same or are the larger of them."""
        rate, ours, theirs = default.time.flows_per_year, self.volume, default.volume
        if rate and isinstance(ours, kinds.Pareto) and isinstance(theirs, kinds.Pareto):
            share = 1 - float(theirs.cdf(ours.minimum)) if ours.minimum >= theirs.minimum else 0
            return rate * share or None
        return rate if ours == theirs else None

    def _for_design(self, design: Design) -> "Scenario":
        if self.friction and design.friction_is_tied:
            raise InputError(
                "In these runs friction is tied to volume, so no other friction model can be "
                "emulated. Remove the scenario's [friction]."
            )
        if DIRECTION not in design.inputs and self.direction not in (None, kinds.AnyDirection()):
            raise InputError("These runs do not vary direction. Remove the scenario's [direction].")
        if {VOLUME, FRICTION, DIRECTION} & set(self.inputs):
            raise InputError(
                "Volume, direction and friction have their own tables, outside [inputs]."
            )
        for name, given in self.linked.items():
            constant = name in design.values and given == kinds.Fixed(value=design.values[name][0])
            if name not in design.inputs and not constant:
                table = "friction" if name == FRICTION else f"inputs.{name}"
                raise InputError(f"These runs do not vary {name}. Remove the scenario's [{table}].")
        if isinstance(self.friction, kinds.VolumeRelation):
            volumes = design.inputs[VOLUME].from_unit(np.linspace(0, 1, 200))
            if self.friction.moments(volumes)[1].min() < 0:
                raise InputError("The friction relation's variance is negative at some volumes.")
        elif self.friction:
            ends = self.friction.ppf(np.array([0, 1]), np.ones(1))
            if not 0 < ends[0] <= ends[1] < 90:
                raise InputError("The friction angle must lie between 0° and 90°.")
        kept = {
            "direction": self.direction if DIRECTION in design.inputs else None,
            "friction": self.friction if FRICTION in design.inputs else None,
            "inputs": {name: each for name, each in self.inputs.items() if name in design.inputs},
        }
        return self.model_copy(update=kept)

    @property
    def linked(self) -> dict[str, kinds.Linked]:
        """The inputs that a lattice integrates out: friction and any further ones."""
        further: dict[str, kinds.Linked] = dict(sorted(self.inputs.items()))
        return {FRICTION: self.friction, **further} if self.friction else further

    @property
    def expected_flows(self) -> float | None:
        """In the period, if there is one."""
        years, rate = self.time.years, self.time.flows_per_year
        return years * rate if years and rate else None

    def over_period(self, per_flow: Array) -> Array:
        flows = self.expected_flows
        return -np.expm1(-flows * per_flow) if flows else per_flow

    def per_flow(self, probability: float) -> float:
        flows = self.expected_flows
        return float(-np.log1p(-probability) / flows) if flows else probability

    def describe_period(self) -> str:
        years = self.time.years
        return f"within {years:,.6g} year{'s' * (years != 1)}" if years else "per flow"

    def describe(self) -> str:
        parts = [f"Volume: {self.volume.describe()}"] if self.volume else []
        parts += [f"Direction: {self.direction.describe()}"] if self.direction else []
        for name, each in self.linked.items():
            parts.append(f"{name.replace('_', ' ').capitalize()}: {each.describe(name)}")
        if self.expected_flows:
            note = f" ({self.time.note})" if self.time.note else ""
            parts.append(f"Rate: {self.time.flows_per_year:.3g} flows a year{note}")
        return ". ".join(parts) + "."

    def describe_chance(self) -> str:
        return f"Probability of {self.describe_threshold()}, {self.describe_period()}"

    def describe_threshold(self) -> str:
        return f"flow deeper than {self.h_crit:g} m" if self.h_crit else "any flow"


@lru_cache(maxsize=16)
def _default(design: Design, text: str | None) -> Scenario:
    return Scenario.from_toml(text).filled(design_ranges(design)) if text else design_ranges(design)


@lru_cache(maxsize=16)
def design_ranges(design: Design) -> Scenario:
    inputs = dict(design.inputs)
    if VOLUME not in inputs:
        raise InputError("Every run has the same volume; a scenario needs a range of volumes.")
    volume, arc = inputs.pop(VOLUME), inputs.pop(DIRECTION, None)
    direction: kinds.Direction | None = None
    if arc:
        direction = (
            kinds.AnyDirection()
            if arc.periodic
            else kinds.Sector(start=arc.low, end=arc.high % 360)
        )
    further = {n: kinds.Uniform(minimum=each.low, maximum=each.high) for n, each in inputs.items()}
    return Scenario(
        volume=kinds.LogUniform(minimum=volume.low, maximum=volume.high),
        direction=direction,
        friction=further.pop(FRICTION, None),
        inputs={**further},
    )
