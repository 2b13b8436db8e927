import numpy as np
import pytest
from scipy import integrate, stats

from emulation import InputError, censored_normal, normal, score
from emulation.gasp.scores import crps


def test_scores_by_hand():
    table = score(censored_normal([0.0, 5.0], 1.0), [0.0, 2.0], h_crit=1.0)
    assert table.loc["dry"].to_dict() == pytest.approx(
        {
            "points": 1,
            "rmspe": stats.norm.pdf(0),
            "coverage": 1,
            "interval_length": 1.96,
            "p_zero": 0.5,
            "brier": stats.norm.sf(1) ** 2,
            "crps": (2**0.5 - 1) / (2 * np.pi**0.5),
        },
        rel=0.01,
    )
    assert table.loc["wet", ["rmspe", "coverage"]].tolist() == pytest.approx([3, 0], abs=1e-6)
    assert table.loc["all", "coverage"] == 0.5


@pytest.mark.parametrize("truth", [0.0, 0.4, 3.0])
@pytest.mark.parametrize("value", [normal(0.3, 0.5), censored_normal(0.3, 0.5)])
def test_crps_matches_its_definition(value, truth):
    below = integrate.quad(lambda y: value.cdf(y) ** 2, -9, truth, points=[0])[0]
    above = integrate.quad(lambda y: value.sf(y) ** 2, truth, 9)[0]
    assert crps(value, truth) == pytest.approx(below + above, rel=0.01)


def test_shapes_must_agree():
    with pytest.raises(InputError, match="shape"):
        score(normal([0, 1], 1), [[0], [1]])
