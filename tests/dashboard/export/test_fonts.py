"""Names in scripts that the usual font lacks."""

from pathlib import Path

import matplotlib
import pytest
from matplotlib import font_manager

from dashboard.export import fonts

STIX = Path(matplotlib.get_data_path()) / "fonts/ttf/STIXGeneral.ttf"


@pytest.fixture
def only_stix(monkeypatch):
    """A system with one font, which has ℊ, as DejaVu Sans does not, but no Japanese."""
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(STIX)])
    fonts._search.cache_clear()
    yield
    fonts._search.cache_clear()


def test_a_name_takes_a_system_font_or_says_what_to_install(ghaut, fit_file, only_stix):
    Path("p.csv").write_text("name,lat,lon\nℊ,16.7,-62.2\n桜島,16.74,-62.17\nNowhere,,", "utf-8")
    ghaut("map", fit_file, "--places", "p.csv", "-o", "m.pdf")
    assert b"STIXGeneral" in Path("m.pdf").read_bytes()
    assert "left out line 4" in ghaut.errors
    assert "characters of 桜島, so" in ghaut.errors and "fonts-noto-cjk" in ghaut.errors
    ghaut("map", fit_file, "--places", "p.csv", "-o", "m.svg")
    assert "font" not in ghaut.errors and "桜島" in Path("m.svg").read_text("utf-8")
