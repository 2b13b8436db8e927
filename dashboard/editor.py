"""The controls of one distribution."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from dashboard.fields import Field, Kind
from dashboard.widgets import Checks, Choice, Entry, Input, Slider

Table = dict[str, Any]


def _first_table(name: str, kind: Kind) -> Table:
    given = [each for each in kind.fields if not each.optional and each.default is not None]
    return {"kind": name, **kind.others, **{each.key: each.default for each in given}}


class Editor:
    """One distribution: its kind, and that kind's fields. Each kind remembers its values."""

    def __init__(
        self,
        label: str,
        kinds: dict[str, Kind],
        presets: list[Table],
        on_change: Callable[[Table], None],
    ):
        self._kinds, self._on_change = kinds, on_change
        self._memory = {name: _first_table(name, kind) for name, kind in kinds.items()}
        self._memory |= {table["kind"]: table for table in reversed(presets)}
        self._controls: dict[str, Input] = {}
        self._built: tuple[object, ...] = ()
        self.table = presets[0]
        self._kind = Choice(
            label,
            heading=True,
            margin=(9, 0, 2, 0),
            on_change=lambda kind: self._set(self._memory[kind]),
        )
        self.panel = pn.Column(sizing_mode="stretch_width")

    def _set(self, table: Table) -> None:
        self.display({key: value for key, value in table.items() if value is not None})
        self._on_change(self.table)

    def _control(self, field: Field) -> Input:
        def put(value: Any) -> None:
            self._set({**self.table, field.key: value})

        if field.slider:
            return Slider(field.label, help=field.help, on_change=put, **field.slider)
        if field.choices:
            choices = {each: each for each in field.choices}
            return Choice(field.label, choices, help=field.help, on_change=put)
        return Entry(field.label, help=field.help, on_change=lambda text: put(field.parse(text)))

    def _switch(self, field: Field, ticked: list[str]) -> None:
        self._set({**self.table, field.key: field.default if ticked else None})

    def display(self, table: Table) -> None:
        """Show a table, without reporting it as the visitor's."""
        chosen = table["kind"]
        if self._built and table == self.table:  # Most frames change one editor of many.
            return
        self.table = self._memory[chosen] = table
        wanted = self._kinds[chosen].fields
        layout = (chosen, *(field.key in table for field in wanted))
        shown: list[Input] = [self._kind]
        kinds = self._kinds.items()
        self._kind.options = [(k, kind.name) for k, kind in kinds if kind.offered or k == chosen]
        self._kind.display(chosen)
        for field in wanted:
            name = f"{chosen}.{field.key}"
            if field.optional:
                if f"{name}?" not in self._controls:
                    self._controls[f"{name}?"] = Checks(
                        "", {"on": field.optional}, on_change=partial(self._switch, field)
                    )
                shown.append(self._controls[f"{name}?"])
                shown[-1].display(["on"] if field.key in table else [])
            if field.key in table:
                if name not in self._controls:
                    self._controls[name] = self._control(field)
                value = table[field.key]
                shown.append(self._controls[name])
                shown[-1].display(field.show(value) if isinstance(value, list) else value)
        if layout != self._built:
            self._built, self.panel.objects = layout, shown
