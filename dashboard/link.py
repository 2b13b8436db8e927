"""A page's settings as the query of its address, and back."""

import base64
import json
import zlib
from collections.abc import Mapping, Sequence

from dashboard.state import Settings, Workspace, tables_of
from emulation import InputError
from emulation.hazard.causes import chosen_inputs
from emulation.scenario.section import validated

MAX_BYTES = 1_000_000


def encode(settings: Settings, defaults: Settings) -> str:
    """Compressed, so that the checksum catches a link that was cut short."""
    if settings == defaults:
        return ""
    packed = zlib.compress(settings.model_dump_json(exclude={"view"}).encode())
    return f"?view={settings.view}&state={base64.urlsafe_b64encode(packed).decode().rstrip('=')}"


def _unpack(text: bytes) -> dict[str, object]:
    try:
        stream = zlib.decompressobj()
        content = stream.decompress(base64.urlsafe_b64decode(text + b"=="), MAX_BYTES)
        if not stream.eof:
            raise ValueError
        return dict(json.loads(content))
    except (ValueError, TypeError, RecursionError, zlib.error) as error:
        raise InputError("it is damaged or incomplete.") from error


def decode(query: Mapping[str, Sequence[bytes]], workspace: Workspace) -> tuple[Settings, str]:
    """The settings and no message, or the defaults and what was wrong."""
    # Mail and social sites add keys of their own to any link.
    query = {
        key: value
        for key, value in query.items()
        if not key.startswith("utm_") and not key.endswith("clid")
    }
    try:
        if unknown := set(query) - {"view", "state"}:
            raise InputError(f"it has an unknown part, {min(unknown)[:40]!r}.")
        values = dict(workspace.defaults) | (_unpack(query["state"][0]) if "state" in query else {})
        if "view" in query:
            values["view"] = query["view"][0].decode(errors="replace")
        settings = validated(Settings, values)
        scenario = settings.checked_scenario()
        for each in scenario.replace(time={}), settings.pinned:
            each.completed(workspace.fit.ensemble)
        chosen_inputs(workspace.fit.ensemble, settings.charted)
        whole = tables_of(scenario.filled(workspace.scenario))
        return settings.model_copy(update={"scenario": whole}), ""
    except InputError as error:
        return workspace.defaults, f"This link cannot be used, so the defaults are shown: {error}"
