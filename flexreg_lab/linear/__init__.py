"""The Bayesian linear model."""

from flexreg_lab.linear.bayesian import BayesianFit, bayesian_linear

__all__ = ["BayesianFit", "bayesian_linear"]
