"""`ghaut fit`, `ghaut predict` and `ghaut validate`."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard import export
from dashboard.commands.terminal import check_distinct, progress, say
from dashboard.scorecard import paper_tables
from emulation import Ensemble, Fit, InputError, Scenario, bundled, files
from emulation.ensemble.design_table import ALIASES, Conventions, read_design
from emulation.ensemble.model import design_of
from emulation.grid.methods import COUNT, DEFAULT, Status, emulator_method
from emulation.grid.validation import Validation
from emulation.hazard.engine import prepare


def fit(
    source: Path | None,
    output: Path,
    methods: list[str] | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    files.check_writable(output)
    check_distinct(output, source, bundled.ENSEMBLE)
    names = [emulator_method(name).name for name in methods or [DEFAULT] if name != COUNT]
    with progress(workers, scheduler) as compute:
        ensemble = Ensemble.open(source or bundled.ENSEMBLE)
        scenario = Scenario.default(ensemble)
        if source:
            fitted = Fit.train(ensemble, names, compute, output)
        else:  # Through the cache, which the dashboard then finds.
            fitted = Fit(ensemble, compute=compute)
            for name in names:
                fitted.emulator(name)
            fitted.save(output)
        for name in fitted.emulators:
            prepare(fitted, scenario, name)
    for name, emulator in fitted.emulators.items():
        counts = np.bincount(emulator.status.ravel(), minlength=len(Status))
        print(
            f"{name}, cells: "
            + ", ".join(f"{counts[status]:,} {status.label}" for status in Status)
        )
    print(f"Wrote {output}")


def _inputs(path: Path, conventions: Conventions, ensemble: Ensemble) -> pd.DataFrame:
    if path.suffix.lower() == ".nc":
        with files.open_netcdf(path) as data:
            return pd.DataFrame(design_of(data).values, data["run"].to_numpy())
    own = {name: name for name in ensemble.design.inputs if name not in ALIASES}
    table = read_design(path, replace(conventions, columns={**own, **conventions.columns}))
    return pd.DataFrame(table.design.values, table.labels())


def predict(
    source: Path,
    runs: Path,
    output: Path,
    method: str | None,
    h_crit: list[float],
    conventions: Conventions,
    workers: int | None,
) -> None:
    export.format_of(output, ["nc"])
    check_distinct(output, source, runs)
    with progress(workers) as compute:
        fitted = Fit.open(source, compute)
        prediction = fitted.predict(_inputs(runs, conventions, fitted.ensemble), method, h_crit)
    files.write_netcdf(output, prediction)
    if clamped := int(prediction["outside_design"].sum()):
        say(
            f"{clamped} runs lie outside the design and are predicted at its edge, "
            "which can understate them; see outside_design."
        )
    print(f"Wrote {output}")


def validate(
    source: Path | None,
    test_runs: Path | None,
    folds: int | None,
    methods: list[str] | None,
    h_crit: float,
    as_json: bool,
    workers: int | None,
) -> None:
    if source is None and folds is None:
        test_runs = bundled.TEST_RUNS
    if (test_runs is None) == (folds is None):
        raise InputError("Give either a file of test runs or --folds.")
    tables = {}
    with progress(workers) as compute:
        fitted, runs = (
            Fit.open(source or bundled.ENSEMBLE, compute),
            Ensemble.open(test_runs) if test_runs else None,
        )
        for name in methods or list(fitted.emulators) or [DEFAULT]:
            held = (
                Validation.on_test_runs(fitted, runs, name)
                if runs
                else Validation.by_folds(fitted, folds or 0, name)
            )
            tables[name] = held.table(h_crit)
    if as_json:
        scores = {name: json.loads(table.to_json(orient="index")) for name, table in tables.items()}
        print(
            json.dumps(
                {
                    "held_out": held.description,
                    "cells": len(held.cells),
                    "h_crit": h_crit,
                    "methods": scores,
                },
                indent=2,
            )
        )
        return
    print(f"Scored by {held.description}, at {len(held.cells):,} cells wet in three or more runs.")
    for title, table in paper_tables(tables, h_crit).items():
        print(f"\n{title}\n{table.to_string()}")
