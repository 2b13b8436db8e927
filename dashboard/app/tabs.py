"""The page's tabs: one for each map product, and a few more."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from dashboard.app.uploads import Uploaded
from dashboard.products import MAPS, Hindcast, Leading, Probability
from dashboard.products.comparison import PAPER_METHODS
from dashboard.products.options import Methods, Needs, Options, Switch
from emulation import Ensemble, Scenario
from emulation.ensemble.readers.dates import Order
from emulation.grid.methods import EMULATORS
from emulation.grid.validation import FOLDS
from emulation.scenario.section import Number, Positive

MAX_EXAMPLE_POINTS = 30
PLACES, ZONES = "places", "zones"


class ValidationOptions(Options):
    """Which methods are scored, and on what."""

    name = "validation"
    group = "How sure"
    title = "Validation"

    methods: Annotated[tuple[str, ...], Methods("Methods", among=(*EMULATORS,))] = PAPER_METHODS
    cross_validate: Annotated[bool, Switch(f"Cross-validate ({FOLDS} refits each)")] = False

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(period=False, flows=False)


class _WithoutScenario(Options):
    """Of a tab that uses none of the scenario, and makes its own controls."""

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=False, period=False, flows=False)

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        return dict(cls())


class ExampleOptions(_WithoutScenario):
    """Which of the papers' examples is shown. With no `design`, it has the published one."""

    name = "methods"
    group = "How sure"
    title = "Methods"

    example: Literal["2020", "2019"] = "2020"
    emulator: str = ""
    design: Annotated[tuple[Number, ...], Field(max_length=MAX_EXAMPLE_POINTS)] | None = None


class CatalogueOptions(_WithoutScenario):
    """A file of observed flows, how to read it, and which of them count."""

    name = "catalogue"
    group = "Evidence"
    title = "Catalogue"

    file: Uploaded | None = None
    start: Annotated[str, Field(max_length=60)] = ""
    end: Annotated[str, Field(max_length=60)] = ""
    complete: Positive | None = None
    order: Order | None = None
    volume_unit: Literal["m3", "million-m3", "km3", "log10"] | None = None
    angles: Literal["bearing", "ccw-from-east"] | None = None


@dataclass(frozen=True)
class Tab:
    """With no `title`, it takes that of its options."""

    name: str
    options: type[Options]
    title: str = ""


_TABS = [
    *(Tab(name, product) for name, product in MAPS.items()),
    Tab(PLACES, Probability, "Places"),
    Tab(ZONES, Probability, "Zones"),
    Tab(Leading.name, Leading),
    Tab(ValidationOptions.name, ValidationOptions),
    Tab(ExampleOptions.name, ExampleOptions),
    Tab(CatalogueOptions.name, CatalogueOptions),
    Tab(Hindcast.name, Hindcast),
]
TABS = {tab.name: tab for tab in _TABS}


def grouped(ensemble: Ensemble) -> dict[str, dict[str, str]]:
    """By group, each tab's name and its words."""
    groups: dict[str, dict[str, str]] = {}
    for tab in _TABS:
        groups.setdefault(tab.options.group, {})[tab.name] = tab.title or tab.options.tab(ensemble)
    return groups
