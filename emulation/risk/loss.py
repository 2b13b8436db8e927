"""Individual risk, as a map and by zone; and the loss to expect in a year."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
import xarray as xr

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import AREA, MAX_ZONES, Zone, notes_of
from emulation.grid.fit import Fit
from emulation.hazard.entering import chosen_zones
from emulation.hazard.ground import Ground
from emulation.hazard.maps import NEXT_TO_NONE, RISK, map_dataset, map_layer
from emulation.hazard.outcomes import SHIFT, noted
from emulation.risk.exposure import TOLERANCE, Exposure
from emulation.risk.harm import Harm, chance_of, unknown_note
from emulation.risk.vulnerability import Vulnerability
from emulation.risk.zoning import Classes
from emulation.scenario.model import Scenario

ELSEWHERE, ALL = "Outside the zones", "All"
BANDS = Classes((1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1))
NOW, EVACUATED = "", "_evacuated"  # How the names of the two cases' variables end.
_SHIFTS = {"": 0.0, "_low": -SHIFT, "_high": SHIFT}
_COLUMNS = (
    "exposed",
    "exposed_unknown",
    *(f"individual_risk{ending}" for ending in _SHIFTS),
    "average_risk",
    *(f"expected_loss{ending}" for ending in _SHIFTS),
)
_ALWAYS = "Individual risk is that of someone who is always there."
_WORST = "A zone's risk is that of someone who is always at its worst cell."
_REPLACED = "Expected loss counts every flow afresh, as if what was lost had been replaced."


@lru_cache(maxsize=8)
def _emptied(evacuated: tuple[Zone, ...], grid: Grid) -> Array:
    """The cells that lie wholly within the areas."""
    areas = [zone.shape for zone in evacuated if zone.kind == AREA]
    if not areas:
        return np.empty(0, int)
    together = Zone.of("evacuated", shapely.union_all(areas))
    cells = touched(together, grid)
    return cells.cells[cells.shares * together.size > 0.999 * np.prod(grid.step)]


def individual(
    fit: Fit,
    scenario: Scenario | None = None,
    method: str | None = None,
    vulnerability: Vulnerability | None = None,
    evacuate: Sequence[Zone] = (),
) -> xr.Dataset:
    """A map of `individual_risk`: the chance in a year that someone who is always there is lost.

    With zones to `evacuate`, `individual_risk_evacuated` is zero at the cells wholly within them.
    """
    harm, grid = Harm.of(fit, scenario, method, vulnerability), fit.ensemble.grid
    risk = chance_of(harm.per_year(np.arange(np.prod(grid.shape)))).reshape(grid.shape)
    title = "Individual risk per year"
    layers = {"individual_risk": map_layer(risk, "As now" if evacuate else title, RISK)}
    if evacuate:
        after = np.maximum(risk, NEXT_TO_NONE)
        after.flat[_emptied(tuple(evacuate), grid)] *= 0
        layers[f"individual_risk{EVACUATED}"] = map_layer(after, "Evacuated", RISK)
        layers[f"individual_risk{EVACUATED}"].attrs["zero"] = "evacuated"
    return map_dataset(fit, layers, risk, noted(harm.attrs(title, evacuate), _ALWAYS))


@lru_cache(maxsize=2 * MAX_ZONES)
def _left_of(zone: Zone, evacuated: tuple[Zone, ...]) -> Zone | None:
    """The part that is not evacuated, if there is any."""
    shapes = np.array([each.shape for each in evacuated], object)
    near = shapes[shapely.intersects(shapes, zone.shape)]
    if not len(near):
        return zone
    left = zone.shape - shapely.union_all(near).buffer(TOLERANCE, quad_segs=2)
    return None if left.is_empty else Zone.of(zone.name, left)


def _worst_ground(harm: Harm, zones: Sequence[Zone | None], shift: float) -> Array:
    """The individual risk at each zone's worst cell; 0 where nothing is left of a zone."""
    ensemble = harm.outcomes.flows.ensemble
    ground = Ground([zone for zone in zones if zone], ensemble, harm.outcomes.status)
    found = np.zeros(len(zones))
    found[[bool(zone) for zone in zones]] = ground.worst(harm.per_year(ground.known.cell, shift))
    return chance_of(found)


