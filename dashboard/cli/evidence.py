"""`ghaut catalogue`, `ghaut hindcast`, `ghaut sensitivity` and `ghaut report`."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from dashboard.cli.terminal import ExposureFile, pairs, progress, say
from emulation import (
    Catalogue,
    Ensemble,
    Fit,
    InputError,
    Recurrence,
    Scenario,
    bundled,
    files,
    hazard,
    read_deposit,
)
from emulation.ensemble.design_table import Conventions
from emulation.ensemble.readers.dates import Order
from emulation.scenario.section import validated
from emulation.words import listed
lazy from dashboard import products
lazy from dashboard.cli.assumed import Assumed
lazy from dashboard.cli.mapping import Dressing, Named, describe, finish
lazy from dashboard.export.catalogue import figure
lazy from dashboard.export.formats import (
    CATEGORY_FORMATS,
    CHART_FORMATS,
    FIGURES,
    REPORT_FORMATS,
    format_of,
)
lazy from dashboard.export.report import Report
lazy from dashboard.export.result import Result
lazy from dashboard.products.subjects import Subjects

_KNOWN = "--input INPUT=VALUE"


def catalogue(
    flows: Path,
    output: Path,
    plot: Path | None,
    conventions: Conventions,
    order: Order | None,
    choices: tuple[str | None, str | None, float | None],
) -> None:
    """`choices` are the window's ends, and the volume from which the record is complete."""
    format_of(output, ["toml"])
    suffix = plot and format_of(plot, FIGURES)
    found = Recurrence.of(Catalogue.open(flows, conventions, order), *choices)
    written = {output: found.scenario().to_toml().encode()}
    if plot and suffix:
        written[plot] = figure(found, suffix)
    for path, content in written.items():
        files.write_bytes(path, content)
    print(*found.findings(), *found.warnings(), sep="\n")
    print(f"Wrote {listed(list(written))}")


def known_of(items: list[str]) -> dict[str, list[float]]:
    """From items such as volume=6e6 or bearing=350:20."""
    known = {}
    for name, text in pairs(items, _KNOWN).items():
        try:
            known[name] = [float(end) for end in text.split(":", 1)]
        except ValueError as error:
            raise InputError(f"{name} must be a number, or LOW:HIGH; got {text!r}.") from error
    return known


def _as_json(data: xr.Dataset) -> str:
    names, attrs = data["input"].values.tolist(), data.attrs

    def by_input(values: Any) -> dict[str, Any]:
        return dict(zip(names, values.values.tolist(), strict=True))

    runs = [
        {
            "run": run["run"].item(),
            "jaccard": run["run_jaccard"].item(),
            "inputs": by_input(run["run_inputs"]),
        }
        for run in (data.isel(run=index) for index in range(data.sizes["run"]))
    ]
    found = {
        "best": by_input(data["best"]),
        "jaccard": attrs["jaccard"],
        "ranges": by_input(data[["low", "high"]].to_dataarray().T),
        "areas_m2": {
            key.removeprefix("area_"): attrs[key] for key in attrs if key.startswith("area_")
        },
        "nearest_runs": runs,
        **{
            key: attrs[key]
            for key in ("finding", "h_crit", "method", "assumptions", "limits", "comment")
        },
    }
    return json.dumps(found, indent=2)


def hindcast(
    source: Path | None,
    deposit: Path,
    output: Path | None,
    options: dict[str, Any],
    dressing: Dressing,
    as_json: bool,
) -> None:
    """Print what fits; and write the overlay, or a scenario of the flows that fit."""
    suffix = format_of(output, [*CATEGORY_FORMATS, "toml"]) if output else ""
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        ensemble, usual = fit.ensemble, Scenario.default(fit.ensemble)
        outline = read_deposit(deposit, ensemble.grid)
        product = validated(products.Hindcast, options | {"deposit": outline})
        result = Result.of(product, fit, usual, dressing.scenery(fit, Subjects()))
    if output and suffix == "toml":
        hazard.fitting_flows(ensemble, result.data, usual).save(output)
    elif output:
        files.write_bytes(output, result.render(suffix))
    if as_json:
        print(_as_json(result.data))
    else:
        describe(result, output, suffix)


def sensitivity(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    options: dict[str, Any],
    named: Named,
    dressing: Dressing,
) -> None:
    """Write the indices as a table; or else a site's chart, or the map of the leading input."""
    has_site = named.at is not None or named.zone is not None
    suffix = format_of(output, CHART_FORMATS if has_site else CHART_FORMATS | CATEGORY_FORMATS)
    if assumed.h_crit is not None and options["of"] != "hazard":
        raise InputError("--h-crit does not apply to the indices of a flow's value.")
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        subjects = named.read(fit.ensemble)
        kind = products.Sensitivity if has_site or suffix == "csv" else products.Leading
        product = subjects.product(kind, fit.ensemble, options)
        result = Result.of(
            product, fit, assumed.read(fit.ensemble)[0], dressing.scenery(fit, subjects)
        )
    finish(output, result, suffix)


def _by_name(ensemble: Ensemble, assumed: Sequence[Assumed]) -> dict[str, Scenario]:
    """Each file's own name; or its path, if two have one name."""
    default = next(iter(Scenario.presets(ensemble)))
    stems = [each.path.stem if each.path else default for each in assumed]
    names = stems if len(set(stems)) == len(stems) else [str(each.path) for each in assumed]
    if len(set(names)) < len(names):
        raise InputError("One scenario is given twice.")
    return {name: each.read(ensemble)[0] for name, each in zip(names, assumed, strict=True)}


def report(
    source: Path | None,
    output: Path,
    assumed: Sequence[Assumed],
    named: Named,
    exposure: ExposureFile,
    dressing: Dressing,
    *,
    method: str | None,
    title: str | None,
    test_runs: Path | None,
) -> None:
    """Write a report."""
    suffix = format_of(output, REPORT_FORMATS)
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenarios, subjects = _by_name(fit.ensemble, assumed), named.read(fit.ensemble)
        subjects = replace(subjects, exposure=exposure.read(fit.ensemble, subjects.zones))
        scenery = replace(dressing.scenery(fit, subjects), zones=())
        runs = Ensemble.open(test_runs) if test_runs else None
        found = Report.of(fit, scenarios, method, subjects, scenery, title, runs)
        files.write_bytes(output, found.render(suffix))
    print(f"Wrote {output}")
    if advice := found.font_advice():
        say(advice)
