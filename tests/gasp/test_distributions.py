import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from emulation import InputError, Predictive, censored_normal, log_normal, normal, truncated_normal
from emulation.gasp.distributions import EXP, EXPM1, SQUARE
from emulation.gasp.latent import Mixture, Normal, StudentT


@pytest.mark.parametrize(
    ("mean", "upper", "expected"),
    [
        (0.3, np.inf, (0.52957356831, 0.12842390624, 0.026801869427, 1.3468464596)),
        (0.3, 1.0, (0.44224799905, 0.07102154484, 0.023859427461, 0.94976394334)),
        (-10, np.inf, (0.024876534264, 0.00061581540376, 0.00063135472651, 0.091575896708)),
    ],
)
def test_truncated_reference_values(mean, upper, expected):
    value = truncated_normal(mean, 0.5, 0, upper)
    assert (value.mean(), value.var(), *value.interval()) == pytest.approx(expected, rel=1e-9)


def test_projected_and_log_normal_reference_values():
    value = censored_normal(0.3, 0.5)
    expected = (0.38433636612, 0.14902318808, 0.27425311775)
    assert (value.mean(), value.var(), value.cdf(0)) == pytest.approx(expected, rel=1e-10)
    assert value.cdf(-1e-9) == 0
    value = log_normal(0.3, 0.5)
    assert (value.mean(), value.var()) == pytest.approx((1.5295904197, 0.66451917202), rel=1e-10)
    assert value.median() == pytest.approx(np.exp(0.3))


@pytest.mark.parametrize("depth", [50, 1e3, 1e5])
def test_far_tail_is_exponential(depth):
    for sign, value in (
        (1, truncated_normal(-depth, 1)),
        (-1, truncated_normal(depth, 1, -np.inf, 0)),
    ):
        assert sign * value.mean() == pytest.approx(1 / depth, rel=2e-3)
        assert value.std() == pytest.approx(1 / depth, rel=2e-3)
        assert sign * value.median() == pytest.approx(np.log(2) / depth, rel=2e-3)
    assert censored_normal(-depth, 1).var() == 0
    assert censored_normal(-30, 1).sf(0) == pytest.approx(stats.norm.sf(30), rel=1e-9, abs=0)


@pytest.mark.parametrize("make", [censored_normal, truncated_normal])
def test_zero_sd_is_a_point_mass(make):
    value = make([-1.0, 0.0, 2.0], 0)
    for got in value.mean(), value.ppf(0.1), value.ppf(0.9):
        assert got == pytest.approx([0, 0, 2])
    assert value.var() == pytest.approx([0, 0, 0])
    assert value.cdf(0) == pytest.approx([1, 1, 0])
    assert value.sf(1) == pytest.approx([0, 0, 1])


def _latents():
    loc, scale = np.array(0.3), np.array(0.5)
    mixture = Mixture(Normal(np.array([-0.5, 0.2, 1.0]), scale))
    return [
        Predictive(Normal(loc, scale), 0, warp=SQUARE),
        Predictive(Normal(loc, scale), 0, warp=EXPM1),
        Predictive(Normal(loc, scale), 0, 0.8),
        Predictive(StudentT(loc, scale, 7), 0),
        Predictive(StudentT(loc, scale, 7), 0, truncated=True),
        Predictive(StudentT(loc, scale, 2), 0, 3, truncated=True),
        Predictive(StudentT(loc, scale, 1), 0, 3),
        Predictive(mixture, 0),
    ]


@pytest.mark.parametrize("value", _latents())
def test_moments_match_the_integral_of_the_tail(value):
    end = min(value.upper, 300)
    first, second = (
        integrate.quad(lambda y, k=k: k * y ** (k - 1) * value.sf(y), 0, end, limit=200)[0]
        for k in (1, 2)
    )
    assert (value.mean(), value.var()) == pytest.approx((first, second - first**2), rel=1e-5)
    assert value.cdf(value.ppf(0.8)) == pytest.approx(
        0.8, abs=1e-4 if isinstance(value.latent, Mixture) else 1e-9
    )


@given(st.floats(-40, 40), st.floats(0.01, 10), st.floats(0.01, 20), st.floats(0.001, 0.999))
def test_truncated_quantiles_invert_the_cdf(mean, sd, upper, p):
    value = truncated_normal(mean, sd, 0, upper)
    assert value.cdf(value.ppf(p)) == pytest.approx(p, abs=1e-5)
    assert value.cdf(upper / 3) + value.sf(upper / 3) == pytest.approx(1)
    assert 0 < value.var() <= min(sd**2, upper**2 / 12) * (1 + 1e-6)


@given(st.floats(-40, 40), st.floats(0.01, 10), st.floats(0.01, 20))
def test_truncated_moments_match_a_sum_over_the_density(mean, sd, upper):
    peak = np.clip(mean, 0, upper)
    reach = 30 * sd / max(1, abs(mean - peak) / sd)  # Beyond it the density is next to nothing.
    edges = np.linspace(max(peak - reach, 0), min(peak + reach, upper), 20_001)
    y = (edges[1:] + edges[:-1]) / 2
    weights = special.softmax(stats.norm.logpdf(y, mean, sd))
    spread = np.sqrt(weights @ (y - weights @ y) ** 2)
    value = truncated_normal(mean, sd, 0, upper)
    assert (value.mean(), value.std()) == pytest.approx((weights @ y, spread), abs=1e-3 * spread)


def test_impossible_requests_are_named():
    with pytest.raises(InputError, match="no mean"):
        Predictive(StudentT(np.array(0.0), np.array(1.0), 5), warp=EXP).mean()
    with pytest.raises(InputError, match="negative"):
        normal(0, -1)
    with pytest.raises(InputError, match="below the upper"):
        truncated_normal(0, 1, 2, 1)
