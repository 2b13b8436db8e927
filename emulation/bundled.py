"""The demonstration data that ship with Ghaut."""

from pathlib import Path


def shipped(package_file: str, name: str) -> Path:
    """A top-level folder of the source tree, which a wheel carries inside a package."""
    package = Path(package_file).parent
    return package / f"_{name}" if (package / f"_{name}").is_dir() else package.parent / name


DATA = shipped(__file__, "data")
ENSEMBLE = DATA / "ensemble.nc"
TEST_RUNS = DATA / "test_runs.nc"
