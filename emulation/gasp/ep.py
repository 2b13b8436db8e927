"""Expectation Propagation (EP) for censored runs, on a growing active set.

Each censored run that matters becomes a Gaussian *site*: a pseudo-observation with a precision
and a value. Everything here is in units of the process sd σ, which is fitted along the way.
The updates are those of Rasmussen and Williams (2006), section 3.6, with a step as the likelihood.
"""

import math

import numpy as np

from emulation.arrays import Array
from emulation.gasp.lapack import (
    compiled,
    gather_lower,
    invert_cholesky,
    lower_times,
    multiply_lower,
    subtract_gram,
)

MISSING, EXACT, CENSORED = 0, 1, 2
_MAX_SWEEPS = 60
_MAX_ROUNDS = 30
_NEVER = -1.0  # In place of a precision: a missing run, which bounds nothing.


@compiled
def _match_site(mean: float, variance: float) -> tuple[float, float, float]:
    """The site that gives a cavity the moments of its truncation to (−∞, 0].

    Returns its precision, its value and the log of the cavity's mass below zero.
    """
    sd = math.sqrt(variance)
    z = -mean / sd
    if z > -20:
        mass = 0.5 * math.erfc(-z / math.sqrt(2))
        ratio = math.exp(-0.5 * z * z) / (math.sqrt(2 * math.pi) * mass)
        excess = ratio + z
        log_mass = math.log(mass)
        shrink = max(ratio * excess, 1e-12)
        left = 1 - shrink
    else:  # The asymptotic series, where the direct form cancels.
        w = 1 / (z * z)
        excess = -(1 - w * (2 - w * (10 - 74 * w))) / z
        left = w * (1 - w * (6 - 50 * w))
        shrink = 1 - left
        log_mass = -0.5 * z * z - math.log(math.sqrt(2 * math.pi) * (excess - z))
    return shrink / (left * variance), mean - sd / excess, log_mass


@compiled
def best_scale(scale: float, count: int, square: float, linear: float, prior: Array) -> float:
    """Maximise count·log c − ½·square·c² + linear·c + log prior(σ) over c = 1/σ, by Newton."""
    if prior[1] == 0:
        return scale
    if math.isnan(square):
        return np.nan
    runs = count + prior[2]
    square += prior[3]
    weight = 1 / prior[1] ** 2
    centre = -math.log(prior[0])
    for _ in range(50):
        slope = runs - square * scale**2 + linear * scale - weight * (math.log(scale) - centre)
        curve = max(2 * square * scale**2 - linear * scale, square * scale**2) + weight
        step = min(max(slope / curve, -1.0), 1.0)
        scale *= math.exp(step)
        if abs(step) < 1e-8:
            break
    return scale


@compiled
def _given_exact(covariance: Array, others: Array, cross: Array, j: int, out: Array) -> None:
    """Row j of the `others`' covariance, given the exact runs. Only sites ever need theirs."""
    source = covariance[others[j]]
    for i in range(len(out)):
        out[i] = source[np.uintp(others[i])]
    for a in range(len(cross)):
        row = cross[a]
        weight = row[j]
        for i in range(len(out)):
            out[i] -= weight * row[i]


@compiled
def _marginals(
    cov: Array, prior_mean: Array, prior_variance: Array, scale: float, active: Array,
    precision: Array, value: Array, rows: Array, mean: Array, variance: Array,
) -> float:  # fmt: skip
    """Condition on the active sites afresh, so that rounding does not build up.

    `cov` has a row for each active site. Fills `mean`, `variance` and the first `rows`, whose Gram
    matrix is the covariance that the sites explain. Returns their Gaussian log density up to a
    constant, or NaN on failure.
    """
    k, n = len(active), len(mean)
    factor = np.empty((k, k))
    residual = np.empty(k)
    for a in range(k):
        j = active[a]
        for i in range(n):
            rows[a, i] = cov[a, i]
        for b in range(a + 1):
            factor[a, b] = cov[a, active[b]]
        factor[a, a] += 1 / precision[j]
        residual[a] = value[j] - scale * prior_mean[j]
    if not invert_cholesky(factor):
        return np.nan
    multiply_lower(factor, rows[:k])
    white = lower_times(factor, residual)
    for i in range(n):
        mean[i] = scale * prior_mean[i]
        variance[i] = prior_variance[i]
    log_density = 0.0
    for a in range(k):
        log_density += math.log(factor[a, a]) - 0.5 * white[a] ** 2
        row = rows[a]
        weight = white[a]
        for i in range(n):
            mean[i] += weight * row[i]
            variance[i] -= row[i] * row[i]
    return log_density


