"""Run every benchmark, or the named ones, and print Markdown tables."""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command line does.

import argparse
import platform
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import accuracy, browser, controls, crowd, decisions, doubts, ensembles, speed
from benchmarks.measure import command, heading, row
from emulation import Ensemble, Fit, bundled
from emulation.grid.methods import EMULATORS

TARGETS = {
    "Map after a distribution changes": 10,
    "Map after h_crit changes": 10,
    "a narrow volume": 40,
    "a fixed volume and direction": 40,
    "a new friction": 200,
    "a new vent": 200,
    "final": 1000,
    "predicting": 1,
    "Height-at-probability map": 300,
    "ghaut predict": 15,
    "ghaut map": 3,
    "serve": 4,
    "median": 50,
    "p95": 200,
    "click": 300,
    "export": 3,
}


class Suite:
    def __init__(self, folder: Path):
        self.folder = folder
        os.environ["GHAUT_CACHE"] = str(folder / "cache")

    def _stored(self, name: str = "montserrat", *methods: str) -> Path:
        """A fit of some bundled runs, through the cache."""
        path = self.folder / f"{name}-{len(methods) or 1}.nc"
        if not path.exists():
            command("fit", name, "-o", path, *(f"--method={method}" for method in methods))
        return path

    def _fit(
        self, label: str, *arguments: object, limits: tuple[float | None, ...], cache: Path
    ) -> None:
        cost = command("fit", *arguments, cache=cache)
        row(f"`ghaut fit`, {label}", cost.seconds, "s", limits[0])
        row("… CPU time", cost.cpu_seconds, "s", limits[1])
        row("… peak memory", cost.gigabytes, "GB", limits[2])

    def fit(self) -> None:
        heading("Fitting the bundled runs")
        ensembles.cone(16, 10).save(tiny := self.folder / "tiny.nc")
        command("fit", tiny, "-o", output := self.folder / "scratch.nc")  # Compiles, if need be.
        with tempfile.TemporaryDirectory() as empty:
            for name in bundled.NAMES:
                self._fit(name, name, "-o", output, limits=(None, 25, 1.5), cache=Path(empty))
        with tempfile.TemporaryDirectory() as empty:
            methods = [f"--method={name}" for name in EMULATORS]
            cost = command("fit", "-o", output, *methods, cache=Path(empty))
        row("`ghaut fit`, all five emulators of montserrat", cost.seconds, "s", 240)
        row("`ghaut validate --folds 5`", command("validate", "--folds", 5).seconds, "s", 40)

    def accuracy(self) -> None:
        every = Fit.open(self._stored("montserrat", *EMULATORS))
        accuracy.on_test_runs("montserrat", every)
        accuracy.on_hazard_runs(every)
        accuracy.on_test_runs("colima", Fit.open(self._stored("colima")))

    def integral(self) -> None:
        accuracy.integral(*(Fit.open(self._stored(name)) for name in bundled.NAMES))

    def speed(self) -> None:
        for name in bundled.NAMES:
            heading(f"The runs of {name}")
            speed.api(self._stored(name), TARGETS)
        heading("Commands, on Montserrat")
        speed.commands(self._stored(), bundled.test_runs("montserrat"), self.folder, TARGETS)
        speed.importing(self.folder)

    def page(self) -> None:
        heading("Montserrat in Chromium")
        browser.page(self._stored("montserrat", *EMULATORS), TARGETS)
        heading("Colima in Chromium")
        browser.vent(self._stored("colima"), TARGETS)

    def zones(self) -> None:
        decisions.accuracy(Fit.open(self._stored()))

    def _on_four_volcanoes(self, title: str, measure: Callable[[Path, Path], None]) -> None:
        for name in bundled.NAMES:
            heading(f"{title} on {name}")
            measure(self._stored(name), self.folder)
        for name, size in ("small", (40, 50)), ("large", (250, 400)):
            heading(f"{title} on a {name} made-up volcano")
            ensembles.cone(*size).save(source := self.folder / "other-ensemble.nc")
            command("fit", source, "-o", path := self.folder / "other-fit.nc")
            measure(path, self.folder)

    def risk(self) -> None:
        self._on_four_volcanoes("Zones and risk", decisions.speed)

    def evidence(self) -> None:
        runs = {name: Ensemble.open(bundled.test_runs(name)) for name in bundled.NAMES}
        doubts.accuracy({name: (Fit.open(self._stored(name)), own) for name, own in runs.items()})

    def doubts(self) -> None:
        self._on_four_volcanoes("Doubts and evidence", doubts.speed)

    def controls(self) -> None:
        heading("The page's own parts, against the stock ones")
        controls.compare(Fit.open(self._stored()))

    def visitors(self) -> None:
        heading("Ten visitors")
        crowd.visitors(self._stored())

    def start(self) -> None:
        heading("First start")
        with tempfile.TemporaryDirectory() as empty:
            browser.first_start(Path(empty))

    def baselines(self) -> None:
        speed.baselines(self._stored())

    def proposals(self) -> None:
        accuracy.proposals(Ensemble.open())

    def _other(self, title: str, ensemble: Ensemble, gigabytes: float | None = None) -> Path:
        """Fit it, and keep its first runs for predicting."""
        wet = np.count_nonzero(ensemble.wet_runs)
        heading(
            f"{title}: {len(ensemble):,} runs, {ensemble.wet_runs.size:,} cells, {wet:,} of them "
            f"wet, in {ensemble.wet_runs.sum() / wet / len(ensemble):.0%} of the runs on average"
        )
        source = self.folder / "other-ensemble.nc"
        path = self.folder / "other-fit.nc"
        ensemble.save(source)
        ensemble.select(np.arange(min(len(ensemble), 128))).save(self.folder / "other-runs.nc")
        self._fit("censored", source, "-o", path, limits=(None, None, gigabytes), cache=self.folder)
        return path

    def _through_every_interface(self, path: Path) -> None:
        speed.api(path, {})
        speed.commands(path, self.folder / "other-runs.nc", self.folder, {})
        browser.page(path, {})

    def small(self) -> None:
        self._through_every_interface(self._other("A small volcano", ensembles.cone(40, 50)))

    def large(self) -> None:
        self._through_every_interface(self._other("A large volcano", ensembles.cone(250, 400)))

    def cells(self) -> None:
        half = Ensemble.open().select(np.arange(250))
        path = self._other("Montserrat, refined", ensembles.refined(half, 78))
        browser.sliders(path, most_ms=250, gigabytes=6)
        speed.one_map(path, self.folder, gigabytes=6)

    def runs(self) -> None:
        path = self._other("Many runs", ensembles.cone(5000, 100, radius=1800), gigabytes=4)
        browser.sliders(path, gigabytes=4)
        speed.one_map(path, self.folder, gigabytes=4)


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
