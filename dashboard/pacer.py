"""Redrawing without a queue: one frame is made or sent at a time, of the newest state."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from bokeh.document import Document
from panel.io import hold
from panel.io.state import set_curdoc

from dashboard.widgets import Beacon

# Shows a frame, and may return the milliseconds after which another is due.
Show = Callable[[], int | None]

_POOL = ThreadPoolExecutor(2, "frames")
_UNSEEN_MS = 2000  # A sleeping tab cannot be waited for.


class Pacer:
    """`make` runs off the event loop, which stays free to take in newer slider values."""

    def __init__(self, document: Document, make: Callable[[], Show]):
        self.beacon = Beacon(width=0, margin=0)
        self.beacon.on_msg(lambda event: self._received(event.data["frame"]))
        self._document, self._make = document, make
        self._wanted = self._making = self._sending = False
        self._timer: Any = None
        self._number = 1
        self._again: int | None = None

    def start(self) -> None:
        """Draw the first frame into the page before it is sent, which saves a round trip."""
        self._again, self._sending = self._make()(), True
        self.beacon.frame = [self._number, not self._again]

    def request(self) -> None:
        self._wanted = True
        if not (self._making or self._sending):
            self._wanted, self._making = False, True
            self._later(None, None)
            _POOL.submit(self._make).add_done_callback(self._made)

    def _made(self, future: Future[Show]) -> None:
        if self._document.session_context:  # Else the visitor has left.
            self._document.add_next_tick_callback(partial(self._show, future))

    def _show(self, future: Future[Show]) -> None:
        self._making, self._sending, self._again = False, True, None
        self._number += 1
        self._later(partial(self._received, self._number), _UNSEEN_MS)
        with set_curdoc(self._document), hold(self._document):
            self._again = future.result()()
            self.beacon.frame = [self._number, not (self._again or self._wanted)]

    def _received(self, frame: int) -> None:
        if self._sending and frame >= self._number:
            self._sending = False
            self._later(self.request, None if self._wanted else self._again)
            if self._wanted:
                self.request()

    def _later(self, callback: Callable[[], None] | None, milliseconds: int | None) -> None:
        """Replaces whatever was due."""
        with suppress(ValueError):  # It has already run.
            self._timer = self._timer and self._document.remove_timeout_callback(self._timer)
        if callback and milliseconds:
            self._timer = self._document.add_timeout_callback(callback, milliseconds)
