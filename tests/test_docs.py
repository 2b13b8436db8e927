"""The manual's examples and commands, run as written."""

import doctest
import re
import shlex
import shutil

import pandas as pd
from pypdf import PdfReader

from benchmarks.inference import flows_table, footprint
from benchmarks.process import ROOT
from dashboard.export.vector import zones_file
from emulation import Scenario


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_api_examples(fit_file, monkeypatch):
    monkeypatch.chdir(fit_file.parent)
    result = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 20 and not result.failed


def test_the_example_scenario(small):
    (text,) = blocks("conventions.md", "toml")
    time = Scenario.from_toml(text).completed(small).time
    assert time.years * time.flows_per_year == 25


def test_the_user_guides_commands(ghaut, fit_file, paper, tmp_path):
    paper.save("before.toml")
    paper.replace(h_crit=2).save("after.toml")
    shutil.copy(ROOT / "data/montserrat/places.csv", "mine.csv")
    commands = re.findall(r"\| `ghaut (map|site) (.*?)`", (ROOT / "docs/user-guide.md").read_text())
    assert len(commands) == 10
    for name, options in commands:
        assert "Wrote" in ghaut(name, fit_file, *shlex.split(options.replace(".png", ".nc")))


def test_from_a_zones_file_to_a_risk_table(ghaut, fit_file, tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    for name, text in zip(("people.csv", "loss.csv"), blocks("risk.md", "csv"), strict=True):
        (tmp_path / name).write_text(text)
    lines = "".join(blocks("risk.md", "sh")).replace("\\\n", "").splitlines()
    assert len(lines) == 6
    for _, name, *options in map(shlex.split, lines):
        assert "Wrote" in ghaut(name, fit_file, *options)
    rows = pd.read_csv("risk.csv", index_col="zone")
    assert rows.loc[["Plymouth", "All"], "exposed"].tolist() == [40, 365]
    assert rows.loc["Plymouth", ["band", "band_evacuated"]].tolist() == ["Extreme", "evacuated"]
    assert rows["comment"].str.startswith("Invented people.").all()


def test_from_a_catalogue_to_a_report(ghaut, fit_file, small, held_out, tmp_path):
    (tmp_path / "flows.csv").write_text(flows_table())
    (tmp_path / "experts.toml").write_text(*blocks("uncertainty.md", "toml"))
    deposit = footprint(small.grid, small.output[1] > 0.1)
    (tmp_path / "deposit.geojson").write_bytes(zones_file([deposit], small.grid))
    held_out.save("test.nc")  # Cross-validation would take five fits.
    added = {"catalogue": [], "report": [fit_file, "--test-runs", "test.nc"]}
    lines = "".join(blocks("uncertainty.md", "sh")).splitlines()
    assert len(lines) == 5
    for _, name, *options in map(shlex.split, lines):
        assert "Wrote" in ghaut(name, *added.get(name, [fit_file]), *options)
    assert "alternatives" in PdfReader("report.pdf").pages[0].extract_text()


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                assert (
                    f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
                )
