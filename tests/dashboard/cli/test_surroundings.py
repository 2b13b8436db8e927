"""Commands in awkward surroundings, such as a machine on which little can be written."""

import os
import shutil
import socket
import subprocess
import sys

from benchmarks.process import ROOT, start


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
