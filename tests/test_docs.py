"""The manual's examples, run as written, with the cut-down runs in place of Montserrat's."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
import typer
import xarray as xr
from nbclient import NotebookClient
from pypdf import PdfReader

from benchmarks.process import ROOT
from dashboard import products
from dashboard.cli.commands import app
from emulation import Ensemble, Scenario, bundled, hazard

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "data/README.md", *DOCS.glob("*.md"), *DOCS.glob("*.ipynb")]
CLI = typer.main.get_command(app)
FLAG = r"(?<=`)--?[a-z][a-z-]*"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def named_blocks(text):
    """The file, language and content of each block whose sentence ends with a file's name."""
    return re.findall(r"`(\S+)`:\n\n```(\w+)\n(.*?)```", text, re.DOTALL)


def commands(text):
    """The arguments of each, whether it is on a line of its own or in a table's cell."""
    found = re.findall(r"^ghaut (.*)|\| `ghaut ([^`]*)` \|", text.replace("\\\n", ""), re.MULTILINE)
    return [shlex.split(line or cell) for line, cell in found]


def section(page, heading):
    return (DOCS / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def links(page):
    """The file and the anchor of each that stays within the project."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.fixture(scope="module")
def data(tmp_path_factory, fit_file, held_out):
    """A stand-in for the folder of bundled data."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "montserrat").mkdir()
    shutil.copy(fit_file, folder / "montserrat/ensemble.nc")
    held_out.save(folder / "montserrat/test_runs.nc")
    return folder


@pytest.fixture
def follow(ghaut, data, monkeypatch):
    """Do as a guide's reader would: save its files, and run its commands. Returns their output."""
    monkeypatch.setattr(bundled, "DATA", data)
    monkeypatch.setattr(bundled, "DEFAULT", bundled.ensemble("montserrat"))

    def run(page):
        text = (DOCS / page).read_text()
        for path, _ in links(DOCS / page):
            if path.suffix in (".csv", ".geojson"):
                shutil.copy(path, ".")
        for name, _, content in named_blocks(text):
            Path(name).write_text(content)
        return "".join(ghaut(*arguments) for arguments in commands(text))

    return run


def test_a_map_for_a_report(follow):
    said = follow("maps.md")
    assert said.count("Wrote") == 9
    assert said.startswith("Probability of flow deeper than 0.5 m, within 1 year")
    assert "exceeded with probability 1%" in PdfReader("depth.pdf").pages[0].extract_text()


def test_zones(follow):
    assert follow("zones.md").count("Wrote") == 4
    rows = pd.read_csv("zones.csv", index_col="place")
    assert rows["kind"].tolist() == ["area"] * 4 + ["road"]
    assert "lower bounds" in rows.loc["A west-coast road", "caveat"]


def test_risk(follow):
    assert follow("risk.md").count("Wrote") == 4
    rows = pd.read_csv("risk.csv", index_col="zone")
    assert rows.loc[["Plymouth", "All"], "exposed"].tolist() == [40, 365]
    assert rows.loc["Plymouth", ["band", "band_evacuated"]].tolist() == ["Extreme", "evacuated"]
    assert rows["comment"].str.startswith("Invented people.").all()


def test_a_zonation(follow):
    assert follow("zonation.md").count("Wrote") == 2
    assert "Very high" in PdfReader("zonation.pdf").pages[0].extract_text()


def test_doubts(follow):
    follow("doubts.md")
    shares = pd.read_csv("places.csv", index_col="place").filter(like="doubt_")
    assert shares.loc["Plymouth"].idxmax() == "doubt_alternatives"


def test_a_catalogue(follow):
    follow("catalogues.md")
    shape = Scenario.open("observed.toml").volume.shape
    assert (shape.p05, shape.p95) == pytest.approx((0.54, 0.88), abs=0.005)


def test_a_hindcast(follow):
    assert "can match this deposit" in follow("hindcasts.md")
    assert Scenario.open("alike.toml").volume.kind == "loguniform"


def test_sensitivity(follow):
    follow("sensitivity.md")
    assert pd.read_csv("indices.csv", index_col="input")["total"].idxmax() == "volume"


def test_a_report(follow):
    follow("reports.md")
    first = PdfReader("report.pdf").pages[0].extract_text()
    assert all(words in first for words in ("Two outlooks", "growing", "paused"))


def test_trust(follow):
    said = follow("trust.md")
    assert "Scored by 128 test runs" in said and "Wrote compare.png" in said


def test_the_example_scenario(small):
    (text,) = blocks("scenarios.md", "toml")
    time = Scenario.from_toml(text).completed(small).time
    assert time.years * time.flows_per_year == 25


def test_the_api_examples(data, monkeypatch, tmp_path):
    monkeypatch.setattr(bundled, "DATA", data)
    monkeypatch.chdir(tmp_path)
    result = doctest.testfile(str(DOCS / "api.md"), module_relative=False, encoding="utf-8")
    assert result.attempted > 20 and not result.failed


def test_the_notebook(fit_file, tmp_path):
    notebook = nbformat.read(DOCS / "tour.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    shutil.copy(fit_file, tmp_path / "montserrat")  # A file comes before a demonstration's name.
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [each for each in outputs if each.get("name") == "stderr"]
    shown = [each.get("data", {}).get("text/html", "") for each in outputs]
    *plots, page = [html for html in shown if html.startswith("<iframe")]
    assert len(plots) == 3 and all("not an official hazard assessment" in each for each in plots)
    assert 'src="http://localhost:' in page
    assert (tmp_path / "depth.tif").exists() and (tmp_path / "station.png").exists()


def patched(text, diff):
    """With each of a diff's hunks applied at the one place where it fits."""
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] != "+")
        after = "".join(line[1:] for line in lines if line[0] != "-")
        assert text.count(before) == 1, before
        text = text.replace(before, after)
    return text


