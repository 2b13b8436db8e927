"""`ghaut import`, `ghaut attach` and `ghaut design`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dashboard.cli import arguments as arg
from emulation.errors import InputError
lazy from dashboard.cli import attaching, reading, terminal
lazy from dashboard.export.formats import format_of
lazy from emulation import Ensemble, files
lazy from emulation.ensemble.design_table import canonical
lazy from emulation.ensemble.familiar import about_input
lazy from emulation.ensemble.importing import ImportOptions, import_runs
lazy from emulation.ensemble.planning import space_filling
lazy from emulation.ensemble.summary import describe
lazy from emulation.hazard.proposals import next_runs
lazy from emulation.words import symbol


def import_(
    design: Annotated[Path, Argument(help="CSV, TSV, xlsx or uncertain_input_list.txt.")],
    runs_dir: Annotated[
        Path,
        Argument(help="A folder of TITAN2D records, ESRI ASCII or GeoTIFF; or a GeoTIFF of bands."),
    ],
    output: arg.Output,
    crs: Annotated[str | None, Option(help="The results' CRS, such as EPSG:32633.")] = None,
    angles: arg.Angles = None,
    volume_unit: arg.VolumeUnit = None,
    angle_unit: arg.AngleUnit = None,
    friction_unit: arg.FrictionUnit = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = None,
    ranges: arg.Ranges = None,
    scales: arg.Scales = None,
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
    nodata_is_dry: arg.NodataIsDry = False,
    nodata_is_missing: arg.NodataIsMissing = False,
    trust_pairing: arg.TrustPairing = False,
    pattern: Annotated[
        str | None, Option(help="Which files are results, such as '*hflow_max.asc'.")
    ] = None,
    first_id: Annotated[
        int | None, Option(help="The number of the result of the table's lowest id, or first row.")
    ] = None,
    cell_size: Annotated[float | None, Option(help="Resample to this cell size in m.")] = None,
    like: Annotated[Path | None, Option(help="Resample to this ensemble's grid.")] = None,
    coastline: arg.Coastline = None,
    places: arg.Places = None,
    zones: arg.Zones = None,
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
    options = ImportOptions(
        crs=crs,
        dry=dry,
        skip_bad=skip_bad,
        nodata_is_dry=nodata_is_dry,
        nodata_is_missing=nodata_is_missing,
        trust_pairing=trust_pairing,
        pattern=pattern,
        first_id=first_id,
        cell_size=cell_size,
        like=Ensemble.open(like).grid if like else None,
        ranges=terminal.ranges(ranges),
        scales=terminal.scales(scales),
        input_units=terminal.pairs(input_units, "--input-unit INPUT=UNIT"),
        periods=terminal.numbers(periods, "--period INPUT=PERIOD"),
        quantity=quantity,
        unit=unit,
        less_is_worse=less_is_worse,
    )
    files.check_writable(output)
    ensemble, notes = import_runs(design, runs_dir, conventions, options)
    ensemble = attaching.with_landmarks(ensemble, coastline, places, zones, encoding, vent)
    ensemble = attaching.with_words(ensemble, title, caveat)
    if scenarios:
        ensemble = attaching.with_scenarios(ensemble, scenarios)
    ensemble.save(output)
    print(*notes, *describe(ensemble), f"Wrote {output}", sep="\n")


def attach(
    source: Annotated[Path, Argument(metavar="FIT", help="A fit, an ensemble or a demonstration.")],
    output: arg.Output,
    zones: arg.Zones = None,
    places: arg.Places = None,
    coastline: arg.Coastline = None,
    encoding: arg.Encoding = None,
) -> None:
    """Copy a fit or an ensemble, with other zones, places or a coastline. Nothing is refitted."""
    if not (zones or places or coastline):
        raise InputError("Give --zones, --places or --coastline to attach.")
    files.check_writable(output)
    with reading.fit(source) as fit:
        ensemble = attaching.with_landmarks(fit.ensemble, coastline, places, zones, encoding)
    if fit.on_demand:  # The source is an ensemble.
        ensemble.save(output)
    else:
        replace(fit, ensemble=ensemble).save(output)
    landmarks = ensemble.landmarks
    print(f"Wrote {output}, with {len(landmarks.zones)} zones and {len(landmarks.places)} places")


def design(
    output: Annotated[Path, Option("--output", "-o", help="Ending in .csv.")],
    count: Annotated[int, Option("--runs", "-n", help="How many runs.")],
    source: Annotated[
        Path | None,
        Argument(metavar="[FIT]", help="Propose the runs that this fit's hazard map needs most."),
    ] = None,
    ranges: arg.Ranges = None,
    scales: arg.Scales = None,
    scenario: arg.ScenarioFile = None,
    h_crit: arg.HCrit = None,
    method: arg.Method = None,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Plan runs: to fill given ranges, or to make a fit's map surer."""
    format_of(output, ["csv"])
    from_fit = bool(source or scenario)
    if bool(ranges) == from_fit or (ranges and (method or h_crit is not None)):
        raise InputError(
            "Give either ranges to fill, such as --range volume=1e5:1e8, or a fit and its scenario."
        )
    if scales and from_fit:
        raise InputError("--input-scale goes with --range.")
    if from_fit:
        with reading.fit(source) as fit:
            assumed, _ = reading.scenario(fit.ensemble, scenario, h_crit)
            table = next_runs(fit, assumed, count, method, seed=seed)
    else:
        table = space_filling(terminal.ranges(ranges), count, seed, terminal.scales(scales))
    files.write_bytes(output, table.to_csv(index=False, float_format="%.10g").encode())
    units = {name: about_input(canonical(name)).unit for name in table}
    stated = ", ".join(f"{name} in {symbol(unit)}" for name, unit in units.items() if unit)
    print(f"Wrote {len(table)} runs to {output}" + (f" ({stated})." if stated else "."))
    if "bearing" in table:
        print(
            "Bearings run clockwise from grid north. TITAN2D's angle, counter-clockwise from east, "
            "is 90 − bearing."
        )
