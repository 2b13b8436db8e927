"""One visitor's page: it ties the store to the views, and to the browser."""

import base64
from functools import partial
from html import escape
from typing import Any
from urllib.parse import parse_qs

import panel as pn

from dashboard import assets
from dashboard.app import link, menus, tabs
from dashboard.app.controls import stock
from dashboard.app.controls.custom import Beacon
from dashboard.app.downloads import Downloads
from dashboard.app.jobs import Pending
from dashboard.app.pacer import Pacer, Show
from dashboard.app.refiner import Refiner
from dashboard.app.settings import MAX_SKETCH, Settings
from dashboard.app.sidebar.scenario import ScenarioControls
from dashboard.app.store import Store
from dashboard.app.views import boxes
from dashboard.app.views.base import Update, View
from dashboard.app.views.catalogue import CatalogueView
from dashboard.app.views.maps import MapView
from dashboard.app.views.methods import MethodsView
from dashboard.app.views.validation import ValidationView
from dashboard.app.workspace import Workspace
from dashboard.plots.markup import tag
from dashboard.products.options import Options
from emulation import Fit
from emulation.errors import Needed
from emulation.hazard.locating import find_site

_VIEWS: dict[type[Options], type[View]] = {
    tabs.ValidationOptions: ValidationView,
    tabs.ExampleOptions: MethodsView,
    tabs.CatalogueOptions: CatalogueView,
}
_POLL_MS = 500
_REST_MS = 150
_DRAFT_MS = 40  # Sooner, as refining takes long, and stops as soon as a slider moves.


def _alert(message: str) -> str:
    return f'<div class="notice error" role="alert">{escape(message)}</div>' if message else ""


def _progress(pending: Pending) -> str:
    bar = f'<progress value="{pending.fraction:.3f}" aria-label="Progress"></progress>'
    text = f"{escape(pending.label)}: {pending.fraction:.0%}"
    return f'<div class="notice" role="status">{text}{bar}</div>'


