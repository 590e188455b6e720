"""Chapter 4 as other students might answer it."""

import warnings

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special, stats

import flexreg_lab as fl


def poisson_residuals(y, mu):
    gap = stats.poisson.logpmf(y, y) - stats.poisson.logpmf(y, mu)
    return list(np.copysign(np.sqrt(2 * gap), y - mu))


def poisson_step(X, y, offset, beta, power=0.5, subtract=True):
    eta = X @ beta + offset
    z, root = eta + y * np.exp(-eta) - 1, np.exp(eta) ** power
    return np.linalg.lstsq(np.diag(root) @ X, root * (z - subtract * offset))[0]


def logistic_regression(X, y):
    beta = optimize.root(lambda b: X.T @ (y - special.expit(X @ b)), np.zeros(len(X.T))).x
    W = np.diag(stats.logistic.pdf(X @ beta))
    return [beta.round(4), np.linalg.inv(X.T @ W @ X).diagonal() ** 0.5]


def rate_interval(y, exposure, cut=3.841 / 2):
    """In closed form, by Lambert's W."""
    if not y.any():
        return [0, cut / sum(exposure)]
    ratios = -special.lambertw(-np.exp(-1 - cut / sum(y)), [0, -1]).real
    return ratios * sum(y) / sum(exposure)


cloth, worm, engel = map(fl.load_dataset, ["cloth", "worm", "engel"])
small, large = (
    smf.logit(f"infection ~ (age + np.log(age)) {sign} sex", worm).fit(disp=False) for sign in "+*"
)
worm_drop = 2 * (large.llf - small.llf)
worm_p_value = stats.chi2.sf(worm_drop, 2)

counts = smf.glm("flaws ~ 1", cloth, family=sm.families.Poisson(), exposure=cloth.length / 100)
flaw_rate_interval = np.exp(counts.fit(scale="X2").conf_int().iloc[0])

gamma = sm.families.Gamma(sm.families.links.Log())
doubling = smf.glm("food ~ np.log2(income)", engel, family=gamma).fit().params.iloc[1]
food_rise_percent = round(100 * np.expm1(doubling), 1)

with warnings.catch_warnings(action="ignore"):  # the default link can give a negative mean
    reciprocal = smf.glm("food ~ np.log2(income)", engel, family=sm.families.Gamma()).fit()

MISTAKES = [
    ("poisson_residuals", "Pearson", lambda y, mu: y / mu**0.5 - mu**0.5),
    ("poisson_residuals", "sign of", lambda y, mu: np.abs(poisson_residuals(y, mu))),
    ("poisson_step", "Use √w", lambda *given: poisson_step(*given, power=1)),
    ("poisson_step", "Subtract the offset", lambda *given: poisson_step(*given, subtract=False)),
    (
        "logistic_regression",
        "variances",
        lambda X, y: np.power(logistic_regression(X, y), [[1], [2]]),
    ),
    (
        "logistic_regression",
        "needs the weights",
        lambda X, y: (logistic_regression(X, y)[0], np.linalg.norm(np.linalg.pinv(X), axis=1)),
    ),
    ("rate_interval", "twice", lambda y, exposure: rate_interval(y, exposure, cut=3.841)),
    ("rate_interval", "ignored", lambda y, exposure: rate_interval(y, np.ones(len(y)))),
    (
        "logistic_regression",
        "one step",
        lambda X, y: (
            np.linalg.pinv(X) @ (4 * y - 2),
            2 * np.linalg.norm(np.linalg.pinv(X), axis=1),
        ),
    ),
    ("food_rise_percent", "log link", 100 * np.expm1(reciprocal.params.iloc[1])),
    ("worm_p_value", "one degree", stats.chi2.sf(worm_drop, 1)),
    ("flaw_rate_interval", "φ to be 1", np.exp(counts.fit().conf_int().iloc[0])),
]
