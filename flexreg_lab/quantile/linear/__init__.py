"""Linear quantile regression, solved exactly."""

from flexreg_lab.quantile.linear.estimate import quantile_regression
from flexreg_lab.quantile.linear.fit import QuantileRegressionFit

__all__ = ["QuantileRegressionFit", "quantile_regression"]
