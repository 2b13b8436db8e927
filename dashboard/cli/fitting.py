"""`ghaut fit`, `ghaut predict` and `ghaut validate`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from dashboard.cli.terminal import progress, say
from dashboard.export.formats import format_of
from dashboard.layers.scorecard import paper_tables
from emulation import Ensemble, Fit, InputError, bundled, files
from emulation.ensemble.design_table import Conventions, read_design
from emulation.ensemble.importing import Options
from emulation.ensemble.readers import netcdf
from emulation.grid.methods import DEFAULT, method_named
from emulation.grid.status import Status
from emulation.grid.validation import Validation


def fit(
    source: Path | None,
    output: Path,
    methods: list[str] | None,
    workers: int | None,
    scheduler: str | None,
    answers: Options,
) -> None:
    files.check_writable(output)
    source = bundled.resolve(source or bundled.DEFAULT)
    names = [name for name in methods or [DEFAULT] if method_named(name).emulates]
    with progress(workers, scheduler) as compute:
        ensemble = Ensemble.open(source).confirming(*answers.confirmed)
        if answers.nodata_is_dry:
            ensemble = ensemble.with_nodata_dry()
        if bundled.held_out_from(source):  # Through the cache, which the dashboard then finds.
            fitted = Fit(ensemble, compute=compute)
            for name in names:
                fitted.emulator(name)
            fitted.save(output)
        else:
            fitted = Fit.train(ensemble, names, compute, output)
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
            design, ids = netcdf.read_design(data), data["run"].to_numpy()
    else:
        table = read_design(path, conventions, ensemble.design.values)
        design, ids = table.design, table.labels()
    return pd.DataFrame(design.in_units_of(ensemble.design), ids)


def predict(
    source: Path,
    runs: Path,
    output: Path,
    method: str | None,
    h_crit: list[float] | None,
    conventions: Conventions,
    workers: int | None,
) -> None:
    format_of(output, ["nc"])
    with progress(workers) as compute:
        fitted = Fit.open(source, compute)
        prediction = fitted.predict(_inputs(runs, conventions, fitted.ensemble), method, h_crit)
    files.write_netcdf(output, prediction)
    if clamped := int(prediction["outside_design"].sum()):
        say(
            f"{clamped} runs lie outside the design and are predicted as the nearest run, "
            "which can understate them; see outside_design."
        )
    print(f"Wrote {output}")


def validate(
    source: Path | None,
    test_runs: Path | None,
    folds: int | None,
    methods: list[str] | None,
    h_crit: float | None,
    as_json: bool,
    workers: int | None,
) -> None:
    source = bundled.resolve(source or bundled.DEFAULT)
    if test_runs is None and folds is None:
        test_runs = bundled.held_out_from(source)
    if (test_runs is None) == (folds is None):
        raise InputError("Give either a file of test runs or --folds.")
    tables = {}
    with progress(workers) as compute:
        fitted = Fit.open(source, compute)
        runs = Ensemble.open(test_runs) if test_runs else None
        h_crit = fitted.ensemble.usual_threshold if h_crit is None else h_crit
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
    for title, table in paper_tables(tables, fitted.ensemble.quantity, h_crit).items():
        print(f"\n{title}\n{table.to_string()}")
