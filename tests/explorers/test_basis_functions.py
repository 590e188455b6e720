"""Chapter 7's explorers show what their captions say."""

import numpy as np
import pytest

from flexreg_lab.explorers import basis_functions


@pytest.mark.parametrize("degree", [10, 17, 40])
def test_the_polynomial_is_numpys(degree):
    shown = basis_functions.polynomial_degree().frame(degree=degree).panels[0].marks[-1]
    expected = np.polynomial.Chebyshev.fit(*basis_functions.dip_sample(), degree)
    np.testing.assert_allclose(shown.y[0], expected(shown.x), atol=1e-8)


def test_the_ripples_are_bias_and_the_wild_ends_are_noise():
    explorer = basis_functions.polynomial_degree()

    def end_error(degree, noisy):
        readouts = explorer.frame(degree=degree, noisy=noisy).readouts
        return float(readouts["Largest error beyond ±0.9"])

    assert end_error(17, noisy=False) > 0.7 * end_error(17, noisy=True)
    assert end_error(40, noisy=False) < 0.1 * end_error(40, noisy=True)


@pytest.mark.parametrize("count", [1, 2, 20])
def test_the_seasonal_fit_is_the_truncated_fourier_transform(count):
    data, fit = basis_functions.harmonics().frame(count=count).panels[0].marks
    expected = np.fft.irfft(np.fft.rfft(data.y[0])[: count + 1], 365)
    np.testing.assert_allclose(fit.y[0], expected)


def test_waves_split_the_difference_between_the_ends_of_the_dip():
    fit = basis_functions.harmonics().frame(count=20, seasonal=False).panels[0].marks[-1]
    np.testing.assert_allclose(fit.y[0, [0, -1]], 1, atol=0.1)
