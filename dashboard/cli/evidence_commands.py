"""The commands that lead from observations to a report: their options."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from dashboard.cli.arguments import (
    Angles,
    AngleUnit,
    Count,
    Dem,
    Encoding,
    Exposure,
    HCrit,
    Method,
    Places,
    Rate,
    ScenarioFile,
    Source,
    Terrain,
    VolumeUnit,
    Years,
    Zones,
)
lazy from dashboard.cli import evidence, mapping, terminal
lazy from dashboard.cli.assumed import Assumed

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
    volume_unit: VolumeUnit = None,
    angles: Angles = None,
    angle_unit: AngleUnit = None,
    encoding: Encoding = None,
) -> None:
    """Turn a catalogue of flows into a scenario with uncertain numbers."""
    conventions = terminal.conventions(angles, volume_unit, angle_unit, None, None, encoding)
    evidence.catalogue(flows, output, plot, conventions, dates, (start, end, complete_above))


def hindcast(
    deposit: Annotated[
        Path, Option(help="Its outline: GeoJSON, GeoPackage, a shapefile (zipped too) or KML.")
    ],
    source: Source = None,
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
    method: Method = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    dem: Dem = None,
    terrain: Terrain = False,
) -> None:
    """Find the inputs whose flow is most like a real deposit."""
    named = {"volume": volume, "bearing": bearing}
    known = [
        *(f"{name}={text}" for name, text in named.items() if text is not None),
        *(inputs or []),
    ]
    options = {
        "known": evidence.known_of(known),
        "edge": h_crit,
        "methods": [method] if method else [],
    }
    evidence.hindcast(
        source, deposit, output, options, mapping.Dressing(dem, terrain, True), as_json
    )


def sensitivity(
    output: Annotated[
        Path, Option("--output", "-o", help="Ending in .csv, .nc, .png, .pdf, .svg, .html or .tif.")
    ],
    source: Source = None,
    at: Annotated[str | None, Option(help="For one place, or at some coordinates.")] = None,
    zone: Annotated[str | None, Option(help="For one zone, by its name.")] = None,
    of: Annotated[
        Literal["value", "hazard"] | None,
        Option(help="Of a flow's value (default); or of whether it passes h_crit."),
    ] = None,
    scenario: ScenarioFile = None,
    h_crit: Annotated[float | None, Option(help="The threshold. It implies --of hazard.")] = None,
    method: Method = None,
    places: Places = None,
    zones: Zones = None,
    encoding: Encoding = None,
    dem: Dem = None,
    terrain: Terrain = False,
) -> None:
    """Give each input's Sobol indices: over the whole map, or at a site."""
    evidence.sensitivity(
        source,
        output,
        Assumed(scenario, h_crit),
        {
            "of": of or ("value" if h_crit is None else "hazard"),
            "methods": [method] if method else [],
        },
        mapping.Named(terminal.PlacesFile(places, encoding), zones, at, zone),
        mapping.Dressing(dem, terrain, True),
    )


def report(
    output: Annotated[Path, Option("--output", "-o", help="Ending in .pdf or .html.")],
    source: Source = None,
    scenarios: Annotated[
        list[Path] | None,
        Option("--scenario", help="Can be repeated. Default: the ensemble's own."),
    ] = None,
    title: Annotated[str | None, Option(help="Default: from the ensemble's.")] = None,
    h_crit: HCrit = None,
    years: Years = None,
    rate: Rate = None,
    method: Method = None,
    places: Places = None,
    zones: Zones = None,
    exposure: Exposure = None,
    count: Count = None,
    test_runs: Annotated[
        Path | None, Option(help="Held-out runs to validate on. Default: cross-validate.")
    ] = None,
    encoding: Encoding = None,
    dem: Dem = None,
    terrain: Terrain = False,
) -> None:
    """Write a report on one or several scenarios."""
    paths: Sequence[Path | None] = scenarios or (None,)
    evidence.report(
        source,
        output,
        [Assumed(path, h_crit, years, rate) for path in paths],
        mapping.Named(terminal.PlacesFile(places, encoding), zones),
        terminal.ExposureFile(exposure, count, encoding),
        mapping.Dressing(dem, terrain, True),
        method=method,
        title=title,
        test_runs=test_runs,
    )
