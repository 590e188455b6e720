"""The curve at one level τ, given the pilot fit."""

from dataclasses import dataclass

import numpy as np

from flexreg_lab.bases.band import Array
from flexreg_lab.quantile.additive.loss import Loss
from flexreg_lab.quantile.additive.newton import Curve
from flexreg_lab.quantile.additive.pilot import Pilot
from flexreg_lab.quantile.additive.sample import quantiles, tail_length

BANDWIDTH_FACTOR = 0.5
STEPS_CHOOSING_PENALTY = 12
MAX_STEPS = 200
CONVERGED = 1e-4


@dataclass(frozen=True, eq=False)
class LevelFit:
    """`edf` has an entry for each coefficient. `df` is that of the covariance's scale."""

    coefficients: Array
    covariance: Array
    df: float
    edf: Array
    lambdas: Array
    bandwidth: float
    borrowed: bool
    converged: bool


def fit_level(pilot: Pilot, tau: float, borrow: bool) -> LevelFit:
    data = pilot.regression
    error = float(quantiles(pilot.errors, data.weights, tau))
    length, df = tail_length(pilot.errors, data.weights, tau)
    length = max(length, 0.01 * pilot.error_size)
    variance = length**2 / (tau * (1 - tau))  # τ(1 − τ) / f², the variance of a quantile per row

    # Smoothing saves variance of order h · edf / n, and risks a squared bias of order h⁴.
    centre_edf = pilot.centre.curve.solution.edf
    scarcity = centre_edf.sum() / (data.weights.sum() * tau * (1 - tau))
    bandwidth = BANDWIDTH_FACTOR * length * scarcity ** (1 / 3)
    # Smoothing would move the curve out into the tail. The loss's own level is set to undo that.
    loss = Loss.on(pilot.errors - error, data.weights, bandwidth, tau=None)

    search = data.search(loss)
    shape, shape_covariance = pilot.shape(error)
    # Shrink towards the pilot's shape where that is the better known, unless the user has set λ.
    borrows = np.zeros(data.design.size, bool)
    if borrow and variance > pilot.centre.loss.variance:
        penalised = data.design.penalties > 0
        borrows = penalised.any(axis=0) & ~penalised[search.held].any(axis=0)

    curve = Curve(shape, data.matrix @ shape)
    for count in range(MAX_STEPS):
        hold_penalty = count >= STEPS_CHOOSING_PENALTY or curve.move < 0.1
        curve = data.improve(curve, loss, shape * borrows, hold_penalty)
        if curve.move < CONVERGED:
            break

    solution = curve.solution
    inherited = solution.covariance * (solution.penalty * borrows)  # d coefficients / d shape
    assert curve.smoothness is not None
    return LevelFit(
        coefficients=curve.coefficients,
        covariance=variance * solution.covariance + inherited @ shape_covariance @ inherited.T,
        df=df,
        edf=solution.edf + np.diag(inherited) * centre_edf,
        lambdas=search.lambdas(curve.smoothness.at),
        bandwidth=bandwidth,
        borrowed=bool(borrows.any()),
        converged=curve.move < CONVERGED and curve.smoothness.converged,
    )
