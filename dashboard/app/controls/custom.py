"""The page's own components. `python -m benchmarks controls` times the stock ones instead."""

import base64
from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from dashboard import assets
from dashboard.app.store import Store
from emulation import InputError

MAX_UPLOAD = 1_000_000
TABLE_FILES = ".csv,.tsv,.txt,.xlsx"
STYLESHEETS = [assets.text("sheet.css"), assets.text("controls.css")]


class _Component(JSComponent):
    """`controls.js` draws it with the function that its `kind` names."""

    kind = param.String()

    _esm = assets.text("controls.js")
    _stylesheets: ClassVar = STYLESHEETS

    def __init__(self, **params: Any):
        layout = {"margin": 0, "sizing_mode": "stretch_width"}
        super().__init__(kind=type(self).__name__.lower(), **(layout | params))


class Slider(_Component):
    """With a box for any number, or for text that is none. It sends one value a frame.

    If it is `doubtful`, a button turns its value into three percentiles, and back.
    """

    label = param.String()
    help = param.String()
    value = param.Parameter()
    start = param.Number()
    end = param.Number()
    step = param.Number(1.0)
    log = param.Boolean()
    doubtful = param.Boolean()
    invalid = param.Boolean()

    _priority_changes: ClassVar = ["value"]
    _busy__ignore: ClassVar = ["value"]


class Upload(_Component):
    """It sends no more of a file than is needed to refuse it."""

    label = param.String()
    accept = param.String()
    limit = param.Integer(MAX_UPLOAD)

    def __init__(self, store: Store, receive: Callable[[bytes, str], None], **params: Any):
        super().__init__(**params)
        self._store = store
        self._receive = receive

    def _handle_msg(self, data: dict[str, str]) -> None:
        with self._store.reporting():
            content = base64.b64decode(data["content"])
            if len(content) > self.limit:
                limit = f"{self.limit / 1e6:g} MB"
                raise InputError(f"{data['name']} is larger than the limit of {limit}.")
            self._receive(content, data["name"])


class Beacon(JSComponent):
    """The server's end of `page.js`. Each key of a message from it goes to one of `handlers`."""

    frame = param.List([0, False], doc="Its number, and whether it is the last that is due.")
    address = param.List(["", 0], doc="The query, and how many steps there have been to undo.")
    view = param.String()
    extent = param.Parameter(doc="That with which the maps open.")

    _esm = assets.text("page.js")

    def __init__(self, **params: Any):
        super().__init__(width=0, height=0, margin=0, **params)
        self.handlers: dict[str, Callable[[Any], None]] = {"ping": lambda _: self.tell(pong=True)}

    def _handle_msg(self, data: dict[str, Any]) -> None:
        for key, value in data.items():
            self.handlers[key](value)

    def tell(self, **message: Any) -> None:
        """Send the browser a message."""
        self._send_msg(message)
