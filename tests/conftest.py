import gc
import os
import sys
import tarfile
from dataclasses import replace

import param
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from benchmarks.ensembles import cut_down
from benchmarks.process import ROOT
from dashboard import cli
from emulation import Ensemble, Fit, Scenario, bundled
from emulation.grid.methods import EMULATORS
from tests.dashboard.terrain_server import serving_terrain
from tests.ensemble.writing import Study
from tests.support import arrivals, fans, toy

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
param.parameterized.warnings_as_exceptions = True  # HoloViews only warns of a hook that fails.
# BLAS's spare threads spin, which takes the other workers' cores. Subprocesses read the variable.
threadpool_limits(1)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
gc.set_threshold(50_000)  # With every library loaded, a full collection is slow.


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["GHAUT_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["GHAUT_TERRAIN_URL"] = "none"  # No test may reach the real server.


@pytest.fixture(scope="session")
def outside():
    folder = ROOT.parent / "shared" / "outside"
    if not folder.is_dir():
        pytest.skip("needs third-party sample files, which cannot be shipped with the project")
    return folder


@pytest.fixture(scope="session")
def montserrat():
    return Ensemble.open()


@pytest.fixture(scope="session")
def small(montserrat):
    """256 of the bundled runs, on 22 × 32 of their cells."""
    return cut_down(montserrat, 256, 6)


@pytest.fixture(scope="session")
def held_out():
    return cut_down(Ensemble.open(bundled.test_runs("montserrat")), 128, 6)


@pytest.fixture(scope="session")
def fit_file(small, tmp_path_factory, _own_cache):
    path = tmp_path_factory.mktemp("fit") / "fit.nc"
    Fit.train(small, list(EMULATORS), path=path)
    return path


@pytest.fixture(scope="session")
def fit(fit_file):
    return Fit.open(fit_file)


@pytest.fixture(scope="session")
def toy_fit():
    """Its emulator has next to no error."""
    return Fit.train(toy(128))


@pytest.fixture(scope="session")
def fan_fit():
    return Fit.train(fans())


@pytest.fixture(scope="session")
def arrival_fit():
    return Fit.train(arrivals())


@pytest.fixture(scope="session")
def paper(small):
    return Scenario.default(small)


@pytest.fixture(scope="session")
def records(tmp_path_factory):
    """The first 60 bundled runs as TITAN2D wrote them: design.csv and runs/."""
    folder = tmp_path_factory.mktemp("records")
    with tarfile.open(ROOT / "tests/samples/titan2d_records.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def _sharing_predictions(monkeypatch, request):
    """Once `fit_file` has been read, the session's equal fit stands in, with its predictions.

    Every command would otherwise make them again. Commands in processes of their own still do.
    """
    if "fit_file" not in request.fixturenames:
        return
    known, shared = map(request.getfixturevalue, ("fit_file", "fit"))
    read = Fit.open

    def open_fit(*arguments, **options):
        opened = read(*arguments, **options)
        if known not in arguments:
            return opened
        return replace(opened, ensemble=shared.ensemble, emulators=dict(shared.emulators))

    monkeypatch.setattr(Fit, "open", open_fit)


@pytest.fixture
def ghaut(monkeypatch, capsys, tmp_path, _sharing_predictions):
    """Run a command in a scratch folder. Returns its output, or its message if `fails`.

    What it said on standard error is then in `errors`.
    """
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        monkeypatch.setattr(sys, "argv", ["ghaut", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        output = capsys.readouterr()
        run.errors = output.err
        assert bool(stopped.value.code) == fails, (stopped.value.code, output)
        return str(stopped.value.code) if fails else output.out

    return run


@pytest.fixture
def terrain_server(monkeypatch, tmp_path_factory):
    """Where Ghaut fetches terrain from, with an empty cache."""
    with serving_terrain() as server:
        monkeypatch.setenv("GHAUT_TERRAIN_URL", server.url)
        monkeypatch.setenv("GHAUT_CACHE", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def study(tmp_path):
    return Study.of(tmp_path)
