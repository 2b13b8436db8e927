"""`ghaut serve`."""

import ctypes
import gc
import platform
import socket
import threading
import webbrowser
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

import panel as pn
from bokeh.server.util import bind_sockets
from bokeh.server.views.ws import WSHandler

from dashboard import link, relief
from dashboard.app import page
from dashboard.commands.terminal import progress
from dashboard.export.stored import read_scenario
from dashboard.state import Workspace
from emulation import Fit, InputError, Scenario, bundled, files
from emulation.grid.tasks import Compute
from emulation.scenario.flows import Flows

_LOOPBACK = ["localhost", "127.0.0.1"]


def open_workspace(
    source: Path | None, scenario_file: Path | None, dem: Path | None, test_runs: Path | None
) -> Workspace:
    with progress() as compute:  # A fit of an earlier format takes a while, the first time.
        fit = Fit.open(source or bundled.DEFAULT, compute).using(Compute())
    method, fit.on_demand = fit.default_method, True
    scenario = Scenario.default(fit.ensemble)
    if scenario_file:
        scenario = Flows.of(fit.ensemble, read_scenario(scenario_file)[0]).scenario
    if test_runs:
        files.check_readable(test_runs)
    return Workspace(fit, scenario, method, relief.of(fit.ensemble, dem), test_runs)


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
        name, given = url.hostname, url.port
    except ValueError:
        name = None
    if not name or ":" in name:
        raise InputError(f"--host takes NAME, NAME:PORT or a URL; got {host!r}.")
    ports = {None: [port, 80], 443: [443, 80]}.get(given, [given])
    return [f"{name}:{each}" for each in ports]


def _send_at_once() -> None:
    """A frame is several writes, and Nagle's algorithm would hold the last back for 40 ms."""
    opened = WSHandler.open

    def open_without_delay(self: WSHandler, *args: str, **kwargs: str) -> object:
        self.set_nodelay(True)
        return opened(self, *args, **kwargs)

    WSHandler.open = open_without_delay


def _release_memory() -> None:
    """Free the pages of visitors who have left. glibc keeps freed memory unless it is asked."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _page_for_visitor(workspace: Workspace) -> pn.Template:
    def left(_: object) -> None:
        # Under one name, so that a crowd leaving together costs one collection.
        pn.state.schedule_task("release", _release_memory, at=datetime.now() + timedelta(seconds=3))

    pn.state.on_session_destroyed(left)
    return page(workspace)


def serve(
    source: Path | None, scenario: Path | None, dem: Path | None, test_runs: Path | None,
    address: str, port: int, hosts: list[str], browser: bool,
) -> None:  # fmt: skip
    port, workspace = _free_port(address, port), open_workspace(source, scenario, dem, test_runs)
    pn.config.respect_explicit_sizing = True
    everywhere = address in ("0.0.0.0", "::")
    # Pages from any other origin are refused, so a web site cannot drive a visitor's local Ghaut.
    names = [*_LOOPBACK, socket.gethostname().lower() if everywhere else address]
    origins = [f"{name}:{port}" for name in names if ":" not in name]
    origins += [origin for host in hosts for origin in _origins(host, port)]
    server = pn.serve(
        {"/": lambda: _page_for_visitor(workspace)},
        address=address,
        port=port,
        websocket_origin=origins,
        title="Ghaut",
        start=False,
        show=False,
        verbose=False,
        location=False,
        http_server_kwargs={"max_header_size": link.MAX_BYTES},
        check_unused_sessions_milliseconds=2000,
        unused_session_lifetime_milliseconds=12000,
    )
    _send_at_once()
    threading.Thread(target=workspace.warm_up, daemon=True).start()
    url = f"http://{'localhost' if everywhere or address in _LOOPBACK else address}:{port}/"
    server.start()
    gc.freeze()  # The libraries and the fit are here to stay, so collections need not visit them.
    print(f"Ghaut is at {url} (Ctrl-C stops it)", flush=True)
    if browser:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
