"""One visitor's state, which every view and control reads, and changes only through here."""

import logging
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import param

from dashboard.app.jobs import Pending
from dashboard.app.settings import Settings
from emulation import InputError, Zone
from emulation.ensemble.geometry import Place
from emulation.errors import FieldError

PART = "part"  # It starts the path of a source's or an alternative's own control.
ControlPath = tuple[str | int, ...]
Follower = tuple[Callable[[Settings], object], tuple[str, ...]]


class Store(param.Parameterized):
    """`settings` is replaced, never changed, so a frame can be made from a snapshot."""

    settings = param.ClassSelector(class_=Settings, instantiate=False)
    message = param.String(doc="Why the visitor's last action failed.")
    panel = param.NumericTuple((1000, 600), doc="The size of one map, in pixels.")

    def __init__(self, **params: Any):
        super().__init__(**params)
        self._followers: list[Follower] = []
        self._controls: dict[ControlPath, Any] = {}
        self._tab_followers: list[Follower] = []
        self._tab_controls: dict[ControlPath, Any] = {}
        self.param.watch(self._notify, "settings")

    def change(self, **values: Any) -> None:
        """Set some of the settings."""
        self.param.update(settings=self.settings.model_copy(update=values), message="")

    def choose(self, site: Place | Zone) -> None:
        """Make a place or a zone the site."""
        if isinstance(site, Zone):
            self.change(zone=site.name)
        else:
            self.change(site=site, zone=None)

    def set_options(self, **values: Any) -> None:
        """Set some of the present view's options."""
        settings = self.settings
        self.change(options=settings.options | {settings.model.name: settings.values | values})

    def report(self, message: str) -> None:
        """Tell the visitor something, until the next change."""
        self.message = message

    def follow(self, show: Callable[[Settings], object], *names: str) -> None:
        """Call `show(settings)` now, and whenever one of the named settings changes."""
        self._followers.append((show, names))
        show(self.settings)

    def register(self, path: ControlPath, control: Any) -> None:
        """Say which control sets the value at a path, so that an error about it can name it."""
        self._controls[path] = control

    @contextmanager
    def tab_scope(self) -> Iterator[None]:
        """What follows or registers inside belongs to the present tab, and replaces the last's."""
        lasting = self._followers, self._controls
        self._followers = self._tab_followers = []
        self._controls = self._tab_controls = {}
        try:
            yield
        finally:
            self._followers, self._controls = lasting

    def _notify(self, event: Any) -> None:
        changed = {name for name, value in event.new if value != getattr(event.old, name)}
        own = [] if "view" in changed else self._tab_followers
        for show, names in (*self._followers, *own):
            if changed.intersection(names):
                show(self.settings)

    def culprit(self, error: BaseException | None) -> Any:
        """The control that holds the value which an error is about, if there is one."""
        where = error.where if isinstance(error, FieldError) else ()
        controls = ChainMap(self._tab_controls, self._controls)
        wanted = [where]
        if (edited := self.settings.edited) and where[: len(edited)] == edited:
            wanted = [(PART, *where[len(edited) :]), where[len(edited) :]]
        paths = (each[:length] for each in wanted for length in range(len(each), 0, -1))
        return next((controls[path] for path in paths if path in controls), None)

    def explain(self, error: BaseException) -> str:
        """What to tell the visitor. Anything but bad input is a fault, and is logged too."""
        if isinstance(error, FieldError) and (control := self.culprit(error)):
            return f"{control.label}: {error.cause}"
        if isinstance(error, InputError | Pending):
            return str(error)
        logging.getLogger("ghaut").error("Unexpected failure", exc_info=error)
        return f"Something went wrong ({type(error).__name__}: {error})."

    @contextmanager
    def reporting(self, prefix: str = "") -> Iterator[None]:
        """Round an action, whose failure is then reported."""
        self.report("")
        try:
            yield
        except Exception as error:
            self.report(prefix + self.explain(error))
