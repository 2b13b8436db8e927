"""Slow work that runs in the background, once for all visitors."""

import queue
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any

from emulation.grid.tasks import Compute

_GRACE = 1.0  # Seconds in which a visitor who has changed something can ask again.
_KEPT = 32


class Pending(Exception):
    """A result is not ready yet."""

    def __init__(self, label: str, fraction: float):
        super().__init__(f"Not ready yet. {label}: {fraction:.0%}.")
        self.label = label
        self.fraction = fraction


@dataclass
class _Job:
    work: Callable[[Compute], Any]
    label: str
    fraction: float = 0.0
    askers: set[Hashable] = field(default_factory=set)
    released: float = 0.0
    finished: bool = False
    result: Any = None
    error: Exception | None = None

    def report(self, label: str, done: int, total: int) -> None:
        self.label = label
        self.fraction = done / total

    def is_unwanted(self) -> bool:
        return not self.askers and time.monotonic() > self.released + _GRACE

    def run(self) -> None:
        if self.is_unwanted():
            raise CancelledError
        self.result = self.work(Compute(progress=self.report, abandoned=self.is_unwanted))


class Jobs:
    """Each lane runs one job at a time, so a short job need not wait behind a long one's queue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = OrderedDict[Hashable, _Job]()
        self._lanes: dict[str, queue.SimpleQueue[tuple[Hashable, _Job]]] = {}

    def result(
        self, lane: str, key: Hashable, label: str, work: Callable[[Compute], Any], asker: Hashable
    ) -> Any:
        """Start the work if need be; raise Pending until it is done. A failure is raised once."""
        with self._lock:
            if lane not in self._lanes:
                self._lanes[lane] = queue.SimpleQueue()
                threading.Thread(target=self._run, args=[self._lanes[lane]], daemon=True).start()
            if key not in self._jobs:
                self._jobs[key] = _Job(work, label, askers={asker})
                self._lanes[lane].put((key, self._jobs[key]))
            job = self._jobs[key]
            self._jobs.move_to_end(key)
            if not job.finished:
                job.askers.add(asker)
                raise Pending(job.label, job.fraction)
            if job.error:
                del self._jobs[key]
                raise job.error
        return job.result

    def release(self, asker: Hashable) -> None:
        """Stop the jobs that only this one wanted, unless it soon asks for them again."""
        with self._lock:
            for job in self._jobs.values():
                if asker in job.askers:
                    job.released = time.monotonic()
                    job.askers.remove(asker)

    def _run(self, lane: queue.SimpleQueue[tuple[Hashable, _Job]]) -> None:
        while True:
            key, job = lane.get()
            try:
                job.run()
            except Exception as error:
                job.error = error
            with self._lock:
                job.finished = True
                if isinstance(job.error, CancelledError):
                    del self._jobs[key]
                oldest_first = [old for old, each in self._jobs.items() if each.finished]
                for old in oldest_first[:-_KEPT]:
                    del self._jobs[old]
