"""What the views have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import panel as pn

from dashboard.app.controls.options import OptionControls
from dashboard.app.controls.stock import assign
from dashboard.app.downloads import Downloads
from dashboard.app.jobs import Pending
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.workspace import Workspace
from emulation import Fit


@dataclass(frozen=True)
class Update:
    """`steps` put a frame on the page. `problem` is why it is not all there.

    `more` asks for another frame once the sliders rest, for what would slow a drag. A `draft`
    is made again then, with all the events that it needs.
    """

    steps: Sequence[Callable[[], object]] = ()
    problem: Exception | None = None
    more: bool = False
    draft: bool = False

    def __add__(self, other: Update) -> Update:
        return Update(
            [*self.steps, *other.steps],
            self.problem or other.problem,
            self.more or other.more,
            self.draft or other.draft,
        )


def setting(target: Any, **values: Any) -> Update:
    """An update that only sets some parameters."""
    return Update([partial(assign, target, **values)])


def each_ready(
    methods: Sequence[str], get: Callable[[str], Any]
) -> tuple[dict[str, Any], Pending | None]:
    """What `get` gives for the methods that are ready, and the progress of the rest."""
    ready = {}
    waiting = []
    for method in methods:
        try:
            ready[method] = get(method)
        except Pending as pending:
            waiting.append(pending)
    return ready, max(waiting, key=lambda each: each.fraction, default=None)


class View(pn.viewable.Viewer):
    """It reads the store, and changes the page only through the updates that it makes."""

    layout: pn.Column

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__()
        self.workspace = workspace
        self.store = store
        self.ensemble = workspace.fit.ensemble

    def __panel__(self) -> pn.Column:
        return self.layout

    def controls(self) -> list[Any]:
        """Those of the present tab, for the top of the sidebar."""
        return OptionControls(self.ensemble, self.store).all()

    def files(self, downloads: Downloads) -> list[Any]:
        """The present tab's buttons, for the Download menu."""
        return []

    def make(self, settings: Settings, fit: Fit, resting: bool) -> Update:
        """From `fit`, which may give drafts. It runs off the event loop, and may never be shown."""
        raise NotImplementedError

    def blank(self, settings: Settings) -> Update:
        """For when `make` fails: nothing of earlier settings may stand under the present ones."""
        raise NotImplementedError
