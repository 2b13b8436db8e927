"""The sidebar, which edits the scenario."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import panel as pn

from dashboard import fields, sketches
from dashboard.editor import Editor, Table
from dashboard.fields import logarithmic
from dashboard.state import Settings, State, Workspace, draft
from dashboard.widgets import (
    Buttons,
    Checks,
    Choice,
    File,
    Markup,
    Quantity,
    Upload,
    tag,
)
from emulation import InputError, Scenario, files
from emulation.ensemble.inputs import DIRECTION, FRICTION, VOLUME
from emulation.hazard.quadrature import Quadrature


class LinkedInputs:
    """Friction and further inputs. They need a new lattice, so they change only when applied."""

    def __init__(self, workspace: Workspace, state: State):
        self._workspace, self._state, self._applied = workspace, state, object()
        presets = [self._tables(draft(each)) for each in workspace.presets.values()]
        self._editors = {
            name: Editor(
                "Friction" if name == FRICTION else name.replace("_", " ").capitalize(),
                (fields.friction_kinds if name == FRICTION else fields.further_kinds)(each),
                [tables[name] for tables in presets],
                lambda _: self._describe(),
            )
            for name, each in workspace.fit.ensemble.design.inputs.items()
            if name not in (VOLUME, DIRECTION)
        }
        self._note = Markup()
        title = (
            "Change friction" + " and other inputs" * (len(self._editors) > 1)
            if FRICTION in self._editors
            else "Change other inputs"
        )
        self._open = Checks(
            "", {"on": title}, value=[], margin=(9, 0, 0, 0), on_change=self._toggle
        )
        self.panel = pn.Column(*[self._open] * bool(self._editors), sizing_mode="stretch_width")
        state.follow(self._display)

    @staticmethod
    def _tables(scenario: Table) -> dict[str, Table]:
        return {
            **scenario.get("inputs", {}),
            **({FRICTION: scenario["friction"]} if "friction" in scenario else {}),
        }

    def _edited(self) -> dict[str, Table]:
        return {name: editor.table for name, editor in self._editors.items()}

    def _toggle(self, ticked: list[str]) -> None:
        apply = Buttons("", {"apply": "Apply"}, self._apply, self._state.report)
        editors = [*(editor.panel for editor in self._editors.values()), apply, self._note]
        self.panel.objects = [self._open, *editors * bool(ticked)]

    def _describe(self) -> None:
        waiting = self._edited() != self._applied
        text = (
            "Not applied yet."
            if waiting
            else "Applying a new model rebuilds the lattice, which takes a little while."
        )
        self._note.html = tag("p", text, "warning" if waiting else "quiet")

    def _display(self, settings: Settings) -> None:
        if (tables := self._tables(settings.scenario)) != self._applied:
            self._applied = tables
            for name, editor in self._editors.items():
                editor.display(tables[name])
            self._describe()

    def _apply(self, _: str) -> None:
        tables = self._edited()
        self._state.edit(
            **({"friction": tables.pop(FRICTION)} if FRICTION in tables else {}), inputs=tables
        )


class Period:
    """Per flow, or within some years at a rate."""

    def __init__(self, workspace: Workspace, state: State):
        self._state, self._default, self._last = (
            state,
            Scenario.default(workspace.fit.ensemble),
            1.0,
        )
        self._kind = Choice(
            "Chance",
            {"flow": "Per flow", "years": "Within a period"},
            heading=True,
            margin=(9, 0, 2, 0),
            on_change=self._choose,
        )
        self._years = Quantity(
            "Period (years)", on_change=lambda v: self._put(years=v), **logarithmic(0.01, 1000)
        )
        self._rate = Quantity(
            "Rate (flows a year)",
            help="Of the flows that the volume distribution describes.",
            on_change=lambda v: self._put(flows_per_year=v, note=None),
            **logarithmic(0.001, 100),
        )
        self._note = Markup()
        self.panel = pn.Column(self._kind, sizing_mode="stretch_width")
        state.follow(self._display)

    def _put(self, **values: Any) -> None:
        time = {**self._state.settings.scenario.get("time", {}), **values}
        self._state.edit(time={key: value for key, value in time.items() if value is not None})

    def _choose(self, kind: str) -> None:
        self._put(years=self._last if kind == "years" else None)

    def _display(self, settings: Settings) -> None:
        time = settings.scenario.get("time", {})
        rate, note, timed = time.get("flows_per_year"), time.get("note"), "years" in time
        if timed and rate is None:
            with suppress(InputError):
                rate = settings.checked_scenario().known_rate(self._default)
            note = self._default.time.note if rate else "no rate is known for these flows: set one"
        self._last = time.get("years", self._last)
        for control, value in (
            (self._kind, "years" if timed else "flow"),
            (self._years, self._last),
            (self._rate, rate),
        ):
            control.display(value)
        self._note.html = tag("p", f"({note})" if note else "", "quiet")
        if timed != (len(self.panel) > 1):
            self.panel.objects = [self._kind, *[self._years, self._rate, self._note] * timed]


class Sidebar:
    def __init__(self, workspace: Workspace, state: State):
        self._workspace, self._state = workspace, state
        inputs = workspace.fit.ensemble.design.inputs
        self._presets = {name: draft(scenario) for name, scenario in workspace.presets.items()}
        names = {"": "Custom", **{name: name for name in self._presets}}
        self._preset = Choice("Scenario", names, heading=True, on_change=self._load_preset)
        self._h_crit = Quantity(
            "Critical height (m)",
            help="A flow deeper than this counts as hazardous. Type 0 for any flow.",
            margin=(8, 0, 2, 0),
            on_change=lambda value: state.edit(h_crit=value),
            **logarithmic(0.05, 50),
        )
        kinds = {VOLUME: fields.volume_kinds, DIRECTION: fields.direction_kinds}
        self._editors = {
            name: Editor(
                name.capitalize(),
                kinds[name](inputs[name]),
                [each[name] for each in self._presets.values()],
                partial(self._edit, name),
            )
            for name in kinds
            if name in inputs
        }
        self._sketches = Markup(margin=(8, 0, 0, 0))
        self.panel = pn.Column(
            self._preset,
            self._h_crit,
            *(editor.panel for editor in self._editors.values()),
            self._sketches,
            Period(workspace, state).panel,
            LinkedInputs(workspace, state).panel,
            pn.Row(
                Buttons("", {"toml": "Save scenario"}, self._save, state.report, width=112),
                Upload("Open scenario", self._open, state.report, accept=".toml,.txt", width=120),
                margin=(10, 0),
            ),
            width=306,
            sizing_mode="stretch_height",
            styles={
                "background": "var(--paper)",
                "padding": "10px 14px",
                "overflow": "hidden auto",
                "border-right": "1px solid var(--rule)",
            },
        )
        state.follow(self._display)

    def _edit(self, name: str, table: Table) -> None:
        time = self._state.settings.scenario.get("time", {})
        given = [preset["time"].get("flows_per_year") for preset in self._presets.values()]
        if name == VOLUME and (time.get("note") or time.get("flows_per_year") in given):
            # That rate described other flows. Only one that the visitor typed stays.
            time = {key: value for key, value in time.items() if key == "years"}
        self._state.edit(**{name: table}, time=time)

    def _load_preset(self, name: str) -> None:
        if name:
            preset, time = self._presets[name], self._state.settings.scenario.get("time", {})
            years = {"years": time["years"]} if "years" in time else {}
            self._state.change(scenario={**preset, "time": years | preset["time"]})

    def _save(self, _: str) -> Callable[[], File]:
        scenario = self._state.settings.checked_scenario().completed(self._workspace.fit.ensemble)
        return lambda: ("scenario.toml", scenario.to_toml().encode())

    def _open(self, content: bytes, name: str) -> None:
        scenario = Scenario.from_toml(files.decode(content, name), name)
        self._state.change(
            scenario=draft(Quadrature.of(self._workspace.fit.ensemble, scenario).scenario)
        )

    def _display(self, settings: Settings) -> None:
        scenario = settings.scenario
        self._h_crit.display(scenario["h_crit"])
        for name, editor in self._editors.items():
            editor.display(scenario[name])
        tables = ("volume", "direction", "friction", "inputs")
        same = (
            name
            for name, preset in self._presets.items()
            if all(preset.get(t) == scenario.get(t) for t in tables)
        )
        self._preset.display(next(same, ""))

    def sketch(self, settings: Settings) -> None:
        """Drawn with each frame, not with each slider event."""
        with suppress(InputError):
            scenario, design = settings.checked_scenario(), self._workspace.fit.ensemble.design
            volume = (
                sketches.volume_sketch(scenario.volume, design.inputs[VOLUME])
                if scenario.volume
                else ""
            )
            rose = sketches.compass_rose(scenario.direction) if scenario.direction else ""
            self._sketches.html = f'<div class="row">{volume}{rose}</div>'
