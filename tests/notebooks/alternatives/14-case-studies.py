"""Chapter 14 as other students might answer it."""

import numpy as np
import pandas as pd

import flexreg_lab as fl


def contrast_with_error(x0, x1, beta, V):
    (first, shared), (_, second) = np.array([x0, x1]) @ V @ np.array([x0, x1]).T
    return [x1 @ beta - x0 @ beta, (first + second - 2 * shared) ** 0.5]


def unit_eigenvectors(matrix, count):
    return np.linalg.eigh(matrix)[1][:, : -count - 1 : -1]


def leading_components(curves, count):
    vectors = unit_eigenvectors(np.cov(curves.T), count)
    return pd.DataFrame(vectors / np.sqrt(np.mean(vectors**2, axis=0)))


def complete_curve(mean, components, variances, days, values, noise_variance):
    covariance = components * variances @ components.T
    observed = covariance[np.ix_(days, days)] + noise_variance * np.eye(len(days))
    return mean + covariance[:, days] @ np.linalg.inv(observed) @ (values - mean[days])


def log_change(flow_term):
    formula = f"""log(nitrate) ~ te(year, km, k=[8, 12]) + s(site, bs='re') {flow_term}
        + s(month, bs='cc', k=10, knots=[0.5, 12.5])"""
    pair = pd.DataFrame({"year": [2012.04, 2018.04], "month": 1, "km": 60, "site": "S13"})
    return np.diff(fl.gam(formula, fl.simulate_river(7)).predict(pair.assign(flow=1)))[0]


change = log_change("+ s(log(flow), k=10)")
percent_fall = round(100 - 100 * np.exp(change), 1)

sound = fl.load_dataset("salinity")
model = "salinity ~ period + s(discharge, k=6, penalty=0) + s(lagged_salinity, k=6, penalty=0)"
predictions = [fl.gam(model, sound[sound.index != i]).predict(sound)[i] for i in range(28)]
salinity_errors = (
    np.sqrt(fl.gam(model, sound).deviance / 28),
    np.linalg.norm(predictions - sound.salinity) / np.sqrt(28),
)

MISTAKES = [
    (
        "contrast_with_error",
        "independent",
        lambda x0, x1, beta, V: (x1 @ beta - x0 @ beta, sum(x @ V @ x for x in (x0, x1)) ** 0.5),
    ),
    ("contrast_with_error", "second occasion", lambda a, b, *fit: contrast_with_error(b, a, *fit)),
    ("leading_components", "mean square", lambda Y, count: unit_eigenvectors(np.cov(Y.T), count)),
    (
        "leading_components",
        "not subtracted",
        lambda Y, count: unit_eigenvectors(Y.T @ Y, count) * len(Y.T) ** 0.5,
    ),
    ("complete_curve", "variance of the noise", lambda *given: complete_curve(*given[:-1], 1)),
    ("complete_curve", "Add the mean", lambda *given: complete_curve(*given) - given[0]),
    ("percent_fall", "change in the logarithm", -100 * change),
    ("percent_fall", "leaves out flow", 100 - 100 * np.exp(log_change(""))),
    ("salinity_errors", "square roots", np.square(salinity_errors)),
]
