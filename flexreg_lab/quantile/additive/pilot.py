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
class Centre:
    """The fitted median, and the loss that it minimised."""

    curve: Curve
    loss: Loss

    @property
    def covariance(self) -> Array:
        return self.loss.variance * self.curve.solution.covariance


@dataclass(frozen=True, eq=False)
class Pilot:
    """`regression` holds the response with its fitted spread, under the user's own penalties."""

    regression: Regression
    centre: Centre
    resolution: float

    @cached_property
    def errors(self) -> Array:
        return self.regression.fresh_errors(self.centre.curve)

    @cached_property
    def error_size(self) -> float:
        return typical_size(self.errors, self.regression.weights)

    @cached_property
    def spread_coefficients(self) -> Array:
        """The spread in the model's basis, with just enough penalty to bridge gaps in the data."""
        data = self.regression
        search = replace(data, design=_all_free(data.design)).search(self.centre.loss)
        factor = Cholesky(data.information, search.penalties(search.low + REACH - 4).sum(axis=0))
        return factor.solve(data.matrix.transpose_times(data.weights / data.spread))


def fit_pilot(frame: ModelFrame) -> Pilot:
    """Start from least squares, then fit the spread and the centre in turn."""
    counts, y = as_counts(frame.weights), frame.response - frame.rows.offset
    start = fit_least_squares(
        frame, frame.response, Noise(counts), marginal_likelihood(None, counts)
    )
    _require_enough_weight(start.design, counts)
    matrix, floor = start.matrix, resolution(y, counts)
    even = Regression(
        _all_free(start.design), matrix, y, counts, np.ones(len(y)), start.solution.gram
    )
    data = even
    curve = Curve(start.solution.coefficients, start.eta - frame.rows.offset, start.solution.edf)
    centre = _fit_centre(data, curve, floor)
    curve = Curve(np.zeros(matrix.shape[1]), np.zeros(len(y)), np.zeros(matrix.shape[1]))
    for _ in range(MAX_ROUNDS):
        # Adding the centre's variance stops a row that it passes through from claiming no spread.
        doubt = np.maximum(matrix.quadratic_forms(centre.covariance), floor**2)
        sizes = np.log(np.hypot(y - centre.curve.fitted, np.sqrt(doubt)))
        sizes -= quantiles(sizes - curve.fitted, counts, SPREAD_LEVEL)
        before, curve = curve, _fit_log_spread(replace(even, y=sizes), curve)
        data = _with_spread(even, curve.fitted)
        centre = _fit_centre(data, replace(centre.curve, move=np.inf), floor)
        if np.cov(curve.fitted - before.fitted, aweights=counts, ddof=0) < 0.2**2:
            break
    return Pilot(replace(data, design=start.design), centre, floor)


def _fit_centre(data: Regression, curve: Curve, floor: float) -> Centre:
    for _ in range(MAX_STEPS):
        errors = data.fresh_errors(curve)
        loss = Loss.on(errors, data.weights, typical_size(errors, data.weights) + floor, 0.5)
        curve = data.improve(curve, loss)
        if curve.move < SETTLED:
            break
    return Centre(curve, loss)


def _fit_log_spread(data: Regression, curve: Curve) -> Curve:
    for _ in range(MAX_STEPS):
        loss = Loss.on(data.fresh_errors(curve), data.weights, SPREAD_BANDWIDTH, SPREAD_LEVEL)
        curve = data.improve(curve, loss)
        if curve.move < SETTLED:
            break
    return curve


def _with_spread(data: Regression, log_spread: Array) -> Regression:
    """The spread is relative: 1 / spread² averages one, so errors keep the units of y."""
    relative = log_spread - quantiles(log_spread, data.weights, 0.75)
    spread = np.exp(np.clip(relative, -SPREAD_RANGE, SPREAD_RANGE))
    spread *= np.sqrt(np.average(spread**-2.0, weights=data.weights))
    return replace(data, spread=spread, information=data.matrix.gram(data.weights / spread**2))


def _require_enough_weight(design: Design, counts: Array) -> None:
    n_free = int((~design.penalties.any(axis=0)).sum())
    if counts.sum() < n_free + 1:
        raise ValueError(
            f"The weights are so uneven that the data count as only {counts.sum():.1f} rows, and "
            f"the model has {n_free} unpenalised coefficients. Trim the largest weights."
        )


def _all_free(design: Design) -> Design:
    """A `penalty=` or `edf=` is about the quantile curves, and does not bind the pilot."""
    terms = tuple(replace(term, target_edf=None) for term in design.terms)
    return replace(design, terms=terms, fixed=np.full(len(design.fixed), np.nan))
