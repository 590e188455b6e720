import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import make_smoothing_spline

import flexreg_lab as fl
from flexreg_lab import bases

TERMS = [
    "s(x)",
    *(f's(x, bs="{kind}")' for kind in ("ps", "cp", "cr", "cc", "bs", "tp")),
    "s(x, z)",
    "te(x, z)",
    "s(x) + s(z) + ti(x, z)",
    "g + s(x, by=g)",
    's(x) + s(g, bs="re")',
    "x * g + bs(z, df=5)",
]


def simulated(n=150, seed=0):
    rng = np.random.default_rng(seed)
    x, z, g = rng.uniform(size=n), rng.uniform(size=n), rng.integers(4, size=n)
    mean = np.sin(6 * x) + 4 * (z - 0.5) ** 2 * (1 + x) + g / 3
    return pd.DataFrame({"x": x, "z": z, "g": np.array(list("abcd"))[g]}).assign(
        y=rng.normal(mean, 0.3), count=rng.poisson(np.exp(mean)), amount=rng.gamma(5, np.exp(mean))
    )


def assert_same_band(first, second, tolerance=1e-4):
    gap = np.abs(first.to_numpy() - second.to_numpy()) / first[["se"]].to_numpy()
    assert gap.max() < tolerance


@pytest.mark.parametrize("terms", TERMS)
@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_units_change_nothing_else(terms, factor):
    data = simulated()
    band = fl.gam(f"y ~ {terms}", data).interval()
    moved = data.assign(x=(data.x + 1000) * factor, z=(data.z - 7) * factor)
    assert_same_band(band, fl.gam(f"y ~ {terms}", moved).interval())
    other = fl.gam(f"y ~ {terms}", data.assign(y=(data.y + 1e6) * factor)).interval() / factor
    other[["estimate", "lower", "upper"]] -= 1e6
    assert_same_band(band, other)


@pytest.mark.parametrize("terms", ["te(x, z)", "s(x) + s(z)"])
def test_each_covariate_may_have_its_own_units(terms):
    data = simulated()
    band = fl.gam(f"y ~ {terms}", data).interval()
    assert_same_band(band, fl.gam(f"y ~ {terms}", data.assign(x=data.x * 1e9)).interval())


@pytest.mark.parametrize("factor", [1e-6, 1e9])
def test_a_gamma_response_may_have_any_units(factor):
    data = simulated()
    band = fl.gam("amount ~ s(x)", data, "gamma").interval()
    scaled = fl.gam("amount ~ s(x)", data.assign(amount=data.amount * factor), "gamma")
    assert_same_band(band, scaled.interval() / factor, 1e-3)


@pytest.mark.parametrize("terms", TERMS)
@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("count", "poisson")])
def test_row_order_and_pickling_change_nothing(terms, response, family):
    data = simulated()
    fit = fl.gam(f"{response} ~ {terms}", data, family)
    shuffled = fl.gam(f"{response} ~ {terms}", data.sample(frac=1, random_state=1), family)
    assert_same_band(fit.interval(data), shuffled.interval(data))
    pd.testing.assert_frame_equal(
        pickle.loads(pickle.dumps(fit)).interval(data), fit.interval(data)
    )


@pytest.mark.parametrize(
    ("response", "family"), [("y", "gaussian"), ("count", "poisson"), ("amount", "gamma")]
)
def test_a_weight_of_two_is_a_repeated_row(response, family):
    data, weights = simulated(), np.arange(150) % 3
    formula = f"{response} ~ g + s(x, knots=linspace(0, 1, 8), penalty=0.01)"
    weighted = fl.gam(formula, data, family, weights=weights)
    repeated = fl.gam(formula, data.loc[data.index.repeat(weights)], family)
    np.testing.assert_allclose(weighted.predict(data), repeated.predict(data), rtol=1e-8)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_p_spline_is_the_ridge_like_solution(order):
    data, knots = simulated(), np.linspace(0, 1, 15)
    basis = bases.bspline(knots)(data.x)
    penalty = 0.7 * bases.difference_penalty(17, order)
    smoother = basis @ np.linalg.solve(basis.T @ basis + penalty, basis.T)
    fit = fl.gam('y ~ s(x, bs="ps", knots=knots, order=order, penalty=0.7)', data)
    np.testing.assert_allclose(fit.fitted, smoother @ data.y, rtol=1e-9)
    np.testing.assert_allclose(fit.leverage, np.diag(smoother), rtol=1e-9)


def test_a_knot_at_every_x_gives_scipys_smoothing_spline():
    data = simulated(40).sort_values("x")
    truth = make_smoothing_spline(data.x, data.y, lam=1e-3)
    fit = fl.gam("y ~ s(x, k=40, penalty=1e-3)", data)
    np.testing.assert_allclose(fit.fitted, truth(data.x), rtol=1e-7)
    np.testing.assert_allclose(fit.derivative("x")["estimate"], truth(data.x, 1), atol=1e-5)
    inside = np.linspace(0.1, 0.9, 9)
    curvature = fit.derivative("x", inside, order=2)["estimate"]
    np.testing.assert_allclose(curvature, truth(inside, 2), atol=1e-2)


