"""Each analytic derivative against a finite difference."""

import numpy as np
import pytest
from scipy import stats

import flexreg_lab as fl
from flexreg_lab.design import build_model, read_model
from flexreg_lab.fitting.criteria import criterion_for
from flexreg_lab.fitting.families import FAMILIES, family_and_link
from flexreg_lab.fitting.likelihood import Likelihood
from flexreg_lab.fitting.penalised import Quadratic

STEP = 1e-5


@pytest.mark.parametrize(
    ("family", "link"), [(name, link) for name, f in FAMILIES.items() for link in f.links]
)
def test_irls_follows_the_deviance(family, link):
    likelihood = Likelihood(*family_and_link(family, link), np.array([0.3]), np.array([2.0]))
    eta = likelihood.link.eta(np.array([0.6]))
    assert likelihood.link.mu(eta) == pytest.approx(0.6)
    down, here, up = (likelihood.deviance(eta + shift) / 2 for shift in (-STEP, 0, STEP))
    assert np.prod(likelihood.working(eta)) == pytest.approx((down - up) / (2 * STEP))
    assert likelihood.curvature(eta) == pytest.approx((up - 2 * here + down) / STEP**2, abs=1e-4)


@pytest.mark.parametrize(
    ("family", "y", "scale", "expected"),
    [
        ("gaussian", 0.5, 3, stats.norm(0.4, np.sqrt(3 / 4)).logpdf(0.5)),
        ("binomial", 0.5, 1, stats.binom(4, 0.4).logpmf(2)),
        ("poisson", 2, 1, 4 * stats.poisson(0.4).logpmf(2)),
        ("gamma", 0.5, 2, stats.gamma(2, scale=0.2).logpdf(0.5)),
    ],
)
def test_deviance_and_saturated_parts_make_the_log_likelihood(family, y, scale, expected):
    likelihood = Likelihood(*family_and_link(family, None), np.array([y]), np.array([4.0]))
    deviance = likelihood.deviance(likelihood.link.eta(np.array([0.4])))
    saturated = likelihood.saturated_in_data + likelihood.saturated_in_scale(scale)
    assert saturated - deviance / (2 * scale) == pytest.approx(expected)


@pytest.mark.parametrize("method", ["REML", "ML", "GCV"])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_criteria_have_their_gradients_and_hessians(method, family):
    frame = read_model("score1 ~ s(depth) + te(latitude, longitude)", fl.load_dataset("reef"))
    model = build_model(frame)
    products = model.matrix.gram(None, frame.response)
    quadratic = Quadratic.from_products(products, np.zeros(model.design.size))
    likelihood = Likelihood(*family_and_link(family, None), frame.response, frame.weights)
    criterion, rho = criterion_for(method, likelihood), np.array([4.0, -3, -5])

    def at(rho):
        fit = quadratic.solve(np.exp(rho)[:, None] * model.design.penalties)
        return np.append(criterion.value(fit), criterion.derivatives(fit)[0]), fit

    slopes = np.array([(at(rho + e)[0] - at(rho - e)[0]) / (2 * STEP) for e in STEP * np.eye(3)])
    gradient, hessian = criterion.derivatives(at(rho)[1])
    np.testing.assert_allclose(gradient, slopes[:, 0], atol=1e-5)
    np.testing.assert_allclose(hessian, slopes[:, 1:], atol=1e-5)