@pytest.fixture
def extend(tmp_path, data):
    """Make a section's changes to a copy of the source, and run its command there."""
    for package in "emulation", "dashboard":
        shutil.copytree(ROOT / package, tmp_path / package)
    shutil.copytree(data, tmp_path / "data")

    def run(heading):
        text = section("extending.md", heading)
        for name, language, content in named_blocks(text):
            path = tmp_path / name
            path.write_text(patched(path.read_text(), content) if language == "diff" else content)
        (arguments,) = commands(text)
        command = [sys.executable, "-m", "dashboard.cli", *arguments]
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    return run


def test_adding_a_product(extend, fit, paper, tmp_path):
    extend("A product")
    expected = hazard.probability(fit, paper.replace(h_crit=6))["probability"]
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "buried.nc")["probability"], expected)


def test_adding_a_method(extend, small, tmp_path):
    # Runs, since a stored fit takes no further method.
    small.select(np.arange(64)).save(tmp_path / "data/montserrat/ensemble.nc")
    scores = json.loads(extend("A method"))["methods"]
    assert scores["censored-log"] != scores["censored"]
    assert scores["censored-log"]["dry"]["p_zero"] > 0.9  # About 0.5, were they not censored.


def test_adding_a_reader(extend, small, tmp_path):
    runs = small.select(np.arange(32))
    x, y = runs.grid.x, runs.grid.y
    header = f"DSAA\n{len(x)} {len(y)}\n{x[0]} {x[-1]}\n{y[0]} {y[-1]}\n0 999"
    (tmp_path / "runs").mkdir()
    for run, depth in enumerate(np.nan_to_num(runs.output, nan=1.70141e38)):
        np.savetxt(tmp_path / f"runs/{run}.grd", depth, header=header, comments="")
    table = pd.DataFrame(dict(runs.design.values)).rename(columns={"direction": "bearing"})
    table.to_csv(tmp_path / "design.csv", index_label="run")
    extend("A reader")
    read = Ensemble.open(tmp_path / "surfer.nc")
    np.testing.assert_array_equal(read.output, runs.output)
    np.testing.assert_allclose([*read.grid.x, *read.grid.y], [*x, *y])


def options_of(name):
    """A command's flags, with its products'."""
    command = CLI.commands[name]
    parameters = command.get_params(typer.Context(command))
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    return {flag for flag in flags if flag.startswith("-")} - {"--help"}


def tabled(text):
    """The flags in the first column of its tables."""
    cells = re.findall(r"^\| (.*?) \|", text, re.MULTILINE)
    return set(re.findall(FLAG, " ".join(cells)))


def test_the_reference_has_every_command_and_option_and_no_other():
    headings = re.findall(r"^## (.*)", (DOCS / "commands.md").read_text(), re.MULTILINE)
    assert set(headings) == {"Shared options", *CLI.commands}
    borrowed = set()
    for name in CLI.commands:
        own, also = section("commands.md", name).split("It also takes")
        shared = set(re.findall(FLAG, also))
        assert tabled(own) | shared == options_of(name), name
        borrowed |= shared
    assert borrowed == tabled(section("commands.md", "Shared options"))


def test_the_reference_names_every_product():
    listed = {"map": products.MAPS, "site": products.CHARTS, "risk": products.RISKS}
    for command, names in listed.items():
        row = re.search(r"`--product NAME` \|(.*)", section("commands.md", command))[1]
        assert set(re.findall(r"`(\w+)`", row)) == set(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_names_real_options_and_its_links_lead_somewhere(page):
    known = {"--help", "--version"}.union(*map(options_of, CLI.commands))
    assert set(re.findall(r"(?<=`)--[a-z-]+", page.read_text())) <= known
    for name, *arguments in commands(page.read_text()):
        if name == "serve":  # The other commands are run.
            assert {each for each in arguments if each.startswith("--")} <= options_of(name)
    for path, anchor in links(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_every_page_is_in_the_readme_and_every_picture_on_a_page():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}
    linked = {path for page in PAGES for path, _ in links(page)}
    assert set(ROOT.glob("assets/screenshots/*")) <= linked
