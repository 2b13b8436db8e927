"""A page of matplotlib's, on which things are placed by inches from the top left."""

import io
import re
import textwrap
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from dashboard.export import fonts
from dashboard.layers.caption import Caption
from dashboard.layers.palette import INK, QUIET, WARNING
from dashboard.plots.backends import MATPLOTLIB, load, rendered

DPI = 300
MARGIN = 0.3
_LINE = 0.135
_STYLE: Any = {
    "font.size": 7.5,
    "text.parse_math": False,  # A place may be called "$5".
    "text.color": INK,
    "axes.linewidth": 0.5,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "hatch.linewidth": 0.8,
}
_NO_BREAK = "\N{NO-BREAK SPACE}"
_BEFORE_A_UNIT = re.compile(r"(?<=\d) (?=(k?m|k?Pa|s)\b)")
_LOCK = threading.Lock()  # Matplotlib's settings are global.


def wrap(text: str, inches: float, size: float = 7.5, lines: int = 30) -> list[str]:
    """As no more than so many lines that fit a width at a size of type."""
    letters = int(inches * 132 / size)
    joined = _BEFORE_A_UNIT.sub(_NO_BREAK, text)
    found = textwrap.wrap(joined, letters, max_lines=lines, placeholder="…", break_on_hyphens=False)
    return [line.replace(_NO_BREAK, " ") for line in found]


@dataclass(frozen=True)
class Paper:
    """The space between its title and its caption starts at `top`, and is `room` high."""

    figure: Figure
    top: float
    room: float

    @classmethod
    def of(
        cls,
        title: str,
        caption: Caption,
        credit: str,
        width: float,
        height: float,
        whole: bool = False,
    ) -> Paper:
        """With its title and caption written. `height` is that between them, or of the `whole`."""
        inner = width - 2 * MARGIN
        heading = wrap(title, 0.87 * inner, 11)
        paragraphs: list[tuple[list[str], dict[str, Any]]] = [
            (wrap(caption.caveat, 0.9 * inner), {"color": WARNING, "weight": "bold"}),
            (wrap(caption.limits, inner), {}),
            (wrap(caption.assumed, inner), {}),
            (wrap(f"{caption.source} {credit}", inner), {"color": QUIET}),
        ]
        top = MARGIN + 0.2 * len(heading) + 0.05
        below = sum(_LINE * len(lines) + 0.05 for lines, _ in paragraphs)
        room = height - top - below - MARGIN if whole else height
        paper = cls(Figure((width, top + room + below + MARGIN)), top, room)
        paper.text(MARGIN, MARGIN, heading, size=11, weight="bold")
        at = top + room
        for lines, style in paragraphs:
            paper.text(MARGIN, at, lines, **style)
            at += _LINE * len(lines) + 0.05
        return paper

    def at(self, left: float, top: float) -> tuple[float, float]:
        """A point, as shares of the figure."""
        width, height = self.figure.get_size_inches()
        return left / width, 1 - top / height

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        """Empty ones."""
        across, up = self.figure.get_size_inches()
        return self.figure.add_axes((*self.at(left, top + height), width / across, height / up))

    def text(self, left: float, top: float, lines: list[str], **style: Any) -> None:
        """Write some lines."""
        style = {"va": "top", "linespacing": 1.25, **style}
        self.figure.text(*self.at(left, top), "\n".join(lines), **style)

    def rule(self, left: float, top: float, width: float) -> None:
        """Draw a faint line across."""
        x, y = zip(self.at(left, top), self.at(left + width, top), strict=True)
        self.figure.add_artist(Line2D(x, y, color="#d9dde1", linewidth=0.5))

    def plot(self, axes: Axes, value: Any) -> None:
        """Have HoloViews draw one of its values on some of these axes."""
        width, height = self.figure.get_size_inches()
        rendered(value, MATPLOTLIB, fig=self.figure, axis=axes)
        self.figure.set_size_inches(width, height)


def printed(draw: Callable[[], Paper], title: str, suffix: str) -> bytes:
    """As PNG, PDF or SVG."""
    load(MATPLOTLIB)
    buffer = io.BytesIO()
    options: Any = {"pil_kwargs": {"compress_level": 3}} if suffix == "png" else {}
    with _LOCK, matplotlib.rc_context(_STYLE):
        figure = draw().figure
        texts = figure.findobj(Text)
        families = fonts.families(text.get_text() for text in texts)
        for text in texts:
            text.set_fontfamily([*families, "sans-serif"])
        if len(families) > 1:  # A system's font may be OpenType, which a PDF cannot embed as such.
            matplotlib.rcParams["pdf.fonttype"] = 3
        figure.savefig(buffer, format=suffix, dpi=DPI, metadata={"Title": title}, **options)
    return buffer.getvalue()
