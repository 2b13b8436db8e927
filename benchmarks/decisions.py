"""Zones and risk: against the hazard runs, and how long they take."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from benchmarks.accuracy import HAZARD_RUNS, HEIGHTS, pareto_weights
from benchmarks.browser import DRAG, threshold_slider
from benchmarks.driver import Visitor, chromium, serving
from benchmarks.measure import command, heading, median_ms, row, seconds
from dashboard.export.vector import zones_file
from emulation import Ensemble, Fit, Scenario, Zone, hazard, read_zones, risk
from emulation.ensemble.touching import touched

LOSS = risk.Vulnerability(((0.1, 0.05), (1, 0.5), (3, 1)))
BUILDINGS = 100_000
# A figure is compared only where the hazard runs have this many runs' worth of it.
_LEAST_RUNS = 10


def random_zones(ensemble: Ensemble, count: int, seed: int) -> list[Zone]:
    """Discs, and one road in three, about cells that some run reaches."""
    random = np.random.default_rng(seed)
    step = ensemble.grid.step[0]
    cells = random.choice(np.flatnonzero(ensemble.wet_runs >= 3), count)
    zones = []
    for i, centre in enumerate(np.column_stack(ensemble.grid.centres(cells))):
        disc = shapely.Point(centre).buffer(random.uniform(2, 13) * step)
        road = shapely.LineString(centre + np.cumsum(random.normal(0, 7 * step, (5, 2)), axis=0))
        zones.append(Zone.of(f"Zone {i}", disc if i % 3 else road))
    return zones


def scattered(ensemble: Ensemble, count: int, seed: int) -> np.ndarray:
    """Points (2, count) in villages, where few runs reach."""
    random = np.random.default_rng(seed)
    wet = ensemble.wet_runs
    seldom = np.flatnonzero((wet > 0) & (wet < np.quantile(wet[wet > 0], 0.7)))
    villages = random.choice(seldom, min(count, 40))
    centres = ensemble.grid.centres(random.choice(villages, count))
    return centres + random.normal(0, 4 * ensemble.grid.step[0], (2, count))


def _counted(weights: np.ndarray, passing: np.ndarray) -> np.ndarray:
    """The weighted share of the runs that pass, along the last axis; NaN if too few do."""
    share = passing @ weights
    return np.where(share**2 >= _LEAST_RUNS * (passing @ weights**2) + 1e-30, share, np.nan)


def accuracy(fit: Fit) -> None:
    heading("Zones and F–N curves, over the weighted hazard runs")
    ensemble = fit.ensemble
    runs = Ensemble.open(HAZARD_RUNS)
    weights = pareto_weights(runs)
    paper = Scenario.default(ensemble)
    capped = paper.replace(volume={**dict(paper.volume), "maximum": 1e9})

    def ratios(zones: list[Zone], height: float) -> np.ndarray:
        found = hazard.zones(fit, capped.replace(h_crit=height), zones=zones)["probability"]
        worst = [np.fmax.reduce(runs.at(touched(z, runs.grid).cells), initial=0) for z in zones]
        return found.to_numpy() / _counted(weights, np.array(worst) > np.float32(height))

    bundled = list(ensemble.landmarks.zones)
    others = random_zones(ensemble, 200, seed=5)
    for height in HEIGHTS:
        for zone, ratio in zip(bundled, ratios(bundled, height), strict=True):
            row(f"{zone.name}, {height:g} m", ratio, least=0.85, most=1.15)
        found = pd.Series(ratios(others, height)).dropna()
        low, middle, high = found.quantile([0.05, 0.5, 0.95])
        about = f"{len(found)} random zones, {height:g} m"
        row(f"{about}: median ({low:.2f} to {high:.2f} for nine in ten)", middle)
        row("… within 15%", 100 * found.between(0.85, 1.15).mean(), "%")
    exposures = {
        "the example": risk.Exposure.example(bundled, ensemble.grid),
        "5 villages": risk.Exposure.at(*scattered(ensemble, 5, seed=1), [900, 300, 40, 2000, 7]),
        f"{BUILDINGS:,} buildings": risk.Exposure.at(*scattered(ensemble, BUILDINGS, seed=2)),
    }
    losses = {"a step at 1 m": (1, None), "a step at 0.1 m": (0.1, None), "a table": (1, LOSS)}
    for name, exposure in exposures.items():
        cells = ensemble.grid.cells_at(exposure.x, exposure.y)
        counts = np.bincount(cells[cells >= 0], exposure.count[cells >= 0], ensemble.wet_runs.size)
        depths = np.nan_to_num(runs.output.reshape(len(runs), -1))
        for words, (height, table) in losses.items():
            scenario = capped.replace(h_crit=height, time={"flows_per_year": 1})
            curve = risk.societal(fit, scenario, exposure, vulnerability=table)["frequency"]
            share = depths > np.float32(height)
            if table:
                share = np.interp(depths, *np.transpose([(0, 0), *table.points]))
            passing = share @ counts >= curve["loss"].to_numpy()[:, None] * (1 - 1e-9)
            factors = np.abs(np.log(curve / _counted(weights, passing)))
            row(f"F–N of {name}, {words}: worst factor", float(np.exp(factors.max())), most=1.5)


def _files(ensemble: Ensemble, folder: Path) -> tuple[Path, list[Path]]:
    """Of 200 zones; and of buildings, as a table of points and as footprints."""
    grid = ensemble.grid
    (zones := folder / "zones.geojson").write_bytes(
        zones_file(random_zones(ensemble, 200, 1), grid)
    )
    x, y = scattered(ensemble, BUILDINGS, seed=3)
    longitude, latitude = np.round(grid.to_lonlat(x, y), 6)
    table = pd.DataFrame({"longitude": longitude, "latitude": latitude, "people": 1 + x % 4 // 1})
    table.to_csv(points := folder / "buildings.csv", index=False)
    boxes = shapely.to_geojson(shapely.box(longitude, latitude, longitude + 1e-4, latitude + 1e-4))
    features = [{"type": "Feature", "properties": {}, "geometry": json.loads(b)} for b in boxes]
    footprints = folder / "buildings.geojson"
    footprints.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return zones, [points, footprints]


def speed(path: Path, folder: Path) -> None:
    fit = Fit.open(path)
    ensemble = fit.ensemble
    grid = fit.ensemble.grid
    base = Scenario.default(ensemble).replace(time={"flows_per_year": 1})
    zones, exposures = _files(ensemble, folder)
    hazard.probability(fit, base)
    drawn = random_zones(ensemble, 9, seed=2)

    def at(i: int) -> Scenario:
        return base.replace(h_crit=0.2 + i / 10)

    first = seconds(lambda: hazard.zones(fit, base, zones=drawn[8:]))
    row("API: the first zone", first, "s", 0.5)
    row(
        "API: a further zone",
        median_ms(lambda i: hazard.zones(fit, base, zones=[drawn[i]]), 7),
        "ms",
        500,
    )
    row(
        "API: a zone after h_crit changes",
        median_ms(lambda i: hazard.zones(fit, at(i), zones=drawn[1:2])),
        "ms",
    )
    for name, site in ("zone", drawn[1]), ("place", (drawn[1].x, drawn[1].y)):
        took = median_ms(lambda i, site=site: hazard.hazard_curve(fit, at(i), site))
        row(f"API: a {name}'s hazard curve", took, "ms")
    took = seconds(lambda: hazard.zones(fit, base, zones=read_zones(zones, grid)[0]))
    row("API: 200 zones, from their file", took, "s", 15)
    many = read_zones(zones, grid)[0]
    row(
        "… after h_crit changes", median_ms(lambda i: hazard.zones(fit, at(i), zones=many), 5), "ms"
    )

    def whole(file: Path) -> None:
        exposure = risk.read_exposure(file, grid)
        risk.losses(fit, base, exposure, zones=drawn, evacuate=drawn[:2])
        risk.societal(fit, base, exposure, evacuate=drawn[:2])

    for file in exposures:
        took = seconds(lambda file=file: whole(file))
        row(f"API: {BUILDINGS:,} buildings from {file.suffix}, table and F–N", took, "s", 5)
    for words, table in ("a step", None), ("a table", LOSS):
        took = median_ms(lambda i, table=table: risk.individual(fit, at(i), None, table), 5)
        row(f"API: the map of risk, by {words}", took, "ms")
    calls = {
        "site`, 200 zones": (15, ["site", "--zones", zones, "-o", folder / "zones.csv"]),
        f"risk`, {BUILDINGS:,} buildings": (
            5,
            ["risk", "--rate", 1, "--exposure", exposures[0], "-o", folder / "r.csv"],
        ),
        "risk`, with the F–N figure": (
            None,
            ["risk", "--rate", 1, "--exposure", exposures[0], "-o", folder / "r.pdf"],
        ),
        "map --classes --smooth`, .gpkg": (
            None,
            ["map", "--classes", "0.01,0.1", "--smooth", "-o", folder / "z.gpkg"],
        ),
    }
    for name, (most, arguments) in calls.items():
        row(f"`ghaut {name}", command(*arguments, path).seconds, "s", most)
    _page(path, ensemble, zones, exposures[0])


def _page(path: Path, ensemble: Ensemble, zones: Path, buildings: Path) -> None:
    with chromium() as browser, serving(path) as (url, _):
        visitor = Visitor(browser, url).settled()

        def dragged(words: str) -> None:
            waits = threshold_slider(visitor.settled()).evaluate(DRAG, 5)
            row(f"Page: slider, with {words}", np.median(waits), "ms")

        def uploaded(label: str, file: Path) -> None:
            with visitor.redrawn():
                visitor.upload(label, file.name, file.read_bytes())

        dragged("a place chosen")
        visitor.open("Zones")
        visitor.press("Draw")
        for corner in random_zones(ensemble, 2, seed=3)[1].shape.envelope.exterior.coords[:3]:
            with visitor.redrawn():
                visitor.page.mouse.click(*visitor.pixel(*corner))
        row("Page: finishing a drawn zone", seconds(lambda: visitor.press("Finish area")), "s", 0.5)
        dragged("that zone and the table of zones")
        visitor.open("Hazard")
        dragged("that zone chosen")
        visitor.open("Risk")
        visitor.type("Rate", 1)
        row(
            f"Page: {BUILDINGS:,} buildings",
            seconds(lambda: uploaded("Open people", buildings)),
            "s",
            5,
        )
        dragged("them, in Risk")
        visitor.open("Zones")
        row("Page: 200 zones", seconds(lambda: uploaded("Open zones", zones)), "s", 15)
        dragged("them")
