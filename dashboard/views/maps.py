"""The views that show a map product."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
import xarray as xr

from dashboard import export
from dashboard.fields import BEARING, linear, logarithmic
from dashboard.jobs import Pending
from dashboard.sheet import Sheet
from dashboard.state import Settings, State, Workspace
from dashboard.views.base import Update, View, toolbar
from dashboard.views.canvas import Canvas, Drawing, legend
from dashboard.widgets import Buttons, Checks, Choice, File, Markup, Quantity, tag
from emulation import InputError, Scenario
from emulation.ensemble.inputs import DIRECTION, VOLUME
from emulation.grid.methods import status_of
from emulation.hazard.sites import find_site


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

    def product(self, settings: Settings) -> tuple[xr.Dataset, Pending | None]:
        scenario = self.scenario(settings)
        self.workspace.require(scenario, settings.method)
        return settings.request().compute(self.fit, scenario), None

    def make(self, settings: Settings) -> Update:
        ensemble = self.fit.ensemble
        problem: Exception | None
        try:
            data, problem = self.product(settings)
            sheet = Sheet.of(data, ensemble.grid, settings.request())
        except (Pending, InputError) as error:
            # A map of earlier settings must not stand under the present ones.
            sheet = Sheet.blank(
                ensemble.grid, status_of(ensemble, ensemble.wet_runs < 0), self._frames
            )
            problem = error
        self._frames = len(sheet.frames)
        drawings = [
            Drawing.of(frame, ensemble.landmarks, settings, len(sheet.frames) > 1)
            for frame in sheet.frames
        ]
        assumed, limits, source = sheet.caption()

        def show() -> None:
            self.canvas.draw(drawings, settings)
            self._title.html = tag("h2", sheet.title)
            self._legend.html = legend(sheet, ensemble.landmarks, settings)
            caption = tag("p", limits, "warning") + tag("p", f"{assumed} {source}".strip(), "quiet")
            self._caption.html = f'<div class="caption">{caption}</div>'

        return Update(show, problem)

    def _download(self, suffix: str) -> Callable[[], File]:
        settings, ensemble = self.state.settings, self.fit.ensemble
        landmarks = replace(
            ensemble.landmarks, places=(*ensemble.landmarks.places, *settings.places)
        )

        def make() -> File:
            data, pending = self.product(settings)
            if pending:
                raise pending
            request = settings.request()
            content = export.render(
                data, request, ensemble.grid, landmarks, suffix, self.workspace.relief
            )
            return f"ghaut-{request.product}.{suffix}", content

        return make


class HeightView(MapView):
    shows_probability = False

    def controls(self) -> list[Any]:
        chance = Quantity(
            "Chance of being exceeded (%)", width=300, **logarithmic(0.01, 90),
            on_change=lambda percent: self.state.change(probability=percent / 100),
        )  # fmt: skip
        self.state.follow(lambda settings: chance.display(round(100 * settings.probability, 10)))
        return [chance, *super().controls()]


class ConfidenceView(MapView):
    heading_height = 20

    def controls(self) -> list[Any]:
        def slider(end: int, label: str) -> Quantity:
            def put(value: float) -> None:
                shapes = self.state.settings.shape_range or (value, value)
                self.state.change(
                    shape_range=(value, shapes[1]) if end == 0 else (shapes[0], value)
                )

            widget = Quantity(label, width=190, on_change=put, **linear(0.2, 2, 0.01))

            def display(settings: Settings) -> None:
                widget.visible = settings.shape_range is not None
                widget.display(settings.shape_range[end] if settings.shape_range else None)

            self.state.follow(display)
            return widget

        def toggle(ticked: list[str]) -> None:
            shape = self.state.settings.scenario["volume"].get("shape", 1.0)
            self.state.change(
                shape_range=(round(0.85 * shape, 2), round(1.15 * shape, 2)) if ticked else None
            )

        switch = Checks("", {"on": "Uncertain Pareto shape"}, width=170, on_change=toggle)
        self.state.follow(lambda settings: switch.display(["on"] * bool(settings.shape_range)))
        return [switch, slider(0, "Lowest shape"), slider(1, "Highest shape"), *super().controls()]


class FlowView(MapView):
    heading_height = 20

    def controls(self) -> list[Any]:
        inputs = self.fit.ensemble.design.inputs
        span = logarithmic(inputs[VOLUME].low, inputs[VOLUME].high)
        controls = [self.bound(Quantity, "volume", "Flow volume (m³)", width=200, **span)]
        if DIRECTION in inputs:
            controls.append(
                self.bound(Quantity, "bearing", "Flow bearing (°)", width=200, **BEARING)
            )
        return [*controls, self.switch("nearest", "Nearest run", width=100), *super().controls()]

    def scenario(self, settings: Settings) -> Scenario:
        # The flow takes only its friction from the sidebar.
        kept = {
            key: table for key, table in settings.scenario.items() if key in ("friction", "inputs")
        }
        return (
            settings.model_copy(update={"scenario": kept})
            .checked_scenario()
            .completed(self.fit.ensemble)
        )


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

    def product(self, settings: Settings) -> tuple[xr.Dataset, Pending | None]:
        self.workspace.require(settings.pinned.completed(self.fit.ensemble), settings.method)
        return super().product(settings)
