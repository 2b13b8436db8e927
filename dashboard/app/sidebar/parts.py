"""The controls of sources and alternatives. Those below them edit the chosen one's flows."""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Slider
from dashboard.app.controls.ranges import linear, logarithmic
from dashboard.app.parts import (
    ALTERNATIVES,
    FLOW_KEYS,
    SOURCES,
    Table,
    every_part,
    part_at,
    put,
    weighed,
)
from dashboard.app.settings import Settings
from dashboard.app.sidebar.period import rated_time
from dashboard.app.store import PART, Store
from dashboard.plots.markup import tag
from emulation import Ensemble, InputError
from emulation.scenario.estimates import Keys, written
from emulation.scenario.tables import MAIN, MAX_ALTERNATIVES, MAX_SOURCES, by_input, laid_out
from emulation.words import listed

_KINDS: dict[str | int, str] = {SOURCES: "Source", ALTERNATIVES: "Alternative"}
_ABOUT = {
    SOURCES: "A source is a further kind of event, with its own rate.",
    ALTERNATIVES: "An alternative is one of some competing views. Their weights sum to 1.",
}


def _new_name(among: list[Table]) -> str:
    taken = {each["name"] for each in among}
    return next(name for n in count(len(among) + 1) if (name := f"Unnamed {n}") not in taken)


def _overrides(alternative: Table) -> bool:
    return any(value != {} for key, value in alternative.items() if key not in ("name", "weight"))


def _words_for(scenario: Table, at: Keys) -> str:
    """Such as "Alternative: Growth › Source: Collapse"."""
    steps = [
        f"{_KINDS[kind]}: {part_at(scenario, at[: 2 * depth])['name']}"
        for depth, kind in enumerate(at[::2], 1)
    ]
    return " › ".join(steps) or MAIN