@compiled
def _most_doubtful(precision: Array, mean: Array, variance: Array, margin: float) -> int:
    """The siteless run least surely negative; −1 if all are `margin` sd below zero."""
    found, worst = -1, -margin * abs(margin)
    for i in range(len(mean)):
        doubt = mean[i] * abs(mean[i])
        if doubt > worst * variance[i] and precision[i] == 0:
            found, worst = i, doubt / variance[i]
    return found


@compiled
def _grow(
    covariance: Array, others: Array, cross: Array, cov: Array, order: Array, k: int,
    precision: Array, value: Array, rows: Array, mean: Array, variance: Array, margin: float,
) -> int:  # fmt: skip
    """Give a site to the run least surely negative, until all others are `margin` sd below zero.

    Sites are only ever added: dropping them oscillates and leaks probability.
    """
    n = len(mean)
    while k < n:
        j = _most_doubtful(precision, mean, variance, margin)
        if j < 0:
            break
        _given_exact(covariance, others, cross, j, cov[k])
        row = rows[k]
        for i in range(n):
            row[i] = cov[k, i]
        for a in range(k):
            earlier = rows[a]
            weight = earlier[j]
            for i in range(n):
                row[i] -= weight * earlier[i]
        precision[j], value[j], _ = _match_site(mean[j], variance[j])
        norm = 1 / math.sqrt(variance[j] + 1 / precision[j])
        step = (value[j] - mean[j]) * norm
        for i in range(n):
            row[i] *= norm
            mean[i] += step * row[i]
            variance[i] = max(variance[i] - row[i] * row[i], 1e-300)
        order[k] = j
        k += 1
    return k


@compiled
def _sweep(cov: Array, mean: Array, tau: Array, site: Array, tolerance: float) -> float:
    """Update each site in turn. Returns the largest change, in sds of the site's own marginal."""
    k = len(mean)
    column = np.empty(k)
    largest = 0.0
    for a in range(k):
        v = cov[a, a]
        cavity_precision = 1 / v - tau[a]
        if not (v > 0 and cavity_precision > 0):
            continue
        cavity_mean = (mean[a] / v - tau[a] * site[a]) / cavity_precision
        new_tau, new_site, _ = _match_site(cavity_mean, 1 / cavity_precision)
        d_tau = new_tau - tau[a]
        pull = (new_tau * new_site - tau[a] * site[a] - d_tau * mean[a]) / (1 + d_tau * v)
        change = max(abs(pull) * math.sqrt(v), 0.5 * abs(d_tau) * v)
        largest = max(largest, change)
        if change < 0.3 * tolerance:
            continue
        tau[a], site[a] = new_tau, new_site
        shrink = d_tau / (1 + d_tau * v)
        for b in range(k):
            column[b] = cov[a, b]
        for b in range(k):
            mean[b] += pull * column[b]
            row = cov[b]
            weight = shrink * column[b]
            for c in range(k):
                row[c] -= weight * column[c]
    return largest


@compiled
def _settle(
    cov: Array, prior_mean: Array, scale: float, active: Array, precision: Array, value: Array,
    rows: Array, mean: Array, count: int, square: float, sd_prior: Array, tolerance: float,
) -> float:  # fmt: skip
    """Sweep the active sites and refit the scale until neither moves. Returns the scale."""
    k = len(active)
    joint = np.empty((k, k))
    explained = np.empty((k, k))
    tau, site, marginal, start = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    for a in range(k):
        j = active[a]
        tau[a], site[a], marginal[a], start[a] = precision[j], value[j], mean[j], prior_mean[j]
        for b in range(a + 1):
            joint[a, b] = cov[a, active[b]]
        for b in range(k):
            explained[a, b] = rows[a, active[b]]
    subtract_gram(joint, explained)
    for a in range(k):
        for b in range(a):
            joint[b, a] = joint[a, b]
    response = np.empty(k)  # ∂ marginal / ∂ scale
    for _ in range(_MAX_SWEEPS):
        change = _sweep(joint, marginal, tau, site, tolerance)
        curvature, linear = 0.0, 0.0
        for a in range(k):
            total = start[a]
            for b in range(k):
                total -= joint[a, b] * tau[b] * start[b]
            response[a] = total
            curvature += start[a] * tau[a] * total
            linear += start[a] * tau[a] * (site[a] - marginal[a] + scale * total)
        fitted = best_scale(scale, count, square + max(curvature, 0.0), linear, sd_prior)
        for a in range(k):
            marginal[a] += (fitted - scale) * response[a]
        change = max(change, 3 * abs(fitted / scale - 1))
        scale = fitted
        if change < tolerance:
            break
    for a in range(k):
        precision[active[a]], value[active[a]] = tau[a], site[a]
    return scale


