"""Ensembles and helpers that several test modules use."""

from dataclasses import replace

import numpy as np
from scipy import stats

from benchmarks.ensembles import RANGES, ensemble_of, planned
from benchmarks.nested import doubtful
from benchmarks.reference import draws
from emulation.ensemble.quantity import Quantity
from emulation.grid.prediction import evaluate
from emulation.scenario.outlook import Outlook


def onset(columns):
    """log₁₀ of the volume that first reaches each column of the toy volcano."""
    return np.linspace(3.5, 7, columns)


def toy(runs=64, shape=(3, 6), ranges=RANGES, change=None):
    """A volcano with a known answer: √h = log₁₀ V − onset(x) + change(inputs), where positive."""
    values = planned(ranges, runs)
    size = np.log10(values["volume"]) + (change(values) if change else 0)
    height = np.maximum(size[:, None, None] - onset(shape[1]) + np.zeros((shape[0], 1)), 0) ** 2
    return ensemble_of(height, values, ranges)


def fans(runs=200):
    """Flows that thin to nothing 30° each side of their direction, from the middle of 30 cells."""
    ranges = {"direction": (0.0, 360.0), "volume": (1e5, 1e7)}
    values = planned(ranges, runs)
    x, y = 100.0 * np.indices((30, 30))[::-1] - 1450
    off = (np.degrees(np.arctan2(x, y)) - values["direction"][:, None, None] + 180) % 360 - 180
    depth = (values["volume"][:, None, None] / 1e5) ** 0.1 * 20 * (1 - np.abs(off) / 30)
    return ensemble_of(depth.clip(0), values, ranges)


ARRIVALS = {"pace": (10.0, 30.0), "supply": (600.0, 2400.0)}
DISTANCE = 50 + 100 * np.hypot(*np.indices((20, 28)))


def arrivals(runs=128, seed=0):
    """A flow from one corner, which keeps its `pace` until it has gone as far as its `supply`."""
    values = planned(ARRIVALS, runs, seed)
    pace, supply = (column[:, None, None] for column in values.values())
    times = np.where(supply > DISTANCE, DISTANCE / pace, 0)
    ensemble = ensemble_of(times, values, ARRIVALS, quantity=Quantity.named("arrival time", "s"))
    return replace(ensemble, design=replace(ensemble.design, units={"pace": "m/s"}))


def slow_bounds(fit, scenario):
    """The chances per flow of passing 1 m, were the emulator 1.645 sd too high or too low."""
    values, weights = draws(fit.ensemble, scenario, 8192)

    def shifted(prediction):
        mean, sd = prediction.latent.loc, prediction.latent.scale
        return [stats.norm.sf(1.0, mean + shift * sd, sd) for shift in (-1.645, 1.645)]

    each = evaluate(fit.emulator(), values, shifted, 2, fit.compute)
    return dict(zip(("low", "high"), np.tensordot(each, weights, (1, 0)), strict=True))


ODD_NAME = "=<b>Dome & {nb}"


def with_a_source(paper):
    """A scenario with doubts, and a second kind of event."""
    collapse = {"kind": "fixed", "value": 5e7}
    source = {"name": ODD_NAME, "volume": collapse, "flows_per_year": 0.05}
    return doubtful(paper).replace(sources=[source])


def rgb(colour):
    return tuple(bytes.fromhex(colour[1:7]))


def share_outside(ensemble, scenario):
    (stream,) = Outlook.of(ensemble, scenario).streams
    return stream.members.share_outside


def expected_flows(scenario):
    return scenario.time.years * scenario.time.flows_per_year


def uncertain(p05, p50, p95):
    return {"p05": p05, "p50": p50, "p95": p95}