class PartsEditor(pn.viewable.Viewer):
    """`threshold` makes a slider for h_crit, under a label."""

    def __init__(self, ensemble: Ensemble, store: Store, threshold: Callable[[str], Slider]):
        super().__init__()
        self._ensemble = ensemble
        self._store = store
        self._chosen = stock.select(
            "Editing", {}, lambda at: store.change(editing=at), css_classes=["heading"]
        )
        self._about = stock.text()
        self._name = stock.entry("Its name", partial(self._set, "name"), max_length=60)
        self._weight = stock.edited(
            Slider(label="Its weight", **linear(0.01, 0.99, 0.01)), self._weigh
        )
        self._own_rate = stock.checkbox("It has its own rate", self._tick_rate)
        self._rate = Slider(label="Its flows a year", doubtful=True, **logarithmic(0.001, 100))
        self._own_threshold = stock.checkbox("It has its own threshold", self._tick_threshold)
        self._threshold = stock.edited(threshold("Its threshold"), partial(self._set, "h_crit"))
        stock.edited(self._rate, self._set_rate)
        controls = {
            "name": self._name,
            "weight": self._weight,
            "h_crit": self._threshold,
            "flows_per_year": self._rate,  # A source's.
            "time": self._rate,  # An alternative's.
        }
        for key, control in controls.items():
            store.register((PART, key), control)
        self._reset = stock.button("As main flows", self._inherit, store)
        self._details = stock.stack(
            self._about,
            self._name,
            self._weight,
            self._own_rate,
            self._rate,
            self._own_threshold,
            self._threshold,
            stock.side_by_side(self._reset, stock.button("Remove it", self._remove, store)),
        )
        adding = stock.side_by_side(
            stock.button("Add source", self._add_source, store),
            stock.button("Add alternative", self._add_alternative, store),
        )
        self.column = stock.stack(adding, self._chosen, self._details)
        store.follow(self._display, "scenario", "editing")

    def __panel__(self) -> pn.Column:
        return self.column

    @property
    def _at(self) -> Keys:
        return self._store.settings.edited

    @property
    def _scenario(self) -> Table:
        return self._store.settings.scenario

    @property
    def _part(self) -> Table:
        return part_at(self._scenario, self._at)

    def _replace(self, part: Table) -> None:
        given = {key: value for key, value in part.items() if value is not None}
        self._store.change(scenario=put(self._scenario, self._at, given))

    def _set(self, key: str, value: Any) -> None:
        self._replace(self._part | {key: value})

    def _set_rate(self, rate: Any) -> None:
        if "weight" in self._part:  # It is an alternative.
            self._set("time", {} if rate is None else {"flows_per_year": rate})
        else:
            self._set("flows_per_year", rate)

    def _main_rate(self) -> Any:
        """That which a period would have; or one a year, to start from."""
        time = rated_time(self._store.settings, self._ensemble, sources=(), alternatives=())
        return written(time.flows_per_year or 1.0)

    def _tick_rate(self, ticked: bool) -> None:
        self._set_rate(self._main_rate() if ticked else None)

    def _tick_threshold(self, ticked: bool) -> None:
        self._set("h_crit", self._scenario["h_crit"] if ticked else None)

    def _weigh(self, weight: Any) -> None:
        every = put(self._scenario, self._at, self._part | {"weight": weight})[ALTERNATIVES]
        self._store.change(
            scenario=self._scenario | {ALTERNATIVES: weighed(every, int(self._at[1]))}
        )

    def _inherit(self) -> None:
        self._replace({key: value for key, value in self._part.items() if key not in FLOW_KEYS})

    def _add_source(self) -> None:
        """To the alternative that is being edited, or else to them all."""
        scenario = self._scenario
        at = self._at[:2] if ALTERNATIVES in self._at else ()
        sources = part_at(scenario, at).get(SOURCES, scenario.get(SOURCES, []))
        if len(sources) >= MAX_SOURCES:
            raise InputError(f"The limit is {MAX_SOURCES} sources.")
        if not (scenario.get(SOURCES) or scenario["time"].keys() & {"flows_per_year", "given"}):
            # Or the main flows would stop, unnoticed.
            scenario = put(scenario, ("time", "flows_per_year"), self._main_rate())
        leading = self._ensemble.charted[0]
        flows = laid_out({leading.name: {"kind": "fixed", "value": leading.round_value(0.7)}})
        source = {"name": _new_name(sources), "flows_per_year": 0.1, **flows}
        scenario = put(scenario, (*at, SOURCES), [*sources, source])
        self._store.change(scenario=scenario, editing=(*at, SOURCES, len(sources)))

    def _add_alternative(self) -> None:
        """The first comes with the view that there has been so far."""
        every = self._scenario.get(ALTERNATIVES) or [{"name": "As it was", "weight": 1.0}]
        if len(every) >= MAX_ALTERNATIVES:
            raise InputError(f"The limit is {MAX_ALTERNATIVES} alternatives.")
        added = {"name": _new_name(every), "weight": round(1 / (len(every) + 1), 3)}
        scenario = self._scenario | {ALTERNATIVES: weighed([*every, added], len(every))}
        self._store.change(scenario=scenario, editing=(ALTERNATIVES, len(every)))

    def _remove(self) -> None:
        *within, index = self._at
        left = [each for i, each in enumerate(part_at(self._scenario, (*within,))) if i != index]
        if within == [ALTERNATIVES]:
            left = weighed(left) if len(left) > 1 or any(map(_overrides, left)) else []
        self._store.change(scenario=put(self._scenario, (*within,), left), editing=())

    def _display(self, settings: Settings) -> None:
        scenario = settings.scenario
        at = settings.edited
        choices = {keys: _words_for(scenario, keys) for keys, _ in every_part(scenario)}
        stock.display(self._chosen, at, options=stock.by_words(choices), visible=len(choices) > 1)
        stock.assign(self._details, visible=bool(at))
        if not at:
            return
        part = part_at(scenario, at)
        is_alternative = at[-2] == ALTERNATIVES
        own = [name.replace("_", " ") for name in [*by_input(part), *part.keys() & {"vent"}]]
        differs = f"It has its own {listed(own)}." if own else "Change any distribution below."
        stock.assign(self._about, object=tag("p", f"{_ABOUT[str(at[-2])]} {differs}", "quiet"))
        stock.assign(self._reset, visible=bool(own))
        rate = part.get("time", part).get("flows_per_year")
        stock.display(self._name, part["name"])
        stock.display(self._weight, part.get("weight"), visible=is_alternative)
        stock.display_tick(self._own_rate, rate is not None, visible=is_alternative)
        stock.display(self._rate, rate, visible=rate is not None)
        stock.display_tick(self._own_threshold, "h_crit" in part, visible=is_alternative)
        stock.display(self._threshold, part.get("h_crit"), visible="h_crit" in part)
