"""A mean between its bounds, with what makes it up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emulation.arrays import Array
from emulation.scenario.outlook import Doubt

BOUNDS = ("probability", "low", "high")


@dataclass(frozen=True)
class Bounded:
    """Where there are several, `sources` and `doubts` have shares: of the mean, and its spread."""

    mean: Array
    low: Array
    high: Array
    sources: dict[str, Array] = field(default_factory=dict)
    doubts: dict[Doubt, Array] = field(default_factory=dict)

    def map(self, change: Callable[[Array], Array]) -> Bounded:
        """With every array selected from, or laid out, in the same way."""
        sources = {name: change(each) for name, each in self.sources.items()}
        doubts = {kind: change(each) for kind, each in self.doubts.items()}
        return Bounded(change(self.mean), change(self.low), change(self.high), sources, doubts)

    def bounds(self, names: Sequence[str] = BOUNDS) -> dict[str, Array]:
        """The mean, low and high, under some names."""
        return dict(zip(names, (self.mean, self.low, self.high), strict=True))

    @classmethod
    def joined(
        cls, every: Sequence[Bounded], join: Callable[[list[Array]], Array] = np.concatenate
    ) -> Bounded:
        """With each of their arrays joined to its like: by default, end to end."""
        mean, low, high = (join([each.bounds()[name] for each in every]) for name in BOUNDS)
        sources = {key: join([each.sources[key] for each in every]) for key in every[0].sources}
        doubts = {key: join([each.doubts[key] for each in every]) for key in every[0].doubts}
        return cls(mean, low, high, sources, doubts)

    @classmethod
    def stacked(cls, every: Sequence[Bounded | None], shape: tuple[int, ...]) -> Bounded:
        """Along a new first axis. Each has some shape; one that is missing is all NaN."""
        nothing = np.full(shape, np.nan)
        like = next(filter(None, every), cls(nothing, nothing, nothing))
        return cls.joined([each or like.map(lambda _: nothing) for each in every], np.stack)

    def variables(self, dims: tuple[str, ...], names: Sequence[str] = BOUNDS) -> dict[str, Any]:
        """For a Dataset: its `bounds`, and its `shares`."""
        return {name: (dims, each) for name, each in self.bounds(names).items()} | self.shares(dims)

    def shares(self, dims: tuple[str, ...]) -> dict[str, Any]:
        """As variables. Sources are numbered, as their own names might not suit a variable."""
        found = {}
        for number, (name, values) in enumerate(self.sources.items(), 1):
            attrs = {"long_name": f"Share from {name}", "source": name}
            found[f"source_{number}"] = dims, values, attrs
        for kind, values in self.doubts.items():
            attrs = {"long_name": f"Share of the doubt from {kind}", "doubt": str(kind)}
            found[f"doubt_{kind.name.lower()}"] = dims, values, attrs
        return found
