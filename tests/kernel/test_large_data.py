"""The shortcuts for large data stay within 0.1% of the range of the exact curve."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import flexreg_lab as fl
from flexreg_lab.kernel import cross_validation, sample
from flexreg_lab.kernel.sites import Sites

SHAPES = {
    "even": lambda rng, n: rng.uniform(0, 3, n),
    "skewed": lambda rng, n: rng.lognormal(size=n),
    "outlier": lambda rng, n: np.append(rng.normal(size=n - 1), -1e12),
    "gap": lambda rng, n: rng.uniform(size=n) + 3 * rng.integers(2, size=n),
    "heap": lambda rng, n: np.where(rng.random(n) < 0.5, rng.uniform(0, 3, n), 1.2345),
}
every_shape = pytest.mark.parametrize("shape", SHAPES)


def assert_close(found, exact):
    assert np.abs(found - exact).max() < 1e-3 * np.ptp(exact)


def grid_over(x):
    return np.linspace(x[x > -1e6].min(), x.max(), 41)


def assert_matches_exact_weights(fit, y, new):
    """The smoother matrix of a curve is never approximated."""
    S, band = fit.smoother_matrix(new), fit.interval(new)
    assert_close(band["estimate"], S @ y)
    assert_allclose(band["se"] ** 2 / fit.scale, S**2 @ (1 / fit.frame.weights), rtol=0.01)


@every_shape
@pytest.mark.parametrize("signal", [0, 3])
@pytest.mark.parametrize(
    ("method", "amount", "degree"),
    [(fl.local_regression, 0.08, 1), (fl.local_regression, 0.15, 2), (fl.loess, 0.3, 2)],
)
def test_curves(shape, signal, method, amount, degree):
    rng = np.random.default_rng(0)
    x = SHAPES[shape](rng, 40_000)
    y = signal * np.sin(3 * x) + rng.normal(size=len(x))
    fit = method("y ~ x", {"x": x, "y": y}, amount, degree, weights=1 + np.arange(len(x)) % 2)
    assert_matches_exact_weights(fit, y, grid_over(x))
    some = np.argsort(x)[np.linspace(1, len(x) - 1, 30).astype(int)]
    S = fit.smoother_matrix(x[some])
    assert_close(fit.fitted[some], S @ y)
    assert_allclose(fit.leverage[some], S[np.arange(30), some], rtol=0.02)


@pytest.mark.parametrize(
    ("method", "amount", "n"),
    [(fl.local_regression, 0.4, 5000), (fl.loess, 0.75, 60_000), (fl.loess, 1, 60_000)],
)
def test_surfaces(method, amount, n):
    rng = np.random.default_rng(1)
    u, v = rng.uniform(0, 3, n), rng.normal(size=n)
    y = np.sin(2 * u) * v + rng.normal(size=n)
    fit = method("y ~ u + v", {"u": u, "v": v, "y": y}, amount, 1)
    exact = []
    for i in range(25):
        a, b = u - u[i], v - v[i]
        if method is fl.loess:
            distance = np.hypot(*(c / np.sort(c)[n // 10 : -n // 10].std() for c in (a, b)))
            w = np.maximum(1 - (distance / np.sort(distance)[int(n * amount) - 1]) ** 3, 0) ** 3
        else:
            w = np.exp(-(a * a + b * b) / (2 * amount**2))
        X = np.array([np.ones(n), a, b])
        exact.append(np.linalg.solve(X * w @ X.T, X * w @ y)[0])
    assert_close(fit.predict({"u": u[:25], "v": v[:25]}), exact)
    if amount != 0.75:
        assert_close(fit.fitted[:25], exact)


@every_shape
@pytest.mark.parametrize("bandwidth", ["sj", 0.004, 2])
def test_densities(shape, bandwidth):
    x = SHAPES[shape](np.random.default_rng(2), 50_000)
    density = fl.kde(x, bandwidth)
    h = density.bandwidth
    at = np.concatenate([x[:20], x[:10] + h, grid_over(x)])
    exact = np.array([np.exp(-(((x - t) / h) ** 2) / 2).mean() for t in at]) / (
        h * np.sqrt(2 * np.pi)
    )
    assert np.abs(density.predict(at) - exact).max() < 1e-3 * exact.max()
    assert np.abs(density.predict()[:20] - exact[:20]).max() < 1e-3 * exact.max()


def test_a_density_in_a_plane():
    x = np.random.default_rng(3).lognormal(0, 0.5, size=(30_000, 2))
    x[0] = 1e9
    density = fl.kde(x)
    h = np.array(density.bandwidth)
    exact = [
        np.exp(-(((x - t) / h) ** 2).sum(1) / 2).mean() / (2 * np.pi * h.prod()) for t in x[:30]
    ]
    assert_close(density.predict(x[:30]), exact)


@pytest.mark.parametrize("spread", [0.1, 1, 3])
def test_condensing_does_not_move_the_bandwidth_of_a_density(spread, monkeypatch):
    x = np.append(np.random.default_rng(4).lognormal(0, spread, 30_000), 1e15)
    quick = fl.kde(x).bandwidth
    monkeypatch.setattr(sample, "MANY_ROWS", np.inf)
    assert quick == pytest.approx(fl.kde(x).bandwidth, rel=1e-3)


@pytest.mark.parametrize(("shape", "frequency"), [("even", 3), ("even", 150), ("outlier", 3)])
def test_cross_validation_on_condensed_rows_finds_the_minimum(shape, frequency):
    rng = np.random.default_rng(5)
    x = SHAPES[shape](rng, 5 * cross_validation.MANY_ROWS)
    table = {"x": x, "y": np.sin(frequency * x) + rng.normal(0, 0.3, len(x))}
    fit = fl.local_regression("y ~ x", table)
    assert fit.scale == pytest.approx(0.09, rel=0.05)
    others = [fl.local_regression("y ~ x", table, fit.bandwidth * k).cv_score for k in (0.8, 1.25)]
    assert fit.cv_score < min(others)


@pytest.mark.parametrize("dimension", [1, 2])
def test_condensing_keeps_the_moments(dimension):
    rng = np.random.default_rng(6)
    rows = Sites(rng.normal(size=(dimension, 3000)), rng.normal(size=(1, 3000)), rng.random(3000))
    sites = rows.condensed(np.full(dimension, 0.7))
    assert len(sites) < 400

    def moments(s):
        terms = np.vstack([np.ones(len(s)), s.x])
        return terms * s.weight @ np.vstack([terms, s.y]).T

    assert_allclose(moments(sites), moments(rows), atol=1e-7)
