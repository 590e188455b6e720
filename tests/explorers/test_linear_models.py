"""Chapter 2's explorers show what their captions say."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

from flexreg_lab import load_dataset
from flexreg_lab.explorers import linear_models


@pytest.mark.parametrize("income", [1000, 5000])
def test_leverage_is_the_pull_of_a_response_on_its_own_fitted_value(income):
    explorer = linear_models.leverage()
    low, high = (explorer.frame(income=income, food=food).readouts for food in (200, 3400))
    assert low["Leverage"] == high["Leverage"]
    pull = (high["Its fitted value"] - low["Its fitted value"]) / 3200
    assert pull == pytest.approx(float(low["Leverage"]), abs=0.001)


@pytest.mark.parametrize("power", [0, 2])
def test_the_weighted_fit_is_that_of_statsmodels(power):
    engel = load_dataset("engel").sort_values("income")
    expected = smf.wls("food ~ income", engel, weights=engel.income**-power).fit()
    above, below = linear_models.weights().frame(richest=True, power=power).panels
    fit = above.marks[-1]
    np.testing.assert_allclose(fit.y[0], np.polyval(expected.params[::-1], fit.x))
    np.testing.assert_allclose(below.marks[-1].y[0], expected.resid_pearson)
