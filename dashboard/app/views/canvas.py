"""Maps side by side. The plots stay and only their data change, so a zoom survives every update."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import panel as pn

from dashboard.app.controls import stock
from dashboard.app.controls.custom import STYLESHEETS
from dashboard.app.settings import Settings
from dashboard.app.store import Store
from dashboard.app.views import boxes
from dashboard.app.views.base import Update
from dashboard.app.workspace import Workspace
from dashboard.layers.frame import Bounds, Frame
from dashboard.layers.layer import Layer
from dashboard.layers.sheet import Sheet
from dashboard.plots import arranging, maps, markup, on_screen
from dashboard.plots.live import Live
from dashboard.plots.scenery import Scenery
from emulation import Zone
from emulation.ensemble.geometry import Grid, Place

DRAG_CELLS = 70_000  # More would slow a drag, so they wait until the sliders rest.
_MARGIN = 1.3  # So that a short pan shows no gap.
# The site, and the corners of a zone that is being drawn.
_Marks = tuple[Place | Zone | None, tuple[tuple[float, float], ...]]


@dataclass(frozen=True)
class _Window:
    """The part of a grid that is sent, and the least size of its cells in metres."""

    bounds: Bounds
    pixel: float
    hasty: bool

    @classmethod
    def of(cls, grid: Grid, extent: Bounds | None, panel: tuple[int, int], hasty: bool) -> _Window:
        whole, asked = np.reshape(grid.bounds, (2, 2)), np.reshape(extent or grid.bounds, (2, 2))
        pixel = (np.ptp(asked, axis=0) / panel).max()
        part = whole
        if np.prod(grid.shape) > DRAG_CELLS:
            reach = _MARGIN * pixel * np.array(panel) / 2
            part = (asked.mean(axis=0) + np.array([-reach, reach])).clip(*whole)
        if hasty:
            pixel = max(pixel, np.sqrt(np.ptp(part, axis=0).prod() / DRAG_CELLS))
        return cls(tuple(part.ravel().tolist()), max(float(pixel), min(grid.step)), hasty)

    def showing(self, frame: Frame) -> Frame:
        whole = frame.coarse or self.bounds == frame.grid.bounds
        part = frame if whole else frame.cropped(self.bounds)
        return part.reduced(self.pixel)


class _Slot:
    """One map under its heading."""

    def __init__(self, plot: Live):
        self.plot = plot
        self.heading = stock.text()
        pane = pn.pane.Bokeh(plot.figure, sizing_mode="stretch_both", margin=0)
        self.cell = boxes.column("cell", self.heading, pane)


class Canvas(pn.viewable.Viewer):
    """The maps of a sheet, and their legend."""

    def __init__(self, workspace: Workspace, store: Store):
        super().__init__()
        self._workspace = workspace
        self._store = store
        self._grid = workspace.fit.ensemble.grid
        self._slots: list[_Slot] = []
        self._drawn: tuple[Sheet, Scenery, _Window] | None = None
        self._marks: _Marks = None, ()
        self._maps = boxes.column("maps")
        beside = arranging.legend_css(self._grid, ":host(.lone)")
        self._legend = stock.text(stylesheets=[*STYLESHEETS, beside])
        self._space = boxes.column("space", self._maps, self._legend)
        self.count = 1

    def __panel__(self) -> pn.Column:
        return self._space

    def bounds(self, settings: Settings) -> Bounds:
        """Of the ground that is sent to the screen."""
        return _Window.of(self._grid, settings.extent, self._store.panel, hasty=True).bounds

    def make(self, sheet: Sheet, settings: Settings, resting: bool, headed: bool) -> Update:
        """Each map has a title, and the site's value, if they are `headed`."""
        scenery = self._workspace.scenery(settings)
        site = self._workspace.chosen(settings).site
        hasty = not resting and not (self._drawn and self._drawn[0] is sheet)
        window = _Window.of(self._grid, settings.extent, self._store.panel, hasty)
        steps = []
        if self._drawn != (sheet, scenery, window):
            frames = [window.showing(frame) for frame in sheet.frames]
            layers = [
                maps.value_layers([frame], scenery, small=headed, hasty=hasty) for frame in frames
            ]
            reduced = window.pixel > min(self._grid.step) and not sheet.central.coarse
            legend = markup.legend(sheet, scenery, reduced)
            steps.append(partial(self._draw, (sheet, scenery, window), layers, legend))
        headings = [
            markup.heading(frame, frame.say_of(site) if site and frame.name else "")
            for frame in sheet.frames
        ]
        corners = (settings.sketch or ()) if settings.is_drawing else ()
        steps.append(partial(self._mark, (site, corners), headings if headed else [""]))
        return Update(steps, more=hasty)

    def _add_slot(self, layers: list[Layer], frame: Frame, scenery: Scenery) -> None:
        marks = maps.site_layers(*self._marks)
        plot = Live(maps.overlay([*layers, *marks], frame, scenery))
        if self._slots:
            plot.share(maps.in_order([*scenery.layers.values(), *marks]), self._slots[0].plot)
        self._slots.append(_Slot(plot))

    def _dress(self, scenery: Scenery) -> None:
        """Only relief that comes or goes needs new plots."""
        before = self._drawn[1] if self._drawn else scenery
        if before.relief is not scenery.relief:
            self._slots = []
        elif before is not scenery:
            named = [
                scenery.layers[group]
                for group in ("Names", "Landforms", "Places", "Casing", "Zones")
            ]
            self._slots[0].plot.update(maps.in_order(named))

    def _draw(
        self, drawn: tuple[Sheet, Scenery, _Window], layers: list[list[Layer]], legend: str
    ) -> None:
        sheet, scenery, _ = drawn
        self._dress(scenery)
        for index, (frame, own) in enumerate(zip(sheet.frames, layers, strict=True)):
            if index < len(self._slots):
                plot = self._slots[index].plot
                plot.update(own)
                on_screen.describe(plot.figure, frame.scale)
            else:
                self._add_slot(own, frame, scenery)
        self._drawn = drawn
        self._legend.object = legend
        self._arrange(len(layers))

    def _arrange(self, count: int) -> None:
        cells = [slot.cell for slot in self._slots]
        if (count, cells) == (self.count, self._maps.objects):
            return
        self.count = count
        for index, cell in enumerate(cells):
            cell.css_classes = ["cell"] if index < self.count else ["unused"]
        if cells != self._maps.objects:
            self._maps.objects = cells
        self._maps.stylesheets = [boxes.CSS, arranging.css(self.count, self._grid, ":host")]
        self._legend.css_classes = ["lone"] if count == 1 else []
        self._space.css_classes = ["space", "several"] if self.count > 1 else ["space"]

    def _mark(self, marks: _Marks, headings: list[str]) -> None:
        if marks != self._marks:
            self._marks = marks
            self._slots[0].plot.update(maps.site_layers(*marks))
        for slot, html in zip(self._slots, headings, strict=False):
            slot.heading.object = html
