import numpy as np
import pytest
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from emulation import Gasp, InputError, LogGasp, TruncatedGasp
from emulation.gasp.kernels import KERNELS, Kernel

RNG = np.random.default_rng(0)
X, NEW = RNG.random((25, 2)), RNG.random((40, 2))


def simulator(x):
    return np.sin(4 * x[:, 0]) + x[:, 1] ** 2 + 2


Y = simulator(X)


@pytest.mark.parametrize(
    ("name", "inputs", "theirs"),
    [
        ("squared_exponential", 2, kernels.RBF(0.4 / 2**0.5)),
        ("matern32", 1, kernels.Matern(0.4, nu=1.5)),
        ("matern52", 1, kernels.Matern(0.4, nu=2.5)),
        ("power_exponential", 1, kernels.Matern(0.4, nu=0.5)),
    ],
)
@pytest.mark.parametrize("known_trend", [True, False])
def test_agrees_with_scikit_learn(name, inputs, theirs, known_trend):
    x, new = X[:, :inputs], NEW[:, :inputs]
    options = {"beta": np.zeros(inputs + 1)} if known_trend else {"prediction": "normal"}
    ours = Gasp(kernel=name, power=1, ranges=0.4, variance=2, nugget=0.01, **options)
    prediction = ours.fit(x, Y).predict(new)
    kernel = 2 * theirs + kernels.WhiteKernel(0.02)
    if not known_trend:  # A vague prior on the coefficients stands in for a flat one.
        kernel += 1e6 * kernels.DotProduct(1)
    reference = GaussianProcessRegressor(kernel, optimizer=None, alpha=0).fit(x, Y)
    mean, sd = reference.predict(new, return_std=True)
    np.testing.assert_allclose(prediction.mean(), mean, atol=1e-5)
    np.testing.assert_allclose(prediction.std(), sd, atol=1e-5)


@pytest.mark.parametrize("kind", KERNELS)
def test_kernel_slope_is_the_derivative(kind):
    kernel, d = Kernel((kind,)), np.linspace(0.01, 2, 9)
    numeric = (
        np.log(kernel.factor(0, d / np.exp(1e-6)) / kernel.factor(0, d / np.exp(-1e-6))) / 2e-6
    )
    np.testing.assert_allclose(kernel.log_slope(0, d), numeric, rtol=1e-5)


@pytest.mark.parametrize("prior", ["reference", "jointly_robust"])
@pytest.mark.parametrize("kernel", ["squared_exponential", "matern52"])
def test_recovers_a_smooth_function(prior, kernel):
    emulator = Gasp(prior=prior, kernel=kernel).fit(X, Y)
    assert np.abs(emulator.predict(NEW).mean() - simulator(NEW)).mean() < 0.02
    np.testing.assert_allclose(emulator.predict(X).mean(), Y, atol=1e-5)


def test_periodic_kernel_has_no_seam():
    x = np.arange(10, 360, 30.0)
    at = Gasp(kernel="periodic").fit(x, np.cos(np.radians(x))).predict([0, 360, -720])
    assert at.mean() == pytest.approx([1, 1, 1], abs=0.01)
    assert np.ptp(at.mean()) < 1e-9


def test_student_t_has_the_right_scale_and_freedom():
    normal, t = (
        Gasp(ranges=0.3, prediction=p).fit(X, Y).predict(NEW) for p in ("normal", "student_t")
    )
    expected = stats.t(22, normal.mean(), normal.std() * np.sqrt(24 / 22))
    np.testing.assert_allclose(t.ppf(0.975), expected.ppf(0.975))
    np.testing.assert_allclose(t.var(), expected.var())


def test_fitted_nugget_finds_the_noise():
    x = np.repeat(np.linspace(0, 1, 20), 3)
    fit = Gasp(nugget="fit").fit(x, np.sin(6 * x) + RNG.normal(0, 0.1, 60)).posterior
    assert np.sqrt(fit.process.nugget * fit.variance) == pytest.approx(0.1, rel=0.3)


def test_repeated_runs_and_constant_data_fit():
    twice = Gasp().fit(np.vstack([X, X]), np.tile(Y, 2)).predict(NEW).mean()
    np.testing.assert_allclose(twice, Gasp().fit(X, Y).predict(NEW).mean())
    np.testing.assert_allclose(Gasp().fit(X, np.full(25, 3.0)).predict(NEW).mean(), 3, atol=1e-6)


def test_truncation_on_both_sides():
    far = NEW * 9 - 4
    plain = Gasp().fit(X, Y).predict(far)
    mean, sd = plain.mean(), plain.std()
    expected = stats.truncnorm((1 - mean) / sd, (4.1 - mean) / sd, mean, sd)
    found = TruncatedGasp(lower=1, upper=4.1).fit(X, Y).predict(far)
    assert (plain.cdf(1) > 0.1).any() and (plain.sf(4.1) > 0.1).any()
    np.testing.assert_allclose(found.interval(0.999), expected.interval(0.999), rtol=1e-6)
    np.testing.assert_allclose(found.mean(), expected.mean(), rtol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Gasp().fit(X, Y[:-1]), r"got \(25, 2\) and \(24,\)"),
        (lambda: Gasp().fit(X, np.r_[np.nan, Y[1:]]), "missing or infinite value in row 0"),
        (lambda: Gasp().fit(X[:3], Y[:3]), "needs over 3 runs"),
        (lambda: Gasp().fit([0, 0, 1, 2], [1, 2, 3, 4]), "nugget"),
        (lambda: Gasp().fit(X[:, [0, 0]], Y), "linear function"),
        (lambda: Gasp(kernel="rbf").fit(X, Y), "Unknown kernel"),
        (lambda: Gasp().predict(X), "not fitted"),
        (lambda: Gasp(ranges=1).fit(X[:9], Y[:9]).predict(np.ones((2, 3))), r"\(points, 2\)"),
        (lambda: LogGasp().fit(X, Y - 2), "positive outputs"),
        (lambda: TruncatedGasp().fit(X, -Y), "outside the bounds"),
        (lambda: Gasp().fit(np.ones(5001), np.ones(5001)), "limit is 5,000"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
