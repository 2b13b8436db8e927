"""The controls of one distribution."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn

from dashboard.fields import Field, Kinds
from dashboard.widgets import (
    Checks,
    Choice,
    Entry,
    Input,
    Quantity,
)

Table = dict[str, Any]


def numbers(text: str) -> list[Any]:
    """What is not a number is kept, for the scenario's own check to name."""

    def number(word: str) -> float | str:
        try:
            return float(word)
        except ValueError:
            return word

    return [number(word) for word in text.replace(",", " ").split()]


class Editor:
    """One distribution: its kind, and that kind's fields. Each kind remembers its values."""

    def __init__(
        self, label: str, kinds: Kinds, presets: list[Table], on_change: Callable[[Table], None]
    ):
        self._kinds, self._on_change = kinds, on_change
        self._memory = {
            kind: {"kind": kind} | {f.key: f.default for f in each if not f.optional}
            for kind, (_, each) in kinds.items()
        }
        self._memory |= {table["kind"]: table for table in reversed(presets)}
        self._controls: dict[str, Input] = {}
        self._built: tuple[object, ...] = ()
        self.table: Table = {}
        names = {kind: name for kind, (name, _) in kinds.items()}
        self._kind = Choice(
            label,
            names,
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
            return Quantity(field.label, help=field.help, on_change=put, **field.slider)
        if field.choices:
            return Choice(
                field.label, {each: each for each in field.choices}, help=field.help, on_change=put
            )
        return Entry(field.label, help=field.help, on_change=lambda text: put(numbers(text)))

    def _switch(self, field: Field, ticked: list[str]) -> None:
        self._set({**self.table, field.key: field.default if ticked else None})

    def display(self, table: Table) -> None:
        self.table = self._memory[table["kind"]] = table
        wanted = self._kinds[table["kind"]][1]
        layout = (table["kind"], *(field.key in table for field in wanted))
        shown: list[Input] = [self._kind]
        self._kind.display(table["kind"])
        for field in wanted:
            name = f"{table['kind']}.{field.key}"
            if field.optional:
                if f"{name}?" not in self._controls:
                    self._controls[f"{name}?"] = Checks(
                        "", {"on": field.optional}, on_change=partial(self._switch, field)
                    )
                shown.append(self._controls[f"{name}?"])
                shown[-1].display(["on"] * (field.key in table))
            if field.key in table:
                if name not in self._controls:
                    self._controls[name] = self._control(field)
                value = table[field.key]
                shown.append(self._controls[name])
                shown[-1].display(
                    " ".join(f"{v:.10g}" if isinstance(v, int | float) else v for v in value)
                    if isinstance(value, list)
                    else value
                )
        if layout != self._built:
            self._built, self.panel.objects = layout, shown
