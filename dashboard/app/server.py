"""The web server that gives each visitor a page."""

import asyncio
import ctypes
import logging
import platform
import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import panel as pn
from bokeh.server.util import bind_sockets
from bokeh.server.views.ws import WSHandler
from tornado.websocket import WebSocketClosedError

from dashboard.app import link
from dashboard.app.page import Page
from dashboard.app.workspace import Workspace
from dashboard.plots.backends import BOKEH, load
from emulation import InputError

_LOOPBACK = ["localhost", "127.0.0.1"]


def _free_port(address: str, port: int) -> int:
    try:
        sockets, port = bind_sockets(address, port)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {address}, port {port}: {error.strerror}. Try another --port."
        ) from error
    for each in sockets:
        each.close()
    return port


def _origins(host: str, port: int) -> list[str]:
    """A browser names no port for a proxy on 80 or 443, and Bokeh takes that for 80."""
    try:
        url = urlsplit(host if "//" in host else f"//{host}")
        name = url.hostname
        given = url.port
    except ValueError:
        name = None
    if not name or ":" in name:
        raise InputError(f"--host takes NAME, NAME:PORT or a URL; got {host!r}.")
    ports = {None: [port, 80], 443: [443, 80]}.get(given, [given])
    return [f"{name}:{each}" for each in ports]


@dataclass(frozen=True)
class Listening:
    """Pages from other `origins` are refused, so a web site cannot drive someone's local Ghaut."""

    address: str
    port: int
    origins: list[str]
    url: str

    @classmethod
    def at(cls, address: str, port: int, hosts: Sequence[str]) -> Listening:
        """Port 0 picks a free one. `hosts` are further names by which browsers reach it."""
        port = _free_port(address, port)
        everywhere = address in ("0.0.0.0", "::")
        names = [*_LOOPBACK, socket.gethostname().lower() if everywhere else address]
        origins = [f"{name}:{port}" for name in names if ":" not in name]
        origins += [origin for host in hosts for origin in _origins(host, port)]
        name = "localhost" if everywhere or address in _LOOPBACK else address
        return cls(address, port, origins, f"http://{name}:{port}/")


@cache
def send_at_once() -> None:
    """A frame is several writes, and Nagle's algorithm would hold the last back for 40 ms."""
    opened = WSHandler.open

    def open_without_delay(self: WSHandler, *args: str, **kwargs: str) -> object:
        self.set_nodelay(True)
        return opened(self, *args, **kwargs)

    WSHandler.open = open_without_delay


def _unless_someone_left(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A message to a page that has just been closed is no fault."""
    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def _release_memory() -> None:
    """glibc keeps the memory of visitors who have left, unless it is asked."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _page_for_visitor(workspace: Workspace) -> pn.Template:
    def left(_: object) -> None:
        # After Panel's own collection, which stalls every visitor, and so is not repeated here.
        pn.state.schedule_task(
            "release", _release_memory, at=datetime.now() + timedelta(seconds=12)
        )

    pn.state.on_session_destroyed(left)
    return Page(workspace).template()


def start(workspace: Workspace, listening: Listening) -> Any:
    """A server that answers once this thread's event loop, its `io_loop`, is running."""
    threading.Thread(target=workspace.warm_up, daemon=True).start()
    load(BOKEH)
    pn.config.respect_explicit_sizing = True
    server = pn.serve(
        {"/": lambda: _page_for_visitor(workspace)},
        address=listening.address,
        port=listening.port,
        websocket_origin=listening.origins,
        title="Ghaut",
        start=False,
        show=False,
        verbose=False,
        location=False,
        http_server_kwargs={"max_header_size": link.MAX_BYTES},
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=12000,
    )
    send_at_once()
    server.io_loop.asyncio_loop.set_exception_handler(_unless_someone_left)
    logging.getLogger("bokeh.server.views.ws").setLevel(logging.ERROR)
    server.start()
    return server
