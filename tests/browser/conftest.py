from contextlib import ExitStack

import pytest

from tests.browser.driver import Visitor, chromium, serving


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def address(fit_file, held_out):
    held_out.save(test_runs := fit_file.with_name("test.nc"))
    with serving(fit_file, "--test-runs", test_runs) as (url, _):
        yield url


@pytest.fixture
def visit(browser, request):
    """Open a page. The test fails if any page logs an error or asks another host for anything."""
    visitors = []
    with ExitStack() as stack:

        def open_page(query="", url=None):
            visitors.append(Visitor(browser, (url or request.getfixturevalue("address")) + query))
            stack.callback(visitors[-1].page.context.close)
            return visitors[-1]

        yield open_page
    assert [problem for visitor in visitors for problem in visitor.problems] == []
