"""What the views have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import pandas as pd
import panel as pn

from dashboard.jobs import Pending
from dashboard.state import Settings, State, Workspace
from dashboard.widgets import Checks, Choice, Input
from emulation import Fit, Scenario
from emulation.grid.methods import METHODS
from emulation.scenario.flows import Flows

METHOD_NAMES = {name: name for name in METHODS}


@dataclass(frozen=True)
class Update:
    """`show` puts a frame on the page. `problem` is why it is not all there.

    `more` asks for another frame once the sliders rest, for what would slow a drag. A `draft`
    is made again then, with all the events that it needs.
    """

    show: Callable[[], None]
    problem: Exception | None = None
    more: bool = False
    draft: bool = False

    def then(self, extra: Callable[[], object]) -> "Update":
        def show() -> None:
            self.show()
            extra()

        return replace(self, show=show)


class View(ABC):
    panel: pn.viewable.Viewable

    def __init__(self, workspace: Workspace, state: State):
        self.workspace, self.state = workspace, state
        self.fit: Fit = workspace.fit

    @abstractmethod
    def make(self, settings: Settings, fit: Fit) -> Update:
        """From `fit`, which may give drafts. It runs off the event loop, and may never be shown."""

    def scenario(self, settings: Settings) -> Scenario:
        """Completed and checked, before anything slow is started for it."""
        return Flows.of(self.fit.ensemble, settings.checked_scenario()).scenario

    def ready_methods(self, methods: tuple[str, ...]) -> tuple[tuple[str, ...], Pending | None]:
        """Those that can be drawn now, and the progress of the rest. Waits for the first."""
        ready, pending = self.each_ready(methods, self.workspace.require_fit)
        if pending and methods[0] not in ready:
            raise pending
        return tuple(ready), pending

    @staticmethod
    def each_ready(
        methods: tuple[str, ...], get: Callable[[str], Any]
    ) -> tuple[dict[str, Any], Pending | None]:
        """What `get` gives for the methods that are ready, and the progress of the rest."""
        ready, waiting = {}, []
        for method in methods:
            try:
                ready[method] = get(method)
            except Pending as pending:
                waiting.append(pending)
        return ready, max(waiting, key=lambda each: each.fraction, default=None)

    def bound(self, control: type[Input], name: str, *args: Any, **params: Any) -> Input:
        """A control that shows and sets one of the settings."""

        def put(value: Any) -> None:
            self.state.change(**{name: tuple(value) if isinstance(value, list) else value})

        widget = control(*args, on_change=put, **params)
        self.state.follow(
            lambda settings: widget.display(
                list(v) if isinstance(v := getattr(settings, name), tuple) else v
            )
        )
        return widget

    def switch(self, name: str, label: str, **params: Any) -> Input:
        widget = Checks(
            "",
            {"on": label},
            on_change=lambda ticked: self.state.change(**{name: bool(ticked)}),
            **params,
        )
        self.state.follow(lambda settings: widget.display(["on"] * bool(getattr(settings, name))))
        return widget

    def method_chooser(self, name: str = "method", label: str = "Method") -> Input:
        return self.bound(Choice, name, label, METHOD_NAMES, width=140 + 7 * len(label))


def toolbar(*controls: Any) -> pn.FlexBox:
    """A row that wraps."""
    for control in controls:
        control.align = "center"
    return pn.FlexBox(*controls, gap="0 16px", sizing_mode="stretch_width", margin=(0, 0, 4, 0))


def html_table(title: str, table: pd.DataFrame, kind: str = "") -> str:
    rows = table.to_html(border=0, classes=kind, index_names=False, escape=True)
    return f"<div><h3>{escape(title)}</h3>{rows}</div>"
