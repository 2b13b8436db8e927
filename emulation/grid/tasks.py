"""Running independent tasks as a Dask graph, on local threads or on a cluster."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from threadpoolctl import threadpool_limits

from emulation.errors import InputError

# Called with what is being done, the tasks finished and the tasks in all.
Progress = Callable[[str, int, int], None]
Task = Callable[[], Any]

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 60


@dataclass(frozen=True)
class Compute:
    """Where work runs: on `workers` threads (by default, one a core) or on a Dask `scheduler`."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler:
            raise InputError("Give a number of workers or a scheduler, not both.")
        if self.workers is not None and not 1 <= self.workers <= 1024:
            raise InputError(f"The number of workers must be from 1 to 1024; got {self.workers}.")

    def labelled(self, prefix: str) -> "Compute":
        """The same, with a prefix on what progress reports."""
        report = self.progress or (lambda *_: None)
        return replace(
            self, progress=lambda label, done, total: report(prefix + label, done, total)
        )

    def run(
        self,
        label: str,
        keys: Sequence[int],
        prepare: Callable[[int], Task],
        collect: Callable[[int, Any], None],
        finished: int = 0,
    ) -> None:
        """For each key, `collect` the result of the task that `prepare` makes.

        Only the task leaves this process. Results are collected one at a time, in any order.
        """
        lock, total = threading.Lock(), finished + len(keys)
        report = self.progress or (lambda *_: None)

        def finish(key: int, result: Any) -> None:
            nonlocal finished
            with lock:
                collect(key, result)
                finished += 1
                report(label, finished, total)

        report(label, finished, total)
        if self.scheduler:
            _on_cluster(self.scheduler, keys, prepare, finish)
            return
        import dask  # Slow to import, and a cached map does not need it.

        graph = [dask.delayed(lambda key: finish(key, prepare(key)()))(key) for key in keys]
        # One BLAS thread a task is fastest, and gives the same digits for any number of workers.
        with threadpool_limits(1):
            dask.compute(*graph, scheduler="threads", num_workers=self.workers)


def _on_worker(task: Task) -> Any:
    threadpool_limits(1)
    return task()


def _on_cluster(
    address: str,
    keys: Sequence[int],
    prepare: Callable[[int], Task],
    finish: Callable[[int, Any], None],
) -> None:
    from concurrent.futures import CancelledError

    from distributed import Client, KilledWorker, as_completed

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            waiting, running, done = iter(keys), dict[Any, int](), as_completed(loop=client.loop)

            def submit(count: int) -> None:
                # A task carries its own data, so a lost worker's share can be run again.
                for key in islice(waiting, count):
                    future = client.submit(_on_worker, prepare(key), pure=False)
                    running[future] = key
                    done.add(future)

            submit(max(32, 3 * sum(client.nthreads().values())))
            for future in done:
                finish(running.pop(future), future.result())
                submit(1)
        except (OSError, ImportError, CancelledError, KilledWorker) as error:
            raise InputError(
                f"The cluster at {address} failed: {error}. It needs workers that have this "
                "release of Ghaut. Finished blocks are kept: run the command again to resume."
            ) from error
