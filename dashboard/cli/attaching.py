"""Adding to an ensemble what no run has: landmarks, scenarios and words."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dashboard.cli import reading
from emulation import Ensemble, InputError, Scenario
from emulation.ensemble.readers.coastline import read_coastline
from emulation.ensemble.readers.coordinates import parse_point
from emulation.scenario.outlook import Outlook


def with_landmarks(
    ensemble: Ensemble,
    coastline: Path | None,
    places: Path | None,
    zones: Path | None,
    encoding: str | None,
    vent: str | None = None,
) -> Ensemble:
    """Each that is given takes the place of the ensemble's own."""
    grid = ensemble.grid
    landmarks = ensemble.landmarks
    if vent:
        point = parse_point(grid, vent)
        if not grid.locate(*point):
            raise InputError(f"The vent, {vent}, is off the grid. Latitude comes before longitude.")
        landmarks = replace(landmarks, vent=point)
    if coastline:
        land, shores = read_coastline(coastline, grid)
        landmarks = replace(landmarks, land=land, shores=shores)
    added = reading.subjects(ensemble, places=places, zones=zones, encoding=encoding)
    landmarks = replace(
        landmarks,
        places=tuple(added.places) or landmarks.places,
        zones=tuple(added.zones) or landmarks.zones,
    )
    return replace(ensemble, landmarks=landmarks)


def with_words(ensemble: Ensemble, title: str | None, caveat: str | None) -> Ensemble:
    """With those that are given, for every map to print."""
    about = {"title": title, "comment": caveat}
    given = {key: text for key, text in about.items() if text}
    return replace(ensemble, about={**ensemble.about, **given})


def with_scenarios(ensemble: Ensemble, paths: Sequence[Path]) -> Ensemble:
    """With these as its presets, each under its file's name, and each checked against the runs."""
    scenarios = {path.stem: Scenario.open(path).to_toml() for path in paths}
    if len(scenarios) < len(paths):
        raise InputError("Two --scenario files have one name, which names the preset. Rename one.")
    ensemble = replace(ensemble, scenarios=scenarios)
    for name, scenario in Scenario.presets(ensemble).items():
        try:
            Outlook.of(ensemble, scenario)
        except InputError as error:
            raise InputError(f"The scenario {name}: {error}") from error
    return ensemble
