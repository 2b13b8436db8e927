"""The manual's examples and commands, run as written."""

import doctest
import re
import shlex
import shutil

from emulation import Scenario
from tests.support import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_api_examples(fit_file, monkeypatch):
    monkeypatch.chdir(fit_file.parent)
    result = doctest.testfile(str(ROOT / "docs/api.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 20 and not result.failed


def test_the_example_scenario(small):
    (text,) = blocks("conventions.md", "toml")
    assert Scenario.from_toml(text).completed(small).expected_flows == 25


def test_the_user_guides_commands(ghaut, fit_file, paper, tmp_path):
    paper.save("before.toml")
    paper.replace(h_crit=2).save("after.toml")
    shutil.copy(ROOT / "data/montserrat/places.csv", "mine.csv")
    commands = re.findall(r"\| `ghaut (map|site) (.*?)`", (ROOT / "docs/user-guide.md").read_text())
    assert len(commands) == 8
    for name, options in commands:
        assert "Wrote" in ghaut(name, fit_file, *shlex.split(options.replace(".png", ".nc")))


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                assert (
                    f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text().lower()
                )
