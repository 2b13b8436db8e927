"""The controls of one distribution."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Slider
from dashboard.app.parts import Table
from dashboard.app.sidebar.fields import Field, Kind
from dashboard.app.store import ControlPath, Store
from dashboard.plots.markup import tag


def _first_table(name: str, kind: Kind) -> Table:
    given = [each for each in kind.fields if not each.optional and each.default is not None]
    return {"kind": name, **kind.others, **{each.key: each.default for each in given}}


class Editor(pn.viewable.Viewer):
    """The kind of the distribution at `path`, and that kind's fields. Each remembers its values."""

    def __init__(
        self,
        store: Store,
        path: ControlPath,
        label: str,
        kinds: dict[str, Kind],
        presets: list[Table],
        edit: Callable[[Table], None],
    ):
        super().__init__()
        self._store = store
        self._path = path
        self._kinds = kinds
        self._edit = edit
        self._memory = {name: _first_table(name, kind) for name, kind in kinds.items()}
        self._memory |= {table["kind"]: table for table in reversed(presets)}
        self._controls: dict[ControlPath, Any] = {}
        self._switches: dict[tuple[str, str], Any] = {}
        self._helps: dict[str, Any] = {}
        self._kind = stock.select(
            label, {}, lambda kind: self._set(self._memory[kind]), css_classes=["heading"]
        )
        store.register(path, self._kind)
        self.table = presets[0]
        self.column = stock.stack()

    def __panel__(self) -> pn.Column:
        return self.column

    def _set(self, table: Table) -> None:
        self.display({key: value for key, value in table.items() if value is not None})
        self._edit(self.table)

    def _put(self, field: Field, value: Any) -> None:
        self._set({**self.table, field.key: value})

    def _new_control(self, field: Field) -> Any:
        put = partial(self._put, field)
        if field.slider:
            return stock.edited(
                Slider(label=field.label, help=field.help, doubtful=True, **field.slider), put
            )
        if field.choices:
            return stock.select(field.label, field.choices, put)
        return stock.list_entry(field.label, lambda text: put(field.parse(text)))

    def _control(self, field: Field) -> Any:
        path = (*self._path, self.table["kind"], field.key)
        if path not in self._controls:
            self._controls[path] = self._new_control(field)
            self._store.register(path, self._controls[path])
        control = self._controls[path]
        value = self.table[field.key]
        if isinstance(value, list):
            stock.display_list(control, field.show(value))
        else:
            stock.display(control, value)
        return control

    def _switch(self, field: Field) -> Any:
        key = (self.table["kind"], field.optional)
        if key not in self._switches:
            self._switches[key] = stock.checkbox(
                field.optional, lambda ticked: self._put(field, field.default if ticked else None)
            )
        stock.display_tick(self._switches[key], field.key in self.table)
        return self._switches[key]

    def _help(self, field: Field) -> Any:
        if field.help not in self._helps:
            self._helps[field.help] = stock.text(tag("p", field.help, "quiet"))
        return self._helps[field.help]

    def display(self, table: Table) -> None:
        """Show a table, without reporting it as the visitor's."""
        if self.column.objects and table == self.table:  # Most changes are to one editor of many.
            return
        chosen = table["kind"]
        self.table = self._memory[chosen] = table
        kinds = {k: kind.name for k, kind in self._kinds.items() if kind.offered or k == chosen}
        stock.display(self._kind, chosen, options=stock.by_words(kinds))
        shown = [self._kind]
        for field in self._kinds[chosen].fields:
            if field.optional:
                shown.append(self._switch(field))
            if field.key in table:
                shown.append(self._control(field))
            if field.help and not field.slider:  # A slider has its own.
                shown.append(self._help(field))
        if shown != self.column.objects:
            self.column.objects = shown
