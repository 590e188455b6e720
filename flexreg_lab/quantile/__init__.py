"""Quantile regression: exact, non-crossing and additive."""

from flexreg_lab.quantile.additive import QuantileGamFit, quantile_gam, smoothed_check_loss
from flexreg_lab.quantile.fit import QuantileFit
from flexreg_lab.quantile.levels import check_loss
from flexreg_lab.quantile.linear import QuantileRegressionFit, quantile_regression

__all__ = [
    "QuantileFit",
    "QuantileGamFit",
    "QuantileRegressionFit",
    "check_loss",
    "quantile_gam",
    "quantile_regression",
    "smoothed_check_loss",
]
