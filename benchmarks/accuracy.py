"""Accuracy on runs that were not fitted, and of the lattice against Monte Carlo."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import heading, row
from emulation import Ensemble, Fit, Scenario, bundled, hazard
from emulation.grid.prediction import evaluate
from emulation.grid.validation import Validation
from emulation.hazard.proposals import next_runs
from tests.hazard.reference import CASES, l1_error, monte_carlo
from tests.support import cut_down

HAZARD_RUNS = Path(__file__).with_name("hazard_runs.nc")
HEIGHTS = (1.0, 0.2)


def hazard_pairs(
    fit: Fit, runs: Ensemble, method: str, cells: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """At each of HEIGHTS, the emulated and the counted Pareto-weighted share of runs above it."""
    weights = runs.design.values["volume"] ** -0.64
    weights /= weights.sum()
    each = evaluate(
        fit.emulator(method), runs.design.values, lambda h: list(map(h.sf, HEIGHTS)), 2, fit.compute
    )
    # A cell that the method gives no probability counts as an error of all its hazard.
    return [
        (weights @ np.nan_to_num(p[:, cells]), weights @ (runs.height[:, cells] > np.float32(h)))
        for p, h in zip(each, HEIGHTS, strict=True)
    ]


def accuracy(fit: Fit) -> None:
    test, runs, cells = (
        Ensemble.open(bundled.TEST_RUNS),
        Ensemble.open(HAZARD_RUNS),
        fit.ensemble.wet_runs >= 3,
    )
    heading("Accuracy")
    for method in fit.emulators:
        table, default = Validation.on_test_runs(fit, test, method).table(), method == "censored"
        report: Callable[..., None] = row if default else lambda *cells, **_: row(*cells)
        report(f"{method}: RMSPE", table.loc["all", "rmspe"], "m", most=0.62)
        report(
            f"{method}: 95% coverage at wet values",
            table.loc["wet", "coverage"],
            least=0.93,
            most=0.97,
        )
        report(f"{method}: P(zero) at true zeros", table.loc["dry", "p_zero"], least=0.975)
        pairs = hazard_pairs(fit, runs, method, cells)
        for (found, counted), h, most in zip(pairs, HEIGHTS, (4.5, 6.5), strict=True):
            report(
                f"{method}: hazard error at {h:g} m", 100 * l1_error(found, counted), "%", most=most
            )
        found, counted = pairs[0]
        for power in range(-4, 0) if default else ():
            band = np.floor(np.log10(counted.clip(1e-9, 0.999))) == power
            row(
                f"ΣP̂/ΣP where P is 1e{power} to 1e{power + 1}",
                found[band].sum() / counted[band].sum(),
                least=0.85,
                most=1.5,
            )


def lattice(montserrat: Ensemble) -> None:
    heading("Map against Monte Carlo, 8,192 draws, at every fourth cell each way")
    fit = Fit.train(cut_down(montserrat, len(montserrat), 4))
    for name, changes in CASES.items():
        scenario = Scenario.default(montserrat).replace(**changes)
        error = l1_error(
            hazard.probability(fit, scenario)["probability"], monte_carlo(fit, scenario, count=8192)
        )
        row(name, 100 * error, "%", most=2)


def proposals(montserrat: Ensemble) -> None:
    """From 100 runs, add 100 of the other 400: those proposed, or those drawn at random."""
    heading("Hazard error after adding 100 runs to 100, at every third cell each way")
    pool, runs = cut_down(montserrat, 500, 3), cut_down(Ensemble.open(HAZARD_RUNS), 512, 3)
    scenario = Scenario.default(montserrat)

    def error(chosen: np.ndarray) -> float:
        return 100 * l1_error(
            *hazard_pairs(Fit.train(pool.select(chosen)), runs, "censored", pool.wet_runs >= 3)[0]
        )

    for first in (np.arange(100 * i, 100 * i + 100) for i in range(3)):
        rest, name = np.setdiff1d(np.arange(500), first), f"From runs {first[0]}–{first[-1]}"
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
