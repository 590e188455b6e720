"""The kernel chapters' explorers show what their captions say."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import norm

from flexreg_lab.explorers import density_estimation, local_regression


def marks(frame, panel=0):
    return {mark.style.get("label"): mark for mark in frame.panels[panel].marks}


def test_the_histograms_second_peak_comes_and_goes():
    explorer = density_estimation.histogram()
    shifts = explorer.controls["shift"].values
    assert {explorer.frame(shift=shift).readouts["Peaks"] for shift in shifts} == {1, 2}


@pytest.mark.parametrize("kernel", ["gaussian", "epanechnikov", "triangular", "box"])
def test_the_bumps_add_up_to_the_estimate(kernel):
    shown = marks(density_estimation.kernel_estimate().frame(everything=False, kernel=kernel))
    total = shown["One per design"].y.sum(axis=0)
    np.testing.assert_allclose(total, shown["Estimate"].y[0], atol=1e-9)


def test_the_exact_errors_match_a_simulation():
    n, h, grid = 50, 0.2, np.linspace(0.5, 5.5, 51)
    samples = density_estimation.mixture_sample(np.random.default_rng(0), (2000, n))
    estimates = norm.pdf(grid[:, None, None], samples, h).mean(axis=2)
    bias = estimates.mean(axis=1) - density_estimation.mixture_density(grid)
    simulated = np.trapezoid([bias**2, estimates.var(axis=1)], grid)
    exact = np.ravel(density_estimation.mixture_errors(np.array([h]), n))
    np.testing.assert_allclose(exact, simulated, rtol=0.06)


@pytest.mark.parametrize("degree", [0, 1])
@pytest.mark.parametrize("h", [0.03, 0.1, 0.3])
def test_the_local_fit_traces_the_estimate(degree, h):
    explorer = local_regression.local_fit()
    for target in explorer.controls["target"].values[::9]:
        shown = marks(explorer.frame(degree=degree, h=h, target=target))
        on_curve = np.interp(target, shown["Estimate"].x, shown["Estimate"].y[0])
        assert shown["Local fit"].y.mean() == pytest.approx(on_curve, abs=1e-6)


def test_only_the_local_mean_is_off_centre_at_the_ends():
    explorer = local_regression.equivalent_kernel()
    targets = explorer.controls["target"].values
    for degree, h, target in product([0, 1, 2], [0.1, 0.2], [targets[0], targets[-1]]):
        frame = explorer.frame(degree=degree, h=h, target=target)
        weights, (low, high) = frame.panels[0].marks[-1].y, frame.panels[0].ylim
        assert (frame.readouts["Their centre, less x"] == "0.000") == (degree > 0)
        assert (weights.min() < 0) == (degree > 0)
        assert low < weights.min() < weights.max() < high


@pytest.mark.parametrize(("year", "best"), [(1993, 0.0513), (1992, 0.0837)])
def test_only_the_left_out_errors_have_a_minimum(year, best):
    shown = marks(local_regression.cross_validation().frame(year=year), panel=1)
    held_out = shown["Left out (CV)"]
    assert held_out.x[held_out.y.argmin()] == pytest.approx(best, rel=0.07)  # half a step
    assert (np.diff(shown["Not left out"].y) > 0).all()
