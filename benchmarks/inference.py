"""Catalogues, hindcasts and Sobol indices, against truths that are known."""

import time
from collections.abc import Iterator

import numpy as np
import rasterio.features
import shapely

from emulation import Catalogue, Ensemble, Fit, Recurrence, Zone, hazard
from emulation.ensemble.design import Design
from emulation.ensemble.geometry import Grid
from emulation.ensemble.planning import sobol
from emulation.ensemble.readers import dates

SHAPE, RATE, LEAST = 0.64, 8.0, 5e4
# Ishigami's function, with a = 7 and b = 0.1.
ISHIGAMI = {"main": [0.3139, 0.4424, 0.0], "total": [0.5576, 0.4424, 0.2437]}


def catalogue(seed: int, years: float = 6) -> Catalogue:
    """From 1996, at RATE flows a year over LEAST, mostly toward the east-northeast."""
    random = np.random.default_rng(seed)
    count = random.poisson(RATE * years)
    volume = LEAST * random.random(count) ** (-1 / SHAPE)
    bearing = 70 + np.degrees(random.vonmises(0, 2, count))
    return Catalogue.of(1996 + years * random.random(count), volume, bearing)


def coverage(catalogues: int, years: float, told: bool) -> tuple[float, float]:
    """How often the 90% ranges hold the shape and the rate. If not `told`, it picks all itself."""
    held = []
    for seed in range(catalogues):
        choices = ("1996", f"{1995 + years:.0f}", LEAST) if told else ()
        found = Recurrence.of(catalogue(seed, years), *choices)
        rate = RATE * (LEAST / found.complete) ** SHAPE
        held.append(
            [found.shape.p05 <= SHAPE <= found.shape.p95, found.rate.p05 <= rate <= found.rate.p95]
        )
    return tuple(np.mean(held, axis=0))


def footprint(grid: Grid, wet: np.ndarray) -> Zone:
    """The outline of some cells."""
    west, south, _, _ = grid.bounds
    dx, dy = grid.step
    corners = rasterio.Affine(dx, 0, west, 0, dy, south)
    found = rasterio.features.shapes(wet.astype(np.uint8), wet, transform=corners)
    return Zone.of(
        "a test run", shapely.union_all([shapely.geometry.shape(each) for each, _ in found])
    )


def hindcasts(fit: Fit, runs: Ensemble, edge: float = 0.1) -> Iterator[dict[str, float]]:
    """Of each run over 10⁶ m³: the index, the error in any bearing, and the time taken."""
    values = runs.design.values
    for run in np.flatnonzero(values["volume"] > 1e6):
        deposit = footprint(runs.grid, runs.output[run] > edge)
        began = time.perf_counter()
        found = hazard.hindcast(fit, deposit)
        result = {"seconds": time.perf_counter() - began, "jaccard": found.attrs["jaccard"]}
        low, high = (found[end].sel(input="volume").item() for end in ("low", "high"))
        result["volume held"] = low <= values["volume"][run] <= high
        if "direction" in values:
            error = found["best"].sel(input="direction").item() - values["direction"][run]
            result["bearing"] = abs((error + 180) % 360 - 180)
        yield result


def ishigami(runs: int) -> Ensemble:
    """On four cells, raised so as never to be dry, and with a fourth input that does nothing."""
    a, b, c, idle = (np.pi * (2 * sobol(runs, 4, seed=2) - 1)).T
    height = 20 + np.sin(a) + 7 * np.sin(b) ** 2 + 0.1 * c**4 * np.sin(a)
    values = {"a": a, "b": b, "c": c, "idle": idle}
    design = Design(values, dict.fromkeys(values, (-np.pi, np.pi)))
    grid = Grid(np.array([0.0, 100]), np.array([0.0, 100]))
    return Ensemble(height[:, None, None] * np.ones((2, 2)), design, grid, np.arange(runs))


def flows_table() -> str:
    """A made-up catalogue, as CSV."""
    flows = catalogue(1)
    rows = zip(map(dates.describe, flows.time), flows.volume, flows.bearing, strict=True)
    return "date,volume,bearing\n" + "".join(f"{d},{v:.0f},{b:.0f}\n" for d, v, b in rows)
