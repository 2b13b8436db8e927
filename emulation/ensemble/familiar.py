"""The defaults that a familiar name supplies. Nothing else treats one name unlike another."""

import re
from dataclasses import dataclass
from math import inf

VOLUME, FRICTION, DIRECTION = "volume", "basal_friction", "direction"
VENT = ("vent_x", "vent_y")
DEPTH = "height"


@dataclass(frozen=True)
class FamiliarInput:
    """What is taken for granted about an input, unless its file says otherwise."""

    unit: str = ""
    long_name: str = ""
    scale: str | None = None  # None leaves it to the runs.
    planning_scale: str = "linear"  # On which a new design is even.
    period: float | None = None
    limits: tuple[float, float] = (-inf, inf)  # Physical, and never reached.
    table: str | None = None  # Its own table in a scenario file.
    column: str | None = None  # Its heading in what Ghaut writes, where its name is ambiguous.
    compass: bool = False
    is_size: bool = False  # So rates refer to it, and flows above its range are understated.


INPUTS = {
    VOLUME: FamiliarInput(
        "m3", "flow volume", "log", "log", limits=(0, 1e13), table="volume", is_size=True
    ),
    FRICTION: FamiliarInput(
        "degree", "basal friction angle", planning_scale="log_tan", limits=(0, 90), table="friction"
    ),
    DIRECTION: FamiliarInput(
        "degree",
        "initiation direction, compass bearing (clockwise from grid north)",
        period=360.0,
        table="direction",
        column="bearing",
        compass=True,
    ),
    "internal_friction": FamiliarInput("degree"),
    VENT[0]: FamiliarInput("m"),
    VENT[1]: FamiliarInput("m"),
}
# The inputs that the papers chart, which lead wherever a view has room for two.
CHARTED = (VOLUME, DIRECTION)


def about_input(name: str) -> FamiliarInput:
    """Nothing is taken for granted about an unfamiliar name."""
    return INPUTS.get(name, FamiliarInput())


def names_an_id(name: str) -> bool:
    """Whether a name in lower case with underscores says that it holds the runs' ids."""
    thing = "run|sim|simulation|sample|case|job|scenario|realisation|realization|member"
    return bool(re.fullmatch(rf"id|(?:{thing})(?:_?(?:id|no|nr|num|number|name|hash))?", name))


def listing_order(name: str) -> tuple[int, str]:
    """A sort key: the familiar names as above, then the rest by name."""
    return (list(INPUTS).index(name) if name in INPUTS else len(INPUTS)), name


@dataclass(frozen=True)
class FamiliarQuantity:
    """How a quantity is spoken of. `worse` completes "flow … than"."""

    aliases: tuple[str, ...]
    noun: str
    long_name: str
    worse: str
    less_is_worse: bool = False


QUANTITIES = {
    DEPTH: FamiliarQuantity(("depth", "thickness"), "depth", "maximum flow height", "deeper"),
    "speed": FamiliarQuantity(("velocity",), "speed", "maximum flow speed", "faster"),
    "arrival_time": FamiliarQuantity(
        ("arrival",), "arrival time", "time of first arrival", "arriving sooner", less_is_worse=True
    ),
}
