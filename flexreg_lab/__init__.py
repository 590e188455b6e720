"""Flexible regression: kernels, splines, additive models and quantiles."""

from flexreg_lab import bases, plots
from flexreg_lab.additive import compare, gam
from flexreg_lab.datasets import list_datasets, load_dataset, simulate_river
from flexreg_lab.fitting import ConvergenceWarning
from flexreg_lab.kernel import kde, local_regression, loess
from flexreg_lab.linear import bayesian_linear
from flexreg_lab.quantile import check_loss, quantile_gam, quantile_regression, smoothed_check_loss

__all__ = [
    "ConvergenceWarning",
    "bases",
    "bayesian_linear",
    "check_loss",
    "compare",
    "gam",
    "kde",
    "list_datasets",
    "load_dataset",
    "local_regression",
    "loess",
    "plots",
    "quantile_gam",
    "quantile_regression",
    "simulate_river",
    "smoothed_check_loss",
]
