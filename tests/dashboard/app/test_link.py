"""A link holds the whole state, valid or not."""

import base64
import json
import zlib
from urllib.parse import parse_qs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dashboard.app import link
from dashboard.app.settings import tables_of
from dashboard.app.tabs import TABS
from dashboard.app.workspace import Workspace
from emulation import Zone
from emulation.ensemble.geometry import Place

TYPED = st.floats(-1e12, 1e12) | st.sampled_from(["", "1,5", "<b>"])


@pytest.fixture(scope="module")
def workspace(fit):
    return Workspace.of(fit, None, None, None)


def opened(values, workspace, view="hazard"):
    state = base64.urlsafe_b64encode(zlib.compress(json.dumps(values).encode())).decode()
    return link.decode({"view": [view], "state": [state]}, workspace)


@given(st.sampled_from(list(TABS)), TYPED, TYPED, TYPED, TYPED)
def test_whatever_was_typed_comes_back(workspace, view, h_crit, minimum, years, chance):
    defaults = workspace.defaults
    volume = defaults.scenario["volume"] | {"minimum": minimum}
    height = defaults.options["height"] | {"probability": chance, "classes": [h_crit]}
    typed = {
        "view": view,
        "scenario": defaults.scenario
        | {"h_crit": h_crit, "volume": volume, "time": {"years": years}},
        "options": defaults.options | {"height": height},
        "places": (Place("Mine", 1.0, 2.0),),
        "zones": (Zone("Road", "LINESTRING (0 0, 1 1)"),),
    }
    settings = defaults.model_copy(update=typed)
    restored, message = link.decode(parse_qs(link.encode(settings, defaults)[1:]), workspace)
    assert (restored.model_dump(mode="json"), message) == (settings.model_dump(mode="json"), "")


@pytest.mark.parametrize(
    "damage",
    [
        {"volume": {"kind": "lahar"}},
        {"volume": {"kind": "pareto", "minimum": [1], "shape": 1}},
        {"volume": {"kind": "pareto"}},
        {"inputs": {"rain": {"kind": "fixed", "value": 1}}},
        {"time": 3},
        {"sources": [{"flows_per_year": 1}]},
    ],
)
def test_what_no_control_could_hold_gives_the_defaults(workspace, damage):
    values = workspace.defaults.model_dump(mode="json")
    settings, message = opened(values | {"scenario": values["scenario"] | damage}, workspace)
    assert settings == workspace.defaults and "the defaults are shown" in message


def test_a_link_of_the_first_release(workspace, paper):
    flat = {
        "scenario": tables_of(paper.replace(h_crit=2)),
        "method": "log",
        "compared": ["log", "count"],
        "reference": "count",
        "shape_range": [0.5, 0.7],
        "probability": 0.05,
        "volume": 3e7,
        "bearing": 90,
        "pinned": tables_of(paper),
        "web_relief": True,
        "example_method": 2,
        "example_design": None,
    }
    settings, message = opened(flat, workspace)
    assert (message, settings.view, settings.method) == ("", "probability", "log")
    assert settings.scenario["h_crit"] == 2
    assert settings.options["comparison"]["methods"] == ["count", "log"]
    assert settings.options["flow"]["flow"] == {"volume": 3e7, "bearing": 90}
    assert settings.scenario["volume"]["shape"] == {"p05": 0.5, "p50": 0.64, "p95": 0.7}
    assert settings.options["height"]["probability"] == 0.05
