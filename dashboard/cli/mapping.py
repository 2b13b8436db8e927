"""`ghaut map` and `ghaut site`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dashboard import products, terrain
from dashboard.cli import flags
from dashboard.cli.assumed import Assumed
from dashboard.cli.terminal import PlacesFile, progress, say
from dashboard.export.choices import Offer
from dashboard.export.formats import CHART_FORMATS, MAP_FORMATS, format_of
from dashboard.export.result import Result
from dashboard.plots.scenery import Scenery
from dashboard.products import CHARTS, MAPS, MapProduct
from emulation import Fit, InputError, bundled, files
from emulation.hazard.locating import parse_site
from emulation.scenario.section import validated


@dataclass(frozen=True)
class Dressing:
    """The options that say what a map shows besides its values."""

    dem: Path | None
    fetch_terrain: bool
    places: PlacesFile
    labelled: bool

    def scenery(self, fit: Fit) -> Scenery:
        """Read, or fetch, what they name."""
        added = self.places.read(fit.ensemble.grid)
        relief = terrain.chosen(fit.ensemble, self.dem, self.fetch_terrain, fit.compute.progress)
        return Scenery(fit.ensemble, added, relief, self.labelled)


def _map_product(stored: MapProduct, given: dict[str, Any]) -> MapProduct:
    """The flags change the map that an export stored, or ask for another."""
    several = len(set(given.get("methods", ()))) > 1
    name = flags.implied(MAPS, given) or (products.Comparison.name if several else stored.name)
    product = products.named(name, MAPS)
    values: dict[str, Any] = (
        dict(stored) if name == stored.name else {"methods": stored.methods[:1]}
    )
    for key, value in flags.fields(MAPS, product, given).items():
        values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return validated(product, values)


def _finish(output: Path, result: Result, suffix: str, offer: Offer | None = None) -> None:
    files.write_bytes(output, result.render(suffix, offer))
    attrs = result.data.attrs
    for key in "title", "assumptions", "limits", "note", "comment":
        if attrs.get(key):
            print(attrs[key])
    if attrs.get("status", "fitted") != "fitted":
        say(f"{attrs['site']}: {attrs['status']}.")
    print(f"Wrote {output}")
    if advice := result.font_advice(suffix):
        say(advice)


def map_(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    options: dict[str, Any],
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
        product = _map_product(stored, flags.given(options))
        if assumed.years is not None and not product.needs(fit.ensemble).period:
            raise InputError(f"--years does not apply to the {product.name} map.")
        if assumed.rate is not None and not scenario.time.years and suffix != "html":
            raise InputError("--rate needs a period: give --years too.")
        result = Result.of(product, fit, scenario, dressing.scenery(fit))
    _finish(output, result, suffix, offer)


def site(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    at: str | None,
    options: dict[str, Any],
    places: PlacesFile,
) -> None:
    """Write a chart product."""
    suffix, given = format_of(output, CHART_FORMATS), flags.given(options)
    usual = products.Curve if at else products.Places
    product = products.named(flags.implied(CHARTS, given) or usual.name, CHARTS)
    if (at is not None) != ("site" in product.model_fields):
        raise InputError(f"The {product.name} product {'takes no' if at else 'needs'} --at.")
    values = flags.fields(CHARTS, product, given)
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenario = assumed.read(fit.ensemble)[0]
        added = places.read(fit.ensemble.grid)
        where = {"extra": added, "site": at and parse_site(fit.ensemble, at, added)}
        chosen = validated(product, values | product.own(where))
        result = Result.of(chosen, fit, scenario, Scenery(fit.ensemble, added))
    _finish(output, result, suffix)
