"""What every product has: its options as fields, how it is computed, and its layers."""

import json
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd
import xarray as xr

from dashboard.layers.caption import Caption
from dashboard.layers.chart import Chart
from dashboard.layers.frame import Frame
from dashboard.layers.scales import ChanceScale, category_scale, scale_for
from dashboard.layers.sheet import Sheet
from dashboard.products.options import Options
from emulation import Ensemble, Fit, InputError, Scenario
from emulation.ensemble.geometry import Place
from emulation.ensemble.zones import Zone
from emulation.grid.methods import METHODS
from emulation.grid.status import Status
from emulation.hazard.datasets import shown

# By the name of a field: a menu's label, the values on it, and the words for a value.
Offered = dict[str, tuple[str, tuple[Any, ...], Callable[[Any], str]]]


class Product(Options):
    """With no `methods`, it takes the fit's default. Most take only one."""

    takes_several_methods: ClassVar[bool] = False

    methods: tuple[str, ...] = ()

    def chosen_methods(self, fit: Fit) -> tuple[str, ...]:
        """Each one once."""
        return tuple(dict.fromkeys(self.methods)) or (fit.default_method,)

    @abstractmethod
    def dataset(self, fit: Fit, scenario: Scenario, methods: tuple[str, ...]) -> xr.Dataset:
        """Its numbers, from `emulation`."""

    def compute(self, fit: Fit, scenario: Scenario) -> xr.Dataset:
        """`dataset`, for the chosen methods."""
        methods = self.chosen_methods(fit)
        if len(methods) > 1 and not self.takes_several_methods:
            raise InputError(f"The {self.name} product takes one method; got {len(methods)}.")
        return self.dataset(fit, scenario, methods)

    def caption(self, data: xr.Dataset) -> Caption:
        """Its caveat and small print."""
        return Caption.of(data.attrs)

    def table(self, data: xr.Dataset, ensemble: Ensemble) -> pd.DataFrame | None:
        """Its chief figures, as text for a terminal or to go under its maps."""
        return None

    def footnotes(self, data: xr.Dataset) -> list[str]:
        """What must be said of particular rows of its numbers."""
        return []


class MapProduct(Product):
    """One or more maps.

    It `has_site_charts` if they say more about the same chance. In a file to send, the
    reader can choose its threshold and period unless it `stands_alone`, and what is `offered`.
    One that `is_categorical` has no contours or classes, so no vector file.
    """

    has_site_charts: ClassVar[bool] = False
    stands_alone: ClassVar[bool] = False
    offered: ClassVar[Offered] = {}
    is_categorical: ClassVar[bool] = False

    scale: ChanceScale = "log"

    def compute(self, fit: Fit, scenario: Scenario) -> xr.Dataset:
        """With a `request` attribute that, beside its scenario, makes it again."""
        options = self.model_dump(mode="json", exclude_none=True)
        request = {"product": self.name, **options, "methods": self.chosen_methods(fit)}
        return super().compute(fit, scenario).assign_attrs(request=json.dumps(request))

    def sentence(self, data: xr.Dataset, ensemble: Ensemble) -> str:
        """What it shows, in an official's words."""
        return data.attrs["title"]

    def mapped(self, data: xr.Dataset) -> list[str]:
        """The variables that are drawn: those that have a `quantity`."""
        return [str(name) for name, layer in data.items() if "quantity" in layer.attrs]

    def frames(self, data: xr.Dataset, ensemble: Ensemble) -> list[Frame]:
        """One for each variable that is `mapped`."""
        return [self.frame(data, name, ensemble) for name in self.mapped(data)]

    def frame(self, data: xr.Dataset, name: str, ensemble: Ensemble) -> Frame:
        """Of one variable, for one method."""
        values, status = shown(data, name)
        attrs = data.variables[name].attrs
        if "categories" in attrs:
            scale = category_scale(json.loads(attrs["categories"]))
        else:
            scale = scale_for(ensemble, attrs["quantity"], values, self.scale)
        return Frame(
            f"{name} {data['model'].item()}" if "model" in data.coords else name,
            attrs["long_name"],
            ensemble.grid,
            values,
            status,
            replace(scale, zero=attrs["zero"]) if "zero" in attrs else scale,
            period=attrs.get("period", ""),
        )

    def sheet(self, data: xr.Dataset, ensemble: Ensemble) -> Sheet:
        """Its layers."""
        draft = bool(data.attrs.get("draft"))
        sentence = self.sentence(data, ensemble)
        return Sheet(
            f"Draft: {sentence}" if draft else sentence,
            self.frames(data, ensemble),
            self.caption(data),
            draft,
            self.table(data, ensemble),
        )


class ChartProduct(Product):
    """A chart, whose numbers make a table."""

    @abstractmethod
    def chart(self, data: xr.Dataset, ensemble: Ensemble) -> Chart:
        """Its layers."""

    def rows(self, data: xr.Dataset) -> xr.Dataset:
        """The part of its numbers that makes the table."""
        return data.drop_dims("run", errors="ignore")


class SiteProduct(ChartProduct):
    """A chart of one site: a place, or a zone."""

    site: Place | Zone

    @classmethod
    def applies(cls, site: Place | Zone | None, scenario: Scenario) -> bool:
        """Whether it has anything to show."""
        return True

    @staticmethod
    def chart_note(data: xr.Dataset, note: str) -> str:
        """A chart's note with its method; or, for a site that has no answer, why not."""
        status = data.attrs.get("status") or data["status"][0].item()
        if status != Status.FITTED.label:
            return f"Unknown: {status}."
        return note if "model" in data.dims else f"{note} {METHODS[data.attrs['method']].label}."
