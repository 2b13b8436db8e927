import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.gaussian_process.kernels import Matern

from emulation import CensoredGasp, Predictive, score, truncated_normal
from emulation.gasp import ep
from emulation.gasp.evidence import Evidence
from emulation.gasp.kernels import Kernel
from emulation.gasp.metric import MetricFamily, MetricKernel
from emulation.gasp.product import ProductFamily
from emulation.gasp.sampling import negative_normal
from emulation.gasp.sites import Sites


def case(seed, runs=30, inputs=2):
    rng = np.random.default_rng(seed)
    x, new = rng.random((runs, inputs)), rng.random((60, inputs))
    y, truth = (np.maximum(np.sin(4 * p[:, 0]) + p[:, -1] - 0.9, 0) for p in (x, new))
    return x, y, new, truth


def test_sampler_matches_rejection():
    mean, cov = np.array([0.5, -0.2, 0.3]), np.array([[1, 0.9, 0.3], [0.9, 1, 0.5], [0.3, 0.5, 1]])
    kept = np.random.default_rng(0).multivariate_normal(mean, cov, 400_000)
    kept = kept[(kept <= 0).all(axis=1)]
    draws = negative_normal(mean, np.linalg.cholesky(cov), np.ones(3), -np.ones(3), 50_000, 0)
    assert draws.max() <= 0
    np.testing.assert_allclose(draws.mean(axis=0), kept.mean(axis=0), atol=0.015)
    np.testing.assert_allclose(np.cov(draws.T), np.cov(kept.T), atol=0.015)


