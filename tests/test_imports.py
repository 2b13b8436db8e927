"""Imports point one way: up the table in docs/architecture.md."""

import ast
import re
from importlib.util import resolve_name

import pytest

from benchmarks.process import ROOT

EMULATION = ["gasp", "ensemble", "grid", "scenario", "hazard", "risk"]
DASHBOARD = ["assets", "terrain", "layers", "products", "plots", "export", "app", "cli", "notebook"]
# "emulation" is the modules at the top of that package, which any part may use.
ORDER = [
    "emulation",
    *(f"emulation.{part}" for part in EMULATION),
    *(f"dashboard.{part}" for part in DASHBOARD),
    "benchmarks",
    "tests",
]
PLOTTING_AND_WEB = {"matplotlib", "bokeh", "holoviews", "datashader", "tornado", "typer"}
WIDGETS = {"panel", "param"}
STATISTICS = {"scipy", "numba", "sklearn"}


def imported(path):
    """Each name in full, wherever in the file it is imported."""
    package = ".".join(path.relative_to(ROOT).parent.parts)
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


# What a package hands on, such as `emulation.Fit`, belongs to the part that defines it.
ORIGINS = {
    f"{package}.{name.rpartition('.')[2]}": name
    for package in ("emulation", "dashboard")
    for name in imported(ROOT / package / "__init__.py")
}


def part_of(name):
    """Its place in the order, or else the library that it is from."""
    words = ORIGINS.get(name, name).split(".")
    return part if (part := ".".join(words[:2])) in ORDER else words[0]


def files_of(part):
    path = ROOT / part.replace(".", "/")
    if part == "emulation":
        return list(path.glob("[!_]*.py"))
    return list(path.rglob("*.py")) or [path.with_suffix(".py")]


@pytest.mark.parametrize("part", ORDER[:-1])
def test_a_part_imports_only_those_before_it_and_only_libraries_of_its_kind(part):
    barred = set(ORDER[ORDER.index(part) + 1 :])
    if part.startswith("emulation"):
        barred |= PLOTTING_AND_WEB | WIDGETS | {"dashboard"}
    elif part.startswith("dashboard"):
        barred |= STATISTICS if part == "dashboard.app" else STATISTICS | WIDGETS
    names = [(path, name) for path in files_of(part) for name in imported(path)]
    assert names
    assert [(path, name) for path, name in names if part_of(name) in barred] == []


def test_every_part_has_its_place():
    assert {path.name for path in ROOT.glob("emulation/[!_]*/")} == set(EMULATION)
    assert {path.stem for path in ROOT.glob("dashboard/[!_]*")} == set(DASHBOARD)


def test_the_order_is_that_of_the_manual():
    text = (ROOT / "docs/architecture.md").read_text()
    folders = {f"{path.parent.name}.{path.name}" for path in ROOT.glob("*/*/")}
    rows = map(".".join, re.findall(r"^\| `(emulation|dashboard)/(\w+)`", text, re.MULTILINE))
    assert list(rows) == [part for part in ORDER if part in folders]
