"""Agreement with quantreg and with SciPy's linear programming, on the shipped data."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from linear_programmes import assert_optimal, columns, least_loss, total_loss
from numpy.testing import assert_allclose

import flexreg_lab as fl

REFERENCE = json.loads((Path(__file__).parents[2] / "reference/quantile.json").read_text())
load = cache(fl.load_dataset)


def each(kind):
    return pytest.mark.parametrize(
        "case", REFERENCE[kind], ids=lambda case: f"{case['formula']} at {case['tau']}"
    )


def test_every_case_is_there():
    assert [len(REFERENCE[kind]) for kind in ("fits", "across", "nested")] == [52, 4, 3]
    assert sum(not case["unique"] for case in REFERENCE["fits"]) == 6


@each("fits")
def test_loss_coefficients_and_sandwich_errors(case):
    data = load(case["data"])
    weights = case["weights"] and data.eval(case["weights"])
    fit = fl.quantile_regression(case["formula"], data, case["tau"], weights)
    assert total_loss(fit) == pytest.approx(case["loss"], rel=1e-11)
    assert fit.objective == pytest.approx(case["loss"], rel=1e-11)
    best = least_loss(columns(fit), fit.frame.response, fit.tau, fit.frame.weights)
    assert fit.objective == pytest.approx(best, rel=1e-9)
    assert_optimal(fit)
    assert np.sum(fit.residuals == 0) >= len(fit.coefficients)
    if case["unique"]:
        assert_allclose(fit.coefficients, case["coefficients"], rtol=1e-8, atol=1e-9)
    assert_allclose(fit.summary().coefficients["se"], case["se"], rtol=1e-5)


def assert_same_test(row, case):
    assert (row["df"], row["residual_df"]) == (case["df"], case["residual_df"])
    assert_allclose(row[["F", "p_value"]], [case["F"], case["p_value"]], rtol=1e-5, atol=1e-14)


@each("across")
def test_equal_effects_across_levels(case):
    fit = fl.quantile_regression(
        case["formula"], load(case["data"]), case["tau"], noncrossing=False
    )
    assert_same_test(fit.compare_levels().iloc[-1], case)


@each("nested")
def test_nested_models(case):
    larger, simpler = (
        fl.quantile_regression(case[model], load(case["data"]), case["tau"])
        for model in ("formula", "simpler")
    )
    assert_same_test(larger.compare(simpler).iloc[0], case)


def test_the_values_that_the_book_quotes():
    engel = fl.quantile_regression("food ~ income", load("engel"), [0.5, 0.9])
    assert_allclose(engel.coefficients, [[81.48225, 67.35087], [0.560181, 0.686299]], rtol=1e-6)
    bmi = fl.quantile_regression("bmi ~ bs(age, df=10)", load("nhanes"), [0.9, 0.98])
    assert_allclose(bmi.objective, [10736.959, 3490.818], atol=5e-4)
