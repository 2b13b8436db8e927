"""What a report says of one scenario."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd
import xarray as xr

from dashboard import products
from dashboard.export import chart_figure, figure
from dashboard.export.report.blocks import Block, Bullets, Heading, Paragraph, Picture, TextTable
from dashboard.export.result import Result
from dashboard.layers import tables
from dashboard.layers.caption import Caption, only_in, sentences, verdict
from dashboard.layers.chart import Chart
from dashboard.plots.scenery import Scenery
from dashboard.products import Product
from dashboard.products.subjects import Subjects
from emulation import Fit, Scenario, Zone, hazard
from emulation.ensemble.geometry import Place, merged
from emulation.ensemble.zones import notes_of
from emulation.hazard.entering import chosen_zones
from emulation.scenario.assumptions import assumptions
from emulation.scenario.outlook import Outlook
from emulation.words import capitalised

_MOST_ROWS = 60
_UNKNOWN = "Where no run reached, the chance is unknown, not zero."


def _cut_short(table: pd.DataFrame) -> Iterator[Block]:
    yield TextTable(table[:_MOST_ROWS])
    if len(table) > _MOST_ROWS:
        yield Paragraph(f"These are the first {_MOST_ROWS} of {len(table):,}.", "note")


def _footnotes(table: pd.DataFrame, data: xr.Dataset) -> Iterator[Block]:
    for note in tables.footnotes_to(table, tables.footnotes(data)):
        yield Paragraph(note, "note")


@dataclass(frozen=True, eq=False)
class Chapter:
    """Each part is computed when it is first wanted."""

    name: str
    outlook: Outlook
    fit: Fit
    method: str
    subjects: Subjects
    scenery: Scenery

    @property
    def scenario(self) -> Scenario:
        """Completed."""
        return self.outlook.scenario

    def _result(self, product: Product, scenery: Scenery | None = None) -> Result:
        own = product.model_copy(update={"methods": (self.method,)})
        return Result.of(own, self.fit.for_pictures(), self.scenario, scenery or self.scenery)

    def _picture(self, result: Result) -> Picture:
        """With its warning, as a page may be copied alone. The small print is in the text."""
        title = result.data.attrs["title"]
        layers = result.layers
        caption = Caption(result.caption.caveat, source=f"Scenario: {self.name}.")
        if isinstance(layers, Chart):
            bare = replace(layers, table=None, footnotes=())
            png = chart_figure.of_chart(title, bare, caption, "png")
        else:
            png = figure.of_maps(title, replace(layers, caption=caption), result.scenery, "png")
        return Picture(png, title)

    @cached_property
    def bounded(self) -> Result:
        """The map between its bounds."""
        return self._result(products.Confidence())

    @cached_property
    def _places(self) -> tuple[Place, ...]:
        every = merged(self.fit.ensemble.landmarks.places, self.subjects.places)
        return tuple(place for place in every if not place.label_only)

    @cached_property
    def _zones(self) -> tuple[Zone, ...]:
        return chosen_zones(self.fit.ensemble, self.subjects.zones)

    @cached_property
    def places(self) -> xr.Dataset | None:
        """The likeliest first."""
        if not self._places:
            return None
        return tables.likeliest_first(
            hazard.places(self.fit, self.scenario, self.method, self._places)
        )

    @cached_property
    def zones(self) -> xr.Dataset | None:
        """The likeliest first."""
        if not self._zones:
            return None
        return tables.likeliest_first(
            hazard.zones(self.fit, self.scenario, self.method, self._zones)
        )

    def in_brief(self) -> pd.DataFrame:
        """A row for each place and zone: its `chance` and `bounds` in words, and `probability`."""
        rows = {}
        for data, ending in (self.places, ""), (self.zones, " (anywhere in the zone)"):
            for name, row in data.to_dataframe().iterrows() if data else ():
                mark = tables.MARK if row.get("caveat") else ""
                rows[f"{name}{ending}{mark}"] = *verdict(row), row["probability"]
        return pd.DataFrame.from_dict(rows, "index", columns=["chance", "bounds", "probability"])

    @property
    def zone_notes(self) -> str:
        """What must be said wherever its zones are named."""
        return f"Zones: {notes}" if (notes := notes_of(self._zones)) else ""

    def _of_sites(self) -> Iterator[Block]:
        attrs = self.bounded.data.attrs
        what = f"The chance of {attrs['hazard']}, {attrs['period']}"
        bounds = f"Low to high is over {attrs['bounds']}. {_UNKNOWN}"
        if self.places:
            yield Heading("Places")
            yield Paragraph(f"{what}, at the cell that holds each place.")
            yield from _cut_short(tables.of_places(self.places))
            yield Paragraph(bounds, "note")
        if self.zones:
            yield Heading("Zones and roads")
            yield Paragraph(f"{what}, anywhere in each zone.")
            table = tables.of_zones(self.zones)
            yield from _cut_short(table)
            notes = [bounds, tables.COVERS, self.zone_notes]
            yield Paragraph(" ".join(filter(None, notes)), "note")
            yield from _footnotes(table[:_MOST_ROWS], self.zones)

    def _of_risk(self) -> Iterator[Block]:
        if self.subjects.exposure is None:
            return
        ensemble = self.fit.ensemble
        result = self._result(self.subjects.product(products.Societal, ensemble, {}))
        yield Heading("Risk per year")
        if warning := self.subjects.exposure.warning:
            yield Paragraph(warning, "warning")
        every = tables.of_losses(result.data, named=False)
        table = tables.shortened(every, _MOST_ROWS)
        yield TextTable(table)
        if len(table) < len(every):
            yield Paragraph(
                f"These are {len(table)} of {len(every):,} rows, the worst first.", "note"
            )
        yield from _footnotes(table, result.data)
        ours = result.data.attrs
        theirs = self.bounded.data.attrs
        more = [only_in(ours[key], theirs[key]) for key in ("assumptions", "limits", "note")]
        yield Paragraph(" ".join(filter(None, more)), "note")
        yield self._picture(result)

    def blocks(self) -> Iterator[Block]:
        """The assumptions, the maps, and the tables."""
        attrs = self.bounded.data.attrs
        yield Heading(f"Scenario: {self.name}", chapter=True)
        yield Heading("What is assumed")
        yield Bullets([f"{capitalised(attrs['hazard'])} is hazardous.", *assumptions(self.outlook)])
        yield Heading("What the runs cannot show")
        yield Bullets(sentences(attrs["limits"]))
        yield Heading("How sure the figures are")
        yield Paragraph(attrs["note"])
        yield from self._of_sites()
        yield self._picture(self.bounded)
        with_zones = replace(self.scenery, zones=self._zones)
        yield self._picture(self._result(products.Probability(), with_zones))
        yield self._picture(self._result(products.Height()))
        yield from self._of_risk()
