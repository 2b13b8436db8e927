"""Real processes, killed and starved."""

import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import CancelledError

import pytest
from distributed import Client, LocalCluster

from benchmarks.ensembles import cut_down
from benchmarks.process import ROOT, start
from emulation import Fit, InputError
from emulation.grid.tasks import Compute


@pytest.fixture(scope="module")
def runs(montserrat, tmp_path_factory):
    """An ensemble file of many tasks, and the digest of its fit."""
    ensemble, path = cut_down(montserrat, 128, 2), tmp_path_factory.mktemp("runs") / "runs.nc"
    ensemble.save(path)
    return ensemble, path, Fit.train(ensemble).emulator().checksum


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_fit_keeps_the_old_file_and_resumes(runs, tmp_path, how):
    _, path, digest = runs
    output, cache = tmp_path / "fit.nc", tmp_path / "cache"
    output.write_text("precious")
    options = {"cache": cache, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with start("fit", path, "-o", output, "--workers", 1, **options) as process:
        next(line for line in process.stderr if line.startswith("Fitting censored: 3"))
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    assert output.read_text() == "precious"
    log = start("fit", path, "-o", output, cache=cache).communicate()[1]
    assert log.startswith("Resuming censored: ")
    assert int(log.split()[2].rstrip("%")) >= 30
    assert Fit.open(output).emulator().checksum == digest
    assert not list(cache.glob("checkpoints/*/*"))


def test_a_full_disk_keeps_the_old_file_and_the_work(runs, tmp_path):
    output, cache = tmp_path / "out" / "fit.nc", tmp_path / "cache"
    output.parent.mkdir()
    output.write_text("precious")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    process = start("fit", runs[1], "-o", output, cache=cache, preexec_fn=limit)
    message = process.communicate()[1].splitlines()[-1]
    assert (process.returncode, output.read_text()) == (1, "precious")
    assert message.startswith("Error: Cannot write")
    assert list(output.parent.iterdir()) == [output]
    log = start("fit", runs[1], "-o", output, cache=cache).communicate()[1]
    assert log.startswith("Resuming censored: 100%")


def test_two_processes_share_an_empty_cache(small, tmp_path):
    small.save(tmp_path / "runs.nc")
    outputs = [tmp_path / f"{name}.tif" for name in "ab"]
    processes = [
        start("map", tmp_path / "runs.nc", "-o", each, cache=tmp_path / "cache") for each in outputs
    ]
    logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert sum("Fitting" in log for log in logs) == 1
    assert outputs[0].read_bytes() == outputs[1].read_bytes()


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler's address, and a function that starts a worker for it."""
    monkeypatch.setattr("emulation.grid.cluster._WORKER_SECONDS", 2)
    loopback = {"host": "127.0.0.1", "dashboard_address": None}
    options = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}, **loopback}
    workers = []
    with LocalCluster(n_workers=0, **options) as local, Client(local) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        command += ["--dashboard-address=127.0.0.1:0"]

        def add_worker(*paths):
            environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [*paths, ROOT]))}
            workers.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
            client.wait_for_workers(len(workers), timeout=60)
            return workers[-1]

        yield local.scheduler_address, add_worker
        for worker in workers:
            worker.kill()
            worker.wait()


def killing(worker):
    """A report of progress that kills a worker part of the way through."""
    return lambda label, done, total: done >= total // 3 and worker.kill()


def test_a_cluster_that_loses_a_worker_gives_the_local_fit(runs, cluster):
    (ensemble, _, digest), (address, add_worker) = runs, cluster
    doomed, _ = add_worker(), add_worker()
    compute = Compute(scheduler=address, progress=killing(doomed))
    assert Fit.train(ensemble, compute=compute).emulator().checksum == digest
    assert doomed.poll() == -signal.SIGKILL


def test_a_cluster_that_loses_its_last_worker_says_so(runs, cluster, monkeypatch, tmp_path):
    monkeypatch.setenv("GHAUT_CACHE", str(tmp_path))
    address, add_worker = cluster
    with pytest.raises(InputError, match="has had no workers for 2 s"):
        Fit.train(runs[0], compute=Compute(scheduler=address, progress=killing(add_worker())))


def test_a_worker_with_another_release_is_refused(runs, cluster, tmp_path):
    (tmp_path / "ghaut-0.1.0.dist-info").mkdir()
    (tmp_path / "ghaut-0.1.0.dist-info/METADATA").write_text("Name: ghaut\nVersion: 0.1.0\n")
    address, add_worker = cluster
    add_worker(tmp_path)
    with pytest.raises(InputError, match=r"has Ghaut 0\.1\.0, but this is release"):
        Fit.train(runs[0], compute=Compute(scheduler=address))


def test_an_abandoned_fit_stops_at_once(runs):
    done = []
    compute = Compute(1, progress=lambda *report: done.append(report), abandoned=lambda: True)
    with pytest.raises(CancelledError):
        Fit.train(runs[0], ["log"], compute)
    assert len(done) <= 2
