"""The spline chapters' explorers show what their captions say."""

import numpy as np
import pytest
from scipy.interpolate import make_lsq_spline

from flexreg_lab.explorers import penalised_splines, regression_splines


def curves(frame):
    return {mark.style.get("label"): mark for mark in frame.panels[0].marks}


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_regression_spline_is_scipys(degree):
    oak = regression_splines.oak_samples()
    knots = np.pad(np.linspace(2020, 2980, 15), degree, mode="edge")
    expected = make_lsq_spline(oak.cal_age, oak.rc_age, knots, degree)
    shown = curves(regression_splines.degree_and_knots().frame(degree=degree, count=15))["Spline"]
    np.testing.assert_allclose(shown.y[0], expected(shown.x))


@pytest.mark.parametrize("degree", [1, 2, 3])
@pytest.mark.parametrize("count", [5, 8])
def test_the_two_terms_add_up_to_the_b_spline(degree, count):
    shown = curves(regression_splines.bspline_basis().frame(degree=degree, count=count))
    total = shown["First term"].y + shown["Second term"].y
    np.testing.assert_allclose(total, shown["One B-spline"].y, atol=1e-12)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_the_slider_reaches_the_limiting_polynomial(order):
    explorer = penalised_splines.penalty_order()
    frame = explorer.frame(order=order, lam=explorer.controls["lam"].values[-1])
    *_, fit, limit = frame.panels[0].marks
    np.testing.assert_allclose(fit.y, limit.y, atol=0.1)
    assert frame.readouts["Effective degrees of freedom"] == f"{order}.0"


def test_the_dip_depends_on_the_knots_only_when_they_are_few():
    explorer = penalised_splines.knot_position()
    shifts = explorer.controls["shift"].values
    few, many = (
        [explorer.frame(count=count, shift=s).readouts["Fall from 2550 to 2680"] for s in shifts]
        for count in (10, 30)
    )
    assert min(few) < 5 < 40 < max(few)
    assert min(many) > 40
