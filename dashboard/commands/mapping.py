"""`ghaut map` and `ghaut site`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import xarray as xr

from dashboard import export, relief
from dashboard.commands.terminal import PlacesFile, progress, say
from dashboard.export.stored import read_scenario
from dashboard.export.table import csv
from dashboard.products import Request, site_product
from emulation import Ensemble, Fit, InputError, Scenario, bundled, files, hazard
from emulation.hazard.locating import parse_site
from emulation.hazard.outcomes import ShapeRange
from emulation.scenario.section import validated

# The product that each option belongs to.
_OWNERS = {
    "shape_range": "confidence",
    "probability": "height",
    "volume": "flow",
    "bearing": "flow",
    "input": "flow",
    "pinned": "change",
    "contrast": "comparison",
}


@dataclass(frozen=True)
class Assumed:
    """A scenario file, and the options that override it."""

    path: Path | None
    h_crit: float | None = None
    years: float | None = None
    rate: float | None = None

    def read(self, ensemble: Ensemble) -> tuple[Scenario, Request]:
        scenario, request = (
            read_scenario(self.path) if self.path else (Scenario.default(ensemble), Request())
        )
        time = {"years": scenario.time.years if self.years is None else self.years}
        time |= {} if self.rate is None else {"flows_per_year": self.rate}
        h_crit = scenario.h_crit if self.h_crit is None else self.h_crit
        return scenario.replace(h_crit=h_crit, time=time), request


def _request(stored: Request, options: dict[str, Any]) -> Request:
    given = {key: value for key, value in options.items() if value is not None}
    implied = {key: _OWNERS[key] for key in given if key in _OWNERS}
    several = len(set(given.get("methods", ()))) > 1
    product = given.get("product") or next(
        iter(implied.values()), "comparison" if several else stored.product
    )
    for key, owner in implied.items():
        if owner != product:
            raise InputError(
                f"--{key.replace('_', '-')} belongs to the {owner} map, not the {product} map."
            )
    if "pinned" in given:
        given["pinned"] = read_scenario(given["pinned"])[0]
    kept: dict[str, Any] = (
        dict(stored) if product == stored.product else {"methods": stored.methods[:1]}
    )
    if twice := [
        key for key in given.get("input", ()) if key.replace("direction", "bearing") in given
    ]:
        raise InputError(f"{twice[0]} is given twice: by --input, and by its own option.")
    flow = {**kept.get("flow", {}), **given.pop("input", {})}
    return validated(Request, {**kept, **given, "flow": flow, "product": product})


def _finish(output: Path, content: bytes, data: xr.Dataset) -> None:
    files.write_bytes(output, content)
    for key in "title", "assumptions", "limits", "note", "comment":
        if data.attrs.get(key):
            print(data.attrs[key])
    if data.attrs.get("status", "fitted") != "fitted":
        say(f"{data.attrs['site']}: {data.attrs['status']}.")
    print(f"Wrote {output}")


def map_(
    source: Path | None,
    output: Path,
    assumed: Assumed,
    options: dict[str, Any],
    dem: Path | None,
    places: PlacesFile,
) -> None:
    suffix = export.format_of(output, export.MAP_FORMATS)
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenario, stored = assumed.read(fit.ensemble)
        request = _request(stored, options)
        if request.product == "flow" and assumed.years is not None:
            raise InputError("--years does not apply to the map of one flow.")
        if assumed.rate is not None and not scenario.time.years:
            raise InputError("--rate needs a period: give --years too.")
        added = places.read(fit.ensemble.grid)
        shade = relief.of(fit.ensemble, dem)
        data = request.compute(fit, scenario)
    _finish(output, export.render(data, request, fit.ensemble, suffix, shade, added), data)
    if advice := export.font_advice(fit.ensemble, added, suffix):
        say(advice)


def site(
    source: Path | None, output: Path, assumed: Assumed, at: str | None, product: str | None,
    methods: list[str], shape_range: ShapeRange, places: PlacesFile, inputs: list[str],
) -> None:  # fmt: skip
    suffix, product = (
        export.format_of(output, export.TABLE_FORMATS),
        product or ("curve" if at else "places"),
    )
    if (at is None) != (product == "places"):
        raise InputError("The table of places takes no --at; every other product needs it.")
    if inputs and product not in ("disaggregation", "threshold"):
        raise InputError("--by belongs to the disaggregation and threshold products.")
    if len(methods) > 1 and product not in ("curve", "years"):
        raise InputError(f"The {product} product takes one method; got {len(methods)}.")
    with progress() as compute:
        fit = Fit.open(source or bundled.DEFAULT, compute)
        scenario = assumed.read(fit.ensemble)[0]
        extra = places.read(fit.ensemble.grid)
        methods = methods or [fit.default_method]
        if at is None:
            if not (extra or fit.ensemble.landmarks.places):
                raise InputError("This ensemble has no places. Give --places or --at.")
            data = hazard.places(fit, scenario, methods[0], extra, shape_range)
        else:
            place = parse_site(fit.ensemble, at, extra)
            data = site_product(product, fit, scenario, place, methods, shape_range, inputs)
    _finish(output, csv(data) if suffix == "csv" else export.netcdf(data), data)
