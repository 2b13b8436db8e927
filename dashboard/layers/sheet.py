"""The maps of one product, with their words."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from dashboard.layers.bands import shades
from dashboard.layers.caption import Caption
from dashboard.layers.frame import Frame
from dashboard.layers.palette import STATUS_COLOURS
from dashboard.layers.scales import DRY, PROBABILITY, Scale
from emulation import Ensemble
from emulation.grid.status import Status


@dataclass(frozen=True)
class Swatch:
    """An entry of a legend for what is not on a scale."""

    label: str
    ground: str
    stripe: str
    unknown: bool = True


@dataclass(frozen=True)
class ClassKey:
    """An entry of a zonation's legend. `label` gives its values. It need have no `name`."""

    name: str
    label: str
    colour: str


@dataclass(frozen=True, eq=False)
class Sheet:
    """`sentence` says plainly what the frames show. A `table` of text goes under them in a file."""

    sentence: str
    frames: list[Frame]
    caption: Caption = field(default_factory=Caption)
    draft: bool = False
    table: pd.DataFrame | None = None

    @classmethod
    def blank(cls, ensemble: Ensemble, count: int, sentence: str) -> Sheet:
        """For when there is no answer."""
        grid = ensemble.grid
        nothing = np.full(grid.shape, np.nan, np.float32)
        status = np.full(grid.shape, Status.NOT_FITTED, np.int8)
        return cls(sentence, [Frame("", "", grid, nothing, status, PROBABILITY["log"])] * count)

    @property
    def scales(self) -> list[Scale]:
        """Each one once, unless it is in classes or categories."""
        every = {frame.scale.quantity: frame.scale for frame in self.frames}
        return [scale for scale in every.values() if not (scale.classes or scale.categories)]

    @property
    def central(self) -> Frame:
        """The one to show if only one is: the central estimate, never a low bound."""
        return next((frame for frame in self.frames if frame.name == "probability"), self.frames[0])

    @property
    def is_classed(self) -> bool:
        """Whether its maps are a zonation."""
        return self.frames[0].scale.classes is not None

    @property
    def classes(self) -> list[ClassKey]:
        """All of a zonation's, the worst first, whether or not any ground is in them."""
        scale = self.frames[0].scale
        if scale.classes is None:
            return []
        labels = scale.classes.labels(scale.break_label, scale.less_is_worse)
        names = scale.classes.names or [""] * len(labels)
        return list(map(ClassKey, names, labels, shades(scale), strict=True))[::-1]

    @property
    def swatches(self) -> list[Swatch]:
        """Those that some frame shows."""
        frames = self.frames
        zeros = [each.scale.zero for each in frames if each.scale.zero and (each.values == 0).any()]
        found = [Swatch(zero, DRY, DRY, unknown=False) for zero in dict.fromkeys(zeros)]
        scale = frames[0].scale
        for place, (name, colour) in enumerate(zip(scale.categories, scale.colours, strict=False)):
            if (frames[0].values == place).any():
                found.append(Swatch(name, colour, colour, unknown=False))
        for status, colours in STATUS_COLOURS.items():
            if any((frame.status == status).any() for frame in frames):
                found.append(Swatch(status.label, *colours))
        return found
