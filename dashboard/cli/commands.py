"""The `ghaut` command: its options. Heavy libraries load only inside a command."""

import gc
import io
import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal
lazy from importlib.metadata import version

import typer
from typer import Argument, Option

from dashboard.cli.arguments import (
    METHOD_NAMES,
    Angles,
    AngleUnit,
    ChartOutput,
    Coastline,
    Columns,
    Count,
    Dem,
    Encoding,
    Evacuate,
    Exposure,
    FrictionUnit,
    HCrit,
    Method,
    Methods,
    NodataIsDry,
    NodataIsMissing,
    Output,
    Places,
    Ranges,
    Rate,
    Scales,
    ScenarioFile,
    Source,
    StoredFit,
    Terrain,
    TrustPairing,
    VolumeUnit,
    Workers,
    Years,
    Zones,
)
from dashboard.cli.evidence_commands import catalogue, hindcast, report, sensitivity
from dashboard.cli.guard import FLAGS, GuardedCommand, MapCommand, RiskCommand, SiteCommand
from emulation.errors import InputError, OverwriteError
lazy from dashboard.app.server import Listening
lazy from dashboard.cli import fitting, mapping, runs, serving, terminal
lazy from dashboard.cli.assumed import Assumed
lazy from dashboard.export.choices import Offer
lazy from emulation.ensemble.importing import Options
lazy from emulation.ensemble.model import Ensemble

