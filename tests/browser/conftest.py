import logging
from contextlib import ExitStack

import pytest

from benchmarks.driver import LAPTOP, Reader, Visitor, chromium, serving
from dashboard import explore


@pytest.fixture(scope="session")
def browser():
    with chromium("chromium-headless-shell") as running:  # It opens a page in half the time.
        yield running


@pytest.fixture(scope="session")
def address(fit_file, held_out):
    held_out.save(test_runs := fit_file.with_name("test.nc"))
    with serving(fit_file, "--test-runs", test_runs) as (url, _):
        yield url


@pytest.fixture
def serve(caplog):
    """Serve a fit from this process, which is quicker than starting one. It must log no fault."""
    with ExitStack() as stack:

        def address_of(fit):
            dashboard = explore(fit)
            stack.callback(dashboard.stop)
            return dashboard.url

        yield address_of
    assert [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR] == []


@pytest.fixture(scope="session")
def _kept_visitor(browser, address):
    return Visitor(browser, address)


@pytest.fixture
def visitor(_kept_visitor, address, request):
    """One page that many tests use, put back to its defaults: a load costs as much as ten actions.

    A test of loading, or one that would leave its mark on the page, takes `visit` instead.
    """
    kept, failures = _kept_visitor, request.session.testsfailed
    kept.page.keyboard.press("Escape")
    kept.page.mouse.move(0, 0)
    yield kept.go("")
    problems = kept.problems.copy()
    if problems or request.session.testsfailed > failures:
        kept.page.goto(address)
        kept.problems.clear()
    assert problems == []


@pytest.fixture
def _readers():
    """The test fails if any page logs an error or asks another host for anything."""
    readers = []
    yield readers
    for reader in readers:
        reader.page.context.close()
    assert [problem for reader in readers for problem in reader.problems] == []


@pytest.fixture
def visit(browser, request, serve, _readers):
    """Load the dashboard. Its pages are closed before any server of `serve`'s stops."""

    def open_page(query="", url=None, size=LAPTOP, touch=False):
        url = url or request.getfixturevalue("address")
        _readers.append(Visitor(browser, url + query, size, touch))
        return _readers[-1]

    return open_page


@pytest.fixture
def read(browser, _readers):
    """Open a file, with no network."""

    def open_file(path, size=LAPTOP, touch=False):
        _readers.append(Reader(browser, size, touch))
        _readers[-1].page.context.set_offline(True)
        return _readers[-1].read(path)

    return open_file
