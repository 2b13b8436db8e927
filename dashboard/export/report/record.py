"""A report's last chapter: how to make it again."""

import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version

import pandas as pd

from dashboard.export.report.blocks import Attached, Block, Heading, Paragraph, TextTable
from dashboard.export.report.chapter import Chapter
from emulation import Ensemble
from emulation.words import capitalised, listed

_LIBRARIES = "numpy", "scipy", "numba", "xarray"


def _file_names(names: list[str]) -> list[str]:
    plain = [re.sub(r"\W+", "-", name.lower()).strip("-")[:40] or "scenario" for name in names]
    distinct = len(set(plain)) == len(plain)
    return [f"{name}.toml" if distinct else f"{name}-{i}.toml" for i, name in enumerate(plain, 1)]


def record(chapters: Sequence[Chapter], test_runs: Ensemble | None) -> Iterator[Block]:
    """The versions, checksums and command, with each scenario attached."""
    first = chapters[0]
    ensemble = first.fit.ensemble
    names = _file_names([chapter.name for chapter in chapters])
    given = {
        "--places": first.subjects.places,
        "--zones": first.subjects.zones,
        "--exposure": first.subjects.exposure,
        "--test-runs": test_runs,
    }
    options = [f"--scenario {name}" for name in names] + [f"--method {first.method}"]
    options += [f"{flag} FILE" for flag, value in given.items() if value]
    libraries = listed([f"{name} {version(name)}" for name in _LIBRARIES])
    facts = {
        "Software": f"Ghaut {version('ghaut')}, on Python {platform.python_version()}",
        "Libraries": libraries,
        "Runs": f"{len(ensemble):,}, on {len(ensemble.grid.x)} × {len(ensemble.grid.y)} cells",
        **{capitalised(over.label): over.describe() for over in ensemble.design.inputs.values()},
        "Checksum of the runs": ensemble.digest,
        "Checksum of the fit": first.fit.emulator(first.method).checksum,
        "Command": f"ghaut report FIT {' '.join(options)} -o report.pdf",
    }
    yield Heading("To make this report again", chapter=True)
    yield Paragraph(
        "Keep the fit, and any file of places, zones or people. The scenarios are attached to "
        "this report. Nothing in it is random: the same inputs give the same figures."
    )
    yield TextTable(pd.DataFrame({"": facts}))
    for name, chapter in zip(names, chapters, strict=True):
        yield Attached(name, chapter.scenario.to_toml())
