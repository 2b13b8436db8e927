"""A scenario's tables as TOML, and back."""

import json
import re
import tomllib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import tomli_w

from emulation import files
from emulation.errors import InputError
from emulation.scenario.estimates import PERCENTILES
from emulation.scenario.vent import MappedVent, NormalVent
lazy from emulation.scenario.vent_file import vent_table

# tomli_w would give an uncertain number a table of its own, so each passes through it as text.
_AS_TEXT = re.compile(r'"\\u0000(\{ p05 = [^"]*\})"')


def _tables_within(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    for part in list(value.values() if isinstance(value, dict) else value):
        if isinstance(part, dict | list):
            yield from _tables_within(part)


def loads(text: str, folder: Path | None) -> dict[str, Any]:
    """With any vent's `file` read from `folder`."""
    values = tomllib.loads(text)
    files.check_version(values.pop("format_version", files.FORMAT_VERSION))
    if not values:
        raise InputError("it is empty.")
    for table in _tables_within(values):
        if isinstance(table.get("kind"), str):
            table["kind"] = table["kind"].casefold()
        if isinstance(vent := table.get("vent"), dict) and "file" in vent:
            if folder is None:
                raise InputError("its vent names a file, which cannot be read from here.")
            vent |= vent_table(folder / str(vent.pop("file")))
    return values


def _compact(value: Any) -> Any:
    """With no empty table, and each uncertain number as text."""
    if isinstance(value, tuple):
        return list(map(_compact, value))
    if not isinstance(value, dict):
        return value
    if tuple(value) == PERCENTILES:
        return f"\0{{ {', '.join(f'{key} = {json.dumps(n)}' for key, n in value.items())} }}"
    return {key: _compact(part) for key, part in value.items() if part != {}}


def _text(tables: dict[str, Any]) -> str:
    return _AS_TEXT.sub(r"\1", tomli_w.dumps(_compact(tables)))


@lru_cache(maxsize=8)
def _vent_text(vent: NormalVent | MappedVent) -> str:
    """With a raster's rows each on one line, where tomli_w would give every number its own."""
    values = vent.model_dump(exclude_none=True, exclude_defaults=True)
    rows = "".join(f"    {list(row)},\n" for row in values.pop("weights", ()))
    text = _text({"vent": {"kind": vent.kind, **values}})
    return f"{text}weights = [\n{rows}]\n" if rows else text


def dumps(tables: dict[str, Any], vent: NormalVent | MappedVent | None) -> str:
    """The vent comes apart from the other tables, as a raster's text is worth keeping."""
    given = {key: value for key, value in tables.items() if value != ()}
    text = _text({"format_version": files.FORMAT_VERSION, **given})
    return f"{text}\n{_vent_text(vent)}" if vent else text
