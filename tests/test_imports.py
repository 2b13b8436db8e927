"""Imports point one way."""

import ast

import pytest

from tests.support import ROOT

ORDER = ["gasp", "ensemble", "grid", "scenario", "hazard"]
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
    paths = list((ROOT / "emulation" / package).glob("**/*.py" if package else "*.py"))
    assert paths
    for path in paths:
        for name in imported(path):
            top, _, rest = name.partition(".")
            assert top not in PLOTTING, (path, name)
            assert top != "emulation" or rest.partition(".")[0] not in later, (path, name)
