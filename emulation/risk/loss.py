"""Individual risk, as a map and by zone; and the loss to expect in a year."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
import xarray as xr
from scipy.sparse import coo_array

from emulation.arrays import Array
from emulation.ensemble.geometry import Grid
from emulation.ensemble.touching import touched
from emulation.ensemble.zones import AREA, MAX_ZONES, Zone, notes_of
from emulation.grid.fit import Fit
from emulation.hazard.bounded import Bounded
from emulation.hazard.datasets import NEXT_TO_NONE, RISK, map_dataset, map_layer
from emulation.hazard.entering import chosen_zones
from emulation.hazard.ground import Ground
from emulation.hazard.maps import has_percentiles, shares_note
from emulation.hazard.outcomes import Outcomes
from emulation.hazard.provenance import noted
from emulation.risk.exposure import TOLERANCE, Exposure
from emulation.risk.harm import Harm, unknown_note
from emulation.risk.vulnerability import Vulnerability
from emulation.risk.zoning import Classes
from emulation.scenario.model import Scenario

ELSEWHERE, ALL = "Outside the zones", "All"
BANDS = Classes((1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1))
NOW, EVACUATED = "", "_evacuated"  # How the names of the two cases' variables end.
_BOUND_ENDINGS = "", "_low", "_high"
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
    With doubts or sources, there are also `low` and `high`, and the share of each.
    """
    harm = Harm.of(fit, scenario, method, vulnerability)
    grid = fit.ensemble.grid
    forecast = harm.forecast
    title = "Individual risk per year"
    found = forecast.bounded_map(harm.everywhere) if has_percentiles(forecast) else None
    risk = found.mean if found else forecast.mean_map(harm.everywhere)
    layers = {"individual_risk": map_layer(risk, "As now" if evacuate else title, RISK)}
    if evacuate:
        after = np.maximum(risk, NEXT_TO_NONE)
        after.flat[_emptied(tuple(evacuate), grid)] *= 0  # Unknown ground stays NaN.
        layers[f"individual_risk{EVACUATED}"] = map_layer(after, "Evacuated", RISK)
        layers[f"individual_risk{EVACUATED}"].attrs["zero"] = "evacuated"
    attrs = noted(harm.attrs(title, evacuate, bounded=bool(found)), _ALWAYS)
    if found:
        layers["low"] = map_layer(found.low, "Low", RISK)
        layers["high"] = map_layer(found.high, "High", RISK)
        layers |= found.shares(("y", "x"))
        attrs = noted(attrs, shares_note(found))
    return map_dataset(fit, layers, risk, attrs)


@lru_cache(maxsize=2 * MAX_ZONES)
def _left_of(zone: Zone, evacuated: tuple[Zone, ...]) -> Zone | None:
    """The part that is not evacuated, if there is any."""
    shapes = np.array([each.shape for each in evacuated], object)
    near = shapes[shapely.intersects(shapes, zone.shape)]
    if not len(near):
        return zone
    left = zone.shape - shapely.union_all(near).buffer(TOLERANCE, quad_segs=2)
    return None if left.is_empty else Zone.of(zone.name, left)


