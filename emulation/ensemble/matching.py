"""Pairing the rows of a design table with their results, by the column that names them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from emulation.ensemble.design_table import RUN, DesignTable, IdColumn
from emulation.errors import InputError
from emulation.keywords import Keyword

Found = list[list[str]]  # For each row, the results that have its id.
_ID_COLUMN = Keyword("columns", {RUN: "COLUMN"})
_FIRST_ID = Keyword("first_id")


def _numbers(name: str) -> list[int]:
    # A lone TITAN2D run is numbered −1, which is no id: its folder has to say.
    return [int(digits) for digits in re.findall(r"\d{1,18}", re.sub(r"\.-0*1\b", "", name))]


def _changing_number(names: Sequence[str]) -> dict[str, int]:
    """For each name, the number in it that changes most; none if several change alike."""
    numbers = {name: found for name in names if (found := _numbers(name))}
    depth = min(map(len, numbers.values()), default=0)
    columns = {tuple(found[-i] for found in numbers.values()) for i in range(1, depth + 1)}
    most = max((len(set(column)) for column in columns), default=0)
    best = [column for column in columns if len(set(column)) == most]
    if len(numbers) == 1:
        return {name: found[-1] for name, found in numbers.items()}
    return dict(zip(numbers, best[0], strict=True)) if len(best) == 1 else {}


def _by_word(ids: Sequence[str], names: Sequence[str]) -> Found:
    """A result's id is the longest one that stands whole in its name."""
    words = [each.replace("\\", "/").casefold() for each in ids]
    choices = "|".join(map(re.escape, sorted(filter(None, words), key=len, reverse=True)))
    pattern = re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")
    grouped = defaultdict(list)
    for name in names:
        for word in set(pattern.findall(name.casefold())):
            grouped[word].append(name)
    return [grouped[word] for word in words]


def _count(found: Found) -> int:
    return sum(map(bool, found))


@dataclass(frozen=True)
class _Candidate:
    """What a column pairs. `shifted` is the most that it would pair if it were off by one."""

    column: IdColumn
    found: Found
    shifted: int = 0

    @property
    def merit(self) -> tuple[bool, int]:
        return self.column.familiar, max(_count(self.found), self.shifted)


class _Results:
    def __init__(self, names: Sequence[str]):
        self._names = names
        self.numbered = defaultdict[int | None, list[str]](list)
        for name, number in _changing_number(names).items():
            self.numbered[number].append(name)

    def at(self, numbers: Sequence[int | None], offset: int = 0) -> Found:
        return [[] if n is None else self.numbered.get(n + offset, []) for n in numbers]

    def attempt(self, column: IdColumn, first_id: int | None) -> _Candidate:
        """By whole words; or else by number, so that "sim 7" finds pileheightrecord.000007."""
        ids = column.values
        by_word = _by_word(ids, self._names) if not column.numeric else []
        known = _changing_number(ids)
        numbers = [known.get(each) for each in ids]
        offset = 0 if first_id is None else first_id - min(known.values(), default=0)
        found = self.at(numbers, offset)
        if 2 * _count(by_word) > _count(found):
            return _Candidate(column, by_word)
        shifts = (-1, 1) if first_id is None else (0,)
        return _Candidate(column, found, max(_count(self.at(numbers, offset + s)) for s in shifts))


def _best(attempts: list[_Candidate]) -> _Candidate:
    best = max(attempts, key=lambda each: each.merit)
    for other in attempts:
        if other.merit == best.merit and other.found != best.found:
            raise InputError(
                f"The columns {best.column.heading!r} and {other.column.heading!r} could each be "
                f"the runs' ids, and pair them differently. Choose with {_ID_COLUMN}."
            )
    if best.shifted > _count(best.found):
        raise InputError(
            f"The ids under {best.column.heading!r} match more results when they are all moved by "
            f"one, so every run may be off by one. Give {_FIRST_ID}: the number of the result that "
            "belongs to the lowest id."
        )
    return best


def _by_position(rows: int, results: _Results, first_id: int | None) -> _Candidate:
    if first_id is None:
        if (0 in results.numbered) == (rows in results.numbered):
            raise InputError(
                "The table has no run ids, and the results' names do not show whether its first "
                f"row is run 0 or run 1. Give {_FIRST_ID}."
            )
        first_id = int(0 not in results.numbered)
    numbers = range(first_id, first_id + rows)
    return _Candidate(IdColumn("", list(map(str, numbers)), familiar=False), results.at(numbers))


@dataclass(frozen=True)
class Pairing:
    """Each run's id and its result's name, in the table's order; and the ids' column, if any."""

    results: dict[str, str | None]
    heading: str | None

    def describe(self) -> str:
        """How the rows were paired, in a sentence."""
        if self.heading is None:
            return f"The table has no ids, so its rows count from {next(iter(self.results))}."
        return f"Rows are paired with results by the column {self.heading!r}."


def match(
    table: DesignTable, names: Sequence[str], first_id: int | None, *, numbered_from: int | None
) -> Pairing:
    """Pair each row of a table with one of the results' `names`, or with none.

    `first_id` is the number of the lowest id's result. If it is not given, `numbered_from` is
    taken, which the results may show for themselves, as a file's bands do.
    """
    rows = len(table.design)
    results = _Results(names)
    if rows == len(names) == 1 and not results.numbered:
        return Pairing({str(table.labels()[0]): names[0]}, None)
    first = numbered_from if first_id is None else first_id
    attempts = [results.attempt(column, first) for column in table.id_columns]
    likely = [each for each in attempts if 2 * each.merit[1] > min(rows, len(names))]
    if likely:
        chosen = _best(likely)
    elif doubted := [each for each in table.id_columns if each.familiar or first_id is None]:
        raise InputError(
            f"The column {doubted[0].heading!r} could be the runs' ids, but values such as "
            f"{doubted[0].values[0][:40]!r} do not match names such as {names[0]}. Name the ids "
            f"with {_ID_COLUMN}, or give {_FIRST_ID}: the number of the first run's result."
        )
    else:
        chosen = _by_position(rows, results, first)
    table.check_ids(chosen.column)
    pairs = dict(zip(chosen.column.values, chosen.found, strict=True))
    for run, found in pairs.items():
        if len(found) > 1:
            raise InputError(
                f"Run {run} has several files, such as {found[0]} and {found[1]}. "
                f"Choose with {Keyword('pattern')}."
            )
    paired = {run: found[0] if found else None for run, found in pairs.items()}
    return Pairing(paired, chosen.column.heading if likely else None)
