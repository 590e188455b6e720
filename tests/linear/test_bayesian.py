import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import stats

import flexreg_lab as fl

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": RNG.uniform(0, 4, 30), "g": list("abc") * 10, "w": RNG.uniform(1, 3, 30)})
DATA["y"] = 1 + DATA.x / 2 + RNG.normal(size=30)
X = np.column_stack([np.ones(30), DATA.x, DATA.g == "b", DATA.g == "c"])
Y, W = DATA.y.to_numpy(), DATA.w.to_numpy()


def evidence(sigma, sd, mean=0, weights=1):
    covariance = X * np.square(sd) @ X.T + np.eye(30) * sigma**2 / weights
    return stats.multivariate_normal.logpdf(Y, X @ np.broadcast_to(mean, 4), covariance)


@pytest.mark.parametrize("prior_sd", [1e-4, 0.5, 1e6])
def test_the_posterior_is_ridge_regression(prior_sd):
    fit = fl.bayesian_linear("y ~ x + g", DATA, prior_sd, noise_sd=2)
    inverse = np.linalg.inv(X.T @ X + 4 / prior_sd**2 * np.eye(4))
    assert_allclose(fit.coefficients, inverse @ X.T @ Y, rtol=1e-8)
    assert_allclose(fit.covariance, 4 * inverse, rtol=1e-8, atol=1e-12 * inverse.max())
    assert fit.edf == pytest.approx(np.trace(X @ inverse @ X.T), rel=1e-8)
    variance = 4 * np.diag(X @ inverse @ X.T)
    for kind, noise in [("pointwise", 0), ("prediction", 4)]:
        band = fit.interval(DATA, kind=kind)
        assert_allclose(
            band["upper"] - fit.fitted, stats.norm.ppf(0.975) * np.sqrt(variance + noise)
        )


def test_weights_and_a_prior_for_each_coefficient():
    sd, mean = np.array([10, 0.3, 1, 2]), np.array([0, 1, 0, -1])
    names = ["Intercept", "x", "g[b]", "g[c]"]
    by_name = dict(zip(names[::-1], sd[::-1], strict=True))
    fit = fl.bayesian_linear("y ~ x + g", DATA, by_name, 1.5, "w", prior_mean=mean)
    precision = X.T * W @ X / 1.5**2 + np.diag(sd**-2.0)
    assert_allclose(
        fit.coefficients, np.linalg.solve(precision, X.T @ (W * Y) / 1.5**2 + mean / sd**2)
    )
    assert fit.log_evidence == pytest.approx(evidence(1.5, sd, mean, W))
    assert_allclose(fit.prior.coefficients, mean, atol=1e-12)
    assert_allclose(fit.prior.covariance, np.diag(sd**2), atol=1e-10)


@pytest.mark.parametrize("prior_sd", [0.01, 3])
def test_the_default_noise_maximises_the_evidence(prior_sd):
    sigma = fl.bayesian_linear("y ~ x + g", DATA, prior_sd).noise_sd
    assert evidence(sigma, prior_sd) > max(evidence(sigma * k, prior_sd) for k in (0.999, 1.001))


def test_a_flat_prior_gives_least_squares():
    fit, classical = fl.bayesian_linear("y ~ x + g", DATA, 1e7), fl.gam("y ~ x + g", DATA)
    assert_allclose(fit.interval(), classical.interval(), rtol=1e-6)


@pytest.mark.parametrize("count", [0, 1, 2, 10, 30])
def test_the_posterior_after_each_row(count):
    fit = fl.bayesian_linear("y ~ x + g", DATA, 2, 1).after(count)
    covariance = np.linalg.inv(X[:count].T @ X[:count] + np.eye(4) / 4)
    assert_allclose(fit.covariance, covariance, atol=1e-10)
    assert_allclose(fit.coefficients, covariance @ X[:count].T @ Y[:count], atol=1e-10)


@pytest.mark.parametrize("count", [0, 30])
def test_draws_have_the_stated_distribution(count):
    fit = fl.bayesian_linear("y ~ x + g", DATA, 2, 1).after(count)
    betas, curves = fit.coefficient_draws(20_000, seed=1), fit.draws(count=20_000, seed=1)
    assert_allclose(curves, X @ betas.to_numpy().T, atol=1e-10)
    assert_allclose(betas.cov(), fit.covariance, atol=0.04 * fit.covariance.to_numpy().max())
    band = fit.interval()
    covered = (curves > band[["lower"]].to_numpy()) & (curves < band[["upper"]].to_numpy())
    assert covered.mean() == pytest.approx(0.95, abs=0.005)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e9, 0), (1, 1e6)])
def test_the_default_prior_is_weak_and_has_no_units(scale, shift):
    plain = fl.bayesian_linear("y ~ x", DATA)
    moved = fl.bayesian_linear("y ~ x", DATA[["x", "y"]] * scale + shift)
    assert_allclose(
        (moved.interval()["upper"] - shift) / scale, plain.interval()["upper"], rtol=1e-6
    )
    assert_allclose(plain.fitted, fl.gam("y ~ x", DATA).fitted, atol=0.05)


def test_an_exact_line_and_an_offset():
    fit = fl.bayesian_linear("y ~ x + offset(w)", DATA.assign(y=2 * DATA.x + DATA.w))
    assert_allclose(fit.coefficients, [0, 2], atol=1e-10)
    assert fit.noise_sd < 1e-10


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ s(x)", {}, "Use gam"),
        ("y ~ x", {"prior_sd": 0}, "positive"),
        ("y ~ x", {"prior_sd": np.inf}, "finite"),
        ("y ~ x", {"prior_sd": {"x": 1}}, "'Intercept', 'x'"),
        ("y ~ x", {"prior_sd": [1, 2, 3]}, "one for each"),
        ("y ~ x", {"prior_mean": 1}, "needs a prior_sd"),
        ("y ~ x", {"noise_sd": -1}, "noise_sd must be"),
    ],
)
def test_bad_options_name_their_cause(formula, options, message):
    with pytest.raises(ValueError, match=message):
        fl.bayesian_linear(formula, DATA, **options)


def test_summary_and_plots():
    fit = fl.bayesian_linear("y ~ x", DATA, 2)
    assert_allclose(fit.summary().coefficients["prior_sd"], 2)
    for stage in (fit, fit.prior):
        x, y = stage.plot(ax=Figure().subplots()).lines[0].get_data()
        assert_allclose(y, stage.predict(x))
