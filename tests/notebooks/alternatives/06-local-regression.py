"""Chapter 6 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy.stats import norm

import flexreg_lab as fl


def local_mean(x, y, h, at):
    return pd.Series([np.average(y, weights=norm.pdf(x, target, h)) for target in at])


def scaled_rows(x, h, at, power):
    rows = []
    for target in at:
        scale = norm.pdf(x, target, h) ** power
        X = np.column_stack([np.ones(len(x)), x])
        rows.append([1, target] @ np.linalg.pinv(scale[:, None] * X) * scale)
    return rows


def local_linear_weights(x, h, at):
    return scaled_rows(x, h, at, 0.5)


def left_out_score(S, y):
    others = S - np.diag(np.diag(S))
    return np.mean((y - others @ y / (1 - np.diag(S))) ** 2)


def variances(S, y, df=None):
    M = np.eye(len(y)) - S
    return y @ M.T @ M @ y / (df or np.trace(M @ M.T)) * np.diag(S @ S.T)


def fitted_errors(S, y):
    return list(variances(S, y) ** 0.5)


def loess_pass(x, y, q, factors, power=0.5):
    fitted = []
    for target in x:
        near = np.argsort(abs(x - target))[:q]
        d = x[near] - target
        w = (1 - abs(d / d[-1]) ** 3) ** 3 * factors[near]
        fitted.append(np.polyfit(d, y[near], 1, w=w**power)[1])
    return np.array(fitted)


def robust_loess(x, y, q, power=0.5):
    e = y - loess_pass(x, y, q, np.ones(len(x)), power)
    u = np.clip(e / (6 * np.median(abs(e))), -1, 1)
    return loess_pass(x, y, q, (1 - u**2) ** 2, power)


time, accel = fl.load_dataset("mcycle").to_numpy().T


def smoother(h):
    return np.array(local_linear_weights(time, h, time))


crash_h = min(np.arange(1, 2.1, 0.1), key=lambda h: left_out_score(smoother(h), accel))
crash_trough = min(smoother(2) @ accel)

MISTAKES = [
    ("local_mean", "kernel's variance", lambda x, y, h, at: local_mean(x, y, h**0.5, at)),
    (
        "local_mean",
        "missing the 1/h",
        lambda x, y, h, at: [norm.pdf((x - t) / h) @ y / norm.pdf(x, t, h).sum() for t in at],
    ),
    (
        "local_mean",
        "as for a density",
        lambda x, y, h, at: [np.mean(norm.pdf(x, t, h) * y) for t in at],
    ),
    ("local_linear_weights", "square root", lambda x, h, at: scaled_rows(x, h, at, 1)),
    (
        "local_linear_weights",
        "local mean",
        lambda x, h, at: [norm.pdf(x, t, h) / norm.pdf(x, t, h).sum() for t in at],
    ),
    ("left_out_score", "predict itself", lambda S, y: np.mean(np.square(y - S.dot(y)))),
    ("left_out_score", "transpose", lambda S, y: np.mean(((y - y @ S) / (1 - S.diagonal())) ** 2)),
    ("fitted_errors", "Those are variances", variances),
    ("fitted_errors", "squares by n", lambda S, y: variances(S, y, len(y)) ** 0.5),
    ("robust_loess", "ordinary fit", lambda x, y, q: loess_pass(x, y, q, np.ones(len(x)))),
    ("robust_loess", "too far", lambda x, y, q: robust_loess(x, y, q + 1)),
    ("robust_loess", "square roots", lambda x, y, q: robust_loess(x, y, q, power=1)),
    ("crash_h", "variance", crash_h**2),
    ("crash_trough", "cross-validated", min(smoother(1.476) @ accel)),
]
