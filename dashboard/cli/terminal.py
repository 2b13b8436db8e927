"""What the commands share: progress on standard error, and reading their compound options."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)

from emulation import Ensemble, InputError, Zone, files, read_zones
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.readers.places import read_places
from emulation.grid.tasks import Compute
from emulation.risk import Exposure, read_exposure
from emulation.risk.exposure import EXAMPLE


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def progress(workers: int | None = None, scheduler: str | None = None) -> Iterator[Compute]:
    """A bar in a terminal; in a log, a line for every tenth."""
    console, tasks, tenths = Console(stderr=True), dict[str, TaskID](), dict[str, int]()
    columns = (
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
    )
    bars = Progress(*columns, console=console)

    def report(label: str, done: int, total: int) -> None:
        if console.is_terminal:
            bars.start()
            tasks[label] = tasks[label] if label in tasks else bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)
        elif tenths.get(label) != 10 * done // total:
            tenths[label] = 10 * done // total
            say(f"{label}: {done / total:.0%}")

    try:
        yield Compute(workers, scheduler, report)
    finally:
        if tasks:
            bars.stop()


@dataclass(frozen=True)
class PlacesFile:
    """The value of --places, if it is given."""

    path: Path | None
    encoding: str | None

    def read(self, grid: Grid) -> tuple[Place, ...]:
        """It says which rows it leaves out."""
        if self.path is None:
            return ()
        places, note = read_places(files.read_bytes(self.path), str(self.path), grid, self.encoding)
        if note:
            say(note)
        return places


def zones_from(path: Path | None, grid: Grid) -> tuple[Zone, ...]:
    """The value of --zones, if it is given. It says what it had to assume or leave out."""
    if path is None:
        return ()
    zones, note = read_zones(path, grid)
    if note:
        say(note)
    return zones


@dataclass(frozen=True)
class ExposureFile:
    """The value of --exposure, if it is given, and how to read it."""

    path: Path | None
    count: str | None
    encoding: str | None

    def read(self, ensemble: Ensemble, zones: Sequence[Zone] = ()) -> Exposure | None:
        """The word "example" is invented people in each zone, unless it is a file's name."""
        if self.path is None:
            return None
        if str(self.path) == EXAMPLE and not self.path.exists():
            return Exposure.example(zones or ensemble.landmarks.zones, ensemble.grid)
        return read_exposure(self.path, ensemble.grid, self.count, self.encoding)


def pairs(items: list[str] | None, form: str) -> dict[str, str]:
    """The names and values of a repeated option of a `form` such as "--column INPUT=COLUMN"."""
    found: dict[str, str] = {}
    for item in items or []:
        name, equals, value = item.partition("=")
        if not equals:
            raise InputError(f"Expected {form}; got {item!r}.")
        if name.strip() in found:
            raise InputError(f"{form.split()[0]} is given more than once for {name.strip()}.")
        found[name.strip()] = value
    return found


def conventions(
    angles: str | None,
    volume_unit: str | None,
    angle_unit: str | None,
    friction_unit: str | None,
    columns: list[str] | None,
    encoding: str | None,
) -> Conventions:
    """From the options that say how to read a design table."""
    named = pairs(columns, "--column INPUT=COLUMN")
    return Conventions(angles, volume_unit, angle_unit, friction_unit, named, encoding)


def numbers(items: list[str] | None, form: str) -> dict[str, float]:
    """The same, where each value is a number."""
    given = pairs(items, form)
    try:
        return {name: float(text) for name, text in given.items()}
    except ValueError as error:
        raise InputError(f"Expected {form}; got {' '.join(items or [])!r}.") from error


def ranges(items: list[str] | None) -> dict[str, tuple[float, float]]:
    form, spans = "--range INPUT=LOW:HIGH", {}
    for name, text in pairs(items, form).items():
        try:
            low, high = map(float, text.split(":"))
        except ValueError as error:
            raise InputError(f"Expected {form}; got '{name}={text}'.") from error
        spans[name] = low, high
    return spans
