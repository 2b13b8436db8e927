"""A zonation on one A4 page, for civil protection. Lengths are in inches."""

from functools import partial
from typing import Any

import shapely

from dashboard.export.figure import AXIS, GAP, credit_of, draw_map, other_keys
from dashboard.export.paper import MARGIN, Paper, printed, wrap
from dashboard.layers.bands import bands
from dashboard.layers.palette import STATUS_COLOURS
from dashboard.layers.sheet import ClassKey, Sheet
from dashboard.plots import arranging
from dashboard.plots.scenery import Scenery
from emulation.grid.status import Status
from emulation.risk.zoning import as_odds
from emulation.words import capitalised, rounded, some

_WIDTH, _HEIGHT = 8.27, 11.69
_INNER = _WIDTH - 2 * MARGIN
_ROW, _MOST_TABLE = 0.36, 3.3
_UNKNOWN = ClassKey(
    "Unknown, not safe", "the runs give no answer", STATUS_COLOURS[Status.NO_RUN_REACHED][0]
)


def _contents(sheet: Sheet, scenery: Scenery) -> list[tuple[ClassKey, float, list[str]]]:
    """Of the first map: each class, its area on land in km², and the places that are in it."""
    landmarks, keys = scenery.ensemble.landmarks, [*sheet.classes, _UNKNOWN]
    ranks = [*range(len(sheet.classes))[::-1], None]
    areas = [band.area for band in bands(sheet.frames[0])]
    places = [place for place in scenery.places if not place.label_only]
    rows = []
    for key, rank in zip(keys, ranks, strict=True):
        ground = shapely.union_all([area.shape for area in areas if area.rank == rank])
        within = [p.name for p in places if shapely.intersects_xy(ground, p.x, p.y)]
        size = (ground & landmarks.dry_land if landmarks.land else ground).area
        rows.append((key, size / 1e6, within))
    return rows


def _legend(paper: Paper, sheet: Sheet, scenery: Scenery, top: float, row: float) -> None:
    scale = sheet.frames[0].scale
    odds = scale.classes.labels(as_odds)[::-1] if scale.classes and not scale.break_label else []
    size = "Land" if scenery.ensemble.landmarks.land else "Area"
    paper.text(MARGIN + 4.9, top, [f"{size} (km²)"], ha="right", color="#565e66")
    paper.text(MARGIN + 5.1, top, ["Places"] if scenery.places else [], color="#565e66")
    for i, (key, area, places) in enumerate(_contents(sheet, scenery)):
        at = top + 0.18 + i * row
        middle: dict[str, Any] = {"va": "center", "top": at + row / 2}
        paper.rule(MARGIN, at, _INNER)
        swatch = paper.axes(MARGIN, at + 0.04, 0.5, row - 0.08)
        swatch.set(xticks=[], yticks=[], facecolor=key.colour)
        lines = 2 if row > 0.3 else 1
        name = wrap(
            key.name or capitalised(key.label), 1.5 if key.name or "%" in key.label else 3, 9, lines
        )
        paper.text(MARGIN + 0.62, lines=name, size=9, weight="bold", **middle)
        values = [key.label] if key.name else []
        values += [odds[i]] if odds[i:] and "%" in key.label else []
        paper.text(MARGIN + 2.45, lines=values[:lines], size=8, **middle)
        paper.text(MARGIN + 4.9, lines=[rounded(area)], ha="right", size=8, **middle)
        paper.text(MARGIN + 5.1, lines=wrap(some(places, 6), _INNER - 5.1, 7.5, lines), **middle)


def _page(sheet: Sheet, scenery: Scenery) -> Paper:
    paper = Paper.of(sheet.sentence, sheet.caption, credit_of(scenery), _WIDTH, _HEIGHT, whole=True)
    frames, aspect = sheet.frames, arranging.aspect(scenery.ensemble.grid)
    row = min(_ROW, _MOST_TABLE / (len(sheet.classes) + 1))
    head, below = 0.22 if len(frames) > 1 else 0.05, row * (len(sheet.classes) + 1) + 1.0
    across = _INNER - AXIS - GAP * (len(frames) - 1)
    wide = min(across / len(frames), max(paper.room - head - below, 1) * aspect)
    start = MARGIN + AXIS + (across - wide * len(frames)) / 2
    for i, frame in enumerate(frames):
        left = start + i * (wide + GAP)
        paper.text(
            left, paper.top + 0.03, [frame.title] if len(frames) > 1 else [], size=9, weight="bold"
        )
        draw_map(
            paper,
            paper.axes(left, paper.top + head, wide, wide / aspect),
            frame,
            scenery,
            i or None,
        )
    bottom = paper.top + head + wide / aspect
    other_keys(paper, sheet, scenery, _WIDTH / 2, bottom + 0.33)
    _legend(paper, sheet, scenery, bottom + 0.66, row)
    return paper


def of_classes(title: str, sheet: Sheet, scenery: Scenery, suffix: str) -> bytes:
    """With a large legend, which gives each class's area and places."""
    return printed(partial(_page, sheet, scenery), title, suffix)
