"""Running independent tasks as a Dask graph, on local threads or on a cluster."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found.
from threadpoolctl import ThreadpoolController
lazy import dask

from emulation.errors import InputError
lazy from emulation.grid import cluster

# Called with what is being done, the tasks finished and the tasks in all.
Progress = Callable[[str, int, int], None]
Task = Callable[[], Any]

_MOST_WORKERS = 1024
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

# Threads are made as they are needed, and kept: starting one takes a tenth of a map's time.
_HELPERS = ThreadPoolExecutor(_MOST_WORKERS, "helper")

# Found now: searching for them can deadlock with another thread that is loading a library.
_LIBRARIES = ThreadpoolController()


class _OneBlasThread:
    """One BLAS thread a task is fastest, and gives the same digits for any number of workers.

    The limit is global, so it lasts until the last of the threads that asked for it has finished.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_LIBRARIES.limit(limits=1))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _OneBlasThread()


@dataclass(frozen=True)
class Compute:
    """Where work runs: on `workers` threads (by default, one a core) or on a Dask `scheduler`."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None
    abandoned: Callable[[], bool] | None = None  # Once true, work stops with CancelledError.

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler:
            raise InputError("Give a number of workers or a scheduler, not both.")
        if self.workers is not None and not 1 <= self.workers <= _MOST_WORKERS:
            raise InputError(
                f"The number of workers must be from 1 to {_MOST_WORKERS}; got {self.workers}."
            )

    def labelled(self, prefix: str) -> Compute:
        """The same, with a prefix on what progress reports."""
        report = self.progress or (lambda *_: None)
        return replace(
            self, progress=lambda label, done, total: report(prefix + label, done, total)
        )

    @property
    def threads(self) -> int:
        """On this machine."""
        return self.workers or _CORES

    def _check_wanted(self) -> None:
        if self.abandoned and self.abandoned():
            raise CancelledError

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], label: str = ""
    ) -> list[Result]:
        """On this machine's threads, for work too short for a graph. A `label` reports progress."""
        results: dict[int, Result] = {}
        waiting = deque(enumerate(items))
        lock = threading.Lock()

        def work() -> None:
            try:
                while True:
                    with lock:
                        if not waiting:
                            return
                        index, item = waiting.popleft()
                    self._check_wanted()
                    results[index] = function(item)
                    if label and self.progress:
                        with lock:
                            self.progress(label, len(results), len(items))
            finally:
                with lock:
                    waiting.clear()  # After a failure or an interrupt, the others stop too.

        with one_blas_thread():
            helpers = [_HELPERS.submit(work) for _ in range(min(self.threads, len(items)) - 1)]
            work()
            for helper in helpers:
                helper.result()
        return [results[index] for index in range(len(items))]

    def run(
        self,
        keys: Sequence[int],
        prepare: Callable[[int], Task],
        collect: Callable[[int, Any], None],
    ) -> None:
        """For each key, `collect` the result of the task that `prepare` makes, as a Dask graph.

        Only the task leaves this process. Results are collected one at a time, in any order.
        """
        lock = threading.Lock()

        def finish(key: int, result: Any) -> None:
            with lock:
                collect(key, result)
            self._check_wanted()

        if not keys:
            return
        if self.scheduler:
            cluster.run(self.scheduler, keys, lambda key: partial(_on_worker, prepare(key)), finish)
            return
        graph = [dask.delayed(lambda key: finish(key, prepare(key)()))(key) for key in keys]
        with one_blas_thread():
            dask.compute(*graph, scheduler="threads", num_workers=self.workers)


def _on_worker(task: Task) -> Any:
    with one_blas_thread():
        return task()
