"""Running a fit's tasks so that an interruption loses only those that had not finished."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from emulation import cache, files
from emulation.arrays import Array
from emulation.grid.tasks import Compute, Task

Arrays = dict[str, Array]
_STEPS = 1000


def folder(key: str) -> Path:
    """Where the finished tasks of an unfinished fit are."""
    return cache.folder("checkpoints", key)


def _read(path: Path) -> Arrays | None:
    try:
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except OSError, EOFError, TypeError, ValueError, zipfile.BadZipFile:
        return None


class Stages:
    """The stages of one fit, which report their progress as one."""

    def __init__(self, entry: Path, name: str, compute: Compute):
        self._entry = entry
        self._compute = compute
        self._label = f"{'Resuming' if any(entry.glob('*.npz')) else 'Fitting'} {name}"
        self._done = 0.0

    def _report(self, share: float) -> None:
        if self._compute.progress:
            self._compute.progress(self._label, round(_STEPS * share), _STEPS)

    def stream(
        self,
        stage: str,
        share: float,
        count: int,
        prepare: Callable[[int], Task],
        receive: Callable[[int, Arrays], None],
    ) -> None:
        """`receive` the result of each of `count` tasks, which are a `share` of the fit's work."""
        paths = [self._entry / f"{stage}-{key}.npz" for key in range(count)]
        finished = set()
        for key, path in enumerate(paths):
            if found := _read(path):
                receive(key, found)
                finished.add(key)

        def collect(key: int, result: Arrays) -> None:
            with files.atomic(paths[key]) as scratch, scratch.open("wb") as file:
                np.savez(file, allow_pickle=False, **result)
            receive(key, result)
            finished.add(key)
            self._report(self._done + share * len(finished) / count)

        waiting = [key for key in range(count) if key not in finished]
        if waiting or self._done + share > 1 - 1 / _STEPS:
            self._report(self._done + share * len(finished) / count)
        self._compute.run(waiting, prepare, collect)
        self._done += share

    def run(
        self, stage: str, share: float, count: int, prepare: Callable[[int], Task]
    ) -> list[Arrays]:
        """The same, for results that are small enough to be returned together."""
        results: dict[int, Arrays] = {}
        self.stream(stage, share, count, prepare, results.__setitem__)
        return [results[key] for key in range(count)]


@contextmanager
def resuming(key: str, name: str, compute: Compute) -> Iterator[Stages]:
    """Another process that wants the same fit waits, and then finds the work done."""
    with cache.writing(folder(key)):
        yield Stages(folder(key), name, compute)
