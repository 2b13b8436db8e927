import threading
import time
from contextlib import suppress

import pytest

from dashboard.app import jobs
from dashboard.app.jobs import Jobs, Pending


def test_a_job_runs_while_anyone_wants_it_and_starts_afresh_when_wanted_again(monkeypatch):
    monkeypatch.setattr(jobs, "_GRACE", 0)
    started, stopped = threading.Semaphore(0), threading.Event()

    def work(compute):
        started.release()
        try:
            while True:
                compute.map(time.sleep, [0.001])
        finally:
            stopped.set()

    every = Jobs()
    for asker in "one", "two":
        with pytest.raises(Pending):
            every.result("lane", "key", "Waiting", work, asker)
    assert started.acquire(timeout=30)
    every.release("one")
    assert not stopped.wait(0.1)
    every.release("two")
    assert stopped.wait(30)
    answer, deadline = None, time.monotonic() + 30
    while answer is None and time.monotonic() < deadline:
        with suppress(Pending):
            answer = every.result("lane", "key", "Waiting", lambda _: 42, "one")
    assert answer == 42
