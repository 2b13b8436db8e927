"""One visitor's page."""

import base64
from functools import partial
from html import escape

import panel as pn

from dashboard import assets, link
from dashboard.jobs import Pending
from dashboard.pacer import Pacer, Show
from dashboard.refiner import Refiner
from dashboard.sidebar import Sidebar
from dashboard.state import Settings, State, Workspace
from dashboard.views import maps, sites
from dashboard.views.base import Update, View
from dashboard.views.methods import MethodsView
from dashboard.views.places import PlacesView
from dashboard.views.validation import ValidationView
from dashboard.widgets import Markup, Tabs, explain, tag
from emulation.words import capitalised

VIEWS: dict[str, tuple[str, type[View]]] = {
    "hazard": ("Hazard", sites.HazardView),
    "places": ("Places", PlacesView),
    "height": ("", maps.HeightView),  # It takes the name of the ensemble's quantity.
    "confidence": ("Confidence", maps.ConfidenceView),
    "flow": ("One flow", maps.FlowView),
    "change": ("Change", maps.ChangeView),
    "comparison": ("Compare", sites.ComparisonView),
    "validation": ("Validation", ValidationView),
    "methods": ("Methods", MethodsView),
}
_POLL_MS, _REST_MS, _REFINING_MS = 500, 150, 60


def _notice(problem: Exception | None) -> str:
    if isinstance(problem, Pending):
        bar = f'<progress value="{problem.fraction:.3f}" aria-label="Progress"></progress>'
        text = f"{escape(problem.label)}: {problem.fraction:.0%}"
        return f'<div class="notice" role="status">{text}{bar}</div>'
    return _alert(explain(problem)) if problem else ""


def _alert(message: str) -> str:
    return f'<div class="notice error" role="alert">{escape(message)}</div>' if message else ""


class Page:
    def __init__(self, workspace: Workspace):
        settings, message = link.decode(pn.state.session_args, workspace)
        self._workspace, self._state = workspace, State(settings=settings, message=message)
        self._sidebar = Sidebar(workspace, self._state)
        self._message, self._progress = Markup(_alert(message), margin=0), Markup(margin=0)
        self._main = pn.Column(
            sizing_mode="stretch_both",
            styles={"padding": "8px 16px", "overflow": "hidden auto", "min-width": "0"},
        )
        noun = workspace.fit.ensemble.quantity.noun
        self._tabs = Tabs(
            "",
            {name: title or capitalised(noun) for name, (title, _) in VIEWS.items()},
            margin=0,
            width=720 + 8 * len(noun),
            on_change=lambda view: self._state.change(view=view),
        )
        self._refiner = Refiner[Update](workspace.fit)
        self._drafted: Settings | None = None
        self._open()
        assert pn.state.curdoc
        self._pacer = Pacer(pn.state.curdoc, self._make)
        self._pacer.start()
        self._state.param.watch(self._changed, "settings")
        self._state.param.watch(
            lambda event: self._message.param.update(html=_alert(event.new)), "message"
        )
        title = workspace.fit.ensemble.about.get("title", "")
        header = pn.Row(
            Markup(f"<h1>{assets.text('logo.svg')}Ghaut</h1>", width=290, margin=(8, 0, 0, 16)),
            self._tabs,
            Markup(
                tag("p", title, "quiet clip"),
                margin=(13, 16, 0, 0),
                styles={"text-align": "right", "min-width": "0"},
            ),
            self._pacer.beacon,
            sizing_mode="stretch_width",
            styles={"border-bottom": "1px solid var(--rule)"},
        )
        body = pn.Row(
            self._sidebar.panel, self._main, sizing_mode="stretch_both", styles={"min-height": "0"}
        )
        self.panel = pn.Column(
            header,
            body,
            sizing_mode="stretch_width",
            styles={"height": "100vh", "min-width": "1000px"},
        )

    def _open(self) -> None:
        """A view is built afresh each time, so that one which is not shown costs nothing."""
        name = self._state.settings.view
        self._tabs.display(name)
        with self._state.scope():
            self._view = name, VIEWS[name][1](self._workspace, self._state)
        self._progress.html = '<div class="notice" role="status">Working…</div>'
        self._main.objects = [self._message, self._progress, self._view[1].panel]

    def _changed(self, _: object) -> None:
        self._drafted = None
        self._refiner.abandon()
        if self._state.settings.view != self._view[0]:
            self._open()
        self._pacer.request()

    def _update(self, settings: Settings) -> Update | None:
        """A draft at once; and when the sliders rest on one, None until the final frame is made."""
        name, view = self._view
        if name != settings.view:
            return Update(lambda: None, more=True)
        if settings is self._drafted:
            return self._refiner.result(settings, partial(view.make, settings))
        return view.make(settings, self._workspace.fit.draft())

    def _make(self) -> Show:
        settings = self._state.settings
        try:
            update = self._update(settings)
        except Exception as error:
            update = Update(lambda: None, error)
        if update is None:
            return lambda: _REFINING_MS
        query = link.encode(settings, self._workspace.defaults)

        def show() -> int | None:
            problem = update.problem
            try:
                update.show()
                self._sidebar.sketch(settings)
            except Exception as error:  # A half-drawn page must say so.
                problem = error
            self._drafted = settings if update.draft else None
            self._progress.html = _notice(problem)
            self._pacer.beacon.query = query
            if update.more or update.draft:
                return _REST_MS
            return _POLL_MS if isinstance(update.problem, Pending) else None

        return show


def page(workspace: Workspace) -> pn.Template:
    template = pn.Template(assets.text("page.html"))
    template.add_variable("logo", base64.b64encode(assets.text("logo.svg").encode()).decode())
    template.add_panel("page", Page(workspace).panel)
    return template
