"""What lets a map be a zonation."""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated

import numpy as np
import xarray as xr

from dashboard.layers.frame import Frame
from dashboard.products.base import MapProduct
from dashboard.products.options import BreakList, ClassSwitch, NameList
from emulation import Ensemble, Fit, InputError, Scenario
from emulation.grid.status import Status
from emulation.risk.zoning import Classes, land_of

_SMOOTH = ClassSwitch("Smooth the outlines", "round the classes' outlines, never to a safer class.")
_LAND = ClassSwitch("Land only", "clip the classes to the land.")


def classes_of(breaks: tuple[float, ...], names: tuple[str, ...], *others: bool) -> Classes | None:
    """None with no breaks, and then the options that depend on them are refused."""
    if not breaks and (names or any(others)):
        raise InputError("Names, smoothing and clipping are for classes: give their breaks too.")
    return Classes(breaks, names) if breaks else None


class ClassedProduct(MapProduct):
    """With `classes`, each of its maps has one colour a class, and exports as polygons."""

    classes: BreakList = ()
    names: NameList = ()
    smooth: Annotated[bool, _SMOOTH] = False
    land_only: Annotated[bool, _LAND] = False

    @classmethod
    @abstractmethod
    def usual_breaks(cls, ensemble: Ensemble) -> tuple[float, ...]:
        """With which the page starts."""

    @classmethod
    def unit_of_breaks(cls, ensemble: Ensemble) -> str:
        """For their control."""
        return "such as 0.01 or 1%"

    def compute(self, fit: Fit, scenario: Scenario) -> xr.Dataset:
        """With `class`: the first map's, counted from 0 for the mildest, and −1 if unknown."""
        classes = classes_of(self.classes, self.names, self.smooth, self.land_only)
        data = super().compute(fit, scenario)
        if classes is None:
            return data
        first = self.frame(data, self.mapped(data)[0], fit.ensemble)
        ranks = classes.ranks(first.values, first.scale.less_is_worse)
        labels = classes.labels(first.scale.break_label, first.scale.less_is_worse)
        meanings = "; ".join(f"{rank}: {name}" for rank, name in enumerate(classes.names or labels))
        values = np.where(first.status == Status.FITTED, ranks, -1).astype(np.int8)
        attrs = {"long_name": f"-1: unknown, not safe; {meanings}"}
        return data.assign(fit.ensemble.grid.dataset({"class": (("y", "x"), values, attrs)}, {}))

    def mapped(self, data: xr.Dataset) -> list[str]:
        """An uncertain scenario's percentiles are for files of numbers. A picture has its mean."""
        return [name for name in super().mapped(data) if name not in ("low", "high")]

    def frame(self, data: xr.Dataset, name: str, ensemble: Ensemble) -> Frame:
        frame = super().frame(data, name, ensemble)
        if not self.classes:
            return frame
        scale = frame.scale.classed(Classes(self.classes, self.names))
        land = land_of(ensemble) if self.land_only else None
        return replace(frame, scale=scale, smooth=self.smooth, land=land)
