"""Reading the files and sites that a command's options name."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dashboard.cli.progress import progress, say
from dashboard.export.stored import read_scenario
from dashboard.plots.scenery import Scenery
from dashboard.products import MapProduct, Probability
from dashboard.products.subjects import Subjects
from dashboard.terrain import relief_for
from emulation import Ensemble, Fit, InputError, Scenario, Zone, bundled, files, read_zones
from emulation.ensemble.geometry import Grid, Place
from emulation.ensemble.readers.places import read_places
from emulation.hazard.entering import chosen_zones
from emulation.hazard.locating import find_zone, parse_site
from emulation.risk import Exposure, read_exposure
from emulation.risk.exposure import EXAMPLE


@contextmanager
def fit(source: Path | None, workers: int | None = None) -> Iterator[Fit]:
    """The fit that is named, or the default demonstration's. Its work shows its progress."""
    with progress(workers) as compute:
        yield Fit.open(source or bundled.DEFAULT, compute)


def scenario(
    ensemble: Ensemble,
    path: Path | None,
    h_crit: float | None = None,
    years: float | None = None,
    rate: float | None = None,
) -> tuple[Scenario, MapProduct]:
    """A file's scenario or the default, as the options change it; and the map that it asks for."""
    found, stored = read_scenario(path) if path else (Scenario.default(ensemble), Probability())
    time = {"years": found.time.years if years is None else years}
    if rate is not None:
        time["flows_per_year"] = rate
    return found.replace(h_crit=found.h_crit if h_crit is None else h_crit, time=time), stored


def _places(path: Path, grid: Grid, encoding: str | None) -> tuple[Place, ...]:
    places, note = read_places(files.read_bytes(path), str(path), grid, encoding)
    say(note)
    return places


def _zones(path: Path, grid: Grid) -> tuple[Zone, ...]:
    zones, note = read_zones(path, grid)
    say(note)
    return zones


def subjects(
    ensemble: Ensemble,
    *,
    places: Path | None = None,
    zones: Path | None = None,
    at: str | None = None,
    zone: str | None = None,
    exposure: Path | None = None,
    count: str | None = None,
    evacuate: list[str] | None = None,
    encoding: str | None = None,
) -> Subjects:
    """From the options of the same names. It says what a file made it assume or leave out."""
    grid = ensemble.grid
    added_places = _places(places, grid, encoding) if places else ()
    added_zones = _zones(zones, grid) if zones else ()
    if at is not None and zone is not None:
        raise InputError("Give --at or --zone, not both.")
    site: Place | Zone | None = None
    if zone is not None:
        site = find_zone(ensemble, zone, added_zones)
    elif at is not None:
        site = parse_site(ensemble, at, added_places, added_zones)
    exposed = None
    if exposure == Path(EXAMPLE) and not exposure.exists():
        exposed = Exposure.example(chosen_zones(ensemble, added_zones), grid)
    elif exposure:
        exposed = read_exposure(exposure, grid, count, encoding)
    return Subjects(site, added_places, added_zones, exposed, evacuate or ())


def scenery(
    fit: Fit, subjects: Subjects, dem: Path | None, terrain: bool, labels: bool = True
) -> Scenery:
    """What a map shows besides its values. With `terrain`, the relief is fetched."""
    ensemble = fit.ensemble
    relief = relief_for(ensemble, dem, terrain, fit.compute.progress)
    return Scenery(ensemble, tuple(subjects.places), relief, labels, subjects.drawn(ensemble))
