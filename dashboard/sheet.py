"""A map product laid out for drawing. The page and the exports draw the same `Sheet`."""

from dataclasses import dataclass, replace
from typing import Any

import contourpy
import numpy as np
import xarray as xr

from dashboard.labels import Label
from dashboard.products import Request
from dashboard.scales import LOG_PROBABILITY, STATUS_COLOURS, Scale, rgb, scale_for
from emulation import Ensemble
from emulation.arrays import Array
from emulation.ensemble.geometry import Grid, Landmarks
from emulation.grid.methods import METHODS
from emulation.grid.status import Status

Bounds = tuple[float, float, float, float]
DRY_COLOUR = "#ffffff"


def _rounded_corners(line: Array) -> Array:
    """Chaikin's corner cutting, of a loop. Smoothing the field would erase narrow valleys."""
    cut = np.empty((2 * len(line) - 2, 2))
    cut[::2], cut[1::2] = 0.75 * line[:-1] + 0.25 * line[1:], 0.25 * line[:-1] + 0.75 * line[1:]
    return np.vstack([cut, cut[:1]])


@dataclass(frozen=True, eq=False)
class Frame:
    """One map of a sheet."""

    name: str
    title: str
    grid: Grid
    values: Array
    status: Array
    scale: Scale
    note: str = ""
    period: str = ""  # Where it is not the whole sheet's.

    def rgba(self) -> Array:
        """(y, x, 4), southernmost row first."""
        image = np.full((*self.values.shape, 4), 255, np.uint8)
        steps = np.nan_to_num(self.scale.stretch(self.values)).clip(0, 1) * 255
        image[..., :3] = self.scale.table[steps.round().astype(np.uint8)]
        if self.scale.zero:
            image[self.values == 0, :3] = rgb(DRY_COLOUR)
        rows, columns = np.nonzero(self.status)
        striped = (rows + columns) // max(len(image) // 150, 1) % 4 == 0
        colours = np.array([[rgb(colour) for colour in pair] for pair in STATUS_COLOURS.values()])
        image[rows, columns, :3] = colours[self.status[rows, columns] - 1, striped.astype(int)]
        return image

    def contours(self, small: bool = False) -> dict[float, list[Array]]:
        """Each level's closed lines. A `small` map would show no rounded corner or tiny loop.

        They close along cells that have no value, and along the grid's edge.
        """
        stretch, neutral = self.scale.stretch, self.scale.neutral
        west, south, east, north = self.grid.bounds
        x, y = np.r_[west, self.grid.x, east], np.r_[south, self.grid.y, north]
        values = np.pad(
            np.nan_to_num(stretch(self.values), nan=neutral), 1, constant_values=neutral
        )
        field = contourpy.contour_generator(x, y, values, line_type="Separate")
        found = {}
        for level in self.scale.contours:
            lines = map(np.asarray, field.lines(float(stretch(np.array(level)))))
            found[level] = (
                [line for line in lines if len(line) > 12]
                if small
                else list(map(_rounded_corners, lines))
            )
        return found

    def window(self, bounds: Bounds, most_cells: int) -> "Frame":
        """The part within bounds, in at most `most_cells` blocks, each showing its worst cell."""
        grid, (west, south, east, north) = self.grid, bounds
        margin = max(east - west, north - south) / 4  # So that a short pan shows no gap.
        bounds = west - margin, south - margin, east + margin, north + margin
        rows, columns = (
            slice(
                min(np.searchsorted(axis, low), len(axis) - 2),
                max(np.searchsorted(axis, high), np.searchsorted(axis, low) + 2),
            )
            for axis, low, high in ((grid.y, *bounds[1::2]), (grid.x, *bounds[::2]))
        )
        values, status = self.values[rows, columns], self.status[rows, columns]
        size = max(min(int(np.ceil(np.sqrt(values.size / most_cells))), min(values.shape) // 2), 1)

        def blocks(reduce: np.ufunc, array: Array) -> Array:
            for axis in 0, 1:
                array = reduce.reduceat(array, np.arange(0, array.shape[axis], size), axis)
            return array

        values = self.scale.worst(values, blocks)
        status = np.where(np.isnan(values), blocks(np.maximum, status), Status.FITTED)
        x, y = (
            start + step * (size * np.arange(count) + (size - 1) / 2)
            for start, step, count in zip(
                (grid.x[columns][0], grid.y[rows][0]), grid.step, values.shape[::-1], strict=True
            )
        )
        return replace(self, grid=Grid(x, y), values=values, status=status)


def joined(lines: list[Array]) -> Array:
    """Lines as one, broken by NaN, which is far quicker to draw."""
    gap = np.full((1, 2), np.nan)
    return np.vstack([gap, *(part for line in lines for part in (line, gap))])


def sea(grid: Grid, landmarks: Landmarks) -> list[Array]:
    """A polygon with holes: an anticlockwise frame, and each outline of land, clockwise."""
    corners = np.vstack([np.reshape(grid.bounds, (2, 2)), *landmarks.land])
    (west, south), (east, north) = corners.min(axis=0), corners.max(axis=0)
    rings = [np.array([(west, south), (east, south), (east, north), (west, north), (west, south)])]
    for ring in landmarks.land:
        x, y = (ring - ring[0]).T
        rings.append(ring[::-1] if x[:-1] @ y[1:] > y[:-1] @ x[1:] else ring)
    return rings


def contour_labels(
    frame: Frame, contours: dict[float, list[Array]], landmarks: Landmarks, names: list[Label]
) -> list[tuple[float, float, str]]:
    """One for each level, on its longest line, as far as it can be from other text and the edge."""
    west, south, east, north = frame.grid.bounds
    taken = [landmarks.vent or (west, south)]
    for name in names[:40]:
        left, bottom, right, top = name.box
        taken += [(x, (bottom + top) / 2) for x in (left, (left + right) / 2, right)]
    labels = []
    for level, lines in reversed(contours.items()):
        line = max(lines, key=len, default=np.empty((0, 2)))
        if len(line) > 24:
            line = line[:: len(line) // 200 + 1]
            room = np.linalg.norm(line[:, None] - np.array(taken), axis=-1).min(axis=1)
            edge = np.minimum(line - (west, south), (east, north) - line).min(axis=1)
            taken.append(tuple(line[np.argmax(np.minimum(room, edge))]))
            labels.append((*taken[-1], frame.scale.label(level)))
    return labels


@dataclass(frozen=True, eq=False)
class Sheet:
    title: str
    frames: list[Frame]
    attrs: dict[str, Any]

    @classmethod
    def of(cls, data: xr.Dataset, ensemble: Ensemble, request: Request) -> "Sheet":
        """A frame for each of a product's maps."""

        def frame(name: str, layer: xr.Dataset, title: str = "", note: str = "") -> Frame:
            values, attrs = layer[name].to_numpy(), layer[name].attrs
            method = layer["model"].item() if "model" in layer.coords else data.attrs["method"]
            if attrs["quantity"] == "probability" and not METHODS[method].emulates:
                values = np.where(values == 0, np.nan, values)  # To count none is not to be safe.
            status = layer["status"].to_numpy()
            status = np.where(
                np.isnan(values) & (status == Status.FITTED), Status.NOT_FITTED, status
            )
            scale = scale_for(ensemble, attrs["quantity"], values, request.scale == "linear")
            key = f"{name} {method}" if "model" in layer.coords else name
            heading, period = title or attrs["long_name"], attrs.get("period", "")
            return Frame(key, heading, ensemble.grid, values, status, scale, note, period)

        if "model" in data.dims:
            methods = data["model"].to_numpy().tolist()
            frames = [
                frame("probability", data.sel(model=m), m, METHODS[m].summary) for m in methods
            ]
            if len(methods) > 1:
                other = request.contrasted if request.contrasted in methods[1:] else methods[-1]
                title = f"{other} {data[request.contrast].attrs['long_name']}"
                note = (
                    f"Purple where {other} gives more hazard than {methods[0]}, green where less."
                )
                frames.append(frame(request.contrast, data.sel(model=other), title, note))
        else:
            names = [str(name) for name, layer in data.items() if "quantity" in layer.attrs]
            frames = [frame(name, data) for name in names if name != "nearest" or request.nearest]
        title = f"Draft: {data.attrs['title']}" if data.attrs.get("draft") else data.attrs["title"]
        return cls(title, frames, data.attrs)

    @classmethod
    def blank(cls, grid: Grid, status: Array, count: int) -> "Sheet":
        """For when there is no answer."""
        frame = Frame("", "", grid, np.full(grid.shape, np.nan), status, LOG_PROBABILITY)
        return cls("No map for these settings yet", [frame] * count, {})

    @property
    def scales(self) -> list[Scale]:
        return list({frame.scale.quantity: frame.scale for frame in self.frames}.values())

    @property
    def swatches(self) -> list[tuple[str, str, str]]:
        """Label, ground and stripe colour of each thing shown that is not on a scale."""
        shown = [
            s for s in STATUS_COLOURS if any((frame.status == s).any() for frame in self.frames)
        ]
        zeros = {f.scale.zero for f in self.frames if f.scale.zero and (f.values == 0).any()}
        return [
            *((zero, DRY_COLOUR, DRY_COLOUR) for zero in zeros),
            *((status.label, *STATUS_COLOURS[status]) for status in shown),
        ]

    def caption(self) -> tuple[str, str, str]:
        """What was assumed; what the map cannot show; where it comes from."""
        attrs = self.attrs
        if "assumptions" not in attrs:
            return "", "", ""
        limits = attrs["limits"]
        if attrs.get("draft"):
            limits = (
                f"A draft from {attrs['events']:,} emulated flows, which can miss the rare ones. "
                "The full map follows when the sliders rest."
            )
        return (
            f"{attrs['assumptions']} Method: {attrs['method']}. {attrs.get('note', '')}".strip(),
            f"{limits} {attrs['comment']}".strip(),
            f"Data: {attrs['source'].rstrip('.')}. Ghaut {attrs['ghaut_version']}.",
        )
