"""The sidebar's controls of the scenario. It shows only those that bear on the present view."""

from contextlib import suppress
from functools import partial

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Slider, Upload
from dashboard.app.controls.ranges import logarithmic
from dashboard.app.downloads import Downloads, File
from dashboard.app.parts import ALTERNATIVES, SOURCES, Table, as_seen, part_at, put
from dashboard.app.settings import Settings, owned, tables_of
from dashboard.app.sidebar import fields
from dashboard.app.sidebar.editor import Editor
from dashboard.app.sidebar.parts import PartsEditor
from dashboard.app.sidebar.period import Period
from dashboard.app.sidebar.sketches import sketch
from dashboard.app.sidebar.vent import VentEditor
from dashboard.app.store import Store
from dashboard.app.workspace import Workspace
from dashboard.products.options import Needs
from emulation import Ensemble, InputError, Scenario, files
from emulation.ensemble.familiar import DEPTH, VENT
from emulation.scenario.distributions import marginal_of
from emulation.scenario.flows import Flows
from emulation.scenario.kinds import Distribution
from emulation.scenario.outlook import Outlook
from emulation.scenario.section import validated
from emulation.scenario.tables import by_input, keys_of, laid_out
from emulation.words import capitalised, heading


def _threshold_slider(ensemble: Ensemble, label: str = "") -> Slider:
    quantity = ensemble.quantity
    low, high = ensemble.usual_range
    if not quantity.less_is_worse:
        low = max(low / 2, ensemble.record.dry_cut[0])
        high = high / 2
    noun = DEPTH if quantity.name == DEPTH else quantity.noun
    return Slider(
        label=heading(label or f"critical {noun}", quantity.unit),
        help=f"{capitalised(quantity.worse_than('this'))} is hazardous. Type 0 for any flow.",
        css_classes=[] if label else ["heading"],
        doubtful=True,
        **logarithmic(low, max(high, 10 * low)),
    )


def _parts(scenario: Table) -> list[list[Table]]:
    return [scenario.get(kind) or [] for kind in (SOURCES, ALTERNATIVES)]


def _flows(scenario: Table) -> object:
    """What makes two scenarios the same preset: all but the threshold and the time."""
    return as_seen(scenario, ()), _parts(scenario)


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


class ScenarioControls(pn.viewable.Viewer):
    """One visitor's."""

    def __init__(self, workspace: Workspace, store: Store, downloads: Downloads):
        super().__init__()
        self._ensemble = ensemble = workspace.fit.ensemble
        self._store = store
        self._presets = {name: tables_of(each) for name, each in workspace.presets.items()}
        names = {"": "Your own", **{name: name for name in self._presets}}
        self._preset = stock.select("Scenario", names, self._load_preset, css_classes=["heading"])
        self._h_crit = stock.edited(_threshold_slider(ensemble), self._set_h_crit)
        store.register(("h_crit",), self._h_crit)
        self._period = Period(ensemble, store)
        self._parts = PartsEditor(ensemble, store, partial(_threshold_slider, ensemble))
        self._editors = {name: self._editor(name) for name in ensemble.design.inputs}
        self._vent = VentEditor(ensemble, store, list(self._presets.values()), self._editors)
        self._sketches = stock.text()
        self._sketched: object = None
        self._files = stock.side_by_side(
            downloads.button("Save scenario", self._saved),
            Upload(store, self._open, label="Open scenario", accept=".toml,.txt"),
        )
        first = [over.name for over in ensemble.charted if over.name not in VENT]
        # The vent's coordinates come under its heading.
        later = sorted((n for n in self._editors if n not in first), key=lambda n: n not in VENT)
        self._column = stock.stack(
            self._h_crit,
            self._period,
            self._preset,
            self._parts,
            *(self._editors[name] for name in first),
            self._sketches,
            self._vent,
            *(self._editors[name] for name in later),
            self._files,
            styles={"gap": "12px"},
        )
        store.follow(self._display, "scenario", "editing", "view", "options")

    def __panel__(self) -> pn.Column:
        return self._column

    def _editor(self, name: str) -> Editor:
        over = self._ensemble.design.inputs[name]
        given = map(by_input, self._presets.values())
        return Editor(
            self._store,
            keys_of(name),
            capitalised(over.label),
            fields.kinds_for(over, self._ensemble.charted[0]),
            [tables[name] for tables in given if name in tables],
            partial(self._edit, name),
        )

    def _set_h_crit(self, value: float) -> None:
        scenario = self._store.settings.scenario | {"h_crit": value}
        self._store.change(scenario=scenario, own_h_crit=True)

    def _edit(self, name: str, table: Table) -> None:
        scenario = self._store.settings.scenario
        at = self._store.settings.edited
        part = part_at(scenario, at)
        tables = put(scenario, at, part | laid_out(by_input(part) | {name: table}))
        self._store.change(scenario=tables | {"time": _carried(scenario, tables)})

    def _load_preset(self, name: str) -> None:
        if not name:
            return
        settings = self._store.settings
        preset = self._presets[name]
        time = settings.scenario["time"]
        if settings.own_rate:
            time = _carried(settings.scenario, preset)
        else:
            time = {key: time[key] for key in time.keys() & {"years"}} | preset["time"]
        h_crit = (settings.scenario if settings.own_h_crit else preset)["h_crit"]
        self._store.change(scenario=preset | {"h_crit": h_crit, "time": time})

    def _saved(self, settings: Settings) -> File:
        scenario = settings.checked_scenario(Needs()).completed(self._ensemble)
        return File("scenario.toml", scenario.to_toml().encode())

    def _open(self, content: bytes, name: str) -> None:
        opened = Scenario.from_toml(files.decode(content, name), name)
        scenario = Outlook.of(self._ensemble, opened).scenario
        own = owned(scenario, Scenario.default(self._ensemble))
        self._store.change(scenario=tables_of(scenario), **own)

    def _display(self, settings: Settings) -> None:
        needs = settings.needs(self._ensemble)
        whole = needs.flows and not needs.fixed
        tables, vent = as_seen(settings.scenario, settings.edited)
        stock.display(self._h_crit, settings.scenario["h_crit"], visible=needs.h_crit)
        self._period.column.visible = (
            needs.period or settings.model.yearly or (whole and settings.has_sources)
        )
        for name, editor in self._editors.items():
            editor.column.visible = needs.flows and name in tables and name not in needs.fixed
            editor.display(tables.get(name, editor.table))
        self._vent.display(vent)
        self._vent.column.visible = needs.flows and bool(set(self._vent.inputs) - set(needs.fixed))
        chosen = _flows(settings.scenario)
        same = (name for name, preset in self._presets.items() if _flows(preset) == chosen)
        stock.display(self._preset, next(same, ""), visible=whole)
        self._parts.column.visible = whole or (needs.flows and any(_parts(settings.scenario)))
        self._sketches.visible = self._files.visible = whole

    def sketch(self, settings: Settings) -> None:
        """Drawn with each frame, not with each slider event."""
        if (chosen := as_seen(settings.scenario, settings.edited)) == self._sketched:
            return
        self._sketched = chosen
        tables, vent = chosen
        leading, *others = self._ensemble.charted
        pictures = []
        with suppress(InputError):
            scenario = validated(Scenario, laid_out(tables) | {"vent": vent})
            given = Flows(self._ensemble, scenario).independent
            wanted = [leading, *(over for over in others if over.period)]
            pictures = [sketch(marginal_of(given[o.name], o)) for o in wanted if o.name in given]
        self._sketches.object = f'<div class="sketches">{"".join(pictures)}</div>'
