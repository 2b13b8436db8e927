"""`ghaut map`, `ghaut site` and `ghaut risk`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Option

from dashboard.cli import arguments as arg
from dashboard.cli.guard import FLAGS
from emulation.errors import InputError
lazy from dashboard import products
lazy from dashboard.cli import flags, reading, results
lazy from dashboard.export.choices import Offer
lazy from dashboard.export.formats import CHART_FORMATS, MAP_FORMATS, fit_for, format_of
lazy from dashboard.export.result import Result
lazy from dashboard.plots.scenery import Scenery
lazy from dashboard.products import CHARTS, MAPS, RISKS, MapProduct, Product
lazy from dashboard.products.subjects import Subjects
lazy from emulation import Ensemble

_AS_FLAG = "--{}".format


def _given(context: typer.Context, **shared: Any) -> dict[str, Any]:
    """Those of the products' flags, and of the `shared` options, that have a value."""
    return flags.given(context.meta[FLAGS] | shared)


def _map_product(
    stored: MapProduct, given: dict[str, Any], subjects: Subjects, ensemble: Ensemble
) -> MapProduct:
    """The flags change the map that an export stored, or ask for another."""
    usual = stored.name
    if len(set(given.get("methods", ()))) > 1:
        usual = products.Comparison.name
    elif subjects.evacuate:
        usual = products.Individual.name
    kind = products.named(flags.implied(MAPS, given) or usual, MAPS)
    values: dict[str, Any] = (
        dict(stored) if kind is type(stored) else {"methods": stored.methods[:1]}
    )
    for key, value in flags.fields(MAPS, kind, given, ensemble).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return subjects.product(kind, ensemble, values, _AS_FLAG)


def _chart_product(
    among: flags.Products, usual: str, given: dict[str, Any], subjects: Subjects, ensemble: Ensemble
) -> Product:
    kind = products.named(flags.implied(among, given) or usual, among)
    return subjects.product(kind, ensemble, flags.fields(among, kind, given, ensemble), _AS_FLAG)


def _check_applies(
    product: Product, ensemble: Ensemble, h_crit: float | None, years: float | None = None
) -> None:
    if years is not None and not product.needs(ensemble, dict(product)).period:
        raise InputError(f"--years does not apply to the {product.name} map.")
    if h_crit is not None and getattr(product, "vulnerability", None):
        raise InputError("Give --h-crit for a step in loss, or --vulnerability, not both.")


def _chart_scenery(subjects: Subjects, ensemble: Ensemble) -> Scenery:
    """A chart draws none of it, but needs the fonts for its names."""
    return Scenery(ensemble, tuple(subjects.places), zones=tuple(subjects.zones))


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
    source: arg.Source = None,
    scenario: arg.ScenarioFile = None,
    h_crit: arg.HCrit = None,
    methods: Annotated[
        list[str] | None,
        Option(
            "--method", help=f"{arg.METHOD_NAMES}. Repeat it to compare methods with the first."
        ),
    ] = None,
    years: arg.Years = None,
    rate: arg.Rate = None,
    scale: Annotated[
        Literal["log", "million", "linear"] | None,
        Option(help="The colours of a chance: down to 1 in 10,000; to 1 in a million; or even."),
    ] = None,
    dem: arg.Dem = None,
    terrain: arg.Terrain = False,
    places: arg.Places = None,
    zones: arg.Zones = None,
    evacuate: arg.Evacuate = None,
    encoding: arg.Encoding = None,
    labels: Annotated[bool, Option(help="Name the places and the contours.")] = True,
    offer_h_crit: Annotated[
        list[float] | None, Option(help="For .html: a threshold to offer. Can be repeated.")
    ] = None,
    offer_years: Annotated[
        list[float] | None, Option(help="For .html: a period to offer. Can be repeated.")
    ] = None,
) -> None:
    """Export a hazard map."""
    suffix = format_of(output, MAP_FORMATS)
    if (offer_h_crit or offer_years) and suffix != "html":
        raise InputError("--offer-h-crit and --offer-years are for a map that ends in .html.")
    given = _given(context, methods=methods, scale=scale, encoding=encoding)
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        assumed, stored = reading.scenario(ensemble, scenario, h_crit, years, rate)
        subjects = reading.subjects(
            ensemble, places=places, zones=zones, evacuate=evacuate, encoding=encoding
        )
        product = _map_product(stored, given, subjects, ensemble)
        _check_applies(product, ensemble, h_crit, years)
        uses_rate = assumed.time.years or assumed.sources or product.yearly or suffix == "html"
        if rate is not None and not uses_rate:
            raise InputError("--rate needs a period: give --years too.")
        scenery = reading.scenery(fit, subjects, dem, terrain, labels)
        result = Result.of(product, fit_for(suffix, fit), assumed, scenery)
    results.write(output, result, suffix, Offer(offer_h_crit or (), offer_years or ()))


