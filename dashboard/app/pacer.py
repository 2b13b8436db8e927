"""Redrawing without a queue: one frame is made or sent at a time, of the newest state."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from bokeh.document import Document
from bokeh.models import ColumnDataSource
from panel.io import hold
from panel.io.state import set_curdoc

from dashboard.app.controls.custom import Beacon

# Shows a frame, and may return the milliseconds after which another is due.
Show = Callable[[], int | None]

_POOL = ThreadPoolExecutor(2, "frames")
_SLOW_MS = 400


def _changes_data(event: object) -> bool:
    """These are sent last: new text repaints the plots at once, which fails on half-read data."""
    return isinstance(getattr(event, "model", None), ColumnDataSource)


class Pacer:
    """`make` runs off the event loop, which stays free to take in newer values.

    A slider sends its next value only when a frame has arrived, so frames never pile up.
    `slow` is called if one is long in coming.
    """

    def __init__(
        self, document: Document, beacon: Beacon, make: Callable[[], Show], slow: Callable[[], None]
    ):
        self._document = document
        self._loop = document.session_context.server_context.application_context.io_loop
        self._beacon = beacon
        self._make = make
        self._slow = slow
        self._wanted = self._making = False
        self._due = object()
        self._number = 1
        self._calm_at = 1
        self._again: int | None = None
        beacon.handlers["calm"] = self._calm

    @property
    def is_behind(self) -> bool:
        """Whether newer values were waiting when the last frame arrived, as they are in a drag."""
        return self._calm_at != self._number

    def start(self) -> None:
        """Draw the first frame into the page before it is sent, which saves a round trip."""
        self._again = self._make()()
        self._beacon.frame = [self._number, not self._again]

    def request(self) -> None:
        """Ask for a frame of whatever the state will be when one can be made."""
        self._wanted = self._making
        if not self._making:
            self._making = True
            self._later(self._slow, _SLOW_MS)
            _POOL.submit(self._make).add_done_callback(self._made)

    def wake(self) -> None:
        """`request`, from any thread."""
        self._on_loop(self.request)

    def _on_loop(self, callback: Callable[[], None]) -> None:
        if self._document.session_context:  # Else the visitor has left.
            self._document.add_next_tick_callback(callback)

    def _made(self, future: Future[Show]) -> None:
        self._on_loop(partial(self._show, future))

    def _show(self, future: Future[Show]) -> None:
        self._making = False
        self._number += 1
        self._later(None, None)
        with set_curdoc(self._document), hold(self._document):
            self._again = future.result()()
            self._beacon.frame = [self._number, not (self._again or self._wanted)]
            self._document.callbacks._held_events.sort(key=_changes_data)
        if self._wanted:
            self.request()

    def _calm(self, frame: int) -> None:
        """A frame has arrived, and no slider has a newer value."""
        self._calm_at = frame
        if frame == self._number and not self._making:
            self._later(self.request, self._again)

    def _later(self, callback: Callable[[], None] | None, milliseconds: int | None) -> None:
        """Replaces whatever was due. To cancel one of Bokeh's timeouts would race with its loop."""
        self._due = due = object()

        def fire() -> None:
            if callback and self._due is due:
                self._on_loop(callback)

        if callback and milliseconds:
            self._loop.add_callback(self._loop.call_later, milliseconds / 1000, fire)
