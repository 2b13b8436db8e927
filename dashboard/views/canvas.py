"""Maps on the page. The plots stay and only their data change, so zoom survives every update."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from html import escape
from typing import Any, NamedTuple

import numpy as np
import panel as pn
from bokeh import events, models
from bokeh.plotting import figure

from dashboard import assets, relief
from dashboard.labels import Label, place_labels
from dashboard.scales import INK, SEA_VEIL, Scale
from dashboard.sheet import Frame, Sheet, contour_labels, joined, sea
from dashboard.state import Settings, State, Workspace
from dashboard.widgets import Markup, key, tag
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Landmarks, Place
from emulation.grid.status import Status
from emulation.words import symbol

OFF_GRID = "radial-gradient(#b4bac0 0.8px, #fff 1px) 0 0 / 5px 5px"
MOST_CELLS = 70_000  # More would not be seen, and would slow every frame.
_TAG = {
    "text_color": INK,
    "background_fill_color": "white",
    "background_fill_alpha": 0.75,
    "padding": (0, 2),
    "border_radius": 2,
}


@lru_cache(maxsize=32)
def _names(
    places: tuple[Place, ...], vent: tuple[float, float] | None, grid: Grid, small: bool
) -> list[Label]:
    """Placed for a laptop's screen."""
    return place_labels(places, vent, grid, 56 if small else 76)


def _packed(rgba: Array) -> Array:
    return np.ascontiguousarray(rgba).view(np.uint32)[..., 0]


def _placement(grid: Grid) -> dict[str, float]:
    west, south, east, north = grid.bounds
    return {"x": west, "y": south, "dw": east - west, "dh": north - south}


@dataclass(frozen=True)
class Drawing:
    """A frame as the columns of its plot's data sources."""

    heading: str
    kind: str  # Of number, for the hover.
    image: dict[str, list[Any]]
    contours: dict[str, Array]
    labels: dict[str, list[Any]]

    @classmethod
    def of(cls, frame: Frame, landmarks: Landmarks, settings: Settings, headed: bool) -> "Drawing":
        names = _names((*landmarks.places, *settings.places), landmarks.vent, frame.grid, headed)
        if frame.values.size > MOST_CELLS:
            frame = frame.window(settings.extent or frame.grid.bounds, MOST_CELLS)
        values = np.where(
            frame.status == Status.FITTED, frame.values, -1000.0 * frame.status
        ).astype(np.float32)
        image = {"image": _packed(frame.rgba()), "value": values, **_placement(frame.grid)}
        contours = frame.contours(small=headed)
        x, y = joined([line for lines in contours.values() for line in lines]).T
        labels = contour_labels(frame, contours, landmarks, names)
        return cls(
            (tag("h3", frame.title, "clip") + tag("p", frame.note, "quiet")) * headed,
            "output" if frame.scale.zero else frame.scale.quantity,
            {name: [value] for name, value in image.items()},
            {"x": np.ascontiguousarray(x), "y": np.ascontiguousarray(y)},
            {name: [label[i] for label in labels] for i, name in enumerate(("x", "y", "text"))},
        )


def _bar(scale: Scale) -> str:
    ticks = "".join(
        f'<span style="left:{scale.stretch(np.array(at)):.1%}">{escape(text)}</span>'
        for at, text in scale.ticks.items()
    )
    fill = f"linear-gradient(90deg,{','.join(scale.colours)})"
    return f'<div class="bar" style="background:{fill}">{ticks}</div>'


def legend(sheet: Sheet, landmarks: Landmarks, settings: Settings) -> str:
    keys = [
        key(label, f"repeating-linear-gradient(45deg,{ground} 0 4px,{stripe} 4px 6px)")
        for label, ground, stripe in sheet.swatches
    ]
    keys.append(key("outside the simulated area", OFF_GRID))
    notes = ["△ vent"] * bool(landmarks.vent) + ["offshore: paler"] * bool(landmarks.land)
    notes += ["each pixel shows its worst cell until you zoom in"] * (
        sheet.frames[0].values.size > MOST_CELLS
    )
    notes += [relief.WEB_CREDIT] * settings.web_relief
    keys += [f"<span>{note}</span>" for note in notes]
    bars = "".join(map(_bar, sheet.scales))
    return f'<div class="legend">{bars}<div class="keys">{"".join(keys)}</div></div>'


