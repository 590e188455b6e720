"""Chapter 11 as other students might answer it."""

import numpy as np
import pandas as pd
from scipy import linalg, optimize, sparse, special

import flexreg_lab as fl


def eliminating_the_last(weights):
    return np.vstack([np.eye(len(weights) - 1), -weights[:-1] / weights[-1]])


def centring_matrix(B):
    return eliminating_the_last(B.mean(axis=0))


def backfitting_sweep(smoothers, y, f):
    residuals, curves = y - np.mean(y) - sum(f), []
    for S, old in zip(smoothers, f, strict=True):
        curves.append(S @ (residuals + old))
        residuals = residuals + old - curves[-1]
    return curves


def simultaneous_sweep(smoothers, y, f):
    return [S @ (y - y.mean() - sum(f) + old) for S, old in zip(smoothers, f, strict=True)]


def poisson_gam(X, y, offset, P):
    def gradient(beta):
        return X.T @ (np.exp(offset + X @ beta) - y) + P @ beta

    return pd.Series(optimize.root(gradient, np.full(X.shape[1], np.log(y.mean()))).x)


def offset_left_in(X, y, offset, P):
    eta = np.log(y + 0.5)
    for _ in range(25):
        W = np.diag(np.exp(eta))
        beta = linalg.inv(X.T @ W @ X + P) @ X.T @ W @ (eta + y / np.exp(eta) - 1)
        eta = offset + X @ beta
    return beta


def tensor_basis(A, B):
    return linalg.khatri_rao(A.T, B.T).T


def tensor_penalty(Pu, Pv, lam_u, lam_v):
    return sparse.kronsum(lam_v * Pv, lam_u * Pu)


def worst_concurvity(B, others):
    return np.cos(linalg.subspace_angles(B, others).min()) ** 2


worms = fl.gam("infection ~ s(age, k=10) + sex", fl.load_dataset("worm"), "binomial")
pair = pd.DataFrame({"age": 10, "sex": ["female", "male"]})
odds = np.exp(special.logit(worms.predict(pair)))
male_odds_ratio = odds[1] / odds[0]
row = worms.model_matrix(pair).iloc[0]
reach = 1.96 * np.sqrt(row @ worms.covariance @ row)
girl_interval = special.expit(np.log(odds[0]) + np.array([-reach, reach]))

reef = fl.load_dataset("reef")
formulas = ["", "s(longitude, bs='tp', k=10) +", "s(latitude, longitude, bs='tp', k=30) +"]
fits = [fl.gam(f"score1 ~ {smooth} year + zone", reef) for smooth in formulas]
zone_errors = np.sqrt([fit.covariance.loc["zone", "zone"] for fit in fits])

MISTAKES = [
    ("centring_matrix", "coefficients sum", lambda B: eliminating_the_last(np.ones(B.shape[1]))),
    ("centring_matrix", "first coefficient", lambda B: np.eye(len(B.T), len(B.T) - 1, -1)),
    ("centring_matrix", "Return N itself", lambda B: B @ centring_matrix(B)),
    ("backfitting_sweep", "old values", simultaneous_sweep),
    ("backfitting_sweep", "Start from", lambda S, y, f: backfitting_sweep(S, y, np.zeros(f.shape))),
    ("poisson_gam", "no offset", lambda X, y, offset, P: poisson_gam(X, y, 0, P)),
    ("poisson_gam", "twice too large", lambda X, y, offset, P: poisson_gam(X, y, offset, P + P)),
    ("poisson_gam", "counted twice", offset_left_in),
    ("tensor_basis", "j changing fastest", lambda A, B: tensor_basis(B, A)),
    ("tensor_basis", "suits a grid", np.kron),
    ("tensor_penalty", "wrong way round", lambda Pu, Pv, a, b: sparse.kronsum(a * Pu, b * Pv)),
    ("tensor_penalty", "product of the two", lambda Pu, Pv, a, b: a * b * np.kron(Pu, Pv)),
    ("worst_concurvity", "its square", lambda B, others: worst_concurvity(B, others) ** 0.5),
    (
        "worst_concurvity",
        "single column",
        lambda B, others: max(worst_concurvity(b[:, None], others) for b in B.T),
    ),
    ("male_odds_ratio", "log of the odds", np.log(male_odds_ratio)),
    ("zone_errors", "variances", zone_errors**2),
]
