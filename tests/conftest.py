from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def outside():
    folder = ROOT.parent / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("needs third-party sample files, which cannot be shipped with the project")
    return folder
