"""Running tasks on a Dask cluster, which may lose its workers or have another release."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker, wait

from emulation import files
from emulation.errors import InputError

_CONNECT_SECONDS = 10
_WORKER_SECONDS = 30
_PATIENCE_SECONDS = 2


class _Workers:
    """Each is asked for its release before any of its results is used."""

    def __init__(self, client: Client, address: str):
        self._client = client
        self._address = address
        self._checked: set[str] = set()

    def threads(self) -> int:
        """Of them all, once there is one."""
        try:
            self._client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(
                f"The cluster at {self._address} has had no workers for {_WORKER_SECONDS} s. "
                "Finished work is kept: start some, and run the command again to resume."
            ) from error
        threads = self._client.nthreads()
        new = list(threads.keys() - self._checked)
        found = self._client.run(version, "ghaut", workers=new, on_error="return") if new else {}
        for worker, release in found.items():
            if release != files.VERSION and not isinstance(release, OSError):
                theirs = f"Ghaut {release}" if isinstance(release, str) else "no Ghaut"
                raise InputError(
                    f"The worker {worker} has {theirs}, but this is release {files.VERSION}. "
                    "Install the same release on every worker."
                )
        self._checked.update(new)
        return sum(threads.values())


def run(
    address: str,
    keys: Sequence[int],
    prepare: Callable[[int], Callable[[], Any]],
    finish: Callable[[int, Any], None],
) -> None:
    """As `Compute.run`. A task carries its own data, so a lost worker's share is run again."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, client.as_current():
        workers = _Workers(client, address)
        waiting = iter(keys)
        running: dict[Any, int] = {}
        try:
            while True:
                finished = [future for future in running if future.done()]
                room = max(32, 3 * workers.threads())
                for future in finished:
                    finish(running.pop(future), future.result())
                for key in islice(waiting, max(room - len(running), 0)):
                    running[client.submit(prepare(key), pure=False)] = key
                if not running:
                    return
                with suppress(TimeoutError):
                    wait(list(running), _PATIENCE_SECONDS, "FIRST_COMPLETED")
        except (OSError, ImportError, CancelledError, KilledWorker) as error:
            raise InputError(
                f"The cluster at {address} failed: {error}. Finished work is kept: run the "
                "command again to resume."
            ) from error
