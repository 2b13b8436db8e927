"""The kinds of option. Annotating a field with one gives it a flag and a control."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import Annotated, Any, ClassVar

from emulation import Ensemble, Scenario, Zone
from emulation.scenario.section import Number, Positive, Section


@dataclass(frozen=True)
class Option:
    """`label` is its name on the page, and `help` its line in the command's help."""

    label: str
    help: str = ""


@dataclass(frozen=True)
class Amount(Option):
    """A slider's ends are in the unit that is shown: per cent, for a chance."""

    low: float = 0
    high: float = 1
    log: bool = False
    percent: bool = False


@dataclass(frozen=True)
class OneOf(Option):
    """`choices` gives each value and its words, from the values of all the options."""

    choices: Callable[[Mapping[str, Any]], Mapping[str, str]] = field(kw_only=True)


class Switch(Option):
    """On or off."""


@dataclass(frozen=True)
class Methods(Option):
    """Several of them, from `among`. If `ranked`, the first is the reference."""

    among: tuple[str, ...] = ()
    ranked: bool = False


class ShapeRange(Option):
    """Two Pareto shapes, or None. It has no control, as the sidebar can doubt any number."""


class InputValues(Option):
    """A value for some inputs, by the names of their columns."""


class KnownInputs(Option):
    """A value or a range for some inputs, by the names of their columns."""


class Outline(Option):
    """An area, from a file."""


class InputNames(Option):
    """One input or two."""


class OtherScenario(Option):
    """A second scenario."""


class Breaks(Option):
    """Numbers that part classes. Its controls are those of the options that depend on it too."""


class OfClasses(Option):
    """Only for a map that has breaks."""


class ClassNames(OfClasses):
    """One more than there are breaks."""


class ClassSwitch(OfClasses):
    """On or off."""


class LossTable(Option):
    """Pairs of intensity and loss, from a file."""


def listed_texts(text: str) -> list[str]:
    """Parted by semicolons if there are any, and otherwise by commas."""
    return [part.strip() for part in text.split(";" if ";" in text else ",") if part.strip()]


def listed_numbers(text: str) -> list[float | str]:
    """Each may be a percentage. One that is no number stays text, for validation to name."""

    def number(part: str) -> float | str:
        try:
            value = float(part.removesuffix("%").replace(",", "."))
        except ValueError:
            return part
        scaled = float(f"{value / 100:.12g}") if part.endswith("%") else value
        return scaled if isfinite(value) else part

    return list(map(number, listed_texts(text)))


Shapes = Annotated[
    tuple[Positive, Positive] | None,
    ShapeRange("Shapes", "the 5th and 95th percentiles of the Pareto shape."),
]
BreakList = Annotated[
    tuple[Number, ...], Breaks("Show as classes", "the breaks between classes, such as 0.001,0.01.")
]
NameList = Annotated[
    tuple[str, ...],
    ClassNames(
        "Names, mildest first", "the classes' names, mildest first, such as Low,Medium,High."
    ),
]
LossRows = Annotated[
    tuple[tuple[Number, Number], ...] | None,
    LossTable("Loss", "a table of intensity and loss, in place of a step at h_crit."),
]
ChartInputs = Annotated[tuple[str, ...], InputNames("Chart by", "an input. Give one or two.")]


@dataclass(frozen=True)
class Needs:
    """The parts of a scenario that bear on a result. The page shows these, and uses no others.

    `fixed` names the inputs that the options set, in place of their distributions.
    """

    h_crit: bool = True
    period: bool = True
    flows: bool = True
    fixed: tuple[str, ...] = ()


class Options(Section):
    """Values that a user chooses. With a `group` and a `title`, they have a tab on the page.

    What is `yearly` needs the scenario's rate, and has no other period.
    """

    name: ClassVar[str]
    group: ClassVar[str] = ""
    title: ClassVar[str] = ""
    yearly: ClassVar[bool] = False

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """The fields that are annotated with a kind of option."""
        return {
            name: note
            for name, each in cls.model_fields.items()
            for note in each.metadata
            if isinstance(note, Option)
        }

    @classmethod
    def own(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of some values that are its fields."""
        return {name: value for name, value in values.items() if name in cls.model_fields}

    @classmethod
    def tab(cls, ensemble: Ensemble) -> str:
        """The words on its tab."""
        return cls.title

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        """What bears on it, when its fields have some values."""
        return Needs()

    @classmethod
    def outlines(cls, values: Mapping[str, Any]) -> tuple[Zone, ...]:
        """Those that its map draws in place of any zones, when its fields have some values."""
        return ()

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        """The values with which the page opens."""
        return {name: cls.model_fields[name].get_default() for name in cls.declared()}
