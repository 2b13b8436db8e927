"""Matching result files to the rows of a design table, by id."""

import re
from collections import defaultdict
from pathlib import Path

from emulation.ensemble.model import MAX_RUNS
from emulation.ensemble.rasters import is_result
from emulation.errors import InputError

_MOST_ENTRIES = 1_000_000


def find_results(folder: Path, pattern: str | None) -> list[Path]:
    """Relative paths, at any depth."""
    if not folder.is_dir():
        raise InputError(
            f"{folder} is not a folder of results. If it is an archive, unpack it first."
        )
    found = []
    for seen, path in enumerate(folder.rglob("*")):
        if (path.match(pattern) if pattern else is_result(path)) and path.is_file():
            found.append(path.relative_to(folder))
        if len(found) > 4 * MAX_RUNS or seen > _MOST_ENTRIES:
            raise InputError(f"{folder} holds too many files; the limit is {MAX_RUNS:,} runs.")
    if not found:
        raise InputError(
            f"{folder} holds no {pattern or 'pileheightrecord.*, .asc or .tif'} files."
        )
    return sorted(found)


def _numbers(path: Path) -> list[int]:
    # A lone TITAN2D run is numbered −1, which is no id: its folder has to say.
    return [int(digits) for digits in re.findall(r"\d+", re.sub(r"\.-0*1\b", "", path.as_posix()))]


def _by_number(paths: list[Path]) -> dict[str, list[Path]]:
    """The id is the number in the path that changes from file to file."""
    numbers = {path: found for path in paths if (found := _numbers(path))}
    depth = min(map(len, numbers.values()), default=0)
    columns = {tuple(found[-i] for found in numbers.values()) for i in range(1, depth + 1)}
    most = max((len(set(column)) for column in columns), default=0)
    best = [column for column in columns if len(set(column)) == most]
    if len(best) > 1 and len(numbers) > 1:
        raise InputError(
            f"Names such as {paths[0]} hold several numbers that could be the run's id. "
            "Rename them."
        )
    ids = best[0] if len(best) == 1 else [found[-1] for found in numbers.values()]
    grouped = defaultdict(list)
    for run, path in zip(ids, numbers, strict=True):
        grouped[str(run)].append(path)
    return grouped


def _by_name(ids: list[str], paths: list[Path]) -> dict[str, list[Path]]:
    """The id is the longest one that stands whole in the path."""
    choices = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    pattern, known = (
        re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])", re.IGNORECASE),
        {i.casefold(): i for i in ids},
    )
    grouped = defaultdict(list)
    for path in paths:
        for run in set(pattern.findall(path.as_posix())):
            grouped[known[run.casefold()]].append(path)
    return grouped


def match(
    ids: list[str] | None, rows: int, paths: list[Path], first_id: int | None
) -> dict[str, Path | None]:
    """Each run's id and its file, in the table's order. Rows without ids count from `first_id`."""
    named = ids is not None and not all(run.isdecimal() for run in ids)
    grouped = _by_name(ids, paths) if ids and named else _by_number(paths)
    if rows == len(paths) == 1 and not grouped:
        return {ids[0] if ids else "0": paths[0]}
    if ids is None:
        if first_id is None and ("0" in grouped) == (str(rows) in grouped):
            raise InputError(
                "The table has no run ids, and the files do not show whether its first row is "
                "run 0 or run 1. Give --first-id."
            )
        start = int("0" not in grouped) if first_id is None else first_id
        ids = [str(start + row) for row in range(rows)]
    for run in ids:
        if len(grouped.get(run, [])) > 1:
            first, second, *_ = grouped[run]
            raise InputError(
                f"Run {run} has several files, such as {first} and {second}. Choose with --pattern."
            )
    # R numbers rows from 1 and TITAN2D files from 0: each run would get its neighbour's inputs.
    for step in (-1, 1) if not named and set(ids) != set(grouped) and rows > 1 else ():
        if {str(int(run) + step) for run in ids} == set(grouped):
            raise InputError(
                f"The table's ids start at {min(map(int, ids))} but the files' at "
                f"{min(map(int, grouped))}, "
                "so every run may be off by one. Renumber one of them."
            )
    return {run: grouped[run][0] if run in grouped else None for run in ids}
