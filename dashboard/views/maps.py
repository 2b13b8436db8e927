"""The views that show a map product."""

from collections.abc import Callable
from functools import partial
from typing import Any

import panel as pn
import xarray as xr

from dashboard import export
from dashboard.fields import linear, logarithmic, slider_for
from dashboard.jobs import Pending
from dashboard.sheet import Sheet
from dashboard.state import Settings, State, Workspace
from dashboard.views.base import Update, View, toolbar
from dashboard.views.canvas import Canvas, Drawing, legend
from dashboard.widgets import Buttons, Checks, Choice, File, Markup, Slider, tag
from emulation import Fit, InputError, Scenario
from emulation.grid.status import status_of
from emulation.hazard.locating import find_site
from emulation.scenario.model import by_input, laid_out
from emulation.words import heading


class MapView(View):
    """Maps with their legend, caption and downloads."""

    heading_height, shows_probability = 0, True

    def __init__(self, workspace: Workspace, state: State):
        super().__init__(workspace, state)
        self.canvas = Canvas(workspace, state, self._tap, self.heading_height)
        self._title, self._legend, self._caption = Markup(), Markup(margin=(5, 0, 0, 0)), Markup()
        self._frames = 1
        downloads = Buttons("Download", export.MAP_FORMATS, self._download, state.report, width=445)
        scale = self.bound(
            Choice, "scale", "Colours", {"log": "Logarithmic", "linear": "Linear"}, width=170
        )
        web = self.switch(
            "web_relief",
            "Web relief",
            width=95,
            help="Loads shaded relief from Esri over the internet.",
        )
        shared = [scale] * self.shows_probability + [web] * bool(self.fit.ensemble.grid.crs)
        maps = pn.Column(
            self.canvas.panel, self._legend, sizing_mode="stretch_both", styles={"min-width": "0"}
        )
        self.panel = pn.Column(
            pn.Row(self._title, downloads, sizing_mode="stretch_width"),
            toolbar(*self.controls(), *shared),
            *self.body(maps, self._caption),
            sizing_mode="stretch_both",
        )

    def controls(self) -> list[Any]:
        return [self.method_chooser()]

    def body(self, maps: pn.Column, caption: Any) -> list[Any]:
        return [maps, caption]

    def _tap(self, x: float, y: float) -> None:
        view = self.state.settings.view
        self.state.change(
            site=find_site(self.fit.ensemble, (x, y)),
            view=view if view == "comparison" else "hazard",
        )

    def product(self, settings: Settings, fit: Fit) -> tuple[xr.Dataset, Pending | None]:
        """The map, and the progress of any part of it that is still being fitted."""
        scenario = self.scenario(settings)
        self.workspace.require_fit(settings.method)
        return settings.request().compute(fit, scenario), None

    def make(self, settings: Settings, fit: Fit) -> Update:
        ensemble = self.fit.ensemble
        problem: Exception | None
        try:
            data, problem = self.product(settings, fit)
            sheet = Sheet.of(data, ensemble, settings.request())
        except (Pending, InputError) as error:
            # A map of earlier settings must not stand under the present ones.
            sheet = Sheet.blank(
                ensemble.grid, status_of(ensemble, ensemble.wet_runs < 0), self._frames
            )
            problem = error
        drawings = [
            Drawing.of(frame, ensemble.landmarks, settings, len(sheet.frames) > 1)
            for frame in sheet.frames
        ]
        assumed, limits, source = sheet.caption()

        def show() -> None:
            self._frames = len(sheet.frames)
            self.canvas.draw(drawings, settings)
            self._title.html = tag("h2", sheet.title)
            self._legend.html = legend(sheet, ensemble.landmarks, settings)
            caption = tag("p", limits, "warning") + tag("p", f"{assumed} {source}".strip(), "quiet")
            self._caption.html = f'<div class="caption">{caption}</div>'

        return Update(show, problem, draft=bool(sheet.attrs.get("draft")))

    def _download(self, suffix: str) -> Callable[[], File]:
        settings = self.state.settings
        self.state.report(export.font_advice(self.fit.ensemble, settings.places, suffix))

        def make() -> File:
            data, pending = self.product(settings, self.fit)
            if pending:
                raise pending
            request = settings.request()
            content = export.render(
                data, request, self.fit.ensemble, suffix, self.workspace.relief, settings.places
            )
            return f"ghaut-{request.product}.{suffix}", content

        return make


class HeightView(MapView):
    shows_probability = False

    def controls(self) -> list[Any]:
        verb = "beaten" if self.fit.ensemble.quantity.less_is_worse else "exceeded"
        chance = Slider(
            f"Chance of being {verb} (%)", width=300, **logarithmic(0.01, 90),
            on_change=lambda percent: self.state.change(probability=percent / 100),
        )  # fmt: skip
        self.state.follow(lambda settings: chance.display(round(100 * settings.probability, 10)))
        return [chance, *super().controls()]


class ConfidenceView(MapView):
    heading_height = 20

    def controls(self) -> list[Any]:
        def slider(end: int, label: str) -> Slider:
            def put(value: float) -> None:
                shapes = self.state.settings.shape_range or (value, value)
                self.state.change(
                    shape_range=(value, shapes[1]) if end == 0 else (shapes[0], value)
                )

            widget = Slider(label, width=190, on_change=put, **linear(0.2, 2, 0.01))

            def display(settings: Settings) -> None:
                widget.visible = settings.shape_range is not None
                widget.display(settings.shape_range[end] if settings.shape_range else None)

            self.state.follow(display)
            return widget

        def toggle(ticked: list[str]) -> None:
            shape = self.state.settings.pareto_shape or 1.0
            self.state.change(
                shape_range=(round(0.85 * shape, 2), round(1.15 * shape, 2)) if ticked else None
            )

        switch = Checks("", {"on": "Uncertain Pareto shape"}, width=170, on_change=toggle)
        self.state.follow(lambda settings: switch.display(["on"] * bool(settings.shape_range)))
        return [switch, slider(0, "Lowest shape"), slider(1, "Highest shape"), *super().controls()]


class FlowView(MapView):
    heading_height = 20

    def controls(self) -> list[Any]:
        sliders = [self._slider(column) for column in self.workspace.defaults.flow]
        return [*sliders, self.switch("nearest", "Nearest run", width=100), *super().controls()]

    def _put(self, column: str, value: float) -> None:
        self.state.change(flow={**self.state.settings.flow, column: value})

    def _slider(self, column: str) -> Slider:
        over = self.fit.ensemble.design.find(column)
        label = heading(f"flow {column.replace('_', ' ')}", over.unit)
        slider = Slider(label, width=200, on_change=partial(self._put, column), **slider_for(over))
        self.state.follow(lambda settings: slider.display(settings.flow.get(column)))
        return slider

    def scenario(self, settings: Settings) -> Scenario:
        # The flow takes only its other inputs from the sidebar.
        fixed = {self.fit.ensemble.design.find(column).name for column in settings.flow}
        others = {n: table for n, table in by_input(settings.scenario).items() if n not in fixed}
        tables = laid_out(others) | {"vent": settings.scenario.get("vent")}
        return settings.model_copy(update={"scenario": tables}).checked_scenario()


class ChangeView(MapView):
    heading_height = 20

    def controls(self) -> list[Any]:
        def pin(_: str) -> None:
            self.state.change(pinned=self.scenario(self.state.settings))

        hint = Markup(tag("p", "Pin a scenario, then move the sliders.", "quiet"), width=230)
        return [
            Buttons("", {"pin": "Pin this scenario"}, pin, self.state.report, width=125),
            hint,
            *super().controls(),
        ]
