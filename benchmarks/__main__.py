"""Run every benchmark, or the named ones, and print Markdown tables."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.

import argparse
import platform
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import accuracy, browser, ensembles, speed
from benchmarks.measure import command, heading, row
from emulation import Ensemble, Fit, bundled
from emulation.grid.methods import EMULATORS

TARGETS = {
    "Map after a distribution changes": 10,
    "Map after h_crit changes": 30,
    "Height-at-probability map": 300,
    "ghaut predict": 15,
    "ghaut map": 3,
    "serve": 4,
    "median": 100,
    "p95": 200,
    "click": 300,
    "export": 3,
}


class Suite:
    def __init__(self, folder: Path):
        self.folder = folder
        os.environ["GHAUT_CACHE"] = str(folder / "cache")

    def _stored(self, name: str, *methods: str) -> Path:
        """A fit of the bundled runs: made by the `fit` benchmark, or now if that was not run."""
        if not (path := self.folder / name).exists():
            command(
                "fit", bundled.ENSEMBLE, "-o", path, *(f"--method={method}" for method in methods)
            )
        return path

    def _fit(
        self, label: str, *arguments: object, limits: tuple[float | None, ...] = (None,) * 3
    ) -> None:
        cost = command("fit", *arguments)
        row(f"`ghaut fit`, {label}", cost.seconds, "s", limits[0])
        row("… CPU time", cost.cpu_seconds, "s", limits[1])
        row("… peak memory", cost.gigabytes, "GB", limits[2])

    def fit(self) -> None:
        heading("Fitting the bundled runs, lattice included")
        ensembles.cone(16, 10).save(self.folder / "tiny.nc")
        command(
            "fit", self.folder / "tiny.nc", "-o", self.folder / "tiny-fit.nc"
        )  # Compiles, if need be.
        self._fit("censored", bundled.ENSEMBLE, "-o", self.folder / "one.nc", limits=(60, 120, 1.5))
        methods = [f"--method={name}" for name in EMULATORS]
        cost = command(
            "fit",
            bundled.ENSEMBLE,
            "-o",
            self.folder / "five.nc",
            *methods,
            cache=self.folder / "other",
        )
        row("`ghaut fit`, all five emulators", cost.seconds, "s", 240)

    def accuracy(self) -> None:
        accuracy.accuracy(Fit.open(self._stored("five.nc", *EMULATORS)))

    def lattice(self) -> None:
        accuracy.lattice(Ensemble.open())

    def speed(self) -> None:
        heading("The bundled runs")
        speed.api(path := self._stored("one.nc"), TARGETS)
        speed.commands(path, bundled.TEST_RUNS, self.folder, TARGETS)
        speed.bundled_only(path, self.folder)

    def page(self) -> None:
        heading("The bundled runs in Chromium")
        command(
            "map",
            five := self._stored("five.nc", *EMULATORS),
            "-o",
            self.folder / "all.nc",
            "--product=comparison",
        )
        browser.page(five, TARGETS)

    def visitors(self) -> None:
        heading("Ten visitors")
        browser.visitors(self._stored("one.nc"))

    def start(self) -> None:
        heading("First start")
        browser.first_start(self.folder)

    def baselines(self) -> None:
        speed.baselines(self._stored("one.nc"))

    def proposals(self) -> None:
        accuracy.proposals(Ensemble.open())

    def _other(
        self, title: str, ensemble: Ensemble, whole: bool, gigabytes: float | None = None
    ) -> None:
        heading(
            f"{title}: {len(ensemble):,} runs, {ensemble.wet_runs.size:,} cells, "
            f"{np.count_nonzero(ensemble.wet_runs):,} of them wet"
        )
        source, runs, path = (
            self.folder / f"other-{name}.nc" for name in ("ensemble", "runs", "fit")
        )
        ensemble.save(source)
        ensemble.select(np.arange(min(len(ensemble), 128))).save(runs)
        del ensemble
        self._fit("censored", source, "-o", path, limits=(None, None, gigabytes))
        speed.api(path, {})
        if whole:
            speed.commands(path, runs, self.folder, {})
        browser.page(path, {})

    def small(self) -> None:
        self._other("A small made-up volcano", ensembles.cone(40, 50), whole=True)

    def large(self) -> None:
        self._other("A large made-up volcano", ensembles.cone(250, 400), whole=True)

    def cells(self) -> None:
        self._other(
            "Montserrat at ten times the cells",
            ensembles.refined(Ensemble.open(), 10),
            whole=False,
            gigabytes=4,
        )

    def runs(self) -> None:
        self._other("The made-up volcano with many runs", ensembles.cone(2000, 50), whole=False)


def main() -> None:
    names = [name for name in vars(Suite) if not name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=", ".join(names))
    parser.add_argument("--keep", type=Path, help="a folder in which to keep fits between calls")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"there is no benchmark named {min(unknown)}")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        suite = Suite(folder)
        for name in arguments.names or names:
            getattr(suite, name)()


if __name__ == "__main__":
    main()
