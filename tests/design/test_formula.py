import numpy as np
import pandas as pd
import pytest

import flexreg_lab as fl
from flexreg_lab.design import read_model

X = np.arange(1.0, 9)
DATA = pd.DataFrame({"x": X, "y": X**2 % 7, "g": list("ab") * 4})
DATA = DATA.assign(**{"Solar.R": X + 1, "yield": X + 2, "a b^c": X + 3})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I(x^2)", X**2),
        ("I((x + 1)^2 - x^-1)", (X + 1) ** 2 - 1 / X),
        ("I(-x^2)", -(X**2)),
        ("log(x, 2)", np.log2(X)),
        ("np.sqrt(x)", np.sqrt(X)),
        ("sin(2 * pi * x / 5)", np.sin(2 * np.pi * X / 5)),
        ("pmax(x - 3, 0)", np.maximum(X - 3, 0)),
        ("I(x %% 3)", X % 3),
        ("I(x > 2 & x < 5 | x == 8)", [0, 0, 1, 1, 0, 0, 0, 1]),
        ("I((x > 2) + (x > 6))", [0, 0, 1, 1, 1, 1, 2, 2]),
        ('ifelse(g == "a", x, 0)', X * (X % 2)),
        ("I(!(g != 'a'))", X % 2),
        ("log(Solar.R)", np.log(X + 1)),
        ("log(yield)", np.log(X + 2)),
        ("log(`a b^c`)", np.log(X + 3)),
    ],
)
def test_r_arithmetic_means_what_it_does_in_r(text, expected):
    (values,) = read_model(f"y ~ {text}", DATA).rows.covariates.values()
    np.testing.assert_allclose(values, expected)


@pytest.mark.parametrize(
    ("terms", "names"),
    [
        ("x * g", ["Intercept", "x", "g[b]", "x:g[b]"]),
        ("0 + g + x", ["g[a]", "g[b]", "x"]),
        ("g / x", ["Intercept", "g[b]", "g[a]:x", "g[b]:x"]),
        ('factor(g, levels=c("b", "a"))', ["Intercept", "factor(g, levels=c('b', 'a'))[a]"]),
        (". - `a b^c` - yield - Solar.R", ["Intercept", "x", "g[b]"]),
        ("fourier(x, 5)", ["Intercept", "fourier(x, 5)[1]", "fourier(x, 5)[2]"]),
    ],
)
def test_terms_are_coded_as_in_r(terms, names):
    assert list(fl.gam(f"y ~ {terms}", DATA).coefficients.index) == names


def test_a_callers_number_is_fixed_when_the_model_is_fitted():
    knot = 3
    fit = fl.gam("y ~ pmax(x - knot, 0)", DATA)
    knot += 2
    np.testing.assert_allclose(fit.predict(DATA), fit.fitted)


def test_columns_named_by_numbers_are_explained():
    with pytest.raises(ValueError, match=r"rename\(columns=str\)"):
        fl.gam("y ~ .", {0: X, "y": X**2})


def test_a_formula_runs_no_code(tmp_path):
    target = (tmp_path / "written").as_posix()
    for text in (f"I(x + open('{target}', 'w'))", f"np.save('{target}', x)", "np.exp(x, x)"):
        with pytest.raises(ValueError, match="Cannot work out"):
            read_model(f"y ~ {text}", DATA)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("x + y", "response ~ terms"),
        ("y ~ s(x", "Cannot read the formula"),
        ("y ~ a b", "backticks"),
        ("y ~ x | g", "Cannot read the formula"),
        ("y ~ I(x - mean(x))", r"cannot use mean\(\)"),
        ("log(y) ~ x", r"log\(y\) is infinite or undefined in 1 rows"),
        ("y ~ x + y", "both sides"),
        ("y ~ 0", "no terms"),
        ("y ~ bs(x, df=2)", r"bs\(x\): df must be"),
        ("y ~ bs(x, knots=c(1, 4))", "interior"),
        ("y ~ poly(x, 8)", "distinct values"),
    ],
)
def test_bad_formulas_name_the_cause(formula, message):
    with pytest.raises(ValueError, match=message):
        fl.gam(formula, DATA)
