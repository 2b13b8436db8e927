"""What all visitors share (`Workspace`) and what each has alone (`State`)."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import param
from pydantic import Field, field_validator

from dashboard import refiner
from dashboard.fields import round_value
from dashboard.jobs import Jobs, Pending
from dashboard.products import PAPER_METHODS, Request, WithFlow
from emulation import Fit, Scenario, hazard
from emulation.arrays import Array
from emulation.ensemble.geometry import Place
from emulation.ensemble.inputs import Input
from emulation.ensemble.readers.places import MAX_PLACES
from emulation.grid.methods import METHODS
from emulation.scenario.model import by_input
from emulation.scenario.section import Number, validated

View = Literal[
    "hazard",
    "places",
    "confidence",
    "height",
    "flow",
    "change",
    "comparison",
    "validation",
    "methods",
]
MAX_EXAMPLE_POINTS = 30


class Settings(WithFlow):
    """The whole state of a page, as a link stores it.

    `scenario` has the tables of a scenario file: while it is edited, it may be invalid. Its
    threshold and rate are the visitor's own once typed or opened, and then outlast any preset.
    """

    view: View = "hazard"
    scenario: dict[str, Any]
    own_h_crit: bool = False
    own_rate: bool = False
    method: str
    compared: tuple[str, ...] = PAPER_METHODS
    reference: str
    contrast: Literal["ratio", "difference"] = "ratio"
    contrasted: str = "censored-raw"
    scale: Literal["log", "linear"] = "log"
    shape_range: tuple[Number, Number] | None = None
    probability: Number = 0.01
    nearest: bool = True
    pinned: Scenario
    site: Place | None = None
    charted: tuple[str, ...]
    places: Annotated[tuple[Place, ...], Field(max_length=MAX_PLACES)] = ()
    extent: tuple[Number, Number, Number, Number] | None = None
    web_relief: bool = False
    cross_validate: bool = False
    example: Literal["2020", "2019"] = "2020"
    example_method: int = 2
    example_design: Annotated[tuple[Number, ...], Field(max_length=MAX_EXAMPLE_POINTS)] | None = (
        None
    )

    @field_validator("method", "reference", "contrasted", "compared")
    @classmethod
    def _known(cls, value: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if not set([value] if isinstance(value, str) else value) <= set(METHODS):
            raise ValueError("unknown method")
        return value

    @field_validator("extent")
    @classmethod
    def _has_area(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (box[0] < box[2] and box[1] < box[3]):
            raise ValueError("the extent has no area")
        return box

    def checked_scenario(self) -> Scenario:
        return validated(Scenario, self.scenario)

    @property
    def compared_methods(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.reference, *self.compared]))

    @property
    def pareto_shape(self) -> float | None:
        """That of the scenario's first Pareto distribution, if it has one."""
        tables = by_input(self.scenario).values()
        return next((table["shape"] for table in tables if table["kind"] == "pareto"), None)

    @property
    def usable_shape_range(self) -> tuple[float, float] | None:
        return self.shape_range if self.pareto_shape else None

    def request(self) -> Request:
        """For the map of the present view, with only the options that it uses."""
        product, names = {
            "confidence": ("confidence", ["shape_range"]),
            "height": ("height", ["probability"]),
            "flow": ("flow", ["flow", "nearest"]),
            "change": ("change", ["pinned"]),
            "comparison": ("comparison", ["contrast", "contrasted"]),
        }.get(self.view, ("probability", []))
        methods = self.compared_methods if product == "comparison" else (self.method,)
        values = {name: getattr(self, name) for name in names}
        return validated(
            Request, {"product": product, "methods": methods, "scale": self.scale, **values}
        )


@dataclass(eq=False)
class Workspace:
    """Read-only to visitors, but for the jobs that fit further methods."""

    fit: Fit
    scenario: Scenario
    first_method: str
    relief: Array | None = None
    test_runs: Path | None = None
    jobs: Jobs = field(default_factory=Jobs)

    def require_fit(self, method: str) -> None:
        """Raises Pending while the method is fitted in the background."""
        if not self.fit.has(method):
            self.jobs.result(
                "fits",
                method,
                f"Waiting to fit {method}",
                lambda compute: self.fit.using(compute).emulator(method),
            )

    def warm_up(self) -> None:
        """Get the first map ready while the browser starts. The page will show any failure."""
        with suppress(Exception):
            while True:
                with suppress(Pending):
                    self.require_fit(self.first_method)
                    refiner.LANE.submit(
                        hazard.probability, self.fit, self.scenario, self.first_method
                    )
                    return
                time.sleep(0.2)

    @cached_property
    def presets(self) -> dict[str, Scenario]:
        presets = Scenario.presets(self.fit.ensemble)
        return (
            presets
            if self.scenario in presets.values()
            else {"The scenario file": self.scenario, **presets}
        )

    @cached_property
    def defaults(self) -> Settings:
        ensemble = self.fit.ensemble
        places = ensemble.landmarks.places
        sites = (p for p in places if ensemble.grid.locate(p.x, p.y) and not p.label_only)
        turning = [each for each in ensemble.design.inputs.values() if each.wraps]
        return Settings(
            scenario=tables_of(self.scenario),
            **owned(self.scenario, Scenario.default(ensemble)),
            pinned=self.scenario,
            method=self.first_method,
            reference=self.first_method,
            flow={each.column: _example_of(each) for each in (*ensemble.charted, *turning)},
            site=next(sites, None),
            charted=tuple(each.name for each in ensemble.charted),
        )


def _example_of(over: Input) -> float:
    return round_value(over, 0.75 if over.period else 0.6)


def owned(scenario: Scenario, default: Scenario) -> dict[str, Any]:
    """Whether a file's threshold and rate are its own, as `Settings` records that."""
    rate = scenario.time.as_given(scenario.volume)
    return {
        "own_h_crit": scenario.h_crit != default.h_crit,
        "own_rate": rate not in (None, default.time.as_given(default.volume)),
    }


def tables_of(scenario: Scenario) -> dict[str, Any]:
    """A scenario as the sidebar edits it."""
    return scenario.model_dump(mode="json", exclude_none=True)


class State(param.Parameterized):
    """One visitor's. `settings` is replaced, never changed, so a frame can use a snapshot."""

    settings = param.ClassSelector(class_=Settings, instantiate=False)
    message = param.String(doc="Why the visitor's last action failed.")

    def __init__(self, **params: Any):
        super().__init__(**params)
        self._followers: list[Callable[[Settings], object]] = []
        self._scoped: list[Callable[[Settings], object]] = []
        self.param.watch(self._notify, "settings")

    def change(self, **values: Any) -> None:
        self.param.update(settings=self.settings.model_copy(update=values), message="")

    def report(self, message: str) -> None:
        self.message = message

    def follow(self, show: Callable[[Settings], object]) -> None:
        """Call `show(settings)` now and after every change."""
        self._followers.append(show)
        show(self.settings)

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What follows from inside replaces what did from the last scope."""
        kept, self._followers = self._followers, []
        yield
        self._scoped, self._followers = self._followers, kept

    def _notify(self, _: object) -> None:
        for show in (*self._followers, *self._scoped):
            show(self.settings)
