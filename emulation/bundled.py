"""The demonstration data that ship with Ghaut."""

import os
from pathlib import Path


def shipped(package_file: str, name: str) -> Path:
    """A top-level folder of the source tree, which a wheel carries inside a package."""
    package = Path(package_file).parent
    return package / f"_{name}" if (package / f"_{name}").is_dir() else package.parent / name


DATA = shipped(__file__, "data")
NAMES = ("montserrat", "colima")


def ensemble(name: str) -> Path:
    """A demonstration's runs."""
    return DATA / name / "ensemble.nc"


def test_runs(name: str) -> Path:
    """A demonstration's held-out runs, which are for scoring only."""
    return DATA / name / "test_runs.nc"


DEFAULT = ensemble(NAMES[0])


def is_demonstration(path: Path) -> bool:
    """Whether it is the file of one's runs."""
    return path in map(ensemble, NAMES)


def resolve(path: str | os.PathLike[str]) -> Path:
    """The path itself or, if it is a demonstration's name and no file's, that one's runs."""
    name = str(path).casefold()
    return ensemble(name) if name in NAMES and not Path(path).is_file() else Path(path)
