"""Where maps and their labels go."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg

from dashboard import plot
from dashboard.export import figure
from dashboard.plots import arranging
from emulation.ensemble.geometry import Grid, Place


@given(st.integers(1, 8), st.integers(2, 40), st.floats(0.3, 4))
def test_no_other_arrangement_would_make_the_maps_larger(count, width, shape):
    grid = Grid(np.arange(width), np.arange(10))

    def size(across):
        return min(shape / across / width, 1 / -(-count // across) / 10)

    best = max(map(size, range(1, count + 1)))
    assert size(arranging.columns(count, grid, shape)) == pytest.approx(best)


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from(["probability", "confidence"]))
def test_a_figures_labels_never_collide(fit, seed, product):
    rng = np.random.default_rng(seed)
    west, south, east, north = fit.ensemble.grid.bounds
    names = rng.choice(["Wm", "lil", "St John's Village", "WWWWWW", "Old Towne"], 60).tolist()
    places = [Place(n, rng.uniform(west, east), rng.uniform(south, north)) for n in names]
    result = plot(fit, product, places=places)
    result.render("svg")  # It loads the back end.
    drawn = figure._maps("", result.layers, result.scenery).figure
    renderer = FigureCanvasAgg(drawn).get_renderer()
    texts = [text for text in drawn.axes[0].texts if text.get_visible() and text.get_text() != "N"]
    boxes = [text.get_window_extent(renderer) for text in texts]
    assert len(boxes) > 6
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert all(drawn.axes[0].bbox.contains(*corner) for box in boxes for corner in box.corners())
