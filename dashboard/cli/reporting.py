"""`ghaut report`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Option

from dashboard.cli import arguments as arg
from emulation.errors import InputError
lazy from dashboard.cli import reading, results
lazy from dashboard.export.formats import REPORT_FORMATS, format_of
lazy from dashboard.export.report import Report
lazy from emulation import Ensemble, Scenario, files


def _by_name(ensemble: Ensemble, paths: list[Path] | None) -> Mapping[str, Path | None]:
    """Scenario files by their stems, or by their paths if two have one. None is the default."""
    if not paths:
        return {next(iter(Scenario.presets(ensemble))): None}
    if len(set(paths)) < len(paths):
        raise InputError("One scenario is given twice.")
    by_stem = {path.stem: path for path in paths}
    return by_stem if len(by_stem) == len(paths) else {str(path): path for path in paths}


def report(
    output: Annotated[Path, Option("--output", "-o", help="Ending in .pdf or .html.")],
    source: arg.Source = None,
    scenarios: Annotated[
        list[Path] | None,
        Option("--scenario", help="Can be repeated. Default: the ensemble's own."),
    ] = None,
    title: Annotated[str | None, Option(help="Default: from the ensemble's.")] = None,
    h_crit: arg.HCrit = None,
    years: arg.Years = None,
    rate: arg.Rate = None,
    method: arg.Method = None,
    places: arg.Places = None,
    zones: arg.Zones = None,
    exposure: arg.Exposure = None,
    count: arg.Count = None,
    test_runs: Annotated[
        Path | None, Option(help="Held-out runs to validate on. Default: cross-validate.")
    ] = None,
    encoding: arg.Encoding = None,
    dem: arg.Dem = None,
    terrain: arg.Terrain = False,
) -> None:
    """Write a report on one or several scenarios."""
    suffix = format_of(output, REPORT_FORMATS)
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        assumed = {
            name: reading.scenario(ensemble, path, h_crit, years, rate)[0]
            for name, path in _by_name(ensemble, scenarios).items()
        }
        subjects = reading.subjects(
            ensemble, places=places, zones=zones, exposure=exposure, count=count, encoding=encoding
        )
        scenery = reading.scenery(fit, subjects, dem, terrain)
        runs = Ensemble.open(test_runs) if test_runs else None
        found = Report.of(fit, assumed, method, subjects, scenery, title, runs)
        files.write_bytes(output, found.render(suffix))
    results.announce(output, found.font_advice())