@pytest.mark.parametrize("depth", [0.5, 1e4])
def test_sampler_reaches_far_into_the_tail(depth):
    draws = negative_normal(np.array([depth]), np.eye(1), np.ones(1), -np.ones(1), 20_000, 0)
    expected = truncated_normal(depth, 1, -np.inf, 0)
    assert (draws.mean(), draws.std()) == pytest.approx((expected.mean(), expected.std()), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_ep_matches_the_exact_sampler(seed):
    x, y, new, _ = case(seed)
    approximate = CensoredGasp().fit(x, y).predict(new)
    exact = CensoredGasp(inference="exact", draws=5000).fit(x, y).predict(new)
    mean, variance = exact.latent.projected_moments()
    assert np.abs((approximate.latent.loc - mean) / np.sqrt(variance)).max() < 0.1
    # EP is known to understate the sd a little, deep in the dry region where the latent is skewed.
    np.testing.assert_allclose(approximate.latent.scale, np.sqrt(variance), rtol=0.1)
    assert np.abs(approximate.cdf(0) - exact.cdf(0)).mean() < 0.01


def evidence_case():
    x, y, _, _ = case(1, runs=12)
    role = np.where(y > 0, ep.EXACT, ep.CENSORED).astype(np.int8)
    return ProductFamily.for_design(x, Kernel(("matern52", "squared_exponential"))), x, y, role


def test_marginal_likelihood_matches_the_orthant_probability():
    family, x, y, role = evidence_case()
    k, sites = family.expand(np.log([0.5, 0.7, 0.01]), x).covariance, Sites.empty(12)
    got = sites.update(k, y, role, margin=np.inf, tolerance=1e-6)
    k, wet = k * sites.sd**2, y > 0
    gain = np.linalg.solve(k[wet][:, wet], k[wet][:, ~wet]).T
    dry = stats.multivariate_normal(
        gain @ y[wet], k[~wet][:, ~wet] - gain @ k[wet][:, ~wet], seed=0
    )
    expected = stats.multivariate_normal(cov=k[wet][:, wet]).logpdf(y[wet]) + dry.logcdf(y[~wet])
    assert got == pytest.approx(expected, abs=0.05)  # EP is an approximation.


@pytest.mark.parametrize("dry", [ep.CENSORED, ep.EXACT, ep.MISSING])
@pytest.mark.parametrize("kernel", ["product", "metric"])
def test_gradient_matches_finite_differences(kernel, dry):
    family, x, y, _ = evidence_case()
    theta = np.log([0.5, 0.7, 0.01])
    if kernel == "metric":
        family = MetricFamily(np.array([False, True]))
        prior = family.prior(flexible=True, amplitude=np.array([0.4]))
        theta = np.random.default_rng(0).normal(prior.centre, prior.spread / 2)
    outputs = np.array([y, np.maximum(y - 0.2, 0) * 2])
    role = np.where(outputs > 0, ep.EXACT, dry).astype(np.int8)
    evidence = Evidence(family, x, outputs, role, theta, np.inf)
    numeric = [
        (evidence(theta + step)[0] - evidence(theta - step)[0]) / 0.04
        for step in 0.02 * np.eye(len(theta))
    ]
    np.testing.assert_allclose(evidence(theta)[1], numeric, atol=0.06, rtol=0.01)


def test_the_metric_kernel_is_a_matern_of_the_distance_round_the_circle():
    family = MetricFamily(np.array([False, True]))
    centre = family.prior(flexible=False, amplitude=None).centre
    theta = family.parameters(centre)._replace(log_scale=np.log([2.0, 3.0])).flat()
    x = np.random.default_rng(0).random((20, 2))
    angle = 2 * np.pi * x[:, 1]
    h = np.column_stack([np.ones(20), x[:, 0] - 0.5, np.cos(angle) / 2, np.sin(angle) / 2])
    expected = Matern([1 / 2, 1 / 3, 1 / 3], nu=1.5)(h[:, 1:]) + h @ h.T / 2
    kernel = MetricKernel(family.periodic, theta)
    z, trend, _ = kernel.place(x)
    np.testing.assert_allclose(kernel.correlation(z, z) + trend @ trend.T, expected, atol=1e-9)
    np.testing.assert_allclose(family.expand(theta, x).covariance, expected + 0.003 * np.eye(20))


def test_the_posterior_at_the_runs_is_that_of_the_equivalent_regression():
    family, x, y, role = evidence_case()
    role[3] = ep.MISSING
    k, sites = family.expand(np.log([0.5, 0.7, 0.01]), x).covariance, Sites.empty(12)
    sites.update(k, y, role, margin=2.0)
    runs, values, noise = sites.observations(y, role)
    gain = np.linalg.solve(k[runs][:, runs] + np.diag(noise), k[runs])
    variance = sites.sd**2 * np.diag(k - k[:, runs] @ gain)
    assert 3 not in runs
    np.testing.assert_allclose(sites.at_runs[0], values @ gain, atol=1e-9)
    np.testing.assert_allclose(sites.at_runs[1] ** 2, variance, atol=1e-9)


@pytest.mark.parametrize("z", [-19.999, -20.001, -300.0, 12.0])
def test_site_is_stable_in_the_tails(z):
    precision, value, log_mass = ep._match_site(-z, 1.0)
    tilted = truncated_normal(-z, 1, -np.inf, 0)
    assert 1 / (1 + precision) == pytest.approx(tilted.var(), rel=1e-4)
    assert (precision * value - z) / (1 + precision) == pytest.approx(tilted.mean(), rel=1e-4)
    assert log_mass == pytest.approx(stats.norm.logcdf(z))


@pytest.mark.parametrize("inputs", [1, 3, 6])
def test_any_number_of_inputs(inputs):
    x, y, new, truth = case(0, runs=80, inputs=inputs)
    table = score(CensoredGasp().fit(x, y).predict(new), truth)
    assert table.loc["all", "rmspe"] < 0.05
    assert table.loc["dry", "p_zero"] > 0.9


@pytest.mark.parametrize("inference", ["ep", "exact"])
@pytest.mark.parametrize(("power", "scale"), [(1, "linear"), (2, "sqrt")])
def test_the_likelihood_finds_the_scale(power, scale, inference):
    x, y, new, truth = case(0, runs=60)
    emulator = CensoredGasp(threshold=3, inference=inference, draws=300).fit(x, 3 + y**power)
    assert emulator.fitted_scale == scale
    np.testing.assert_allclose(emulator.predict(new).mean(), 3 + truth**power, atol=0.06)


@settings(max_examples=10)
@given(st.floats(-50, 50), st.floats(1e-3, 1e4), st.floats(1e-3, 1e6))
def test_units_and_threshold_do_not_matter(threshold, y_unit, x_unit):
    x, y, new, _ = case(2)
    plain = CensoredGasp().fit(x, y).predict(new)
    moved = CensoredGasp(threshold=threshold).fit(x * x_unit + 7, y * y_unit + threshold)
    moved = moved.predict(new * x_unit + 7)
    np.testing.assert_allclose(moved.cdf(threshold), plain.cdf(0), atol=0.01)
    np.testing.assert_allclose((moved.mean() - threshold) / y_unit, plain.mean(), atol=0.01)


@pytest.mark.parametrize("inference", ["ep", "exact"])
@pytest.mark.parametrize("wet", [0, 1, 20])
def test_degenerate_outputs(wet, inference):
    x = np.linspace(0, 1, 20)
    emulator = CensoredGasp(inference=inference, draws=300).fit(x, 2.0 * (np.arange(20) < wet))
    at = emulator.predict([0.0, 1.0])
    assert isinstance(at, Predictive)
    assert at.mean() == pytest.approx([2 * (wet > 0), 2 * (wet == 20)], abs=0.5)


@pytest.mark.parametrize(("site", "brier"), [(19, 0.05), (22, 0.075)])
def test_aluto_cross_validation(outside, site, brier):
    table = pd.read_csv(outside / f"aluto_site{site}.csv")
    x, y = table.drop(columns="y").to_numpy(), table["y"].to_numpy()
    exceed, zero = np.empty(len(y)), np.empty(len(y))
    for fold in range(5):
        held = np.arange(len(y)) % 5 == fold
        prediction = CensoredGasp().fit(x[~held], y[~held]).predict(x[held])
        exceed[held], zero[held] = prediction.sf(1.0), prediction.cdf(0.0)
    print(f"Brier {np.mean((exceed - (y > 1)) ** 2):.3f}, P(zero) {zero[y == 0].mean():.3f}")
    assert np.mean((exceed - (y > 1)) ** 2) <= brier
    assert zero[y == 0].mean() >= 0.78
