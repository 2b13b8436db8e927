import pytest

from benchmarks.driver import LAPTOP, Reader, Visitor, chromium, serving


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
def _readers():
    """The test fails if any page logs an error or asks another host for anything."""
    readers = []
    yield readers
    for reader in readers:
        reader.page.context.close()
    assert [problem for reader in readers for problem in reader.problems] == []


@pytest.fixture
def visit(browser, request, _readers):
    """Open the dashboard."""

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
