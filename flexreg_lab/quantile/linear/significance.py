"""Wald tests: of a term, of equal effects across the levels, and of a simpler model."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import linalg, special

from flexreg_lab.bases.band import Array
from flexreg_lab.design import Term

if TYPE_CHECKING:
    from flexreg_lab.quantile.linear.fit import QuantileRegressionFit

COLUMNS = ["df", "residual_df", "F", "p_value"]


def term_tests(fit: "QuantileRegressionFit") -> pd.DataFrame:
    """At each level, whether a term of several columns, such as a spline or a factor, is needed."""
    terms = [term for term in fit.design.terms if len(term.columns) > 1]
    rows = {
        (tau, term.label): _at_level(fit, place, _picking(fit, [term]))
        for tau, place in zip(fit.levels.given, fit.levels.places, strict=True)
        for term in terms
    }
    index = pd.MultiIndex.from_tuples(list(rows), names=["tau", "term"])
    return pd.DataFrame(list(rows.values()), index, COLUMNS)


def across_levels(fit: "QuantileRegressionFit") -> pd.DataFrame:
    count, terms = len(fit.levels), [t for t in fit.design.terms if t.label != "Intercept"]
    if count < 2:
        raise ValueError("To compare levels, fit two or more, as in tau=[0.25, 0.5, 0.75].")
    if not terms:
        raise ValueError("The formula has no term but the intercept, so no effect to compare.")
    hypotheses = {term.label: [term] for term in terms}
    if len(terms) > 1:
        hypotheses["All terms"] = terms
    steps, rows = np.diff(np.eye(count), axis=0), []
    for chosen in hypotheses.values():
        picking = _picking(fit, chosen)
        differences = np.kron(steps, np.eye(len(picking)))
        estimate = differences @ (fit.optimum.coefficients @ picking.T).ravel()
        blocks = [
            [picking @ fit.errors.between(j, k) @ picking.T for k in range(count)]
            for j in range(count)
        ]
        covariance = differences @ np.block(blocks) @ differences.T
        rows.append(_wald(fit, estimate, covariance, fit.n * count - len(estimate)))
    return pd.DataFrame(rows, pd.Index(list(hypotheses), name="term"), COLUMNS)


def against_simpler(fit: "QuantileRegressionFit", simpler: "QuantileRegressionFit") -> pd.DataFrame:
    _require_comparable(fit, simpler)
    # If the models are nested, each of the simpler one's columns is X times some coefficients.
    ours, theirs, ones = fit.sample.matrix, simpler.sample.matrix, np.ones(fit.n)
    products = np.array([ours.transpose_times(theirs @ e) for e in np.eye(simpler.design.size)])
    spanned = np.linalg.solve(ours.gram(ones), products.T)
    kept = np.einsum("ij,ji->i", products, spanned) / np.diag(theirs.gram(ones))
    if kept.min() < 1 - 1e-9 or simpler.design.size >= fit.design.size:
        raise ValueError(
            f"{simpler.frame.formula.text} is not a simpler case of {fit.frame.formula.text}. "
            "Call compare on the larger fit, or judge the two by their `loss` on new rows."
        )
    restrictions = linalg.null_space(spanned.T).T
    rows = [_at_level(fit, place, restrictions) for place in fit.levels.places]
    return pd.DataFrame(rows, pd.Index(fit.levels.given, name="tau"), COLUMNS)


def _require_comparable(fit: "QuantileRegressionFit", other: "QuantileRegressionFit") -> None:
    if not isinstance(other, type(fit)):
        raise ValueError("compare takes a simpler fit from quantile_regression.")
    if fit.n != other.n:
        raise ValueError(
            f"The fits use {fit.n} and {other.n} rows. Drop the rows with missing values first, "
            "and fit both models to what is left."
        )
    ours, theirs = ((f.frame.response, f.frame.weights, f.frame.rows.offset) for f in (fit, other))
    if not all(map(np.array_equal, ours, theirs)):
        raise ValueError("The fits have different responses, weights or offsets.")
    if not np.array_equal(fit.levels.ascending, other.levels.ascending):
        raise ValueError(f"The fits have different levels: {fit.tau} and {other.tau}.")


def _picking(fit: "QuantileRegressionFit", terms: list[Term]) -> Array:
    """Orthonormal rows R such that Rβ = 0 when the terms' named coefficients are all zero."""
    named = fit.design.named(np.eye(fit.design.size))
    return np.linalg.qr(named[np.concatenate([term.columns for term in terms])].T)[0].T


def _at_level(fit: "QuantileRegressionFit", place: int, restrictions: Array) -> tuple[float, ...]:
    predictor = fit.predictors[place]
    covariance = restrictions @ predictor.covariance @ restrictions.T
    return _wald(fit, restrictions @ predictor.coefficients, covariance, int(predictor.df))


def _wald(
    fit: "QuantileRegressionFit", estimate: Array, covariance: Array, residual_df: int
) -> tuple[float, ...]:
    """Blank where some combination shows no variation at all, as ties can make it."""
    values, axes = np.linalg.eigh(covariance)
    varies = values.min() > max(1e-14 * values.max(), fit.sample.rounding**2)
    wald = float(np.sum((estimate @ axes) ** 2 / values)) if varies else np.nan
    ratio, residual_df = fit.errors.f_test(wald, len(estimate), residual_df)
    return len(estimate), residual_df, ratio, special.fdtrc(len(estimate), residual_df, ratio)
