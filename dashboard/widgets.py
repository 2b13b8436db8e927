"""The page's controls, drawn by `controls.js`.

Stock widgets wait 50 ms before they report a change, and lay the whole page out again whenever
text changes. Either would use up most of the time that a slider has.
"""

import asyncio
import base64
import logging
from collections.abc import Callable, Mapping
from html import escape
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from dashboard import assets
from dashboard.jobs import Pending
from emulation import InputError

MAX_UPLOAD = 1_000_000

File = tuple[str, bytes]


def explain(error: BaseException) -> str:
    """What to tell a visitor. Anything but bad input is a fault, and is logged too."""
    if isinstance(error, InputError | Pending):
        return str(error)
    logging.getLogger("ghaut").error("Unexpected failure", exc_info=error)
    return f"Something went wrong ({type(error).__name__}: {error})."


def tag(name: str, text: str, kind: str = "") -> str:
    """An element that holds text as text."""
    return f'<{name} class="{kind}">{escape(text)}</{name}>' if text else ""


def key(label: str, background: str) -> str:
    """An entry of a legend."""
    return f'<span><i style="background:{background}"></i>{escape(label)}</span>'


class Control(JSComponent):
    kind = param.String()
    label = param.String()
    help = param.String()
    options = param.List()

    _esm = assets.text("controls.js")
    _stylesheets: ClassVar = [assets.text("style.css")]
    _priority_changes: ClassVar = ["value"]
    _busy__ignore: ClassVar = ["value"]

    def __init__(self, label: str = "", options: Mapping[str, str] | None = None, **params: Any):
        """`options` maps each value to the text shown for it."""
        layout = {} if "width" in params else {"sizing_mode": "stretch_width"}
        params = {"margin": (2, 0), **layout, **params}
        super().__init__(
            kind=type(self).__name__.lower(),
            label=label,
            options=list((options or {}).items()),
            **params,
        )


class Input(Control):
    """A control with a value."""

    value = param.Parameter()

    def __init__(self, *args: Any, on_change: Callable[[Any], None], **params: Any):
        super().__init__(*args, **params)
        self._showing, self._on_change = False, on_change
        self.param.watch(self._changed, "value")

    def _changed(self, event: Any) -> None:
        if not self._showing:
            self._on_change(event.new)

    def display(self, value: Any) -> None:
        """Show a value that came from elsewhere, without reporting it as the visitor's."""
        self._showing = True
        try:
            self.value = value
        finally:
            self._showing = False


class Slider(Input):
    """A slider with typed entry. Typing can go beyond the slider's ends."""

    start = param.Number()
    end = param.Number()
    step = param.Number(1.0)
    log = param.Boolean()


class Choice(Input):
    heading = param.Boolean()


class Entry(Input):
    placeholder = param.String()


class Checks(Input):
    """Its value is the list of those that are ticked."""


class Tabs(Input):
    pass


class Buttons(Control):
    """`act(action)` may return a slow function that makes a file, which runs off the event loop."""

    def __init__(
        self,
        label: str,
        options: Mapping[str, str],
        act: Callable[[str], Callable[[], File] | None],
        report: Callable[[str], None],
        **params: Any,
    ):
        super().__init__(label, options, **params)
        self._act, self._report = act, report
        self.on_msg(self._pressed)

    async def _pressed(self, event: Any) -> None:
        reply = {"action": event.data["action"]}
        try:
            self._report("")
            if make := self._act(reply["action"]):
                reply["name"], content = await asyncio.to_thread(make)
                reply["content"] = base64.b64encode(content).decode()
        except Exception as error:
            self._report(f"{f'{self.label} failed: ' if self.label else ''}{explain(error)}")
        self._send_msg(reply)


class Upload(Control):
    accept = param.String()
    limit = param.Integer(MAX_UPLOAD)

    def __init__(
        self,
        label: str,
        receive: Callable[[bytes, str], None],
        report: Callable[[str], None],
        **params: Any,
    ):
        super().__init__(label, **params)
        self._receive, self._report = receive, report

    def _handle_msg(self, data: dict[str, str]) -> None:
        try:
            self._report("")
            content = base64.b64decode(data["content"])
            if len(content) > MAX_UPLOAD:
                raise InputError(
                    f"{data['name']} is larger than the limit of {MAX_UPLOAD / 1e6:g} MB."
                )
            self._receive(content, data["name"])
        except Exception as error:
            self._report(explain(error))


class Markup(Control):
    """Trusted HTML: whatever came from a user goes through `tag` or `escape` first."""

    html = param.String()

    def __init__(self, html: str = "", **params: Any):
        super().__init__(html=html, **params)


class Beacon(Control):
    frame = param.List([0, False], doc="Its number, and whether it is the last that is due.")
    query = param.String()
