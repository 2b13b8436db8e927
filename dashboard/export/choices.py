"""The thresholds and periods among which the reader of an HTML map can choose."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dashboard.layers.sheet import Sheet
from dashboard.products import MapProduct
from emulation import Ensemble, Fit, InputError, Scenario
from emulation.words import capitalised

MAX_MAPS = 120
_THRESHOLDS = (0.1, 0.5, 1, 2, 5)  # Times the ensemble's usual one.
_YEARS = (1.0, 10.0, 50.0)
_H_CRIT = "h_crit"
_PERIOD = "years"


@dataclass(frozen=True)
class Offer:
    """Thresholds and periods to offer in place of the usual ones. The scenario's own always are."""

    thresholds: Sequence[float] = ()
    years: Sequence[float] = ()


@dataclass(frozen=True)
class Menu:
    """`values` has each choice's words and its value of `key`. `chosen` is the one that opens."""

    label: str
    key: str
    values: dict[str, Any]
    chosen: Any


def _thresholds(ensemble: Ensemble, scenario: Scenario, offered: Sequence[float]) -> Menu:
    quantity = ensemble.quantity
    usual = [float(f"{times * ensemble.usual_threshold:.3g}") for times in _THRESHOLDS]
    possible = [each for each in usual if ensemble.record.dry_cut[0] <= each <= quantity.most]
    for each in offered:
        ensemble.check_threshold(each)
    assert scenario.h_crit is not None
    every = sorted({scenario.h_crit, *(offered or possible)})
    values = {capitalised(quantity.describe(each)): each for each in every}
    return Menu("Hazard", _H_CRIT, values, scenario.h_crit)


def _periods(ensemble: Ensemble, scenario: Scenario, offered: Sequence[float]) -> Menu:
    """With no rate, there is only the chance per flow. To ask for periods is then an error."""

    def within(periods: Sequence[float]) -> list[Scenario]:
        return [scenario.replace(time={"years": years}).completed(ensemble) for years in periods]

    timed = within(offered)
    with suppress(InputError):
        timed = timed or within(_YEARS)
    every = [scenario.replace(time={"years": None}), scenario, *timed]
    every.sort(key=lambda each: each.time.years or 0)
    values = {capitalised(each.describe_period()): each.time.years for each in every}
    return Menu("Period", _PERIOD, values, scenario.time.years)


def _menus(product: MapProduct, ensemble: Ensemble, scenario: Scenario, offer: Offer) -> list[Menu]:
    needs = product.needs(ensemble, dict(product))
    menus = []
    for key, (label, usual, words) in product.offered.items():
        own = getattr(product, key)
        menus.append(Menu(label, key, {words(each): each for each in sorted({own, *usual})}, own))
    if needs.h_crit and not product.stands_alone:
        menus.append(_thresholds(ensemble, scenario, offer.thresholds))
    if needs.period and not product.stands_alone:
        menus.append(_periods(ensemble, scenario, offer.years))
    for key, given in (_H_CRIT, offer.thresholds), (_PERIOD, offer.years):
        if given and key not in [menu.key for menu in menus]:
            raise InputError(f"The {product.name} map offers no choice of {key}.")
    return [menu for menu in menus if len(menu.values) > 1]


def variants(
    product: MapProduct, fit: Fit, scenario: Scenario, offer: Offer | None, own: Sheet
) -> tuple[list[Menu], list[Sheet]]:
    """The menus, and a sheet for each combination of their choices, the last menu's changing first.

    With no `offer` there is no choice, and only the product's `own` sheet.
    """
    ensemble = fit.ensemble
    whole = scenario.completed(ensemble)
    menus = _menus(product, ensemble, whole, offer) if offer else []
    keys = [menu.key for menu in menus]
    every = list(itertools.product(*(menu.values.values() for menu in menus)))
    if len(every) > MAX_MAPS:
        raise InputError(f"Those choices make {len(every)} maps; the limit is {MAX_MAPS}.")

    def sheet(values: dict[str, Any]) -> Sheet:
        if all(values[menu.key] == menu.chosen for menu in menus):
            return own
        years = values.pop(_PERIOD, whole.time.years)
        varied = whole.replace(h_crit=values.pop(_H_CRIT, whole.h_crit), time={"years": years})
        other = product.model_copy(update=values)
        try:
            return other.sheet(other.compute(fit, varied), ensemble)
        except InputError as error:
            return Sheet.blank(ensemble, len(own.frames), str(error))

    return menus, [sheet(dict(zip(keys, choice, strict=True))) for choice in every]
