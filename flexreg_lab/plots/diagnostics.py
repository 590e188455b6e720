"""The usual pictures of residuals."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexreg_lab.plots.fits import draw_normal_quantiles, draw_points, labelled, panels
from flexreg_lab.plots.style import PALETTE

MAX_LAG = 20


def draw_residual_checks(residuals: NDArray, fitted: NDArray, response: NDArray) -> NDArray[Any]:
    """A normal plot, residuals against the fit, their autocorrelation, and y against the fit."""
    axes = quantiles, against_fit, lagged, agreement = panels(4)
    draw_normal_quantiles(quantiles, residuals, "scaled residual")

    draw_points(against_fit, fitted, residuals)
    against_fit.axhline(0, color=PALETTE[0], linewidth=1)
    labelled(against_fit, "fitted value", "scaled residual")

    centred, lags = residuals - residuals.mean(), range(1, min(MAX_LAG + 1, len(residuals)))
    products = np.array([centred[lag:] @ centred[:-lag] for lag in lags])
    chance = 2 / np.sqrt(len(residuals))
    lagged.axhspan(-chance, chance, color=PALETTE[0], alpha=0.2, linewidth=0)
    lagged.vlines(lags, 0, products / (centred @ centred or 1), color=PALETTE[0])
    lagged.locator_params(axis="x", integer=True)
    labelled(lagged, "lag, in rows", "autocorrelation")

    draw_points(agreement, fitted, response)
    agreement.axline((fitted[0], fitted[0]), slope=1, color=PALETTE[0], linewidth=1)
    labelled(agreement, "fitted value", "response")
    return axes
