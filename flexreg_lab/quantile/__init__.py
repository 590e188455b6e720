"""Quantile regression: exact, non-crossing and additive."""

from flexreg_lab.quantile.fit import QuantileFit
from flexreg_lab.quantile.levels import check_loss
from flexreg_lab.quantile.linear import QuantileRegressionFit, quantile_regression

__all__ = [
    "QuantileFit",
    "QuantileRegressionFit",
    "check_loss",
    "quantile_regression",
]
