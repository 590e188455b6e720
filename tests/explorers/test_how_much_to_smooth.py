"""Chapter 10's explorers agree with `gam`, and show what their captions say."""

import numpy as np
import pytest

import flexreg_lab as fl
from flexreg_lab.explorers import how_much_to_smooth as explorers


@pytest.mark.parametrize("truth", ["wave", "dip"])
def test_bias_and_variance_are_those_of_the_smoother_matrix(truth):
    mu = explorers.TRUTHS[truth]
    fit = fl.gam('y ~ s(x, bs="ps", k=40, penalty=10)', {"x": explorers.X, "y": mu})
    X = fit.model_matrix().to_numpy()
    S = X @ fit.covariance.to_numpy() @ X.T / fit.scale
    frame = explorers.bias_and_variance().frame(truth=truth, lam=10)
    bias, variance = (np.interp(10, mark.x, mark.y[0]) for mark in frame.panels[1].marks[:2])
    assert bias == pytest.approx(np.mean(fit.residuals**2))
    assert variance == pytest.approx(explorers.SIGMA**2 * np.sum(S**2) / len(mu))


def test_the_reml_score_and_curve_are_gams():
    crash, explorer = fl.load_dataset("mcycle"), explorers.restricted_likelihood()
    shown, scores = [], []
    for lam in (0.01, 1, 100):
        fit = fl.gam(f'accel ~ s(time, bs="ps", k=30, penalty={lam})', crash)
        panels = explorer.frame(lam=lam).panels
        curve = panels[0].marks[-1]
        np.testing.assert_allclose(curve.y[0], fit.predict({"time": curve.x}), atol=1e-6)
        shown.append(panels[-1].marks[-1].y.item())
        scores.append(2 * fit.score)
    np.testing.assert_allclose(np.diff(shown), np.diff(scores))


@pytest.mark.parametrize("sample", [1, 2, 3])
def test_correlation_fools_gcv_more_than_reml(sample):
    explorer = explorers.correlated_errors()
    frames = [
        explorer.frame(rho=0.6, method=method, sample=sample)
        for method in explorer.controls["method"].values
    ]
    gcv, reml, told = (float(frame.readouts["Effective degrees of freedom"]) for frame in frames)
    assert gcv > reml > told
