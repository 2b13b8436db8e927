"""Styling and rendering with both of HoloViews' back ends."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def _using(backend: str) -> Iterator[None]:
    """HoloViews would mix the defaults of its current back end into another's options."""
    with _LOCK, disable_pipeline():
        before = hv.Store.current_backend
        hv.Store.current_backend = backend
        try:
            yield
        finally:
            hv.Store.current_backend = before


def rendered(value: Any, backend: str, **target: Any) -> Any:
    """The back end's own figure, of a value that was styled once that back end was loaded."""
    with _using(backend):
        return hv.Store.renderers[backend].get_plot(value, **target).state


def styled(
    element: Any,
    bokeh: dict[str, Any] | None = None,
    matplotlib: dict[str, Any] | None = None,
    **both: Any,
) -> Any:
    """A copy with the options that both share, and with each one's own."""
    for backend, own in (BOKEH, bokeh), (MATPLOTLIB, matplotlib):
        if backend in hv.Store.loaded_backends():
            with _using(backend):
                element = element.opts(backend=backend, clone=True, **both, **(own or {}))
    return element
