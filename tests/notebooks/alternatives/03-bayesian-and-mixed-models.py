"""Chapter 3 as other students might answer it."""

import numpy as np
from scipy import linalg, stats

import flexreg_lab as fl


def posterior_moments(X, y, noise_sd, prior_sd):
    """By conditioning the joint normal distribution of β and y."""
    gain = prior_sd**2 * X.T @ np.linalg.inv(prior_sd**2 * X @ X.T + noise_sd**2 * np.eye(len(y)))
    return [list(gain @ y), prior_sd**2 * (np.eye(len(X.T)) - gain @ X)]


def unscaled(X, y, noise_sd, prior_sd):
    mean, covariance = posterior_moments(X, y, noise_sd, prior_sd)
    return mean, covariance / noise_sd**2


def credible_band(X_new, mean, covariance, power=0.5):
    return stats.norm(X_new @ mean, [(x @ covariance @ x) ** power for x in X_new]).interval(0.95)


def pooled_means(means, sizes, between_sd, within_sd):
    """As a ridge regression on every measurement."""
    C = np.column_stack([np.ones(len(means)), np.eye(len(means))])
    rows, y = np.repeat(C, sizes, axis=0), np.repeat(means, sizes)
    penalty = np.diag([0] + [(within_sd / between_sd) ** 2] * len(means))
    return C @ np.linalg.solve(rows.T @ rows + penalty, rows.T @ y)


def towards_plain_average(means, sizes, between_sd, within_sd):
    lam = within_sd**2 / between_sd**2
    return (sizes * means + lam * means.mean()) / (sizes + lam)


def restricted_criterion(X, Z, y, between_sd, within_sd):
    """As the likelihood of the residuals."""
    K = linalg.null_space(X.T)
    Sigma = between_sd**2 * Z @ Z.T + within_sd**2 * np.eye(len(y))
    density = stats.multivariate_normal(cov=K.T @ Sigma @ K)
    return np.log(np.linalg.det(X.T @ X)) - 2 * density.logpdf(K.T @ y)


def unrestricted(X, Z, y, between_sd, within_sd):
    Sigma = between_sd**2 * Z @ Z.T + within_sd**2 * np.eye(len(y))
    weighted = np.linalg.solve(Sigma, X).T
    mean = X @ np.linalg.solve(weighted @ X, weighted @ y)
    return -2 * stats.multivariate_normal(mean, Sigma).logpdf(y)


# Every subject has the same days, so REML has a closed form.
restricted = fl.load_dataset("sleep").query("days >= 2")
days = np.arange(2, 10)
(slopes, _), squares, *_ = np.polyfit(
    days, restricted.reaction.values.reshape(18, 8).T, 1, full=True
)
slope_spread = np.sqrt(slopes.var(ddof=1) - squares.mean() / 6 / (8 * days.var()))
parallel = fl.gam("reaction ~ days + C(subject)", restricted)
slope_errors = [parallel.covariance.loc["days", "days"] ** 0.5, stats.sem(slopes)]

MISTAKES = [
    ("posterior_moments", "factor of σ²", unscaled),
    (
        "posterior_moments",
        "upside down",
        lambda X, y, noise_sd, prior_sd: posterior_moments(X, y, noise_sd, noise_sd**2 / prior_sd),
    ),
    ("credible_band", "used the variance", lambda *given: credible_band(*given, power=1)),
    (
        "credible_band",
        "ignored the covariances",
        lambda X, mean, V: credible_band(X, mean, V * np.eye(len(V))),
    ),
    ("pooled_means", "plain average", towards_plain_average),
    ("pooled_means", "variances belong", lambda m, k, b, w: pooled_means(m, k, 1, (w / b) ** 0.5)),
    ("restricted_criterion", "for ML", unrestricted),
    (
        "restricted_criterion",
        "n − p belongs",
        lambda X, *rest: restricted_criterion(X, *rest) + len(X.T) * np.log(2 * np.pi),
    ),
    ("slope_spread", "variance", slope_spread**2),
    ("slope_errors", "order", slope_errors[::-1]),
]
