"""Flexible regression: kernels, splines, additive models and quantiles."""

from flexreg_lab import bases, plots
from flexreg_lab.datasets import list_datasets, load_dataset

__all__ = ["bases", "list_datasets", "load_dataset", "plots"]
