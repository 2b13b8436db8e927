"""A wrong command says why, and loses nothing."""

import pytest

from benchmarks.process import ROOT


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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("risk -o r.csv", "Risk needs an exposure"),
        (
            "risk -o r.csv --exposure example --evacuate Atlantis",
            "no zone named 'Atlantis'. The zones",
        ),
        ("risk -o r.csv --exposure example --names Low", "give their breaks too"),
        ("map -o m.png --classes 1,10", "Write 1% as 0.01"),
        ("map -o m.png --classes 0.1,high", "should be a valid number"),
        ("map -o m.png --smooth", "give their breaks too"),
        (
            "map -o m.png --classes 0.1 --product confidence",
            "--classes belongs to the probability or",
        ),
        ("map -o m.png --product risk --years 5", "--years does not apply"),
        ("map -o m.png --probability 0.1 --evacuate Plymouth", "takes no --evacuate"),
        ("site -o s.csv --product reach --at Elberton", "Elberton is a place"),
        ("site -o s.csv --zone Plymouth --at Plymouth", "--at or --zone, not both"),
    ],
)
def test_a_wrong_command_says_why_and_writes_nothing(ghaut, fit_file, tmp_path, arguments, message):
    assert message in ghaut(*arguments.split(), fit_file, fails=True)
    assert not list(tmp_path.iterdir())


def test_zones_are_never_ignored(ghaut, fit_file):
    zones = ROOT / "data/montserrat/zones.geojson"
    arguments = "site", fit_file, "--zones", zones, "--product", "places", "-o", "x.csv"
    assert "takes no --zones" in ghaut(*arguments, fails=True)
