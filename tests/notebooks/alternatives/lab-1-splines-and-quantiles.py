"""Lab 1, answered by other routes, and with the usual slips."""

import numpy as np
import pandas as pd

import flexreg_lab as fl

oak = fl.load_dataset("radiocarbon").eval("weight = (15 / precision) ** 2")
grid = np.arange(100, 6951, 5)


def excess_fit(rows, k=160, method="GCV", weights="weight"):
    # A straight line is free, so the excess over the calendar age has the same residuals.
    formula = f"I(rc_age - cal_age) ~ s(cal_age, k={k}, bs='ps')"
    return fl.gam(formula, rows, weights=weights, method=method)


def age_posterior(y, e, f, s):
    variance = e**2 + s**2
    logs = -((y - f) ** 2 / variance + np.log(variance)) / 2
    return pd.Series(np.exp(logs - np.logaddexp.reduce(logs)))


def dates(y, e, table, exact_curve=False):
    curve, se = table.estimate.to_numpy() + grid, table.se.to_numpy()
    below = age_posterior(y, e, curve, 0 if exact_curve else se).to_numpy().cumsum()
    return grid[below >= 0.025][0], grid[below >= 0.975][0]


def covered(fold):
    held = oak[fold::5]
    fit = excess_fit(oak.drop(held.index))
    table = fit.interval({"cal_age": grid})
    for y, e, t in held[["rc_age", "precision", "cal_age"]].to_numpy():
        both = dates(y, e, table, True), dates(y, e * fit.scale**0.5 / 15, table)
        yield [t in range(first, last + 1) for first, last in both]


oak_edfs = [round(excess_fit(oak, k, "REML").leverage.sum(), 1) for k in (20, 40, 80, 160)]
reml, gcv = excess_fit(oak, method="REML"), excess_fit(oak)
oak_loo_errors = [np.linalg.norm(f.residuals / (1 - f.leverage)) / 343**0.5 for f in (reml, gcv)]
error_multiplier = np.sqrt(np.sum((gcv.residuals / oak.precision) ** 2) / (343 - gcv.edf))
curve = gcv.interval({"cal_age": grid})
wood_dates = np.array([dates(y, 15 * error_multiplier, curve) for y in (2480, 2620)])
dating_coverage = np.mean([row for fold in range(5) for row in covered(fold)], axis=0).round(2)

people = fl.load_dataset("nhanes").query("systolic > 0 and age <= 79").reset_index()
pressure_slopes = [
    fl.quantile_regression("systolic ~ I(age / 10)", people, tau=tau).coefficients.iloc[1]
    for tau in (0.1, 0.5, 0.9)
]


def upper_tenth(terms, rows):
    return fl.quantile_regression(f"systolic ~ {terms}", rows, tau=0.9)


def cross_validated(terms):
    folds = [people[fold::5] for fold in range(5)]
    r = np.concatenate(
        [f.systolic - upper_tenth(terms, people.drop(f.index)).predict(f) for f in folds]
    )
    return np.maximum(0.9 * r, -0.1 * r).mean()


candidates = ["age", "bs(age, df=6)", "bs(age, df=30)", "bs(age, df=6) * sex"]
chart_losses = [round(cross_validated(terms), 3) for terms in candidates]
above = people.assign(above=upper_tenth("bs(age, df=6)", people).residuals > 0)
shares_flagged = above.query("19 < age < 40").groupby("sex").above.mean()
women, men = (upper_tenth("bs(age, df=6)", rows) for _, rows in people.groupby("sex"))
sex_gaps = men.predict({"age": [25, 70]}) - women.predict({"age": [25, 70]})

MISTAKES = [
    ("age_posterior", "variances that add", lambda y, e, f, s: age_posterior(y, e + s, f, 0)),
    ("age_posterior", "own uncertainty", lambda y, e, f, s: age_posterior(y, e, f, 0)),
    ("oak_edfs", "no weights", [excess_fit(oak, k, "REML", None).edf for k in (20, 40, 80, 160)]),
    ("oak_loo_errors", "own residuals", [fit.residuals.std() for fit in (reml, gcv)]),
    ("wood_dates", "as it stands", [dates(y, 15, curve) for y in (2480, 2620)]),
    ("dating_coverage", "missed", 1 - dating_coverage),
    ("chart_losses", "rows fitted", [upper_tenth(terms, people).loss() for terms in candidates]),
    ("shares_flagged", "below the curve", 1 - shares_flagged),
    ("sex_gaps", "Subtract the women's", -sex_gaps),
]
