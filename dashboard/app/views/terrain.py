"""The one click that fetches terrain."""

import asyncio
from typing import Any

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.jobs import Pending
from dashboard.app.store import Store
from dashboard.app.workspace import Workspace

_LABEL = "Fetch terrain from the internet"
_POLL_SECONDS = 0.3


def terrain_button(workspace: Workspace, store: Store) -> pn.widgets.Button:
    """It shows only while there is no relief, and the grid has a place on the Earth."""

    async def fetched() -> None:
        while True:
            try:
                return workspace.require_terrain()
            except Pending as pending:
                button.label = f"{pending.label}: {pending.fraction:.0%}"
            await asyncio.sleep(_POLL_SECONDS)

    async def pressed(_: Any) -> None:
        with store.reporting(), button.param.update(disabled=True, label=_LABEL):
            await fetched()
            button.visible = False
            store.change(shaded=True)

    button = stock.plain_button(
        _LABEL,
        pressed,
        sizing_mode=None,
        css_classes=["link"],
        visible=workspace.relief is None and workspace.fit.ensemble.grid.crs is not None,
    )
    return button