class Page:
    """A view is built when it is first opened, and then kept."""

    def __init__(self, workspace: Workspace):
        query = {
            k: [v.decode(errors="replace") for v in vs] for k, vs in pn.state.session_args.items()
        }
        settings, message = link.decode(query, workspace)
        self._workspace = workspace
        self._store = store = Store(settings=settings, message=message)
        self._beacon = Beacon(extent=settings.extent)
        self._downloads = Downloads(store, self._beacon)
        self._scenario = ScenarioControls(workspace, store, self._downloads)
        self._message = stock.text(_alert(message))
        self._problem = stock.text()
        self._views: dict[type[View], View] = {}
        self._main = boxes.column("view fills")
        self._options = stock.stack()
        self._files = stock.stack()
        self._refiner = Refiner[Update](workspace.fit, lambda: self._pacer.wake())
        self._shown: Settings | None = None  # Those of the last frame.
        self._needs_refining = False
        self._flagged: Any = None
        self._steps = 0
        self._open_tab()
        assert pn.state.curdoc
        self._pacer = Pacer(pn.state.curdoc, self._beacon, self._make, self._dim)
        self._pacer.start()
        self._listen()

    def _listen(self) -> None:
        store = self._store
        store.param.watch(self._changed, "settings", precedence=1)
        store.param.watch(
            lambda event: self._message.param.update(object=_alert(event.new)), "message"
        )
        self._beacon.handlers |= {
            "view": lambda name: store.change(view=tabs.TABS[name].name),
            "site": self._move_site,
            "tap": self._tap,
            "extent": lambda box: store.change(
                extent=box and tuple(round(x, 2) + 0.0 for x in box)
            ),
            "size": self._resize,
            "query": self._restore,
        }
        pn.state.on_session_destroyed(lambda _: self._workspace.jobs.release(store))

    def _open_tab(self) -> None:
        settings = self._store.settings
        kind = _VIEWS.get(settings.model, MapView)
        if kind not in self._views:
            self._views[kind] = kind(self._workspace, self._store)
        self._tab = settings.view, self._views[kind]
        with self._store.tab_scope():
            controls = self._views[kind].controls()
            files = self._views[kind].files(self._downloads)
        self._options.param.update(objects=controls, visible=bool(controls))
        self._files.objects = files or [stock.text("Nothing to download here.")]
        self._beacon.view = settings.view

    def _move_site(self, at: list[float]) -> None:
        self._store.choose(find_site(self._workspace.fit.ensemble, (at[0], at[1])))

    def _tap(self, at: list[float]) -> None:
        settings = self._store.settings
        if not settings.is_drawing:
            self._move_site(at)
        elif len(settings.sketch) < MAX_SKETCH:
            self._store.change(sketch=(*settings.sketch, (round(at[0], 1), round(at[1], 1))))
        else:
            self._store.report(f"A drawn zone can have {MAX_SKETCH} corners. Finish this one.")

    def _resize(self, size: list[int]) -> None:
        self._store.panel = tuple(size)
        self._pacer.request()

    def _restore(self, query: str) -> None:
        """The browser has gone back or forward, which is no new step to undo."""
        steps = self._steps
        settings, message = link.decode(parse_qs(query.removeprefix("?")), self._workspace)
        self._store.param.update(settings=settings, message=message)
        self._steps = steps
        self._beacon.tell(extent=[settings.extent])

    def _changed(self, event: Any) -> None:
        self._steps += event.old.model_copy(update={"extent": event.new.extent}) != event.new
        self._refiner.abandon()
        self._workspace.jobs.release(self._store)
        if self._store.settings.view != self._tab[0]:
            self._open_tab()
        self._pacer.request()

    def _update(self, view: View, settings: Settings, hurried: bool) -> Update | None:
        """A draft at once; and when the sliders rest on one, None until the final frame is made."""
        resting = settings is self._shown

        def make(fit: Fit) -> Update:
            return view.make(settings, fit, resting)

        try:
            if resting and self._needs_refining:
                return self._refiner.result(settings, make)
            return make(self._workspace.fit.draft(hurried=hurried))
        except Exception as error:
            return Update(problem=error) + view.blank(settings)

    def _make(self) -> Show:
        settings = self._store.settings
        name, view = self._tab
        hurried = self._pacer.is_behind and settings is not self._shown
        update = self._update(view, settings, hurried) if name == settings.view else None
        if update is None:
            return self._show_progress
        query = link.encode(settings, self._workspace.defaults)
        return partial(self._show, view, update, settings, query, hurried)

    def _show_progress(self) -> int:
        if pending := self._refiner.pending:
            self._tell(pending)
        return _POLL_MS

    def _dim(self) -> None:
        """What is on the page must not pass for the result of newer settings."""
        if self._shown is not self._store.settings:
            self._beacon.tell(slow=True)

    def _bring_forward(self, view: View) -> None:
        if view.layout not in self._main.objects:
            self._main.append(view.layout)
        for each in self._views.values():
            each.layout.visible = each is view

    def _tell(self, problem: Exception | None) -> None:
        """Say what is wrong, and flag the control that is at fault."""
        if isinstance(problem, Pending):
            self._problem.object = _progress(problem)
        elif isinstance(problem, Needed):
            self._problem.object = tag("p", str(problem), "notice")
        else:
            self._problem.object = _alert(self._store.explain(problem)) if problem else ""
        culprit = self._store.culprit(problem)
        if culprit is not self._flagged:
            for control in filter(None, (self._flagged, culprit)):
                stock.flag(control, control is culprit)
            self._flagged = culprit

    def _show(
        self, view: View, update: Update, settings: Settings, query: str, hurried: bool
    ) -> int | None:
        problem = update.problem
        try:
            for step in update.steps:
                step()
            self._scenario.sketch(settings)
        except Exception as error:  # A half-drawn page must say so.
            problem = error
        self._bring_forward(view)
        self._tell(problem)
        self._shown = settings
        # A hurried draft may need no new events, and so no refining in the background.
        self._needs_refining = update.draft and not hurried
        self._beacon.address = [query, self._steps]
        if update.draft:
            return _DRAFT_MS
        if update.more:
            return _REST_MS
        return _POLL_MS if isinstance(problem, Pending) else None

    def template(self) -> pn.Template:
        """Each part is a root of its own, so that a change in one lays out no other."""
        ensemble = self._workspace.fit.ensemble
        store = self._store
        sidebar = self._options, self._scenario, menus.method_select(store)
        roots = {
            "sidebar": stock.stack(*sidebar, styles={"gap": "12px"}),
            "notices": pn.Column(self._message, self._problem, sizing_mode="stretch_width"),
            "main": self._main,
            "display": menus.display_menu(self._workspace, store),
            "files": self._files,
            "beacon": self._beacon,
        }
        variables = {
            "css": assets.text("sheet.css") + assets.text("page.css"),
            "logo": base64.b64encode(assets.text("logo.svg").encode()).decode(),
            "groups": tabs.grouped(ensemble),
            "about": ensemble.about.get("title", ""),
        }
        template = pn.Template(assets.text("page.html"))
        for name, value in variables.items():
            template.add_variable(name, value)
        for name, root in roots.items():
            template.add_panel(name, root)
        return template