class _Mark(NamedTuple):
    """A point on the map, and its name."""

    x: float
    y: float
    size: float
    marker: str = "circle"
    fill: str = INK
    line: str = "white"
    width: float = 1
    text: str = ""
    align: str = "left"
    offset: float = 0
    drop: float = 0
    style: str = "normal"


class _Plot:
    def __init__(self, canvas: "Canvas", first: bool):
        grid, landmarks = canvas.grid, canvas.landmarks
        wheel = models.WheelZoomTool(zoom_on_axis=False)
        tools = [
            models.PanTool(),
            wheel,
            models.ZoomInTool(),
            models.ZoomOutTool(),
            models.ResetTool(),
        ]
        plot = figure(
            x_range=canvas.x_range,
            y_range=canvas.y_range,
            tools=tools,
            active_scroll=wheel,
            name="map",
            toolbar_location="right" if first else None,
            toolbar_inner=True,
            sizing_mode="stretch_both",
            min_border=0,
            x_axis_type=None,
            y_axis_type=None,
            background_fill_color=None,
            border_fill_color=None,
            styles={"background": OFF_GRID},
            outline_line_color="#c3c8cd",
            lod_threshold=None,
        )
        plot.toolbar.update(logo=None, autohide=canvas.heading_height > 0)
        self.image = models.ColumnDataSource(
            {name: [] for name in ("image", "value", "x", "y", "dw", "dh")},
            name="cells",
            syncable=False,
        )
        self.contours = models.ColumnDataSource({"x": [], "y": []}, syncable=False)
        self.labels = models.ColumnDataSource({"x": [], "y": [], "text": []}, syncable=False)
        cells = plot.image_rgba("image", "x", "y", "dw", "dh", source=self.image)
        if canvas.relief is not None:
            plot.image_rgba(image="image", source=canvas.relief, **_placement(grid))
        plot.image_url("url", "x", "y", "w", "h", "angle", source=canvas.tiles, global_alpha=0.3)
        if landmarks.land:
            xs, ys = ([[[ring[:, i].tolist() for ring in sea(grid, landmarks)]]] for i in (0, 1))
            plot.multi_polygons(xs, ys, fill_color="white", fill_alpha=SEA_VEIL, line_color=None)
        plot.line("x", "y", source=self.contours, color=INK, alpha=0.6, line_width=0.7)
        if coast := [*landmarks.land, *landmarks.shores]:
            plot.line(*joined(coast).T, color=INK, line_width=1.2)
        plot.scatter(
            "x",
            "y",
            source=canvas.marks,
            marker="marker",
            size="size",
            fill_color="fill",
            line_color="line",
            line_width="width",
        )
        plot.text(
            "x",
            "y",
            "text",
            source=canvas.marks,
            text_align="align",
            x_offset="offset",
            y_offset="drop",
            text_baseline="middle",
            text_font_style="style",
            text_font_size="9px" if canvas.heading_height else "11px",
            **_TAG,
        )
        plot.text(
            "x",
            "y",
            "text",
            source=self.labels,
            anchor="center",
            text_font_size="10px",
            text_font_style="bold",
            **_TAG,
        )
        words = {
            "statuses": [status.label for status in Status],
            "unit": symbol(canvas.quantity.unit),
            "zero": canvas.quantity.zero,
        }
        formatter = models.CustomJSHover(args=words, code=assets.text("hover.js"))
        self.hover = models.HoverTool(
            renderers=[cells],
            visible=False,
            formatters={"@value": formatter},
        )
        plot.add_tools(self.hover)
        if first:
            plot.add_layout(
                models.ScaleBar(
                    range=canvas.x_range,
                    unit="m",
                    location="bottom_left",
                    bar_length=0.2,
                    margin=6,
                    padding=4,
                    border_line_color=None,
                    background_fill_alpha=0.75,
                    label_text_font_size="11px",
                )
            )
            arguments = {"plot": plot, "home": list(grid.bounds), "start": list(canvas.extent)}
            for size in "inner_width", "inner_height":
                plot.js_on_change(
                    size, models.CustomJS(args=arguments, code=assets.text("aspect.js"))
                )
        for tap in events.Tap, events.DoubleTap:  # Bokeh takes any quick second click for a double.
            plot.on_event(tap, canvas.tapped)
        plot.on_event(events.RangesUpdate, canvas.moved)
        self.heading = Markup(margin=0)
        self.panel = pn.Column(
            self.heading,
            pn.pane.Bokeh(plot, sizing_mode="stretch_both", margin=0),
            sizing_mode="stretch_both",
            styles={"min-width": "0"},
        )

    def draw(self, drawing: Drawing) -> None:
        self.heading.html = drawing.heading
        self.image.data, self.contours.data, self.labels.data = (
            drawing.image,
            drawing.contours,
            drawing.labels,
        )
        self.hover.tooltips = f"<b>@value{{{drawing.kind}}}</b><br>$x{{0}} E, $y{{0}} N"


