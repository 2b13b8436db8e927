"""A grid too large to hold is mapped a slab at a time, and has a coarse stand-in."""

from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.nested import doubtful
from emulation import hazard, risk
from emulation.grid import emulator, overview
from emulation.hazard import predictions


@pytest.fixture
def as_vast(fit, monkeypatch):
    """Makes the same fit again, to be treated as vast, with room for only a few batches."""

    def make():
        monkeypatch.setattr(emulator, "VAST_CELLS", 10)
        monkeypatch.setattr(predictions, "_PASSING", predictions.BatchCache(12_000_000))
        vast = replace(fit, emulators={"censored": replace(fit.emulator())})
        assert len(vast.emulator().slabs) > 5
        return vast

    return make


PRODUCTS = {
    "probability": hazard.probability,
    "confidence": hazard.confidence,
    "height": hazard.height,
    "one flow": lambda fit, scenario: hazard.single_flow(fit, scenario, volume=1e7, bearing=250),
    "doubts": lambda fit, scenario: hazard.probability(fit, doubtful(scenario)),
    "places": hazard.places,
    "zones": hazard.zones,
    "risk": risk.individual,
}


@pytest.mark.parametrize("name", PRODUCTS)
def test_slabs_give_what_the_whole_does(fit, paper, as_vast, name):
    whole = PRODUCTS[name](fit, paper)
    by_slab = PRODUCTS[name](as_vast(), paper)
    xr.testing.assert_allclose(by_slab, whole, rtol=1e-3, atol=1e-7)
    assert by_slab.attrs["events"] == whole.attrs["events"]
    error = whole.attrs.get("sampling_error", 0)
    assert by_slab.attrs.get("sampling_error", 0) == pytest.approx(error, rel=1e-3)


def test_an_overview_of_few_cells_is_the_map_of_those_cells(fit, paper):
    rows, columns = slice(4, 20), slice(3, 15)
    part = hazard.probability(overview.overview(fit, ["censored"], rows, columns), paper)
    whole = hazard.probability(fit, paper)
    xr.testing.assert_allclose(part, whole.isel(y=rows, x=columns), rtol=0.02, atol=1e-6)
    assert part.attrs["limits"] == whole.attrs["limits"]


@given(st.integers(0, 20), st.integers(0, 12), st.integers(4, 150))
def test_each_block_has_the_cell_that_most_runs_reach(fit, row, column, most):
    rows, columns = slice(row, 33), slice(column, None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overview, "MOST_CELLS", most)
        coarse = overview.overview(fit, ["count"], rows, columns).ensemble
    grid = fit.ensemble.grid
    x, y = np.meshgrid(grid.x[columns], grid.y[rows])
    # A cell on the edge between two blocks may be in either.
    around = [coarse.grid.cells_at(x + dx, y + dy) for dx in (-1, 1) for dy in (-1, 1)]
    shown = np.max([coarse.wet_runs.flat[cells] for cells in around], axis=0)
    assert np.min(around) >= 0
    assert (shown >= fit.ensemble.wet_runs[rows, columns]).all()
    assert coarse.wet_runs.size <= max(most, 4) * 1.5


def test_an_overview_of_dry_ground_is_of_the_whole_grid(fit):
    assert not fit.ensemble.wet_runs[-2:, :2].any()
    coarse = overview.overview(fit, ["censored"], slice(30, 32), slice(0, 2))
    assert coarse.ensemble.grid.matches(fit.ensemble.grid)


def test_an_overview_does_not_evict_the_predictions_of_the_whole(fit, paper, monkeypatch):
    monkeypatch.setattr(predictions, "KEPT", predictions.BatchCache(1))
    hazard.probability(fit, paper)
    hazard.probability(overview.overview(fit, ["censored"], slice(None), slice(None)), paper)
    assert not hazard.probability(fit.draft(), paper).attrs["draft"]
