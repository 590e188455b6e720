import numpy as np
import pandas as pd
import pytest

import flexreg_lab as fl
from flexreg_lab.fitting import newton

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": np.linspace(0, 1, 80), "z": RNG.uniform(size=80), "g": list("abcd") * 20})
DATA = DATA.assign(y=RNG.normal(np.sin(6 * DATA.x), 0.2), event=RNG.integers(2, size=80))


@pytest.mark.parametrize("method", ["REML", "ML", "GCV"])
@pytest.mark.parametrize("slope", [0, 3])
@pytest.mark.parametrize("term", ["s(x)", 's(x, bs="ps")', "te(x, z)"])
def test_an_exact_line_is_fitted_by_a_line(method, slope, term):
    fit = fl.gam(f"y ~ {term}", DATA.assign(y=2 + slope * DATA.x), method=method)
    assert fit.edf == pytest.approx(4 if "z" in term else 2, abs=0.01)
    band = fit.interval({"x": [0.5, 2], "z": 0.5})
    np.testing.assert_allclose(band[["lower", "upper"]].T, [[2 + slope / 2, 2 + 2 * slope]] * 2)
    assert fit.summary().smooths.notna().all(axis=None)


@pytest.mark.parametrize("family", ["gamma", "quasipoisson"])
def test_an_exact_exponential_is_fitted_exactly(family):
    fit = fl.gam("y ~ s(x)", DATA.assign(y=np.exp(DATA.x)), family)
    np.testing.assert_allclose(fit.fitted, np.exp(DATA.x), rtol=1e-6)


def test_a_steep_trend_does_not_hide_the_curve_on_it():
    steep = fl.gam("y ~ s(x)", DATA.assign(y=DATA.y + 1e8 * DATA.x))
    assert steep.edf == pytest.approx(fl.gam("y ~ s(x)", DATA).edf, abs=1e-3)


@pytest.mark.parametrize("count", [3, 5])
def test_the_default_adapts_to_few_distinct_values(count):
    data = DATA.assign(x=np.arange(80) * count // 80)
    means = data.groupby("x")["y"].mean()
    assert fl.gam("y ~ s(x)", data).predict(means.index) == pytest.approx(means, abs=0.1)


@pytest.mark.parametrize("blur", [1e-16, 1e-10, 1e-7])
def test_values_that_differ_only_by_rounding_fit_as_ties(blur):
    tied = DATA.assign(x=0.3 + np.arange(80) // 16 / 10)
    blurred = tied.assign(x=tied.x + blur * (np.arange(80) % 2))
    expected = fl.gam("y ~ s(x)", tied).fitted
    np.testing.assert_allclose(fl.gam("y ~ s(x)", blurred).fitted, expected, atol=1e-3)


@pytest.mark.parametrize("method", ["REML", "GCV"])
def test_more_coefficients_than_rows(method):
    fit = fl.gam('y ~ s(x, bs="ps", k=60) + s(z)', DATA[::3], method=method)
    assert fit.edf < fit.n
    assert np.abs(fit.fitted - np.sin(6 * DATA.x[::3])).max() < 0.6


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("term", ["x", "s(x)"])
def test_perfect_separation_names_the_term(link, term):
    with pytest.warns(fl.ConvergenceWarning, match=r"separated by (s\()?x.*Remove"):
        fit = fl.gam(f"I(x > 0.5) ~ {term}", DATA, "binomial", link=link)
    assert not fit.converged
    assert fit.predict([0.1, 0.9]) == pytest.approx([0, 1], abs=1e-6)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_group_with_no_events_is_named(family):
    data = DATA.assign(event=DATA.event * (DATA.g != "c"))
    with pytest.warns(fl.ConvergenceWarning, match="separated by g: in 20 rows"):
        fl.gam("event ~ g + s(x)", data, family)
    assert fl.gam('event ~ s(g, bs="re") + s(x)', data, family).converged


def test_running_out_of_iterations_is_a_typed_warning(monkeypatch):
    monkeypatch.setattr(newton, "MAX_ITERATIONS", 1)
    with pytest.warns(fl.ConvergenceWarning, match="did not converge"):
        fit = fl.gam("y ~ s(x) + s(z)", DATA)
    assert "did not converge" in repr(fit.summary())


def test_binomial_responses_may_be_written_four_ways():
    labels = DATA.assign(event=np.where(DATA.event, "yes", "no"))
    totals = DATA.groupby("g", as_index=False)["event"].sum().assign(n=20)
    fits = [
        fl.gam("event ~ g", labels, "binomial"),
        fl.gam("event ~ g", DATA.assign(event=DATA.event == 1), "binomial"),
        fl.gam("cbind(event, n - event) ~ g", totals, "binomial"),
        fl.gam("event / n ~ g", totals, "binomial", weights="n"),
    ]
    for fit in fits:
        assert fit.predict(totals) == pytest.approx(totals.event / 20)
    assert "'yes'" in repr(fits[0].summary())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ s(x)", {"family": "poison"}, "'poison' is unknown.*poisson"),
        ("y ~ s(x)", {"link": "logit"}, "gaussian family takes"),
        ("y ~ s(x)", {"method": "AIC"}, "REML"),
        ("y ~ s(x)", {"family": "gamma"}, "'y' must be positive"),
        ("z ~ s(x)", {"family": "poisson"}, "'z' must be a count.*quasipoisson"),
        ("z ~ s(x)", {"family": "binomial"}, "trials as weights"),
        ("g ~ s(x)", {"family": "binomial"}, "two labels"),
        ("I(0 * z) ~ s(x)", {"family": "poisson"}, "has mean 0"),
        ("y ~ s(x)", {"ar1": 1}, "correlation"),
        ("event ~ s(x)", {"ar1": 0.5, "family": "binomial"}, "gaussian"),
        ("y ~ s(x, k=5, edf=9)", {}, r"s\(x\) can have an edf between 1 and 4.*raise k"),
        ("y ~ s(x, edf=3, penalty=1)", {}, "only one of"),
        ("y ~ s(x, penalty=-1)", {}, r"s\(x\): penalty"),
        ("y ~ s(x, sp=1)", {}, "λ is `penalty`"),
        ("y ~ s(x, 10)", {}, "10 is not a column"),
        ("y ~ s(x, bs='xx')", {}, "'xx' is unknown"),
        ("y ~ s(x, bs=ps)", {}, 'write "ps"'),
        ("y ~ s(x, bs='cr', k=81)", {}, "81 distinct values and has 80. Lower k"),
        ("y ~ s(exp(60 * x))", {}, "Take logarithms"),
        ("y ~ s(event)", {}, r"s\(event\).*linear term or a factor"),
        ("y ~ s(x, bs='ps', knots=c(0, 0.1, 1))", {}, "even knots"),
        ("y ~ s(x, bs='ps', k=1e6)", {}, "limit"),
        ("y ~ te(x, z, k=75)", {}, "product is over"),
        ("y ~ s(x, bs='re')", {}, "measurements"),
        ("y ~ s(x) + s(x, k=5)", {}, "twice"),
        ("y ~ s(x):g", {}, "by=group"),
        ("y ~ s(g)", {}, "'g' must hold numbers"),
        ("y ~ x + (1 | g)", {}, 'bs="re"'),
        ("y ~ factor(x)", {}, "80 unpenalised coefficients and only 80"),
    ],
)
def test_bad_models_name_the_cause(formula, options, message):
    with pytest.raises(ValueError, match=message):
        fl.gam(formula, DATA, **options)
