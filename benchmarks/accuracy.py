"""Accuracy on runs that were not fitted, and of maps against Monte Carlo."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

from benchmarks.ensembles import cones, cut_down
from benchmarks.measure import heading, row
from benchmarks.reference import CASES, l1_error, monte_carlo, worst_ratio
from emulation import Ensemble, Fit, Scenario, bundled, hazard
from emulation.grid.prediction import evaluate
from emulation.grid.validation import Validation
from emulation.hazard.proposals import next_runs
from emulation.scenario.model import DESIGN_RANGES

HAZARD_RUNS = Path(__file__).with_name("hazard_runs.nc")
HEIGHTS = (1.0, 0.1)
FAR_CELLS = 12
# The default method's most RMSPE and Brier score.
TARGETS = {"montserrat": (0.73, 0.0053), "colima": (0.31, 0.0061)}


def pareto_weights(runs: Ensemble) -> np.ndarray:
    weights = runs.design.values["volume"] ** -0.64
    return weights / weights.sum()


def _chances(fit: Fit, runs: Ensemble, method: str) -> np.ndarray:
    """(HEIGHTS, runs, y, x). A cell that the method gives no chance misses all its hazard."""
    emulator = fit.emulator(method)
    values = runs.design.values
    found = evaluate(emulator, values, lambda p: list(map(p.p_worse, HEIGHTS)), 2, fit.compute)
    return np.nan_to_num(found)


def _hazard(runs: Ensemble, chances: np.ndarray, cells: np.ndarray) -> list[np.ndarray]:
    """At each of HEIGHTS, the emulated and the counted Pareto-weighted share of runs above it."""
    weights = pareto_weights(runs)
    return [
        weights @ np.array([p[:, cells], runs.output[:, cells] > np.float32(height)])
        for p, height in zip(chances, HEIGHTS, strict=True)
    ]


def _far_chance(runs: Ensemble, chances: np.ndarray, cells: np.ndarray) -> float:
    far = np.array([ndimage.distance_transform_edt(~(run > 0)) > FAR_CELLS for run in runs.output])
    return float((pareto_weights(runs) @ (chances * far)[:, cells]).mean())


def _reporter(method: str) -> Callable[..., None]:
    """Only the default method has targets."""

    def report(what: str, value: float, unit: str = "", **target: float) -> None:
        row(f"{method}: {what}", value, unit, **(target if method == "censored" else {}))

    return report


def on_test_runs(name: str, fit: Fit) -> None:
    heading(f"Accuracy on the test runs of {name}")
    runs = Ensemble.open(bundled.test_runs(name))
    rmspe, brier = TARGETS[name]
    for method in fit.emulators:
        table = Validation.on_test_runs(fit, runs, method).table()
        report = _reporter(method)
        report("RMSPE", table.loc["all", "rmspe"], "m", most=rmspe)
        report("Brier score at 1 m", table.loc["all", "brier"], most=brier)
        report("95% coverage at wet values", table.loc["wet", "coverage"], least=0.93, most=0.97)
        report("P(zero) at true zeros", table.loc["dry", "p_zero"])


def on_hazard_runs(fit: Fit) -> None:
    heading("Accuracy on the hazard runs")
    runs = Ensemble.open(HAZARD_RUNS)
    cells = fit.ensemble.wet_runs >= 3
    for method in fit.emulators:
        chances = _chances(fit, runs, method)
        report = _reporter(method)
        pairs = _hazard(runs, chances, cells)
        for pair, height, most in zip(pairs, HEIGHTS, (10, 9), strict=True):
            report(f"hazard error at {height:g} m", 100 * l1_error(*pair), "%", most=most)
        report("far chance", _far_chance(runs, chances[1], cells), most=3e-5)
        found, counted = pairs[0]
        for power in range(-4, 0) if method == "censored" else ():
            band = np.floor(np.log10(counted.clip(1e-9, 0.999))) == power
            ratio = found[band].sum() / counted[band].sum()
            report(f"ΣP̂/ΣP where P is 1e{power} to 1e{power + 1}", ratio, least=0.85, most=1.5)


def _against_monte_carlo(name: str, fit: Fit, scenario: Scenario, *, preset: bool) -> None:
    data = hazard.probability(fit, scenario)
    found = data["probability"].to_numpy()
    expected = monte_carlo(fit, scenario, count=65_536)
    row(f"{name} ({data.attrs['events']:,} events): L1", 100 * l1_error(found, expected), "%", 2)
    above, most = (1e-4, 1.5) if preset else (1e-3, 2)
    row(f"… worst ratio above {above:g}", worst_ratio(found, expected, above), most=most)


def integral(montserrat: Fit, colima: Fit) -> None:
    heading("Maps against Monte Carlo over the same emulator, 65,536 draws")
    for fit in montserrat, colima:
        for name, scenario in Scenario.presets(fit.ensemble).items():
            _against_monte_carlo(name, fit, scenario, preset=name != DESIGN_RANGES)
    paper = Scenario.default(montserrat.ensemble)
    for name, preset in list(Scenario.presets(montserrat.ensemble).items())[:2]:
        fixed = preset.replace(friction={"kind": "fixed", "value": 14})
        _against_monte_carlo(f"{name}, with a fixed friction", montserrat, fixed, preset=True)
    for name, changes in list(CASES.items())[1:]:
        _against_monte_carlo(name, montserrat, paper.replace(**changes), preset=False)
    sizes = {"volume": (1e4, 1e6), "basal_friction": (8, 20)}
    vented = sizes | dict.fromkeys(("vent_x", "vent_y"), (300, 2600))
    for ranges in sizes, vented, vented | dict.fromkeys("abcdef", (10, 50)):
        fit = Fit.train(cones(256, ranges))
        name = f"Round flows, {len(ranges)} inputs"
        _against_monte_carlo(name, fit, Scenario(h_crit=0.5), preset=False)


def proposals(montserrat: Ensemble) -> None:
    """From 100 runs, add 100 of the other 400: those proposed, or those drawn at random."""
    heading("Hazard error after adding 100 runs to 100, at every third cell each way")
    pool, runs = cut_down(montserrat, 500, 3), cut_down(Ensemble.open(HAZARD_RUNS), 512, 3)
    scenario = Scenario.default(montserrat)

    def error(chosen: np.ndarray) -> float:
        chances = _chances(Fit.train(pool.select(chosen)), runs, "censored")
        return 100 * l1_error(*_hazard(runs, chances, pool.wet_runs >= 3)[0])

    for first in (np.arange(100 * i, 100 * i + 100) for i in range(3)):
        rest = np.setdiff1d(np.arange(500), first)
        name = f"From runs {first[0]}–{first[-1]}"
        candidates = pd.DataFrame(pool.design.values).iloc[rest]
        proposed = next_runs(
            Fit.train(pool.select(first)), scenario, 100, candidates=candidates
        ).index
        random = [
            error(np.r_[first, np.random.default_rng(seed).permutation(rest)[:100]])
            for seed in range(5)
        ]
        row(f"{name}: none added", error(first), "%")
        row(f"{name}: proposed", error(np.r_[first, proposed]), "%")
        row(
            f"{name}: random, mean of 5 seeds ({min(random):.1f} to {max(random):.1f})",
            np.mean(random),
            "%",
        )
