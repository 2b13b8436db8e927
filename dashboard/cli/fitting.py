"""`ghaut fit`, `ghaut predict` and `ghaut validate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option
lazy import numpy as np
lazy import pandas as pd

from dashboard.cli import arguments as arg
from emulation.errors import InputError
lazy from dashboard.cli import reading, results, terminal
lazy from dashboard.cli.progress import progress, say
lazy from dashboard.export.formats import format_of
lazy from dashboard.layers.scorecard import paper_tables, scored_cells
lazy from emulation import Ensemble, Fit, bundled, files
lazy from emulation.ensemble.design_table import Conventions, read_design
lazy from emulation.ensemble.importing import ImportOptions
lazy from emulation.ensemble.readers import netcdf
lazy from emulation.grid.methods import DEFAULT, method_named
lazy from emulation.grid.status import Status
lazy from emulation.grid.validation import Validation, bundled_test_runs


def fit(
    output: arg.Output,
    ensemble: Annotated[
        Path | None, Argument(help="A file, montserrat (default) or colima.")
    ] = None,
    methods: arg.Methods = None,
    workers: arg.Workers = None,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler to fit on.")
    ] = None,
    nodata_is_dry: arg.NodataIsDry = False,
    nodata_is_missing: arg.NodataIsMissing = False,
    trust_pairing: arg.TrustPairing = False,
) -> None:
    """Fit an emulator to every cell. If interrupted, run it again to resume."""
    answers = ImportOptions(
        nodata_is_dry=nodata_is_dry,
        nodata_is_missing=nodata_is_missing,
        trust_pairing=trust_pairing,
    )
    files.check_writable(output)
    source = bundled.resolve(ensemble or bundled.DEFAULT)
    names = [name for name in methods or [DEFAULT] if method_named(name).emulates]
    with progress(workers, scheduler) as compute:
        runs = Ensemble.open(source).confirming(*answers.confirmed)
        if nodata_is_dry:
            runs = runs.with_nodata_dry()
        if bundled.is_demonstration(source):  # Through the cache, which the dashboard then finds.
            fitted = Fit(runs, compute=compute)
            for name in names:
                fitted.emulator(name)
            fitted.save(output)
        else:
            fitted = Fit.train(runs, names, compute, output)
    for name, emulator in fitted.emulators.items():
        counts = np.bincount(emulator.status.ravel(), minlength=len(Status))
        cells = ", ".join(f"{counts[status]:,} {status.label}" for status in Status)
        print(f"{name}, cells: {cells}")
    results.announce(output)


def _inputs(path: Path, conventions: Conventions, ensemble: Ensemble) -> pd.DataFrame:
    if path.suffix.lower() == ".nc":
        with files.open_netcdf(path) as data:
            design = netcdf.read_design(data)
            ids = data["run"].to_numpy()
    else:
        table = read_design(path, conventions, ensemble.design.values)
        design = table.design
        ids = table.labels()
    return pd.DataFrame(design.in_units_of(ensemble.design), ids)


def predict(
    source: arg.StoredFit,
    runs: Annotated[Path, Argument(help="The runs' inputs: a design table or a netCDF file.")],
    output: arg.Output,
    method: arg.Method = None,
    h_crit: Annotated[
        list[float] | None,
        Option(help="A threshold for p_exceed. Can be repeated. Default for depth: 1 m."),
    ] = None,
    angles: arg.Angles = None,
    volume_unit: arg.VolumeUnit = None,
    angle_unit: arg.AngleUnit = None,
    friction_unit: arg.FrictionUnit = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = None,
    workers: arg.Workers = None,
) -> None:
    """Predict the output of new runs."""
    conventions = terminal.conventions(
        angles, volume_unit, angle_unit, friction_unit, columns, encoding
    )
    format_of(output, ["nc"])
    with reading.fit(source, workers) as fitted:
        inputs = _inputs(runs, conventions, fitted.ensemble)
        prediction = fitted.predict(inputs, method, h_crit or None)
    files.write_netcdf(output, prediction)
    if outside := int(prediction["outside_design"].sum()):
        say(
            f"{outside} runs lie outside the design and are predicted as the nearest run, "
            "which can understate them; see outside_design."
        )
    results.announce(output)


def _scores_json(held: Validation, tables: dict[str, pd.DataFrame], h_crit: float) -> str:
    scores = {name: json.loads(table.to_json(orient="index")) for name, table in tables.items()}
    about = {"held_out": held.description, "cells": len(held.cells), "h_crit": h_crit}
    return json.dumps(about | {"methods": scores}, indent=2)


def validate(
    source: arg.Source = None,
    test_runs: Annotated[
        Path | None, Argument(metavar="[TEST]", help="An ensemble of runs that were not fitted.")
    ] = None,
    folds: Annotated[
        int | None, Option(help="Cross-validate with this many folds instead.")
    ] = None,
    methods: arg.Methods = None,
    h_crit: Annotated[
        float | None, Option(min=0, help="The Brier score's threshold. Default for depth: 1 m.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    workers: arg.Workers = None,
) -> None:
    """Score each fitted method on runs that it has not seen."""
    choose = InputError("Give either a file of test runs or --folds.")
    if test_runs and folds is not None:
        raise choose
    tables = {}
    with reading.fit(source, workers) as fitted:
        runs = Ensemble.open(test_runs) if test_runs else None
        if folds is None and not (runs := runs or bundled_test_runs(fitted.ensemble)):
            raise choose
        h_crit = fitted.ensemble.usual_threshold if h_crit is None else h_crit
        for name in methods or list(fitted.emulators) or [DEFAULT]:
            if runs:
                held = Validation.on_test_runs(fitted, runs, name)
            else:
                held = Validation.by_folds(fitted, folds or 0, name)
            tables[name] = held.table(h_crit)
    if as_json:
        print(_scores_json(held, tables, h_crit))
        return
    print(f"Scored by {held.description}, at {scored_cells(held)}.")
    for title, table in paper_tables(tables, fitted.ensemble.quantity, h_crit).items():
        print(f"\n{title}\n{table.to_string()}")
