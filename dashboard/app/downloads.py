"""Buttons that make a file off the event loop, and hand it to the browser."""

import asyncio
import base64
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import Beacon
from dashboard.app.settings import Settings
from dashboard.app.store import Store


@dataclass(frozen=True)
class File:
    """`advice` is shown to the visitor as it is saved."""

    name: str
    content: bytes
    advice: str = ""


@dataclass(frozen=True)
class Downloads:
    """One visitor's."""

    store: Store
    beacon: Beacon

    def button(
        self, label: str, make: Callable[[Settings], File], **params: Any
    ) -> pn.widgets.Button:
        """For the file of the settings at the moment that it is pressed."""

        async def pressed(event: Any) -> None:
            with self.store.reporting("Download failed. "), event.obj.param.update(loading=True):
                file = await asyncio.to_thread(make, self.store.settings)
                self.beacon.tell(file=[file.name, base64.b64encode(file.content).decode()])
                self.store.report(file.advice)

        return stock.plain_button(label, pressed, **params)
