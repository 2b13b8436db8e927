"""A scenario's flows as a function of independent factors, which Sobol indices need.

Each input is one factor: its quantile. So an input that depends on another stands for its own
scatter about that. A mapped vent is one factor, and so is the choice among kinds of event.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulation.arrays import Array
from emulation.ensemble.familiar import about_input
from emulation.ensemble.inputs import Input
from emulation.scenario.drawing import Values, pick
from emulation.scenario.flows import Flows
from emulation.scenario.outlook import Members, Outlook
from emulation.scenario.relation import Relation
from emulation.scenario.vent import vent_points

KIND = "kind of event"
VENT = "vent"
_MOST_MEMBERS = 32
_POWER = 3  # Large flows are rare but hold most of the variance, so a size's are oversampled.


def _quantiles(flows: Flows, over: Input, u: Array, values: Values) -> Array:
    if relation := flows.related.get(over.name):
        given = flows.given(relation)
        leader = values.get(given.name, np.full(len(u), given.low))
        unit = over.to_unit(relation.ppf(u.clip(1e-9, 1 - 1e-9), leader))
    else:
        marginal = flows.marginals[over.name]
        unit = marginal.unit[pick(marginal.mass, u)]
    return over.from_unit(unit.clip(0, 1))


def _vent(flows: Flows, inputs: tuple[Input, ...], u: Array) -> Values:
    vent = flows.scenario.mapped_vent
    if vent is None:
        pairs = zip(inputs, u.T, strict=True)
        return {over.name: _quantiles(flows, over, column, {}) for over, column in pairs}
    unit, mass = vent_points(vent, *inputs)
    chosen = unit[pick(mass, u[:, 0])].clip(0, 1)
    return {over.name: over.from_unit(own) for over, own in zip(inputs, chosen.T, strict=True)}


@dataclass(frozen=True)
class Factors:
    """Maps the unit cube to flows. `kinds` are the kinds of event, with their shares of flows."""

    kinds: tuple[tuple[Members, float], ...]

    @classmethod
    def of(cls, outlook: Outlook) -> Factors:
        """From an outlook. Kinds of event that differ only in their rate count as one."""
        shares = dict.fromkeys((stream.members for stream in outlook.streams), 0.0)
        for stream, share in zip(outlook.streams, outlook.shares, strict=True):
            shares[stream.members] += float(share)
        return cls(tuple(shares.items()))

    @cached_property
    def related(self) -> dict[str, Relation]:
        """By the name of each input that depends on another, in any kind of event."""
        return {**members.central.related for members, _ in self.kinds}

    @cached_property
    def _inputs(self) -> dict[str, tuple[Input, ...]]:
        """By factor. Those that depend on another come last."""
        every = [members.central for members, _ in self.kinds]
        inputs = every[0].inputs
        vent = next((flows.scenario.vent for flows in every if flows.scenario.mapped_vent), None)
        together = tuple(inputs[name] for name in vent.inputs) if vent else ()
        alone = [over for over in inputs.values() if over not in together]
        alone.sort(key=lambda over: over.name in self.related)
        return ({VENT: together} if together else {}) | {over.name: (over,) for over in alone}

    @cached_property
    def columns(self) -> dict[str, range]:
        """Each factor's columns of the unit cube. With doubts, its last one picks a member."""
        extra = 1 if any(len(members.each) > 1 for members, _ in self.kinds) else 0
        widths = {KIND: 1} if len(self.kinds) > 1 else {}
        widths |= {name: len(inputs) + extra for name, inputs in self._inputs.items()}
        ends = np.cumsum(list(widths.values())).tolist()
        return {n: range(end - w, end) for (n, w), end in zip(widths.items(), ends, strict=True)}

    @property
    def dimensions(self) -> int:
        """How many columns the unit cube has."""
        return sum(map(len, self.columns.values()))

    def _kind(self, cube: Array) -> tuple[Array, Array]:
        shares = np.array([share for _, share in self.kinds])
        chosen = pick(np.sqrt(shares), cube[:, 0])
        return chosen, np.sqrt(shares)[chosen]

    def weights(self, cube: Array) -> dict[str, Array]:
        """Each factor's weight (points,), up to a constant. A flow's weight is their product."""
        found = {name: np.ones(len(cube)) for name in self.columns}
        for name, columns in self.columns.items():
            if name == KIND:
                found[name] = self._kind(cube)[1]
            elif about_input(name).is_size:
                found[name] = _POWER * (1 - cube[:, columns[0]]) ** (_POWER - 1)
        return found

    def values(self, cube: Array) -> Values:
        """The inputs of the flows at points (points, dimensions) of the unit cube."""
        kind = self._kind(cube)[0]
        values = {over.name: np.empty(len(cube)) for own in self._inputs.values() for over in own}
        for name, inputs in self._inputs.items():
            own = cube[:, self.columns[name]]
            u = 1 - (1 - own) ** _POWER if about_input(name).is_size else own
            for index, (members, _) in enumerate(self.kinds):
                some = members.each[:_MOST_MEMBERS]
                member = (own[:, -1] * len(some)).astype(int)
                for number, flows in enumerate(some):
                    rows = np.flatnonzero((kind == index) & (member == number))
                    before = {key: column[rows] for key, column in values.items()}
                    drawn = (
                        _vent(flows, inputs, u[rows, :2])
                        if len(inputs) > 1
                        else {name: _quantiles(flows, inputs[0], u[rows, 0], before)}
                    )
                    for key, column in drawn.items():
                        values[key][rows] = column
        return values