class _Exposed:
    """The risk at the cells that have an answer, among those of an exposure and of some zones."""

    def __init__(self, harm: Harm, exposure: Exposure, zones: Sequence[Zone]):
        self._harm = harm
        self._exposure = exposure
        ensemble = harm.forecast.fit.ensemble
        own = ensemble.grid.cells_at(exposure.x, exposure.y)
        self._cells = np.union1d(own[harm.known(own)], self._under(zones).known.cell)
        self._lost = harm.at(self._cells)
        bounds = harm.forecast.bounded(self._lost).bounds(_BOUND_ENDINGS)
        self._risk = {ending: np.append(each, np.nan) for ending, each in bounds.items()}
        self._place = self._places_of(own)
        self._place[np.isnan(self._risk[""][self._place])] = -1

    def _places_of(self, cells: Array) -> Array:
        """Among its own cells; or −1, where the risk is NaN."""
        return np.where(np.isin(cells, self._cells), np.searchsorted(self._cells, cells), -1)

    def _under(self, zones: Sequence[Zone]) -> Ground:
        return Ground(zones, self._harm.forecast.fit.ensemble, self._harm.status)

    def worst(self, zones: Sequence[Zone | None], ending: str) -> Array:
        """The individual risk at each zone's worst cell; 0 where nothing is left of a zone."""
        ground = self._under([zone for zone in zones if zone])
        found = np.zeros(len(zones))
        risk = self._risk[ending][self._places_of(ground.known.cell)]
        found[[bool(zone) for zone in zones]] = ground.worst(risk)
        return found

    @cached_property
    def _own_risk(self) -> Array:
        """Each point's, allowing for the time that it is there."""
        known = self._place >= 0
        # As complex numbers, pairs of a cell and a presence can be made unique in one sort.
        both = self._place[known] + 1j * self._exposure.presence[known]
        pairs, same = np.unique(both, return_inverse=True)

        def lost(outcomes: Outcomes, shift: float) -> Array:
            return self._lost(outcomes, shift)[pairs.real.astype(int)] * pairs.imag[:, None]

        found = np.full(len(known), np.nan)
        found[known] = self._harm.forecast.mean(lost)[same]
        return found

    def _expected(self, count: Array, rows: Sequence[Array]) -> Bounded:
        """The loss among each row's points. Its percentiles are not the sums of theirs."""
        points = np.concatenate(rows)
        row = np.repeat(np.arange(len(rows)), list(map(len, rows)))
        there = (count * self._exposure.presence)[points]
        weights = coo_array((there, (row, self._place[points])), (len(rows), len(self._cells)))

        def lost(outcomes: Outcomes, shift: float) -> Array:
            return weights @ self._lost(outcomes, shift)

        return self._harm.forecast.bounded(lost, counted=True)

    def figures(self, count: Array, rows: Sequence[Array]) -> tuple[dict[str, Array], Bounded]:
        """Of each row's points. With all on unknown ground, its figures are unknown, never zero."""
        rows = [points[count[points] > 0] for points in rows]
        known = [points[self._place[points] >= 0] for points in rows]
        exposed, counted = (np.array([count[each].sum() for each in own]) for own in (rows, known))
        unknown = np.where((exposed > 0) & (counted == 0), np.nan, 0.0)
        found = {"exposed": exposed, "exposed_unknown": exposed - counted}
        for ending, risk in self._risk.items():
            worst = [risk[self._place[points]].max(initial=0) for points in known]
            found[f"individual_risk{ending}"] = np.array(worst) + unknown
        totals = np.array([count[points] @ self._own_risk[points] for points in known])
        found["average_risk"] = totals / np.where(counted > 0, counted, np.nan)
        expected = self._expected(count, known).map(lambda values: values + unknown)
        return found | expected.bounds(
            [f"expected_loss{each}" for each in _BOUND_ENDINGS]
        ), expected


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
    ensemble = fit.ensemble
    bands = (bands or BANDS).of_chances()
    harm = Harm.of(fit, scenario, method, vulnerability)
    wanted = chosen_zones(ensemble, zones or exposure.zones)
    exposed = _Exposed(harm, exposure, wanted)
    rows = [(zone.name, exposure.within(zone)) for zone in wanted]
    elsewhere = np.flatnonzero(exposure.outside(wanted))
    if wanted and exposure.count[elsewhere].any():
        rows.append((ELSEWHERE, elsewhere))
    rows.append((ALL, np.arange(len(exposure.count))))

    def case(ending: str, emptied: tuple[Zone, ...]) -> tuple[dict[str, Array], Bounded]:
        count = exposure.count * exposure.outside(emptied)
        own, expected = exposed.figures(count, [members for _, members in rows])
        left = [_left_of(zone, emptied) for zone in wanted]
        for bound in _BOUND_ENDINGS:
            worst = own[f"individual_risk{bound}"]
            worst[: len(left)] = exposed.worst(left, bound)
            worst[-1] = np.fmax.reduce(worst)
        risk = own["individual_risk"]
        is_empty = (risk == 0) & (own["exposed"] == 0) & bool(emptied)
        own["band"] = np.where(is_empty, "evacuated", bands.names_of(risk))
        return {name + ending: values for name, values in own.items()}, expected

    columns, expected = case(NOW, ())
    if evacuate:
        columns |= case(EVACUATED, tuple(evacuate))[0]
    caveats = Ground(wanted, ensemble, harm.status).caveats
    caveats += [""] * (len(rows) - len(wanted))
    unknown = [unknown_note(exposure, each) for each in columns["exposed_unknown"]]
    columns["caveat"] = np.array(
        [" ".join(pair).strip() for pair in zip(caveats, unknown, strict=True)]
    )
    attrs = harm.attrs("Risk per year, by zone", evacuate, exposure)
    attrs = noted(attrs, _WORST, _REPLACED, notes_of(wanted))
    variables = {name: ("zone", values) for name, values in columns.items()}
    coords = {"zone": [name for name, _ in rows]}
    shares = expected.shares(("zone",))
    return xr.Dataset({**variables, **shares}, coords, attrs)
