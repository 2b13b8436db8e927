"""Each feature through the API and the command line, and the baselines."""

import tarfile
import time
import timeit
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from benchmarks.measure import command, heading, median_ms, row
from benchmarks.process import ROOT
from benchmarks.reference import monte_carlo
from emulation import CensoredGasp, Fit, Scenario, hazard
from emulation.hazard.predictions import KEPT

Targets = Mapping[str, float]


def _set_up(path: Path) -> tuple[Fit, Scenario, tuple[float, float]]:
    """The fit, its default scenario, and a site that a tenth of its runs reach."""
    fit = Fit.open(path)
    grid = fit.ensemble.grid
    wet_runs = fit.ensemble.wet_runs
    cell = np.unravel_index(np.abs(wet_runs - len(fit.ensemble) // 10).argmin(), grid.shape)
    return fit, Scenario.default(fit.ensemble), (grid.x[cell[1]], grid.y[cell[0]])


def _new_events(fit: Fit, base: Scenario, volume: float) -> dict[str, Callable[[int], Scenario]]:
    """Changes that the wide events do not cover. Each argument gives another scenario."""
    inputs = fit.ensemble.design.inputs

    def narrow(i: int) -> Scenario:
        median = volume * (1 + i / 20)
        return base.replace(volume={"kind": "lognormal", "median": median, "sigma_log10": 0.03})

    def friction(i: int) -> Scenario:
        return base.replace(friction={"kind": "fixed", "value": 13 + i / 10})

    def fixed(i: int) -> Scenario:
        direction = {"kind": "fixed", "bearing": 250 + i}
        return base.replace(volume={"kind": "fixed", "value": volume}, direction=direction)

    def vent(i: int) -> Scenario:
        return base.replace(vent={**dict(base.vent), "sd": 20 + i})

    changes = {"a narrow volume": narrow, "a new friction": friction}
    changes |= {"a fixed volume and direction": fixed} if "direction" in inputs else {}
    return changes | ({"a new vent": vent} if base.vent else {})


def _predicting(fit: Fit, targets: Targets) -> None:
    emulator = fit.emulator()
    runs = fit.ensemble.select(np.arange(min(len(fit.ensemble), 128)))
    points = emulator.points(runs.design.values)
    calls = {
        "the latent's mean and sd": lambda: [part.cells.latent(points) for part in emulator.parts],
        "all that `Fit.predict` gives": lambda: fit.predict(runs),
    }
    for name, call in calls.items():
        times = timeit.repeat(call, timer=time.process_time, number=1, repeat=5)
        each = 1000 * np.median(times) / len(runs)
        row(f"API: Predicting {name}, for each run", each, "CPU-ms", targets.get("predicting"))


def api(path: Path, targets: Targets) -> None:
    fit, base, site = _set_up(path)
    inputs = fit.ensemble.design.inputs
    least, volume = inputs["volume"].from_unit([0, 0.6]).tolist()

    def moved(i: int) -> Scenario:
        return base.replace(
            volume={"kind": "pareto", "minimum": least * 1.001, "shape": 0.6 + i / 100}
        )

    def one_flow(i: int) -> object:
        bearing = 10.0 * i if "direction" in inputs else None
        given = {"volume": volume * (1 + i / 20)} | (
            {} if bearing is None else {"bearing": bearing}
        )
        return hazard.single_flow(fit, base, inputs=given)

    def first_map(_: int) -> object:
        KEPT.clear()
        return hazard.probability(fit, base)

    _predicting(fit, targets)
    row("API: First map", median_ms(first_map, 3), "ms", targets.get("final"))
    calls = {
        "Map after a distribution changes": lambda i: hazard.probability(fit, moved(i)),
        "Map after h_crit changes": lambda i: hazard.probability(
            fit, base.replace(h_crit=0.2 + i / 10)
        ),
        "Height-at-probability map": lambda i: hazard.height(fit, moved(i)),
        "Confidence maps": lambda i: hazard.confidence(fit, moved(i)),
        "One flow": one_flow,
        "Change": lambda i: hazard.change(fit, moved(i), base),
        "Hazard curve": lambda i: hazard.hazard_curve(fit, moved(i), site),
        "Disaggregation": lambda i: hazard.disaggregation(fit, moved(i), site),
        "Threshold volume": lambda i: hazard.threshold_volume(fit, moved(i), site),
        "Places": lambda i: hazard.places(fit, moved(i)),
    }
    for name, call in calls.items():
        row(f"API: {name}", median_ms(call, 15 if targets else 5), "ms", targets.get(name))
    for name, change in _new_events(fit, base, volume).items():
        for stage, source, repeats in ("draft", fit.draft(), 15), ("final", fit, 3):
            took = median_ms(lambda i, s=source, c=change: hazard.probability(s, c(i)), repeats)
            most = targets.get(name if stage == "draft" else stage)
            row(f"API: Map of {name}, {stage}", took, "ms", most)


def commands(path: Path, runs: Path, folder: Path, targets: Targets) -> None:
    calls = {
        **{
            f"ghaut map, .{suffix}": ["map", path, "-o", folder / f"map.{suffix}"]
            for suffix in ("png", "html", "kml", "pdf", "svg", "tif", "nc", "geojson")
        },
        "ghaut site": ["site", path, "-o", folder / "places.csv"],
        "ghaut predict": ["predict", path, runs, "-o", folder / "predicted.nc"],
        "ghaut validate": ["validate", path, runs],
        "ghaut design, 20 proposals": ["design", path, "-n", 20, "-o", folder / "next.csv"],
    }
    for name, arguments in calls.items():
        row(f"`{name}`", command(*arguments).seconds, "s", targets.get(name.split(",")[0]))


def one_map(path: Path, folder: Path, gigabytes: float) -> None:
    cost = command("map", path, "-o", folder / "map.tif")
    row("`ghaut map`, .tif", cost.seconds, "s")
    row("… peak memory", cost.gigabytes, "GB", gigabytes)


def importing(folder: Path) -> None:
    with tarfile.open(ROOT / "tests/samples/titan2d_records.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    imported = command(
        "import",
        folder / "design.csv",
        folder / "runs",
        "--angles",
        "ccw-from-east",
        "-o",
        folder / "own.nc",
    )
    row("`ghaut import`, 60 TITAN2D records", imported.seconds, "s")
    row("`ghaut --help`", command("--help").seconds, "s", 0.4)


def baselines(path: Path) -> None:
    heading("Baselines")
    fit = Fit.open(path)
    ensemble = fit.ensemble
    x = fit.ensemble.design.unit
    cells = np.flatnonzero(ensemble.wet_runs)
    sample = ensemble.at(np.random.default_rng(0).choice(cells, 12, replace=False))
    kernel = 1.0 * kernels.Matern(np.ones(3), nu=2.5) + kernels.WhiteKernel(0.01)
    for name, make in {
        "scikit-learn's Gaussian process": lambda: GaussianProcessRegressor(
            kernel, normalize_y=True
        ),
        "`CensoredGasp`, cell by cell": CensoredGasp,
    }.items():
        began = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            for heights in sample:
                make().fit(x, heights)
        row(
            f"{name}: 12 cells, **scaled up** to {len(cells):,}",
            (time.process_time() - began) / 12 * len(cells),
            "CPU-s",
        )
    began = time.perf_counter()
    monte_carlo(fit, Scenario.default(ensemble), count=8192)
    row(
        "The paper's Monte Carlo map, 8,192 draws, with Ghaut's emulator",
        time.perf_counter() - began,
        "s",
    )
