"""The whole state of one visitor's page, as a link stores it."""

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from dashboard.app.parts import ALTERNATIVES, SOURCES, Table, every_part
from dashboard.app.tabs import TABS, ZONES
from dashboard.app.uploads import Uploaded
from dashboard.layers.scales import ChanceScale
from dashboard.products import MapProduct, Probability
from dashboard.products.options import Needs, Options
from emulation import Ensemble, InputError, Scenario, Zone
from emulation.ensemble.geometry import Place
from emulation.ensemble.readers.places import MAX_PLACES
from emulation.ensemble.zones import MAX_ZONES
from emulation.grid.methods import METHODS
from emulation.scenario.estimates import Keys
from emulation.scenario.rates import Time
from emulation.scenario.section import Number, Section, validated
from emulation.scenario.tables import by_input, laid_out

MAX_SKETCH = 500
MAX_CORNERS = 20_000  # Of the zones, or the deposit, that a link holds.


def tables_of(scenario: Scenario) -> Table:
    """A scenario as the sidebar edits it."""
    return scenario.model_dump(mode="json", exclude_none=True)


def owned(scenario: Scenario, default: Scenario) -> dict[str, Any]:
    """Whether a file's threshold and rate are its own, as `Settings` records that."""
    rate = scenario.time.as_given(scenario.volume)
    return {
        "own_h_crit": scenario.h_crit != default.h_crit,
        "own_rate": rate not in (None, default.time.as_given(default.volume)),
    }


class Settings(Section):
    """`scenario` and `options` are as they were typed, so either may be invalid.

    The threshold and rate are the visitor's own once typed or opened, and then outlast any preset.
    The chosen site is the named `zone`, if there is one. `sketch` is a zone that is being drawn.
    The sidebar's distributions are those of the part at the keys `editing`.
    """

    view: str = Probability.name
    scenario: Table
    editing: Annotated[Keys, Field(max_length=4)] = ()
    own_h_crit: bool = False
    own_rate: bool = False
    method: str
    options: dict[str, Table]
    scale: ChanceScale = "log"
    labelled: bool = True
    shaded: bool = True
    site: Place | None = None
    zone: str | None = None
    charts: bool = False
    charted: tuple[str, ...]
    places: Annotated[tuple[Place, ...], Field(max_length=MAX_PLACES)] = ()
    zones: Annotated[tuple[Zone, ...], Field(max_length=MAX_ZONES)] = ()
    own_zones: bool = True
    sketch: Annotated[tuple[tuple[Number, Number], ...], Field(max_length=MAX_SKETCH)] | None = None
    exposure: Uploaded | Literal["example"] | None = None
    evacuated: tuple[str, ...] = ()
    extent: tuple[Number, Number, Number, Number] | None = None

    @field_validator("view", "method")
    @classmethod
    def _known(cls, value: str, info: Any) -> str:
        if value not in (TABS if info.field_name == "view" else METHODS):
            raise ValueError("there is none of that name")
        return value

    @field_validator("extent")
    @classmethod
    def _has_area(cls, box: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if box and not (box[0] < box[2] and box[1] < box[3]):
            raise ValueError("the extent has no area")
        return box

    @property
    def model(self) -> type[Options]:
        """Of the present view's options."""
        return TABS[self.view].options

    @property
    def values(self) -> Table:
        """Of the present view's options."""
        return self.options[self.model.name]

    @property
    def has_method(self) -> bool:
        """Whether the view takes the one `method`, and has no choice of several."""
        return issubclass(self.model, MapProduct) and "methods" not in self.model.declared()

    @property
    def shows_charts(self) -> bool:
        """Whether a site's charts are beside the map."""
        return self.charts and getattr(self.model, "has_site_charts", False)

    @property
    def shows_rate(self) -> bool:
        """One of a site's charts uses it even while the map is per flow."""
        has_period = "years" in self.scenario["time"] or self.model.yearly
        return has_period or self.shows_charts or self.has_sources

    @property
    def has_sources(self) -> bool:
        """Whether rates matter even per flow, as they weigh the kinds of event."""
        return any(part.get(SOURCES) for _, part in every_part(self.scenario))

    @property
    def edited(self) -> Keys:
        """`editing`, while there is such a part."""
        return self.editing if self.editing in dict(every_part(self.scenario)) else ()

    @property
    def is_drawing(self) -> bool:
        """Whether a tap on the map adds a corner to a zone."""
        return self.view == ZONES and self.sketch is not None

    def needs(self, ensemble: Ensemble) -> Needs:
        """What bears on the present view."""
        return self.model.needs(ensemble, self.values)

    def checked_options(self) -> Any:
        """The present view's, from just the controls that it shows."""
        values = self.model.own({"scale": self.scale}) | self.values
        if self.has_method:
            values["methods"] = (self.method,)
        return validated(self.model, values)

    def _time(self) -> Table:
        """A rate that is out of sight is kept if it is sound, and cannot block the map if not."""
        time = self.scenario["time"]
        if not self.shows_rate:
            try:
                validated(Time, time)
            except InputError:
                return {}
        return time

    def checked_scenario(self, needs: Needs) -> Scenario:
        """From just the controls that are shown for such needs."""
        tables: Table = {}
        if needs.flows:
            given = by_input(self.scenario).items()
            tables = laid_out({name: table for name, table in given if name not in needs.fixed})
            vent = self.scenario.get("vent")
            tables["vent"] = None if vent and set(vent["inputs"]) & set(needs.fixed) else vent
            kinds = [ALTERNATIVES] if needs.fixed else [SOURCES, ALTERNATIVES]
            tables |= {kind: self.scenario.get(kind, ()) for kind in kinds}
        if needs.h_crit:
            tables["h_crit"] = self.scenario["h_crit"]
        if needs.period:
            tables["time"] = self._time()
        elif self.model.yearly or (needs.flows and self.has_sources):
            tables["time"] = self._time() | {"years": None}
        return validated(Scenario, tables)
