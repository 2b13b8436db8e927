import json
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from benchmarks.process import ROOT, start
from emulation import Ensemble, Scenario
from tests.support import toy


def test_predict_from_netcdf_and_from_a_table(ghaut, fit_file, held_out):
    held_out.select(np.arange(4)).save("runs.nc")
    pd.DataFrame(held_out.design.values)[:4].rename(columns={"direction": "bearing"}).to_csv(
        "runs.csv", index=False
    )
    for name in "runs.nc", "runs.csv":
        ghaut("predict", fit_file, name, "-o", f"{name}.nc", "--h-crit", 0.2, "--h-crit", 1)
    data = xr.load_dataset("runs.nc.nc")
    xr.testing.assert_allclose(data, xr.load_dataset("runs.csv.nc"))
    assert data["p_exceed"].dims == ("h_crit", "run", "y", "x")
    assert {data[name].dims for name in ("mean", "lower", "upper", "p_zero")} == {("run", "y", "x")}
    np.testing.assert_array_equal(data["y"], held_out.grid.y)
    assert np.nanmean(np.abs(data["mean"] - held_out.output[:4])) < 0.5


def test_validate(ghaut, fit_file, held_out):
    held_out.save("test.nc")
    printed = ghaut("validate", fit_file, "test.nc")
    assert all(f"Table {number}." in printed for number in (4, 5, 6, 7))
    assert printed.count("without-zeros") == 4
    toy().save("toy.nc")
    report = json.loads(ghaut("validate", "toy.nc", "--folds", 3, "--json"))
    assert report["methods"]["censored"]["dry"]["p_zero"] > 0.95
    assert "another grid" in ghaut("validate", fit_file, "toy.nc", fails=True)


@pytest.mark.parametrize(
    ("product", "column"),
    [
        ("curve", "height"),
        ("years", "years"),
        ("disaggregation", "contribution"),
        ("threshold", "volume"),
    ],
)
def test_site_products(ghaut, fit_file, product, column):
    ghaut("site", fit_file, "-o", "named.csv", "--at", "Plymouth", "--product", product)
    ghaut("site", fit_file, "-o", "typed.nc", "--at", "16.70555,-62.21292", "--product", product)
    table = pd.read_csv("named.csv")
    assert table.loc[0, ["site", "status", "method"]].tolist() == ["Plymouth", "fitted", "censored"]
    np.testing.assert_allclose(
        table[column], xr.load_dataset("typed.nc")[column].to_numpy().ravel(), rtol=1e-6
    )


def test_import_attaches_what_it_is_given(ghaut, records, montserrat, paper):
    paper.save("mine.toml")
    attached = [
        "--coastline",
        ROOT / "data/montserrat/coastline.geojson",
        "--places",
        ROOT / "data/montserrat/places.csv",
        "--scenario",
        "mine.toml",
    ]
    attached += [
        "--vent",
        "587706, 1847777",
        "--range",
        "volume=5e4:1e9",
        "--range",
        "friction=5:26",
        "--caveat",
        "A test.",
    ]
    printed = ghaut(
        "import",
        records / "design.csv",
        records / "runs",
        "-o",
        "own.nc",
        "--crs",
        "EPSG:32620",
        "--angles",
        "ccw-from-east",
        *attached,
    )
    assert "60 runs on 128 × 192 cells" in printed and "% of values are zero" in printed
    own = Ensemble.open("own.nc")
    assert (own.landmarks.places, own.landmarks.vent) == (
        montserrat.landmarks.places,
        montserrat.landmarks.vent,
    )
    for name, each in montserrat.design.inputs.items():
        assert own.design.inputs[name].describe() == each.describe()
    assert Scenario.default(own) == paper


