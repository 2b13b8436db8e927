"""The controls that all the maps share."""

import panel as pn

from dashboard.app.controls import stock
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.workspace import Workspace
from dashboard.layers.scales import ChanceScale
from emulation.grid.methods import METHODS

_SCALES: dict[ChanceScale, str] = {
    "log": "Down to 1 in 10,000",
    "million": "Down to 1 in a million",
    "linear": "Even steps",
}


def method_select(store: Store) -> pn.widgets.Select:
    """For the views that take one method."""
    labels = {name: method.label for name, method in METHODS.items()}
    select = stock.select(
        "Method", labels, lambda name: store.change(method=name), css_classes=["heading"]
    )
    store.follow(
        lambda settings: stock.display(select, settings.method, visible=settings.has_method),
        "method",
        "view",
    )
    return select


def display_menu(workspace: Workspace, store: Store) -> pn.Column:
    """How the maps look. Nothing here changes a number."""
    scale = stock.select("Colours of a chance", _SCALES, lambda name: store.change(scale=name))
    labelled = stock.checkbox("Labels", lambda shown: store.change(labelled=shown))
    shaded = stock.checkbox("Relief", lambda shown: store.change(shaded=shown))

    def display(settings: Settings) -> None:
        stock.display(scale, settings.scale, visible=not settings.model.yearly)
        stock.display_tick(labelled, settings.labelled)
        stock.display_tick(shaded, settings.shaded, visible=workspace.relief is not None)

    store.follow(display, "scale", "labelled", "shaded", "view")
    return stock.stack(scale, labelled, shaded)
