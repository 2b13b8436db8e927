"""The page's style sheet, scripts and logo."""

from functools import cache

import dashboard
from emulation.bundled import shipped


@cache
def text(name: str) -> str:
    """The contents of one of the files."""
    return (shipped(dashboard.__file__, "assets") / "app" / name).read_text(encoding="utf-8")
