"""Styling and rendering with both of HoloViews' back ends."""

import threading
from importlib import import_module
from typing import Any

import holoviews as hv
from holoviews.core.data import disable_pipeline

BOKEH, MATPLOTLIB = "bokeh", "matplotlib"
_MODULES = {BOKEH: "bokeh", MATPLOTLIB: "mpl"}
# HoloViews has one table of options, and one switch for its costly record of every operation.
_LOCK = threading.RLock()


def load(backend: str) -> None:
    """A back end takes a second to load, so `styled` serves only those that were asked for."""
    import_module(f"holoviews.plotting.{_MODULES[backend]}")


def rendered(value: Any, backend: str, **target: Any) -> Any:
    """The back end's own figure, of a value that was styled once that back end was loaded."""
    with _LOCK, disable_pipeline():
        return hv.Store.renderers[backend].get_plot(value, **target).state


def styled(
    element: Any,
    bokeh: dict[str, Any] | None = None,
    matplotlib: dict[str, Any] | None = None,
    **both: Any,
) -> Any:
    """A copy with the options that both share, and with each one's own."""
    with _LOCK, disable_pipeline():
        for backend, own in (BOKEH, bokeh), (MATPLOTLIB, matplotlib):
            if backend in hv.Store.loaded_backends():
                element = element.opts(backend=backend, clone=True, **both, **(own or {}))
    return element
