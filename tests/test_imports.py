"""Imports point one way."""

import ast

import pytest

from benchmarks.process import ROOT

ORDER = ["gasp", "ensemble", "grid", "scenario", "hazard", "risk"]
DASHBOARD = ["assets", "terrain", "layers", "products", "plots", "export", "app", "cli", "notebook"]
PLOTTING = {"dashboard", "matplotlib", "bokeh", "panel", "holoviews", "datashader", "typer"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("package", ["", *ORDER])
def test_a_package_imports_only_those_before_it(package):
    later = ORDER[ORDER.index(package) + 1 :] if package else ORDER
    paths = list((ROOT / "emulation" / package).glob("**/*.py" if package else "[!_]*.py"))
    assert paths
    for path in paths:
        for name in imported(path):
            top, _, rest = name.partition(".")
            assert top not in PLOTTING, (path, name)
            assert top != "emulation" or rest.partition(".")[0] not in later, (path, name)


@pytest.mark.parametrize("part", DASHBOARD)
def test_a_part_of_the_dashboard_imports_only_those_before_it(part):
    later = DASHBOARD[DASHBOARD.index(part) + 1 :]
    paths = [*ROOT.glob(f"dashboard/{part}/**/*.py"), *ROOT.glob(f"dashboard/{part}.py")]
    assert paths
    for path in paths:
        for name in imported(path):
            top, second, *_ = f"{name}.".split(".")
            assert top != "dashboard" or second not in later, (path, name)
            assert top not in ("panel", "param") or part == "app", (path, name)


def test_every_part_of_the_dashboard_has_its_place():
    assert {path.stem for path in ROOT.glob("dashboard/[!_]*")} == set(DASHBOARD)
