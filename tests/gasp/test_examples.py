"""The papers' examples, against their tables, and values worked out apart from Ghaut."""

import numpy as np
import pytest
from scipy import stats

from emulation import CensoredGasp, Gasp, LogGasp, score, suggest_points
from emulation.gasp.examples import POSITIVE, ZERO_INFLATED

COLUMNS = ["rmspe", "coverage", "interval_length"]
X = np.array(ZERO_INFLATED.design)
Y = ZERO_INFLATED.simulator(X)
DRY, WET = [0, 1, 2, 3, 4], [5, 6, 7, 8]
# The range, the variance and the trend's two coefficients.
WITHOUT_ZEROS = 0.742359, 4.157475, 0.39157, 4.26403
WITH_ZEROS = 0.369513, 0.273230, 0.75523, 1.09085


def scores(example, emulator):
    return score(example.predict(emulator), example.simulator(example.test))[COLUMNS].to_numpy()


def parameters(emulator):
    fit = emulator.posterior
    return (fit.process.ranges[0], fit.variance, *fit.beta)


def test_2020_hyperparameters():
    a, b = (parameters(ZERO_INFLATED.fit(m)) for m in ("(a) without zeros", "(b) with zeros"))
    assert a == pytest.approx(WITHOUT_ZEROS, rel=1e-4)
    assert b == pytest.approx(WITH_ZEROS, rel=1e-4)


@pytest.mark.parametrize(
    ("method", "printed", "unmatched"),
    [
        # The first two lengths cannot both be right: Tables 2 and 3 imply 0.335 for Table 1.
        (
            "(a) without zeros",
            [(0.204, 1, 0.729), (0.235, 1, 0.412), (0.184, 1, 0.283)],
            [0.729, 0.412],
        ),
        # These coverages differ by three test points, which are at the very edge of their interval.
        (
            "(b) with zeros",
            [(0.197, 0.413, 0.104), (0.012, 0.963, 0.023), (0.254, 0.042, 0.157)],
            [0.413, 0.963],
        ),
        ("(c) censored, exact", [(0.032, 1, 0.067), (0, 1, 0), (0.042, 1, 0.112)], []),
    ],
)
def test_2020_tables_1_to_3_as_printed(method, printed, unmatched):
    got = scores(ZERO_INFLATED, ZERO_INFLATED.fit(method))
    matched = np.isclose(got, printed, rtol=0, atol=0.005)
    assert np.array(printed)[~matched].tolist() == unmatched


def textbook_latent(given, exact, censored):
    """The mean and sd at the test points, by dense algebra and, for `censored` runs, plain EP."""
    width, variance, *beta = given
    x = np.r_[X, ZERO_INFLATED.test]
    mean = beta[0] + beta[1] * x
    covariance = variance * np.exp(-((np.subtract.outer(x, x) / width) ** 2))

    values, noise = Y.copy(), np.zeros(len(Y))
    noise[censored] = 1e12

    def observing(which):
        among = covariance[np.ix_(which, which)] + np.diag(noise[which])
        gain = np.linalg.solve(among, covariance[which])
        left = np.diag(covariance - covariance[:, which] @ gain)
        return mean + (values[which] - mean[which]) @ gain, np.sqrt(left.clip(1e-20))

    for run in 12 * censored:
        others = [each for each in exact + censored if each != run]
        loc, scale = (each[run] for each in observing(others))
        tilted = stats.truncnorm(-np.inf, -loc / scale, loc, scale)
        noise[run] = 1 / max(1 / tilted.var() - 1 / scale**2, 1e-12)
        values[run] = tilted.mean() + noise[run] * (tilted.mean() - loc) / scale**2
    return [each[len(X) :] for each in observing(exact + censored)]


@pytest.mark.parametrize(
    ("method", "given", "exact", "censored"),
    [
        ("(a) without zeros", WITHOUT_ZEROS, WET, []),
        ("(b) with zeros", WITH_ZEROS, DRY + WET, []),
        ("(c) censored, EP", WITHOUT_ZEROS, WET, DRY),
    ],
)
def test_2020_scores_that_the_paper_does_not_give(method, given, exact, censored):
    """It has none for EP, and four of its others do not follow from its recipe."""
    loc, scale = textbook_latent(given, exact, censored)
    truth = ZERO_INFLATED.simulator(ZERO_INFLATED.test)
    mean = loc * stats.norm.cdf(loc / scale) + scale * stats.norm.pdf(loc / scale)
    lower, upper = np.maximum(stats.norm.interval(0.95, loc, scale), 0)
    held = (lower - 1e-7 <= truth) & (truth <= upper + 1e-7)
    expected = [
        (
            np.sqrt(np.mean((mean - truth)[rows] ** 2)),
            held[rows].mean(),
            (upper - lower)[rows].mean(),
        )
        for rows in (truth >= 0, truth == 0, truth > 0)
    ]
    got = scores(ZERO_INFLATED, ZERO_INFLATED.fit(method))
    np.testing.assert_allclose(got, expected, atol=1e-4)


