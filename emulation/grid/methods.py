"""The registry of methods. The five emulators differ only in the fields of a `Method`."""

from dataclasses import dataclass

import numpy as np

from emulation.arrays import Array
from emulation.errors import InputError
from emulation.gasp import ep

DEFAULT = "censored"


@dataclass(frozen=True)
class Method:
    """One way from runs to hazard.

    `title` names it for someone who has not read the papers.
    `dry_role` is what a dry run says to EP, or None for a method that has no emulator.
    `warps` name the scales on which the output may be emulated; cross-validation picks one.
    A `tuned` method also lets its errors grow with the flow, and calibrates them.
    """

    name: str
    title: str
    summary: str
    dry_role: int | None
    warps: tuple[str, ...] = ("linear",)
    tuned: bool = False

    @property
    def label(self) -> str:
        """Both of its names."""
        return f"{self.title} ({self.name})"

    @property
    def emulates(self) -> bool:
        """Whether it is fitted, and can predict a flow that was not run."""
        return self.dry_role is not None

    @property
    def least_wet_runs(self) -> int:
        """That a cell needs, to be fitted."""
        return 3 if self.dry_role == ep.MISSING else 1

    def roles(self, output: Array) -> Array:
        """What each value says to EP."""
        roles = [ep.EXACT, self.dry_role or ep.MISSING]
        return np.select([output > 0, output == 0], roles, ep.MISSING).astype(np.int8)


_REGISTRY = (
    Method(
        DEFAULT,
        "Best estimate",
        "The default: a dry run means “not reached”, and errors scale with the flow.",
        ep.CENSORED,
        ("sqrt", "linear"),
        tuned=True,
    ),
    Method(
        "censored-raw",
        "The paper’s model",
        "The paper’s (c): a dry run means “not reached”; errors ignore flow size.",
        ep.CENSORED,
    ),
    Method(
        "with-zeros",
        "Dry runs as zeros",
        "The paper’s (b): a dry run is an ordinary measurement of 0.",
        ep.EXACT,
    ),
    Method(
        "without-zeros",
        "Dry runs ignored",
        "The paper’s (a): dry runs are thrown away, as if they said nothing.",
        ep.MISSING,
    ),
    Method(
        "log",
        "Logarithms",
        "Common practice: log(1 + value), with dry runs as ordinary measurements.",
        ep.EXACT,
        ("log1p",),
    ),
    Method(
        "count", "Counting runs", "No emulator: the weighted share of the simulated runs.", None
    ),
)
METHODS = {method.name: method for method in _REGISTRY}
EMULATORS = {name: method for name, method in METHODS.items() if method.emulates}


def method_named(name: str) -> Method:
    """Any method."""
    if name not in METHODS:
        raise InputError(f"Unknown method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]


def emulator_method(name: str) -> Method:
    """A method that has an emulator."""
    if not method_named(name).emulates:
        raise InputError(
            f"{name} gives probabilities only: it has no emulator, and cannot predict a run. "
            "Choose another method."
        )
    return METHODS[name]
