import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from emulation.gasp import ep, together
from emulation.gasp.sites import Sites


@given(st.integers(0, 1000), st.floats(-1, 1), st.integers(1, 40))
def test_sharing_the_common_runs_gives_what_each_output_gives_alone(seed, level, outputs):
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(-2, 2, 30))
    covariance = np.exp(-np.abs(x[:, None] - x)) + 0.01 * np.eye(len(x))
    y = np.maximum(x + level + 0.3 * random.normal(size=(outputs, len(x))), 0)
    role = np.where(y > 0, ep.EXACT, ep.CENSORED).astype(np.int8)
    role[random.random(y.shape) < 0.01] = ep.MISSING
    found = together.condition(covariance, y, role, margin=2.0)
    for row in range(outputs):
        alone = Sites.empty(len(x))
        alone.update(covariance, y[row], role[row], margin=2.0, tolerance=0.1)
        np.testing.assert_allclose([found.mean[row], found.spread[row]], alone.at_runs, atol=1e-6)
        np.testing.assert_allclose(found.sd[row], alone.sd, rtol=1e-6)
