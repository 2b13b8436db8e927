"""Fonts, proxies, and a machine on which little can be written."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import matplotlib
import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id
from matplotlib import font_manager

from benchmarks.driver import serving
from benchmarks.process import ROOT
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


def test_a_proxys_origin_is_accepted_and_no_other(fit_file):
    def accepts(url, origin):
        headers = {
            "Origin": origin,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            "Sec-WebSocket-Protocol": f"bokeh, {generate_jwt_token(generate_session_id())}",
        }
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request("GET", "/ws", headers=headers)
            return connection.getresponse().status == 101

    hosts = "--host", "maps.example", "--host", "https://Other.example:443/"
    with serving(fit_file, *hosts) as (url, _):
        origins = "https://maps.example", "https://other.example", "https://third.example"
        assert [accepts(url, each) for each in origins] == [True, True, False]


def test_a_read_only_install_with_no_home(fit_file, tmp_path):
    """Root can write anywhere, so files stand where the cache folders would go."""
    site = tmp_path / "site"
    for package in "emulation", "dashboard":
        shutil.copytree(ROOT / package, site / package, ignore=shutil.ignore_patterns("__py*"))
    for folder in [path for path in site.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {key: value for key, value in os.environ.items() if "CACHE" not in key}
    environment |= {
        "HOME": str(tmp_path / "home"),
        "PYTHONPATH": str(site),
        "TMPDIR": str(tmp_path),
    }
    command = [sys.executable, "-m", "dashboard.cli", "site", fit_file, "-o", tmp_path / "s.csv"]
    done = subprocess.run(command, env=environment, cwd=site, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert not list(tmp_path.glob("ghaut-*"))
