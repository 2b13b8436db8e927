"""A scenario's tables as they were typed: its sources and alternatives, and editing within one.

A *part* is the scenario itself, a source or an alternative. Its `Keys` lead to it.
"""

from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from emulation.scenario.estimates import Keys
from emulation.scenario.tables import TABLES, by_input

Table = dict[str, Any]

SOURCES, ALTERNATIVES = "sources", "alternatives"
FLOW_KEYS = {*TABLES.values(), "inputs", "vent"}


def every_part(tables: Table, at: Keys = ()) -> Iterator[tuple[Keys, Table]]:
    """Itself first."""
    yield at, tables
    for kind in SOURCES, ALTERNATIVES:
        for index, part in enumerate(tables.get(kind) or ()):
            yield from every_part(part, (*at, kind, index))


def part_at(tables: Table, at: Keys) -> Any:
    """Or whatever else is there."""
    return reduce(getitem, at, tables)  # type: ignore[arg-type]


def put(tables: Any, at: Keys, value: Any) -> Any:
    """A copy, with another value at some keys."""
    if not at:
        return value
    copy = tables.copy()
    copy[at[0]] = put(tables[at[0]], at[1:], value) if at[1:] else value
    return copy


def as_seen(tables: Table, at: Keys) -> tuple[dict[str, Table], Table | None]:
    """A part's distributions by input, and its vent, with all that it inherits."""
    inputs: dict[str, Table] = {}
    vent = None
    for depth in range(0, len(at) + 1, 2):
        part = part_at(tables, at[:depth])
        own = by_input(part)
        vent = part.get("vent") or (vent if vent and not own.keys() & vent["inputs"] else None)
        inputs = {n: t for n, t in (inputs | own).items() if not (vent and n in vent["inputs"])}
    return inputs, vent


def _is_weight(value: Any) -> bool:
    return isinstance(value, int | float) and value > 0


def weighed(alternatives: list[Table], fixed: int | None = None) -> list[Table]:
    """With weights that sum to 1, of which one may be `fixed`; or as they are, if none could."""
    weights = [each["weight"] for each in alternatives]
    if not all(map(_is_weight, weights)):
        return alternatives
    taken = 0 if fixed is None else weights[fixed]
    if taken >= 1 or sum(weights) == taken:
        return alternatives
    factor = (1 - taken) / (sum(weights) - taken)
    return [
        each if index == fixed else each | {"weight": float(f"{factor * each['weight']:.3g}")}
        for index, each in enumerate(alternatives)
    ]
