import subprocess
import sys

import pytest

from benchmarks.process import ROOT

PROBE = """
import sys
sys.path[:] = [path for path in sys.path if path != sys.argv[1]]  # No editable install to lean on.
import emulation
from dashboard import assets, cli
assert "export const render" in assets.text("controls.js")
print(emulation.__file__)
sys.argv[1:] = ["map", "--method", "count", "-o", sys.argv[2]]
cli.main()
"""


@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["folder", "git"])
def test_an_installed_wheel_finds_its_data(source, tmp_path, monkeypatch):
    if source.startswith("git") and not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run(
        [sys.executable, "-m", *install, "--target", tmp_path / "site", source], check=True
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    for folder, home in (tmp_path, tmp_path / "site"), (ROOT, ROOT):
        printed = subprocess.check_output(
            [sys.executable, "-c", PROBE, ROOT, tmp_path / "map.nc"], cwd=folder, text=True
        )
        assert printed.startswith(str(home / "emulation"))
        assert "not an official hazard assessment" in printed
