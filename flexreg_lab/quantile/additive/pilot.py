"""A first, robust fit of y = centre(x) + spread(x) · error, which every level then shares.

Both parts are smoothed quantile regressions on the model's own terms: the centre is the median of
y, and the log of the spread is a high quantile of log |residual|.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.design import Design, ModelFrame
from flexreg_lab.fitting.least_squares import Noise, fit_least_squares
from flexreg_lab.fitting.penalised import Cholesky
from flexreg_lab.fitting.smoothness import REACH
from flexreg_lab.quantile.additive.loss import Loss
from flexreg_lab.quantile.additive.newton import Curve, Regression, marginal_likelihood
from flexreg_lab.quantile.additive.sample import as_counts, quantiles, resolution, typical_size

MAX_STEPS = 25
MAX_ROUNDS = 3
SETTLED = 2.0  # after a Newton step this short, the next would be a small part of a standard error
# These make the spread the maximum likelihood scale of a t distribution on 4 degrees of freedom.
SPREAD_LEVEL, SPREAD_BANDWIDTH = 0.8, 0.5
SPREAD_RANGE = np.log(1e3)


@dataclass(frozen=True, eq=False)
class Part:
    """The centre, or the log of the spread."""

    curve: Curve
    loss: Loss

    @property
    def covariance(self) -> Array:
        return self.loss.variance * self.curve.solution.covariance


@dataclass(frozen=True, eq=False)
class Pilot:
    """`regression` holds the response with its fitted spread, under the user's own penalties."""

    regression: Regression
    centre: Part
    log_spread: Part
    resolution: float

    @cached_property
    def errors(self) -> Array:
        return self.regression.errors(self.centre.curve)

    @cached_property
    def error_size(self) -> float:
        return typical_size(self.errors, self.regression.weights) + self.resolution

    def shape(self, error: float) -> tuple[Array, Array]:
        """The coefficients of centre + error · spread, and their covariance."""
        spread, covariance = self._spread_in_the_basis
        coefficients = self.centre.curve.coefficients + error * spread
        return coefficients, self.centre.covariance + error**2 * covariance

    @cached_property
    def _spread_in_the_basis(self) -> tuple[Array, Array]:
        """Weighted least squares, with just enough penalty to bridge any gaps in the data."""
        data = self.regression
        search = replace(data, design=_all_free(data.design)).search(self.centre.loss)
        factor = Cholesky(data.information, search.penalties(search.low + REACH - 4).sum(axis=0))
        products = data.matrix.gram(data.weights / data.spread, np.ones(len(data.y)))
        solved = factor.solve(products[:-1])
        slopes, coefficients = solved[:, :-1], solved[:, -1]
        return coefficients, slopes @ self.log_spread.covariance @ slopes.T


def fit_pilot(frame: ModelFrame) -> Pilot:
    """Start from least squares, then fit the spread and the centre in turn."""
    counts, y = as_counts(frame.weights), frame.response - frame.rows.offset
    start = fit_least_squares(
        frame, frame.response, Noise(counts), marginal_likelihood(None, counts)
    )
    matrix, floor = start.matrix, resolution(y)
    even = Regression(
        _all_free(start.design), matrix, y, counts, np.ones(len(y)), start.solution.gram
    )
    data = even
    centre = _fit_centre(
        data, Curve(start.solution.coefficients, start.eta - frame.rows.offset), floor
    )
    curve = Curve(np.zeros(matrix.shape[1]), np.zeros(len(y)))
    for _ in range(MAX_ROUNDS):
        # Adding the centre's variance stops a row that it passes through from claiming no spread.
        doubt = np.maximum(matrix.quadratic_forms(centre.covariance), floor**2)
        sizes = np.log(np.hypot(y - centre.curve.fitted, np.sqrt(doubt)))
        sizes -= quantiles(sizes - curve.fitted, counts, SPREAD_LEVEL)
        log_spread = _fit_log_spread(replace(even, y=sizes), curve)
        change, curve = log_spread.curve.fitted - curve.fitted, log_spread.curve
        data = _with_spread(even, curve.fitted)
        centre = _fit_centre(data, replace(centre.curve, move=np.inf), floor)
        if np.cov(change, aweights=counts, ddof=0) < 0.2**2:
            break
    return Pilot(replace(data, design=start.design), centre, log_spread, floor)


def _fit_centre(data: Regression, curve: Curve, floor: float) -> Part:
    for _ in range(MAX_STEPS):
        errors = data.errors(curve)
        loss = Loss.on(errors, data.weights, typical_size(errors, data.weights) + floor, 0.5)
        curve = data.improve(curve, loss)
        if curve.move < SETTLED:
            break
    return Part(curve, loss)


def _fit_log_spread(data: Regression, curve: Curve) -> Part:
    for _ in range(MAX_STEPS):
        loss = Loss.on(data.errors(curve), data.weights, SPREAD_BANDWIDTH, SPREAD_LEVEL)
        curve = data.improve(curve, loss)
        if curve.move < SETTLED:
            break
    return Part(curve, loss)


def _with_spread(data: Regression, log_spread: Array) -> Regression:
    """The spread is relative: 1 / spread² averages one, so errors keep the units of y."""
    relative = log_spread - quantiles(log_spread, data.weights, 0.75)
    spread = np.exp(np.clip(relative, -SPREAD_RANGE, SPREAD_RANGE))
    spread *= np.sqrt(np.average(spread**-2.0, weights=data.weights))
    return replace(data, spread=spread, information=data.matrix.gram(data.weights / spread**2))


def _all_free(design: Design) -> Design:
    """A `penalty=` or `edf=` is about the quantile curves, and does not bind the pilot."""
    terms = tuple(replace(term, target_edf=None) for term in design.terms)
    return replace(design, terms=terms, fixed=np.full(len(design.fixed), np.nan))
