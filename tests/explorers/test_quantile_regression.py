"""The explorers of chapter 12 show what their captions say."""

import numpy as np
import pytest

from flexreg_lab.explorers import quantile_regression


@pytest.mark.parametrize("tau", [0.1, 0.25, 0.5, 0.75, 0.9])
def test_the_total_loss_turns_at_the_sample_quantile(tau):
    explorer = quantile_regression.balance()
    quantile = np.quantile(quantile_regression.bmi_sample(), tau, method="inverted_cdf")
    guesses = quantile_regression.GUESSES
    before = explorer.frame(tau=tau, guess=guesses[guesses < quantile][-1])
    after = explorer.frame(tau=tau, guess=guesses[guesses >= quantile][0])
    assert before.panels[1].marks[1].x == pytest.approx([quantile])
    assert before.readouts["Slope of the total"].startswith("−")
    assert float(after.readouts["Slope of the total"]) > 0


def test_a_nearby_outlier_moves_only_least_squares():
    explorer = quantile_regression.outlier()
    low, high = (explorer.frame(income=1500, food=food).readouts for food in (2000, 4000))
    assert low["Median slope"] == high["Median slope"]
    assert float(high["Least squares slope"]) > 1.5 * float(low["Least squares slope"])


@pytest.mark.parametrize("food", [0, 1000, 2000, 4000])
def test_the_median_line_follows_a_point_of_high_leverage(food):
    median = quantile_regression.outlier().frame(income=5000, food=food).panels[0].marks[1]
    assert np.interp(5000, median.x, median.y[0]) == pytest.approx(food, abs=1e-6)
