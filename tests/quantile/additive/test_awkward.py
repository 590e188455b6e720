"""Responses and weights that could break a fit of the local spread. No warning is allowed."""

import numpy as np
import pytest
from scipy import stats

import flexreg_lab as fl

pytestmark = pytest.mark.filterwarnings("error")
N, LEVELS = 1500, np.array([0.05, 0.5, 0.9])
X, U, P = np.random.default_rng(0).uniform(size=(3, N))
WAVE, NOISE = np.sin(6 * X), 0.3 * stats.norm.ppf(P)
TRUTH = WAVE[:, None] + 0.3 * stats.norm.ppf(LEVELS)


def fitted(y, formula="y ~ s(x)", tau=LEVELS, **columns):
    return fl.quantile_gam(formula, {"x": X, "y": y, **columns}, tau).fitted


def error(estimates, truth):
    """The mean absolute error at the worst level."""
    return np.abs(estimates - truth).mean(axis=0).max()


def test_how_far_out_an_outlier_lies_does_not_matter():
    near, far = (fitted(np.append(size, (WAVE + NOISE)[1:])) for size in (10, 1e12))
    assert error(near, far) < 0.003


@pytest.mark.parametrize(("share", "tau"), [(0.03, [0.05, 0.5, 0.9]), (0.15, [0.25, 0.5, 0.9])])
def test_a_code_for_missing_values_only_shifts_the_levels(share, tau):
    coded = np.arange(N) < share * N
    truth = WAVE[:, None] + 0.3 * stats.norm.ppf((np.array(tau) - share) / (1 - share))
    assert error(fitted(np.where(coded, -99999, WAVE + NOISE), tau=tau), truth) < 0.2


def test_cauchy_noise():
    y = WAVE + 0.3 * stats.cauchy.ppf(P)
    assert error(fitted(y, tau=[0.25, 0.5, 0.75]), WAVE[:, None] + [-0.3, 0, 0.3]) < 0.08


@pytest.mark.parametrize("y", [2 * X + 1, np.full(N, 3.0), np.zeros(N), 1e9 - X])
def test_an_exact_line_is_every_quantile(y):
    fit = fl.quantile_gam("y ~ s(x)", {"x": X, "y": y}, LEVELS)
    assert fit.residuals == pytest.approx(0, abs=1e-12 * (1 + abs(y[0])))
    assert fit.edf == pytest.approx(2, abs=0.01)
    assert fit.summary().coefficients.notna().all(axis=None)


def test_a_response_that_is_zero_along_half_the_range():
    assert error(fitted(np.maximum(WAVE + NOISE, 0)), np.maximum(TRUTH, 0)) < 0.05


@pytest.mark.parametrize("zeros", [0.7, 0.95])
def test_a_response_that_is_mostly_zero(zeros):
    curves = fitted(np.where(zeros > U, 0, 3 + WAVE + NOISE), tau=[0.5, (1 + zeros) / 2])
    assert error(curves[:, 0], 0) < 0.03
    assert error(curves[:, 1], 3 + WAVE) < 0.4


def test_quantiles_of_counts_are_within_half_a_count():
    mean = np.exp(1 + WAVE)
    assert error(fitted(stats.poisson.ppf(P, mean)), stats.poisson.ppf(LEVELS, mean[:, None])) < 0.5


def test_a_spread_that_grows_twenty_thousand_fold():
    truth = np.exp(10 * X[:, None] + 0.3 * stats.norm.ppf(LEVELS))
    assert error(fitted(np.exp(10 * X + NOISE)) / truth, 1) < 0.12


def test_a_narrow_spike_is_not_taken_for_outliers():
    spike = 20 * np.exp(-(((X - 0.5) / 0.03) ** 2))
    assert error(fitted(spike + WAVE + NOISE, "y ~ s(x, k=70)"), spike[:, None] + TRUTH) < 0.1


def test_a_level_of_a_factor_with_one_row():
    rare = np.arange(N) == 0
    curves = fitted(WAVE + NOISE + 1e6 * rare, "y ~ s(x) + g", g=np.where(rare, "b", "a"))
    assert error(curves, TRUTH + 1e6 * rare[:, None]) < 0.05


@pytest.mark.parametrize("n", [12, 20, 30])
def test_a_small_sample_is_not_interpolated(n):
    fit = fl.quantile_gam("y ~ s(x, bs='ps', k=40)", {"x": X[:n], "y": (WAVE + NOISE)[:n]})
    assert fit.edf < 0.75 * n
    assert fit.interval()["se"].min() > 0.03


@pytest.mark.parametrize(
    ("tau", "message"),
    [(0, "between 0 and 1"), (90, "tau=0.9"), ([0.5, 0.5], "twice"), (0.9999, "too extreme")],
)
def test_impossible_levels_are_refused(tau, message):
    with pytest.raises(ValueError, match=message):
        fitted(WAVE + NOISE, tau=tau)


@pytest.mark.parametrize(("largest", "message"), [(1e6, "so uneven"), (300, "too extreme: with")])
def test_weights_that_leave_too_few_rows_are_refused(largest, message):
    weights = np.append(largest + 0.5, np.ones(N - 1))
    with pytest.raises(ValueError, match=message):
        fl.quantile_gam("y ~ s(x)", {"x": X, "y": NOISE}, 0.995, weights)
