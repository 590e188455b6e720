"""Intervals for a new observation, which add its own noise to the doubt about its mean."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from flexreg_lab.bases.band import Array
from flexreg_lab.design import Rows, read_weights
from flexreg_lab.fitting.fit import upper_tail

if TYPE_CHECKING:
    from flexreg_lab.additive.fit import GamFit

NODES = np.linspace(-5, 5, 41)
NODE_WEIGHTS = special.softmax(-(NODES**2) / 2)


def new_weights(fit: "GamFit", new: Any, rows: Rows, weights: Any) -> Array:
    if weights is None:
        if new is None:
            return fit.likelihood.weights
        if (fit.likelihood.weights != 1).any():
            raise ValueError("The model has weights or trials, so give `weights` for the new rows.")
    elif np.isscalar(weights) and not isinstance(weights, str):
        weights = np.full(len(rows.index), weights)
    prior = read_weights(weights, {} if new is None else new, len(rows.index))[rows.complete]
    if not (prior > 0).all():
        raise ValueError("The weights of new observations must be positive.")
    return prior


def for_observations(
    fit: "GamFit", eta: Array, se: Array, weights: Array, level: float
) -> tuple[Array, Array, Array, Array]:
    """The estimate, the standard error of prediction, and the two limits."""
    family, link, tail = fit.likelihood.family, fit.likelihood.link, upper_tail(level)
    mu = link.mu(eta)
    spread = np.hypot(se * link.slope(eta, mu), np.sqrt(fit.scale * family.variance(mu) / weights))
    if fit.likelihood.is_least_squares:
        reach = special.stdtrit(fit.predictor.df, tail) * spread
        return mu, spread, mu - reach, mu + reach
    means = np.clip(link.mu(eta + NODES[:, None] * se), family.mean_range[0] + 1e-300, 1e300)
    lower, upper = (_quantile(fit, means, weights, mu, spread, p) for p in (1 - tail, tail))
    return mu, spread, lower, upper


def _quantile(
    fit: "GamFit", means: Array, weights: Array, mu: Array, spread: Array, probability: float
) -> Array:
    """Bisect the family's distribution function, averaged over the posterior of the mean.

    The search is over t, with y = μ + spread · sinh t, so that any tail is soon reached.
    """
    family = fit.likelihood.family
    low, high = np.full(len(mu), -40.0), np.full(len(mu), 40.0)
    for _ in range(42):
        middle = (low + high) / 2
        below = NODE_WEIGHTS @ family.cdf(mu + spread * np.sinh(middle), means, weights, fit.scale)
        low, high = np.where(below < probability, (middle, high), (low, middle))
    quantile, gap = mu + spread * np.sinh(high), family.lattice(weights)
    return quantile if gap is None else np.round(quantile / gap) * gap
