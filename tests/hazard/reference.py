"""The paper's Monte Carlo integral: slow, and plainly right. The benchmarks use it too."""

import numpy as np
from scipy.stats import qmc

from emulation.grid.prediction import evaluate


def draws(ensemble, scenario, count):
    """Flows of a scenario, friction included, and their weights. Large flows are oversampled."""
    u = qmc.Sobol(3 + len(scenario.inputs), seed=1).random_base2(int(np.ceil(np.log2(count))))[
        :count
    ]
    power = 3 if scenario.volume.kind == "pareto" else 1
    volume = (
        scenario.volume.value
        if scenario.volume.kind == "fixed"
        else scenario.volume.ppf(1 - u[:, 0] ** power)
    )
    design = ensemble.design.inputs["volume"]
    values = {"volume": np.clip(volume + np.zeros(count), design.low, design.high)}
    if scenario.direction:
        bearings, mass = scenario.direction.points()
        values["direction"] = bearings[np.searchsorted(np.cumsum(mass), u[:, 1])]
    for column, (name, linked) in enumerate(scenario.linked.items(), 2):
        values[name] = linked.ppf(u[:, column], values["volume"])
    weights = u[:, 0] ** (power - 1)
    return values, weights / weights.sum()


def monte_carlo(fit, scenario, method="censored", count=4096):
    values, weights = draws(fit.ensemble, scenario, count)
    each = evaluate(fit.emulator(method), values, lambda h: [h.sf(scenario.h_crit)], 1, fit.compute)
    return np.tensordot(weights.astype(np.float32), each[0], 1)


def l1_error(found, expected):
    return np.nansum(np.abs(np.asarray(found) - expected)) / np.nansum(expected)


CASES = {
    "wide": {},
    "shallow": {"h_crit": 0.2},
    "narrow": {
        "volume": {"kind": "lognormal", "median": 3e6, "sigma_log10": 0.05},
        "direction": {"kind": "von_mises", "bearing": 250, "concentration": 200},
    },
    "fixed": {
        "volume": {"kind": "fixed", "value": 2.3e7},
        "direction": {"kind": "fixed", "bearing": 307},
    },
    "all fixed": {
        "volume": {"kind": "fixed", "value": 8e5},
        "direction": {"kind": "fixed", "bearing": 187},
        "friction": {"kind": "fixed", "value": 11},
    },
    "across north": {"direction": {"kind": "sector", "start": 340, "end": 20}},
    "observed": {
        "volume": {"kind": "loguniform", "minimum": 1e6, "maximum": 5e9},
        "direction": {"kind": "observed", "bearings": [352, 12, 70], "counts": [3, 1, 6]},
    },
    "wide friction": {"friction": {"kind": "uniform", "minimum": 5, "maximum": 26}},
    "fixed and small, wide friction": {
        "volume": {"kind": "fixed", "value": 3e5},
        "direction": {"kind": "fixed", "bearing": 250},
        "friction": {"kind": "uniform", "minimum": 5, "maximum": 26},
    },
    "fixed, wide friction": {
        "volume": {"kind": "fixed", "value": 2e6},
        "direction": {"kind": "fixed", "bearing": 97},
        "friction": {"kind": "uniform", "minimum": 5, "maximum": 26},
    },
}
