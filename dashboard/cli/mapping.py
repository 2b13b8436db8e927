"""`ghaut map`, `ghaut site` and `ghaut risk`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dashboard import products, terrain
from dashboard.cli import flags
from dashboard.cli.assumed import Assumed
from dashboard.cli.terminal import ExposureFile, PlacesFile, progress, say, zones_from
from dashboard.export.choices import Offer
from dashboard.export.formats import CHART_FORMATS, MAP_FORMATS, fit_for, format_of
from dashboard.export.result import Result
from dashboard.layers import tables
from dashboard.plots.scenery import Scenery
from dashboard.products import CHARTS, MAPS, RISKS, MapProduct
from dashboard.products.subjects import Subjects
from emulation import Ensemble, Fit, InputError, bundled, files
from emulation.hazard.locating import find_zone, parse_site

_AS_FLAG = "--{}".format
_MOST_CAVEATS = 10


@dataclass(frozen=True)
class Named:
    """The options that say what a product is of."""

    places: PlacesFile
    zones: Path | None = None
    at: str | None = None
    zone: str | None = None
    evacuate: Sequence[str] = ()

    def read(self, ensemble: Ensemble) -> Subjects:
        """Read the files, and find the site."""
        places, zones = self.places.read(ensemble.grid), zones_from(self.zones, ensemble.grid)
        subjects = Subjects(None, places, zones, None, self.evacuate)
        if self.at is not None and self.zone is not None:
            raise InputError("Give --at or --zone, not both.")
        if self.zone is not None:
            return replace(subjects, site=find_zone(ensemble, self.zone, zones))
        if self.at is not None:
            return replace(subjects, site=parse_site(ensemble, self.at, places, zones))
        return subjects


@dataclass(frozen=True)
class Dressing:
    """The options that say what a map shows besides its values."""

    dem: Path | None
    fetch_terrain: bool
    labelled: bool

    def scenery(self, fit: Fit, subjects: Subjects) -> Scenery:
        """Read, or fetch, what they name."""
        ensemble = fit.ensemble
        relief = terrain.chosen(ensemble, self.dem, self.fetch_terrain, fit.compute.progress)
        zones = subjects.drawn(ensemble)
        return Scenery(ensemble, tuple(subjects.places), relief, self.labelled, zones)


def _map_product(
    stored: MapProduct, given: dict[str, Any], subjects: Subjects, ensemble: Ensemble
) -> MapProduct:
    """The flags change the map that an export stored, or ask for another."""
    usual = products.Individual.name if subjects.evacuate else stored.name
    several = len(set(given.get("methods", ()))) > 1
    name = flags.implied(MAPS, given) or (products.Comparison.name if several else usual)
    product = products.named(name, MAPS)
    values: dict[str, Any] = (
        dict(stored) if name == stored.name else {"methods": stored.methods[:1]}
    )
    for key, value in flags.fields(MAPS, product, given, ensemble).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return subjects.product(product, ensemble, values, _AS_FLAG)


def describe(result: Result, output: Path | None, suffix: str) -> None:
    """Print what a result says of itself, and where it was written."""
    attrs = result.data.attrs
    for key in "title", "finding", "assumptions", "limits", "note", "comment":
        if attrs.get(key):
            print(attrs[key])
    if attrs.get("status", "fitted") != "fitted":
        say(f"{attrs['site']}: {attrs['status']}.")
    if (table := result.product.table(result.data, result.fit.ensemble)) is not None:
        print(table.to_string(max_rows=40))
    caveats = tables.footnotes(result.data) if "caveat" in result.data else []
    for caveat in caveats[:_MOST_CAVEATS]:
        print(caveat)
    if len(caveats) > _MOST_CAVEATS:
        print(f"* {len(caveats) - _MOST_CAVEATS} more have a caveat, which the CSV gives.")
    if output:
        print(f"Wrote {output}")
    if advice := result.font_advice(suffix):
        say(advice)


def finish(output: Path, result: Result, suffix: str, offer: Offer | None = None) -> None:
    """Write a result, and describe it."""
    files.write_bytes(output, result.render(suffix, offer))
    describe(result, output, suffix)


def _check_applies(assumed: Assumed, product: products.Product, ensemble: Ensemble) -> None:
    if assumed.years is not None and not product.needs(ensemble, dict(product)).period:
        raise InputError(f"--years does not apply to the {product.name} map.")
    if assumed.h_crit is not None and getattr(product, "vulnerability", None):
        raise InputError("Give --h-crit for a step in loss, or --vulnerability, not both.")


def map_(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    options: dict[str, Any],
    named: Named,
    dressing: Dressing,
    offer: Offer,
) -> None:
    """Write a map product."""
    suffix = format_of(output, MAP_FORMATS)
    if offer != Offer() and suffix != "html":
        raise InputError("--offer-h-crit and --offer-years are for a map that ends in .html.")
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenario, stored = assumed.read(fit.ensemble)
        subjects = named.read(fit.ensemble)
        product = _map_product(stored, flags.given(options), subjects, fit.ensemble)
        _check_applies(assumed, product, fit.ensemble)
        has_period = scenario.time.years or scenario.sources or product.yearly or suffix == "html"
        if assumed.rate is not None and not has_period:
            raise InputError("--rate needs a period: give --years too.")
        result = Result.of(product, fit_for(suffix, fit), scenario, dressing.scenery(fit, subjects))
    finish(output, result, suffix, offer)


def _chart(
    fit: Fit,
    among: flags.Products,
    usual: str,
    given: dict[str, Any],
    subjects: Subjects,
    assumed: Assumed,
) -> Result:
    ensemble = fit.ensemble
    kind = products.named(flags.implied(among, given) or usual, among)
    product = subjects.product(kind, ensemble, flags.fields(among, kind, given, ensemble), _AS_FLAG)
    _check_applies(assumed, product, ensemble)
    scenery = Scenery(ensemble, tuple(subjects.places), zones=tuple(subjects.zones))
    return Result.of(product, fit, assumed.read(ensemble)[0], scenery)


def site(
    source: Path | None, output: Path, assumed: Assumed, options: dict[str, Any], named: Named
) -> None:
    """Write a chart of one site, or a table of all the places or zones."""
    suffix = format_of(output, CHART_FORMATS)
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        subjects = named.read(fit.ensemble)
        if subjects.zones and subjects.places and not subjects.site:
            raise InputError("A table is of --places or of --zones, not of both.")
        if subjects.zones and options.get("product") == products.Places.name:
            raise InputError("The places product takes no --zones.")
        table = products.Zones if subjects.zones else products.Places
        usual = products.Curve.name if subjects.site else table.name
        result = _chart(fit, CHARTS, usual, flags.given(options), subjects, assumed)
    finish(output, result, suffix)


def risk(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    options: dict[str, Any],
    named: Named,
    exposure: ExposureFile,
) -> None:
    """Write the table by zone as CSV, and otherwise that with the F–N curve."""
    suffix = format_of(output, CHART_FORMATS)
    usual = products.Losses if suffix == "csv" else products.Societal
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        subjects = named.read(fit.ensemble)
        subjects = replace(subjects, exposure=exposure.read(fit.ensemble, subjects.zones))
        result = _chart(fit, RISKS, usual.name, flags.given(options), subjects, assumed)
    finish(output, result, suffix)
