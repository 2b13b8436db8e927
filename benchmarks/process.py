"""Running `ghaut` from this tree, as a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]


def start(*arguments: object, cache: Path | None = None, **options: Any) -> subprocess.Popen[str]:
    """Its output is piped, unless `options`, which are `Popen`'s, say otherwise."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    if cache:
        environment["GHAUT_CACHE"] = str(cache)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [sys.executable, "-m", "dashboard.cli", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, text=True, **options)
