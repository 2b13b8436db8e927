"""The page's tabs: one for each map product, and four more."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from dashboard.products import MAPS, Probability
from dashboard.products.comparison import PAPER_METHODS
from dashboard.products.options import Methods, Needs, Options, Switch
from emulation import Ensemble, Scenario
from emulation.grid.methods import EMULATORS
from emulation.scenario.section import Number

FOLDS = 5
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


class ExampleOptions(Options):
    """Which of the papers' examples is shown. With no `design`, it has the published one."""

    name = "methods"
    group = "How sure"
    title = "Methods"

    example: Literal["2020", "2019"] = "2020"
    emulator: str = ""
    design: Annotated[tuple[Number, ...], Field(max_length=MAX_EXAMPLE_POINTS)] | None = None

    @classmethod
    def needs(cls, ensemble: Ensemble, values: Mapping[str, Any]) -> Needs:
        return Needs(h_crit=False, period=False, flows=False)

    @classmethod
    def opening(cls, ensemble: Ensemble, scenario: Scenario, method: str) -> dict[str, Any]:
        return dict(cls())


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
    Tab(ValidationOptions.name, ValidationOptions),
    Tab(ExampleOptions.name, ExampleOptions),
]
TABS = {tab.name: tab for tab in _TABS}


def grouped(ensemble: Ensemble) -> dict[str, dict[str, str]]:
    """By group, each tab's name and its words."""
    groups: dict[str, dict[str, str]] = {}
    for tab in _TABS:
        groups.setdefault(tab.options.group, {})[tab.name] = tab.title or tab.options.tab(ensemble)
    return groups
