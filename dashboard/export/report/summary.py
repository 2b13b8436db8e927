"""A report's first page."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import batched

import pandas as pd

from dashboard.export.report.blocks import Block, Bullets, Heading, Paragraph, TextTable
from dashboard.export.report.chapter import Chapter
from dashboard.layers.caption import period_of
from dashboard.layers.tables import MARK
from emulation.words import some

_MOST_SITES = 10
_SIDE_BY_SIDE = 3  # Scenarios in one table.
_LIMITS = (
    "A map is no better than its simulator. No figure here includes the simulator's own error: in "
    "its physics, its source, its mesh or its terrain.",
    "Only what was simulated is mapped. Surges, ash, lahars and ballistic blocks count only if the "
    "runs include them.",
    "Each scenario is an assumption about future flows, and every figure depends on it. The bounds "
    "include only the doubts that the scenario states.",
    "Ground that no run reached is grey. It is unknown, not safe. A flow that no run is near, such "
    "as one larger than the largest, counts as the nearest run.",
    "Flows are taken to come independently, at a steady rate, and not to change the terrain.",
)


def _with_bounds(sites: pd.DataFrame) -> pd.Series:
    bracketed = sites["chance"] + " (" + sites["bounds"] + ")"
    return sites["chance"].where(sites["bounds"] == "", bracketed)


def _tables(briefs: dict[str, pd.DataFrame], sites: pd.Index) -> Iterator[pd.DataFrame]:
    """Of some sites' chances, from each scenario's `Chapter.in_brief`."""
    if len(briefs) == 1:
        (brief,) = briefs.values()
        yield brief.loc[sites, ["chance", "bounds"]].set_axis(["Chance", "Low to high"], axis=1)
        return
    for names in batched(briefs, _SIDE_BY_SIDE, strict=False):
        yield pd.DataFrame({name: _with_bounds(briefs[name].loc[sites]) for name in names})


def _likeliest(chapters: Sequence[Chapter]) -> Iterator[Block]:
    briefs = {chapter.name: chapter.in_brief() for chapter in chapters}
    greatest = pd.concat([brief["probability"] for brief in briefs.values()], axis=1).max(axis=1)
    sites = greatest.dropna().sort_values(ascending=False, kind="stable").index[:_MOST_SITES]
    if len(sites):
        for table in _tables(briefs, sites):
            yield TextTable(table.rename_axis(columns="Likeliest places and zones"))
    notes = []
    if unknown := list(greatest.index[greatest.isna()]):
        notes.append(f"No figure, so unknown and not safe: {some(unknown)}.")
    if any(name.endswith(MARK) for name in sites):
        notes.append("* Part of it has no answer, so its figures are lower bounds.")
    if len(sites) and len(briefs) > 1:
        notes.append("Brackets run from low to high.")
    if chapters[0].zone_notes:
        notes.append(chapters[0].zone_notes)
    if notes:
        yield Paragraph(" ".join(notes), "note")


def _warning(chapters: Sequence[Chapter]) -> str:
    """The data's own, and then any that a scenario adds."""
    common = chapters[0].fit.ensemble.about.get("comment", "")
    caveats = {chapter.name: chapter.bounded.caption.caveat for chapter in chapters}
    own = {name: text.removesuffix(common).strip() for name, text in caveats.items()}
    if len(set(own.values())) == 1:
        return caveats[chapters[0].name]
    added = [f"In “{name}”: {text}" for name, text in own.items() if text]
    return " ".join([common, *added]).strip()


def _what_is_given(chapter: Chapter) -> str:
    attrs = chapter.bounded.data.attrs
    return (
        f"{chapter.name}: the chance of {attrs['hazard']}, {period_of(attrs)}. Low to high is "
        f"over {attrs['bounds']}."
    )


def summary(chapters: Sequence[Chapter], verdict: str) -> Iterator[Block]:
    """The warning, the likeliest sites, the validation's `verdict`, and the limits."""
    first = chapters[0]
    made = f"Made on {date.today().isoformat()}, from {len(first.fit.ensemble):,} runs."
    yield Paragraph(f"{made} {first.bounded.caption.source}", "note")
    yield Paragraph(_warning(chapters), "warning")
    yield Heading("In brief")
    yield Bullets(list(map(_what_is_given, chapters)))
    yield from _likeliest(chapters)
    yield Paragraph(verdict)
    yield Heading("What this report cannot say")
    yield Bullets(_LIMITS)
