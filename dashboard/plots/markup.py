"""The words and legend round a plot, as HTML. A user's text gets there only as text."""

from collections.abc import Iterable, Mapping
from html import escape

import pandas as pd

from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.frame import Frame
from dashboard.layers.scales import Scale
from dashboard.layers.sheet import Sheet
from dashboard.plots.scenery import Scenery

OFF_GRID = "linear-gradient(135deg, #fff 42%, #cfd4d9 50%, #fff 58%) 0 0 / 8px 8px"
UNKNOWN = "Grey is unknown, not safe:"
PALER_SEA = "colours are paler at sea"
REDUCED = "each pixel shows its worst cell"


def tag(name: str, text: str, kind: str = "") -> str:
    """An element that holds text as text."""
    return f'<{name} class="{kind}">{escape(text)}</{name}>' if text else ""


def table(title: str, rows: pd.DataFrame, kind: str = "") -> str:
    """It scrolls sideways by itself if it must, so that the page need not."""
    cells = rows.rename_axis(None).to_html(border=0, classes=kind, escape=True)
    return f'<div class="table">{tag("h3", title)}{cells}</div>'


def _key(label: str, background: str) -> str:
    return f'<span><i style="background:{background}"></i>{escape(label)}</span>'


def keys(colours: Mapping[str, str]) -> str:
    """A chart's legend. One colour needs no swatch, only its name."""
    if len(colours) == 1:
        return tag("p", next(iter(colours)), "quiet")
    return f'<div class="keys quiet">{"".join(_key(*each) for each in colours.items())}</div>'


def _bar(scale: Scale) -> str:
    ticks = "".join(
        f'<span style="left:{scale.stretch(at):.1%}">{escape(text)}</span>'
        for at, text in scale.ticks.items()
    )
    fill = f"linear-gradient(90deg,{','.join(scale.colours)})"
    return f'<div class="bar" style="background:{fill}">{ticks}</div>'


def legend(sheet: Sheet, scenery: Scenery, reduced: bool) -> str:
    """Its scales, and all else that has a colour."""
    zeros: list[str] = []
    unknown: list[str] = []
    for each in sheet.swatches:
        stripes = f"repeating-linear-gradient(45deg,{each.ground} 0 4px,{each.stripe} 4px 6px)"
        (unknown if each.unknown else zeros).append(_key(each.label, stripes))
    landmarks = scenery.ensemble.landmarks
    notes = {
        "△ vent": landmarks.vent,
        PALER_SEA: landmarks.land and sheet.frames[0].land is None,
        "╌ outline": scenery.zones,
        REDUCED: reduced,
        "relief © Copernicus": scenery.relief and scenery.relief.credit,
    }
    first = tag("b", UNKNOWN) + "".join(unknown) + _key("not simulated", OFF_GRID)
    remarks = "".join(tag("span", note, "note") for note, shown in notes.items() if shown)
    second = "".join(zeros) + remarks
    bars = "".join(map(_bar, sheet.scales))
    if sheet.is_classed:
        rows = (_key(f"{k.name}: {k.label}".removeprefix(": "), k.colour) for k in sheet.classes)
        bars = f'<div class="keys others classes">{"".join(rows)}</div>'
    elif not bars:  # Its categories are its scale.
        bars = f'<div class="keys others classes">{"".join(zeros)}</div>'
        second = remarks
    return f'<div class="legend">{bars}<div class="keys others">{first}{second}</div></div>'


def caveats(caption: Caption, credit: str = "") -> str:
    """One line, with the small print a click away."""
    if not caption.caveat:
        return ""
    parts = {
        "What it cannot show": caption.limits,
        "What is assumed": caption.assumed,
        "Where it comes from": f"{caption.source} {credit}",
    }
    small = "".join(tag("h3", title) + tag("p", text) for title, text in parts.items())
    summary = f"{tag('span', caption.caveat, 'warning')} <u>Limits and assumptions</u>"
    return f'<details class="caveats"><summary>{summary}</summary><div>{small}</div></details>'


def heading(frame: Frame, value: str = "") -> str:
    """Over one of several maps. `value` is that of the chosen site."""
    words = tag("h3", frame.title) + tag("p", frame.note, "quiet")
    return words + tag("p", f"◎ {value}" if value else "", "value")


def chart_heading(chart: Chart) -> str:
    """Over a chart."""
    return tag("h3", chart.title) + tag("p", chart.note, "quiet")


def small_print(notes: Iterable[str]) -> str:
    """A quiet paragraph for each."""
    return "".join(tag("p", note, "quiet") for note in notes)


def chart_table(chart: Chart) -> str:
    """Under a chart, if it has one."""
    return (
        ""
        if chart.table is None
        else table("", chart.table, "figures") + small_print(chart.footnotes)
    )
