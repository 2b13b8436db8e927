"""One class a product. The command line, the page, notebooks and exports all read this list."""

import json
from collections.abc import Mapping
from typing import Any

from dashboard.products.at_risk import ExposedProduct
from dashboard.products.base import ChartProduct, MapProduct, Product
from dashboard.products.change import Change
from dashboard.products.comparison import Comparison
from dashboard.products.confidence import Confidence
from dashboard.products.contributions import Contributions
from dashboard.products.curve import Curve
from dashboard.products.disaggregation import Disaggregation
from dashboard.products.flow import Flow
from dashboard.products.height import Height
from dashboard.products.hindcast import Hindcast
from dashboard.products.individual import Individual
from dashboard.products.losses import Losses
from dashboard.products.places import Places
from dashboard.products.probability import Probability
from dashboard.products.reach import Reach
from dashboard.products.sensitivity import Leading, Sensitivity
from dashboard.products.societal import Societal
from dashboard.products.threshold import Threshold
from dashboard.products.years import Years
from dashboard.products.zones import Zones
from emulation import InputError
from emulation.scenario.section import validated

PRODUCTS: list[type[Product]] = [
    Probability,
    Height,
    Individual,
    Flow,
    Change,
    Confidence,
    Comparison,
    Curve,
    Years,
    Contributions,
    Disaggregation,
    Reach,
    Threshold,
    Places,
    Zones,
    Losses,
    Societal,
]
MAPS = {each.name: each for each in PRODUCTS if issubclass(each, MapProduct)}
RISKS = {each.name: each for each in PRODUCTS if issubclass(each, ExposedProduct)}
CHARTS = {
    each.name: each
    for each in PRODUCTS
    if issubclass(each, ChartProduct) and each.name not in RISKS
}
# They ask about the simulator, and not about the hazard. Each has a command of its own.
STUDIES: dict[str, type[Product]] = {each.name: each for each in (Leading, Sensitivity, Hindcast)}


def named(name: str, among: Mapping[str, Any] = MAPS | CHARTS | RISKS | STUDIES) -> Any:
    """A product's class."""
    if name not in among:
        raise InputError(f"Unknown product {name!r}. Choose from {', '.join(among)}.")
    return among[name]


def requested(record: str) -> MapProduct:
    """The map that an export's `request` describes. Earlier formats hold every map's options."""
    values = dict(json.loads(record))
    if values.get("product") in STUDIES:
        return Probability()
    product = named(values.get("product", Probability.name), MAPS)
    return validated(product, product.own(values))
