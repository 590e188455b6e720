"""Chapter 2 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy.linalg import toeplitz

import flexreg_lab as fl


def estimates_and_errors(X, y, lost=None, power=0.5):
    inverse = np.linalg.inv(X.T @ X)
    beta = inverse @ X.T @ y
    variance = sum((y - X @ beta) ** 2) / (len(y) - (len(beta) if lost is None else lost))
    return [list(beta), pd.Series(variance * inverse.diagonal()) ** power]


def hat_diagonal(X):
    return [row @ np.linalg.solve(X.T @ X, row) for row in X]


def studentised_residuals(X, y, spare=0):
    """By refitting, as each prediction's error over its standard error."""
    results = []
    for i, row in enumerate(X):
        A, b = np.delete(X, i, axis=0), np.delete(y, i)
        beta, [rss], *_ = np.linalg.lstsq(A, b)
        variance = rss / (len(b) - len(beta) + spare) * (1 + row @ np.linalg.inv(A.T @ A) @ row)
        results.append((y[i] - row @ beta) / variance**0.5)
    return results


def standardised(X, y):
    e = y - X @ np.linalg.pinv(X) @ y
    return e / np.sqrt(e @ e / (len(y) - len(X.T)) * (1 - np.array(hat_diagonal(X))))


def gls_in_time(X, y, rho, power=-1):
    W = np.linalg.matrix_power(toeplitz(rho ** np.arange(len(y))), power)
    return np.linalg.solve(X.T @ W @ X, X.T @ W @ y)


def f_statistic(data):
    small, large = (
        fl.gam(f"salinity ~ lagged_salinity + poly(discharge, {degree})", data) for degree in (1, 3)
    )
    return (small.deviance - large.deviance) / 2 / large.scale


sound = fl.load_dataset("salinity")
bend_f, bend_f_drier = f_statistic(sound), f_statistic(sound.query("discharge < 33"))

engel = fl.load_dataset("engel")
weighted, new = fl.gam("food ~ income", engel, weights=engel.income**-2), {"income": [2000]}
ends = ["lower", "upper"]
food_interval = weighted.interval(new, kind="prediction", weights=[2000**-2]).loc[0, ends]

MISTAKES = [
    ("estimates_and_errors", "use n − p", lambda X, y: estimates_and_errors(X, y, lost=0)),
    ("estimates_and_errors", "variances", lambda X, y: estimates_and_errors(X, y, power=1)),
    ("hat_diagonal", "whole hat matrix", lambda X: X @ np.linalg.inv(X.T @ X) @ X.T),
    ("hat_diagonal", "diagonal of XXᵀ", lambda X: np.diag(X @ X.T)),
    ("studentised_residuals", "standardised", standardised),
    ("studentised_residuals", "fewer", lambda X, y: studentised_residuals(X, y, spare=1)),
    ("gls_in_time", "ignores ρ", lambda X, y, rho: np.linalg.pinv(X) @ y),
    ("gls_in_time", "Use its inverse", lambda X, y, rho: gls_in_time(X, y, rho, power=1)),
    ("gls_in_time", "Cholesky", lambda X, y, rho: gls_in_time(X, y, rho, power=-2)),
    ("bend_f_drier", "wettest", bend_f),
    ("food_interval", "for the mean", weighted.interval(new).loc[0, ends]),
]
