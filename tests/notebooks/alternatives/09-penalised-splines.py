"""Chapter 9 as other students might answer it."""

from math import comb

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.integrate import quad_vec
from scipy.interpolate import BSpline

import flexreg_lab as fl


def differences(size, order):
    weights = [(-1.0) ** k * comb(order, k) for k in range(order + 1)]
    return sparse.diags_array(weights, offsets=range(order + 1), shape=(size - order, size))


def stacked(B, y, D, multiplier):
    return [np.r_[B, multiplier * D], list(y) + [0] * len(D)]


def augmented_system(B, y, D, lam):
    return stacked(B, y, D, lam**0.5)


def penalised_coefficients(B, y, D, lam):
    return pd.Series(np.linalg.lstsq(*augmented_system(B, y, D, lam))[0])


def effective_df(B, D, lam):
    Q, _ = np.linalg.qr(np.r_[B, lam**0.5 * D])
    return (Q[: len(B)] ** 2).sum()


def products(t, x, nu=2):
    values = BSpline(t, np.eye(len(t) - 4), 3)(x, nu=nu)
    return np.einsum("...j,...k->...jk", values, values)


def curvature_penalty(t, nu=2):
    return quad_vec(lambda x: products(t, x, nu), t[3], t[-4], points=t[4:-4])[0]


data = fl.load_dataset("radiocarbon").query("2000 < cal_age < 3000")
fit = fl.gam("rc_age ~ s(cal_age, k=20, bs='ps')", data)
reml_df = 13.217  # from R's mgcv
reml_curve = fit.interval(pd.DataFrame({"cal_age": range(2050, 2951, 25)}))["estimate"]

x = data["cal_age"].to_numpy(float)
B = BSpline.design_matrix(x, x.min() + np.ptp(x) * np.arange(-3, 23) / 19, 3, True).toarray()
lams = np.geomspace(100, 0.01, 200)
lam_for_8_df = np.interp(8, [effective_df(B, differences(22, 2).toarray(), v) for v in lams], lams)

MISTAKES = [
    ("differences", "transposed", lambda size, order: np.diff(np.eye(size), order)),
    ("differences", "first differences", lambda size, order: differences(size, 1)),
    (
        "penalised_coefficients",
        "ridge",
        lambda B, y, D, lam: np.linalg.inv(B.T @ B + lam * np.eye(len(B.T))) @ B.T @ y,
    ),
    ("penalised_coefficients", "λ²", lambda *given: np.linalg.lstsq(*stacked(*given))[0]),
    ("augmented_system", "λ where √λ belongs", stacked),
    ("augmented_system", "not from DᵀD", lambda B, y, D, lam: stacked(B, y, D.T @ D, lam**0.5)),
    ("effective_df", "unpenalised", lambda B, D, lam: np.trace(B @ np.linalg.pinv(B))),
    ("effective_df", "left for error", lambda B, D, lam: len(B) - effective_df(B, D, lam)),
    (
        "curvature_penalty",
        "trapezium",
        lambda t: np.trapezoid(products(t, t[3:-3]), t[3:-3], axis=0),
    ),
    ("curvature_penalty", "squared slope", lambda t: curvature_penalty(t, nu=1)),
    ("reml_df", "intercept", 12.217),
    ("lam_for_8_df", "√λ", lam_for_8_df**0.5),
]
