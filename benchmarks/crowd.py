"""Visitors as bare websocket clients, which leave the machine's cores to the server."""

import asyncio
import json
import re
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import WebSocketClientConnection, websocket_connect

from benchmarks.driver import serving
from benchmarks.measure import row

_EVENT_SECONDS = 1 / 60


def _models(content: Any) -> Iterator[dict[str, Any]]:
    """All those of a serialised document."""
    if isinstance(content, dict):
        if "attributes" in content:
            yield content
        content = list(content.values())
    if isinstance(content, list):
        for each in content:
            yield from _models(each)


class _Client:
    """It speaks Bokeh's protocol, and sends one value a frame as the page's slider does."""

    def __init__(self, socket: WebSocketClientConnection):
        socket.protocol.set_nodelay(True)  # As a browser does.
        self._socket = socket
        self._numbers = count()

    @classmethod
    async def of(cls, url: str) -> _Client:
        page = await AsyncHTTPClient().fetch(url, request_timeout=120)
        token = re.search(r'"token":\s*"([^"]+)"', page.body.decode())[1]
        address = url.replace("http", "ws", 1) + "ws"
        return cls(await websocket_connect(address, subprotocols=["bokeh", token]))

    async def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in {"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content:
            await self._socket.write_message(json.dumps(part))

    async def _receive(self, kind: str) -> str:
        """The content of the next message of a kind."""
        while True:
            header = json.loads(await self._socket.read_message())
            parts = 2 + 2 * header.get("num_buffers", 0)
            _, content, *_ = [await self._socket.read_message() for _ in range(parts)]
            if header["msgtype"] == "ERROR":
                raise RuntimeError(content)
            if header["msgtype"] == kind:
                return content

    async def slider(self) -> str:
        """The id of the threshold's."""
        await self._receive("ACK")
        await self._send("PULL-DOC-REQ", {})
        models = _models(json.loads(await self._receive("PULL-DOC-REPLY")))
        return next(
            each["id"]
            for each in models
            if str(each["attributes"].get("label")).startswith("Critical height")
        )

    async def drag(self, slider: str, seconds: float, first: int) -> list[float]:
        """Each event's wait in ms, until a map that takes it into account has arrived."""
        waits: list[float] = []
        began = answered = time.perf_counter()
        for step in count(first):
            sent = time.perf_counter()
            value = round(0.2 + step % 500 / 100, 2)
            if sent > began + seconds:
                return waits
            change = {"kind": "ModelChanged", "model": {"id": slider}, "attr": "value"}
            await self._send("PATCH-DOC", {"events": [change | {"new": value}]})
            while f"deeper than {value:g} m" not in await self._receive("PATCH-DOC"):
                pass
            # This value stood for all the events since the one before it was sent.
            events = np.arange(sent, answered - 1e-9, -_EVENT_SECONDS)
            waits += (1000 * (time.perf_counter() - events)).tolist()
            answered = sent
        return waits

    def close(self) -> None:
        self._socket.close()


async def _drags(url: str, visitors: int, seconds: float) -> list[float]:
    clients = [await _Client.of(url) for _ in range(visitors)]
    sliders = [await client.slider() for client in clients]
    drags = [
        client.drag(slider, seconds, 47 * number)
        for number, (client, slider) in enumerate(zip(clients, sliders, strict=True))
    ]
    waits = await asyncio.gather(*drags)
    for client in clients:
        client.close()
    return [*each for each in waits]


def visitors(path: Path, crowd: int = 10, seconds: int = 40) -> None:
    with serving(path) as (url, process):
        server = psutil.Process(process.pid)
        asyncio.run(_drags(url, 1, 5))  # Until the first map's events have been predicted.
        row("One visitor dragging: median wait", np.median(asyncio.run(_drags(url, 1, 5))), "ms")
        time.sleep(20)  # Until those two have been cleared away.
        row("Server memory", server.memory_info().rss / 1e9, "GB")
        waits = asyncio.run(_drags(url, crowd, seconds))
        row(f"{crowd} visitors dragging for {seconds} s: median wait", np.median(waits), "ms")
        row("… 95th percentile", np.quantile(waits, 0.95), "ms", 300)
        row("Server memory with them all", server.memory_info().rss / 1e9, "GB", 2)
        time.sleep(30)
        row("… 30 s after they leave", server.memory_info().rss / 1e9, "GB")
