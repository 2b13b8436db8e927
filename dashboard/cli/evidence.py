"""`ghaut catalogue`, `ghaut hindcast` and `ghaut sensitivity`."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option
lazy import xarray as xr

from dashboard.cli import arguments as arg
from emulation.errors import InputError
lazy from dashboard import products
lazy from dashboard.cli import reading, results, terminal
lazy from dashboard.export.catalogue import catalogue_figure
lazy from dashboard.export.formats import CATEGORY_FORMATS, CHART_FORMATS, FIGURES, format_of
lazy from dashboard.export.result import Result
lazy from dashboard.products.subjects import Subjects
lazy from emulation import Catalogue, Recurrence, Scenario, files, hazard, read_deposit
lazy from emulation.words import listed

_DATE = "A date, a month or a year."


def catalogue(
    flows: Annotated[
        Path, Argument(help="CSV, TSV or xlsx, with date, volume and optionally bearing.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The scenario to write, as .toml.")],
    start: Annotated[
        str | None, Option("--from", help=f"{_DATE} Default: that of the first flow.")
    ] = None,
    end: Annotated[
        str | None, Option("--to", help=f"{_DATE} Default: that of the last flow.")
    ] = None,
    complete_above: Annotated[
        float | None,
        Option(help="The volume in m³ from which the record is complete. Default: as suggested."),
    ] = None,
    plot: Annotated[
        Path | None, Option(help="Write the charts to judge it by, as .png, .pdf or .svg.")
    ] = None,
    dates: Annotated[
        Literal["day-first", "month-first"] | None, Option(help="How to read 03/04/1997.")
    ] = None,
    volume_unit: arg.VolumeUnit = None,
    angles: arg.Angles = None,
    angle_unit: arg.AngleUnit = None,
    encoding: arg.Encoding = None,
) -> None:
    """Turn a catalogue of flows into a scenario with uncertain numbers."""
    format_of(output, ["toml"])
    suffix = format_of(plot, FIGURES) if plot else ""
    conventions = terminal.conventions(angles, volume_unit, angle_unit, None, None, encoding)
    found = Recurrence.of(Catalogue.open(flows, conventions, dates), start, end, complete_above)
    contents = {output: found.scenario().to_toml().encode()}
    if plot:
        contents[plot] = catalogue_figure(found, suffix)
    for path, content in contents.items():
        files.write_bytes(path, content)
    print(*found.findings(), *found.warnings(), sep="\n")
    print(f"Wrote {listed(list(contents))}")


def _hindcast_json(data: xr.Dataset) -> str:
    def by_input(values: xr.DataArray) -> dict[str, Any]:
        return dict(zip(data["input"].values.tolist(), values.values.tolist(), strict=True))

    def of_run(run: xr.Dataset) -> dict[str, Any]:
        return {
            "run": run["run"].item(),
            "jaccard": run["run_jaccard"].item(),
            "inputs": by_input(run["run_inputs"]),
        }

    attrs = data.attrs
    areas = {key.removeprefix("area_"): attrs[key] for key in attrs if key.startswith("area_")}
    found = {
        "best": by_input(data["best"]),
        "jaccard": attrs["jaccard"],
        "ranges": by_input(data[["low", "high"]].to_dataarray().T),
        "areas_m2": areas,
        "nearest_runs": [of_run(data.isel(run=index)) for index in range(data.sizes["run"])],
    }
    for key in "finding", "h_crit", "method", "assumptions", "limits", "comment":
        found[key] = attrs[key]
    return json.dumps(found, indent=2)


def hindcast(
    deposit: Annotated[
        Path, Option(help="Its outline: GeoJSON, GeoPackage, a shapefile (zipped too) or KML.")
    ],
    source: arg.Source = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="The overlay, as .png, .pdf, .svg, .html, .tif or .nc; or as .toml, a scenario "
            "of the flows that fit.",
        ),
    ] = None,
    volume: Annotated[str | None, Option(help="If known: in m³, or as LOW:HIGH.")] = None,
    bearing: Annotated[str | None, Option(help="If known: in degrees, or as LOW:HIGH.")] = None,
    inputs: Annotated[
        list[str] | None,
        Option("--input", metavar="INPUT=VALUE", help="Any other, likewise. Can be repeated."),
    ] = None,
    h_crit: Annotated[
        float | None, Option(help="The value at the deposit's edge. Default for depth: 0.1 m.")
    ] = None,
    method: arg.Method = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    dem: arg.Dem = None,
    terrain: arg.Terrain = False,
) -> None:
    """Find the inputs whose flow is most like a real deposit."""
    known = terminal.known(inputs, {"volume": volume, "bearing": bearing})
    options = {"known": known, "edge": h_crit, "methods": [method] if method else []}
    suffix = format_of(output, [*CATEGORY_FORMATS, "toml"]) if output else ""
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        usual = Scenario.default(ensemble)
        outline = read_deposit(deposit, ensemble.grid)
        product = Subjects().product(products.Hindcast, ensemble, options | {"deposit": outline})
        result = Result.of(product, fit, usual, reading.scenery(fit, Subjects(), dem, terrain))
    if output and suffix == "toml":
        hazard.fitting_flows(ensemble, result.data, usual).save(output)
    elif output:
        files.write_bytes(output, result.render(suffix))
    if as_json:
        print(_hindcast_json(result.data))
        return
    results.describe(result)
    if output:
        results.announce(output, result.font_advice(suffix))


def sensitivity(
    output: Annotated[
        Path, Option("--output", "-o", help="Ending in .csv, .nc, .png, .pdf, .svg, .html or .tif.")
    ],
    source: arg.Source = None,
    at: Annotated[str | None, Option(help="For one place, or at some coordinates.")] = None,
    zone: Annotated[str | None, Option(help="For one zone, by its name.")] = None,
    of: Annotated[
        Literal["value", "hazard"] | None,
        Option(help="Of a flow's value (default); or of whether it passes h_crit."),
    ] = None,
    scenario: arg.ScenarioFile = None,
    h_crit: Annotated[float | None, Option(help="The threshold. It implies --of hazard.")] = None,
    method: arg.Method = None,
    places: arg.Places = None,
    zones: arg.Zones = None,
    encoding: arg.Encoding = None,
    dem: arg.Dem = None,
    terrain: arg.Terrain = False,
) -> None:
    """Give each input's Sobol indices: over the whole map, or at a site."""
    has_site = at is not None or zone is not None
    suffix = format_of(output, CHART_FORMATS if has_site else CHART_FORMATS | CATEGORY_FORMATS)
    if h_crit is not None and of == "value":
        raise InputError("--h-crit does not apply to the indices of a flow's value.")
    implied = "value" if h_crit is None else "hazard"
    options = {"of": of or implied, "methods": [method] if method else []}
    kind = products.Sensitivity if has_site or suffix == "csv" else products.Leading
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        subjects = reading.subjects(
            ensemble, places=places, zones=zones, at=at, zone=zone, encoding=encoding
        )
        product = subjects.product(kind, ensemble, options)
        assumed, _ = reading.scenario(ensemble, scenario, h_crit)
        result = Result.of(product, fit, assumed, reading.scenery(fit, subjects, dem, terrain))
    results.write(output, result, suffix)
