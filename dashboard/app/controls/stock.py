"""Panel's widgets in the page's style, and telling a visitor's edit from a value that is shown."""

from collections import Counter
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any

import panel as pn

from dashboard.app.controls.custom import STYLESHEETS, Slider
from dashboard.app.store import Store

Edit = Callable[[Any], None]

_DISPLAYING = ContextVar("displaying", default=False)
_LOOK: dict[str, Any] = {"margin": 0, "sizing_mode": "stretch_width", "stylesheets": STYLESHEETS}
# A column's empty scroll button would take a gap, and its parent would limit its height.
_BARE = (
    ".scroll-button { display: none !important } :host, :host > * { max-height: none !important }"
)
_LETTERS_A_LINE = 33


def assign(target: Any, **values: Any) -> None:
    """Set some parameters, in order. Even to set one to its own value would slow a drag."""
    for name, value in values.items():
        if getattr(target, name) != value:
            setattr(target, name, value)


def display(widget: Any, value: Any, **others: Any) -> None:
    """Show a value that came from elsewhere, without reporting it as the visitor's."""
    token = _DISPLAYING.set(True)
    try:
        assign(widget, **others, value=value)
    finally:
        _DISPLAYING.reset(token)


def edited[Widget](widget: Widget, edit: Edit) -> Widget:
    """The same widget, which calls `edit` with each value that the visitor gives it."""

    def changed(event: Any) -> None:
        if not _DISPLAYING.get():
            edit(event.new)

    widget.param.watch(changed, "value")  # type: ignore[attr-defined]
    return widget


def flag(widget: Any, invalid: bool) -> None:
    """Mark the control that an error is about, or stop marking it."""
    if isinstance(widget, Slider):
        widget.invalid = invalid
    else:
        others = [name for name in widget.css_classes if name != "invalid"]
        widget.css_classes = [*others, "invalid"] if invalid else others


def by_words(choices: Mapping[Any, str]) -> dict[str, Any]:
    """Values and their words, the other way round, as Panel takes them. Repeats are numbered."""
    found = {}
    seen = Counter[str]()
    for value, words in choices.items():
        seen[words] += 1
        found[f"{words} ({seen[words]})" if seen[words] > 1 else words] = value
    return found


def select(label: str, choices: Mapping[Any, str], edit: Edit, **params: Any) -> pn.widgets.Select:
    """One of some values, each with its words."""
    menu = pn.widgets.Select(label=label, options=by_words(choices), **(_LOOK | params))
    return edited(menu, edit)


def checkbox(label: str, edit: Edit, **params: Any) -> pn.widgets.CheckBoxGroup:
    """On or off. It is a group of one, as a lone Checkbox has no label for a screen reader."""
    box = pn.widgets.CheckBoxGroup(options=[label], **(_LOOK | params))
    return edited(box, lambda ticked: edit(bool(ticked)))


def display_tick(box: pn.widgets.CheckBoxGroup, ticked: object, **others: Any) -> None:
    """`display`, for a `checkbox`."""
    display(box, list(box.options) if ticked else [], **others)


def checkboxes(choices: Mapping[Any, str], edit: Edit) -> pn.widgets.CheckBoxGroup:
    """Any of some values."""
    return edited(pn.widgets.CheckBoxGroup(options=by_words(choices), **_LOOK), edit)


def entry(label: str, edit: Edit, **params: Any) -> pn.widgets.TextInput:
    """A line of text."""
    return edited(pn.widgets.TextInput(label=label, **(_LOOK | params)), edit)


def list_entry(label: str, edit: Edit, **params: Any) -> pn.widgets.TextAreaInput:
    """For a list of numbers, which `display_list` shows whole."""
    area = pn.widgets.TextAreaInput(
        label=label, max_length=200_000, rows=1, resizable=False, **(_LOOK | params)
    )
    return edited(area, edit)


def display_list(area: pn.widgets.TextAreaInput, text: str) -> None:
    """With as many lines as it needs, up to a point."""
    display(area, text, rows=min(len(text) // _LETTERS_A_LINE + 1, 8))


def button(label: str, act: Callable[[], Any], store: Store, **params: Any) -> pn.widgets.Button:
    """A failure of its action is reported."""

    def pressed(_: object) -> None:
        with store.reporting():
            act()

    return plain_button(label, pressed, **params)


def plain_button(label: str, pressed: Callable[[Any], Any], **params: Any) -> pn.widgets.Button:
    """`pressed` may be a coroutine function."""
    return pn.widgets.Button(label=label, on_click=pressed, **(_LOOK | params))


def text(html: str = "", **params: Any) -> pn.pane.HTML:
    """Trusted HTML: whatever came from a user goes through `tag` or `escape` first."""
    return pn.pane.HTML(html, disable_math=True, **(_LOOK | params))


def stack(*objects: Any, **params: Any) -> pn.Column:
    """Controls, one above another."""
    look = {
        "sizing_mode": "stretch_width",
        "margin": 0,
        "styles": {"gap": "6px"},
        "stylesheets": [_BARE],
    }
    return pn.Column(*objects, **(look | params))


def side_by_side(*objects: Any, **params: Any) -> pn.Row:
    """Controls that share a line."""
    return pn.Row(*objects, sizing_mode="stretch_width", styles={"gap": "6px"}, **params)
