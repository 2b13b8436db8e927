"""A computed product, ready to be shown or saved. Each writer loads only when it is wanted."""

import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any

import xarray as xr
lazy import holoviews as hv

from dashboard.export.choices import Offer, variants
from dashboard.export.formats import FIGURES, format_of, formats_for
from dashboard.export.table import csv
from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.sheet import Sheet
from dashboard.plots.scenery import Scenery
from dashboard.products import ChartProduct, MapProduct, Product
from emulation import Fit, InputError, Scenario, files
lazy from dashboard.export import (
    chart_figure,
    figure,
    fonts,
    geopackage,
    kml,
    offline,
    poster,
    vector,
)
lazy from dashboard.export.raster import geotiff
lazy from dashboard.plots import backends, charts, maps

_NOTEBOOK_HEIGHTS = {Sheet: 720, Chart: 560}


def netcdf(data: xr.Dataset) -> bytes:
    """Any dataset."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "product.nc"
        files.write_netcdf(path, data)
        return path.read_bytes()


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """In a notebook, it shows itself with its legend and caveats. `data` holds its numbers."""

    product: Product
    fit: Fit
    scenario: Scenario
    scenery: Scenery
    data: xr.Dataset

    @classmethod
    def of(cls, product: Product, fit: Fit, scenario: Scenario, scenery: Scenery) -> Result:
        """Compute a product. Any outlines of its own are drawn in place of the scenery's zones."""
        if outlines := product.outlines(dict(product)):
            scenery = replace(scenery, zones=outlines)
        return cls(product, fit, scenario, scenery, product.compute(fit, scenario))

    @cached_property
    def layers(self) -> Sheet | Chart:
        """What is drawn."""
        if isinstance(self.product, MapProduct):
            return self.product.sheet(self.data, self.fit.ensemble)
        assert isinstance(self.product, ChartProduct)
        return self.product.chart(self.data, self.fit.ensemble)

    @property
    def holoviews(self) -> Any:
        """The plot alone, to compose with others. It is styled for Bokeh and for matplotlib."""
        for backend in backends.BOKEH, backends.MATPLOTLIB:
            backends.load(backend)
        if isinstance(self.layers, Chart):
            return backends.styled(charts.chart_plot(self.layers, 360), title=self.layers.title)
        plots = [maps.titled(frame, self.scenery) for frame in self.layers.frames]
        return plots[0] if len(plots) == 1 else hv.Layout(plots).cols(3)

    def _html(self, offer: Offer | None) -> str:
        if isinstance(self.layers, Chart):
            return offline.chart_page(self.data.attrs["title"], self.layers, self.caption)
        assert isinstance(self.product, MapProduct)
        menus, sheets = variants(self.product, self.fit, self.scenario, offer, self.layers)
        return offline.map_page(menus, sheets, self.scenery)

    @property
    def caption(self) -> Caption:
        """Its caveat and small print."""
        return self.product.caption(self.data)

    def _figure(self, suffix: str) -> bytes:
        title = self.data.attrs["title"]
        if isinstance(self.layers, Chart):
            return chart_figure.of_chart(title, self.layers, self.caption, suffix)
        draw = poster.of_classes if self.layers.is_classed else figure.of_maps
        return draw(title, self.layers, self.scenery, suffix)

    def render(self, suffix: str, offer: Offer | None = None) -> bytes:
        """As a file of one of its formats. `offer` sets what an HTML map lets a reader choose."""
        if suffix in FIGURES:
            return self._figure(suffix)
        if suffix == "html":
            return self._html(offer or Offer()).encode()
        if suffix == "nc":
            return netcdf(self.data)
        if isinstance(self.product, ChartProduct):
            return csv(self.product.rows(self.data))
        if suffix == "tif":
            return geotiff(self.data, self.fit.ensemble.grid)
        assert isinstance(self.layers, Sheet)
        match suffix:
            case "kml":
                return kml.kml(self.layers, self.data.attrs)
            case "geojson":
                return vector.geojson(self.layers, self.data.attrs)
            case "gpkg":
                return geopackage.geopackage(self.layers, self.data.attrs)
        raise InputError(f"The {self.product.name} map cannot be written as {suffix}.")

    def font_advice(self, suffix: str) -> str:
        """What to install, if such a file would have characters that no font here can draw."""
        if suffix not in ("png", "pdf"):
            return ""
        ensemble = self.fit.ensemble
        names = [place.name for place in self.scenery.places]
        names += [zone.name for zone in self.scenery.zones]
        names += getattr(self.product, "names", ())
        about = [ensemble.about.get(key, "") for key in ("title", "source", "comment")]
        return fonts.advice([*names, *about, *ensemble.design.inputs, ensemble.quantity.heading])

    def save(self, path: files.PathLike) -> None:
        """Write it, whole or not at all, in the format that the name ends in."""
        suffix = format_of(Path(path), formats_for(type(self.product)))
        files.write_bytes(path, self.render(suffix))

    def __repr__(self) -> str:
        return f"<{self.data.attrs['title']}>"

    def _repr_html_(self) -> str:
        """A frame of its own needs no extension, and nothing from the network."""
        style = f"width: 100%; height: {_NOTEBOOK_HEIGHTS[type(self.layers)]}px; border: 0"
        title = escape(self.data.attrs["title"])
        page = escape(self._html(None))
        return f'<iframe title="{title}" style="{style}" srcdoc="{page}"></iframe>'
