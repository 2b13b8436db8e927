"""A page's settings as the query of its address, and back."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ValidationError

from dashboard.app.parts import ALTERNATIVES, SOURCES, Table
from dashboard.app.settings import Settings, tables_of
from dashboard.app.tabs import TABS, ExampleOptions
from dashboard.app.workspace import Workspace
from dashboard.products import Comparison, Confidence, Probability
from emulation import InputError, Scenario
from emulation.hazard.causes import chosen_inputs
from emulation.scenario.section import validated
from emulation.scenario.tables import by_input

MAX_BYTES = 1_000_000
_DAMAGED = "it is damaged or incomplete."
# The faults that someone can type into a control, by the start of pydantic's names for them.
_TYPED = ("greater_than", "less_than", "too_short", "too_long", "value_error", "finite_number")


def encode(settings: Settings, defaults: Settings) -> str:
    """Compressed, so that the checksum catches a link that was cut short."""
    if settings == defaults:
        return ""
    packed = zlib.compress(settings.model_dump_json(exclude={"view"}).encode())
    return f"?view={settings.view}&state={base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def _unpack(text: str) -> Table:
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(base64.urlsafe_b64decode(f"{text}=="), MAX_BYTES)
        if not stream.eof:
            raise ValueError
        values = dict(json.loads(content))
        return values if "options" in values else _with_options(values)
    except (ValueError, TypeError, KeyError, RecursionError, zlib.error) as error:
        raise InputError(_DAMAGED) from error


def _with_options(flat: Table) -> Table:
    """A link of release 0.1.0 has every view's options among the other settings."""
    shared = {name: value for name, value in flat.items() if name in Settings.model_fields}
    others = {name: value for name, value in flat.items() if name not in shared}
    options = {tab.options.name: tab.options.own(others) for tab in TABS.values()}
    options[Comparison.name]["methods"] = list(
        dict.fromkeys([flat["reference"], *flat["compared"]])
    )
    options[ExampleOptions.name]["design"] = flat["example_design"]
    return shared | {"options": options}


def _was_typed(problem: Mapping[str, Any]) -> bool:
    steps = pairwise(problem["loc"])
    in_a_list = any(isinstance(key, int) and of not in (SOURCES, ALTERNATIVES) for of, key in steps)
    is_text = problem["type"] == "float_type" and isinstance(problem["input"], str)
    return (
        is_text
        or problem["type"].startswith(_TYPED)
        or (in_a_list and problem["type"] == "missing")
    )


def _check_editable(model: type[BaseModel], values: Table) -> None:
    """Wrong values are kept, for the page to flag. What no control could hold is refused."""
    try:
        model.model_validate(values)
    except ValidationError as error:
        if not all(map(_was_typed, error.errors())):
            raise InputError(_DAMAGED) from error


def _scenario(tables: Table, workspace: Workspace) -> Table:
    _check_editable(Scenario, tables)
    with suppress(InputError):
        tables = tables_of(validated(Scenario, tables).filled(workspace.scenario))
    if not {"h_crit", "time"} <= set(tables):
        raise InputError(_DAMAGED)
    known = {*workspace.fit.ensemble.design.values, *workspace.scenario.distributions}
    if unknown := {*by_input(tables), *tables.get("vent", {}).get("inputs", ())} - known:
        raise InputError(f"it is of runs that vary {min(unknown)}, which these do not.")
    return tables


def _settings(query: Mapping[str, Sequence[str]], workspace: Workspace) -> Settings:
    defaults = workspace.defaults
    if unknown := set(query) - {"view", "state"}:
        raise InputError(f"it has an unknown part, {min(unknown)[:40]!r}.")
    values = dict(defaults) | (_unpack(query["state"][0]) if "state" in query else {})
    if "view" in query:
        values["view"] = {"hazard": Probability.name}.get(query["view"][0], query["view"][0])
    settings = validated(Settings, values)
    options = {name: own | settings.options.get(name, {}) for name, own in defaults.options.items()}
    for tab in TABS.values():
        _check_editable(tab.options, options[tab.options.name])
    chosen_inputs(workspace.fit.ensemble, settings.charted)
    scenario = _scenario(settings.scenario, workspace)
    if shapes := options[Confidence.name]["shape_range"]:  # As release 0.1.0's links have it.
        options[Confidence.name]["shape_range"] = None
        with suppress(ValueError, TypeError):
            doubted = validated(Scenario, scenario).with_shapes(workspace.fit.ensemble, shapes)
            scenario = tables_of(doubted)
    return settings.model_copy(update={"scenario": scenario, "options": options})


def decode(query: Mapping[str, Sequence[str]], workspace: Workspace) -> tuple[Settings, str]:
    """The settings and no message, or the defaults and what was wrong."""
    # Mail and social sites add keys of their own to any link.
    ours = {k: v for k, v in query.items() if not (k.startswith("utm_") or k.endswith("clid"))}
    try:
        return _settings(ours, workspace), ""
    except InputError as error:
        return workspace.defaults, f"This link cannot be used, so the defaults are shown: {error}"
