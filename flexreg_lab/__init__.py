"""Flexible regression: kernels, splines, additive models and quantiles."""

from flexreg_lab import bases, plots
from flexreg_lab.additive import compare, gam
from flexreg_lab.datasets import list_datasets, load_dataset
from flexreg_lab.fitting import ConvergenceWarning

__all__ = [
    "ConvergenceWarning",
    "bases",
    "compare",
    "gam",
    "list_datasets",
    "load_dataset",
    "plots",
]