@pytest.mark.parametrize(("response", "family"), [("y", "gaussian"), ("count", "poisson")])
def test_target_edfs_are_met_and_their_penalties_reproduce_the_fit(response, family):
    data = simulated()
    fit = fl.gam(f'{response} ~ s(x, edf=6.5) + s(z, edf=2) + s(g, bs="re")', data, family)
    assert fit.summary().smooths["edf"].iloc[:2].tolist() == pytest.approx([6.5, 2], abs=1e-4)
    a, b, c = fit.penalties
    fixed = f'{response} ~ s(x, penalty={a}) + s(z, penalty={b}) + s(g, bs="re", penalty={c})'
    np.testing.assert_allclose(fl.gam(fixed, data, family).fitted, fit.fitted, rtol=1e-7)


def test_a_huge_penalty_leaves_the_least_squares_line():
    data = simulated()
    line = np.polyval(np.polyfit(data.x, data.y, 1), data.x)
    for term in ("s(x, penalty=1e30)", 's(x, bs="ps", penalty=1e30)', "s(x, edf=1)"):
        np.testing.assert_allclose(fl.gam(f"y ~ {term}", data).fitted, line, atol=1e-6)


@pytest.mark.parametrize("kind", ["ps", "cr", "bs", "tp"])
def test_splines_continue_as_their_tangents(kind):
    fit = fl.gam(f'y ~ s(x, bs="{kind}")', simulated())
    for beyond in ([1.002, 2, 30], [-0.002, -1, -9]):
        slopes = np.diff(fit.predict(beyond)) / np.diff(beyond)
        tangent = fit.derivative("x", round(beyond[0]))["estimate"].item()
        assert slopes == pytest.approx([tangent] * 2, rel=2e-3)


def test_a_period_wraps_round():
    data = simulated().assign(month=lambda d: np.ceil(d.x * 12))
    fit = fl.gam("y ~ s(month, period=12)", data)
    assert fit.predict([-11, 13, 12]) == pytest.approx(fit.predict([1, 1, 0]))


def test_ar1_is_generalised_least_squares_across_gaps():
    data = simulated(60)
    data.loc[[10, 11, 40], "y"] = np.nan
    kept = data.dropna()
    fit = fl.gam("y ~ x + z", data, method="ML", ar1=0.7, weights=data.z)
    root = np.sqrt(kept.z.to_numpy())
    covariance = 0.7 ** np.abs(np.subtract.outer(*[kept.index.to_numpy()] * 2)) / np.outer(
        root, root
    )
    design, precision = np.c_[np.ones(57), kept.x, kept.z], np.linalg.inv(covariance)
    beta = np.linalg.solve(design.T @ precision @ design, design.T @ precision @ kept.y)
    residuals = kept.y.to_numpy() - design @ beta
    variance = residuals @ precision @ residuals / 57
    log_likelihood = -(np.linalg.slogdet(2 * np.pi * variance * covariance)[1] + 57) / 2
    np.testing.assert_allclose(fit.coefficients, beta, rtol=1e-9)
    assert fit.log_likelihood == pytest.approx(log_likelihood)
    assert fit.score == pytest.approx(-log_likelihood)


def test_powers_of_a_year_keep_their_accuracy():
    data = simulated().assign(year=lambda d: 2000 + np.round(20 * d.x))
    raw = fl.gam("y ~ year + I(year^2) + I(year^3)", data).interval()
    assert_same_band(raw, fl.gam("y ~ poly(year, 3)", data).interval(), 1e-5)


@pytest.mark.parametrize("spread", [1, 3])
def test_the_default_copes_with_a_skewed_covariate(spread):
    rng = np.random.default_rng(0)
    x = rng.lognormal(0, spread, 2000)
    truth = np.sin(2 * np.log(x) / spread)
    fit = fl.gam("y ~ s(x)", {"x": x, "y": rng.normal(truth, 0.3)})
    assert np.mean((fit.fitted - truth) ** 2) < 0.01


@pytest.mark.parametrize("far", [1e3, 1e5, 1e7, 1e8])
def test_one_wild_x_does_not_spoil_the_default(far):
    data = simulated()
    wild = pd.concat([data, data.iloc[:1].assign(x=far)])
    clean, spoilt = fl.gam("y ~ s(x)", data), fl.gam("y ~ s(x)", wild)
    assert np.max(np.abs(spoilt.predict(data) - clean.fitted) / clean.interval()["se"]) < 0.5


@pytest.mark.parametrize(
    "terms", ["x + s(x)", "s(x) + s(copy)", "s(x) + te(x, z)", "g + s(x) + s(x, by=g)"]
)
def test_a_line_that_is_in_the_model_twice_is_kept_once(terms):
    data = simulated().assign(copy=lambda d: 2 * d.x)
    exact = data.assign(y=3 * data.x - 1)
    np.testing.assert_allclose(fl.gam(f"y ~ {terms}", exact).fitted, exact.y, atol=1e-8)
    fit = fl.gam(f"y ~ {terms}", data)
    assert fit.converged
    assert fit.deviance <= 1.01 * fl.gam("y ~ s(x)", data).deviance
    assert fit.interval()["se"].max() < 1
