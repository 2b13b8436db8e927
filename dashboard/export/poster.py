"""A zonation on one A4 page, for civil protection. Lengths are in inches."""

from functools import partial

import shapely

from dashboard.export.figure import AXIS_ROOM, GAP, credit_of, draw_map, other_keys
from dashboard.export.paper import MARGIN, Paper, printed, wrap
from dashboard.layers.bands import bands
from dashboard.layers.palette import QUIET, STATUS_COLOURS
from dashboard.layers.sheet import ClassKey, Sheet
from dashboard.plots import arranging
from dashboard.plots.scenery import Scenery
from emulation.grid.status import Status
from emulation.risk.zoning import as_odds
from emulation.words import capitalised, rounded, some

_WIDTH, _HEIGHT = 8.27, 11.69
_INNER = _WIDTH - 2 * MARGIN
_ROW = 0.36
_MOST_TABLE = 3.3
_UNKNOWN = ClassKey(
    "Unknown, not safe", "the runs give no answer", STATUS_COLOURS[Status.NO_RUN_REACHED][0]
)


def _contents(sheet: Sheet, scenery: Scenery) -> list[tuple[ClassKey, float, list[str]]]:
    """Of the first map: each class, its area on land in km², and the places that are in it."""
    landmarks = scenery.ensemble.landmarks
    keys = [*sheet.classes, _UNKNOWN]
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


def _class_words(paper: Paper, key: ClassKey, odds: str, middle: float, lines: int) -> None:
    """Its name, or else its values, in bold; and beside that, its values in any other words."""
    values = [key.label] if key.name else []
    if odds and "%" in key.label:
        values.append(odds)
    name = wrap(key.name or capitalised(key.label), 1.5 if values else 3, 9, lines)
    paper.text(MARGIN + 0.62, middle, name, size=9, weight="bold", va="center")
    paper.text(MARGIN + 2.45, middle, values[:lines], size=8, va="center")


def _legend(paper: Paper, sheet: Sheet, scenery: Scenery, top: float, row_height: float) -> None:
    scale = sheet.frames[0].scale
    is_chance = scale.kind == "probability"
    worst_first = scale.classes.labels(as_odds)[::-1] if scale.classes and is_chance else []
    odds = dict(enumerate(worst_first))
    measured = "Land" if scenery.ensemble.landmarks.land else "Area"
    paper.text(MARGIN + 4.9, top, [f"{measured} (km²)"], ha="right", color=QUIET)
    paper.text(MARGIN + 5.1, top, ["Places"] if scenery.places else [], color=QUIET)
    lines = 2 if row_height > 0.3 else 1
    for i, (key, area, places) in enumerate(_contents(sheet, scenery)):
        row_top = top + 0.18 + i * row_height
        middle = row_top + row_height / 2
        paper.rule(MARGIN, row_top, _INNER)
        swatch = paper.axes(MARGIN, row_top + 0.04, 0.5, row_height - 0.08)
        swatch.set(xticks=[], yticks=[], facecolor=key.colour)
        _class_words(paper, key, odds.get(i, ""), middle, lines)
        paper.text(MARGIN + 4.9, middle, [rounded(area)], ha="right", size=8, va="center")
        names = wrap(some(places, 6), _INNER - 5.1, 7.5, lines)
        paper.text(MARGIN + 5.1, middle, names, va="center")


def _page(sheet: Sheet, scenery: Scenery) -> Paper:
    paper = Paper.of(sheet.sentence, sheet.caption, credit_of(scenery), _WIDTH, _HEIGHT, whole=True)
    frames = sheet.frames
    aspect = arranging.aspect(scenery.ensemble.grid)
    rows = len(sheet.classes) + 1
    row_height = min(_ROW, _MOST_TABLE / rows)
    head = 0.22 if len(frames) > 1 else 0.05
    below = row_height * rows + 1.0
    across = _INNER - AXIS_ROOM - GAP * (len(frames) - 1)
    wide = min(across / len(frames), max(paper.room - head - below, 1) * aspect)
    start = MARGIN + AXIS_ROOM + (across - wide * len(frames)) / 2
    for i, frame in enumerate(frames):
        left = start + i * (wide + GAP)
        if len(frames) > 1:
            paper.text(left, paper.top + 0.03, [frame.title], size=9, weight="bold")
        axes = paper.axes(left, paper.top + head, wide, wide / aspect)
        draw_map(paper, axes, frame, scenery, first=i == 0, leftmost=i == 0)
    bottom = paper.top + head + wide / aspect
    other_keys(paper, sheet, scenery, _WIDTH / 2, bottom + 0.33)
    _legend(paper, sheet, scenery, bottom + 0.66, row_height)
    return paper


def of_classes(title: str, sheet: Sheet, scenery: Scenery, suffix: str) -> bytes:
    """With a large legend, which gives each class's area and places."""
    return printed(partial(_page, sheet, scenery), title, suffix)