def _figures(
    exposure: Exposure, count: Array, per_year: dict[str, Array], members: Array
) -> dict[str, float]:
    """Of some points. With all of them on unknown ground, the figures are unknown, never zero."""
    members = members[count[members] > 0]
    known = members[np.isfinite(per_year[""][members])]
    unknown = np.nan if len(members) and not len(known) else 0.0
    counted, present = count[known], exposure.presence[known]
    found = {
        "exposed": count[members].sum(),
        "exposed_unknown": count[members].sum() - counted.sum(),
    }
    for ending, lost in per_year.items():
        found[f"individual_risk{ending}"] = chance_of(lost[known].max(initial=0)) + unknown
        found[f"expected_loss{ending}"] = (counted * present) @ lost[known] + unknown
    theirs = chance_of(present * per_year[""][known])
    return found | {"average_risk": np.average(theirs, weights=counted) if len(known) else np.nan}


def losses(
    fit: Fit,
    scenario: Scenario | None,
    exposure: Exposure,
    method: str | None = None,
    vulnerability: Vulnerability | None = None,
    zones: Sequence[Zone] | None = None,
    evacuate: Sequence[Zone] = (),
    bands: Classes | None = None,
) -> xr.Dataset:
    """By `zone`: `exposed`, `individual_risk` at its worst cell, its `band`, and `expected_loss`.

    The zones are those given; or else the exposure's own, or the ensemble's. After them come those
    outside them, and all. To `evacuate` zones gives each variable a twin that ends `_evacuated`.
    """
    ensemble, bands = fit.ensemble, (bands or BANDS).of_chances()
    harm = Harm.of(fit, scenario, method, vulnerability)
    wanted = chosen_zones(ensemble, zones or exposure.zones)
    cells = ensemble.grid.cells_at(exposure.x, exposure.y)
    per_year = {ending: harm.per_year(cells, shift) for ending, shift in _SHIFTS.items()}
    rows = [(zone.name, exposure.within(zone)) for zone in wanted]
    if wanted and exposure.count[elsewhere := np.flatnonzero(exposure.outside(wanted))].any():
        rows.append((ELSEWHERE, elsewhere))
    rows.append((ALL, np.arange(len(cells))))

    def case(ending: str, emptied: tuple[Zone, ...]) -> dict[str, Array]:
        count = exposure.count * exposure.outside(emptied)
        figures = [_figures(exposure, count, per_year, members) for _, members in rows]
        own = {name: np.array([row[name] for row in figures]) for name in _COLUMNS}
        left = [_left_of(zone, emptied) for zone in wanted]
        for bound, shift in _SHIFTS.items():
            worst = own[f"individual_risk{bound}"]
            worst[: len(left)] = _worst_ground(harm, left, shift)
            worst[-1] = np.fmax.reduce(worst)
        risk = own["individual_risk"]
        is_empty = (risk == 0) & (own["exposed"] == 0) & bool(emptied)
        own["band"] = np.where(is_empty, "evacuated", bands.names_of(risk))
        return {name + ending: values for name, values in own.items()}

    columns = case(NOW, ()) | (case(EVACUATED, tuple(evacuate)) if evacuate else {})
    caveats = Ground(wanted, ensemble, harm.outcomes.status).caveats
    caveats += [""] * (len(rows) - len(wanted))
    unknown = [unknown_note(exposure, each) for each in columns["exposed_unknown"]]
    columns["caveat"] = np.array(
        [" ".join(pair).strip() for pair in zip(caveats, unknown, strict=True)]
    )
    attrs = harm.attrs("Risk per year, by zone", evacuate, exposure)
    attrs = noted(attrs, _WORST, _REPLACED, notes_of(wanted))
    variables = {name: ("zone", values) for name, values in columns.items()}
    coords = {"zone": [name for name, _ in rows]}
    return xr.Dataset(variables, coords, attrs)
