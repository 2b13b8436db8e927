"""Uncertain scenarios, catalogues, hindcasts, indices and reports: how right, and how quick."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import inference
from benchmarks.browser import DRAG, threshold_slider
from benchmarks.driver import Visitor, chromium, serving
from benchmarks.measure import command, heading, median_ms, row, seconds
from benchmarks.nested import doubtful, nested
from dashboard.export.vector import zones_file
from emulation import Ensemble, Fit, Scenario, hazard
from emulation.ensemble.readers import dates

RATE = {"p05": 2, "p50": 6, "p95": 18}


def _against_nested(fit: Fit) -> None:
    paper = Scenario.default(fit.ensemble)
    found = hazard.probability(fit, doubtful(paper))
    cells = np.flatnonzero(found["probability"].to_numpy() > 1e-3)[::250]
    for name, expected in nested(fit, paper, cells, outer=8192, inner=16_384).items():
        errors = 100 * np.abs(found[name].to_numpy().flat[cells] / expected - 1)
        row(
            f"`{name}` against a nested Monte Carlo, median of {len(cells)} cells",
            np.median(errors),
            "%",
            5,
        )
        row("… cells within 5%", 100 * np.mean(errors <= 5), "%")
        row("… the worst", errors.max(), "%", 5)


def _hindcasts(name: str, fit: Fit, runs: Ensemble) -> None:
    found = pd.DataFrame(inference.hindcasts(fit, runs))
    good = (found["jaccard"] > 0.8) & (found.get("bearing", 0) < 15)
    row(
        f"{name}: of {len(found)} hindcasts, within 15° and over 0.8",
        100 * good.mean(),
        "%",
        least=80,
    )
    row("… median Jaccard index", found["jaccard"].median())
    row("… true volume within the range", 100 * found["volume held"].mean(), "%")
    row("… the slowest", found["seconds"].max(), "s", 5)


def accuracy(fits: dict[str, tuple[Fit, Ensemble]]) -> None:
    """Of the bundled fits, each with its test runs."""
    heading("Doubts and evidence, against known truths")
    _against_nested(fits["montserrat"][0])
    for years in 2, 6, 20:
        for told in True, False:
            how = f"{years * inference.RATE:.0f} flows, {'choices given' if told else 'by default'}"
            for name, share in zip(
                ("shape", "rate"), inference.coverage(200, years, told), strict=True
            ):
                row(f"200 catalogues of {how}: the {name} is held", 100 * share, "%", 95, 85)
    for name, (fit, runs) in fits.items():
        _hindcasts(name, fit, runs)
    found = hazard.sensitivity(Fit.train(inference.ishigami(400))).sel(input=["a", "b", "c"])
    error = max(
        np.abs(found[key] - known).max().item() for key, known in inference.ISHIGAMI.items()
    )
    row("Ishigami's function from 400 runs: the worst index's error", error, most=0.03)
    colima = fits["colima"][0]
    for label, scenario in Scenario.presets(colima.ensemble).items():
        for of in "value", "hazard":
            total = hazard.sensitivity(colima, scenario, of=of)["total"].sel(
                input="internal_friction"
            )
            row(f"Colima, {label}: internal friction's total index of {of}", total.item())


def _with_doubts(ensemble: Ensemble, median: float = 0.64) -> Scenario:
    shape = {"p05": 0.5, "p50": median, "p95": 0.8}
    volume = {"kind": "pareto", "minimum": ensemble.design.inputs["volume"].low, "shape": shape}
    return Scenario.default(ensemble).replace(
        volume=volume, time={"years": 1, "flows_per_year": RATE}
    )


def _api(fit: Fit) -> None:
    ensemble = fit.ensemble
    for words, own in ("percentiles too", fit), ("the mean alone", fit.for_pictures()):
        taken = median_ms(
            lambda i, own=own: hazard.probability(own, _with_doubts(ensemble, 0.6 + i / 200)), 9
        )
        row(f"A map with a new uncertain rate and shape, {words}", taken, "ms", 300)
    row(
        "Its depth map, with percentiles",
        seconds(lambda: hazard.height(fit, _with_doubts(ensemble))),
        "s",
    )
    volume = ensemble.design.inputs["volume"].from_unit([0.4, 0.5, 0.6]).tolist()
    fixed = {"kind": "fixed", "value": dict(zip(RATE, volume, strict=True))}
    slow = Scenario.default(ensemble).replace(volume=fixed)
    row("A map with an uncertain fixed volume", seconds(lambda: hazard.probability(fit, slow)), "s")
    row("Sobol indices of the whole map", seconds(lambda: hazard.sensitivity(fit)), "s")


def _page(path: Path, deposit: Path) -> None:
    with (
        chromium() as browser,
        serving(path, "--scenario", deposit.with_name("doubts.toml")) as (url, _),
    ):
        visitor = Visitor(browser, url).settled()
        visitor.page.set_default_timeout(600_000)
        for view in "Confidence", "Hazard":
            visitor.open(view)
            row(
                f"Page: slider with doubts, in {view}",
                np.median(threshold_slider(visitor).evaluate(DRAG, 5)),
                "ms",
            )
        row("Page: open Inputs", seconds(lambda: visitor.open("Inputs")), "s")
        visitor.open("Hindcast")

        def upload() -> None:
            with visitor.redrawn():
                visitor.upload("Open a deposit’s outline", deposit.name, deposit.read_bytes())

        row("Page: a hindcast", seconds(upload), "s", 5)


def speed(path: Path, folder: Path) -> None:
    """Through each interface."""
    fit = Fit.open(path)
    ensemble = fit.ensemble
    _api(fit)
    run = np.argsort(ensemble.design.values["volume"])[len(ensemble) * 2 // 3]
    outline = inference.footprint(ensemble.grid, ensemble.output[run] > 0.1)
    row("A hindcast", seconds(lambda: hazard.hindcast(fit, outline)), "s", 5)
    (deposit := folder / "deposit.geojson").write_bytes(zones_file([outline], ensemble.grid))
    _with_doubts(ensemble).save(scenario := folder / "doubts.toml")
    flows = inference.catalogue(0, years=1000)
    table = {"date": map(dates.describe, flows.time - 1000), "volume": flows.volume.clip(max=1e12)}
    pd.DataFrame(table).to_csv(folder / "flows.csv", index=False)
    calls = {
        f"catalogue`, {len(flows.time):,} flows": [
            "catalogue",
            folder / "flows.csv",
            "-o",
            folder / "c.toml",
        ],
        "map`, with doubts, .nc": ["map", path, "--scenario", scenario, "-o", folder / "m.nc"],
        "hindcast --json`": ["hindcast", path, "--deposit", deposit, "--json"],
        "sensitivity`, .csv": ["sensitivity", path, "-o", folder / "s.csv"],
        "report`, .pdf": ["report", path, "--scenario", scenario, "-o", folder / "r.pdf"],
    }
    for name, arguments in calls.items():
        row(f"`ghaut {name}", command(*arguments).seconds, "s", 5 if "hindcast" in name else None)
    _page(path, deposit)
