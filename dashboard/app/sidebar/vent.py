"""The controls of a vent, whose two coordinates have one distribution."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Upload
from dashboard.app.parts import FLOW_KEYS, Table, part_at, put
from dashboard.app.sidebar import fields
from dashboard.app.sidebar.editor import Editor
from dashboard.app.store import Store
from dashboard.plots.markup import tag
from emulation import Ensemble, InputError
from emulation.ensemble.familiar import VENT
from emulation.scenario.tables import by_input, laid_out
from emulation.scenario.vent_file import vent_table

_APART = {"kind": fields.SEPARATE}


class VentEditor(pn.viewable.Viewer):
    """Empty unless the ensemble has a vent's `inputs`. Apart, they take their `editors`' tables."""

    def __init__(
        self, ensemble: Ensemble, store: Store, presets: list[Table], editors: Mapping[str, Editor]
    ):
        super().__init__()
        self._ensemble = ensemble
        self._store = store
        self._presets = [preset.get("vent", _APART) for preset in presets]
        self._editors = editors
        self._editor: Editor | None = None
        self._raster = Upload(
            store, self._open_raster, label="Open a vent raster", accept=".tif,.tiff,.asc,.gz"
        )
        self._raster_note = stock.text()
        self.inputs: tuple[str, ...] = ()
        self.column = stock.stack()

    def __panel__(self) -> pn.Column:
        return self.column

    def _edit(self, table: Table) -> None:
        scenario = self._store.settings.scenario
        at = self._store.settings.edited
        part = part_at(scenario, at)
        tables = {n: each for n, each in by_input(part).items() if n not in self.inputs}
        kept = {key: value for key, value in part.items() if key not in FLOW_KEYS}
        if table == _APART:
            tables |= {name: self._editors[name].table for name in self.inputs}
        else:
            kept["vent"] = table
        self._store.change(scenario=put(scenario, at, kept | laid_out(tables)))

    def _open_raster(self, content: bytes, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"vent{Path(name).suffix[:5]}"
            path.write_bytes(content)
            try:
                table = vent_table(path)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error
        self._edit({"kind": "raster", "inputs": list(self.inputs), **table})

    def display(self, table: Table | None) -> None:
        """Show a scenario's `vent`, if it has one."""
        inputs = self._ensemble.design.inputs
        names = tuple(table["inputs"]) if table else self.inputs or VENT
        if not set(names) <= set(inputs):
            return
        if self._editor is None or names != self.inputs:
            kinds = fields.vent_kinds(*(inputs[name] for name in names))
            self._editor = Editor(self._store, ("vent",), "Vent", kinds, self._presets, self._edit)
            self.inputs = names
            self.column.objects = [self._editor, self._raster, self._raster_note]
        self._editor.display(table or _APART)
        weights = table.get("weights") if table else None
        self._raster.visible = self._raster_note.visible = bool(weights)
        if table and weights:
            size = f"{len(weights[0])} × {len(weights)} cells of {table['cell_size']:.4g} m"
            self._raster_note.object = tag("p", size, "quiet")
