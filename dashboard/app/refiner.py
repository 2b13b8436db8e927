"""Making a visitor's final frame in the background, while its draft stands on the page."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from dashboard.app.jobs import Pending
from emulation import Fit
from emulation.grid.tasks import Compute

# One at a time, as each uses every core, and the next may want the same events.
LANE = ThreadPoolExecutor(1, "refining")


@dataclass
class _Attempt[Frame]:
    key: object
    abandoned: threading.Event = field(default_factory=threading.Event)
    future: Future[Frame] = field(init=False)
    pending: Pending | None = None

    def report(self, label: str, done: int, total: int) -> None:
        self.pending = Pending(label, done / total)


class Refiner[Frame]:
    """One visitor's. It calls `done`, from its own thread, when a frame is ready.

    What was predicted before an attempt was abandoned is kept.
    """

    def __init__(self, fit: Fit, done: Callable[[], None]):
        self._fit = fit
        self._done = done
        self._attempt: _Attempt[Frame] | None = None

    def result(self, key: object, make: Callable[[Fit], Frame]) -> Frame | None:
        """Start to `make` the frame for a key, if need be. None until it is done."""
        attempt = self._attempt
        if attempt is None or attempt.key is not key:
            self.abandon()
            attempt = self._attempt = _Attempt(key)
            fit = self._fit.using(
                Compute(progress=attempt.report, abandoned=attempt.abandoned.is_set)
            )
            attempt.future = LANE.submit(make, fit)
            attempt.future.add_done_callback(partial(self._finished, attempt))
        if attempt.abandoned.is_set() or not attempt.future.done():
            return None
        self._attempt = None
        return attempt.future.result()

    @property
    def pending(self) -> Pending | None:
        """How far it has got, if the work is long enough to say."""
        attempt = self._attempt
        return attempt.pending if attempt else None

    def _finished(self, attempt: _Attempt[Frame], _: object) -> None:
        if not attempt.abandoned.is_set():
            self._done()

    def abandon(self) -> None:
        """Free the cores for the next draft."""
        attempt = self._attempt
        self._attempt = None
        if attempt:
            attempt.abandoned.set()
