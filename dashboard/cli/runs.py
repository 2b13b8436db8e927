"""`ghaut import`, `ghaut attach` and `ghaut design`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dashboard.cli.assumed import Assumed
from dashboard.cli.terminal import PlacesFile, progress, zones_from
from dashboard.export.formats import format_of
from emulation import Ensemble, Fit, InputError, Scenario, files
from emulation.ensemble.design_table import Conventions, canonical
from emulation.ensemble.familiar import about_input
from emulation.ensemble.geometry import Landmarks
from emulation.ensemble.importing import Options, import_runs
from emulation.ensemble.readers.coastline import read_coastline
from emulation.ensemble.readers.coordinates import parse_point
from emulation.ensemble.summary import describe
from emulation.scenario.outlook import Outlook
from emulation.words import symbol
lazy from emulation.ensemble.planning import space_filling
lazy from emulation.hazard.proposals import next_runs


@dataclass(frozen=True)
class Attachments:
    """The options that add to an ensemble what no run has."""

    coastline: Path | None
    places: PlacesFile
    zones: Path | None
    vent: str | None = None
    scenarios: Sequence[Path] = ()
    title: str | None = None
    caveat: str | None = None

    def attached_to(self, ensemble: Ensemble) -> Ensemble:
        """Each that is given takes the place of the ensemble's own."""
        grid, own = ensemble.grid, ensemble.landmarks
        vent = parse_point(grid, self.vent) if self.vent else None
        if vent and not grid.locate(*vent):
            raise InputError(
                f"The vent, {self.vent}, is off the grid. Latitude comes before longitude."
            )
        coast = read_coastline(self.coastline, grid) if self.coastline else (own.land, own.shores)
        places = self.places.read(grid) or own.places
        zones = zones_from(self.zones, grid) or own.zones
        about = {
            key: text for key, text in (("title", self.title), ("comment", self.caveat)) if text
        }
        scenarios = {path.stem: Scenario.open(path).to_toml() for path in self.scenarios}
        if len(scenarios) < len(self.scenarios):
            raise InputError(
                "Two --scenario files have one name, which names the preset. Rename one."
            )
        ensemble = replace(
            ensemble,
            landmarks=Landmarks(vent or own.vent, *coast, places, own.credit, own.terrain, zones),
            about={**ensemble.about, **about},
            scenarios=scenarios or ensemble.scenarios,
        )
        for name, scenario in Scenario.presets(ensemble).items() if scenarios else ():
            try:
                Outlook.of(ensemble, scenario)
            except InputError as error:
                raise InputError(f"The scenario {name}: {error}") from error
        return ensemble


def import_(
    design: Path,
    folder: Path,
    output: Path,
    conventions: Conventions,
    options: Options,
    attachments: Attachments,
) -> None:
    files.check_writable(output)
    ensemble, notes = import_runs(design, folder, conventions, options)
    ensemble = attachments.attached_to(ensemble)
    ensemble.save(output)
    print(*notes, *describe(ensemble), f"Wrote {output}", sep="\n")


def attach(source: Path, output: Path, attachments: Attachments) -> None:
    """Write a copy of a fit or an ensemble, with the attachments."""
    files.check_writable(output)
    with progress() as compute:
        fit = Fit.open(source, compute)
    ensemble = attachments.attached_to(fit.ensemble)
    (ensemble if fit.on_demand else replace(fit, ensemble=ensemble)).save(output)
    landmarks = ensemble.landmarks
    print(f"Wrote {output}, with {len(landmarks.zones)} zones and {len(landmarks.places)} places")


def design(
    source: Path | None,
    output: Path,
    runs: int,
    ranges: dict[str, tuple[float, float]],
    scales: dict[str, str],
    assumed: Assumed,
    method: str | None,
    seed: int,
) -> None:
    format_of(output, ["csv"])
    if bool(ranges) == bool(source or assumed.path) or (
        ranges and (method or assumed.h_crit is not None)
    ):
        raise InputError(
            "Give either ranges to fill, such as --range volume=1e5:1e8, or a fit and its scenario."
        )
    if scales and not ranges:
        raise InputError("--input-scale goes with --range.")
    if ranges:
        table = space_filling(ranges, runs, seed, scales)
    else:
        with progress() as compute:
            fit = Fit.open(source, compute) if source else Fit.open(compute=compute)
            table = next_runs(fit, assumed.read(fit.ensemble)[0], runs, method, seed=seed)
    files.write_bytes(output, table.to_csv(index=False, float_format="%.10g").encode())
    units = [f"{name} in {symbol(u)}" for name in table if (u := about_input(canonical(name)).unit)]
    print(f"Wrote {len(table)} runs to {output}" + (f" ({', '.join(units)})." if units else "."))
    if "bearing" in table:
        print(
            "Bearings run clockwise from grid north. TITAN2D's angle, counter-clockwise from east, "
            "is 90 − bearing."
        )