def site(
    context: typer.Context,
    output: arg.ChartOutput,
    source: arg.Source = None,
    at: Annotated[
        str | None, Option(help="A place's name, 'latitude, longitude' or 'easting, northing'.")
    ] = None,
    zone: Annotated[str | None, Option(help="A zone's name, in place of --at.")] = None,
    scenario: arg.ScenarioFile = None,
    h_crit: arg.HCrit = None,
    methods: arg.Methods = None,
    years: arg.Years = None,
    rate: arg.Rate = None,
    places: arg.Places = None,
    zones: arg.Zones = None,
    encoding: arg.Encoding = None,
) -> None:
    """Export the hazard at one site or zone, or at all the places or zones."""
    suffix = format_of(output, CHART_FORMATS)
    given = _given(context, methods=methods)
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        subjects = reading.subjects(
            ensemble, places=places, zones=zones, at=at, zone=zone, encoding=encoding
        )
        if subjects.zones and subjects.places and not subjects.site:
            raise InputError("A table is of --places or of --zones, not of both.")
        if subjects.zones and given.get("product") == products.Places.name:
            raise InputError("The places product takes no --zones.")
        table = products.Zones if subjects.zones else products.Places
        usual = products.Curve if subjects.site else table
        product = _chart_product(CHARTS, usual.name, given, subjects, ensemble)
        _check_applies(product, ensemble, h_crit, years)
        assumed, _ = reading.scenario(ensemble, scenario, h_crit, years, rate)
        result = Result.of(product, fit, assumed, _chart_scenery(subjects, ensemble))
    results.write(output, result, suffix)


def risk(
    context: typer.Context,
    output: arg.ChartOutput,
    source: arg.Source = None,
    exposure: arg.Exposure = None,
    count: arg.Count = None,
    zones: arg.Zones = None,
    evacuate: arg.Evacuate = None,
    scenario: arg.ScenarioFile = None,
    h_crit: arg.HCrit = None,
    method: arg.Method = None,
    rate: arg.Rate = None,
    encoding: arg.Encoding = None,
) -> None:
    """Export the yearly risk to people or buildings: by zone, and as an F–N curve."""
    suffix = format_of(output, CHART_FORMATS)
    given = _given(context, methods=method and [method], encoding=encoding)
    usual = products.Losses if suffix == "csv" else products.Societal
    with reading.fit(source) as fit:
        ensemble = fit.ensemble
        subjects = reading.subjects(
            ensemble,
            zones=zones,
            exposure=exposure,
            count=count,
            evacuate=evacuate,
            encoding=encoding,
        )
        product = _chart_product(RISKS, usual.name, given, subjects, ensemble)
        _check_applies(product, ensemble, h_crit)
        assumed, _ = reading.scenario(ensemble, scenario, h_crit, rate=rate)
        result = Result.of(product, fit, assumed, _chart_scenery(subjects, ensemble))
    results.write(output, result, suffix)
