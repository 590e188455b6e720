"""Every estimator that takes a formula treats an awkward table in the same way."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest

import flexreg_lab as fl

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame({"x": RNG.permutation(120) * 1.0, "g": list("abc") * 40})
CLEAN["y"] = np.round(RNG.normal(10 * np.sin(CLEAN.x / 20), 3))
NEW = np.array([10.0, 55.0, 100.0])

# Each estimator, and how it spells a curve in one covariate.
ESTIMATORS = {
    "gam": (lambda *a, **k: fl.gam(*a, **k), "s({})"),
    "local_regression": (lambda *a, **k: fl.local_regression(*a, **k), "{}"),
    "loess": (lambda *a, **k: fl.loess(*a, **k), "{}"),
    "bayesian_linear": (lambda *a, **k: fl.bayesian_linear(*a, **k), "bs({}, df=5)"),
    "quantile_regression": (lambda *a, **k: fl.quantile_regression(*a, tau=0.61, **k), "ns({}, 4)"),
    "quantile_gam": (lambda *a, **k: fl.quantile_gam(*a, tau=0.61, **k), "s({})"),
}
WITH_FACTORS = ["gam", "bayesian_linear", "quantile_regression", "quantile_gam"]


def fit_curve(name, data, x="x", more="", **options):
    estimator, spelling = ESTIMATORS[name]
    return estimator(f"y ~ {spelling.format(x)}{more}", data, **options)


@pytest.fixture(params=ESTIMATORS)
def curve(request):
    return partial(fit_curve, request.param)


@pytest.fixture(params=WITH_FACTORS)
def grouped(request):
    return partial(fit_curve, request.param)


def assert_same(fit, other, new=NEW):
    np.testing.assert_allclose(other.predict(new), fit.predict(NEW), atol=1e-4)


FORMS = {
    "shuffled": lambda d: d.sample(frac=1, random_state=0),
    "repeated index": lambda d: d.set_axis([7] * len(d)),
    "nullable": lambda d: d.convert_dtypes(),
    "objects": lambda d: d.astype(object),
    "small integers": lambda d: d.astype({"x": "uint8", "y": "int8"}),
    "dict of arrays": lambda d: {name: d[name].to_numpy() for name in d},
    "dict of lists": lambda d: d.to_dict("list"),
    "polars": lambda d: pl.DataFrame(d.to_dict("list")),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_tables_form_does_not_matter(curve, form):
    assert_same(curve(CLEAN), curve(FORMS[form](CLEAN)))


@pytest.mark.parametrize("form", ["nullable", "objects", "dict of lists"])
def test_rows_with_missing_values_are_dropped_and_counted(curve, form):
    gappy = pd.concat([CLEAN, pd.DataFrame({"x": [np.nan, 500], "y": [99, np.nan]})])
    fit = curve(FORMS[form](gappy))
    assert (fit.n_missing, len(fit.fitted), len(fit.residuals)) == (2, 120, 120)
    assert "missing values: 2" in repr(fit.summary())
    assert_same(curve(CLEAN), fit)


def test_new_rows_may_be_one_none_missing_or_far_away(curve):
    fit = curve(CLEAN)
    for one in (55, [55], {"x": 55}, pd.Series({"x": 55, "g": "a"}), pl.DataFrame({"x": [55]})):
        assert fit.predict(one) == pytest.approx(fit.predict(NEW)[[1]])
    assert fit.predict(CLEAN[:0]).shape == (0,)
    band = fit.interval(pd.DataFrame({"x": [np.nan, 55, 130]}, index=list("pqr")))
    assert list(band.index) == list("pqr")
    assert band["upper"].isna().tolist() == [True, False, False]
    assert np.isnan(fit.predict([None])).all()


def test_dates_and_names_with_spaces(curve):
    def dates(days):
        return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")

    dated = curve(CLEAN.assign(**{"the day": dates(CLEAN.x)}), "`the day`")
    assert_same(curve(CLEAN), dated, dates(NEW))
    assert_same(curve(CLEAN), dated, {"the day": dates(NEW).strftime("%Y-%m-%d")})
    with pytest.raises(ValueError, match="'the day' held dates"):
        dated.predict(NEW)


def test_a_power_is_not_exclusive_or(curve):
    assert_same(curve(CLEAN, "I(x^2)"), curve(CLEAN.assign(x=CLEAN.x**2)), NEW**2)


def test_the_data_and_the_fit_cannot_change_each_other(curve):
    data, weights = {name: CLEAN[name].to_numpy(copy=True) for name in "xy"}, np.ones(120)
    fit = curve(data, weights=weights)
    before = fit.interval().copy(), fit.residuals.copy()
    np.testing.assert_array_equal([data["x"], data["y"], weights], [CLEAN.x, CLEAN.y, [1] * 120])
    for array in (*data.values(), weights, fit.fitted, fit.residuals):
        if array.flags.writeable:
            array[:] = 0
    for same in (fit, pickle.loads(pickle.dumps(fit))):
        pd.testing.assert_frame_equal(same.interval(), before[0])
        np.testing.assert_array_equal(same.residuals, before[1])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.assign(x=CLEAN.x.replace(3, np.inf)), "'x' is infinite.*NaN"),
        (CLEAN.assign(y=-np.inf), "'y' is infinite"),
        (CLEAN[:0], "no rows"),
        (CLEAN.assign(y=np.nan), "'y': 120"),
        (CLEAN.assign(x=4), "'x' is constant.*Remove"),
        (CLEAN.rename(columns={"x": "X"}), "no column 'x'. Did you mean 'X'"),
        (CLEAN.astype({"x": str}), "'x' must hold numbers.*pd.to_numeric"),
        (CLEAN.astype({"y": str}), "'y' must hold numbers.*pd.to_numeric"),
        (CLEAN.assign(x=[*CLEAN.x[1:], "n/a"]), "'x' must hold numbers.*'n/a'"),
        (pd.concat([CLEAN, CLEAN.x], axis=1), "two columns called 'x'"),
        ({"x": [1, 2, 3], "y": [1, 2]}, "different lengths"),
    ],
)
def test_bad_tables_name_the_column_and_the_cure(curve, data, message):
    with pytest.raises(ValueError, match=message):
        curve(data)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (-CLEAN.x, "negative"),
        ([1, 2], "2 weights"),
        ("w", "no column 'w'"),
        (CLEAN.x[::-1], "index"),
    ],
)
def test_bad_weights_name_the_cause(curve, weights, message):
    with pytest.raises(ValueError, match=message):
        curve(CLEAN, weights=weights)


@pytest.mark.parametrize("x", [[1, 1, 1, 1, 2], np.arange(60) % 5, [1, 2], [0] * 57 + [1, 2, 3]])
def test_heavy_ties_fit_or_name_the_covariate(curve, x):
    try:
        band = curve({"x": x, "y": CLEAN.y[: len(x)].to_numpy()}).interval()
    except ValueError as error:
        assert not isinstance(error, np.linalg.LinAlgError)
        error_names_cause = any(
            word in str(error) for word in ("(x)", "'x'", " x ", "rows", "every point")
        )
        assert error_names_cause, error
    else:
        assert np.isfinite(band).all(axis=None)


def test_factors_may_be_text_categories_or_numbers(grouped):
    fit = grouped(CLEAN, more=" + g")
    categories = CLEAN.astype({"g": pd.CategoricalDtype(["a", "unused", "b", "c"])})
    numbers = CLEAN.assign(g=CLEAN.g.map(ord))
    enum = pl.DataFrame(CLEAN.to_dict("list"), schema_overrides={"g": pl.Enum(list("abc"))})
    for data, term in [(categories, "g"), (numbers, "factor(g)"), (enum, "g")]:
        other = grouped(data, more=f" + {term}")
        np.testing.assert_allclose(other.predict(data[-2:]), fit.fitted[-2:], atol=1e-6)
    with pytest.raises(ValueError, match=r"g has the level 'z'.*\['a', 'b', 'c'\]"):
        fit.predict({"x": 1, "g": "z"})


def test_collinear_terms_are_named(grouped):
    data = CLEAN.assign(u=np.cos(CLEAN.x), v=np.cos(CLEAN.x) * 3 + 1)
    with pytest.raises(ValueError, match=r"'v' is collinear with u,.*Remove"):
        grouped(data, more=" + u + v")
