"""Chapter 12 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.optimize import linprog

import flexreg_lab as fl


def total_check_loss(y, fitted, tau):
    return sum(max(tau * r, (tau - 1) * r) for r in y - fitted)


def best_constant(y, tau):
    return min(y, key=lambda q: total_check_loss(y, q, tau))


def quantile_programme(X, y, tau):
    dual = linprog(-y, A_eq=X.T, b_eq=np.zeros(X.shape[1]), bounds=(tau - 1, tau))
    return pd.Series(-dual.eqlin.marginals)


def without_free_coefficients(X, y, tau):
    n, p = X.shape
    cost = [1 - tau] * n + [tau] * n + [0] * p
    return linprog(cost, A_eq=np.c_[-np.eye(n), np.eye(n), X], b_eq=y).x[-p:]


def corner_forces(X, y, beta, tau):
    r = (y - X @ beta).round(8)
    equations = np.r_[X.T, np.eye(len(y))[r != 0]]
    return np.linalg.solve(equations, np.r_[0 * beta, tau - (r[r != 0] < 0)]).tolist()


def two_level_sandwich(X, gaps, taus, h):
    low, high = sorted(taus)
    indicators = np.full((2, 2), low * (1 - high))
    np.fill_diagonal(indicators, taus * (1 - taus))
    bread = np.linalg.inv(block_diag(*(X.T @ np.diag(2 * h / gap) @ X for gap in gaps.T)))
    return bread @ np.kron(indicators, X.T @ X) @ bread


engel = fl.load_dataset("engel")
logs = np.log(engel[["income", "food"]].to_numpy())
line = quantile_programme(np.c_[np.ones(len(logs)), logs[:, 0]], logs[:, 1], 0.9)
generous_budget = round(np.exp(line[0]) * 2000 ** line[1])

quartiles = fl.quantile_regression("food ~ income", engel, [0.75, 0.25])
quartile_slope_gap = 0.170  # to three significant figures
quartile_gap_se = quartile_slope_gap / quartiles.compare_levels()["F"].iloc[0] ** 0.5

MISTAKES = [
    ("total_check_loss", "swapped", lambda y, fitted, tau: total_check_loss(fitted, y, tau)),
    ("total_check_loss", "mean", lambda y, fitted, tau: total_check_loss(y, fitted, tau) / len(y)),
    ("best_constant", "swapped", lambda y, tau: -best_constant(-y, tau)),
    ("best_constant", "too low", lambda y, tau: sorted(y)[int(len(y) * tau) - 1]),
    (
        "quantile_programme",
        "τ and 1 − τ swapped",
        lambda X, y, tau: -quantile_programme(X, -y, tau),
    ),
    ("quantile_programme", "cannot go negative", without_free_coefficients),
    ("corner_forces", "swapped", lambda X, y, beta, tau: corner_forces(X, y, beta, 1 - tau)),
    (
        "corner_forces",
        "clip",
        lambda X, y, beta, tau: np.clip(corner_forces(X, y, beta, tau), tau - 1, tau),
    ),
    ("two_level_sandwich", "factor of 4", lambda *given: 4 * two_level_sandwich(*given)),
    (
        "two_level_sandwich",
        "share their data",
        lambda X, *rest: two_level_sandwich(X, *rest) * np.kron(np.eye(2), np.ones_like(X.T @ X)),
    ),
    ("quartile_gap_se", "independent", np.hypot(*quartiles.coefficient_tests()["se"].iloc[1::2])),
    ("generous_budget", "back into francs", np.log(generous_budget)),
]