app = typer.Typer(
    help="Probabilistic hazard maps from runs of a volcanic flow simulator.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

command = partial(app.command, cls=GuardedCommand)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"ghaut {version('ghaut')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@command()
def serve(
    source: Source = None,
    scenario: ScenarioFile = None,
    dem: Dem = None,
    terrain: Terrain = False,
    test_runs: Annotated[
        Path | None, Option(help="An ensemble of held-out runs, for the Validation view.")
    ] = None,
    exposure: Exposure = None,
    count: Count = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free port.")] = 5006,
    address: Annotated[
        str, Option(help="The address to listen on. There is no login.")
    ] = "127.0.0.1",
    host: Annotated[
        list[str] | None,
        Option(help="A further NAME[:PORT], or a proxy's URL, by which browsers reach the page."),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
) -> None:
    """Open the dashboard."""
    listening = Listening.at(address, port, host or [])
    exposed = terminal.ExposureFile(exposure, count, None)
    workspace = serving.open_workspace(source, scenario, dem, terrain, test_runs, exposed)
    serving.serve(workspace, listening, browser)


@command()
def fit(
    output: Output,
    ensemble: Annotated[
        Path | None, Argument(help="A file, montserrat (default) or colima.")
    ] = None,
    methods: Methods = None,
    workers: Workers = None,
    scheduler: Annotated[
        str | None, Option(help="The address of a Dask scheduler to fit on.")
    ] = None,
    nodata_is_dry: NodataIsDry = False,
    nodata_is_missing: NodataIsMissing = False,
    trust_pairing: TrustPairing = False,
) -> None:
    """Fit an emulator to every cell. If interrupted, run it again to resume."""
    answers = Options(
        nodata_is_dry=nodata_is_dry,
        nodata_is_missing=nodata_is_missing,
        trust_pairing=trust_pairing,
    )
    fitting.fit(ensemble, output, methods, workers, scheduler, answers)


@app.command("map", cls=MapCommand)
def map_(
    context: typer.Context,
    output: Annotated[
        Path,
        Option(
            "--output",
            "-o",
            help="Ending in .png, .pdf, .svg, .html, .kml, .tif, .nc, .geojson or .gpkg.",
        ),
    ],
    source: Source = None,
    scenario: ScenarioFile = None,
    h_crit: HCrit = None,
    methods: Annotated[
        list[str] | None,
        Option("--method", help=f"{METHOD_NAMES}. Repeat it to compare methods with the first."),
    ] = None,
    years: Years = None,
    rate: Rate = None,
    scale: Annotated[
        Literal["log", "million", "linear"] | None,
        Option(help="The colours of a chance: down to 1 in 10,000; to 1 in a million; or even."),
    ] = None,
    dem: Dem = None,
    terrain: Terrain = False,
    places: Places = None,
    zones: Zones = None,
    evacuate: Evacuate = None,
    encoding: Encoding = None,
    labels: Annotated[bool, Option(help="Name the places and the contours.")] = True,
    offer_h_crit: Annotated[
        list[float] | None, Option(help="For .html: a threshold to offer. Can be repeated.")
    ] = None,
    offer_years: Annotated[
        list[float] | None, Option(help="For .html: a period to offer. Can be repeated.")
    ] = None,
) -> None:
    """Export a hazard map."""
    mapping.map_(
        source,
        output,
        Assumed(scenario, h_crit, years, rate),
        context.meta[FLAGS] | {"methods": methods, "scale": scale, "encoding": encoding},
        mapping.Named(terminal.PlacesFile(places, encoding), zones, evacuate=evacuate or ()),
        mapping.Dressing(dem, terrain, labels),
        Offer(offer_h_crit or (), offer_years or ()),
    )


@app.command(cls=SiteCommand)
def site(
    context: typer.Context,
    output: ChartOutput,
    source: Source = None,
    at: Annotated[
        str | None, Option(help="A place's name, 'latitude, longitude' or 'easting, northing'.")
    ] = None,
    zone: Annotated[str | None, Option(help="A zone's name, in place of --at.")] = None,
    scenario: ScenarioFile = None,
    h_crit: HCrit = None,
    methods: Methods = None,
    years: Years = None,
    rate: Rate = None,
    places: Places = None,
    zones: Zones = None,
    encoding: Encoding = None,
) -> None:
    """Export the hazard at one site or zone, or at all the places or zones."""
    mapping.site(
        source,
        output,
        Assumed(scenario, h_crit, years, rate),
        context.meta[FLAGS] | {"methods": methods},
        mapping.Named(terminal.PlacesFile(places, encoding), zones, at, zone),
    )


@app.command(cls=RiskCommand)
def risk(
    context: typer.Context,
    output: ChartOutput,
    source: Source = None,
    exposure: Exposure = None,
    count: Count = None,
    zones: Zones = None,
    evacuate: Evacuate = None,
    scenario: ScenarioFile = None,
    h_crit: HCrit = None,
    method: Method = None,
    rate: Rate = None,
    encoding: Encoding = None,
) -> None:
    """Export the yearly risk to people or buildings: by zone, and as an F–N curve."""
    mapping.risk(
        source,
        output,
        Assumed(scenario, h_crit, rate=rate),
        context.meta[FLAGS] | {"methods": method and [method], "encoding": encoding},
        mapping.Named(terminal.PlacesFile(None, encoding), zones, evacuate=evacuate or ()),
        terminal.ExposureFile(exposure, count, encoding),
    )


@command()
def predict(
    source: StoredFit,
    runs: Annotated[Path, Argument(help="The runs' inputs: a design table or a netCDF file.")],
    output: Output,
    method: Method = None,
    h_crit: Annotated[
        list[float] | None,
        Option(help="A threshold for p_exceed. Can be repeated. Default for depth: 1 m."),
    ] = None,
    angles: Angles = None,
    volume_unit: VolumeUnit = None,
    angle_unit: AngleUnit = None,
    friction_unit: FrictionUnit = None,
    columns: Columns = None,
    encoding: Encoding = None,
    workers: Workers = None,
) -> None:
    """Predict the output of new runs."""
    conventions = terminal.conventions(
        angles, volume_unit, angle_unit, friction_unit, columns, encoding
    )
    fitting.predict(source, runs, output, method, h_crit or None, conventions, workers)


@command()
def validate(
    source: Source = None,
    test_runs: Annotated[
        Path | None, Argument(metavar="[TEST]", help="An ensemble of runs that were not fitted.")
    ] = None,
    folds: Annotated[
        int | None, Option(help="Cross-validate with this many folds instead.")
    ] = None,
    methods: Methods = None,
    h_crit: Annotated[
        float | None, Option(min=0, help="The Brier score's threshold. Default for depth: 1 m.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    workers: Workers = None,
) -> None:
    """Score each fitted method on runs that it has not seen."""
    fitting.validate(source, test_runs, folds, methods, h_crit, as_json, workers)


@command("import")
def import_(
    design: Annotated[Path, Argument(help="CSV, TSV, xlsx or uncertain_input_list.txt.")],
    runs_dir: Annotated[
        Path,
        Argument(help="A folder of TITAN2D records, ESRI ASCII or GeoTIFF; or a GeoTIFF of bands."),
    ],
    output: Output,
    crs: Annotated[str | None, Option(help="The results' CRS, such as EPSG:32633.")] = None,
    angles: Angles = None,
    volume_unit: VolumeUnit = None,
    angle_unit: AngleUnit = None,
    friction_unit: FrictionUnit = None,
    columns: Columns = None,
    encoding: Encoding = None,
    ranges: Ranges = None,
    scales: Scales = None,
    input_units: Annotated[
        list[str] | None,
        Option("--input-unit", metavar="INPUT=UNIT", help="An input's unit. Can be repeated."),
    ] = None,
    periods: Annotated[
        list[str] | None,
        Option("--period", metavar="INPUT=PERIOD", help="For an input that goes round a circle."),
    ] = None,
    quantity: Annotated[
        str | None,
        Option(help="What the results hold: depth (default), pressure, speed, arrival time, …"),
    ] = None,
    unit: Annotated[
        str | None, Option(help="The unit of results that state none, such as kPa or cm.")
    ] = None,
    less_is_worse: Annotated[
        bool, Option("--less-is-worse", help="As for an arrival time. Zero then means never.")
    ] = False,
    dry: Annotated[
        float | None,
        Option(help="Values under this become zero. Default: 5 mm, or TITAN2D's own cut."),
    ] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out missing, truncated and failed runs.")
    ] = False,
    nodata_is_dry: NodataIsDry = False,
    nodata_is_missing: NodataIsMissing = False,
    trust_pairing: TrustPairing = False,
    pattern: Annotated[
        str | None, Option(help="Which files are results, such as '*hflow_max.asc'.")
    ] = None,
    first_id: Annotated[
        int | None, Option(help="The number of the result of the table's lowest id, or first row.")
    ] = None,
    cell_size: Annotated[float | None, Option(help="Resample to this cell size in m.")] = None,
    like: Annotated[Path | None, Option(help="Resample to this ensemble's grid.")] = None,
    coastline: Coastline = None,
    places: Places = None,
    zones: Zones = None,
    vent: Annotated[
        str | None, Option(help="'latitude, longitude' or 'easting, northing'.")
    ] = None,
    scenarios: Annotated[
        list[Path] | None,
        Option("--scenario", help="The default scenario. Repeat it to add presets."),
    ] = None,
    title: Annotated[str | None, Option(help="Names the data on every map.")] = None,
    caveat: Annotated[str | None, Option(help="A warning for every map to print.")] = None,
) -> None:
    """Make an ensemble from a design table and a folder of results."""
    conventions = terminal.conventions(
        angles, volume_unit, angle_unit, friction_unit, columns, encoding
    )
    grid = Ensemble.open(like).grid if like else None
    options = Options(
        crs=crs,
        dry=dry,
        skip_bad=skip_bad,
        nodata_is_dry=nodata_is_dry,
        nodata_is_missing=nodata_is_missing,
        trust_pairing=trust_pairing,
        pattern=pattern,
        first_id=first_id,
        cell_size=cell_size,
        like=grid,
        ranges=terminal.ranges(ranges),
        scales=terminal.pairs(scales, "--input-scale INPUT=SCALE"),
        input_units=terminal.pairs(input_units, "--input-unit INPUT=UNIT"),
        periods=terminal.numbers(periods, "--period INPUT=PERIOD"),
        quantity=quantity,
        unit=unit,
        less_is_worse=less_is_worse,
    )
    attachments = runs.Attachments(
        coastline,
        terminal.PlacesFile(places, encoding),
        zones,
        vent,
        scenarios or [],
        title,
        caveat,
    )
    runs.import_(design, runs_dir, output, conventions, options, attachments)


@command()
def attach(
    source: Annotated[Path, Argument(metavar="FIT", help="A fit, an ensemble or a demonstration.")],
    output: Output,
    zones: Zones = None,
    places: Places = None,
    coastline: Coastline = None,
    encoding: Encoding = None,
) -> None:
    """Copy a fit or an ensemble, with other zones, places or a coastline. Nothing is refitted."""
    if not (zones or places or coastline):
        raise InputError("Give --zones, --places or --coastline to attach.")
    runs.attach(
        source, output, runs.Attachments(coastline, terminal.PlacesFile(places, encoding), zones)
    )


@command()
def design(
    output: Annotated[Path, Option("--output", "-o", help="Ending in .csv.")],
    count: Annotated[int, Option("--runs", "-n", help="How many runs.")],
    source: Annotated[
        Path | None,
        Argument(metavar="[FIT]", help="Propose the runs that this fit's hazard map needs most."),
    ] = None,
    ranges: Ranges = None,
    scales: Scales = None,
    scenario: ScenarioFile = None,
    h_crit: HCrit = None,
    method: Method = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Plan runs: to fill given ranges, or to make a fit's map surer."""
    runs.design(
        source,
        output,
        count,
        terminal.ranges(ranges),
        terminal.pairs(scales, "--input-scale INPUT=SCALE"),
        Assumed(scenario, h_crit),
        method,
        seed,
    )


for _each in catalogue, hindcast, sensitivity, report:
    command()(_each)


def main() -> None:
    """Run the command that the arguments name."""
    # Work is spread over cells, so BLAS's own threads would only compete with it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # Collecting while libraries load would add a sixth to every start.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal has "×10⁴".
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OverwriteError, OSError, MemoryError) as error:
        sys.exit(f"Error: {str(error) or 'Out of memory.'}")