@compiled
def _runs_where(role: Array, exact: bool) -> Array:
    index = np.empty(len(role), np.int64)
    count = 0
    for i in range(len(role)):
        if (role[i] == EXACT) == exact:
            index[count] = i
            count += 1
    return index[:count]


@compiled
def condition(
    covariance: Array, y: Array, role: Array, site_precision: Array, site_value: Array,
    sd: float, sd_prior: Array, margin: float, tolerance: float, posterior: Array,
) -> tuple[float, float]:  # fmt: skip
    """Fit the sites and σ of a zero-mean process with covariance σ²·`covariance` (runs, runs).

    An EXACT run equals y and a CENSORED one is at most y. `site_precision` (in units of 1/σ²;
    zero where there is no site) and `site_value` hold a warm start, made at `sd`, and receive the
    result. `sd_prior` is the median and log-sd of σ's log-normal prior; then the count and
    yᵀK⁻¹y of any exact runs that have been conditioned on already. A log-sd of 0 keeps `sd`.
    `posterior` (2, runs) receives the latent's mean and sd at every run.
    Returns σ and the log marginal likelihood (which needs an infinite `margin`); NaN on failure.
    """
    exact = _runs_where(role, True)
    others = _runs_where(role, False)
    count, n = len(exact), len(others)
    factor = gather_lower(covariance, exact)
    if not invert_cholesky(factor):
        return np.nan, np.nan
    observed = np.empty(count)
    cross = np.empty((count, n))
    for a in range(count):
        observed[a] = y[exact[a]]
        source = covariance[exact[a]]
        for i in range(n):
            cross[a, i] = source[np.uintp(others[i])]
    multiply_lower(factor, cross)
    white = lower_times(factor, observed)

    # From here the other runs are measured from their bounds.
    prior_mean, prior_variance = np.empty(n), np.empty(n)
    precision, value = np.empty(n), np.empty(n)
    cov = np.empty((n, n))
    order = np.empty(n, np.int64)
    k = 0
    for i in range(n):
        run = others[i]
        prior_mean[i] = -y[run]
        prior_variance[i] = covariance[run, run]
        precision[i] = site_precision[run] if role[run] == CENSORED else _NEVER
        value[i] = (site_value[run] - y[run]) / sd
        if precision[i] > 0:
            _given_exact(covariance, others, cross, i, cov[k])
            order[k] = i
            k += 1
    square, evidence = 0.0, 0.0
    for a in range(count):
        square += white[a] ** 2
        evidence += math.log(factor[a, a]) - 0.5 * math.log(2 * math.pi)
        row = cross[a]
        weight = white[a]
        for i in range(n):
            prior_mean[i] += weight * row[i]
            prior_variance[i] -= row[i] * row[i]

    scale = 1 / sd if k else best_scale(1 / sd, count, square, 0.0, sd_prior)
    rows = np.empty((n, n))
    mean = np.empty(n)
    variance = np.empty(n)
    density = 0.0
    for step in range(_MAX_ROUNDS):
        density = _marginals(
            cov, prior_mean, prior_variance, scale, order[:k], precision, value,
            rows, mean, variance,
        )  # fmt: skip
        if step == _MAX_ROUNDS - 1 or not math.isfinite(density):
            break
        # A site for a run that is all but surely negative hardly moves the others.
        calm = step > 0 and _most_doubtful(precision, mean, variance, margin - 0.5) < 0
        k = _grow(
            covariance, others, cross, cov, order, k, precision, value,
            rows, mean, variance, margin,
        )  # fmt: skip
        if calm or k == 0:
            break
        scale = _settle(
            cov, prior_mean, scale, order[:k], precision, value,
            rows, mean, count, square, sd_prior, tolerance,
        )  # fmt: skip

    evidence += density + count * math.log(scale) - 0.5 * square * scale**2
    for j in order[:k]:
        cavity_variance = 1 / (1 / variance[j] - precision[j])
        cavity_mean = cavity_variance * (mean[j] / variance[j] - precision[j] * value[j])
        spread = cavity_variance + 1 / precision[j]
        evidence += _match_site(cavity_mean, cavity_variance)[2]
        evidence += 0.5 * (math.log(spread) + (cavity_mean - value[j]) ** 2 / spread)
        site_precision[others[j]] = precision[j]
        site_value[others[j]] = value[j] / scale + y[others[j]]
    for run in exact:
        posterior[0, run] = y[run]
        posterior[1, run] = 0.0
    for i in range(n):
        posterior[0, others[i]] = mean[i] / scale + y[others[i]]
        posterior[1, others[i]] = math.sqrt(max(variance[i], 0.0)) / scale
    if not math.isfinite(density + scale):
        return np.nan, np.nan
    return 1 / scale, evidence
