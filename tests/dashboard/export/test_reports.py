"""Reports, as PDF and as HTML."""

import re
from base64 import b64decode
from html import unescape
from pathlib import Path

from pypdf import PdfReader

import dashboard
from dashboard.layers.caption import verdict
from emulation import Fit, Scenario, hazard
from emulation.grid.validation import Validation
from tests.support import ODD_NAME, toy, with_a_source


def test_a_pdf_report_has_every_part_and_makes_itself_again(ghaut, fit_file, fit, held_out, paper):
    whole = with_a_source(paper)
    whole.save("dome.toml")
    paper.save("paper.toml")
    held_out.save("test.nc")
    scenarios = "--scenario", "dome.toml", "--scenario", "paper.toml"
    ghaut(
        "report",
        fit_file,
        *scenarios,
        "--test-runs",
        "test.nc",
        "--exposure",
        "example",
        "-o",
        "r.pdf",
    )
    reader = PdfReader("r.pdf")
    pages = [" ".join(page.extract_text().split()) for page in reader.pages]
    text = " ".join(pages)
    assert all("not an official hazard assessment" in page for page in pages)
    assert sum(len(page.images) for page in reader.pages) == 2 * 4 + 1
    for scenario in whole, paper:
        for said in verdict(hazard.zones(fit, scenario).to_dataframe().loc["Plymouth"]):
            assert said in pages[0]
    coverage = Validation.on_test_runs(fit, held_out, "censored").table().loc["wet", "coverage"]
    for said in (
        f"held {coverage:.0%} of the values", f"Source “{ODD_NAME}”", "A lower bound:",
        "Most doubt", "invented example", "Model-drawn", "unknown and not safe",
        fit.ensemble.digest, "--scenario dome.toml --scenario paper.toml",
    ):  # fmt: skip
        assert said in text
    assert Scenario.from_toml(reader.attachments["dome.toml"][0].decode()) == whole


def test_an_html_report_stands_alone_and_cross_validates_a_bare_ensemble(tmp_path):
    scenario = Scenario().replace(h_crit=2)
    dashboard.report(Fit.train(toy(24)), {ODD_NAME: scenario}, title=ODD_NAME).save(
        tmp_path / "r.html"
    )
    page = (tmp_path / "r.html").read_text()
    assert "<b>" not in page and "<script" not in page and f"Scenario: {ODD_NAME}" in unescape(page)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    assert "5-fold cross-validation of 24 runs" in page and "Not a forecast" in page
    (attached,) = re.findall(r"application/toml;base64,([^\"]*)", page)
    assert Scenario.from_toml(b64decode(attached).decode()).h_crit == 2


def test_a_report_names_the_scenario_at_fault(ghaut, fit_file):
    Path("huge.toml").write_text('volume = { kind = "fixed", value = 1e12 }')
    assert "huge: 100%" in ghaut(
        "report", fit_file, "--scenario", "huge.toml", "-o", "r.pdf", fails=True
    )
    assert not Path("r.pdf").exists()
