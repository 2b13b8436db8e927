"""Progress and remarks, on standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from emulation.grid.tasks import Compute


def say(text: str) -> None:
    """Print a remark, unless it is empty."""
    if text:
        print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(workers: int | None = None, scheduler: str | None = None) -> Iterator[Compute]:
    """A bar in a terminal; in a log, a line for every tenth."""
    bars = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
    )
    tasks: dict[str, TaskID] = {}
    tenths: dict[str, int] = {}

    def draw(label: str, done: int, total: int) -> None:
        if label not in tasks:
            bars.start()
            tasks[label] = bars.add_task(label)
        bars.update(tasks[label], completed=done, total=total)

    def log(label: str, done: int, total: int) -> None:
        tenth = 10 * done // total
        if tenths.get(label) != tenth:
            tenths[label] = tenth
            say(f"{label}: {done / total:.0%}")

    try:
        yield Compute(workers, scheduler, draw if bars.console.is_terminal else log)
    finally:
        if tasks:
            bars.stop()
