"""The sidebar, which edits the scenario. It is built from the ensemble's inputs."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import panel as pn

from dashboard import fields
from dashboard.editor import Editor, Table
from dashboard.period import Period
from dashboard.sketches import sketch
from dashboard.state import Settings, State, Workspace, owned, tables_of
from dashboard.widgets import Buttons, Choice, File, Markup, Slider, Upload, tag
from emulation import Ensemble, InputError, Scenario, files
from emulation.ensemble.familiar import DEPTH, VENT
from emulation.scenario.distributions import marginal_of
from emulation.scenario.flows import Flows
from emulation.scenario.kinds import Distribution
from emulation.scenario.model import by_input, laid_out
from emulation.scenario.section import validated
from emulation.scenario.vent_file import vent_table
from emulation.words import capitalised, heading

_APART = {"kind": fields.SEPARATE}


def _threshold_slider(ensemble: Ensemble, on_change: Callable[[float], None]) -> Slider:
    quantity, (low, high) = ensemble.quantity, ensemble.usual_range
    if not quantity.less_is_worse:
        low, high = max(low / 2, ensemble.record.dry_cut[0]), high / 2
    noun = DEPTH if quantity.name == DEPTH else quantity.noun
    return Slider(
        heading(f"critical {noun}", quantity.unit),
        help=f"{capitalised(quantity.worse_than('this'))} is hazardous. Type 0 for any flow.",
        margin=(8, 0, 2, 0),
        on_change=on_change,
        **fields.logarithmic(low, max(high, 10 * low)),
    )


def _distributions(scenario: Table) -> tuple[dict[str, Table], Table | None]:
    return by_input(scenario), scenario.get("vent")


def _valid_volume(scenario: Table) -> Distribution | None:
    """None while a field is invalid. A rate waits through that with the flows it was given for."""
    with suppress(InputError):
        return validated(Scenario, {"volume": scenario.get("volume")}).volume
    return None


def _carried(before: Table, after: Table) -> Table:
    """The `time` of one scenario, with its rate carried to another's flows."""
    time = before.get("time", {})
    try:
        old = validated(Scenario, {"volume": _valid_volume(before), "time": time})
    except InputError:
        return time
    return tables_of(old.replace(volume=_valid_volume(after)))["time"]


