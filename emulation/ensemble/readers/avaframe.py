"""AvaFrame's peak files, whose names end in the quantity that they hold."""

from dataclasses import replace
from pathlib import Path

from emulation.ensemble.quantity import Quantity
from emulation.errors import InputError
from emulation.keywords import Keyword

_RESULTS = {"pft": Quantity(), "ppr": Quantity("pressure", "kPa"), "pfv": Quantity("speed", "m/s")}


def _held(path: Path) -> Quantity | None:
    return _RESULTS.get(Path(path.name.removesuffix(".gz")).stem.rpartition("_")[2])


def wrote(paths: list[Path]) -> bool:
    """Whether the results are all peak thickness, pressure or velocity."""
    return all(map(_held, paths))


def unit_of(path: Path) -> str:
    """The unit in which AvaFrame writes such a file."""
    return (_held(path) or Quantity()).unit


def choose(paths: list[Path], wanted: Quantity | None) -> tuple[Quantity, list[Path]]:
    """The `wanted` quantity, or the only one, with its files."""
    held = {quantity.name: quantity for path in paths if (quantity := _held(path))}
    if wanted and wanted.name in held:
        chosen = held[wanted.name]
    elif len(held) == 1 and not (wanted and wanted.name in {q.name for q in _RESULTS.values()}):
        (chosen,) = held.values()
    else:
        nouns = " and ".join(sorted(quantity.noun for quantity in held.values()))
        raise InputError(
            f"These AvaFrame results hold {nouns}. Choose one with {Keyword('quantity')}."
        )
    named = replace(wanted, unit=wanted.unit or chosen.unit) if wanted else chosen
    return named, [path for path in paths if _held(path) == chosen]