def test_2020_default_recipe_scores_worse_on_nine_points():
    default, paper = (
        scores(ZERO_INFLATED, ZERO_INFLATED.fit(method))[0]
        for method in ("censored, default recipe", "(c) censored, EP")
    )
    assert default[0] > paper[0]
    assert default[1] > 0.95


def test_2020_latent_at_the_edge_of_the_flow():
    at = [-0.2, -0.15, -0.1]
    ep = CensoredGasp(recipe="paper").fit(X, Y).predict(at)
    np.testing.assert_allclose(ep.latent.loc, [-0.268359, 0.127563, 0.468099], atol=2e-5)
    np.testing.assert_allclose(ep.latent.scale, [0.230438, 0.181127, 0.137996], atol=2e-5)
    np.testing.assert_allclose(ep.cdf(0), [0.877901, 0.240630, 0.000347], atol=5e-5)
    exact = CensoredGasp(recipe="paper", inference="exact", draws=200_000).fit(X, Y).predict(at)
    mean, variance = exact.latent.projected_moments()
    np.testing.assert_allclose(mean, [-0.268, 0.128, 0.468], atol=0.003)  # sampling noise
    np.testing.assert_allclose(np.sqrt(variance), [0.231, 0.181, 0.138], atol=0.003)
    np.testing.assert_allclose(exact.cdf(0), [1, 0.206, 0.007], atol=0.003)
    assert ZERO_INFLATED.fit("(a) without zeros").predict(-0.2).cdf(0) == pytest.approx(
        0.128, abs=1e-3
    )


def test_2020_at_a_fixed_range():
    plain = Gasp(ranges=0.75).fit(X[5:], Y[5:])
    assert parameters(plain)[1:] == pytest.approx((4.3498620451, 0.3846624352, 4.3389339299))
    at = plain.predict(-0.2)
    assert (at.mean()[0], at.std()[0]) == pytest.approx((0.6140672258, 0.5347123932))
    options = {"recipe": "paper", "ranges": 0.75}
    latent = CensoredGasp(**options).fit(X[4:], Y[4:]).predict(-0.15).latent
    assert (latent.loc[0], latent.scale[0]) == pytest.approx((0.1319498153, 0.1792395819))
    exact = (
        CensoredGasp(**options, inference="exact", draws=500_000).fit(X[4:], Y[4:]).predict(-0.15)
    )
    assert (exact.cdf(0)[0], exact.mean()[0]) == pytest.approx(
        (0.1995838823, 0.1634010635), abs=2e-3
    )


@pytest.mark.parametrize(
    ("method", "extra", "fitted", "expected", "negative"),
    [
        ("plain", [], (0.460381, 1.005577), (0.206, 1, 0.995), [(-1.3, -1.06), (-0.91, -0.61)]),
        ("truncated at zero", [], (0.460381, 1.005577), (0.182, 1, 0.873), []),
        ("log", [], (0.588498, 0.272257), (0.319, 0.528, 0.639), []),
        ("plain", [-0.75], (0.533461, 1.357575), (0.104, 1, 0.541), [(-1.3, -1.17)]),
    ],
)
def test_2019_table(method, extra, fitted, expected, negative):
    emulator = POSITIVE.fit(method, [*POSITIVE.design, *extra])
    assert parameters(emulator)[:2] == pytest.approx(fitted, rel=1e-4)
    assert scores(POSITIVE, emulator)[0] == pytest.approx(expected, abs=1e-3)
    x = POSITIVE.test.round(2)
    inside = sum(((x >= low) & (x <= high) for low, high in negative), np.zeros(len(x)))
    np.testing.assert_array_equal(POSITIVE.predict(emulator).ppf(0.025) < 0, inside)


@pytest.mark.parametrize(
    ("options", "coverage"),
    [({"kernel": "power_exponential"}, 0.58), ({"prior": "jointly_robust"}, 0.59)],
)
def test_2019_log_coverage_with_other_recipes(options, coverage):
    x = np.array(POSITIVE.design, float)
    emulator = LogGasp(**options).fit(x, POSITIVE.simulator(x))
    assert scores(POSITIVE, emulator)[0, 1] == pytest.approx(coverage, abs=0.006)


def test_2019_remedy_lifts_the_lower_quantile():
    points = suggest_points(POSITIVE.fit("plain"), POSITIVE.test, count=2)[:, 0]
    assert sorted(points) == pytest.approx([-1.3, -0.75], abs=0.03)
    cured = POSITIVE.fit("plain", [*POSITIVE.design, -1.3, -0.75])
    assert POSITIVE.predict(cured).ppf(0.025).min() == pytest.approx(0.022, abs=1e-3)
    assert len(suggest_points(cured, POSITIVE.test)) == 0