class Sidebar:
    """One visitor's."""

    def __init__(self, workspace: Workspace, state: State):
        self._ensemble = ensemble = workspace.fit.ensemble
        self._state = state
        self._presets = {name: tables_of(each) for name, each in workspace.presets.items()}
        names = {"": "Custom", **{name: name for name in self._presets}}
        self._preset = Choice("Scenario", names, heading=True, on_change=self._load_preset)
        self._h_crit = _threshold_slider(ensemble, self._set_h_crit)
        given = [by_input(preset) for preset in self._presets.values()]
        self._editors = {
            name: Editor(
                capitalised(over.label),
                fields.kinds_for(over, ensemble.charted[0]),
                [tables[name] for tables in given if name in tables],
                partial(self._edit, name),
            )
            for name, over in ensemble.design.inputs.items()
        }
        self._vent: Editor | None = None
        self._vent_inputs: tuple[str, ...] = ()
        self._vent_panel = pn.Column(sizing_mode="stretch_width")
        self._raster = Upload(
            "Open a vent raster", self._open_raster, state.report, accept=".tif,.tiff,.asc,.gz"
        )
        self._raster_note = Markup()
        self._sketches = Markup(margin=(8, 0, 0, 0))
        first = [over.name for over in ensemble.charted if over.name not in VENT]
        later = sorted(self._editors.keys() - set(first), key=self._position)
        self.panel = pn.Column(
            self._preset,
            self._h_crit,
            *(self._editors[name].panel for name in first),
            self._sketches,
            Period(workspace, state).panel,
            self._vent_panel,
            *(self._editors[name].panel for name in later),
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

    def _position(self, name: str) -> tuple[bool, int]:
        """The vent's coordinates come under its heading."""
        return name not in VENT, list(self._editors).index(name)

    def _set_h_crit(self, value: float) -> None:
        scenario = self._state.settings.scenario | {"h_crit": value}
        self._state.change(scenario=scenario, own_h_crit=True)

    def _edit(self, name: str, table: Table) -> None:
        scenario = self._state.settings.scenario
        tables = scenario | laid_out(by_input(scenario) | {name: table})
        self._state.change(scenario=tables | {"time": _carried(scenario, tables)})

    def _edit_vent(self, table: Table) -> None:
        scenario = self._state.settings.scenario
        tables = {n: each for n, each in by_input(scenario).items() if n not in self._vent_inputs}
        kept = {key: scenario[key] for key in ("h_crit", "time")}
        if table == _APART:
            tables |= {name: self._editors[name].table for name in self._vent_inputs}
        else:
            kept["vent"] = table
        self._state.change(scenario=kept | laid_out(tables))

    def _open_raster(self, content: bytes, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"vent{Path(name).suffix[:5]}"
            path.write_bytes(content)
            try:
                table = vent_table(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error
        self._edit_vent({"kind": "raster", "inputs": list(self._vent_inputs), **table})

    def _load_preset(self, name: str) -> None:
        if not name:
            return
        settings, preset = self._state.settings, self._presets[name]
        time = settings.scenario.get("time", {})
        if settings.own_rate:
            time = _carried(settings.scenario, preset)
        else:
            time = {key: time[key] for key in time.keys() & {"years"}} | preset["time"]
        h_crit = (settings.scenario if settings.own_h_crit else preset)["h_crit"]
        self._state.change(scenario=preset | {"h_crit": h_crit, "time": time})

    def _save(self, _: str) -> Callable[[], File]:
        scenario = self._state.settings.checked_scenario().completed(self._ensemble)
        return lambda: ("scenario.toml", scenario.to_toml().encode())

    def _open(self, content: bytes, name: str) -> None:
        opened = Scenario.from_toml(files.decode(content, name), name)
        scenario = Flows.of(self._ensemble, opened).scenario
        own = owned(scenario, Scenario.default(self._ensemble))
        self._state.change(scenario=tables_of(scenario), **own)

    def _display_vent(self, table: Table | None) -> None:
        inputs = self._ensemble.design.inputs
        names = tuple(table["inputs"]) if table else self._vent_inputs or VENT
        if not set(names) <= set(inputs):
            return
        if self._vent is None or names != self._vent_inputs:
            presets = [preset.get("vent", _APART) for preset in self._presets.values()]
            kinds = fields.vent_kinds(*(inputs[name] for name in names))
            self._vent = Editor("Vent", kinds, presets, self._edit_vent)
            self._vent_inputs = names
            self._vent_panel.objects = [self._vent.panel, self._raster, self._raster_note]
        self._vent.display(table or _APART)
        weights = table.get("weights") if table else None
        self._raster.visible = self._raster_note.visible = bool(weights)
        if table and weights:
            size = f"{len(weights[0])} × {len(weights)} cells of {table['cell_size']:.4g} m"
            self._raster_note.html = tag("p", size, "quiet")

    def _display(self, settings: Settings) -> None:
        tables, vent = chosen = _distributions(settings.scenario)
        self._h_crit.display(settings.scenario["h_crit"])
        for name, editor in self._editors.items():
            editor.panel.visible = name in tables
            editor.display(tables.get(name, editor.table))
        self._display_vent(vent)
        same = (name for name, preset in self._presets.items() if _distributions(preset) == chosen)
        self._preset.display(next(same, ""))

    def sketch(self, settings: Settings) -> None:
        """Drawn with each frame, not with each slider event."""
        with suppress(InputError):
            charted = self._ensemble.charted
            wanted = [charted[0], *(over for over in charted[1:] if over.period)]
            given = Flows(self._ensemble, settings.checked_scenario()).independent
            pictures = [sketch(marginal_of(given[o.name], o)) for o in wanted if o.name in given]
            self._sketches.html = f'<div class="row">{"".join(pictures)}</div>'
