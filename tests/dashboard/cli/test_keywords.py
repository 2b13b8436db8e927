"""A message names the option that would mend a fault, as its reader would give it."""

import re

import pytest
import typer

from benchmarks.process import ROOT
from dashboard.cli.commands import app
from dashboard.cli.guard import as_flag
from emulation import InputError
from emulation.ensemble.importing import import_runs
from emulation.keywords import Keyword


@pytest.mark.parametrize(
    ("table", "in_python", "as_flags"),
    [
        ("volume\n5\n6\n", "volume_unit='m3' or 'log10' or", "--volume-unit m3|log10|"),
        ("angle\n50\n60\n", "angles='bearing' or angles=", "--angles bearing or --angles "),
        ("mass\n5\n6\n", "columns={'NAME': 'COLUMN'}.", "--column NAME=COLUMN."),
    ],
)
def test_commands_name_flags_and_python_keywords(ghaut, tmp_path, table, in_python, as_flags):
    (tmp_path / "design.csv").write_text(table)
    assert as_flags in ghaut("import", "design.csv", ".", "-o", "runs.nc", fails=True)
    with pytest.raises(InputError, match=re.escape(in_python)):
        import_runs(tmp_path / "design.csv", tmp_path)


def test_every_keyword_is_a_flag_of_some_command():
    commands = typer.main.get_command(app).commands.values()
    flags = {flag for command in commands for option in command.params for flag in option.opts}
    source = "".join(path.read_text() for path in (ROOT / "emulation").rglob("*.py"))
    named = re.findall(r"""Keyword\(["'](\w+)["'](, \{)?""", source)
    assert named
    for name, pairs in named:
        assert as_flag(Keyword(name, {"A": "B"} if pairs else None)).split()[0] in flags