class Canvas:
    """Maps side by side, with one zoom. `heading_height` keeps them all the same size."""

    def __init__(
        self,
        workspace: Workspace,
        state: State,
        on_tap: Callable[[float, float], None],
        heading_height: int = 0,
    ):
        ensemble = workspace.fit.ensemble
        self.grid, self.landmarks = ensemble.grid, ensemble.landmarks
        self.quantity = ensemble.quantity
        self._state, self._on_tap, self.heading_height = state, on_tap, heading_height
        self.extent = state.settings.extent or self.grid.bounds
        self.x_range, self.y_range = (
            models.Range1d(*self.extent[i::2], syncable=False) for i in (0, 1)
        )
        self.relief = (
            None
            if workspace.relief is None
            else models.ColumnDataSource({"image": [_packed(workspace.relief)]})
        )
        self.tiles = models.ColumnDataSource(
            {name: [] for name in ("url", "x", "y", "w", "h", "angle")}, syncable=False
        )
        self.marks = models.ColumnDataSource(self._marks(state.settings), syncable=False)
        self._plots: list[_Plot] = []
        self._shown, self._marked = 0, self._marked_by(state.settings)
        self.panel = pn.Column(sizing_mode="stretch_both", min_height=280, styles={"gap": "6px"})

    def tapped(self, event: Any) -> None:
        self._on_tap(event.x, event.y)

    def moved(self, event: Any) -> None:
        if None not in (box := (event.x0, event.y0, event.x1, event.y1)):
            self._state.change(extent=tuple(round(float(edge), 2) for edge in box))

    @staticmethod
    def _marked_by(settings: Settings) -> object:
        return settings.places, settings.site

    def _marks(self, settings: Settings) -> dict[str, list[Any]]:
        places, vent = (*self.landmarks.places, *settings.places), self.landmarks.vent
        rows = [
            _Mark(
                name.place.x,
                name.place.y,
                size=0 if name.place.label_only else 6,
                text=name.place.name,
                align=name.align,
                offset=4 * name.side,
                drop=-9 * name.up,
                style="italic" if name.place.label_only else "normal",
            )
            for name in _names(places, vent, self.grid, self.heading_height > 0)
        ]
        if vent:
            rows.append(_Mark(*vent, 11, "triangle", "white", INK, 1.2))
        if site := settings.site:
            rows.append(_Mark(site.x, site.y, 15, "circle", "#00000000", INK, 2))
        return {field: [getattr(row, field) for row in rows] for field in _Mark._fields}

    def draw(self, drawings: list[Drawing], settings: Settings) -> None:
        while len(self._plots) < len(drawings):
            self._plots.append(_Plot(self, first=not self._plots))
            self._plots[-1].heading.height = self.heading_height
        for plot, drawing in zip(self._plots, drawings, strict=False):
            plot.draw(drawing)
        if len(drawings) != self._shown:
            self._shown = len(drawings)
            self._arrange()
        self.mark(settings)
        if settings.web_relief != bool(self.tiles.data["url"]) and self.grid.crs:
            self.tiles.data = {
                name: column * settings.web_relief
                for name, column in relief.web_tiles(self.grid).items()
            }

    def mark(self, settings: Settings) -> None:
        if self._marked != (marked := self._marked_by(settings)):
            self._marked, self.marks.data = marked, self._marks(settings)

    def _arrange(self) -> None:
        (west, south, east, north), count = self.grid.bounds, self._shown
        across = max(count, 1) if count <= 3 or east - west < north - south else (count + 1) // 2
        cells = [plot.panel for plot in self._plots[:count]] + [
            pn.Spacer(sizing_mode="stretch_both")
        ] * (-count % across)
        self.panel.objects = [
            pn.Row(*cells[i : i + across], sizing_mode="stretch_both", styles={"gap": "6px"})
            for i in range(0, len(cells), across)
        ]
