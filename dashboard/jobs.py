"""Slow work that runs in the background, once for all visitors."""

import queue
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from emulation.grid.tasks import Compute

_PATIENCE = 10  # seconds after which a waiting job that nobody asks about is dropped
_KEPT = 32


class Pending(Exception):
    """A result is not ready yet."""

    def __init__(self, label: str, fraction: float):
        super().__init__(f"Not ready yet. {label}: {fraction:.0%}.")
        self.label, self.fraction = label, fraction


@dataclass
class _Job:
    work: Callable[[Compute], Any]
    label: str
    fraction: float = 0.0
    asked: float = field(default_factory=time.monotonic)
    finished: bool = False
    result: Any = None
    error: Exception | None = None

    def report(self, label: str, done: int, total: int) -> None:
        self.label, self.fraction = label, done / total


class Jobs:
    """Each lane runs one job at a time, so a short job need not wait behind a long one's queue."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._jobs = OrderedDict[Hashable, _Job]()
        self._lanes: dict[str, queue.SimpleQueue[tuple[Hashable, _Job]]] = {}

    def result(
        self,
        lane: str,
        key: Hashable,
        label: str,
        work: Callable[[Compute], Any],
        keep: bool = True,
    ) -> Any:
        """Start the work if need be; raise Pending until it is done. A failure is raised once."""
        with self._lock:
            if lane not in self._lanes:
                self._lanes[lane] = queue.SimpleQueue()
                threading.Thread(target=self._run, args=[self._lanes[lane]], daemon=True).start()
            if key not in self._jobs:
                self._jobs[key] = _Job(work, label)
                self._lanes[lane].put((key, self._jobs[key]))
            job = self._jobs[key]
            job.asked = time.monotonic()
            self._jobs.move_to_end(key)
            if not job.finished:
                raise Pending(job.label, job.fraction)
            if job.error or not keep:
                del self._jobs[key]
        if job.error:
            raise job.error
        return job.result

    def _run(self, lane: "queue.SimpleQueue[tuple[Hashable, _Job]]") -> None:
        while True:
            key, job = lane.get()
            with self._lock:
                for old in [old for old, each in self._jobs.items() if each.finished][:-_KEPT]:
                    del self._jobs[old]
                if time.monotonic() - job.asked > _PATIENCE:
                    del self._jobs[key]
                    continue
            try:
                job.result = job.work(Compute(progress=job.report))
            except Exception as error:
                job.error = error
            job.finished = True