def test_design(ghaut, fit_file):
    ghaut(
        "design",
        "-n",
        20,
        "--range",
        "volume=1e5:1e8",
        "--range",
        "direction=0:360",
        "-o",
        "first.csv",
    )
    ghaut("design", fit_file, "-n", 3, "-o", "next.csv")
    first = pd.read_csv("first.csv")
    assert first.shape == (20, 3)
    for values, ends in (np.log10(first["volume"]), (5, 8)), (first["bearing"], (0, 360)):
        assert np.histogram(values, 4, ends)[0] == pytest.approx([5] * 4, abs=1)
    assert list(pd.read_csv("next.csv")) == ["run", "volume", "basal_friction", "bearing"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("map nothing.nc -o m.nc", "no such file"),
        ("map FIT -o m.jpg", "must end in .png"),
        ("map FIT -o no/m.nc", "does not exist"),
        ("map FIT -o FIT", "also an input"),
        ("map FIT -o m.nc --h-crit 1 --h-crit=2", "--h-crit is given more than once"),
        ("map FIT -o m.nc --output n.nc", "--output is given more than once"),
        ("site FIT -o s.csv --at Plymouth --at Salem", "--at is given more than once"),
        ("map FIT -o m.nc --volume 1e7 --input volume=2e7", "volume is given twice"),
        ("design -n 9 --range v=1:9 --range v=2:8 -o d.csv", "more than once for v"),
        ("design -n 9 --range v=1:9 --range volume=2:8 -o d.csv", "volume is given twice"),
        ("map FIT -o m.nc --method krige", "Unknown method 'krige'"),
        ("map FIT -o m.nc --h-crit -1", "h_crit: input should be greater"),
        ("map FIT -o m.nc --years 0", "years"),
        ("map FIT -o m.nc --rate 3", "--years too"),
        ("map FIT -o m.nc --scenario FIT", "holds no scenario"),
        ("map FIT -o m.nc --probability 2", "below 1"),
        ("map FIT -o m.nc --volume 1e7", "needs a bearing"),
        ("map FIT -o m.nc --volume 1e7 --probability 0.1", "belongs to the"),
        ("map FIT -o m.nc --product height --method count", "count gives probabilities only"),
        ("map FIT -o m.png --dem missing.tif", "no such file"),
        ("map FIT -o m.nc --input rain=3", "do not vary rain"),
        ("map FIT -o m.nc --input volume=big", "INPUT=VALUE"),
        ("site FIT -o s.csv --at Plymouth --by volume", "--by belongs to"),
        (
            "site FIT -o s.csv --at Plymouth --product threshold --by volume --by volume",
            "two different",
        ),
        ("site FIT -o s.csv --product curve", "needs --at"),
        ("map FIT -o m.nc --product lahar", "Unknown product 'lahar'"),
        ("map FIT -o m.nc --contrast sum", "'ratio' or 'difference'"),
        ("map FIT -o m.nc --volume 1e7 --bearing 9 --years 1", "--years does not apply"),
        ("map FIT -o m.png --offer-years 5", "ends in .html"),
        ("map FIT -o m.html --offer-h-crit 0.0001", "made dry"),
        ("map FIT -o m.html --product height --offer-h-crit 2", "no choice of h_crit"),
        ("map FIT -o m.png --dem FIT --terrain", "not both"),
        ("site FIT -o s.csv --at Atlantis", "no place named 'Atlantis'"),
        ("predict FIT FIT -o p.nc --method count", "cannot predict"),
        ("validate FIT", "test runs or --folds"),
        ("validate FIT --folds 1", "from 2 to 50 folds"),
        ("fit FIT -o f.nc --workers 0", "from 1 to"),
        ("design -n 9999 --range volume=1:9 -o d.csv", "limit of 5,000"),
        ("design -n 9 --range volume=9 -o d.csv", "INPUT=LOW:HIGH"),
    ],
)
def test_errors_are_one_line_and_write_nothing(ghaut, fit_file, tmp_path, arguments, message):
    text = ghaut(*(fit_file if word == "FIT" else word for word in arguments.split()), fails=True)
    assert message in text and "\n" not in text
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "arguments",
    [
        "map FIT --scenario old.tif -o old.tif",
        "map FIT --pinned old.tif -o ./old.tif",
        "map FIT --dem old.tif -o link.tif",
        "map FIT --scenario vent.toml -o old.tif",
        "site FIT --places design.csv -o design.csv",
        "import design.csv runs -o runs/h3.asc --skip-bad",
        "import design.csv runs --like e.nc -o e.nc",
        "predict FIT e.nc -o e.nc",
        "fit e.nc -o e.nc",
    ],
)
def test_an_output_never_overwrites_an_input(ghaut, fit_file, study, tmp_path, arguments):
    study.write().imported().save("e.nc")
    ghaut("map", fit_file, "-o", "old.tif")
    (tmp_path / "link.tif").symlink_to("old.tif")
    (tmp_path / "vent.toml").write_text('vent = { kind = "raster", file = "old.tif" }')
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    words = [fit_file if word == "FIT" else word for word in arguments.split()]
    assert "is also an input" in ghaut(*words, fails=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_output_survives_an_ascii_terminal(fit_file, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "Wrote" in start("map", fit_file, "-o", tmp_path / "map.nc").communicate()[0]


def test_a_port_in_use_is_named(ghaut, fit_file):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "another --port" in ghaut(
            "serve", fit_file, "--port", taken.getsockname()[1], fails=True
        )


def test_the_help_needs_no_heavy_library():
    code = "import dashboard.cli, sys; print(*sys.modules)"
    assert (
        "numpy"
        not in subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    )


def test_a_demonstration_is_opened_by_its_name(ghaut):
    assert "Vent: normal about 645170 E" in ghaut(
        "map", "colima", "--method", "count", "-o", "c.nc"
    )
    assert "Colima" in xr.load_dataset("c.nc").attrs["source"]
