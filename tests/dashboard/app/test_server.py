"""The server, without a browser."""

from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from bokeh.util.token import generate_jwt_token, generate_session_id

from benchmarks.driver import serving


def test_a_proxys_origin_is_accepted_and_no_other(fit_file):
    def accepts(url, origin):
        headers = {
            "Origin": origin,
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
            "Sec-WebSocket-Protocol": f"bokeh, {generate_jwt_token(generate_session_id())}",
        }
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request("GET", "/ws", headers=headers)
            return connection.getresponse().status == 101

    hosts = "--host", "maps.example", "--host", "https://Other.example:443/"
    with serving(fit_file, *hosts) as (url, _):
        origins = "https://maps.example", "https://other.example", "https://third.example"
        assert [accepts(url, each) for each in origins] == [True, True, False]


def test_the_driver_shows_the_log_of_a_server_that_does_not_start(tmp_path):
    missing = tmp_path / "missing.nc"
    with pytest.raises(AssertionError, match=r"missing\.nc.*no such file"), serving(missing):
        pass
